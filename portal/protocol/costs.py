"""The clinic's own times and prices."""

import pandas as pd
import streamlit as st

from adcdss.domain.modelling.protocols import ClinicCosts
from adcdss.services.assessment.protocols import Planning, save_costs
from portal.errors import attempt
from portal.record.drafts import Draft
from portal.session import context
from portal.widgets import done, say

#: The table's columns. The clinic edits the last two.
_TEST, _STANDARD, _SECONDS, _PRICE = "Test", "Standard seconds", "Our seconds", "Price"


def draw_costs(planning: Planning) -> None:
    say(
        "These apply to everyone in the clinic. An empty cell means the standard time, or no price. A test "
        "with no time is never chosen. Prices are in any one currency, and count under a spending limit.",
        "quiet",
    )
    draft = Draft(f"costs-{planning.basis.version_id}")
    tests = planning.costed
    shown = pd.DataFrame(
        {
            _TEST: {test.key: test.label for test in tests},
            _STANDARD: pd.Series({test.key: test.seconds for test in tests}, dtype=float),
            _SECONDS: pd.Series(planning.costs.times, dtype=float),
            _PRICE: pd.Series(planning.costs.prices, dtype=float),
        },
        index=[test.key for test in tests],
    )
    with st.form(draft.key("form"), border=False):
        edited = st.data_editor(
            shown,
            hide_index=True,
            disabled=[_TEST, _STANDARD],
            column_config={name: st.column_config.NumberColumn(min_value=0) for name in (_SECONDS, _PRICE)},
            placeholder="",
            key=draft.key("table"),
            alt="Each test's time and price",
        )
        saving = st.form_submit_button("Save times and prices", type="primary")
    if saving:
        with attempt():
            times = _updated(planning.costs.times, edited[_SECONDS])
            prices = _updated(planning.costs.prices, edited[_PRICE])
            save_costs(context(), ClinicCosts(times, prices))
            draft.clear()
            done("Saved for the clinic.")


def _updated(stored: dict[str, float], edited: pd.Series) -> dict[str, float]:
    """Return the stored costs with the edited column in their place. An empty cell removes its cost.

    Tests that the live model lacks are not in the column, and keep their entries for a later model.
    """
    kept = {key: cost for key, cost in stored.items() if key not in edited.index}
    return kept | edited.dropna().to_dict()
