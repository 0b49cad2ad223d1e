"""An admin's management of users."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlmodel import col, select

from adcdss.domain.clinic.permissions import ROLES
from adcdss.domain.errors import Conflict, refuse
from adcdss.services.access.unchecked.accounts import add_user, has_admin, reset_secrets, role_problems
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
    """Add a user and return a generated first password, which they must change."""
    password = generate_password()
    hashed = hash_password(password)
    with write_operation(ctx, "user.create") as op:
        user = add_user(op.session, username, name, roles, hashed)
        op.detail = f"{user.username}: {', '.join(user.roles)}"
    return password


def change_user(ctx: Context, user_id: int, roles: Collection[str], active: bool) -> None:
    """Set a user's roles and whether they are active. Their sessions end, so that open tabs stop at once."""
    with write_operation(ctx, "user.change") as op:
        user = op.get(User, user_id)
        refuse(role_problems(roles))
        if (set(user.roles), user.active) == (set(roles), active):
            return
        user.roles, user.active = [role for role in ROLES if role in roles], active
        op.detail = f"{user.username}: {', '.join(user.roles)}; {'active' if active else 'disabled'}"
        if not has_admin(op.session):
            raise Conflict("This is the last admin. Make another user an admin first.")
        end_sessions(op.session, user.id)


def reset_access(ctx: Context, user_id: int, second_factor: bool = False) -> str:
    """Give a user a new first password, and return it. Their second factor is removed only if asked."""
    password = generate_password()
    hashed = hash_password(password)
    with write_operation(ctx, "user.change") as op:
        user = op.get(User, user_id)
        if user.id == op.user.id:
            raise Conflict("To change your own password, choose Password in the sidebar.")
        reset_secrets(op.session, user, hashed, second_factor)
        what = "password and second factor" if second_factor else "password"
        op.detail = f"{user.username}: {what} reset"
    return password
