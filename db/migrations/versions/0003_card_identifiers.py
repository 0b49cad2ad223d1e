"""Targets for the figures, and keys for the tables, of stored cards, comparisons and studies

Until now a figure's scale or horizon was known only by its label, and a table only by its title. The patterns
here are the wording of releases 0.1.0 and 0.2.0.
"""

import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]

#: A pattern for each whole title, and its table's key, which may hold the pattern's groups.
_CARD_TABLES = {
    "People and events": "people",
    "Missing values": "missing",
    "Beside the paper's model and a baseline": "rivals",
    "Coverage of the 90% interval, by tests and rated stage": "coverage",
    "Performance in each contrast": "rivals",
    "What was observed in each band": "bands",
    r"Dementia within \d years?, beside other models": "rivals",
    "Calibration": "calibration",
    "Decision curve": "decision_curve",
    "Beside a plain baseline": "rivals",
    "Adaptive testing beside the fixed protocol and the full battery": "routes",
    "Accuracy against time": "accuracy_against_time",
    "Meta-classifier: the tree": "tree",
    "Meta-classifier: each level": "tree_levels",
    "Tests against number of visits": "schedule",
}
_GROUPS = "By age, sex and education"
#: By method, since two of them use one title.
_GROUP_TABLES = {
    "severity": {f"{_GROUPS}: .* above 0": "groups_severity"},
    "boundary": {f"{_GROUPS}: Impairment": "groups_dtb"},
    "dsi": {
        f"{_GROUPS}: Impairment": "groups_dsi_diagnosis",
        f"{_GROUPS}: Progression .*": "groups_dsi_progression",
    },
    "risk": {rf"{_GROUPS}: Dementia within (\d) years?": r"groups_risk_\1y"},
    "protocol": {_GROUPS: "groups_stage"},
}
_CONTRASTS = {
    "Healthy against impaired": "diagnosis",
    r"Dementia within \d years?, in people with MCI": "mci",
    r"MCI or dementia within \d years?, in people without impairment": "unimpaired",
    r"Dementia within \d years?, in people without dementia": "pooled",
}
_IN_EACH_CONTRAST = {
    "the two groups": "characteristics",
    "cross-validation": "cross_validation",
    "trained at the other sites, tested at .*": "to_largest_site",
    "trained at .*, tested at the other sites": "from_largest_site",
}
_STUDY_TABLES = {
    "severity": {
        "Accuracy by number of measures": "subset_sizes",
        "Chosen measures": "chosen_measures",
        "Kernel ridge regression, by modality": "modalities_krr",
        "Support vector regression, by modality": "modalities_svr",
        "Nearest-neighbour regression, by modality": "modalities_knn_regression",
        "Support vector machine, by modality": "modalities_svm",
        "Random forest, by modality": "modalities_forest",
        "Nearest-neighbour classification, by modality": "modalities_knn_classifier",
    },
    "boundary": {
        "Detectors by modality": "detectors",
        "Measures by rank": "rankings",
        "Distance to the MoG boundary by class": "distances",
    },
    "dsi": {
        f"{contrast}: {table}": f"{table_key}_{contrast_key}"
        for contrast, contrast_key in _CONTRASTS.items()
        for table, table_key in _IN_EACH_CONTRAST.items()
    },
    "risk": {
        "The paper's two best models: .*": "best_models",
        "ROC curve and confusion matrices of the first forest": "roc",
        "Every pipeline": "pipelines",
        "Feature importance": "importance",
        "Accuracy against the number of visits": "visit_counts",
        "Training on one site and testing on another": "sites",
        "The paper's own design, which sees the future": "whole_histories",
    },
    "items": {
        "How often each item is chosen": "item_counts",
        "AUC of each selected set": "selected_sets",
        "Cost-sensitive CFS over λ": "cost_cfs",
        "Cost-sensitive CFS on the items chosen more than once": "cost_cfs_shortlist",
        "Whole instruments": "instruments",
        "Cost analysis: tests in order of importance": "cost_analysis",
        "Left out for this cohort": "left_out",
        **_CARD_TABLES,
    },
}

