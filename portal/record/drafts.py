"""What has been typed and not yet saved. It outlives a change of page, and not a change of patient."""

import datetime
import secrets
from typing import Any, TypeVar

import streamlit as st

from portal.widgets import date_field, list_row, span

T = TypeVar("T")


def clear_drafts() -> None:
    st.session_state["drafts"] = {}


class Draft:
    """One form's unsaved state. Its widgets' keys hold a random id, so clearing it empties them all.

    A `lasting` draft outlives a change of patient too, so its `form` must say whose it is.
    """

    def __init__(self, form: str, lasting: bool = False) -> None:
        self._form = form
        self._drafts = st.session_state.setdefault("lasting" if lasting else "drafts", {})
        self._state = self._drafts.setdefault(form, {"id": secrets.token_hex(4)})

    def key(self, name: str) -> str:
        return f"draft-{self._state['id']}-{name}"

    def field(self, name: str) -> dict[str, Any]:
        """Return the arguments that make a widget part of this draft."""
        return {"key": self.key(name), "persist_state": "session"}

    def date(self, name: str, label: str, value: datetime.date | None) -> str:
        return date_field(label, value, **self.field(name))

    def begun_from(self, stored: T) -> T:
        """Return what was stored when this draft began, so that saving cannot overwrite a change unseen."""
        return self._state.setdefault("begun from", stored)

    def kept(self, name: str, empty: T) -> T:
        """Return a container that lives as long as the draft. It starts as `empty`."""
        return self._state.setdefault(name, empty)

    def offer_restart(self, stale: bool) -> None:
        if stale:
            row = list_row(self.key("stale"), span("This was changed after you opened the form.", "strong"))
            row.button("Start again from that change", on_click=self.clear, key=self.key("restart"))

    def clear(self) -> None:
        self._drafts.pop(self._form, None)
