"""Reading and checking an ADNIMERGE layout, beside a bare pandas.read_csv that checks nothing."""

import io
from collections.abc import Iterator
from functools import partial

import pandas as pd
import pyarrow as pa

from adcdss.cohorts.reading.reader import Source, read_sources
from adcdss.cohorts.synthetic import as_adnimerge, synthesise
from adcdss.cohorts.writer import to_csv
from benchmarks.timing import Timing, peak_megabytes, seconds

VISITS = 16_000


def run() -> Iterator[Timing]:
    table = as_adnimerge(synthesise(VISITS // 3, seed=1).visits).drop(columns="synthetic").head(VISITS)
    for copies in (1, 10):
        rows = pd.concat(table.assign(RID=table["RID"] + n * VISITS) for n in range(copies))
        data = to_csv(rows).encode()
        read = partial(read_sources, [Source("ADNIMERGE.csv", data)])
        ours = seconds(read, repeats=3)
        bare = seconds(lambda data=data: pd.read_csv(io.BytesIO(data), low_memory=False), repeats=3)
        # Arrow allocates outside Python's sight. Its peak never falls, so the smaller file comes first.
        memory = peak_megabytes(read) + pa.default_memory_pool().max_memory() / 1e6
        size = f"{len(rows):,} visits, {rows.shape[1]} columns"
        yield Timing(
            "Read and check ADNIMERGE", size, ours, "pandas.read_csv", bare, remark=f"{memory:.0f} MB"
        )