#: Patterns for the text that names a figure's target, and that target.
_SCALES = {"RMSE, CDR-SB points": "cdr_sb", "RMSE, global CDR points": "cdr_global"}
_CONTRAST_TARGETS = {
    "AUC: healthy against impaired": "impairment",
    r"AUC: dementia within (\d) .*": r"dementia_\1y",
    r"AUC: MCI or dementia within (\d) .*": r"mci_or_dementia_\1y",
}
_HORIZONS = {r".* within (\d) years?.*": r"dementia_\1y"}
_PROTOCOLS = {r"Best protocol in (\d+) min: .*": r"stage_in_\1min", "Adaptive route: .*": "stage"}

_version = sa.table("model_version", sa.column("id"), sa.column("method"), sa.column("card", sa.JSON))
_job = sa.table(
    "job",
    sa.column("id"),
    sa.column("kind"),
    sa.column("status"),
    sa.column("request", sa.JSON),
    sa.column("result", sa.JSON),
)


def upgrade() -> None:
    cards = {}
    for id_, method, card in op.get_bind().execute(_version.select()).all():
        _identify_card(method, card)
        op.get_bind().execute(_version.update().where(_version.c.id == id_).values(card=card))
        cards[id_] = card
    for job in _finished("compare"):
        _identify_comparison(job.result, cards)
        _save_result(job)
    for job in _finished("study"):
        _key_tables(job.result["tables"], _STUDY_TABLES[job.request["study"]])
        _save_result(job)


def _identify_card(method: str, card: Json) -> None:
    _key_tables(card["tables"], _CARD_TABLES | _GROUP_TABLES[method])
    for key, figure in card["figures"].items():
        figure["target"] = _target(method, card, key)
    card["stand_ins"] = [key for key in list(card["figures"])[1:] if key.startswith("auc_")]


def _target(method: str, card: Json, key: str) -> str:
    label = card["figures"][key]["label"]
    if method == "severity":
        return _translated(card["figures"]["rmse"]["label"], _SCALES)
    if method == "boundary":
        return "impairment"
    if method == "dsi":
        return _translated(label, _CONTRAST_TARGETS)
    if method == "risk":
        return _translated(label, _HORIZONS)
    if key.startswith("tree_"):  # its horizon is named only in the note under the tree
        return _translated(
            next(table["note"] for table in card["tables"] if table["key"] == "tree"), _HORIZONS
        )
    return _translated(label, _PROTOCOLS)


def _identify_comparison(comparison: Json, cards: dict[int, Json]) -> None:
    """Give each figure the target on its version's own card: a version has the same one on any people."""
    versions = cards[comparison["candidate_id"]], cards[comparison["live_id"]]
    for key, pair in comparison["figures"].items():
        for figure, card in zip(pair, versions, strict=True):
            figure["target"] = card["figures"].get(key, {}).get("target", "")
    targets_differ = any(
        first["target"] != second["target"] for first, second in comparison["figures"].values()
    )
    if targets_differ and comparison["headline"] is not None:
        # Schedules with different horizons had the same labels, and so were ranked.
        comparison["headline"] = None
        comparison["remarks"].append("They predict on different scales, or over different numbers of years.")


def _key_tables(tables: list[Json], keys: dict[str, str]) -> None:
    for table in tables:
        table["key"] = _translated(table["title"], keys)


def _translated(text: str, patterns: dict[str, str]) -> str:
    """Return the identifier of the first pattern that matches the whole text, or an empty one."""
    for pattern, identifier in patterns.items():
        if match := re.fullmatch(pattern, text, re.DOTALL):
            return match.expand(identifier)
    return ""


def _finished(kind: str) -> Sequence[sa.Row]:
    return op.get_bind().execute(_job.select().where(_job.c.kind == kind, _job.c.status == "done")).all()


def _save_result(job: sa.Row) -> None:
    op.get_bind().execute(_job.update().where(_job.c.id == job.id).values(result=job.result))
