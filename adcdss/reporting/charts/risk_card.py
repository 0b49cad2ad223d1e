"""The risk card's "Calibration" and "Decision curve" tables as pictures, for the longest horizon."""

from functools import cache

import altair as alt

from adcdss.domain.modelling.card import Table
from adcdss.domain.results.risk import within
from adcdss.reporting.charts.chart import IMPAIRED, NEUTRAL, Chart, Rows, Spec, foreground, spec_of

_ROWS = alt.NamedData("rows")
_POLICIES = {"Net benefit": "Flag by this risk", "Flagging everyone": "Flag everyone"}


def calibration_plot(table: Table, dark: bool) -> Chart:
    horizon, rows = _longest(table)
    rows = [row for row in rows if row["Observed"] is not None]
    top = max([0.1, *(max(row["Expected"], row["Observed"]) for row in rows)])
    ideal = [{"Expected": end, "Observed": end} for end in (0, top)]
    words = "; ".join(f"{row['Expected']:.0%} against {row['Observed']:.0%}" for row in rows)
    words = f"Expected against observed dementia {within(horizon)}, by fifth of risk: {words}."
    return Chart(_calibration_spec(horizon, dark), {"rows": rows, "ideal": ideal}, words)


@cache
def _calibration_spec(horizon: int, dark: bool) -> Spec:
    percent = alt.Axis(format="%", tickCount=5)
    x = alt.X("Expected:Q", axis=percent, title=f"Expected {within(horizon)}")
    y = alt.Y("Observed:Q", axis=percent, title="Observed")
    ideal = alt.Chart(alt.NamedData("ideal")).mark_line(
        color=foreground(dark), strokeDash=[5, 4], opacity=0.5
    )
    fifths = alt.Chart(_ROWS).mark_line(color=IMPAIRED, point=alt.OverlayMarkDef(color=IMPAIRED, size=70))
    return spec_of(alt.layer(ideal, fifths).encode(x, y).properties(height=260))


def decision_curve(table: Table, dark: bool) -> Chart:
    horizon, rows = _longest(table)
    points = [
        {"threshold": row["Threshold"], "benefit": row[column], "policy": policy}
        for column, policy in _POLICIES.items()
        for row in rows
        if row[column] is not None
    ]
    words = "; ".join(f"{p['policy']} at {p['threshold']:.0%}, {p['benefit']:.3f}" for p in points)
    return Chart(_decision_spec(horizon, dark), {"rows": points}, f"Net benefit {within(horizon)}. {words}.")


@cache
def _decision_spec(horizon: int, dark: bool) -> Spec:
    policies = list(_POLICIES.values())
    legend = alt.Legend(title=None, orient="top-right", labelColor=foreground(dark))
    lines = alt.Chart(_ROWS).mark_line(clip=True)
    lines = lines.encode(
        alt.X(
            "threshold:Q",
            axis=alt.Axis(format="%", tickCount=5),
            title=f"Flag at this risk {within(horizon)}",
        ),
        alt.Y("benefit:Q", scale=alt.Scale(domainMin=-0.02), title="Net benefit"),
        alt.Color("policy:N", scale=alt.Scale(domain=policies, range=[IMPAIRED, NEUTRAL]), legend=legend),
        alt.StrokeDash("policy:N", scale=alt.Scale(domain=policies), legend=legend),
    )
    return spec_of(lines.properties(height=260))


def _longest(table: Table) -> tuple[int, Rows]:
    rows: Rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    horizon = max(row["Years"] for row in rows)
    return horizon, [row for row in rows if row["Years"] == horizon]
