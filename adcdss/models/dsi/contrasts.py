"""The pairs of reference groups that an index can tell apart, and which of them a cohort supports."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import classes
from adcdss.domain.results.risk import within
from adcdss.models.dsi.index import MIN_EACH_SIDE
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.outcomes import (
    MIN_EVENTS,
    Outcomes,
    dementia_outcomes,
    present_stage,
    progression_outcomes,
)

#: The other two contrasts are named for the stage that they match.
DIAGNOSIS, POOLED = "diagnosis", "pooled"
_WHO_AND_EVENT = {
    "mci": ("people with MCI", "dementia"),
    "unimpaired": ("people without impairment", "MCI or dementia"),
    POOLED: ("people without dementia", "dementia"),
}
HORIZONS = (5, 4, 3, 2, 1)
#: A horizon is too long if, of the people who did not progress within it, fewer than this share reached it.
_MIN_REACHING = 0.1
#: So that a third of each side can be held out and enough remain.
MIN_HEALTHY_AND_IMPAIRED = 2 * MIN_EACH_SIDE


@dataclass(frozen=True)
class Contrast:
    key: str
    #: Years; None for healthy against impaired.
    horizon: int | None = None

    @property
    def target(self) -> str:
        """What its figures are measured against: see `Figure.target`."""
        if self.horizon is None:
            return "impairment"
        event = "mci_or_dementia" if self.key == "unimpaired" else "dementia"
        return f"{event}_{self.horizon}y"

    @property
    def who(self) -> str:
        return _WHO_AND_EVENT[self.key][0] if self.horizon else "people"

    @property
    def event(self) -> str:
        """Such as 'dementia within 5 years'."""
        return f"{_WHO_AND_EVENT[self.key][1]} {within(self.horizon or 0)}"

    @property
    def side_names(self) -> tuple[str, str]:
        return ("Stayed stable", "Progressed") if self.horizon else ("Healthy", "Impaired")

    @property
    def phrase(self) -> str:
        """Its name within a sentence."""
        return f"{self.event}, in {self.who}" if self.horizon else "healthy against impaired"

    @property
    def name(self) -> str:
        return self.phrase[0].upper() + self.phrase[1:]


def progression_contrast(stage: str, stages_seen: Mapping[str, Collection[str]]) -> str | None:
    """Return the key of the contrast that judges progression from this stage, or None if none can.

    `stages_seen` holds, for each trained contrast, the stages at which its people were seen.
    """
    if stage == "dementia":
        return None
    if stage in stages_seen:
        return stage
    # A cohort made up of people with MCI says nothing of the unimpaired, nor the other way round.
    if POOLED in stages_seen and (stage == "unknown" or {stage, "unknown"} & set(stages_seen[POOLED])):
        return POOLED
    return None


@dataclass(frozen=True, eq=False)
class Groups:
    """Where a cohort's visits stand in one contrast. Each array has one entry a visit."""

    contrast: Contrast
    person: np.ndarray
    #: Tested, of the right stage, and rated or followed up for any time.
    eligible: np.ndarray
    #: 0 for a control, 1 for a case; NaN if not eligible, or lost before the horizon.
    label: np.ndarray
    outcomes: Outcomes | None

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.label)

    def among(self, rows: np.ndarray) -> "Groups":
        """The same contrast, with no other visits eligible."""
        return replace(self, eligible=self.eligible & rows, label=np.where(rows, self.label, np.nan))

    def people(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows])))

    @property
    def sides(self) -> tuple[int, int]:
        """How many people have a visit as a control, and as a case."""
        return self.people(self.label == 0), self.people(self.label == 1)

    @property
    def enough(self) -> bool:
        floor = MIN_EVENTS if self.contrast.horizon else MIN_HEALTHY_AND_IMPAIRED
        unharmed = self.people(self.eligible & (self.label != 1))
        return (
            self.people(self.known) >= MIN_PEOPLE
            and min(self.sides) >= floor
            and self.sides[0] >= _MIN_REACHING * unharmed
        )


class Labels:
    """What is known to have become of a cohort's tested visits."""

    def __init__(self, visits: pd.DataFrame, tested: np.ndarray) -> None:
        self.stage = present_stage(visits)
        self._tested = tested
        self._impaired = classes(visits).clip(upper=1).to_numpy()
        self._matched, self._pooled = progression_outcomes(visits), dementia_outcomes(visits)

    def groups(self, contrast: Contrast) -> Groups:
        if contrast.horizon is None:
            outcomes, label, eligible = None, self._impaired, ~np.isnan(self._impaired)
        else:
            outcomes = self._pooled if contrast.key == POOLED else self._matched
            label = outcomes.label(contrast.horizon)
            eligible = outcomes.followed & (contrast.key == POOLED or self.stage == contrast.key)
        eligible = eligible & self._tested
        return Groups(contrast, self._pooled.person, eligible, np.where(eligible, label, np.nan), outcomes)

    def supported(self) -> Iterator[Groups]:
        """Each contrast that has enough people, at the longest horizon that does."""
        for key in (*_WHO_AND_EVENT, DIAGNOSIS):
            horizons = [None] if key == DIAGNOSIS else HORIZONS
            candidates = (self.groups(Contrast(key, horizon)) for horizon in horizons)
            if found := next((groups for groups in candidates if groups.enough), None):
                yield found
