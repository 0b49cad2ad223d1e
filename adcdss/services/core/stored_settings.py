"""Settings as dataclasses. One that was never saved has its defaults."""

from typing import TypeVar

from sqlmodel import Session

from adcdss.domain.plain import from_plain, to_plain
from db.access import Setting

T = TypeVar("T")


def load_setting(session: Session, kind: type[T]) -> T:
    """The class's name is the stored key: renaming one needs a migration."""
    row = session.get(Setting, kind.__name__)
    return from_plain(kind, row.value if row else {})


def save_setting(session: Session, value: object) -> None:
    session.merge(Setting(key=type(value).__name__, value=to_plain(value)))
