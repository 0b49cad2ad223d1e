"""A candidate version beside the live one, and when activating it needs a written reason."""

from dataclasses import dataclass, field

from adcdss.domain.clinic.record import Basis
from adcdss.domain.modelling.card import Card, Figure

#: A comparison on fewer people than this decides nothing.
FEWEST_UNSEEN = 20


@dataclass(frozen=True)
class FlagChange:
    """What the candidate would say of the latest visits, for its own kind of flag."""

    open: int
    #: Of the open ones, how many it would not raise.
    dropped: int
    #: Patients whom it would flag, and whom the live version does not.
    added: int
    patients: int


@dataclass(frozen=True)
class Comparison:
    candidate_id: int
    live_id: int
    #: People that neither version trained on. With none, the figures are each version's own held-out ones.
    unseen: int
    #: The candidate's and the live version's, for each figure that both have.
    figures: dict[str, tuple[Figure, Figure]]
    #: The figure that decides; None where the two share no headline.
    headline: str | None
    #: None for a method that raises no flag.
    flags: FlagChange | None
    remarks: list[str] = field(default_factory=list)

    @property
    def gain(self) -> float | None:
        if self.headline is None:
            return None
        candidate, live = self.figures[self.headline]
        return round(candidate.value or 0, 3) - round(live.value or 0, 3)

    @property
    def verdict(self) -> str:
        if self.headline is None or self.gain is None:
            return "The two versions have no headline figure in common, so neither can be called better."
        candidate, live = self.figures[self.headline]
        if self.gain == 0:
            word = "level with"
        elif self.gain > 0:
            word = "above"
        else:
            word = "below"
        where = "With each tested on its own cohort"
        if self.unseen:
            where = f"On {self.unseen:,} people that neither trained on"
        verdict = (
            f"{where}, version {self.candidate_id} scores {word} the live version {self.live_id}. "
            f"{candidate.label}: {candidate.value:.3f} against {live.value:.3f}."
        )
        if self.gain != 0 and _overlap(candidate, live):
            verdict += " Their intervals overlap."
        return verdict


def paired_figures(candidate: Card, live: Card) -> tuple[dict[str, tuple[Figure, Figure]], str | None]:
    """Return the figures that both cards measured against the same target, and the key of the one to decide.

    That is the candidate's headline, or else the live version's, or else a stand-in. It is None where they
    have none of those in common, or differ in any figure's target.
    """
    pairs = {}
    for key, figure in candidate.figures.items():
        other = live.figures.get(key)
        if other and figure.target == other.target and figure.value is not None and other.value is not None:
            pairs[key] = figure, other
    if not pairs or not same_outcomes(candidate, live):
        return pairs, None
    preferred = [next(iter(candidate.figures)), next(iter(live.figures)), *candidate.stand_ins]
    return pairs, next((key for key in preferred if key in pairs), None)


def same_outcomes(candidate: Card, live: Card) -> bool:
    """Return whether every figure that both cards have was measured against the same target.

    An R² for CDR-SB says nothing of one for global CDR.
    """
    shared = candidate.figures.keys() & live.figures.keys()
    return all(candidate.figures[key].target == live.figures[key].target for key in shared)


def reason_needed(candidate: Basis, live: Basis, comparison: Comparison | None) -> str | None:
    """Return why replacing the live version needs a written reason, or None if it does not."""
    if candidate.synthetic and not live.synthetic:
        return "It was trained on synthetic people, and the live version on real ones."
    if comparison is None:
        return "It has not been compared with the live version."
    if comparison.gain is None:
        return "It cannot be compared with the live version."
    return "It did worse than the live version." if comparison.gain < 0 else None


def _overlap(first: Figure, second: Figure) -> bool:
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return False
    return max(first.low, second.low) <= min(first.high, second.high)
