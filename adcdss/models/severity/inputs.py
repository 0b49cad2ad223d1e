"""Which of a visit's measures to use, when each one added leaves fewer reference people who have them all."""

from dataclasses import dataclass

import numpy as np

from adcdss.domain.measures.stages import MILD
from adcdss.models.features import MIN_MEASURED
from adcdss.models.severity.training_data import RatedVisits

#: A test is used without proving its worth if it keeps this share of the people...
_NEARLY_ALL = 0.85
#: ...or if it is among this many strongest and keeps this many people.
_STRONGEST, _PLENTY = 8, 200
#: Otherwise a measure must cut the expected squared error by this share.
_WORTH = 0.01
#: A class of the reference keeps this many people, or half of those it had.
_CLASS_FLOOR = 10


@dataclass(frozen=True)
class Choice:
    used: tuple[int, ...]
    #: Left out because too few reference people have them with the others. The rest add nothing.
    scarce: tuple[int, ...]


class InputChooser:
    """Takes measures strongest first. The choice depends on which were recorded, never on their values."""

    def __init__(self, reference: RatedVisits) -> None:
        self._is_test = reference.features.is_test.tolist()
        # Sets of visits are bits of an integer: a person's lie together, with one clear bit above them.
        order = np.argsort(reference.people, kind="stable")
        places = np.argsort(order) + reference.people
        self._everyone = _bits(places)
        self._having = [_bits(places[known]) for known in reference.known]
        stage = np.minimum(reference.scale.band(reference.ratings), MILD)
        self._classes = [_bits(places[stage == number]) for number in np.unique(stage)]
        self._correlations = _correlations(np.column_stack([reference.scores, reference.ratings]))
        alone = [
            _expected_error(1 - r**2, 1, self._people(having))
            for r, having in zip(self._correlations[-1, :-1], self._having, strict=True)
        ]
        self._order = np.lexsort((np.array(alone), ~reference.features.is_test))

    def choose(self, recorded: np.ndarray) -> Choice:
        """`recorded` marks the visit's measures, at least one of them a test."""
        first, *others = self._order[recorded[self._order]].tolist()
        used, scarce, visits = [first], [], self._having[first]
        start = people = self._people(visits)
        floors = [
            (members, min(_CLASS_FLOOR, self._people(visits & members) // 2)) for members in self._classes
        ]
        partial = _given(self._correlations, first)
        for column in others:
            joint = visits & self._having[column]
            left = self._people(joint)
            unexplained = partial.item(-1, -1)
            remaining = unexplained - self._gain(partial, column)
            error = _expected_error(remaining, len(used) + 1, left)
            pays = error < (1 - _WORTH) * _expected_error(unexplained, len(used), people)
            cheap = left >= _NEARLY_ALL * start or (left >= _PLENTY and len(used) < _STRONGEST)
            if (
                (pays or (cheap and self._is_test[column]))
                and left >= MIN_MEASURED
                and all(self._people(joint & members) >= floor for members, floor in floors)
            ):
                used.append(column)
                visits, people, partial = joint, left, _given(partial, column)
            elif left < min(_PLENTY, _NEARLY_ALL * start) or pays or cheap:
                scarce.append(column)
        return Choice(tuple(sorted(used)), tuple(sorted(c for c in scarce if self._is_test[c])))

    def _gain(self, partial: np.ndarray, column: int) -> float:
        """The share of the rating's variance that a measure adds. A test cannot add by counting backwards."""
        shared = partial.item(-1, column)
        return 0 if shared < 0 and self._is_test[column] else shared**2 / partial.item(column, column)

    def _people(self, visits: int) -> int:
        """Adding a run of ones carries into the clear bit of each person who has any of these visits."""
        return ((visits + self._everyone) & ~self._everyone).bit_count()


def _bits(places: np.ndarray) -> int:
    return int.from_bytes(np.packbits(np.bincount(places) > 0, bitorder="little").tobytes(), "little")


def _expected_error(unexplained: float, measures: int, people: int) -> float:
    """Squared error on new people: what the measures leave, and the cost of learning from so few."""
    return unexplained * (1 + (6 + 3 * measures) / max(people, 1))


def _given(covariances: np.ndarray, column: int) -> np.ndarray:
    row = covariances[column]
    return covariances - row[:, None] * (row / row[column])


def _correlations(table: np.ndarray) -> np.ndarray:
    """Pairwise correlations, made positive definite, since pairs from different rows need not agree."""
    known, x = (~np.isnan(table)).astype(float), np.nan_to_num(table)
    counts = np.maximum(known.T @ known, 1)
    means = x.T @ known / counts
    variances = np.maximum((x * x).T @ known / counts - means**2, 1e-9)
    sizes, vectors = np.linalg.eigh((x.T @ x / counts - means * means.T) / np.sqrt(variances * variances.T))
    mended = vectors * np.maximum(sizes, 0.02) @ vectors.T
    return mended / np.sqrt(np.outer(mended.diagonal(), mended.diagonal()))
