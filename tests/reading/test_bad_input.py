"""What cannot be read gets a message with the cause, and a long read can be stopped."""

import gzip
import io
import random
import sqlite3
import zipfile
from contextlib import closing

import polars as pl
import pytest

from tabscout.core.errors import LimitError, ReadError, Stopped, TabscoutError
from tabscout.profiling.profile import profile_table
from tabscout.reading import database, delimited, inputs, table_layout, text_head
from tabscout.reading.preview import preview
from tabscout.reading.settings import Settings
from tabscout.reading.table import open_table

TEXT = "a,b\n" + "1,2\n" * 2000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n\r\n", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b", "no rows"),
        (random.Random(0).randbytes(5000), "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100), "binary"),
        (b"SQLite format 3\0" + b"\1" * 200, "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook"),
        (b"@relation r\n@attribute a relational\n@data\n", "line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_content(profile, content, cause):
    with pytest.raises(ReadError, match=cause):
        profile(content)


def test_paths_that_are_not_tables(write, tmp_path):
    write(TEXT, "loans.csv")
    with pytest.raises(ReadError, match=r"no file .*Did you mean .*loans\.csv"):
        preview(tmp_path / "loan.csv")
    with pytest.raises(ReadError, match="is a folder"):
        open_table(tmp_path)
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.csv", TEXT)
        archive.writestr("b.csv", TEXT)
    with pytest.raises(ReadError, match="holds 2 files"):
        open_table(tmp_path / "two.zip")


@pytest.mark.parametrize(
    "given",
    [
        {"encoding": "klingon"},
        {"encoding": "utf-16"},
        {"separator": ""},
        {"quote": "ab"},
        {"decimal": ";"},
        {"skip_rows": 9999},
    ],
)
def test_settings_that_cannot_work(write, given):
    with pytest.raises(TabscoutError):
        preview(write(TEXT), Settings(**given))


def test_a_locked_database(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as writer:
        writer.executescript("create table t (x); begin exclusive")
        with pytest.raises(ReadError, match="locked"):
            open_table(tmp_path / "a.db")


def test_limits(profile, monkeypatch, small_blocks):
    for module in (text_head, delimited):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 5000)
    with pytest.raises(LimitError, match="line 2,002: the line is longer"):
        profile(TEXT + "x" * 9000 + "\n1,2\n")
    with pytest.raises(LimitError, match="line 1: the line is longer"):
        profile("x" * 100_000)
    monkeypatch.setattr(table_layout, "MAX_COLUMNS", 2)
    with pytest.raises(LimitError, match="3 columns"):
        profile("a,b,c\n1,2,3\n")
    monkeypatch.setattr(inputs, "MAX_DECOMPRESSED_BYTES", 4000)
    with pytest.raises(LimitError, match="unpacks"):
        profile(gzip.compress(TEXT.encode()))


def test_progress_counts_bytes_and_can_stop_the_pass(write, small_blocks):
    table, steps = open_table(write(TEXT)), []
    profile_table(table, progress=steps.append)
    assert (steps[-1].done, steps[-1].total, steps[-1].unit) == (len(TEXT), len(TEXT), "bytes")

    def stop_halfway(step):
        if step.done > len(TEXT) / 2:
            raise Stopped

    with pytest.raises(Stopped):
        profile_table(table, progress=stop_halfway)
    assert profile_table(table).rows == 2000


def test_a_parquet_file_that_lacks_its_last_rows_is_not_taken_for_a_shorter_one(write):
    pl.DataFrame({"x": range(20_000)}).write_parquet(file := io.BytesIO(), row_group_size=2000)
    whole = file.getvalue()
    footer = int.from_bytes(whole[-8:-4], "little") + 8
    with pytest.raises(ReadError, match="damaged or cut short"):
        profile_table(open_table(write(whole[: len(whole) // 10] + whole[-footer:], "cut.parquet")))
