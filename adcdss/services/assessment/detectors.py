"""An assessed visit seen through another detector or fewer modalities. Nothing is stored."""

from collections.abc import Collection
from typing import cast

from adcdss.domain.results.base import Withheld
from adcdss.domain.results.boundary import DetectorResult
from adcdss.models.boundary.model import BoundaryModel
from adcdss.services.assessment.unchecked.issued import model_and_history
from adcdss.services.core.operation import Context, read_operation


def compare_detector(
    ctx: Context, assessment_id: int, detector: str, modalities: Collection[str]
) -> DetectorResult | Withheld:
    """Run another detector, with the version and the inputs that the assessment was issued with."""
    with read_operation(ctx, "assessment.read") as op:
        model, history = model_and_history(op, assessment_id, "boundary")
    # Tuning a detector can take seconds, which no transaction should wait for.
    return cast(BoundaryModel, model).compare(history, detector, modalities)
