"""A frozen backup's rows exactly as its release wrote them, read with none of the product's code."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).parent
RELEASES = ("0.1.0", "0.2.0")


def unpack(backup, file):
    """Write the SQLite file that the release was running on."""
    file.write_bytes(gzip.decompress(backup.read_bytes()))


def stored_values(file):
    """Return the bulky values, which `expected.json` does not repeat, in the shape that `shown` gives."""
    with closing(sqlite3.connect(file)) as database:

        def by_id(query):
            return {str(key): json.loads(value) for key, value in database.execute(query)}

        def job_results(kind):
            return by_id(f"SELECT id, result FROM job WHERE kind = '{kind}' AND status = 'done'")

        results = {str(key): {} for (key,) in database.execute("SELECT id FROM assessment")}
        findings = database.execute("SELECT assessment_id, method, result, withheld FROM finding")
        for assessment_id, method, result, withheld in findings:
            results[str(assessment_id)][method] = {"reason": withheld} if withheld else json.loads(result)
        return {
            "results": results,
            "cards": by_id("SELECT id, card FROM model_version"),
            "studies": job_results("study"),
            "comparisons": job_results("compare"),
            "monitoring": job_results("monitor"),
        }
