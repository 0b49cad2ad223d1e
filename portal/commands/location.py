"""Where an installation's data is."""

import os
from pathlib import Path
from typing import Any

import click
import platformdirs


def data_dir_option(name: str = "adcdss") -> Any:
    return click.option(
        "--data-dir",
        type=click.Path(file_okay=False, path_type=Path),
        default=lambda: platformdirs.user_data_path(name, appauthor=False),
        help=f"The folder of the SQLite database. By default, {name} in your user data folder.",
    )


def database_url() -> str | None:
    """Return the URL of the database that takes the place of the SQLite file, if one is set."""
    return os.environ.get("ADCDSS_DATABASE_URL") or None
