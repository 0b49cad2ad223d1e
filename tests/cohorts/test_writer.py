import pandas as pd

from adcdss.cohorts.writer import problems_csv, template_csv, to_spreadsheet_csv
from adcdss.domain.errors import Problem
from tests.cohorts.reading.sources import read


def test_downloads_carry_no_formula():
    table = pd.DataFrame({"=a": ["=1+1", "@x", " +1", "-4", None], "n": [-1.5, 2, None, 0, 1]})
    lines = to_spreadsheet_csv(table).decode("utf-8-sig").splitlines()
    assert lines == ["'=a,n", "'=1+1,-1.5", "'@x,2", "' +1,", "-4,0", ",1"]


def test_problems_download_with_their_places():
    lines = problems_csv([Problem("bad", "=f.csv", 3, "mmse"), Problem("worse")]).decode().splitlines()
    assert lines[1:] == ["'=f.csv,3,mmse,bad", ",,,worse"]


def test_every_column_of_the_template_is_read():
    headers = template_csv().strip().split(",")
    parsed = read(template_csv() + ",".join({"person_id": "1", "mmse": "28"}.get(h, "") for h in headers))
    assert set(parsed.cohort.visits) == {*headers, "years"}
