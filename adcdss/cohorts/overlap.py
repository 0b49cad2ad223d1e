"""Recognising the people of one visit table in another, which may number them differently."""

import numpy as np
import pandas as pd
from scipy.stats import binom, ttest_1samp

from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.measures.measure import STRUCTURE

#: Fewer recorded values than this do not tell one person's visit from another's.
_TELLING_VALUES = 3
#: Exports round ages in different ways.
_AGE_SLACK = 1.0
#: About how often two patients' ages are that close.
_SAME_AGE = 0.15
#: What is rarer than this among strangers is taken as no coincidence.
_CHANCE = 0.001
#: Fewer matches than this show nothing as a whole, and are judged one by one.
_FEW = 5
#: Ids whose numbers are usually no further apart than this were counted off, unlike record numbers.
_COUNTING_STEP = 10
_FACTS = ["sex", "education_years", "born"]
_RANKS = {"sex": ("female", "male"), "diagnosis": tuple(DIAGNOSES)}


def also_in(visits: pd.DataFrame, others: pd.DataFrame, *, doubtful: bool) -> set[str]:
    """The people of `visits` who seem to be in `others`, by their id or by an identical visit.

    `doubtful` adds the matches that chance could explain. Judging a model needs those, since one that is
    missed flatters it; training does not, since strangers would be lost.
    """
    filled = (table.columns[table.notna().any()] for table in (visits, others))
    shared = sorted(set.intersection(*map(set, filled)) - {*STRUCTURE, "age"})
    return _same_id(visits, others, shared, doubtful) | _same_visit(visits, others, shared, doubtful)


def _same_id(visits: pd.DataFrame, others: pd.DataFrame, shared: list[str], doubtful: bool) -> set[str]:
    """Unrelated cohorts both count from 1, so such an id is doubtful unless the people bear it out."""
    ids = pd.Index(visits["person_id"].unique()).intersection(pd.Index(others["person_id"].unique()))
    if ids.empty:
        return set()
    ids = ids[np.lexsort((ids, ids.str.len()))]
    ours, theirs = (_people(table, shared).loc[ids] for table in (visits, others))
    gap = (ours - theirs).abs()
    differ = (gap["sex"] > 0) | (gap["education_years"] > 1) | (gap["born"] > 2 * _AGE_SLACK)
    if differ.mean() > 0.25:
        return set()
    results = [key for key in shared if key not in _FACTS]
    if len(ids) >= _FEW and any(_alike(ours[keys], theirs[keys]) for keys in ([*_FACTS, "age"], results)):
        return set(ids[~differ])
    counted = not doubtful and (_is_counted(visits) or _is_counted(others))
    if counted and len(ids) >= _FEW:
        return set()
    apart = np.maximum(ours["age"] - theirs["oldest"], theirs["age"] - ours["oldest"])
    unopposed = apart.isna() & (gap[results].max(axis=1).eq(0) | (not counted))
    return set(ids[~differ & (gap[_FACTS].notna().any(axis=1) | (apart <= _AGE_SLACK) | unopposed)])


def _people(visits: pd.DataFrame, shared: list[str]) -> pd.DataFrame:
    """Each person's first value of everything, as numbers, and their youngest and oldest age."""
    table = visits.reindex(columns=list(dict.fromkeys([*_FACTS, "age", "diagnosis", "visit_date", *shared])))
    days = pd.to_datetime(table.pop("visit_date")).dt
    ranks = {key: table[key].map({word: n for n, word in enumerate(words)}) for key, words in _RANKS.items()}
    table = table.assign(born=days.year + days.day_of_year / 366 - table["age"], **ranks).astype(float)
    people = table.groupby(visits["person_id"])
    return people.first().assign(age=people["age"].min(), oldest=people["age"].max())


