"""The manual points at files that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_path_and_link_leads_somewhere(page):
    text = page.read_text(encoding="utf-8")
    paths = re.findall(r"`((?:adcdss|benchmarks|db|pages|portal|tests)/[\w./]*)`", text)
    links = re.findall(r"\]\((?!https?:)([\w./-]+)", text)
    named = [*(ROOT / path for path in paths), *(page.parent / link for link in links)]
    assert [path for path in named if not path.exists()] == []
