"""Real cohorts belong to others, so they are read from a folder beside the checkout."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


def reference_files(name):
    """The CSV and the mapping of a reference cohort. Skips the test where they are absent."""
    if not (DATA / name).is_dir():
        pytest.skip(f"the {name} cohort is not in ../shared/data")
    return DATA / name / f"{name}.csv", DATA / name / "mapping.toml"


def reference_cohort(name):
    from adcdss.cohorts.reading.reader import read_paths

    table, mapping = reference_files(name)
    return read_paths([table], mapping).cohort
