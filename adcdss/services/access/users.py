"""An admin's management of users."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlmodel import Session, col, select

from adcdss.domain.clinic.permissions import ADMIN, ROLES
from adcdss.domain.errors import Conflict, Problem, refuse
from adcdss.domain.text import text_problems
from adcdss.services.access.unchecked import throttle
from adcdss.services.access.unchecked.passwords import generate_password, hash_password
from adcdss.services.core.operation import Context, read_operation, write_operation
from adcdss.services.core.sessions import end_sessions
from db.access import User


@dataclass(frozen=True)
class Account:
    id: int
    username: str
    name: str
    roles: tuple[str, ...]
    active: bool
    has_second_factor: bool
    must_change_password: bool


def list_users(ctx: Context) -> list[Account]:
    with read_operation(ctx, "user.read") as op:
        return [
            Account(
                u.id, u.username, u.name, tuple(u.roles), u.active, bool(u.totp_key), u.must_change_password
            )
            for u in op.session.exec(select(User).order_by(col(User.username)))
        ]


def create_user(ctx: Context, username: str, name: str, roles: Collection[str]) -> str:
    """Returns a generated first password, which the user must change."""
    password = generate_password()
    hashed = hash_password(password)
    with write_operation(ctx, "user.create") as op:
        user = add_user(op.session, username, name, roles, hashed)
        op.detail = f"{user.username}: {', '.join(user.roles)}"
    return password


def change_user(ctx: Context, user_id: int, roles: Collection[str], active: bool) -> None:
    """Ends the user's sessions, so that open tabs stop at once."""
    with write_operation(ctx, "user.change") as op:
        user = op.get(User, user_id)
        refuse(_role_problems(roles))
        if (set(user.roles), user.active) == (set(roles), active):
            return
        user.roles, user.active = [role for role in ROLES if role in roles], active
        op.detail = f"{user.username}: {', '.join(user.roles)}; {'active' if active else 'disabled'}"
        if not has_admin(op.session):
            raise Conflict("This is the last admin. Make another user an admin first.")
        end_sessions(op.session, user.id)


def reset_access(ctx: Context, user_id: int, second_factor: bool = False) -> str:
    """Returns a new first password. The user's second factor is removed only if asked."""
    password = generate_password()
    hashed = hash_password(password)
    with write_operation(ctx, "user.change") as op:
        user = op.get(User, user_id)
        if user.id == op.user.id:
            raise Conflict("To change your own password, choose Password in the sidebar.")
        reset_secrets(op.session, user, hashed, second_factor)
        op.detail = f"{user.username}: password{' and second factor' * second_factor} reset"
    return password


def add_user(session: Session, username: str, name: str, roles: Collection[str], hashed: str) -> User:
    username = username.strip().casefold()
    refuse(name_problems(username, name), _role_problems(roles))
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


def _role_problems(roles: Collection[str]) -> Iterator[Problem]:
    if not roles or not set(roles) <= set(ROLES):
        yield Problem("Choose at least one role.")
