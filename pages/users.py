"""Users: create them, change their roles, disable them and reset their access."""

import streamlit as st

from adcdss.domain.clinic.permissions import ROLES
from adcdss.services.access.users import Account, change_user, create_user, list_users, reset_access
from portal.errors import attempt
from portal.record.drafts import Draft
from portal.session import context, user
from portal.widgets import done, line, list_row, notice, say, span, tag


def draw_first_password(username: str, password: str) -> None:
    notice("success", f"The first password for {username} is shown only now. They must change it.")
    st.code(password, language=None)


def name_spans(account: Account) -> list[str]:
    return [span(account.name, "strong"), span(account.username, "quiet")]


def account_line(account: Account) -> str:
    parts = name_spans(account)
    if not account.active:
        parts.append(tag("Disabled", "warning"))
    parts += [tag(role.capitalize(), "info") for role in account.roles]
    if account.must_change_password:
        parts.append(tag("Has not chosen a password"))
    if account.has_second_factor:
        parts.append(tag("Second factor"))
    return line(*parts)


@st.dialog("Change a user", on_dismiss="rerun")
def draw_changes(account: Account) -> None:
    st.html(line(*name_spans(account)))
    own = account.id == user().id
    with st.form(f"user-{account.id}"):
        roles = st.pills(
            "Roles", ROLES, selection_mode="multi", default=account.roles, format_func=str.capitalize
        )
        active = st.toggle("May sign in", account.active)
        say(f"A change signs {'you' if own else 'them'} out of every open tab.", "quiet")
        if st.form_submit_button("Save", type="primary"):
            with attempt():
                change_user(context(), account.id, roles, active)
                done("Saved.")
    if not own:
        draw_reset(account)


def draw_reset(account: Account) -> None:
    with st.form(f"reset-{account.id}"):
        say("Locked out? First make sure who is asking.")
        remove_factor = False
        if account.has_second_factor:
            remove_factor = st.checkbox("Remove their second factor too")
        if st.form_submit_button("Reset password"):
            with attempt():
                draw_first_password(account.username, reset_access(context(), account.id, remove_factor))


st.title("Users", anchor=False)
if handed := st.session_state.pop("first password", None):
    draw_first_password(*handed)

draft = Draft("user")
with st.form(draft.key("form")):
    say("Add a user", "strong")
    with st.grid(3):
        name = st.text_input("Full name")
        username = st.text_input("User name", autocomplete="off")
        roles = st.pills("Roles", ROLES, selection_mode="multi", format_func=str.capitalize)
    if st.form_submit_button("Create user", type="primary"):
        with attempt():
            password = create_user(context(), username, name, roles)
            draft.clear()
            st.session_state["first password"] = username.strip().casefold(), password
            done("User created.")

for account in list_users(context()):
    if list_row(account.id, account_line(account)).button("Change", key=f"change-{account.id}"):
        draw_changes(account)
