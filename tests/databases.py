"""Fresh databases for tests, copied from templates that are made once in a run."""

import os
import secrets
import shutil
from contextlib import contextmanager

import pytest
from sqlalchemy import create_engine, make_url

from adcdss.services.admin.installation import DATABASE_FILE, open_store
from db.engine import is_sqlite
from db.schema import METADATA

#: A PostgreSQL server on which the tests may create and drop databases.
POSTGRES = os.environ.get("ADCDSS_TEST_POSTGRES_URL")


@contextmanager
def new_database(backend, folder, template=None):
    """Yields the URL of an empty database, or of a copy of a closed store. On SQLite that is None."""
    if backend == "sqlite":
        if template:
            folder.mkdir(exist_ok=True)
            shutil.copy(template.engine.url.database, folder / DATABASE_FILE)
        yield None
        return
    if not POSTGRES:
        pytest.skip("ADCDSS_TEST_POSTGRES_URL names no PostgreSQL server")
    name = f"adcdss_test_{secrets.token_hex(6)}"
    _on_server(f"CREATE DATABASE {name}" + (f" TEMPLATE {template.engine.url.database}" if template else ""))
    try:
        yield make_url(POSTGRES).set(database=name).render_as_string(hide_password=False)
    finally:
        _on_server(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def new_store(backend, folder, template=None):
    with new_database(backend, folder, template) as url:
        store = open_store(folder, url)
        try:
            yield store
        finally:
            store.engine.dispose()


def _on_server(statement):
    engine = create_engine(POSTGRES, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(statement)
    engine.dispose()


def url_of(store):
    """As the commands take it: None for SQLite."""
    sqlite = is_sqlite(store.engine)
    return None if sqlite else store.engine.url.render_as_string(hide_password=False)


def contents(store):
    """Every row of every table, in an order that does not depend on the kind of database."""
    with store.engine.connect() as connection:
        return {
            name: sorted(connection.execute(table.select()).all(), key=_by_key(table))
            for name, table in METADATA.tables.items()
        }


def execute(store, *statements):
    with store.engine.begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def tamper(store, *statements):
    """As the database's owner can: past the triggers that guard the audit log."""
    guards = ["audit_no_update", "audit_no_delete"]
    guards = guards if is_sqlite(store.engine) else ["audit_append_only ON audit_event"]
    execute(store, *(f"DROP TRIGGER IF EXISTS {guard}" for guard in guards), *statements)


def _by_key(table):
    return lambda row: [row._mapping[column] for column in table.primary_key]
