"""Logging a fault without its message, which may quote a patient's data."""

import logging
import secrets
import traceback
from typing import Any

LOG = logging.getLogger("adcdss")


def log_fault(fault: BaseException) -> str:
    """Log the fault's type and where it arose, and return the reference to show in its place."""
    reference = secrets.token_hex(4).upper()
    LOG.error("Fault %s: %s", reference, _traced(fault))
    return reference


def start_logging() -> None:
    """Log to standard error, with the libraries' exceptions held to the same rule as ours."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.setLogRecordFactory(DiscreetRecord)


class DiscreetRecord(logging.LogRecord):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.msg = _withheld(self.msg)
        if isinstance(self.args, tuple):
            self.args = tuple(map(_withheld, self.args))
        if self.exc_info and self.exc_info[1]:
            self.exc_text, self.exc_info = _traced(self.exc_info[1]), None


def _withheld(value: Any) -> Any:
    """Replace an exception by its type's name. The system's own errors quote no record, and are kept."""
    quotes = isinstance(value, BaseException) and not isinstance(value, OSError)
    return type(value).__qualname__ if quotes else value


def _traced(fault: BaseException) -> str:
    return f"{type(fault).__qualname__}\n{''.join(traceback.format_tb(fault.__traceback__))}"
