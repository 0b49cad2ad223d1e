"""What each method says about one visit. Stored as JSON, so a result outlives its model."""

from adcdss.domain.results.base import Result
from adcdss.domain.results.boundary import BoundaryResult
from adcdss.domain.results.dsi import DsiResult
from adcdss.domain.results.protocol import ProtocolResult
from adcdss.domain.results.risk import RiskResult
from adcdss.domain.results.severity import SeverityResult

#: Stored results must open for ever: an added field needs a default, and a renamed one its old name as alias.
RESULTS: dict[str, type[Result]] = {
    "severity": SeverityResult,
    "boundary": BoundaryResult,
    "dsi": DsiResult,
    "risk": RiskResult,
    "protocol": ProtocolResult,
}
