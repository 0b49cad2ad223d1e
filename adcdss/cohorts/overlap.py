"""Record linkage: recognising the people of one visit table in another, which may number them differently."""

import numpy as np
import pandas as pd
from scipy.stats import binom, ttest_1samp

from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.measures.measure import STRUCTURE

#: Fewer recorded values than this do not tell one person's visit from another's.
_MIN_VALUES = 3
#: In years. Exports round ages in different ways.
_AGE_TOLERANCE = 1.0
#: About the probability that two patients' ages agree that closely by chance.
_CHANCE_AGE_AGREEMENT = 0.15
#: The significance level: what is rarer than this among strangers is taken as no coincidence.
_ALPHA = 0.001
#: Fewer matches than this show nothing as a whole, and are judged one by one.
_MIN_MATCHES = 5
#: Ids whose numbers are usually no further apart than this are sequential, unlike record numbers.
_SEQUENTIAL_STEP = 10
_FACTS = ["sex", "education_years", "born"]
_ORDINAL_LEVELS = {"sex": ("female", "male"), "diagnosis": tuple(DIAGNOSES)}


def also_in(visits: pd.DataFrame, others: pd.DataFrame, *, doubtful: bool) -> set[str]:
    """The people of `visits` who seem to be in `others`, by their id or by an identical visit.

    `doubtful` adds the matches that chance could explain. Judging a model needs those, since one that is
    missed flatters it; training does not, since strangers would be lost.
    """
    shared = sorted((_filled_columns(visits) & _filled_columns(others)) - {*STRUCTURE, "age"})
    return _same_id(visits, others, shared, doubtful) | _same_visit(visits, others, shared, doubtful)


def _filled_columns(visits: pd.DataFrame) -> set[str]:
    return set(visits.columns[visits.notna().any()])


def _same_id(visits: pd.DataFrame, others: pd.DataFrame, shared: list[str], doubtful: bool) -> set[str]:
    """The ids that both tables have, and that seem to mean the same person in each.

    Unrelated cohorts both count from 1, so such an id is doubtful unless the people bear it out.
    """
    ids = pd.Index(visits["person_id"].unique()).intersection(pd.Index(others["person_id"].unique()))
    if ids.empty:
        return set()
    ids = ids[np.lexsort((ids, ids.str.len()))]  # shorter ids first, so that 9 is next to 10
    ours = _people(visits, shared).loc[ids]
    theirs = _people(others, shared).loc[ids]
    gap = (ours - theirs).abs()
    discordant = (gap["sex"] > 0) | (gap["education_years"] > 1) | (gap["born"] > 2 * _AGE_TOLERANCE)
    if discordant.mean() > 0.25:
        return set()
    results = [key for key in shared if key not in _FACTS]
    if len(ids) >= _MIN_MATCHES:
        for keys in ([*_FACTS, "age"], results):
            if _closer_than_neighbours(ours[keys], theirs[keys]):
                return set(ids[~discordant])
    needs_evidence = not doubtful and (_has_sequential_ids(visits) or _has_sequential_ids(others))
    if needs_evidence and len(ids) >= _MIN_MATCHES:
        return set()
    has_shared_fact = gap[_FACTS].notna().any(axis=1)
    between_age_ranges = np.maximum(ours["age"] - theirs["oldest"], theirs["age"] - ours["oldest"])
    ages_agree = between_age_ranges <= _AGE_TOLERANCE
    unopposed = between_age_ranges.isna()
    if needs_evidence:
        unopposed &= gap[results].max(axis=1).eq(0)
    return set(ids[~discordant & (has_shared_fact | ages_agree | unopposed)])


def _people(visits: pd.DataFrame, shared: list[str]) -> pd.DataFrame:
    """Each person's first value of everything, as numbers, and their youngest and oldest age."""
    table = visits.reindex(columns=list(dict.fromkeys([*_FACTS, "age", "diagnosis", "visit_date", *shared])))
    days = pd.to_datetime(table.pop("visit_date")).dt
    table["born"] = days.year + days.day_of_year / 366 - table["age"]
    for key, levels in _ORDINAL_LEVELS.items():
        table[key] = table[key].map({level: rank for rank, level in enumerate(levels)})
    people = table.astype(float).groupby(visits["person_id"])
    return people.first().assign(age=people["age"].min(), oldest=people["age"].max())


