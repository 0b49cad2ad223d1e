"""What a cohort can teach: stages for the tests of one visit, outcomes for a follow-up schedule, or both."""

from typing import NamedTuple

from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.protocols import Terms
from adcdss.models.method import Recipe
from adcdss.models.protocol.follow_up.followed import Followed
from adcdss.models.protocol.follow_up.panels import Panels
from adcdss.models.protocol.training_data import FirstVisits


class Sources(NamedTuple):
    reference: FirstVisits | None
    followed: Followed | None
    #: Why one of them is absent.
    lacking: str


def sources_in(cohort: Cohort, recipe: Recipe) -> Sources:
    """Return the people for each part, or raise InvalidInput with both reasons if neither has enough."""
    reasons = []
    try:
        reference = FirstVisits.of(cohort, recipe)
    except InvalidInput as refusal:
        reference = None
        reasons.append(str(refusal))
    try:
        followed = Followed.of(cohort, recipe)
        Panels(followed, Terms())  # refuses where no test has a time
    except InvalidInput as refusal:
        followed = None
        reasons.append(str(refusal))
    if reference is None and followed is None:
        raise InvalidInput(" ".join(reasons))
    return Sources(reference, followed, "".join(reasons))
