"""Signing in and out, and a user's own password and second factor. Each success gives a new token."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from passlib.exc import TokenError
from passlib.totp import TOTP
from sqlalchemy import delete
from sqlmodel import Session, col, select

from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.errors import Denied, InvalidInput, UserError, refuse
from adcdss.domain.text import text_problems
from adcdss.services.access.unchecked import throttle
from adcdss.services.access.unchecked.passwords import hash_password, password_matches, password_problems
from adcdss.services.core import audit_chain
from adcdss.services.core.operation import Context
from adcdss.services.core.sessions import end_sessions, identity_in, open_session
from adcdss.services.core.store import Store
from adcdss.services.core.stored_settings import load_setting
from db.access import LoginSession, User

_WRONG = "The user name or password is wrong."
_SIGNED_OUT = "You are signed out. Sign in again."


@dataclass(frozen=True)
class Enrolment:
    key: str
    uri: str
    replaces_one: bool


def clinic_of(store: Store) -> Clinic:
    """Return the clinic's settings. It needs no user, since the sign-in page shows the clinic's name."""
    with store.read_transaction() as session:
        return load_setting(session, Clinic)


def sign_in(store: Store, username: str, password: str, address: str) -> str:
    username = "" if any(text_problems("Name", username)) else username.strip().casefold()
    with store.read_transaction() as session:
        user = session.exec(select(User).where(User.username == username)).first()
    limits = throttle.sign_in_limits(username, address)
    with _attempt(store, "session.sign_in", user, limits, address):
        right = password_matches(password, user.password_hash if user else None)
        if not (right and user and user.active):
            raise Denied(_WRONG)
        with store.write_transaction() as session:
            if session.get_one(User, user.id).password_hash != user.password_hash:
                raise Denied(_WRONG)
            throttle.forgive(session, limits)
            audit_chain.append(session, username, "session.sign_in", detail=f"from {address}")
            return open_session(session, user.id)


def sign_out(ctx: Context) -> None:
    with ctx.store.write_transaction() as session:
        if identity := identity_in(session, ctx.token_hash):
            audit_chain.append(session, identity.username, "session.sign_out")
        _end(session, ctx)


def confirm_code(ctx: Context, code: str, address: str) -> str:
    user = _own_account(ctx, "code")
    limits = throttle.session_limits(user.username)
    with _attempt(ctx.store, "session.code", user, limits, address), ctx.store.write_transaction() as session:
        user = _still_signed_in(session, ctx)
        user.totp_counter = _match(user.totp_key, code, user.totp_counter)
        throttle.forgive(session, limits)
        audit_chain.append(session, user.username, "session.code", detail=f"from {address}")
        _end(session, ctx)
        return open_session(session, user.id, second_factor=True)


def change_password(ctx: Context, current: str, new: str, address: str) -> str:
    """Set the user's own password, end their other sessions, and return a new token."""
    user = _own_account(ctx, None, "password")
    with _attempt(ctx.store, "account.password", user, throttle.session_limits(user.username), address):
        _prove(ctx, user, current)
        refuse(password_problems(new, user.username, user.name, clinic_of(ctx.store).name))
        if new == current:
            raise InvalidInput("Choose a password that differs from the present one.")
        hashed = hash_password(new)
        with ctx.store.write_transaction() as session:
            user = _renew(session, ctx, "account.password")
            user.password_hash, user.must_change_password = hashed, False
            return open_session(session, user.id, second_factor=bool(user.totp_key))


def offer_second_factor(ctx: Context) -> Enrolment:
    user = _own_account(ctx, None, "enrol")
    with ctx.store.write_transaction() as session:
        login = session.get_one(LoginSession, ctx.token_hash)
        login.offered_totp_key = login.offered_totp_key or TOTP.new().base32_key
        totp = TOTP(login.offered_totp_key)
        uri = totp.to_uri(label=user.username, issuer="adcdss")
        return Enrolment(totp.pretty_key(sep=" "), uri, bool(user.totp_key))


def enrol_second_factor(ctx: Context, password: str, code: str, address: str) -> str:
    user = _own_account(ctx, None, "enrol")
    with _attempt(ctx.store, "account.enrol", user, throttle.session_limits(user.username), address):
        _prove(ctx, user, password)
        with ctx.store.write_transaction() as session:
            _still_signed_in(session, ctx)
            key = session.get_one(LoginSession, ctx.token_hash).offered_totp_key
            counter = _match(key, code, None)
            user = _renew(session, ctx, "account.enrol")
            user.totp_key, user.totp_counter = key, counter
            return open_session(session, user.id, second_factor=True)


@contextmanager
def _attempt(
    store: Store, action: str, user: User | None, limits: Sequence[throttle.Limit], address: str
) -> Iterator[None]:
    """Count a try at a secret, and audit its refusal."""
    with store.write_transaction() as session:
        minutes = throttle.minutes_to_wait(session, limits)
    try:
        if minutes:
            wait = "1 minute" if minutes == 1 else f"{minutes} minutes"
            raise Denied(f"Too many attempts. Try again in {wait}.")
        yield
    except UserError:
        with store.write_transaction() as session:
            who = user.username if user else audit_chain.NOBODY
            outcome = "throttled" if minutes else "denied"
            audit_chain.append(session, who, action, outcome, detail=f"from {address}")
        raise


def _own_account(ctx: Context, *steps: str | None) -> User:
    """Return the caller's account, if their session is at one of these steps. None is fully signed in."""
    with ctx.store.read_transaction() as session:
        identity = identity_in(session, ctx.token_hash)
        if identity is None or identity.pending not in steps:
            raise Denied(_SIGNED_OUT)
        return session.get_one(User, identity.id)


def _prove(ctx: Context, user: User, password: str) -> None:
    if not password_matches(password, user.password_hash):
        raise Denied("The present password is wrong.")
    with ctx.store.write_transaction() as session:
        throttle.forgive(session, throttle.session_limits(user.username))


def _still_signed_in(session: Session, ctx: Context) -> User:
    """Return the caller's account, unless their session was ended while the secret was being checked."""
    if (identity := identity_in(session, ctx.token_hash)) is None:
        raise Denied(_SIGNED_OUT)
    return session.get_one(User, identity.id)


def _renew(session: Session, ctx: Context, action: str) -> User:
    user = _still_signed_in(session, ctx)
    end_sessions(session, user.id)
    audit_chain.append(session, user.username, action)
    return user


def _match(key: str | None, code: str, last_counter: int | None) -> int:
    """Check an authenticator's code, and return its time step."""
    if key is None:
        raise Denied("No authenticator is set up. Sign in again.")
    try:
        return TOTP(key).match(code if code.isascii() else "", last_counter=last_counter).counter
    except TokenError:
        raise Denied("That code is wrong or was already used.") from None


def _end(session: Session, ctx: Context) -> None:
    session.exec(delete(LoginSession).where(col(LoginSession.token_hash) == ctx.token_hash))
