"""The meeting's agenda. The session holds it, since the menu's links carry nothing from page to page.

The meeting's address has a copy, which is read only where the session has no agenda, as after a refresh.
"""

import streamlit as st

from portal.record.patient import id_in_address, ids_in_address


def agenda() -> list[int]:
    """Return the session's own list of the chosen cases' ids, to be changed in place."""
    return st.session_state.setdefault("agenda", [])


def toggle(case_id: int) -> None:
    if case_id in agenda():
        agenda().remove(case_id)
    else:
        agenda().append(case_id)


def resume() -> int | None:
    """Return the place in the agenda to show, or None if there is no meeting. The address is kept in step."""
    cases = agenda()
    if not cases:
        cases.extend(ids_in_address("cases"))
    if not cases:
        return None
    asked = id_in_address("place")
    place = st.session_state.get("agenda place", 0) if asked is None else asked
    place = min(place, len(cases) - 1)
    st.session_state["agenda place"] = place
    if ids_in_address("cases") != cases or asked != place:
        go_to(place)
    return place


def go_to(place: int) -> None:
    st.query_params.update(cases=",".join(map(str, agenda())), place=str(place))


def begin(cases: list[int]) -> None:
    agenda()[:] = cases
    go_to(0)


def end() -> None:
    st.session_state.update({"agenda": [], "agenda place": 0})
    st.query_params.clear()
