"""The backup file: a gzipped SQLite database, whichever kind it came from. Gzip's checksum finds damage."""

import gzip
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Engine
from sqlalchemy.exc import DatabaseError

from adcdss.domain.errors import Conflict, InvalidInput
from db.copying import snapshot
from db.engine import connect, sqlite_url
from db.schema import known_revisions, migrate, revision_of

OWNER_ONLY = 0o600
_ASIDE = ".adcdss-unfinished-"


def write_backup(engine: Engine, file: Path) -> None:
    """Write the database to a new file, which appears only when it is whole."""
    if os.path.lexists(file):
        raise Conflict(f"{file} exists, and a backup never overwrites. Give a new name.")
    with TemporaryDirectory(prefix=_ASIDE, dir=file.parent) as aside:
        plain, packed = Path(aside, "plain"), Path(aside, "packed")
        snapshot(engine, plain)
        packed.touch(OWNER_ONLY)
        with plain.open("rb") as source, packed.open("wb") as target:
            with gzip.GzipFile("", "wb", 1, target) as zipped:
                shutil.copyfileobj(source, zipped)
            target.flush()
            os.fsync(target.fileno())
        file.touch(OWNER_ONLY, exist_ok=False)
        packed.replace(file)


@contextmanager
def opened_backup(file: Path, scratch: Path) -> Iterator[Engine]:
    """Yield a checked copy of the backup's database, at this release's revision and kept in `scratch`."""
    with TemporaryDirectory(prefix=_ASIDE, dir=scratch) as aside:
        plain = Path(aside, "plain")
        engine = connect(sqlite_url(plain))
        try:
            revision = _unpack(file, plain, engine)
            if revision is None:
                raise InvalidInput(f"{file} is damaged, or is not a backup made by adcdss.")
            if revision not in known_revisions():
                raise Conflict(f"{file} is from a newer release of adcdss. Upgrade adcdss to restore it.")
            migrate(engine)
            yield engine
        finally:
            engine.dispose()


def _unpack(file: Path, plain: Path, engine: Engine) -> str | None:
    """Unzip a backup and return its revision, or None if it is not sound."""
    try:
        with gzip.open(file) as source, plain.open("wb") as target:
            shutil.copyfileobj(source, target)
        with engine.connect() as connection:
            sound = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
        return revision_of(engine) if sound else None
    except (gzip.BadGzipFile, EOFError, zlib.error, DatabaseError):
        return None
