"""Models: train, read the held-out figures, and choose which version of each method is live."""

from functools import partial

import streamlit as st

from adcdss.domain.modelling.methods import METHODS
from adcdss.services.governance.cohorts import list_cohorts
from adcdss.services.governance.training import count_confirmed
from adcdss.services.governance.versions import read_live_status
from adcdss.services.jobs.progress import list_jobs
from portal.governance.progress import draw_ending, draw_history, draw_progress
from portal.governance.studies import draw_studies
from portal.governance.training import draw_training
from portal.governance.versions import draw_method
from portal.navigation import page
from portal.session import context
from portal.widgets import draw_tabs, line, nothing_yet, notice, say, span, tag


def draw_steps(steps_done: int) -> None:
    """Show a new admin the way to a live model, with the steps behind them ticked."""
    steps = ("1. Upload a cohort", "2. Train", "3. Read the figures and activate each method")
    tags = []
    for place, step in enumerate(steps):
        if place < steps_done:
            tags.append(tag(f"{step} ✓", "success"))
        elif place == steps_done:
            tags.append(tag(step, "info"))
        else:
            tags.append(tag(step))
    st.html(line(*tags))


def draw_live_versions() -> None:
    tags = []
    for method, status in trained.items():
        if status.live:
            tags.append(tag(f"{METHODS[method]}: version {status.live}", "success"))
        else:
            tags.append(tag(f"{METHODS[method]}: not live"))
    st.html(line(span("In use", "strong"), *tags))


def draw_versions() -> None:
    draw_training(cohorts, confirmed)
    # A training's last words stay until an admin has acted on it.
    latest = next((job for job in jobs if job.kind == "train"), None)
    if latest and not latest.unfinished:
        acted_on = any(status.activated_since(latest.at) for status in trained.values())
        if not acted_on:
            draw_ending(latest)
    if jobs and jobs[0].kind == "compare" and jobs[0].status == "failed":
        draw_ending(jobs[0])
    if trained:
        draw_tabs({METHODS[method]: partial(draw_method, method) for method in trained}, "method")
    else:
        say("Training makes a version of each method. None is used until you activate it.", "quiet")


def draw_jobs() -> None:
    draw_history(jobs)
    if not jobs:
        notice("info", "No job has been run yet.")


st.title("Models", anchor=False)
cohorts = {cohort.id: cohort.name for cohort in list_cohorts(context()) if cohort.uploaded}
# Jobs first: one that ends in between is then still watched, and its versions are not missed.
jobs = list_jobs(context())
trained = read_live_status(context())
confirmed = count_confirmed(context())
if any(status.live for status in trained.values()):
    draw_live_versions()
elif trained:
    draw_steps(2)
elif cohorts or confirmed.visits:
    draw_steps(1)
else:
    draw_steps(0)
    nothing_yet("There is nothing to train on yet. Upload a cohort first.", page("cohorts"))
with st.container():
    draw_progress(jobs)
draw_tabs(
    {"Train and activate": draw_versions, "Studies": partial(draw_studies, cohorts), "Jobs": draw_jobs},
    "models",
)
