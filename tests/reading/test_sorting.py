import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabscout.reading import sorting


@given(st.integers(0, 10**6), st.integers(0, 600), st.integers(1, 700), st.booleans())
def test_runs_on_disk_merge_into_the_first_rows_in_order(seed, rows, limit, is_limit_known):
    keys = np.random.default_rng(seed).integers(20, size=rows)
    table = pl.DataFrame({"key": keys}).with_row_index("row").with_columns(text=pl.col("row").cast(str))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "RUN_BYTES", 2500)
        patch.setattr(sorting, "BLOCK_BYTES", 300)
        sorter = sorting.ExternalSorter(["key", "row"], limit if is_limit_known else None)
        for start in range(0, rows + 1, 50):
            sorter.add(table[start : start + 50])
        assert pl.concat(sorter.batches(limit)).rows() == sorted(table.rows(), key=lambda row: row[1])[:limit]
