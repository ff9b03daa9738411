"""Parquet, Arrow, partitioned folders and the files of SPSS, Stata and SAS keep their types."""

import gzip
import subprocess
import sys
from collections import Counter
from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pyreadstat
import pytest

import tabscout
from tabscout.core.errors import ReadError
from tabscout.profiling.profile import profile_table
from tabscout.reading import stat_packages
from tabscout.reading.batch import ColumnRequest
from tabscout.reading.preview import preview
from tabscout.reading.settings import Settings
from tabscout.reading.sources import is_folder_of_tables, tables_in
from tabscout.reading.structs import nest
from tabscout.reading.table import open_table
from tabscout.reading.typed_cells import as_text


@pytest.fixture
def cases(fixtures):
    return fixtures / "cases" / "reading"


def profiled(source, **given):
    found = profile_table(open_table(source, Settings(**given)))
    return found.rows, {column.name: column for column in found.columns}


def cells(source, **given):
    return pl.concat(open_table(source, Settings(**given)).read(ColumnRequest()))


def test_typed_columns_are_not_guessed_at(cases):
    _, columns = profiled(cases / "types.parquet")
    assert {"1.10", "1.1"} <= set(columns["strcode"].counts)
    assert "NA" in columns["strna"].counts
    assert "red" in columns["bin"].counts
    assert (columns["valid_to"].kind, columns["valid_to"].missing) == ("datetime", 0)
    assert columns["st.a"].kind == columns["st.b"].kind == "numeric"


@pytest.mark.parametrize(
    ("name", "first"),
    [("uuid", "23649972-7bd3-4084-861f-fb792878bf28"), ("period", "2020-01"), ("offset_zone", "+05:30")],
)
def test_one_odd_column(cases, name, first, capfd):
    path = cases / f"{name}.parquet"
    assert profiled(path)[0] == 30
    assert preview(path).rows[0][0].endswith(first)
    assert capfd.readouterr().err == ""


def test_a_time_of_day_is_a_quantity(cases):
    path = cases / "clock_times.parquet"
    latest = pl.read_parquet(path)["opened"].max()
    assert profiled(path)[1]["opened"].maximum == 3600 * latest.hour + 60 * latest.minute + latest.second
    assert not [found for found in tabscout.profile(path).findings if "opened" in found.columns]


def test_weekdays_are_local(cases):
    sample = profile_table(open_table(cases / "prague_weekends.parquet")).sample
    weekdays = Counter(sample.filter(pl.col("cls") == "weekend")["d"].dt.weekday())
    assert weekdays.most_common(2) == [(7, 36), (6, 35)]


SPELLED = {
    "offset": "2001-09-09 07:16:40+05:30",
    "odd_offset": "2001-09-09 00:29:40",
    "badzone": "2001-09-09 01:46:40+00:00",
    "far": "+42119-12-31 00:00:00",
    "maxts": "infinity",
    "map": '{"b": 2, "c": 3}',
    "dict_int": "2",
    "dec256": None,
    "null": None,
    "fsl": "[3.0, 4.0]",
    "fsb": "ff0001",
    "liststruct": "[]",
    "bool8": "false",
    "json": "{}",
    "interval": "(1, 2]",
    "period": "2020Q2",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
}


@pytest.mark.parametrize("name", ["odd_types.parquet", "odd_types.arrow"])
def test_many_odd_columns(fixtures, name):
    table = open_table(fixtures / "typed" / name)
    shown = table.slice(0, 3)
    assert {name: shown[name][1] for name in SPELLED} == SPELLED
    assert shown["f16"][0] == "0.1"
    assert profile_table(table).rows == 3
    assert "'dec256' has a type that polars cannot read" in table.notes[0]


@pytest.mark.parametrize("frequency", ["Y", "Q-MAR", "M", "2M", "D", "min", "s", "W", "W-TUE"])
def test_periods_are_spelled_as_pandas_does(frequency):
    periods = pd.period_range("1969-11-30", periods=40, freq=frequency)
    dtype = pl.Extension("pandas.period", pl.Int64, f'{{"freq": "{periods.freqstr}"}}')
    column = pl.Series([period.ordinal for period in periods]).ext.to(dtype)
    assert as_text(column).to_list() == [str(period).partition("/")[0] for period in periods]


def test_int96_times_reach_the_year_9999_and_nanoseconds_stay(fixtures, tmp_path):
    assert cells(fixtures / "typed" / "int96.parquet")["x"][0] == datetime(9999, 12, 31)
    exact = pl.DataFrame({"x": pl.Series([1, 2]).cast(pl.Datetime("ns"))})
    exact.write_parquet(tmp_path / "exact")
    assert cells(tmp_path / "exact").equals(exact)


def test_structs_are_flattened_whatever_their_names():
    frame = pl.DataFrame({"s": [{"*": 1, "t": {"^u$": "a"}}, None], "s.*": [5, 6]})
    assert cells(frame).to_dict(as_series=False) == {
        "s.*": [1, None],
        "s.t.^u$": ["a", None],
        "s.*_2": [5, 6],
    }


@pytest.mark.parametrize("last", [None, {"*": None, "t": None}, {"*": None, "t": {"^u$": None}}])
def test_structs_can_be_put_back(last):
    frame = pl.DataFrame({"n": [5, 6], "s": [{"*": 1, "t": {"^u$": "a"}}, last], "m": [7, 8]})
    nestings = open_table(frame).nestings()
    assert nest(cells(frame), nestings).to_dicts() == frame.to_dicts()
    assert nest(cells(frame).drop("s.*"), nestings).columns == ["n", "s.t.^u$", "m"]


