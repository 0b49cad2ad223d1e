"""Cohorts in the database: immutable Parquet under its hash."""

import hashlib
import io
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
from sqlmodel import Session, select

from adcdss.domain.errors import Conflict
from adcdss.domain.measures.change import estimate_reliable_change
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.plain import to_plain
from adcdss.services.admin.measures import with_own
from db.learning import Blob, StoredCohort


@dataclass(frozen=True)
class CohortView:
    id: int
    name: str
    people: int
    visits: int
    synthetic: bool
    setting: str
    csf_assay: str | None
    provenance: dict[str, Any]
    at: datetime


def cohort_view(row: StoredCohort) -> CohortView:
    return CohortView(
        row.id,
        row.name,
        row.people,
        row.visits,
        row.synthetic,
        row.setting,
        row.csf_assay,
        row.provenance,
        row.at,
    )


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


def cohort_rows(
    cohort: Cohort, setting: str, csf_assay: str | None, provenance: dict[str, Any], user_id: int
) -> tuple[StoredCohort, Blob]:
    """The rows to store, not yet added. This is the slow part: call it before taking the write lock."""
    blob = blob_of(cohort.visits.to_parquet(index=False, compression="zstd"))
    row = StoredCohort(
        name=cohort.name,
        sha256=blob.sha256,
        measures=[to_plain(measure) for measure in cohort.catalogue.own if measure.key in cohort.visits],
        people=cohort.people,
        visits=len(cohort.visits),
        synthetic=cohort.synthetic,
        setting=setting,
        csf_assay=csf_assay,
        reliable_change={key: to_plain(change) for key, change in estimate_reliable_change(cohort).items()},
        provenance=provenance,
        user_id=user_id,
    )
    return row, blob


def load_cohort(session: Session, row: StoredCohort) -> Cohort:
    visits = pd.read_parquet(io.BytesIO(read_blob(session, row.sha256)))
    name = f"{row.name} (synthetic)" if row.synthetic and "synthetic" not in row.name.lower() else row.name
    return Cohort(visits, with_own(row.measures).for_assay(row.csf_assay), name)
