import compileall
import gc
import os
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Compile the product once, or with PYTHONDONTWRITEBYTECODE set each server and job would do it again."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # also in the servers that tests start
    if not hasattr(config, "workerinput"):
        for package in ("adcdss", "db", "portal"):
            compileall.compile_dir(config.rootpath / package, quiet=1)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since a browser test spends a third of its time waiting."""
    return min(os.cpu_count() + 1, 8)


def pytest_collection_finish():
    threadpool_limits(1)
    # Streamlit collects garbage after every run of a page, and need not go through the imports each time.
    gc.collect()
    gc.freeze()


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture(scope="session")
def remembered_cards():
    """Many tests train on the same cohort, on each database. A seed fixes its card, so that is made once."""
    from adcdss.services.governance.unchecked import training_job

    cards, make = {}, training_job.held_out_card

    def held_out_card(kind, cohort, recipe, progress):
        key = kind, recipe, cohort.name, tuple(cohort.catalogue.values()), cohort.visits.to_csv()
        if key not in cards:
            cards[key] = make(kind, cohort, recipe, progress)
        return cards[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training_job, "held_out_card", held_out_card)
        yield


@pytest.fixture(scope="session")
def templates(tmp_path_factory, remembered_cards):
    """Gives the closed store of an empty clinic, or of one with all five methods live."""
    from tests.clinic import Clinic
    from tests.databases import new_store

    @cache
    def template(backend, trained):
        store = stores.enter_context(new_store(backend, tmp_path_factory.mktemp("template")))
        if trained:
            clinic = Clinic(store)
            clinic.train(clinic.cohort())
        store.engine.dispose()
        return store

    with ExitStack() as stores:
        yield template


def _clinic(backend, folder, template):
    from tests.clinic import Clinic
    from tests.databases import new_store

    with new_store(backend, folder, template) as store:
        # The template's versions are the same in every copy, and never change.
        store.cache.update({key: value for key, value in template.cache.items() if key[0] == "model"})
        yield Clinic(store)


@pytest.fixture
def clinic(backend, tmp_path, templates):
    """No patient, cohort or model."""
    yield from _clinic(backend, tmp_path / "clinic", templates(backend, False))


@pytest.fixture
def trained_clinic(backend, tmp_path, templates):
    """No patient; cohort 1 is synthetic, and every method has a live version from it."""
    yield from _clinic(backend, tmp_path / "trained", templates(backend, True))
