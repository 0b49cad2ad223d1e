"""Two charts side by side, or one above the other where each would be too narrow for its labels."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

_STYLE = """<style>
[class*="st-key-pair-"] [data-testid="stColumn"] { min-width: min(100%, 380px); }
[class*="st-key-pair-"] [data-testid="stHorizontalBlock"] { row-gap: 1rem; }
</style>"""


def chart_pair(key: str) -> list[DeltaGenerator]:
    st.html(_STYLE)
    return list(st.container(key=f"pair-{key}").columns(2, gap="large"))
