"""Adding a user's account, resetting its secrets, and naming users."""

import re
from collections.abc import Collection, Iterator

from sqlmodel import Session, select

from adcdss.domain.clinic.permissions import ADMIN, ROLES
from adcdss.domain.errors import Conflict, Problem, refuse
from adcdss.domain.text import text_problems
from adcdss.services.access.unchecked import throttle
from adcdss.services.core.sessions import end_sessions
from db.access import User


def add_user(session: Session, username: str, name: str, roles: Collection[str], hashed: str) -> User:
    username = username.strip().casefold()
    refuse(name_problems(username, name), role_problems(roles))
    if session.exec(select(User).where(User.username == username)).first():
        raise Conflict("That user name is taken.")
    ordered = [role for role in ROLES if role in roles]
    user = User(username=username, name=name.strip(), roles=ordered, password_hash=hashed)
    session.add(user)
    session.flush()
    return user


def reset_secrets(session: Session, user: User, hashed: str, second_factor: bool = True) -> None:
    user.password_hash, user.must_change_password = hashed, True
    if second_factor:
        user.totp_key = user.totp_counter = None
    end_sessions(session, user.id)
    throttle.forget(session, user.username)


def has_admin(session: Session) -> bool:
    return any(ADMIN in roles for roles in session.exec(select(User.roles).where(User.active)))


def user_names(session: Session) -> dict[int | None, str]:
    return {None: "The portal", **dict(session.exec(select(User.id, User.name)).all())}


def name_problems(username: str, name: str) -> Iterator[Problem]:
    yield from text_problems("The full name", name, required=True)
    if not re.fullmatch(r"[\w.@-]{2,64}", username.strip()):
        yield Problem("A user name is 2 to 64 letters, digits, dots, dashes or @, with no space.")


def role_problems(roles: Collection[str]) -> Iterator[Problem]:
    if not roles or not set(roles) <= set(ROLES):
        yield Problem("Choose at least one role.")
