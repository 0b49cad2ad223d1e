"""One visit's risk with its reasons, its course and its cautions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import Measure
from adcdss.domain.measures.stages import MILD, classes
from adcdss.domain.results.risk import Driver, ReferenceGroup, RiskAtVisit, RiskResult, of_hundred, within
from adcdss.models.features import as_numbers
from adcdss.models.method import SMALL_COHORT, WEAK_AUC
from adcdss.models.risk.estimator import DementiaRisk
from adcdss.models.risk.history import LATEST, ScoreHistory, latest_rows
from adcdss.models.risk.predictor import Predictor

#: Orders in which the results are brought in. Each is also taken backwards.
_ORDERS = 6
#: Past this share of the evidence missing, the risk says more of the reference group than of the patient.
_THIN = 0.4
#: A driver's effect below this rounds to nobody in 100.
_VISIBLE = 0.005
#: Beyond this many people with dementia, the interval is narrow enough to speak for itself.
FEW_EVENTS = 50


def explain(
    predictor: Predictor, group: ReferenceGroup, left_out: dict[int, str], visits: pd.DataFrame
) -> RiskResult:
    """The result for the last of one person's visits, which is tested and at risk."""
    history, measures = predictor.norms.summarise(visits), predictor.norms.features.measures
    course = _course(predictor, history, visits)
    now, longest = course[-1], predictor.horizons[-1]
    typical, effects = shapley_effects(predictor.estimator, history[-1:])
    values, years = as_numbers(visits, measures), np.nan_to_num(visits["years"].to_numpy(dtype=float))
    source = latest_rows(~np.isnan(values), np.zeros(len(visits), dtype=int))[-1]
    latest = {column: float(values[source[column], column]) for column in np.flatnonzero(source >= 0)}
    freed = ~predictor.estimator.directed & np.array([measure.worse != "unknown" for measure in measures])
    contrary = freed & (effects * np.sign(history.scores[LATEST, -1]) < -_VISIBLE)
    drivers = [
        Driver(
            key=measures[column].key,
            label=measures[column].label,
            value=_written(measures[column], value),
            years_ago=float(years[-1] - years[source[column]]) if predictor.norms.changing[column] else 0.0,
            effect=float(effects[column]),
            contrary=bool(contrary[column]),
        )
        for column, value in latest.items()
    ]
    return RiskResult(
        sentence=(
            f"Of 100 people like this in {group.name}, {of_hundred(now.risks[longest])} would develop "
            f"dementia {within(longest)}, against {of_hundred(group.base_rates[longest])} in the whole group."
        ),
        inputs={measures[column].key: value for column, value in latest.items()},
        cautions=tuple(_cautions(predictor, group, history[-1:], visits.iloc[-1:])),
        risks=now.risks,
        intervals=now.intervals,
        left_out=left_out,
        reference=group,
        typical=typical,
        drivers=tuple(sorted(drivers, key=lambda driver: -abs(driver.effect))),
        course=course,
    )


def shapley_effects(estimator: DementiaRisk, visit: ScoreHistory) -> tuple[float, np.ndarray]:
    """The longest risk with average results, and what each measure adds to it (Štrumbelj 2014).

    The results replace the average ones in several orders, so the effects add up to the risk exactly.
    """
    present, rng = np.flatnonzero(visit.weight[0]), np.random.default_rng(0)
    places = rng.permuted(np.tile(np.arange(len(present)), (_ORDERS, 1)), axis=1)
    places = np.vstack([places, len(present) - 1 - places])
    steps = np.arange(len(present) + 1)
    brought_in = np.zeros((len(places) * len(steps), visit.weight.shape[1]))
    brought_in[:, present] = (places[:, None] < steps[:, None]).reshape(-1, len(present))
    partial = ScoreHistory(visit.scores * brought_in, np.broadcast_to(visit.weight, brought_in.shape))
    risks = estimator.predict(partial)[:, -1].reshape(len(places), -1)
    effects = np.zeros(visit.weight.shape[1])
    effects[present] = np.take_along_axis(np.diff(risks), places, axis=1).mean(axis=0)
    return float(risks[0, 0]), effects


def _course(predictor: Predictor, history: ScoreHistory, visits: pd.DataFrame) -> tuple[RiskAtVisit, ...]:
    risks, lows, highs = predictor.estimator.predict_interval(history).tolist()
    years = np.nan_to_num(visits["years"].to_numpy(dtype=float))
    dates = visits["visit_date"].tolist() if "visit_date" in visits else [None] * len(visits)
    return tuple(
        RiskAtVisit(
            years=float(years[row]),
            date=None if pd.isna(dates[row]) else f"{dates[row]:%Y-%m-%d}",
            risks=dict(zip(predictor.horizons, risks[row], strict=True)),
            intervals=dict(zip(predictor.horizons, zip(lows[row], highs[row], strict=True), strict=True)),
        )
        for row in np.flatnonzero(predictor.tested(visits))
    )


def _written(measure: Measure, value: float) -> str:
    if measure.choices:
        word = measure.choices[int(value)]
        return word.upper() if measure.key == "diagnosis" else word
    if measure.key == "age":
        return str(int(value))
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _cautions(
    predictor: Predictor, group: ReferenceGroup, history: ScoreHistory, visit: pd.DataFrame
) -> Iterator[str]:
    features = predictor.norms.features
    if outside := [features.measures[column].label for column in np.flatnonzero(features.outside(visit))]:
        yield (
            f"This patient lies outside the reference group in {', '.join(outside)}. "
            "The risk is that of the nearest people in it, and may be wrong."
        )
    if classes(visit).iloc[0] == MILD:
        yield "The CDR is already in the dementia range, though no dementia has been diagnosed."
    if predictor.estimator.unknown_share(history)[0] > _THIN:
        yield "Few of the results that matter most are known, so more tests could change this risk a lot."
    if predictor.estimator.auc_ < WEAK_AUC:
        yield "In the reference group, this model was poor at telling who would develop dementia."
    events = group.events[predictor.horizons[-1]]
    if group.people < SMALL_COHORT or events < FEW_EVENTS:
        yield f"The reference group is small: {group.people} people, of whom {events} developed dementia."
