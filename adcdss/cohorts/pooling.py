"""Several cohorts as one, with each person in it once and one CSF assay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from adcdss.cohorts.overlap import also_in
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.modelling.cohort import Cohort, same_assay

MIXED = "mixed"
NEVER_MIXED = "Synthetic and real people are never joined. Choose cohorts of one kind."


@dataclass(frozen=True, eq=False)
class Part:
    """A cohort, with what decides how it may be joined to another."""

    #: Put before its person ids, so that they differ from every other part's. It holds no colon.
    prefix: str
    cohort: Cohort
    care_setting: str
    csf_assay: str | None
    #: Other ids that its people may have in another cohort, such as record numbers. Never stored.
    aliases: dict[str, str] = field(default_factory=dict)

    def as_known_elsewhere(self) -> pd.DataFrame:
        """Return its visits under the ids that another cohort would use."""
        visits = self.cohort.visits
        return visits.assign(person_id=visits["person_id"].map(self.aliases)) if self.aliases else visits

    def people_in(self, others: pd.DataFrame, *, doubtful: bool) -> set[str]:
        """Return its own ids of those of its people who are in `others` too.

        With `doubtful`, a match that chance could explain counts as well.
        """
        found = also_in(self.as_known_elsewhere(), others, doubtful=doubtful)
        if not self.aliases:
            return found
        return {person for person, alias in self.aliases.items() if alias in found}

    def only(self, rows: pd.Series) -> "Part":
        return replace(self, cohort=self.cohort.with_visits(self.cohort.visits[rows]))

    def without(self, people: set[str]) -> "Part":
        return self.only(~self.cohort.visits["person_id"].isin(people))

    def count_csf_visits(self) -> int:
        return int(self.cohort.visits.filter(self.cohort.catalogue.csf_keys).notna().any(axis=1).sum())


@dataclass(frozen=True, eq=False)
class Pool:
    cohort: Cohort
    care_setting: str
    csf_assay: str | None
    remarks: list[str]


def pool(parts: Sequence[Part], preferred_assay: str | None) -> Pool:
    """Join cohorts into one to train on, with a remark on whatever was left out.

    Someone in two parts stays in the earlier one: under two ids they would sit on both sides of a fold.
    """
    if len({part.cohort.synthetic for part in parts}) > 1:
        raise InvalidInput(NEVER_MIXED)
    kept = once_each(parts, doubtful=False)
    source = _csf_source(parts, preferred_assay)
    with_csf = [
        part for part in kept if part.prefix == source.prefix or same_assay(part.csf_assay, source.csf_assay)
    ]
    care_settings = {part.care_setting for part in kept if part.cohort.people}
    care_setting = care_settings.pop() if len(care_settings) == 1 else MIXED
    cohort = joined(kept, with_csf)
    cohort = replace(cohort, catalogue=cohort.catalogue.for_assay(source.csf_assay))
    return Pool(cohort, care_setting, source.csf_assay, list(_remarks(parts, kept, with_csf)))


def once_each(parts: Sequence[Part], *, doubtful: bool) -> list[Part]:
    """Return each part without the people who are in an earlier one."""
    kept = []
    for place, part in enumerate(parts):
        repeated: set[str] = set()
        for earlier in parts[:place]:
            repeated |= part.people_in(earlier.as_known_elsewhere(), doubtful=doubtful)
        kept.append(part.without(repeated))
    return kept


def joined(parts: Sequence[Part], with_csf: Sequence[Part]) -> Cohort:
    """Stack the parts' visits under prefixed ids. Only the parts in `with_csf` keep their CSF values."""
    tables = []
    for part in parts:
        dropped = [] if part in with_csf else part.cohort.catalogue.csf_keys
        visits = part.cohort.visits.drop(columns=dropped, errors="ignore")
        tables.append(visits.assign(person_id=f"{part.prefix}:" + visits["person_id"]))
    visits = pd.concat(tables, ignore_index=True).sort_values("person_id", kind="stable", ignore_index=True)
    own = [measure for part in parts for measure in part.cohort.catalogue.own]
    return Cohort(visits, CATALOGUE.extended(own), " + ".join(part.cohort.name for part in parts))


def _remarks(parts: Sequence[Part], kept: Sequence[Part], with_csf: Sequence[Part]) -> Iterator[str]:
    for whole, part in zip(parts, kept, strict=True):
        if left_out := whole.cohort.people - part.cohort.people:
            yield (
                f"People of {part.cohort.name} left out, as they seem to be in another of the cohorts too: "
                f"{left_out:,}."
            )
    yield from _namesakes(kept)
    for part in kept:
        if part not in with_csf and part.count_csf_visits():
            yield (
                f"The CSF values of {part.cohort.name} were left out: "
                "its assay is not known to be that of the rest."
            )


def _namesakes(parts: Sequence[Part]) -> Iterator[str]:
    """Yield a remark for each part that shares ids with the parts before it."""
    earlier: set[str] = set()
    for part in parts:
        ids = set(part.as_known_elsewhere()["person_id"])
        if shared := len(ids & earlier):
            yield (
                f"People of {part.cohort.name} kept although another of the cohorts has their id, "
                f"as their records do not show them to be the same people: {shared:,}."
            )
        earlier |= ids


def _csf_source(parts: Sequence[Part], preferred: str | None) -> Part:
    """Return the part whose CSF assay the pool keeps.

    Only the clinic's own assay can ever score its patients. Failing that, the most measured is kept.
    """

    def rank(part: Part) -> tuple[bool, bool, int]:
        visits = part.count_csf_visits()
        return visits > 0, same_assay(part.csf_assay, preferred), visits

    return max(parts, key=rank)