def _alike(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether people are much nearer, or surely nearer, to those with their id than to the next ids.

    Neighbours are the yardstick because two unrelated cohorts may both list their controls first. What all
    have in common, such as the years between two waves, is no distance.
    """
    gaps = (ours - theirs.shift(step) for step in (0, 1, -1))
    own, before, after = ((gap - gap.median()).abs() for gap in gaps)
    beside = (before.fillna(after) + after.fillna(before)) / 2
    gain = beside - own
    gain = (gain / beside.where(gain.notna()).mean().replace(0, np.nan)).mean(axis=1).dropna()
    if len(gain) < _FEW:
        return False
    return gain.mean() > 0.6 or (gain.std() > 0 and ttest_1samp(gain, 0, alternative="greater")[1] < _CHANCE)


def _is_counted(visits: pd.DataFrame) -> bool:
    numbers = visits["person_id"].drop_duplicates().str.extract(r"([0-9]{1,15})[^0-9]*$")[0].astype(float)
    return bool(numbers.sort_values().diff().median() <= _COUNTING_STEP)


def _same_visit(visits: pd.DataFrame, others: pd.DataFrame, shared: list[str], doubtful: bool) -> set[str]:
    """Strangers share a few scores by chance. A match is sure if it is unlikely, or if too many are found."""
    if len(shared) < _TELLING_VALUES:
        return set()
    aged = all("age" in table and table["age"].notna().any() for table in (visits, others))
    ours, theirs = _signatures(visits, others, shared, aged)
    holders = [table.groupby("values")["person_id"].nunique() for table in (ours, theirs)]
    nearest = theirs[["values", "age"]].assign(twin=theirs["person_id"], twins_age=theirs["age"])
    found = pd.merge_asof(ours, nearest, on="age", by="values", direction="nearest", tolerance=_AGE_SLACK)
    met, rare = found["twin"].notna(), found["values"].map(holders[0] * holders[1]) == 1
    matches = found[met & rare].drop_duplicates("values")
    # Of the values that one person has in each table, few agree in age by chance. Without ages: of those that
    # one person has here, at most 1/e belong by chance to exactly one there.
    tries = found["values"][rare].nunique() if aged else min((count == 1).sum() for count in holders)
    too_many = binom.sf(len(matches) - 1, tries, 2 * _SAME_AGE if aged else 1 / np.e) < _CHANCE
    if too_many or doubtful:
        # Between copies of one table, common values count too.
        surely = too_many and len(matches) > tries / 2
        perhaps = doubtful and aged and met[rare].sum() > max(rare.sum() / 2, _FEW)
        return set(found["person_id"][met & (rare | surely | perhaps)])
    if not aged:  # nothing else then ties a visit to a person, so their other visits must agree too
        matches = matches[matches["person_id"].map(met.groupby(found["person_id"]).all()).astype(bool)]
    exact = matches["age"].map(theirs["age"].value_counts(normalize=True))
    age = exact.where((matches["age"] == matches["twins_age"]) | (not aged), _SAME_AGE)
    pairs = matches.assign(person=matches["person"] * age).groupby(["person_id", "twin"])
    chance = pairs["person"].min() * pairs["results"].prod() * len(theirs)
    return set(chance.index[chance < _CHANCE].get_level_values("person_id"))


def _signatures(
    visits: pd.DataFrame, others: pd.DataFrame, columns: list[str], aged: bool
) -> list[pd.DataFrame]:
    """Each table's telling visits by age: a hash of their values, and how common those are.

    What describes the `person` is apart from the `results`, as it is no new evidence at a second visit.
    """
    both = pd.concat([table.filter(["person_id", "age", *columns]) for table in (visits, others)])
    values = both[columns].reset_index(drop=True).round(3)
    shares = values.apply(lambda column: column.map(column.value_counts(normalize=True)))
    lifelong = shares.columns.isin([*_FACTS, "apoe4"])
    table = pd.DataFrame(
        {
            "person_id": both["person_id"].array,
            "values": pd.util.hash_pandas_object(values, index=False),
            "age": both["age"].array if aged else 0.0,
            "person": shares.loc[:, lifelong].prod(axis=1),
            "results": shares.loc[:, ~lifelong].prod(axis=1),
        }
    )
    table = table[values.count(axis=1) >= _TELLING_VALUES].dropna().sort_values("age")
    return [table[table.index < len(visits)], table[table.index >= len(visits)]]
