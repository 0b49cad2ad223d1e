"""Immutable bytes, such as cohorts and models, stored under their hash."""

import hashlib

from sqlmodel import Session, select

from adcdss.domain.errors import Conflict
from db.learning import Blob


def blob_of(data: bytes) -> Blob:
    return Blob(sha256=hashlib.sha256(data).hexdigest(), data=data)


def keep_blob(session: Session, blob: Blob) -> None:
    if not session.exec(select(Blob.sha256).where(Blob.sha256 == blob.sha256)).first():
        session.add(blob)
        session.flush()


def read_blob(session: Session, sha256: str) -> bytes:
    data = session.exec(select(Blob.data).where(Blob.sha256 == sha256)).one()
    if blob_of(data).sha256 != sha256:
        raise Conflict("A stored cohort or model does not match its hash. Restore it from a backup.")
    return data
