"""The installation's catalogue: the built-in measures and the site's own."""

from collections.abc import Iterable

from sqlmodel import Session, col, select

from adcdss.domain.errors import Problem, refuse
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import Catalogue, Measure
from adcdss.domain.plain import from_plain, to_plain
from db.learning import SiteMeasure


def catalogue_in(session: Session) -> Catalogue:
    return with_own(session.exec(select(SiteMeasure.definition).order_by(col(SiteMeasure.id))))


def with_own(definitions: Iterable[object]) -> Catalogue:
    own = [from_plain(Measure, definition) for definition in definitions]
    return CATALOGUE.extended(own) if own else CATALOGUE


def add_measures(session: Session, measures: Iterable[Measure]) -> None:
    """Store the measures that are new. A key keeps its meaning for ever, as values and models refer to it."""
    measures = list(measures)
    known = catalogue_in(session)
    known.extended(measures)  # refuses a measure that is not valid
    refuse(
        Problem("this site already has a measure with this key and another meaning", column=measure.key)
        for measure in measures
        if measure.key in known and _meaning(known[measure.key]) != _meaning(measure)
    )
    session.add_all(SiteMeasure(key=m.key, definition=to_plain(m)) for m in measures if m.key not in known)


def _meaning(measure: Measure) -> tuple[object, ...]:
    return measure.modality, measure.worse, measure.min, measure.max, measure.unit
