"""The one place where an error becomes something on screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from adcdss.domain.errors import UserError
from adcdss.services.core.faults import log_fault
from portal.widgets import notice


def show_error(error: Exception) -> bool:
    """Show a user's error as its text, and anything else as only a reference.

    Returns True, which tells Streamlit that the error has been handled.
    """
    if isinstance(error, UserError):
        notice("error", str(error))
    else:
        notice("error", f"Something went wrong. Give your admin the reference {log_fault(error)}.")
    return True


@contextmanager
def attempt() -> Iterator[None]:
    """Show an error from the block in place, so that the rest of the page, with what was typed, draws."""
    try:
        yield
    except Exception as error:
        show_error(error)
