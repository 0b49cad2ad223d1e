"""The work of a comparison job: two versions on people that neither trained on."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from sqlmodel import Session, col, select

from adcdss.cohorts.pooling import Part, joined, once_each
from adcdss.domain.clinic.record import Basis
from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort, same_assay
from adcdss.domain.modelling.comparison import FEWEST_UNSEEN, Comparison, paired_figures, same_outcomes
from adcdss.domain.plain import from_plain, to_plain
from adcdss.models.method import Model, Progress
from adcdss.services.core.store import Store
from adcdss.services.governance.unchecked.clinic_cohort import confirmed_part
from adcdss.services.governance.unchecked.flag_change import flag_change
from adcdss.services.governance.unchecked.live_models import basis_of, load_model
from adcdss.services.governance.unchecked.training_data import TrainingPeople, is_assembled, uploaded_parts
from db.learning import Job, ModelVersion, StoredCohort

#: From each source. More would hardly narrow an interval.
MOST_PEOPLE = 5000
NONE_UNSEEN = (
    f"There are no people that neither version trained on, or fewer than {FEWEST_UNSEEN} whom both can "
    "judge. Each figure is that version's own held-out one, so a difference may come from the cohorts and "
    "not from the models. Upload another cohort, or wait for new confirmed visits, and compare again."
)
OTHER_OUTCOMES = "They predict on different scales, or over different numbers of years."


def run_comparison_job(store: Store, job: Job, progress: Progress) -> Callable[[Session, Job], str]:
    ids = candidate_id, live_id = job.request["candidate"], job.request["live"]
    with store.read_transaction() as session:
        progress(0, "Finding people that neither trained on")
        rows, bases = (
            [session.get_one(ModelVersion, id_) for id_ in ids],
            [basis_of(store, session, id_) for id_ in ids],
        )
        models, unseen = (
            [load_model(store, session, id_) for id_ in ids],
            _unseen(session, {row.cohort_id for row in rows}),
        )
        progress(0.4, "Trying both versions")
        judged = (_tried(models, bases, parts) for parts in _fair_groups(unseen, bases))
        own = [from_plain(Card, row.card) for row in rows], 0, [NONE_UNSEEN]
        cards, people, remarks = next(filter(None, judged), own)
        progress(0.8, "Counting the flags that would change")
        flags = flag_change(store, session, rows[0].method, candidate_id, live_id)
    remarks = remarks + [OTHER_OUTCOMES] * (not same_outcomes(*cards))
    comparison = Comparison(candidate_id, live_id, people, *paired_figures(*cards), flags, remarks)

    def finish(_: Session, job: Job) -> str:
        job.result = to_plain(comparison)
        return comparison.verdict

    return finish


def _unseen(session: Session, trained_on: set[int]) -> list[Part]:
    stored = session.exec(select(StoredCohort).order_by(col(StoredCohort.id)))
    uploads = uploaded_parts(session, [row for row in stored if not is_assembled(row.provenance)])
    parts = [confirmed_part(session), *uploads]
    for seen in (TrainingPeople(session, cohort_id) for cohort_id in trained_on):
        parts = [part.without(seen.among(part)) for part in parts if part.cohort.people]
    return [_sampled(part) for part in parts if part.cohort.people]


def _sampled(part: Part) -> Part:
    people = part.cohort.visits["person_id"].drop_duplicates()
    return part.without(set(people.sample(frac=1, random_state=0).iloc[MOST_PEOPLE:]))


def _fair_groups(parts: list[Part], bases: Sequence[Basis]) -> Iterator[list[Part]]:
    """Real people first. Synthetic ones judge only between two synthetic versions."""
    for synthetic in sorted({False, all(basis.synthetic for basis in bases)}):
        group = once_each([part for part in parts if part.cohort.synthetic == synthetic], doubtful=True)
        if group := [part for part in group if part.cohort.people]:
            yield group


def _tried(
    models: Sequence[Model], bases: Sequence[Basis], parts: list[Part]
) -> tuple[list[Card], int, list[str]] | None:
    """Both cards from the same visits, how many people those are, and what to say of them."""
    cohorts = [
        joined(parts, [p for p in parts if same_assay(p.csf_assay, basis.csf_assay)]) for basis in bases
    ]
    candidate, live = (_answers(model, cohort) for model, cohort in zip(models, cohorts, strict=True))
    results = [
        model.validate(_untested(cohort, candidate != live))
        for model, cohort in zip(models, cohorts, strict=True)
    ]
    cards = [card for card in results if isinstance(card, Card) and card.people >= FEWEST_UNSEEN]
    if len(cards) < len(models) or (same_outcomes(*cards) and paired_figures(*cards)[1] is None):
        return None
    remarks = [f"The people come from {cohorts[0].name}."]
    if (candidate != live).any():
        remarks.append(
            f"Only the live version can answer for {(live & ~candidate).sum():,} visits, and only the "
            f"candidate for {(candidate & ~live).sum():,}. Those are left out of the figures."
        )
    return cards, min(card.people for card in cards), remarks


def _answers(model: Model, cohort: Cohort) -> pd.Series:
    return model.score(cohort.visits)[list(model.columns)].notna().any(axis=1)


def _untested(cohort: Cohort, rows: pd.Series) -> Cohort:
    """These visits lose their tests and keep their diagnoses, which are earlier visits' outcomes."""
    tests = [key for key, measure in cohort.catalogue.items() if measure.is_test and key in cohort.visits]
    return cohort.with_visits(cohort.visits.assign(**{key: cohort.visits[key].mask(rows) for key in tests}))
