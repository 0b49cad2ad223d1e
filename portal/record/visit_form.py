"""The visit form. The catalogue supplies every field, and every field starts empty."""

from collections.abc import Mapping, Sequence
from datetime import date

import streamlit as st

from adcdss.domain.clinic.entry import NOT_ENTERED, VisitEntry, date_of, read_typed, worked_out
from adcdss.domain.clinic.record import Record, Revision, VisitView
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import Catalogue, Measure
from adcdss.domain.measures.totals import PARTS
from adcdss.domain.results.base import Withheld
from adcdss.services.assessment.protocols import list_protocols, next_test_for
from adcdss.services.records.visits import correct_visit, record_visit
from portal.errors import attempt
from portal.navigation import page
from portal.record.drafts import Draft
from portal.session import context
from portal.widgets import done, notice, plain, say

_USUAL = "Usual tests"


class _VisitForm:
    """Draws the fields at once. What is saved is what is on screen: nothing typed is ever hidden."""

    def __init__(self, draft: Draft, record: Record, was: Revision | None) -> None:
        self._draft, self._catalogue = draft, record.catalogue
        start = {key: f"{value:.10g}" for key, value in _as_typed(was, record).items()}
        self.typed: dict[str, str] = draft.kept("typed", start)
        with st.grid(4, min_column_width=160):
            self._day = draft.date("Visit date", was.visit_date if was else date.today())
            asked = self._asked(record)
        self._draw(asked)
        self._note = st.text_area("Note", was.note if was else "", 80, **draft.field("note"))
        self.values, self._problems = read_typed(self.typed, record.catalogue)
        self._totals = worked_out(self.values, record.patient.details.education_years)

    def entry(self) -> VisitEntry:
        if (day := date_of("Visit date", self._day)) is None:
            raise InvalidInput("The visit date is needed.")
        return VisitEntry(day, self.typed, self._note)

    def draw_status(self) -> None:
        """Below the buttons, so that its coming and going never moves one from under the pointer."""
        if self._problems:
            notice("error", str(InvalidInput(self._problems)))
        if self._totals:
            totals = (self._catalogue[key].in_words(total) for key, total in self._totals.items())
            notice("info", f"Worked out from the items: {', '.join(totals)}.")
        if "moca" not in self._totals and self.values.keys() >= set(PARTS["moca"]):
            notice(
                "warning", "MoCA's total needs the years of education. Add them under Details, or type it."
            )

    def _asked(self, record: Record) -> list[str]:
        catalogue, field = self._catalogue, self._draft.field
        protocols = {protocol.id: protocol for protocol in list_protocols(context())}
        form = st.selectbox(
            "Form", [0, *protocols], 0, lambda key: protocols[key].name if key else _USUAL, **field("form")
        )
        parents = list(dict.fromkeys(measure.parent for measure in catalogue.values() if measure.parent))
        others = [key for key in catalogue if key not in NOT_ENTERED]

        def chosen(label: str, keys: list[str]) -> list[str]:
            return st.multiselect(
                label,
                keys,
                None,
                lambda key: catalogue[key].label,
                select_all=False,
                placeholder="None",
                **field(label),
            )

        by_item, added = chosen("Enter item by item", parents), chosen("Add other tests", others)
        items = [item.key for parent in by_item for item in catalogue.items_of(parent)]
        return [*(protocols[form].keys if form else _usual(record)), *added, *items]

    def _draw(self, asked: Sequence[str]) -> None:
        shown = self._draft.kept("shown", list[str]())
        filled = [key for key in (*shown, *self._catalogue) if self.typed.get(key)]
        shown[:] = dict.fromkeys([*asked, *filled])
        with st.grid(6, min_column_width=150, vertical_alignment="bottom"):
            for key in shown:
                self.typed[key] = self._field(self._catalogue[key])

    def _field(self, measure: Measure) -> str:
        return st.text_input(
            plain(measure.label),
            self._draft.kept("start", dict(self.typed)).get(measure.key, ""),
            placeholder=measure.expects,
            autocomplete="off",
            **self._draft.field(f"value-{measure.key}"),
        )


def _usual(record: Record) -> list[str]:
    """The common tests, the site's own, and the totals that this patient had last time."""
    catalogue: Catalogue = record.catalogue
    last = record.visits[-1].current.values if record.visits else {}
    repeated = {key for key in last if catalogue[key].is_test and not catalogue[key].parent}
    wanted = repeated | {measure.key for measure in catalogue.own}
    usual = [key for key, measure in catalogue.items() if measure.common or key in wanted]
    return sorted(usual, key=lambda key: not catalogue[key].is_test)


def _as_typed(was: Revision | None, record: Record) -> Mapping[str, float]:
    """Without the totals that its items give, so that correcting an item corrects them."""
    values = was.values if was else {}
    totals = worked_out(values, record.patient.details.education_years)
    return {key: value for key, value in values.items() if totals.get(key) != value}


@st.fragment
def draw_new_visit(record: Record) -> None:
    draft = Draft("visit")
    say("Fill in whichever tests were done, and leave the rest empty.", "quiet")
    fields = _VisitForm(draft, record, None)
    with st.container(horizontal=True):
        saving = st.button("Save and assess", type="primary", key=draft.key("save"))
        asking = st.button("Suggest the next test")
    if saving:
        with attempt():
            visit_id = record_visit(context(), record.patient.id, fields.entry())
            draft.clear()
            done("Visit saved.", page("assessment"), patient=record.patient.id, visit=visit_id)
        return
    fields.draw_status()
    if asking:
        advice = next_test_for(context(), record.patient.id, fields.values)
        notice("info", advice.reason if isinstance(advice, Withheld) else advice.sentence)


def draw_correction(record: Record, visit: VisitView) -> None:
    draft = Draft(f"correction-{visit.id}")
    was = draft.begun_from(visit)
    fields = _VisitForm(draft, record, was.current)
    reason = st.text_input("Reason for the correction", **draft.field("reason"))
    if st.button("Save correction", type="primary", key=draft.key("save")):
        with attempt():
            correct_visit(context(), visit.id, len(was.revisions), fields.entry(), reason)
            draft.clear()
            done("Corrected and assessed again. The original is kept.")
    else:
        fields.draw_status()
    draft.offer_restart(was.revisions != visit.revisions)
