"""Which version of each method is live, and loading a version once."""

from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from adcdss.domain.clinic.record import Basis
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.measures.change import PUBLISHED, ReliableChange
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.plain import from_plain
from adcdss.models.method import Model
from adcdss.models.storage import model_from
from adcdss.services.core.blobs import read_blob
from adcdss.services.core.store import Store
from db.learning import Activation, ModelVersion, StoredCohort

_LATEST = select(Activation).where(
    col(Activation.id).in_(select(func.max(Activation.id)).group_by(Activation.method))
)


@dataclass(frozen=True)
class _Facts:
    basis: Basis
    reliable_change: dict[str, ReliableChange]


def live_activations(session: Session) -> dict[str, Activation]:
    """Return each live method's latest activation, in the methods' order."""
    found = {row.method: row for row in session.exec(_LATEST)}
    return {method: found[method] for method in METHODS if method in found}


def live_versions(session: Session) -> dict[str, int]:
    return {method: row.version_id for method, row in live_activations(session).items()}


def load_model(store: Store, session: Session, version_id: int) -> Model:
    if (model := store.cache.get(("model", version_id))) is None:
        version = session.get_one(ModelVersion, version_id)
        model = model_from(version.method, read_blob(session, version.sha256))
        store.cache["model", version_id] = model
    return model


def basis_of(store: Store, session: Session, version_id: int) -> Basis:
    return _facts(store, session, version_id).basis


def risk_may_flag(store: Store, session: Session, activation: Activation, clinic: Clinic) -> bool:
    """Whether a risk version comes from the clinic's care setting, or an admin has accepted its other one."""
    care_setting = basis_of(store, session, activation.version_id).care_setting
    return care_setting == clinic.care_setting or activation.care_setting_accepted


def reliable_change(store: Store, session: Session) -> dict[str, ReliableChange]:
    """Return each test's limit from the first live model whose real cohort gives one, or the published one.

    Synthetic people say nothing about real retest noise, so they only fill in where neither does.
    """
    synthetic: dict[str, ReliableChange] = {}
    real: dict[str, ReliableChange] = {}
    for version_id in reversed(live_versions(session).values()):
        facts = _facts(store, session, version_id)
        if facts.basis.synthetic:
            synthetic |= facts.reliable_change
        else:
            real |= facts.reliable_change
    return synthetic | PUBLISHED | real


def _facts(store: Store, session: Session, version_id: int) -> _Facts:
    if ("facts", version_id) not in store.cache:
        row = session.exec(select(StoredCohort).join(ModelVersion).where(ModelVersion.id == version_id)).one()
        store.cache["facts", version_id] = _Facts(
            Basis(version_id, row.name, row.people, row.care_setting, row.csf_assay, row.synthetic),
            {key: from_plain(ReliableChange, change) for key, change in row.reliable_change.items()},
        )
    return store.cache["facts", version_id]
