"""What a cohort holds: its size and follow-up, and each measure's gaps and spread by stage."""

from dataclasses import dataclass

import pandas as pd

from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.modelling.cohort import Cohort

ALL = "All visits"
_QUANTILES = {0.05: "low", 0.25: "q1", 0.5: "median", 0.75: "q3", 0.95: "high"}


@dataclass(frozen=True, eq=False)
class Profile:
    people: int
    visits: int
    #: People who were seen at more than one time, and their median years from first visit to last.
    followed: int
    follow_up_years: float | None
    #: The number of visits at each stage, mildest first.
    stages: dict[str, int]
    #: By key: `label`, `visits` and `people` with a value, and the fraction of visits where it is `missing`.
    measures: pd.DataFrame
    #: A row for each numeric `key` and `stage`: `visits`, and from the 5th to the 95th percentile
    #: `low`, `q1`, `median`, `q3`, `high`.
    spread: pd.DataFrame


def profile(cohort: Cohort) -> Profile:
    visits, catalogue = cohort.visits, cohort.catalogue
    person = pd.factorize(visits["person_id"])[0]
    span = visits["years"].groupby(person).max() - visits["years"].groupby(person).min()
    known = visits[[key for key in catalogue if key in visits]].dropna(axis=1, how="all")
    measures = pd.DataFrame(
        {
            "label": {key: catalogue[key].label for key in known},
            "visits": known.count(),
            "people": known.notna().groupby(person).any().sum(),
            "missing": known.isna().mean(),
        }
    )
    stages = _stages(visits)
    spreads = [_spread(known[rows].select_dtypes("number"), stage) for stage, rows in stages.items()]
    return Profile(
        people=cohort.people,
        visits=len(visits),
        followed=int((span > 0).sum()),
        follow_up_years=float(span[span > 0].median()) if (span > 0).any() else None,
        stages={stage: int(rows.sum()) for stage, rows in stages.items()},
        measures=measures,
        spread=pd.concat(spreads, ignore_index=True).query("visits > 0"),
    )


def _stages(visits: pd.DataFrame) -> dict[str, pd.Series]:
    """Which visits are at each stage: by diagnosis, or else global CDR, or else the person's outcome."""
    groupings: dict[str, dict] = {
        "diagnosis": DIAGNOSES,
        "cdr_global": {rating: f"CDR {rating}" for rating in (0, 0.5, 1, 2, 3)},
        "outcome_dementia": {0: "No dementia in follow-up", 1: "Dementia in follow-up"},
    }
    for key, names in groupings.items():
        if key in visits and visits[key].notna().any():
            stages = {name: visits[key] == value for value, name in names.items()}
            stages["Not recorded"] = visits[key].isna()
            return {name: rows for name, rows in stages.items() if rows.any()}
    return {ALL: pd.Series(True, index=visits.index)}


def _spread(numbers: pd.DataFrame, stage: str) -> pd.DataFrame:
    quantiles = numbers.quantile(list(_QUANTILES)).T.rename(columns=_QUANTILES)
    return quantiles.assign(stage=stage, visits=numbers.count()).rename_axis("key").reset_index()
