"""Loading the live models ahead of their first use. It reads no patient, and needs no user."""

from adcdss.services.core.store import Store
from adcdss.services.governance.unchecked.live_models import live_versions, load_model


def warm_models(store: Store) -> None:
    with store.read_transaction() as session:
        for version_id in live_versions(session).values():
            load_model(store, session, version_id)
