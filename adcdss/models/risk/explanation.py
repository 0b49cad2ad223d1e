"""One visit's risk with its reasons, its course and its cautions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import Measure
from adcdss.domain.measures.stages import MILD, classes
from adcdss.domain.results.risk import Driver, ReferenceGroup, RiskAtVisit, RiskResult, of_hundred, within
from adcdss.models.features import as_numbers
from adcdss.models.method import SMALL_COHORT, WEAK_AUC
from adcdss.models.risk.history import LATEST, ScoreHistory, latest_rows
from adcdss.models.risk.predictor import Predictor
from adcdss.models.risk.shapley import shapley_values

#: Past this fraction of missing information, the risk says more of the reference group than of the patient.
_MOST_MISSING_INFORMATION = 0.4
#: A driver's effect below this rounds to nobody in 100.
_LEAST_VISIBLE_EFFECT = 0.005
#: Beyond this many people with dementia, the interval is narrow enough to speak for itself.
FEW_EVENTS = 50


def explain(
    predictor: Predictor, group: ReferenceGroup, left_out: dict[int, str], visits: pd.DataFrame
) -> RiskResult:
    """Return the result for the last of one person's visits, which must be tested and at risk."""
    history = predictor.history(visits)
    today = history[-1:]
    years = np.nan_to_num(visits["years"].to_numpy(dtype=float))
    course = _course(predictor, history, visits, years)
    typical, effects = shapley_values(predictor.estimator, today)
    contrary = _contrary(predictor, today, effects)

    measures = predictor.features.measures
    time_varying = predictor.estimator.design.time_varying
    inputs = {}
    drivers = []
    for column, row, value in _latest_results(visits, measures):
        measure = measures[column]
        inputs[measure.key] = value
        driver = Driver(
            key=measure.key,
            label=measure.label,
            value=_written(measure, value),
            years_ago=float(years[-1] - years[row]) if time_varying[column] else 0.0,
            effect=float(effects[column]),
            contrary=bool(contrary[column]),
        )
        drivers.append(driver)

    now = course[-1]
    longest = predictor.horizons[-1]
    return RiskResult(
        sentence=(
            f"Of 100 people like this in {group.name}, {of_hundred(now.risks[longest])} would develop "
            f"dementia {within(longest)}, against {of_hundred(group.base_rates[longest])} in the whole group."
        ),
        inputs=inputs,
        cautions=tuple(_cautions(predictor, group, today, visits.iloc[-1:])),
        risks=now.risks,
        intervals=now.intervals,
        left_out=left_out,
        reference=group,
        typical=typical,
        drivers=tuple(sorted(drivers, key=lambda driver: -abs(driver.effect))),
        course=course,
    )


def _latest_results(visits: pd.DataFrame, measures: tuple[Measure, ...]) -> Iterator[tuple[int, int, float]]:
    """Yield the column, row and value of one person's latest result, for each measure that has one."""
    values = as_numbers(visits, measures)
    one_person = np.zeros(len(visits), dtype=int)
    for column, row in enumerate(latest_rows(~np.isnan(values), one_person)[-1]):
        if row >= 0:
            yield column, row, float(values[row, column])


def _contrary(predictor: Predictor, today: ScoreHistory, effects: np.ndarray) -> np.ndarray:
    """Return a mask of the unconstrained measures whose effect runs against their declared direction."""
    declared = np.array([measure.worse != "unknown" for measure in predictor.features.measures])
    unconstrained = ~predictor.estimator.design.monotone
    expected_sign = np.sign(today.scores[LATEST, 0])
    return declared & unconstrained & (effects * expected_sign < -_LEAST_VISIBLE_EFFECT)


def _course(
    predictor: Predictor, history: ScoreHistory, visits: pd.DataFrame, years: np.ndarray
) -> tuple[RiskAtVisit, ...]:
    """Return the risks at each tested visit, as they stood then."""
    risks, lows, highs = predictor.estimator.predict_interval(history)
    dates = visits["visit_date"].tolist() if "visit_date" in visits else [None] * len(visits)
    course = []
    for row in np.flatnonzero(predictor.tested(visits)):
        intervals = zip(lows[row].tolist(), highs[row].tolist(), strict=True)
        at_visit = RiskAtVisit(
            years=float(years[row]),
            date=None if pd.isna(dates[row]) else f"{dates[row]:%Y-%m-%d}",
            risks=dict(zip(predictor.horizons, risks[row].tolist(), strict=True)),
            intervals=dict(zip(predictor.horizons, intervals, strict=True)),
        )
        course.append(at_visit)
    return tuple(course)


def _written(measure: Measure, value: float) -> str:
    """Return a result as a driver shows it."""
    if measure.choices:
        word = measure.choices[int(value)]
        return word.upper() if measure.key == "diagnosis" else word
    if measure.key == "age":
        return str(int(value))
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _cautions(
    predictor: Predictor, group: ReferenceGroup, today: ScoreHistory, visit: pd.DataFrame
) -> Iterator[str]:
    """Yield each reason to trust the risk less. `today` and `visit` hold the last visit alone."""
    features = predictor.features
    outside = [features.measures[column].label for column in np.flatnonzero(features.outside(visit))]
    if outside:
        yield (
            f"This patient lies outside the reference group in {', '.join(outside)}. "
            "The risk is that of the nearest people in it, and may be wrong."
        )
    if classes(visit).iloc[0] == MILD:
        yield "The CDR is already in the dementia range, though no dementia has been diagnosed."
    if predictor.estimator.missing_information(today)[0] > _MOST_MISSING_INFORMATION:
        yield "Few of the results that matter most are known, so more tests could change this risk a lot."
    if predictor.estimator.auc_ < WEAK_AUC:
        yield "In the reference group, this model was poor at telling who would develop dementia."
    events = group.events[predictor.horizons[-1]]
    if group.people < SMALL_COHORT or events < FEW_EVENTS:
        yield f"The reference group is small: {group.people} people, of whom {events} developed dementia."
