from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from adcdss.domain.clinic.entry import VisitEntry
from adcdss.services.core.audit_chain import first_break
from adcdss.services.core.store import Store
from adcdss.services.records.visits import record_visit
from db.cases import Case
from db.records import Visit, VisitValue
from tests.accounts import audited, holder
from tests.clinic import IMPAIRED, days_ago

WRITERS = 20


def test_20_writers_lose_no_visit_and_leave_one_open_case_each_and_a_whole_chain(trained_clinic):
    clinic, start = trained_clinic, Barrier(WRITERS)
    patients = [clinic.patient() for _ in range(10)]
    tokens = [clinic.token(f"writer{n}", ["clinician"]) for n in range(WRITERS)]

    def write(n):
        # A store each, as separate processes have: only the database keeps them in turn.
        ctx = holder(Store(clinic.store.engine, clinic.store.cache), tokens[n])
        start.wait()
        entry = VisitEntry(days_ago(30 * n), IMPAIRED)
        return [record_visit(ctx, patients[(n + step) % 10], entry) for step in (0, 1)]

    with ThreadPoolExecutor(WRITERS) as pool:
        confirmed = [visit for visits in pool.map(write, range(WRITERS)) for visit in visits]

    assert sorted(confirmed) == sorted(visit.id for visit in clinic.rows(Visit))
    assert len(clinic.rows(VisitValue)) == 2 * WRITERS * len(IMPAIRED)
    assert sorted(case.patient_id for case in clinic.rows(Case) if not case.closed_at) == patients
    assert sum(row[1:] == ("visit.record", "done") for row in audited(clinic.store)) == 2 * WRITERS
    assert first_break(clinic.store) is None
