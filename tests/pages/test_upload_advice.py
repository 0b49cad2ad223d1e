"""The reader's remedies, as the controls of the page."""

from typing import get_args

from adcdss.cohorts.reading.advice import IN_FILES, Remedy
from portal.upload import cohort
from portal.upload.files import _CONTROLS


def test_every_remedy_is_worded_for_files_and_for_the_page():
    assert set(IN_FILES) == set(_CONTROLS) == set(get_args(Remedy))


def test_problems_name_controls_and_quote_cells_as_they_are(clinic, open_page):
    app = open_page(clinic.admin, "cohorts")
    file = b"id,date,sex,hippocampus\n1,03/04/2020,{key} means in the mapping,6.5"
    app.file_uploader[0].upload("a.csv", file).run()
    assert '"{key} means in the mapping" is not one of' in app.words
    assert "order of dates above" in app.words and "by 1000 under Match columns" in app.words
    assert "--dates" not in app.words and "[codes" not in app.words


def test_the_downloaded_problems_are_worded_as_on_the_page(clinic, open_page, monkeypatch):
    downloads = {}
    monkeypatch.setattr(
        cohort.st, "download_button", lambda label, data, *_, **__: downloads.update({label: data})
    )
    app = open_page(clinic.admin, "cohorts")
    app.file_uploader[0].upload("a.csv", b"id,date,mmse\n1,03/04/2020,28").run()
    assert b"order of dates above" in downloads["Download the problems"]
