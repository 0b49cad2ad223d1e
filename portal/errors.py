"""The one place where an error becomes something on screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from adcdss.domain.errors import UserError
from adcdss.services.core.faults import log_fault
from portal.widgets import notice


def show_error(error: Exception) -> bool:
    """A user's error shows its text; anything else shows only a reference."""
    if isinstance(error, UserError):
        notice("error", str(error))
    else:
        notice("error", f"Something went wrong. Give your admin the reference {log_fault(error)}.")
    return True


@contextmanager
def attempt() -> Iterator[None]:
    """An error in the block is shown in place, and the rest of the page, with what was typed, still draws."""
    try:
        yield
    except Exception as error:
        show_error(error)
