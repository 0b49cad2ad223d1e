"""Severity bands and the three classes that models learn, each defined once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

BANDS = ("Normal", "Questionable", "Mild", "Moderate", "Severe")
CLASSES = ("Healthy", "Questionable or MCI", "Dementia range")
#: The keys by which stored models and results name each position in CLASSES. They are never shown, and stay
#: as they are if CLASSES is reworded.
STORED_CLASS_NAMES = ("Healthy", "Questionable or MCI", "Dementia range")
#: The first band in the dementia range.
MILD = 2


@dataclass(frozen=True)
class Scale:
    """A severity scale. Band i is the half-open range [edges[i], edges[i + 1]); the last includes its top."""

    key: str
    label: str
    edges: tuple[float, ...]

    @property
    def top(self) -> float:
        return self.edges[-1]

    def band(self, values: ArrayLike) -> NDArray[np.intp]:
        """Each value's position in BANDS."""
        return np.searchsorted(self.edges[1:-1], np.asarray(values, dtype=float), side="right")


SCALES = {
    "cdr_sb": Scale("cdr_sb", "CDR-SB", (0, 0.5, 4.5, 9.5, 16, 18)),
    # An estimate belongs to the nearest of the five possible ratings.
    "cdr_global": Scale("cdr_global", "global CDR", (0, 0.25, 0.75, 1.5, 2.5, 3)),
}
_DIAGNOSIS_CLASS = {"cn": 0.0, "scd": 0.0, "mci": 1.0, "dementia": 2.0}


def percent(chance: float) -> str:
    """A stage's chance in words. No model is checked finely enough for a firmer figure at either end."""
    if chance < 0.05:
        return "under 5%"
    if chance > 0.95:
        return "over 95%"
    return f"{chance:.0%}"


def classes(visits: pd.DataFrame) -> pd.Series:
    """Each visit's position in CLASSES: by CDR-SB, failing that global CDR, failing that the diagnosis."""
    found = pd.Series(np.nan, index=visits.index)
    for key, scale in SCALES.items():
        if key in visits:
            rated = np.where(visits[key].notna(), np.minimum(scale.band(visits[key]), MILD), np.nan)
            found = found.where(found.notna(), rated)
    if "diagnosis" in visits:
        found = found.fillna(visits["diagnosis"].map(_DIAGNOSIS_CLASS).astype(float))
    return found
