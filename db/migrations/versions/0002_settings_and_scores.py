"""Settings under fixed keys, and each assessment's release, and its scores under `adcdss score`'s names"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_BATCH = 2000
_SETTING_KEYS = {
    "Clinic": "clinic",
    "Thresholds": "thresholds",
    "ClinicCosts": "clinic_costs",
    "AdoptedMeasures": "adopted_measures",
    "SetupLink": "setup_link",
}
#: The scores that signals held, by their old names.
_RENAMED = {
    "severity": "severity",
    "scale": "severity_scale",
    "dtb": "dtb",
    "dsi": "dsi_progression",
    "risk_3y": "risk_3y",
}
#: The scores that only a finding held: its method, and the path in its result.
_IN_FINDINGS = {
    "severity_low": ("severity", ("low",)),
    "severity_high": ("severity", ("high",)),
    "dsi_diagnosis": ("dsi", ("fingerprints", "diagnosis", "index")),
    "risk_1y": ("risk", ("risks", "1")),
    "risk_5y": ("risk", ("risks", "5")),
}

_setting = sa.table("setting", sa.column("key"), sa.column("value", sa.JSON))
_patient = sa.table("patient", sa.column("id"), sa.column("signals", sa.JSON))
_assessment = sa.table("assessment", sa.column("id"), sa.column("signals", sa.JSON))
_finding = sa.table("finding", sa.column("assessment_id"), sa.column("method"), sa.column("result", sa.JSON))


def upgrade() -> None:
    op.execute("ALTER TABLE cohort RENAME COLUMN setting TO care_setting")
    op.execute("ALTER TABLE activation RENAME COLUMN other_setting_accepted TO care_setting_accepted")
    op.add_column("assessment", sa.Column("issued_by", sa.String(), nullable=False, server_default="0.2.0"))
    _rekey_settings()
    for rows in _batches(_patient):
        _update(_patient, {id_: _signals(old, {}) for id_, old in rows if old})
    for rows in _batches(_assessment):
        found = _scores_in_findings(rows[0].id, rows[-1].id)
        _update(_assessment, {id_: _signals(old, found[id_]) for id_, old in rows})


def _rekey_settings() -> None:
    for key, fields in op.get_bind().execute(_setting.select()).all():
        if key == "Clinic":
            fields["care_setting"] = fields.pop("setting")
        new = {"key": _SETTING_KEYS[key], "value": {"format": 1, "fields": fields}}
        op.get_bind().execute(_setting.update().where(_setting.c.key == key).values(new))


def _signals(old: dict[str, Any], more_scores: dict[str, float]) -> dict[str, Any]:
    scores = {new: old[name] for name, new in _RENAMED.items() if old[name] is not None}
    return {
        "scores": scores | more_scores,
        "risk_may_flag": old["risk_may_flag"],
        "has_dementia": old["has_dementia"],
        "synthetic": old["synthetic"],
        "repeated": old["scores"],
    }


def _scores_in_findings(first_id: int, last_id: int) -> dict[int, dict[str, float]]:
    scores: dict[int, dict[str, float]] = defaultdict(dict)
    for method in ("severity", "dsi", "risk"):
        results = sa.select(_finding.c.assessment_id, _finding.c.result).where(
            _finding.c.assessment_id.between(first_id, last_id), _finding.c.method == method
        )
        for assessment_id, result in op.get_bind().execute(results):
            for name, (owner, path) in _IN_FINDINGS.items():
                if owner == method and (score := _at(result, path)) is not None:
                    scores[assessment_id][name] = score
    return scores


def _at(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        if key not in value:
            return None
        value = value[key]
    return value


def _batches(table: sa.TableClause) -> Iterator[Sequence[sa.Row]]:
    in_order, last_id = table.select().order_by(table.c.id).limit(_BATCH), 0
    while rows := op.get_bind().execute(in_order.where(table.c.id > last_id)).all():
        yield rows
        last_id = rows[-1].id


def _update(table: sa.TableClause, signals: dict[int, dict[str, Any]]) -> None:
    if signals:
        rows = [{"row": id_, "signals": new} for id_, new in signals.items()]
        op.get_bind().execute(table.update().where(table.c.id == sa.bindparam("row")), rows)
