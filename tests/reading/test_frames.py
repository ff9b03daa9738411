"""Tables in memory."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tabscout
from tabscout.core.errors import ReadError
from tabscout.reading.batch import ColumnRequest
from tabscout.reading.frames import as_frame
from tabscout.reading.sources import rereadable
from tabscout.reading.table import open_table

NOON = datetime(2024, 7, 1, 12)
ZONED = pd.Series([NOON, None]).dt.tz_localize


@pytest.mark.parametrize(
    ("column", "dtype", "first"),
    [
        (pd.Series([1.5, np.nan]), pl.Float64, 1.5),
        (pd.Series([2**60 + 1, None], dtype="Int64"), pl.Int64, 2**60 + 1),
        (pd.Series([True, None], dtype="boolean"), pl.Boolean, True),
        (pd.Series([True, np.nan], dtype=object), pl.Boolean, True),
        (pd.Series(["NA", None]), pl.String, "NA"),
        (pd.Series(["a", pd.NA], dtype=object), pl.String, "a"),
        (pd.Series([Decimal("1.10"), None]), pl.Decimal, Decimal("1.10")),
        (pd.Series([date(2024, 1, 2), pd.NaT], dtype=object), pl.Date, date(2024, 1, 2)),
        (pd.Series([pd.Timestamp(NOON), None], dtype=object), pl.Datetime, NOON),
        (pd.Series([[1, 2], None]), pl.List, [1, 2]),
        (pd.Series([2**200, None], dtype=object), pl.String, str(2**200)),
        (pd.Series([1j, None], dtype=object), pl.String, "1j"),
        (pd.Series(pd.Categorical(["b", None], ["b", "a"])), pl.Enum(["b", "a"]), "b"),
        (pd.Series([3, None], dtype="category"), pl.Enum(["3"]), "3"),
        (pd.Series(pd.cut([1, 9], [0, 2])), pl.Enum(["(0, 2]"]), "(0, 2]"),
        (pd.Series([NOON, None], dtype="datetime64[s]"), pl.Datetime, NOON),
        (pd.Series([timedelta(hours=2), None], dtype="timedelta64[s]"), pl.Duration, timedelta(hours=2)),
        (pd.Series(["2020-03", None], dtype="period[M]"), pl.String, "2020-03"),
        (pd.Series([1.5, np.nan], dtype="Sparse[float]"), pl.Float64, 1.5),
        (ZONED("Europe/Prague"), pl.Datetime("us", "Europe/Prague"), datetime(2024, 7, 1, 10, tzinfo=UTC)),
        (ZONED(UTC), pl.Datetime("us", "UTC"), NOON.replace(tzinfo=UTC)),
        (
            ZONED(timezone(timedelta(hours=5.5))),
            pl.Datetime("us", "Asia/Kolkata"),
            datetime(2024, 7, 1, 6, 30, tzinfo=UTC),
        ),
    ],
)
def test_pandas_columns(column, dtype, first):
    read = next(open_table(pd.DataFrame({"x": column})).read(ColumnRequest()))["x"]
    assert (read.dtype, read.to_list()) == (dtype, [first, None])


def test_pandas_names():
    assert as_frame(pd.DataFrame([[1, 2, 3]], columns=[0, 1.5, 0])).columns == ["0", "1.5", "0_2"]
    assert as_frame(pd.DataFrame({("mass", "mean"): [1], ("n", ""): [2]})).columns == ["mass mean", "n"]


def test_a_pandas_index_is_kept_if_it_says_anything():
    frame = pd.DataFrame({"site": list("pqr"), "n": [1, 2, 3]})
    for source, names, index in [
        (frame[frame.n != 2], ("site", "n"), ()),
        (frame.set_index("site"), ("site", "n"), ("site",)),
        (frame.set_index("n", drop=False), ("n_index", "site", "n"), ("n_index",)),
        (frame.set_axis(list("abc")), ("index", "site", "n"), ("index",)),
    ]:
        table = open_table(source)
        assert (table.names, table.index_columns) == (names, index)


ROWS = [(1.5, "a"), (None, "b")]


@pytest.mark.parametrize(
    "table",
    [
        {"column_1": np.array([1.5, np.nan]), "column_2": pd.Series(["a", "b"])},
        np.array(ROWS, dtype=object),
        np.array([(1.5, "a"), (np.nan, "b")], dtype=[("column_1", ">f8"), ("column_2", "U1")]),
        ROWS,
        [{"column_1": 1.5, "column_2": "a"}, {"column_2": "b"}],
    ],
)
def test_arrays_dicts_and_rows(table):
    assert as_frame(table).equals(pl.DataFrame(ROWS, ["column_1", "column_2"], orient="row"))


def test_an_object_column_of_mixed_types_is_text():
    assert as_frame({"x": [1, "a", 2.5, None]})["x"].to_list() == ["1", "a", "2.5", None]


class Stream:
    """An Arrow stream that can be read only once."""

    def __init__(self, frame):
        self.frames = [frame]

    def __arrow_c_stream__(self, requested_schema=None):
        return self.frames.pop().__arrow_c_stream__(requested_schema)


def test_every_kind_gives_the_same_profile():
    columns = {"x": [number / 4 for number in range(40)], "y": ["a", "b"] * 20}
    expected = tabscout.profile(pl.DataFrame(columns)).columns
    dataset = tabscout.Dataset(rereadable(Stream(pl.DataFrame(columns))))
    for table in (columns, pd.DataFrame(columns), dataset):
        assert tabscout.profile(table).columns == expected
    assert open_table(dataset.source).slice(39, 1).row(0) == ("9.75", "b")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (None, "NoneType: it is not a table"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (sparse.eye(2), "sparse"),
        ({"a": [1], "b": [1, 2]}, "'b' has 2 values, and 'a' has 1"),
        ({"a": "text"}, "a sequence of values"),
        (["a.csv", 3], "neither all paths nor rows"),
        ({}, "no columns"),
    ],
)
def test_anything_else_is_refused(table, cause):
    with pytest.raises(ReadError, match=cause):
        open_table(table)
