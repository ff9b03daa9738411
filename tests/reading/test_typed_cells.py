"""In workbooks and SQLite, each cell has a type of its own."""

import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import date, datetime, time, timedelta

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabscout.core.errors import ReadError, Stopped
from tabscout.profiling.profile import profile_table
from tabscout.reading.batch import ColumnRequest
from tabscout.reading.cells import column_of
from tabscout.reading.kind_inference import count_cells, guess_parsing
from tabscout.reading.parsing import parse
from tabscout.reading.settings import Settings
from tabscout.reading.table import open_table


@pytest.fixture
def cases(fixtures):
    return fixtures / "cases" / "reading"


def values(source, **given):
    return profile_table(open_table(source, Settings(**given))).sample


def cells(source, **given):
    return pl.concat(open_table(source, Settings(**given)).read(ColumnRequest()))


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def database(path, rows):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"create table t ({', '.join(rows[0])})")
        connection.executemany(f"insert into t values ({', '.join('?' * len(rows[0]))})", rows[1:])
    return path


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_typed_numbers_have_no_decimal_mark(cases, decimal):
    sample = values(cases / "numbers_beside_commas.xlsx", decimal=decimal)
    assert (sample["weight"].min(), sample["weight"].max(), sample["size"][0]) == (1.001, 4.974, 1.5)


@pytest.mark.parametrize("save", [workbook, database])
@pytest.mark.parametrize("decimal", [None, ","])
def test_typed_numbers_among_text(tmp_path, save, decimal):
    rows = [
        ("commas", "gaps", "points", "code", "blank"),
        (1.001, 1.001, 1.001, "003", 1),
        ("2,5", "n/a", "2.5", 4, ""),
        (3.125, 3.125, 3.125, "012", 2.5),
        (4, 4, 4, 7, 3),
    ]
    assert values(save(tmp_path / "t", rows), decimal=decimal).to_dict(as_series=False) == {
        "commas": [1.001, 2.5, 3.125, 4],
        "gaps": [1.001, None, 3.125, 4],
        "points": [1.001, 2.5, 3.125, 4],
        "code": ["003", "4", "012", "7"],
        "blank": [1, None, 2.5, 3],
    }


@given(
    st.lists(st.floats(-1e9, 1e9) | st.integers(1000, 999_999).map(lambda n: n / 1000), min_size=1),
    st.sampled_from(["1,5", "1.5", "7", "1.234,5", "1,234.5", "n/a"]),
    st.sampled_from(".,"),
)
def test_no_text_changes_the_numbers_beside_it(numbers, text, decimal):
    column = column_of([*numbers, text], decimal)
    parsing = guess_parsing(count_cells(column), Settings(decimal=decimal), "numeric")
    assert parse(column.to_frame("x"), {"x": parsing})["x"].to_list()[:-1] == numbers


def test_merged_cells(cases):
    assert values(cases / "merged_cells.xlsx")["region"].unique_counts().to_list() == [10] * 4


def test_two_row_header(cases):
    names = ("Plot", "Spring Height", "Spring Mass", "Autumn Height", "Autumn Mass", "Result")
    assert open_table(cases / "two_row_header.xlsx").names == names


@pytest.mark.parametrize("beside", [None, "Printed 2024-05-01"])
def test_a_merged_title_note_and_total_are_no_rows(tmp_path, beside):
    body = [(date(2024, 1, day), "north" if day == 1 else None, day * 1.5, day) for day in range(1, 9)]
    rows = [("Rainfall by site", None, None, beside), ("day", "site", "rain", "n"), *body]
    rows += [("Total", None, 54, 36), ("Source: the gauges",)]
    read = cells(workbook(tmp_path / "t", rows, ["A1:C1", "B3:B10", "A12:D12"]))
    assert read.schema == {"day": pl.Date, "site": pl.String, "rain": pl.Float64, "n": pl.Int64}
    assert read["site"].to_list() == ["north"] * 8


def test_times_keep_their_types(cases):
    first = cells(cases / "times.xlsx").row(0)[:5]
    assert first == (date(2024, 1, 1), datetime(2024, 1, 1, 13, 5, 7), time(0, 30), timedelta(hours=20), True)
    assert values(cases / "times.xlsx").select("t", "dur").row(0) == (1800, 72000)


def test_times_of_mixed_types(tmp_path):
    rows = [
        ("when", "took", "seen", "wait"),
        (datetime(2024, 1, 1), time(1), date(2024, 1, 2), timedelta(hours=26)),
        (datetime(2024, 1, 1, 6), timedelta(hours=30), "2024-03-25", "n/a"),
    ]
    assert values(workbook(tmp_path / "t", rows)).rows() == [
        (datetime(2024, 1, 1), 3600, datetime(2024, 1, 2), 93600),
        (datetime(2024, 1, 1, 6), 108000, datetime(2024, 3, 25), None),
    ]


def test_a_table_without_row_ids(cases):
    table = open_table(cases / "without_rowid.db")
    assert (table.settings.sheet, profile_table(table).rows) == ("data", 500)


def test_a_type_that_shows_late(tmp_path):
    rows = [("n", "m"), *[(number, None) for number in range(1000)], (0.5, b"\xff")]
    assert cells(database(tmp_path / "t", rows)).row(-1) == (0.5, b"\xff")


def test_an_index_does_not_reorder_rows(tmp_path):
    path = database(tmp_path / "t", [("n", "m"), (2, "a" * 99), (1, "b" * 99)])
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("create index by_n on t (n)")
        connection.execute("create view v as select * from t")
    for sheet in "tv":
        assert next(open_table(path, Settings(sheet=sheet)).read(ColumnRequest(["n"])))["n"].to_list() == [
            2,
            1,
        ]


@pytest.mark.parametrize("files", [["t"], ["t", "t-wal"], ["t", "t-wal", "t-shm"]])
def test_wal_mode_changes_and_leaves_nothing(tmp_path, files):
    folder = tmp_path / "copy"
    folder.mkdir()
    with closing(sqlite3.connect(database(tmp_path / "t", [("n",), (1,)]), isolation_level=None)) as writer:
        writer.execute("pragma journal_mode = wal")
        writer.execute("insert into t values (2)")
        for name in files:
            shutil.copy(tmp_path / name, folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for mode in (0o555, 0o755):
        folder.chmod(mode)
        assert cells(folder / "t")["n"].to_list() == ([1, 2] if "t-wal" in files else [1])
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_text_in_another_encoding(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t")) as connection:
        connection.execute("create table t as select cast(? as text) as town", ["Nîmes".encode("cp1252")])
    with pytest.raises(ReadError, match="encoding="):
        cells(tmp_path / "t")
    assert cells(tmp_path / "t", encoding="cp1252").item() == "Nîmes"


def test_an_endless_view_can_be_stopped(tmp_path):
    def stop(step):
        raise Stopped

    with closing(sqlite3.connect(tmp_path / "t")) as connection:
        connection.execute(
            "create view v as with n(x) as (select 1 union all select x from n) select * from n"
        )
    before = set(threading.enumerate())
    with pytest.raises(Stopped):
        open_table(tmp_path / "t", progress=stop)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_views(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t")) as connection:
        connection.execute("create table empty (x)")
        connection.execute("create view broken as select * from gone")
        connection.execute("create view good as select 1.5 as x union all select 2")
    assert cells(tmp_path / "t")["x"].to_list() == [1.5, 2]
    with pytest.raises(ReadError, match=r"cannot read 'broken' .* no such table"):
        cells(tmp_path / "t", sheet="broken")
