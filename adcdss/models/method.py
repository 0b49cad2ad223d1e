"""What the portal and the commands ask of every method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Result, Withheld

#: Told the fraction done and what is under way. It may raise, to cancel the work.
Progress = Callable[[float, str], None]
#: Dicts and lists, nested freely, of JSON values and numeric arrays.
State = dict[str, Any]

MIN_PEOPLE = 50
#: Below this, a card says that the cohort is small.
SMALL_COHORT = 150
#: Below this held-out AUC, an index or a risk comes with a caution.
WEAK_AUC = 0.6


def silent(fraction: float, step: str) -> None:
    """The Progress for callers who do not watch."""


def part_of(progress: Progress, number: int, parts: int, name: str) -> Progress:
    """The Progress for one of several equal parts, numbered from 0."""
    return lambda fraction, step: progress((number + fraction) / parts, f"{name}: {step}")


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    #: Train on these measures alone, such as those that a study chose.
    measures: tuple[str, ...] | None = None


class Model(ABC):
    """A trained method. It never changes, and threads share it."""

    #: Its columns in the output of `adcdss score`.
    columns: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        """Why this cohort cannot train the method, as a sentence, or None if it can. Quick."""

    @classmethod
    @abstractmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        """Fit on the whole cohort. The same seed gives the same model."""

    @classmethod
    @abstractmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> Card:
        """Out-of-fold figures for the recipe, beside the paper's version and a plain baseline."""

    @abstractmethod
    def validate(self, cohort: Cohort) -> Card | Withheld:
        """This model's figures on other people, under the same keys as `cross_validate` uses."""

    @abstractmethod
    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        """`columns` and `note` for each visit, on the same index. A row never depends on a later visit."""

    @abstractmethod
    def assess(self, history: pd.DataFrame) -> Result | Withheld:
        """The explained result for the last of one person's visits. Its numbers equal `score`'s."""

    @abstractmethod
    def to_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...
