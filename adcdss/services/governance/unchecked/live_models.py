"""Which version of each method is live, and loading a version once."""

from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from adcdss.domain.clinic.record import Basis
from adcdss.domain.measures.change import PUBLISHED, ReliableChange
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.plain import from_plain
from adcdss.models.method import Model
from adcdss.models.registry import model_class
from adcdss.models.storage import unpack
from adcdss.services.core.store import Store
from adcdss.services.governance.unchecked.cohort_store import read_blob
from db.learning import Activation, ModelVersion, StoredCohort

_LATEST = select(Activation).where(
    col(Activation.id).in_(select(func.max(Activation.id)).group_by(Activation.method))
)


@dataclass(frozen=True)
class _Facts:
    basis: Basis
    reliable_change: dict[str, ReliableChange]


def live_activations(session: Session) -> dict[str, Activation]:
    """By method, in the methods' order."""
    found = {row.method: row for row in session.exec(_LATEST)}
    return {method: found[method] for method in METHODS if method in found}


def live_versions(session: Session) -> dict[str, int]:
    return {method: row.version_id for method, row in live_activations(session).items()}


def load_model(store: Store, session: Session, version_id: int) -> Model:
    if (model := store.cache.get(("model", version_id))) is None:
        version = session.get_one(ModelVersion, version_id)
        model = model_class(version.method).from_state(unpack(read_blob(session, version.sha256)))
        store.cache["model", version_id] = model
    return model


def basis_of(store: Store, session: Session, version_id: int) -> Basis:
    return _facts(store, session, version_id).basis


def reliable_change(store: Store, session: Session) -> dict[str, ReliableChange]:
    """Each test's figure from the first live model whose real cohort gives one, or else the published one.

    Synthetic people say nothing about real retest noise, so they only fill in where neither does.
    """
    facts = [_facts(store, session, version_id) for version_id in reversed(live_versions(session).values())]
    invented = [fact.reliable_change for fact in facts if fact.basis.synthetic]
    real = [fact.reliable_change for fact in facts if not fact.basis.synthetic]
    return {key: change for source in (*invented, PUBLISHED, *real) for key, change in source.items()}


def warm_models(store: Store) -> None:
    with store.read_transaction() as session:
        for version_id in live_versions(session).values():
            load_model(store, session, version_id)


def _facts(store: Store, session: Session, version_id: int) -> _Facts:
    if ("facts", version_id) not in store.cache:
        row = session.exec(select(StoredCohort).join(ModelVersion).where(ModelVersion.id == version_id)).one()
        store.cache["facts", version_id] = _Facts(
            Basis(version_id, row.name, row.people, row.setting, row.csf_assay, row.synthetic),
            {key: from_plain(ReliableChange, change) for key, change in row.reliable_change.items()},
        )
    return store.cache["facts", version_id]