def _closer_than_neighbours(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether people are much nearer, or significantly nearer, to those with their id than to the next ids.

    The statistic is each person's relative reduction in distance, averaged over the columns, and the test is
    a one-sided paired t-test. Neighbours are the control because two unrelated cohorts may both list their
    healthy people first.
    """
    own = _distance(ours, theirs)
    previous = _distance(ours, theirs.shift(1))
    following = _distance(ours, theirs.shift(-1))
    control = (previous.fillna(following) + following.fillna(previous)) / 2
    reduction = control - own
    scale = control.where(reduction.notna()).mean().replace(0, np.nan)
    relative = (reduction / scale).mean(axis=1).dropna()
    if len(relative) < _MIN_MATCHES:
        return False
    if relative.mean() > 0.6:
        return True
    return relative.std() > 0 and ttest_1samp(relative, 0, alternative="greater").pvalue < _ALPHA


def _distance(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The absolute deviation of each difference from its column's median.

    What all have in common, such as the years between two waves, is no distance.
    """
    difference = ours - theirs
    return (difference - difference.median()).abs()


def _has_sequential_ids(visits: pd.DataFrame) -> bool:
    numbers = visits["person_id"].drop_duplicates().str.extract(r"([0-9]{1,15})[^0-9]*$")[0].astype(float)
    return bool(numbers.sort_values().diff().median() <= _SEQUENTIAL_STEP)


def _same_visit(visits: pd.DataFrame, others: pd.DataFrame, shared: list[str], doubtful: bool) -> set[str]:
    """The people of `visits` with a visit that `others` has too: the same values at about the same age.

    Strangers share a few scores by chance. A match is sure if it is improbable in itself, or if a binomial
    test finds more matches than chance would give.
    """
    if len(shared) < _MIN_VALUES:
        return set()
    aged = all("age" in table and table["age"].notna().any() for table in (visits, others))
    ours, theirs = _signatures(visits, others, shared, aged)
    our_holders = ours.groupby("values")["person_id"].nunique()
    their_holders = theirs.groupby("values")["person_id"].nunique()
    twins = theirs[["values", "age"]].assign(twin=theirs["person_id"], twins_age=theirs["age"])
    found = pd.merge_asof(ours, twins, on="age", by="values", direction="nearest", tolerance=_AGE_TOLERANCE)
    matched = found["twin"].notna()
    one_to_one = found["values"].map(our_holders * their_holders) == 1
    matches = found[matched & one_to_one].drop_duplicates("values")
    if aged:
        # Of the values that one person has in each table, few agree in age by chance.
        trials = found["values"][one_to_one].nunique()
        null_probability = 2 * _CHANCE_AGE_AGREEMENT
    else:
        # Of the values that one person has here, at most 1/e belong by chance to exactly one there.
        trials = min((our_holders == 1).sum(), (their_holders == 1).sum())
        null_probability = 1 / np.e
    significant = binom.sf(len(matches) - 1, trials, null_probability) < _ALPHA
    if significant or doubtful:
        surely_copies = significant and len(matches) > trials / 2
        most_agree = matched[one_to_one].sum() > max(one_to_one.sum() / 2, _MIN_MATCHES)
        perhaps_copies = doubtful and aged and most_agree
        if surely_copies or perhaps_copies:  # between copies of one table, common values count too
            return set(found["person_id"][matched])
        return set(found["person_id"][matched & one_to_one])
    if not aged:  # nothing else then ties a visit to a person, so their other visits must agree too
        all_matched = matched.groupby(found["person_id"]).all()
        matches = matches[matches["person_id"].map(all_matched).astype(bool)]
    return _improbable(matches, theirs, aged)


def _improbable(matches: pd.DataFrame, theirs: pd.DataFrame, aged: bool) -> set[str]:
    """The people whose expected number of chance matches in `theirs` is below the significance level.

    Values are taken as independent, so the probability of agreement is the product of their frequencies.
    """
    age_frequency = matches["age"].map(theirs["age"].value_counts(normalize=True))
    if aged:
        age_frequency = age_frequency.where(matches["age"] == matches["twins_age"], _CHANCE_AGE_AGREEMENT)
    matches = matches.assign(person_frequency=matches["person_frequency"] * age_frequency)
    pairs = matches.groupby(["person_id", "twin"])
    expected = pairs["person_frequency"].min() * pairs["results_frequency"].prod() * len(theirs)
    return set(expected.index[expected < _ALPHA].get_level_values("person_id"))


def _signatures(
    visits: pd.DataFrame, others: pd.DataFrame, columns: list[str], aged: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each table's visits with enough values, by age: a hash of the `values`, and their relative frequency.

    The frequency of what describes the person is apart from that of the results, as it is no new evidence
    at a second visit.
    """
    both = pd.concat([table.filter(["person_id", "age", *columns]) for table in (visits, others)])
    values = both[columns].reset_index(drop=True).round(3)
    frequencies = values.apply(lambda column: column.map(column.value_counts(normalize=True)))
    lifelong = frequencies.columns.isin([*_FACTS, "apoe4"])
    table = pd.DataFrame(
        {
            "person_id": both["person_id"].array,
            "values": pd.util.hash_pandas_object(values, index=False),
            "age": both["age"].array if aged else 0.0,
            "person_frequency": frequencies.loc[:, lifelong].prod(axis=1),
            "results_frequency": frequencies.loc[:, ~lifelong].prod(axis=1),
        }
    )
    table = table[values.count(axis=1) >= _MIN_VALUES].dropna().sort_values("age")
    return table[table.index < len(visits)], table[table.index >= len(visits)]
