"""The Disease State Index: its band, its tree, one measure in both groups, and visits side by side."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.results.dsi import NOT_A_RISK, DsiResult, Fingerprint, Leaf, shown
from adcdss.reporting.charts.dsi import band_scale, measure_distributions
from adcdss.reporting.charts.dsi_canvas import CLICKED
from adcdss.reporting.charts.dsi_tree import fingerprint_tree
from adcdss.reporting.charts.dsi_visits import visits_side_by_side
from portal.session import is_dark
from portal.widgets import draw_cautions, draw_chart, draw_tabs, facts, say

CONTRASTS = {"progression": "Progression", "diagnosis": "Impairment"}
#: What the controls and the cases of each contrast are, to complete "those who ...".
_GROUPS = {"progression": ("stayed stable", "progressed"), "diagnosis": ("are healthy", "are impaired")}
# On a narrow screen the columns stack rather than squeeze the tree. The chosen measure stays in view.
_STYLE = """<style>
[data-testid="stColumn"]:has(.st-key-tree) { min-width: min(100%, 550px); }
div:has(> .st-key-measure) { position: sticky; top: 4rem; }
</style>"""


def draw(result: DsiResult, assessment: AssessmentView, contrast: str | None = None) -> None:
    contrast = contrast or next(iter(result.fingerprints))
    fingerprint = result.fingerprints[contrast]
    key = f"{assessment.id}-{contrast}"
    say(fingerprint.sentence, "lead")
    draw_cautions(fingerprint.cautions + assessment.cautions)
    views = {
        "This visit": lambda: _explore(fingerprint, contrast, key),
        "Visits side by side": lambda: _compare(fingerprint, result.visits, key),
        "Reference group": lambda: _describe(fingerprint),
    }
    draw_tabs(views, "fingerprint-tab")
    for reason in result.withheld.values():
        say(reason, "quiet")


def draw_tree(result: DsiResult) -> None:
    """Draw the leading fingerprint alone, with no controls."""
    draw_chart(fingerprint_tree(result.leading, is_dark()))


@st.fragment
def _explore(fingerprint: Fingerprint, contrast: str, key: str) -> None:
    """Draw the tree beside one of its measures, which is chosen from a list or by a click in the tree."""
    measured = {name: leaf for name, leaf in fingerprint.leaves.items() if leaf.indices[-1] is not None}
    list_key = f"measure-{key}"
    tree_key = f"tree-{key}"

    def follow_click() -> None:
        for point in st.session_state[tree_key].selection[CLICKED]:
            if point.get("key") in measured:
                st.session_state[list_key] = point["key"]

    st.html(_STYLE)
    left, right = st.columns([13, 7], gap="medium")
    with right:
        draw_chart(band_scale(fingerprint, is_dark()))
        say(f"{fingerprint.observed} {NOT_A_RISK}", "quiet")
    with right.container(border=True, key="measure"):
        chosen = st.selectbox(
            "Measure (or click one in the tree)",
            measured,
            format_func=lambda name: measured[name].label,
            key=list_key,
        )
        draw_chart(measure_distributions(fingerprint, chosen, is_dark()))
        say(_weight(measured[chosen]), "quiet")
    with left.container(key="tree"):
        place = st.container()
        say(_legend(contrast), "quiet")
        everything = st.toggle("List every test not done")
    with place:
        tree = fingerprint_tree(fingerprint, is_dark(), chosen, everything)
        draw_chart(tree, key=tree_key, on_select=follow_click)


def _legend(contrast: str) -> str:
    controls, cases = _GROUPS[contrast]
    return (
        f"Near 0 (blue) is like those who {controls}, and near 1 (red) like those who {cases}. A larger box "
        "tells them apart better, and counts for more. An outlined box has no weight; a dashed one was not "
        "done."
    )


def _weight(leaf: Leaf) -> str:
    if not leaf.relevance:
        return "This measure tells the two groups apart no better than chance, so it has no weight."
    return (
        f"This result has an index of {shown(leaf.indices[-1] or 0)}. The measure's relevance is "
        f"{leaf.relevance:.2f}: 0 is chance, and 1 parts the groups completely."
    )


def _compare(fingerprint: Fingerprint, names: tuple[str, ...], key: str) -> None:
    if len(names) == 1:
        say("There is no earlier visit to set beside this one.")
        return
    visits = list(range(len(names)))
    chosen = st.pills(
        "Visits",
        visits,
        selection_mode="multi",
        default=visits[-4:],
        format_func=names.__getitem__,
        key=f"visits-{key}",
    )
    if chosen:
        draw_chart(visits_side_by_side(fingerprint, names, sorted(chosen), is_dark()))
    say(
        "Every visit here is compared with the same reference group, so an earlier index may differ from "
        "the one issued then. Doing different tests can move the total too.",
        "quiet",
    )


def _describe(fingerprint: Fingerprint) -> None:
    auc = fingerprint.auc
    accuracy = f"AUC {auc:.2f} on people held out from training: 0.5 is chance, 1 is perfect." if auc else ""
    facts(
        {
            "Question": fingerprint.title,
            "People": fingerprint.reference,
            "Local accuracy": accuracy,
            "Evidence": f"This visit's tests hold {fingerprint.evidence:.0%} of all the tests' relevance.",
        }
    )
