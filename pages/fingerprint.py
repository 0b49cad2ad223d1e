"""Fingerprint: what the Disease State Index of one visit is made of."""

import streamlit as st

from adcdss.domain.results.dsi import DsiResult
from portal.assessment.findings import answered, draw_basis, draw_synthetic_notice
from portal.assessment.issued import offer_renewal
from portal.assessment.panels.dsi import CONTRASTS, draw
from portal.record.patient import choose_visit, open_assessment, open_record

record = open_record("Fingerprint")
heading = st.container(horizontal=True, vertical_alignment="bottom")
with heading:
    st.title("Fingerprint", anchor=False)
    visit = choose_visit(record)
assessment = open_assessment(visit)
draw_synthetic_notice(assessment)
offer_renewal(assessment)

result = answered(assessment, "dsi")
if isinstance(result, DsiResult):
    offered = list(result.fingerprints)
    contrast = heading.segmented_control(
        "Index", offered, default=offered[0], required=True, format_func=CONTRASTS.__getitem__
    )
    draw(result, assessment, contrast)
    draw_basis(assessment, "dsi", record.catalogue)
