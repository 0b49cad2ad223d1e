import pandas as pd
from streamlit.testing.v1 import AppTest

from adcdss.models.method import Recipe
from adcdss.models.severity.model import SeverityModel
from tests.models.severity.makes import groups


def panel(result):
    from portal.assessment.panels.severity import draw

    draw(result, None)


def test_the_tab_has_its_four_pictures_the_local_accuracy_and_what_was_left_out():
    model = SeverityModel.train(groups(200, seed=0), Recipe())
    result = model.assess(pd.DataFrame([{"mmse": 21, "faq": 9, "gds15": 4}]))
    page = AppTest.from_function(panel, args=(result,), default_timeout=30).run()
    text = " ".join(element.proto.body for element in page.get("html"))
    assert not page.exception
    assert len(page.get("vega_lite_chart")) == 4
    assert f"{result.accuracy.right_band:.0%} of visits by 200 reference people" in text
    assert "GDS-15: not among the tests" in text
