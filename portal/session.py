"""Who is at this tab, and the database that serves them."""

import streamlit as st

from adcdss.domain.clinic.permissions import Identity
from adcdss.domain.errors import Denied
from adcdss.services.core.operation import Context
from adcdss.services.core.sessions import identify
from adcdss.services.core.store import Store

USER_KEY = "session"
_store: Store


def use_store(store: Store) -> None:
    global _store
    _store = store


def context() -> Context:
    """Return this tab's database and session, which every service takes first."""
    return Context(_store, str(st.user.get(USER_KEY)))


def recognise_user() -> Identity:
    """Look the user up, once for each run of the script. Raises Denied unless they are fully signed in."""
    user = identify(_store, context().token_hash)
    if user is None or user.pending:
        raise Denied("You are signed out. Sign in again.")
    st.session_state["user"] = user
    return user


def user() -> Identity:
    """Return the signed-in user, for choosing what to offer with `may`. Services decide what is allowed."""
    return st.session_state["user"]


def is_dark() -> bool:
    return st.context.theme.type == "dark"
