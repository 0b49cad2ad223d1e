from types import SimpleNamespace

from adcdss.domain.clinic.summary import LEANINGS, UNCLEAR, summarise
from adcdss.domain.results.base import Withheld


def summary(**results):
    findings = {method: SimpleNamespace(result=result) for method, result in results.items()}
    return summarise(SimpleNamespace(findings=findings))


def result(**fields):
    return SimpleNamespace(sentence="A sentence.", **fields)


def test_disagreement_is_said_with_who_is_on_each_side():
    found = summary(severity=result(band=0), boundary=result(dtb=0.4))
    assert found.disagree
    assert "distance to boundary is concerning, while severity is reassuring" in found.headline


def test_agreement_is_said():
    found = summary(severity=result(band=2), boundary=result(dtb=2))
    assert found.headline == "The methods agree: severity and distance to boundary are concerning."


def test_a_method_that_cannot_answer_says_why_and_takes_no_side():
    found = summary(severity=result(band=1), risk=Withheld("Dementia is diagnosed."))
    assert (found.disagree, found.headline) == (False, "Severity is in between.")
    assert [s.leaning for s in found.statements] == [UNCLEAR, None, None, None]
    assert LEANINGS[UNCLEAR] == "In between"
    assert found.statements[-1].sentence == "Dementia is diagnosed."
