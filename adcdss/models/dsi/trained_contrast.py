"""One trained contrast: its index, and what a clinician is told about its reference groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adcdss.domain.results.dsi import BandRate, Distributions
from adcdss.models.dsi.band_rates import band_rates
from adcdss.models.dsi.contrasts import Contrast
from adcdss.models.dsi.histograms import distributions_of
from adcdss.models.dsi.index import Index
from adcdss.models.dsi.labels import ContrastGroups
from adcdss.models.dsi.performance import judged
from adcdss.models.dsi.split import Split
from adcdss.models.evaluation.metrics import auc
from adcdss.models.method import State


@dataclass(frozen=True, eq=False)
class TrainedContrast:
    contrast: Contrast
    index: Index
    #: How many people were controls, and cases.
    sides: tuple[int, int]
    #: The stages at which its people were seen.
    stages: tuple[str, ...]
    #: What held-out people showed.
    rates: tuple[BandRate, ...]
    auc: float | None
    #: One for each measure; None where the contrast cannot use it.
    distributions: tuple[Distributions | None, ...]

    @classmethod
    def fit(cls, whole: Split, groups: ContrastGroups, stage: np.ndarray, held_out: np.ndarray) -> Self:
        """Fit the index to every visit of the two groups, and describe them.

        `held_out` is each visit's index from a fit without its person, lest the rates flatter.
        """
        index = whole.fit(groups)
        distributions = tuple(
            distributions_of(measure, values, groups.label) if curve else None
            for measure, values, curve in zip(whole.measures, whole.values.T, index.curves, strict=True)
        )
        rows = judged(groups.label, held_out)
        held_out_auc = auc(groups.label[rows] == 1, held_out[rows])
        return cls(
            contrast=groups.contrast,
            index=index,
            sides=groups.sides,
            stages=tuple(np.unique(stage[groups.known]).tolist()),
            rates=band_rates(groups, held_out),
            auc=None if np.isnan(held_out_auc) else held_out_auc,
            distributions=distributions,
        )

    def to_state(self) -> State:
        return {
            "index": self.index.to_state(),
            "about": {
                "contrast": self.contrast.to_state(),
                "sides": self.sides,
                "stages": self.stages,
                "rates": [_rate_to_state(rate) for rate in self.rates],
                "auc": self.auc,
                "distributions": [_distributions_to_state(bins) for bins in self.distributions],
            },
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        about = state["about"]
        return cls(
            contrast=Contrast.from_state(about["contrast"]),
            index=Index.from_state(state["index"]),
            sides=tuple(about["sides"]),
            stages=tuple(about["stages"]),
            rates=tuple(_rate_from_state(rate) for rate in about["rates"]),
            auc=about["auc"],
            distributions=tuple(_distributions_from_state(bins) for bins in about["distributions"]),
        )


def _rate_to_state(rate: BandRate) -> State:
    return {"people": rate.people, "cases": rate.cases, "estimated": rate.estimated}


def _rate_from_state(state: State) -> BandRate:
    return BandRate(people=state["people"], cases=state["cases"], estimated=state["estimated"])


def _distributions_to_state(bins: Distributions | None) -> State | None:
    if bins is None:
        return None
    return {
        "start": bins.start,
        "width": bins.width,
        "controls": bins.controls,
        "cases": bins.cases,
        "choices": bins.choices,
    }


def _distributions_from_state(state: State | None) -> Distributions | None:
    if state is None:
        return None
    return Distributions(
        start=state["start"],
        width=float(state["width"]),
        controls=tuple(state["controls"]),
        cases=tuple(state["cases"]),
        choices=tuple(state["choices"]),
    )
