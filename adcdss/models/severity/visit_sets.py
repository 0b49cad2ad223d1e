"""Sets of visits as the bits of an integer, which can be intersected and counted by person quickly.

Choosing a visit's inputs counts the people in several sets for each measure, and a clinic's table has
thousands of different sets of recorded measures. With boolean arrays, the counting would dominate scoring.

Each person's visits take neighbouring bits, and the bit above them is that person's carry bit, which is
clear in every set. Adding the set of all visits overflows into a person's carry bit exactly when the set
holds one of their visits. For three people with one, two and three visits, and carry bits marked `c`:

                  c ...  c ..  c .
    a set         0 101  0 00  0 1
    all visits    0 111  0 11  0 1
    their sum     1 100  0 11  1 0      two carry bits are set, so the set has two people
"""

import numpy as np

#: Intersect two with `&`.
VisitSet = int


class VisitSets:
    """Makes and counts sets of one table's visits."""

    def __init__(self, people: np.ndarray) -> None:
        """`people` is each visit's person, numbered from 0."""
        rank_by_person = np.argsort(np.argsort(people, kind="stable"))
        # Each earlier person's carry bit moves a visit one place up.
        self._bit_of_visit = rank_by_person + people
        self._all_visits = self.where(np.ones(len(people), dtype=bool))
        self._carry_bits = ~self._all_visits

    def where(self, mask: np.ndarray) -> VisitSet:
        """Return the set of the visits that this mask marks."""
        bits = np.bincount(self._bit_of_visit[mask]) > 0
        packed = np.packbits(bits, bitorder="little")
        return int.from_bytes(packed.tobytes(), "little")

    def count_people(self, visits: VisitSet) -> int:
        """Return how many people have a visit in the set."""
        overflowed = (visits + self._all_visits) & self._carry_bits
        return overflowed.bit_count()
