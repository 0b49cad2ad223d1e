"""The severity tab: the banded bar, then how sure it is, what drove it, and each test on its own scale."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results.severity import SeverityResult, shown
from adcdss.reporting.charts.severity import contribution_bars, score_scales, severity_bar, stage_chances
from portal.session import is_dark
from portal.widgets import draw_chart, facts, say


def draw(result: SeverityResult, assessment: AssessmentView) -> None:
    scale, dark = SCALES[result.scale], is_dark()
    draw_chart(severity_bar(result, dark))
    say(result.track_record, "quiet")
    chances, drivers = st.columns(2, gap="large")
    with chances:
        st.subheader("Chance of each stage", anchor=False)
        say("How reference people with a similar estimate were rated.", "quiet")
        draw_chart(stage_chances(result, dark))
    with drivers:
        st.subheader("What each input adds", anchor=False)
        healthy = f"{scale.label} {shown(scale, result.baseline)}"
        say(f"Points added to a healthy person's {healthy}. Tests that overlap share the credit.", "quiet")
        draw_chart(contribution_bars(result, dark))
    st.subheader("Each test on its own scale", anchor=False)
    say("Best is on the left. ● this patient, ◇ typical of the mildest reference people.", "quiet")
    draw_chart(score_scales(result, dark))
    with st.expander("Accuracy with these tests, and tests left out"):
        facts(_details(result))


def _details(result: SeverityResult) -> list[tuple[str, str]]:
    accuracy, left_out = result.accuracy, dict[str, list[str]]()
    for label, reason in result.unused.items():
        left_out.setdefault(reason, []).append(label)
    sources = [f"{s.label} {cutoff.meaning}: {cutoff.source}" for s in result.tests for cutoff in s.cutoffs]
    return [
        ("Checked on", f"{accuracy.visits:,} visits, each with its person left out of the fit"),
        ("Average error", result.points(accuracy.mean_error)),
        ("Variance explained (R²)", "" if accuracy.r2 is None else f"{accuracy.r2:.2f}"),
        *(("Left out", f"{'; '.join(labels)}: {reason}") for reason, labels in left_out.items()),
        ("Cut-offs", "\n".join(sources)),
    ]
