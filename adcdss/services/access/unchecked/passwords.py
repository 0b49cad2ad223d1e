"""Password rules after NIST SP 800-63B, and hashing with argon2id."""

import re
import secrets
import threading
import unicodedata
from collections.abc import Iterator

from passlib.context import CryptContext
from zxcvbn import zxcvbn

from adcdss.domain.clinic.permissions import LONGEST_PASSWORD, ROLES, SHORTEST_PASSWORD
from adcdss.domain.errors import Problem
from adcdss.domain.text import match_key, text_problems

HASHER = CryptContext(["argon2"])
#: Each hash takes 64 MiB.
_AT_ONCE = threading.BoundedSemaphore(2)
CONTEXT_WORDS = ("adcdss", "memory", "clinic", "alzheimer", "dementia", *ROLES)
#: What must be left of a password once the names and words that anyone would try are taken out.
_LEAST_OF_ITS_OWN = 8
_FAMOUS = {"correcthorsebatterystaple", "thequickbrownfoxjumpsoverthelazydog"}
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def password_problems(password: str, *names: str) -> Iterator[Problem]:
    """Check the length, and against common passwords, patterns and `names`. There is no composition rule."""
    words = re.findall(r"[^\W_]{3,}", _normal(" ".join([*names, *CONTEXT_WORDS])).casefold())
    yield from text_problems("The password", password, LONGEST_PASSWORD)
    if len(password) < SHORTEST_PASSWORD:
        yield Problem(
            f"A password needs at least {SHORTEST_PASSWORD} characters. A few unrelated words work well."
        )
    elif _is_mostly(_normal(password).casefold(), words):
        yield Problem(
            "That password is mostly your name or words about the clinic. Try a few unrelated words."
        )
    elif _is_guessable(_normal(password), words):
        yield Problem("That password is too common or too easy to guess. Try a few unrelated words.")


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _is_mostly(password: str, words: list[str]) -> bool:
    rest, found = re.subn("|".join(sorted(words, key=len, reverse=True)), "", password)
    return found > 0 and len(re.sub(r"[ ._-]", "", rest)) < _LEAST_OF_ITS_OWN


def _is_guessable(password: str, words: list[str]) -> bool:
    # zxcvbn takes each separator for a random character, so it also judges the words run together.
    joined = re.sub(r"(?<=\w)[ ._-](?=\w)", "", password)
    as_typed, as_joined = (zxcvbn(text[:64], words)["score"] for text in (password, joined))
    return match_key(password) in _FAMOUS or as_typed < 4 or as_joined < 3


def generate_password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(5)) for _ in range(4))


def hash_password(password: str) -> str:
    with _AT_ONCE:
        return HASHER.hash(_normal(password))


def password_matches(password: str, stored: str | None) -> bool:
    """Check a password against its hash. With none it takes as long, so timing does not tell who exists."""
    if any(text_problems("The password", password, LONGEST_PASSWORD)):
        return False
    with _AT_ONCE:
        return HASHER.verify(_normal(password), stored or None)
