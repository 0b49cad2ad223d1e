import os
import shutil
import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import CheckConstraint, inspect

from adcdss.domain.errors import Conflict
from adcdss.services.admin.installation import DATABASE_FILE, back_up, found_store, open_store, restore
from db import schema
from tests.clinic import WELL
from tests.databases import contents, execute, url_of

ALTER_PATIENT = """
    with op.batch_alter_table("patient") as batch:
        batch.alter_column("sex", type_=sa.String(40))
"""


@pytest.fixture
def folder(clinic, tmp_path):
    clinic.visit(clinic.patient(), WELL)
    clinic.store.engine.dispose()
    return tmp_path / "clinic"


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Installs a release that has one more migration."""

    def install(steps):
        head = schema.known_revisions()[0]
        migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        (migrations / "versions" / "next.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = 'next', '{head}'\ndef upgrade():{steps}"
        )
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)

    return install


def test_the_migrations_give_the_tables_as_declared(clinic):
    with clinic.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.METADATA) == []
        for name, table in schema.METADATA.tables.items():
            declared = {check.name for check in table.constraints if isinstance(check, CheckConstraint)}
            assert {check["name"] for check in inspect(connection).get_check_constraints(name)} == declared


def test_an_upgrade_backs_up_first_and_loses_no_row(clinic, folder, next_release, tmp_path):
    before, url = contents(clinic.store), url_of(clinic.store)
    next_release(ALTER_PATIENT)
    back_up(tmp_path / "by hand", folder, url)
    assert schema.revision_of(clinic.store.engine) != "next"
    for _ in range(2):
        open_store(folder, url)
    assert (schema.revision_of(clinic.store.engine), contents(clinic.store)) == ("next", before)

    [file] = folder.glob("before-upgrade-*")
    restore(file, tmp_path / "restored")
    with found_store(tmp_path / "restored") as store:
        assert (schema.revision_of(store.engine), contents(store)) == ("next", before)


@pytest.mark.parametrize("step", ["DELETE FROM visit_value", "UPDATE visit SET patient_id = 99", "nonsense"])
def test_an_upgrade_that_fails_or_would_lose_rows_changes_nothing(clinic, folder, next_release, step):
    before, revision = contents(clinic.store), schema.revision_of(clinic.store.engine)
    next_release(f"\n    op.drop_column('visit_revision', 'note')\n    op.execute({step!r})")
    with pytest.raises(Conflict):
        open_store(folder, url_of(clinic.store))
    assert (schema.revision_of(clinic.store.engine), contents(clinic.store)) == (revision, before)


def test_no_upgrade_is_made_without_its_backup(clinic, folder, next_release, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    next_release(ALTER_PATIENT)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Conflict, match="No space left"):
        open_store(folder, url_of(clinic.store))
    assert schema.revision_of(clinic.store.engine) != "next"
    assert not list(folder.glob("*before-upgrade*"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("UPDATE alembic_version SET version_num = 'later'", "newer release"),
        ("DROP TABLE alembic_version", "not from adcdss"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(clinic, folder, change, reason):
    def state():
        rows = contents(clinic.store)
        clinic.store.engine.dispose()
        return rows, {file.name: file.read_bytes() for file in folder.glob("*")}

    execute(clinic.store, change)
    before = state()
    with pytest.raises(Conflict, match=reason):
        open_store(folder, url_of(clinic.store))
    assert state() == before


def test_data_files_are_their_owners_alone_even_if_copied_in(tmp_path):
    folder = tmp_path / "new"
    for _ in ("created", "found readable by all"):
        store = open_store(folder)
        with store.write_transaction():
            modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())]
        store.engine.dispose()
        assert modes == [0o700, 0o600, 0o600, 0o600]
        (folder / DATABASE_FILE).chmod(0o644)