def test_a_panic_in_polars_stays_off_the_terminal(tmp_path):
    path = tmp_path / "damaged.arrow"
    pl.DataFrame({"first": [1, 2], "other": [3, 4]}).write_ipc(path)
    path.write_bytes(path.read_bytes().replace(b"other", b"first"))
    command = [sys.executable, "-c", "from tabscout_tui.commands.main import main; main()", "profile", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: {path} is damaged")
    assert "panicked" not in done.stderr


@pytest.mark.parametrize("pattern", ["", "*", "*/*.parquet", "**"])
def test_hive_partitions(cases, pattern):
    rows, columns = profiled(cases / "hive" / pattern)
    parts = {path.parent.name[6:]: pl.read_parquet(path).height for path in cases.glob("hive/*/*")}
    assert (rows, dict(columns["churn"].counts)) == (200, parts)


def test_one_part_by_its_name_is_only_a_file(cases):
    assert "churn" not in open_table(cases / "hive" / "churn=no" / "part-0.parquet").names


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content) if isinstance(content, str) else content.write_parquet(path)


def test_partitions_as_spark_writes_them(tmp_path):
    folder = tmp_path / "sales"
    put(folder / "year=2024/town=New%20York/000000_0", pl.DataFrame({"n": [1]}, {"n": pl.Int32}))
    put(folder / "year=2024/town=NA/a.parquet", pl.DataFrame({"n": [2**40]}))
    put(folder / "year=2025/town=__HIVE_DEFAULT_PARTITION__/a.parquet", pl.DataFrame({"n": [None]}))
    for junk in ("_SUCCESS", "year=2024/town=NA/.a.parquet.crc", "_temporary/0/a.parquet"):
        put(folder / junk, "junk")
    put(folder / "year=2024/town=NA/empty.parquet", "")
    assert cells(folder).rows() == [(2**40, 2024, "NA"), (1, 2024, "New York"), (None, 2025, None)]
    assert pl.concat(open_table(folder).read(ColumnRequest(["year"])))["year"].to_list() == [2024, 2024, 2025]
    assert tables_in(tmp_path) == [folder]
    assert not is_folder_of_tables(folder)
    put(folder / "other.csv", "a\n1\n")
    assert is_folder_of_tables(folder)


def test_a_delta_table_is_not_taken_for_its_files(tmp_path):
    put(tmp_path / "t/k=1/a.parquet", pl.DataFrame({"n": [1]}))
    put(tmp_path / "t/_delta_log/0.json", "{}")
    with pytest.raises(ReadError, match="Delta Lake"):
        open_table(tmp_path / "t")


def test_parquet_beside_csv(tmp_path):
    put(
        tmp_path / "t/month=01/a.parquet", pl.DataFrame({"mass": [1.001, 2.5], "day": [date(2024, 1, 2)] * 2})
    )
    put(tmp_path / "t/month=02/a.csv", "mass;day\n3,5;2024-02-03\n4,25;2024-02-04\n")
    sample = profile_table(open_table(tmp_path / "t")).sample
    assert sample["mass"].to_list() == [1.001, 2.5, 3.5, 4.25]
    assert sample["day"].dt.day().to_list() == [2, 2, 3, 4]
    assert sample["month"].to_list() == ["01", "01", "02", "02"]


def test_polls(cases):
    rows, columns = profiled(cases / "poll.sav")
    assert (rows, columns["age"].missing) == (50, 5)
    assert profiled(cases / "poll.dta")[0] == 50


SURVEY = pl.DataFrame(
    {
        "vote": [1.0, 2.0, 3.0, None, 1.0],
        "trust": [1.0, 5.0, 1.0, 5.0, 3.0],
        "mass": [1.0, 2.0, None, None, 2.5],
        "code": ["1.10", "1.1", "NA", "x", "y"],
        "day": [None, None, date(2024, 2, 29), date(1950, 1, 2), None],
        "hour": [time(9, 30)] * 5,
    }
)
LABELS = {"vote": {1: "yes", 2: "no", 3: "no"}, "trust": {1: "low", 5: "high"}}


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (pyreadstat.write_sav, {"variable_value_labels": LABELS}),
        (pyreadstat.write_sav, {"variable_value_labels": LABELS, "compress": True}),
        (pyreadstat.write_dta, {"variable_value_labels": LABELS}),
        (pyreadstat.write_dta, {"variable_value_labels": LABELS, "version": 10}),
        (pyreadstat.write_sas7bdat, {}),
        (pyreadstat.write_xport, {}),
    ],
)
def test_stat_packages_in_chunks(tmp_path, monkeypatch, write, options):
    monkeypatch.setattr(stat_packages, "CHUNK_CELLS", 2 * SURVEY.width)
    path = tmp_path / "survey"
    write(SURVEY, str(path), **options)
    read = cells(path)
    assert read["vote"].to_list() == (
        ["yes", "no (2)", "no (3)", None, "yes"] if options else [1, 2, 3, None, 1]
    )
    assert read.drop("vote").rows() == SURVEY.drop("vote").rows()
    assert (read["trust"].dtype, read["mass"].dtype) == (pl.Int64, pl.Float64)
    assert cells(path, max_rows=3).height == 3
    content = path.read_bytes()
    path.write_bytes(gzip.compress(content))
    assert cells(path).equals(read)
    path.write_bytes(content[:200])
    with pytest.raises(ReadError, match=r"damaged|no columns"):
        cells(path)


def test_a_portable_spss_file(tmp_path):
    pyreadstat.write_por(
        pl.DataFrame({"AGE": [30.0, 41.5], "TOWN": ["Oslo", "Rio"]}), str(tmp_path / "a.por")
    )
    assert cells(tmp_path / "a.por").rows() == [(30, "Oslo"), (41.5, "Rio")]
