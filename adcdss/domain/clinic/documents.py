"""What a visit's documents are made from."""

from collections.abc import Iterator
from dataclasses import dataclass

from adcdss.domain.clinic.record import AssessmentView, Record, VisitView
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.errors import Problem
from adcdss.domain.text import PARAGRAPHS, text_problems

LETTER_PARTS = {
    "recipient": "To",
    "history": "Referral and history",
    "comment": "Your opinion",
    "request": "For the GP to do",
}
#: What one page holds of the clinician's own words, beside the rest of the letter.
LETTER_CHARACTERS, LETTER_LINES = 2000, 24


@dataclass(frozen=True)
class LetterText:
    """The clinician's own words. The results, diagnosis and plan are quoted from the record."""

    recipient: str = ""
    history: str = ""
    comment: str = ""
    request: str = ""
    with_estimates: bool = True

    def problems(self) -> Iterator[Problem]:
        for key, label in LETTER_PARTS.items():
            yield from text_problems(f"“{label}”", getattr(self, key), PARAGRAPHS)
        if excess := self.excess():
            yield Problem(f"{excess} Shorten it.")

    def excess(self, plan: str = "") -> str:
        """Say by how much these words, with the plan that they will quote, are too long for one page.

        The answer is empty if they fit.
        """
        texts = [plan] + [getattr(self, key) for key in LETTER_PARTS]
        characters = sum(len(text) for text in texts)
        lines = sum(len(text.splitlines()) for text in texts)
        if characters <= LETTER_CHARACTERS and lines <= LETTER_LINES:
            return ""
        room = f"One page holds {LETTER_CHARACTERS:,} characters in {LETTER_LINES} lines"
        return f"{room}, and this has {characters:,} in {lines}{' with the plan' if plan else ''}."


@dataclass(frozen=True)
class SheetChoices:
    """What the patient has chosen to be told on paper."""

    risk: bool = False
    apoe: bool = False
    plan: bool = True


@dataclass(frozen=True)
class Dossier:
    """One visit as its documents see it. The record ends with that visit."""

    clinic: Clinic
    record: Record
    assessment: AssessmentView
    #: Who asked for the document.
    author: str

    @property
    def visit(self) -> VisitView:
        return self.record.visits[-1]


@dataclass(frozen=True)
class Download:
    #: It names no patient, since browsers and proxies keep file names.
    name: str
    media_type: str
    content: bytes
