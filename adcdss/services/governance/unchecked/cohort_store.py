"""Cohorts in the database: immutable Parquet under its hash."""

import io
from typing import Any

import pandas as pd
from sqlmodel import Session

from adcdss.domain.measures.change import estimate_reliable_change
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.plain import to_plain
from adcdss.services.admin.unchecked.catalogue import with_own
from adcdss.services.core.blobs import blob_of, read_blob
from db.learning import Blob, StoredCohort


def cohort_rows(
    cohort: Cohort, care_setting: str, csf_assay: str | None, provenance: dict[str, Any], user_id: int
) -> tuple[StoredCohort, Blob]:
    """Build the rows to store. This is the slow part: call it before taking the write lock."""
    blob = blob_of(cohort.visits.to_parquet(index=False, compression="zstd"))
    row = StoredCohort(
        name=cohort.name,
        sha256=blob.sha256,
        measures=[to_plain(measure) for measure in cohort.catalogue.own if measure.key in cohort.visits],
        people=cohort.people,
        visits=len(cohort.visits),
        synthetic=cohort.synthetic,
        care_setting=care_setting,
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
