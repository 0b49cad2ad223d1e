"""The clinic's own times and prices."""

import pandas as pd
import streamlit as st

from adcdss.domain.modelling.protocols import ClinicCosts
from adcdss.services.assessment.protocols import Planning, save_costs
from portal.errors import attempt
from portal.record.drafts import Draft
from portal.session import context
from portal.widgets import done, say

_OWN = {"times": "Our seconds", "prices": "Price"}


def draw_costs(planning: Planning) -> None:
    say(
        "These apply to everyone in the clinic. An empty cell means the standard time, or no price. A test "
        "with no time is never chosen. Prices are in any one currency, and count under a spending limit.",
        "quiet",
    )
    draft, tests = Draft(f"costs-{planning.basis.version_id}"), planning.costed
    shown = pd.DataFrame(
        {
            "Test": {test.key: test.label for test in tests},
            "Standard seconds": pd.Series({test.key: test.seconds for test in tests}, dtype=float),
            "Our seconds": pd.Series(planning.costs.times, dtype=float),
            "Price": pd.Series(planning.costs.prices, dtype=float),
        },
        index=[test.key for test in tests],
    )
    with st.form(draft.key("form"), border=False):
        edited = st.data_editor(
            shown,
            hide_index=True,
            disabled=["Test", "Standard seconds"],
            column_config={name: st.column_config.NumberColumn(min_value=0) for name in _OWN.values()},
            placeholder="",
            key=draft.key("table"),
            alt="Each test's time and price",
        )
        saving = st.form_submit_button("Save times and prices", type="primary")
    if saving:
        with attempt():
            # Tests that the live model lacks keep their entries, for a later model.
            costs = {
                field: {k: x for k, x in getattr(planning.costs, field).items() if k not in shown.index}
                | edited[column].dropna().to_dict()
                for field, column in _OWN.items()
            }
            save_costs(context(), ClinicCosts(**costs))
            draft.clear()
            done("Saved for the clinic.")
