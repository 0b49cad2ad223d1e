"""One trained contrast: its index, and what a clinician is told about its reference groups."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from adcdss.domain.measures.measure import Measure
from adcdss.domain.results.dsi import BANDS, BandRate, Distributions, band_of
from adcdss.models.dsi.contrasts import Contrast, Groups
from adcdss.models.dsi.index import Index
from adcdss.models.dsi.performance import performance
from adcdss.models.dsi.training_data import Split
from adcdss.models.evaluation.censoring import observed_risk
from adcdss.models.method import State

#: Below this many people, a band's rate is not given.
MIN_IN_BAND = 10
#: A value this many 5-95% ranges from the middle gets no bar, lest it squeeze all the others into one.
_STRAY = 10


@dataclass(frozen=True)
class Description:
    contrast: Contrast
    #: How many people were controls, and cases.
    sides: tuple[int, int]
    #: The stages at which its people were seen.
    stages: tuple[str, ...]
    #: What held-out people showed.
    rates: tuple[BandRate, ...]
    auc: float | None
    #: One for each measure; None where the contrast cannot use it.
    distributions: tuple[Distributions | None, ...]


_DESCRIPTION = TypeAdapter(Description)


@dataclass(frozen=True, eq=False)
class TrainedContrast:
    index: Index
    about: Description

    @classmethod
    def fit(cls, whole: Split, groups: Groups, stage: np.ndarray, held_out: np.ndarray) -> Self:
        """`held_out` is each visit's index from a fit without its person, lest the rates flatter."""
        index = whole.fit(groups)
        distributions = tuple(
            _distributions(measure, values, groups.label) if curve else None
            for measure, values, curve in zip(whole.measures, whole.values.T, index.curves, strict=True)
        )
        stages = tuple(np.unique(stage[groups.known]).tolist())
        rates, auc = band_rates(groups, held_out), performance(groups.label, held_out)[0]
        known_auc = None if np.isnan(auc) else auc
        return cls(index, Description(groups.contrast, groups.sides, stages, rates, known_auc, distributions))

    def to_state(self) -> State:
        return {"index": self.index.to_state(), "about": asdict(self.about)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Index.from_state(state["index"]), _DESCRIPTION.validate_python(state["about"]))


def band_rates(groups: Groups, indices: np.ndarray) -> tuple[BandRate, ...]:
    """Each band's people, every one counted once, at their first visit in it."""
    scored, band = groups.eligible & ~np.isnan(indices), band_of(indices)
    return tuple(_rate(groups, np.flatnonzero(scored & (band == number))) for number in range(len(BANDS)))


def _rate(groups: Groups, rows: np.ndarray) -> BandRate:
    rows = rows[np.unique(groups.person[rows], return_index=True)[1]]
    if groups.known[rows].sum() < MIN_IN_BAND:
        return BandRate(people=len(rows), cases=None)
    if groups.outcomes and groups.contrast.horizon:
        # Counting only those whose outcome is known would keep early converters and drop early leavers.
        rate = observed_risk(groups.outcomes.time[rows], groups.outcomes.event[rows], groups.contrast.horizon)
    else:
        rate = groups.label[rows].mean()
    cases = None if np.isnan(rate) else round(rate * len(rows))
    return BandRate(people=len(rows), cases=cases, estimated=not groups.known[rows].all())


def _distributions(measure: Measure, values: np.ndarray, label: np.ndarray) -> Distributions:
    sides = [values[(label == side) & ~np.isnan(values)] for side in (0, 1)]
    start, width, bins = _bins(np.concatenate(sides))
    if measure.choices:
        start, width, bins = -0.5, 1, len(measure.choices)
    controls, cases = (
        tuple(round(1000 * n / len(side)) for n in np.histogram(side, start + width * np.arange(bins + 1))[0])
        for side in sides
    )
    return Distributions(start=start, width=width, controls=controls, cases=cases, choices=measure.choices)


def _bins(values: np.ndarray) -> tuple[float, float, int]:
    """Start, width and number of round bins over all but the far tails. Whole scores never lie on an edge."""
    inner = np.quantile(values, [0.05, 0.95])
    values = values[np.abs(values - inner.mean()) <= (_STRAY * np.ptp(inner) or np.inf)]
    low, high = np.quantile(values, 0.005, method="lower"), np.quantile(values, 0.995, method="higher")
    rough = (high - low) / np.clip(np.sqrt(len(values)) * 1.3, 10, 24) or 1.0
    whole = bool((values == values.round()).all())
    widths = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 3, 5, 10])
    width = max(float(widths[widths >= rough][0]), whole)
    start = np.floor(low / width) * width - whole / 2
    return float(f"{start:.12g}"), float(f"{width:.12g}"), int((high - start) // width) + 1
