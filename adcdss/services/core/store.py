"""An open database, and its two kinds of transaction."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine, text
from sqlmodel import Session

_LOCK_CHAIN = text("UPDATE audit_head SET events = events")


@dataclass(frozen=True, eq=False)
class Store:
    engine: Engine
    #: Things read from immutable rows, such as loaded models. Never a patient's data.
    cache: dict[Any, Any] = field(default_factory=dict)
    # SQLite makes a waiting writer sleep and retry; this wakes one of our own at once.
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def read_transaction(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write_transaction(self) -> Iterator[Session]:
        """Yield a session that commits on success.

        Writers take turns across processes, so a check made inside still holds.
        """
        with self._turn, self.read_transaction() as session:
            session.connection().execute(_LOCK_CHAIN)
            yield session
            session.commit()
