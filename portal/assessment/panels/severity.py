"""The severity tab: the banded bar, then how sure it is, what drove it, and each test on its own scale."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results.severity import SeverityResult, shown
from adcdss.reporting.charts.severity import contribution_bars, score_scales, severity_bar, stage_chances
from portal.session import is_dark
from portal.widgets import draw_chart, facts, say


def draw(result: SeverityResult, assessment: AssessmentView) -> None:
    scale = SCALES[result.scale]
    dark = is_dark()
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
    accuracy = result.accuracy
    rows = [
        ("Checked on", f"{accuracy.visits:,} visits, each with its person left out of the fit"),
        ("Average error", result.points(accuracy.mean_error)),
        ("Variance explained (R²)", "" if accuracy.r2 is None else f"{accuracy.r2:.2f}"),
    ]
    labels_by_reason: dict[str, list[str]] = {}
    for label, reason in result.unused.items():
        labels_by_reason.setdefault(reason, []).append(label)
    for reason, labels in labels_by_reason.items():
        rows.append(("Left out", f"{'; '.join(labels)}: {reason}"))
    sources = []
    for test in result.tests:
        sources += [f"{test.label} {cutoff.meaning}: {cutoff.source}" for cutoff in test.cutoffs]
    rows.append(("Cut-offs", "\n".join(sources)))
    return rows
