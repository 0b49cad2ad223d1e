"""Forward selection among a visit's measures, when each one added leaves fewer complete reference cases."""

from dataclasses import dataclass

import numpy as np

from adcdss.domain.measures.stages import MILD
from adcdss.models.features import MIN_MEASURED
from adcdss.models.severity.training_data import RatedVisits
from adcdss.models.severity.visit_sets import VisitSet, VisitSets

#: A test is used without lowering the expected error if it keeps this share of the people...
_NEARLY_ALL = 0.85
#: ...or if it is among this many strongest...
_STRONGEST = 8
#: ...and keeps this many people.
_PLENTY = 200
#: Otherwise a measure must cut the expected squared error by this share.
_LEAST_IMPROVEMENT = 0.01
#: A class of the reference keeps this many people, or half of those it had.
_CLASS_FLOOR = 10
#: The rating's row and column in a matrix of covariances. The measures come before it.
_RATING = -1
_LEAST_EIGENVALUE = 0.02


@dataclass(frozen=True)
class InputChoice:
    """Columns of the reference, in rising order."""

    used: tuple[int, ...]
    #: Tests left out because too few reference people have them with the others. The rest add nothing.
    scarce: tuple[int, ...]


class InputChooser:
    """Takes measures strongest first. The choice depends on which were recorded, never on their values."""

    def __init__(self, reference: RatedVisits) -> None:
        self._is_test = reference.features.is_test.tolist()
        self._sets = VisitSets(reference.people)
        self._visits_with = [self._sets.where(known) for known in reference.known]
        classes = np.minimum(reference.scale.band(reference.ratings), MILD)
        self._visits_by_class = [self._sets.where(classes == number) for number in np.unique(classes)]
        self._correlations = _pairwise_correlations(np.column_stack([reference.scores, reference.ratings]))
        errors_alone = [
            _expected_error(1 - correlation**2, 1, self._sets.count_people(visits))
            for correlation, visits in zip(self._correlations[_RATING, :-1], self._visits_with, strict=True)
        ]
        # Tests come before background measures, and within each the least error comes first.
        self._order = np.lexsort((np.array(errors_alone), ~reference.features.is_test))

    def choose(self, recorded: np.ndarray) -> InputChoice:
        """Return a visit's inputs. `recorded` is a mask of its measures, at least one of them a test."""
        first, *others = self._order[recorded[self._order]].tolist()
        used = [first]
        scarce = []
        complete = self._visits_with[first]
        people = self._sets.count_people(complete)
        nearly_all = _NEARLY_ALL * people
        floors = self._class_floors(complete)
        covariances = _partial_covariances(self._correlations, first)
        error = _expected_error(covariances.item(_RATING, _RATING), len(used), people)

        for column in others:
            is_test = self._is_test[column]
            still_complete = complete & self._visits_with[column]
            people = self._sets.count_people(still_complete)
            residual_variance = _residual_variance(covariances, column, is_test)
            new_error = _expected_error(residual_variance, len(used) + 1, people)
            lowers_error = new_error < (1 - _LEAST_IMPROVEMENT) * error
            keeps_enough = people >= nearly_all or (people >= _PLENTY and len(used) < _STRONGEST)
            wanted = lowers_error or (is_test and keeps_enough)
            if wanted and people >= MIN_MEASURED and self._meets_floors(still_complete, floors):
                used.append(column)
                complete = still_complete
                covariances = _partial_covariances(covariances, column)
                error = _expected_error(covariances.item(_RATING, _RATING), len(used), people)
            elif is_test and (wanted or people < min(_PLENTY, nearly_all)):
                scarce.append(column)
        return InputChoice(used=tuple(sorted(used)), scarce=tuple(sorted(scarce)))

    def _class_floors(self, visits: VisitSet) -> list[tuple[VisitSet, int]]:
        """Return each class's visits, and how many of its people a subset of `visits` must keep."""
        return [
            (members, min(_CLASS_FLOOR, self._sets.count_people(visits & members) // 2))
            for members in self._visits_by_class
        ]

    def _meets_floors(self, visits: VisitSet, floors: list[tuple[VisitSet, int]]) -> bool:
        return all(self._sets.count_people(visits & members) >= floor for members, floor in floors)


def _expected_error(residual_variance: float, measures: int, people: int) -> float:
    """Return the squared error on new people: the residual variance, and the cost of learning from so few."""
    return residual_variance * (1 + (6 + 3 * measures) / max(people, 1))


def _residual_variance(covariances: np.ndarray, column: int, is_test: bool) -> float:
    """Return the share of the rating's variance that is left once this measure joins those partialled out.

    A test with a negative partial correlation explains nothing, since the index gives no negative weight.
    """
    variance = covariances.item(_RATING, _RATING)
    covariance = covariances.item(_RATING, column)
    if is_test and covariance < 0:
        return variance
    return variance - covariance**2 / covariances.item(column, column)


def _partial_covariances(covariances: np.ndarray, column: int) -> np.ndarray:
    """Return the covariances with this column partialled out: its Schur complement, in the same shape."""
    row = covariances[column]
    return covariances - row[:, None] * (row / row[column])


def _pairwise_correlations(table: np.ndarray) -> np.ndarray:
    """Return the columns' correlations, each from the rows that have both, made positive definite."""
    known = (~np.isnan(table)).astype(float)
    x = np.nan_to_num(table)
    # Entry (i, j) of each describes column i, over the rows that also have column j.
    counts = np.maximum(known.T @ known, 1)
    means = x.T @ known / counts
    variances = np.maximum((x * x).T @ known / counts - means**2, 1e-9)
    covariances = x.T @ x / counts - means * means.T
    return _positive_definite(covariances / np.sqrt(variances * variances.T))


def _positive_definite(correlations: np.ndarray) -> np.ndarray:
    """Return correlations with their eigenvalues clipped, since pairs from different rows need not agree."""
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    clipped = (eigenvectors * np.maximum(eigenvalues, _LEAST_EIGENVALUE)) @ eigenvectors.T
    return clipped / np.sqrt(np.outer(clipped.diagonal(), clipped.diagonal()))
