"""Case rows as the dataclasses that callers get."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, select

from adcdss.domain.clinic.cases import CaseView
from adcdss.domain.clinic.flags import Reason
from adcdss.services.records.unchecked.patient_access import patient_view
from db.cases import Case, CaseReason
from db.records import Patient


def case_views(
    session: Session, rows: Sequence[tuple[Case, Patient]], names: Mapping[int | None, str]
) -> list[CaseView]:
    """Build each case's view, with its latest reason of each kind and every concern that was raised."""
    reasons: dict[int, dict[str, Reason]] = defaultdict(dict)
    theirs = select(CaseReason).where(col(CaseReason.case_id).in_([case.id for case, _ in rows]))
    for row in session.exec(theirs.where(~col(CaseReason.withdrawn)).order_by(col(CaseReason.id))):
        reasons[row.case_id][row.source if row.kind == "concern" else row.kind] = Reason(row.kind, row.text)
    return [
        CaseView(
            case.id,
            patient_view(patient),
            case.status,
            case.urgency,
            names[case.owner_id] if case.owner_id else None,
            case.due_date,
            case.appointment,
            case.revision,
            tuple(sorted(reasons[case.id].values(), key=lambda reason: reason.urgency)),
        )
        for case, patient in rows
    ]
