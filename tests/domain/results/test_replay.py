from dataclasses import dataclass

import pytest

from adcdss.domain.results import replay
from adcdss.domain.results.base import Result, Withheld
from adcdss.domain.results.replay import DETAIL_ONLY, UNEXPLAINED, Fix, Replay, fixes_since


@dataclass(frozen=True, kw_only=True)
class Distance(Result):
    dtb: float
    picture: tuple[float, ...]

    def scores(self):
        return {"dtb": self.dtb}


def distance(dtb=1.0, picture=(1.0, 2.0)):
    return Distance(sentence="Outside.", inputs={"mmse": 20}, dtb=dtb, picture=picture)


@pytest.mark.parametrize(
    ("today", "differs"),
    [
        (distance(), False),
        (distance(1 + 1e-12), False),
        (distance(1.001), True),
        (distance(picture=(1.0,)), True),
        (Withheld("Too few tests."), True),
    ],
)
def test_only_rounding_is_no_difference(today, differs):
    assert Replay("boundary", distance(), today, ()).differs == differs


def test_both_answers_are_shown_with_the_fixes_since_it_was_issued(monkeypatch):
    fixes = [("0.9.0", "boundary", "Old."), ("0.10.0", "boundary", "New."), ("0.10.0", "risk", "Other.")]
    monkeypatch.setattr(replay, "FIXES", tuple(Fix(*fix) for fix in fixes))
    assert Replay(
        "boundary", distance(), Withheld("No."), fixes_since("0.9.0", "boundary")
    ).side_by_side() == {
        "As issued": "Outside.\nDistance to the healthy boundary: 1.000.",
        "Today": "No.",
        "Why": "The method has changed since this assessment was issued.\nRelease 0.10.0: New.",
    }


def test_a_difference_that_no_fix_explains_is_said_to_be_so():
    shown = Replay("boundary", distance(), distance(picture=()), ()).side_by_side()
    assert (shown["Today"], shown["Why"]) == (DETAIL_ONLY, UNEXPLAINED)
