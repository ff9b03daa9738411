"""Every format and encoding gives the table that its plain CSV gives."""

import bz2
import gzip
import io
import lzma
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

from tabscout.core.errors import ReadError, TabscoutError
from tabscout.profiling.profile import profile_table
from tabscout.reading import encoding
from tabscout.reading.inputs import zstd
from tabscout.reading.preview import preview
from tabscout.reading.settings import Settings
from tabscout.reading.sources import fingerprint, is_table
from tabscout.reading.table import open_table

FRAME = pl.DataFrame(
    {
        "^mass$": [1.5, None, 3.25, 4.0] * 5,
        "count": range(20),
        "seen": [date(2024, 1, day) for day in range(1, 21)],
        "stone": ["flint", "slate", None, "chalk"] * 5,
    }
)
CSV = FRAME.write_csv().encode()


def saved(method):
    file = io.BytesIO()
    getattr(FRAME, method)(file)
    return file.getvalue()


def zipped(*contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._0.csv", "junk")
        for index, content in enumerate(contents):
            archive.writestr(f"{index}.csv", content)
    return file.getvalue()


def columns(source, **given):
    """The columns' profiles, without how the source spells its dates."""
    found = profile_table(open_table(source, Settings(**given))).columns
    return [replace(column, parsing=replace(column.parsing, date_formats=())) for column in found]


CONTENTS = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": zstd.compress(CSV),
    "zip": zipped(CSV),
    "parquet": saved("write_parquet"),
    "packed parquet": gzip.compress(saved("write_parquet")),
    "arrow": saved("write_ipc"),
    "arrow stream": saved("write_ipc_stream"),
    "json lines": saved("write_ndjson"),
}


@pytest.mark.parametrize("format", CONTENTS)
def test_formats_are_known_by_content(write, format):
    path = write(CONTENTS[format], "table[1]")
    assert columns(path) == columns(write(CSV))
    assert preview(path).kinds == ("numeric", "numeric", "datetime", "categorical")
    assert open_table(path).slice(18, 5)["stone"].to_list() == [None, "chalk"]


@pytest.mark.parametrize("format", sorted(CONTENTS.keys() - {"json lines"}))
def test_a_file_cut_short_is_refused(write, format):
    with pytest.raises(ReadError, match=r"damaged|unpack"):
        columns(write(CONTENTS[format][:-30]))


def test_frames(write):
    assert columns(FRAME) == columns(FRAME.lazy()) == columns(write(CSV))


def test_unusual_types_of_a_frame():
    frame = pl.DataFrame(
        {
            "code": pl.Series(["1", "2"], dtype=pl.Categorical),
            "single": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "exact": [Decimal("1.25"), Decimal("2.5")],
            "span": [timedelta(minutes=1), None],
            "zoned": pl.Series([datetime(2024, 1, 1, 12)] * 2).dt.replace_time_zone("Europe/Prague"),
            "flag": [True, False],
            "list": [[1, 2], []],
            "nothing": [None, None],
        }
    )
    first = profile_table(open_table(frame)).sample.row(0)
    assert first == ("1", 0.1, 1.25, 60, datetime(2024, 1, 1, 12), "true", "[1, 2]", None)


def test_json_lines_with_late_nested_and_broken_parts(write):
    table = open_table(write('{"a": 1}\n{"a": 2.5, "b": {"c": true}}\n{"a": oops\n{"a": "?"}\n'))
    found = profile_table(table)
    assert found.sample.to_dict(as_series=False) == {"a": [1, 2.5, None], "b.c": [None, "true", None]}
    assert [(entry.line, entry.reason) for entry in found.set_aside] == [(3, "not a JSON object")]


ARFF = """% Stones
@RELATION stones
@attribute 'dry mass' REAL
@attribute grade {1, 2,
  3}
@attribute seen date "dd/MM/yyyy"
@attribute land {NA,'a, b', 'it\\'s'}
@data
1.5, 2, 01/02/2024, 'a, b' % weighed twice
?,3,?,'it\\'s',{5}
{0 7, 3 'a, b'}
{1 2}
"""


def test_arff_keeps_its_declared_kinds(write):
    found = profile_table(open_table(write(ARFF)))
    assert [column.kind for column in found.columns] == ["numeric", "categorical", "datetime", "categorical"]
    assert found.sample.to_dict(as_series=False) == {
        "dry mass": [1.5, None, 7, 0],
        "grade": ["2", "3", "1", "2"],
        "seen": [datetime(2024, 2, 1), None, datetime(1970, 1, 1), datetime(1970, 1, 1)],
        "land": ["a, b", "it's", "a, b", "NA"],
    }


def test_workbooks(fixtures):
    path = fixtures / "workbooks" / "pumps.xlsx"
    found = profile_table(open_table(path))
    assert (found.settings.sheet, found.rows) == ("Tests", 8)
    assert found.sample.row(3) == (datetime(2024, 3, 4), 1e-12, "003", "false", "fail")
    assert [entry.line for entry in found.set_aside if entry.reason != "blank"] == [2, 13, 15]
    assert preview(path).guesses["sheet"].alternatives == ("About", "Sites")
    assert columns(path, sheet="Sites")[1].mean == columns(path, sheet="3")[1].mean == 4
    assert columns(fixtures / "workbooks" / "sites.ods")[1].mean == 2.75
    with pytest.raises(TabscoutError, match="Did you mean 'Sites'"):
        columns(path, sheet="site")


def test_sqlite(tmp_path, write):
    path = tmp_path / "a b?.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("create table small (x)")
        database.execute('create table "odd "" name" ("^mass$", count, seen, stone)')
        database.executemany(
            'insert into "odd "" name" values (?, ?, ?, ?)',
            [(a, b, str(c), d) for a, b, c, d in FRAME.rows()],
        )
        before = path.read_bytes()
        assert columns(path) == columns(write(CSV))
        assert open_table(path, Settings(sheet="small")).names == ("x",)
        assert path.read_bytes() == before


def test_several_files_in_natural_order(write, tmp_path):
    write(FRAME[:7].write_csv(), "part2.csv")
    write(gzip.compress(FRAME[7:, ::-1].write_csv(separator=";").encode()), "part10.csv")
    assert profile_table(open_table(tmp_path / "part*.csv")).sample.equals(
        profile_table(open_table(FRAME)).sample
    )
    write("a,b\n1,2\n", "part11.csv")
    with pytest.raises(ReadError, match=r"part11\.csv and .*part2\.csv have different columns"):
        open_table(tmp_path / "part*.csv")


def test_standard_input_is_read_twice_and_leaves_no_copy_when_killed(home):
    script = """import os, signal
from tabscout.reading.preview import preview
print(len(preview("-").rows), len(preview("-").rows), flush=True)
os.kill(os.getpid(), signal.SIGKILL)"""
    done = subprocess.run([sys.executable, "-c", script], input=gzip.compress(CSV), capture_output=True)
    assert done.stdout == b"20 20\n"
    assert list((home / "cache").iterdir()) == []


def test_the_preview_imports_nothing_slow(write):
    script = (
        "import sys; from tabscout.reading.preview import preview; preview(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, write(CSV)], text=True).split()
    assert not {"polars", "numpy", "chardet"} & set(loaded)


TOWNS = {
    "cp1250": ["Plzeň", "České Budějovice", "Žďár nad Sázavou", "Třebíč", "Šumperk"],
    "cp1252": ["Besançon", "Orléans", "Nîmes", "Châteauroux", "Mâcon près d’Évry"],
    "cp1251": ["Москва", "Новосибирск", "Екатеринбург", "Казань", "Самара"],
    "iso8859-7": ["Αθήνα", "Θεσσαλονίκη", "Πάτρα", "Ηράκλειο", "Λάρισα"],
    "cp932": ["東京都", "さいたま市", "大阪府", "つくば市", "北海道"],
    **{
        name: ["Plzeň", "東京", "Αθήνα", "Nîmes", "Oslo"]
        for name in ("utf-16", "utf-16-be", "utf-32", "utf-8-sig")
    },
}


@pytest.mark.parametrize("name", TOWNS)
def test_encodings(write, name):
    text = "size,town\n" + "".join(f"{size},{town}\n" for size, town in enumerate(TOWNS[name]))
    path = write(text.encode(name))
    assert open_table(path).slice(0, 5).to_dict()["town"].to_list() == TOWNS[name]
    assert preview(path).non_ascii_lines[0] == (2, f"0,{TOWNS[name][0]}")


def test_an_encoding_that_shows_late_is_detected_and_named(profile, monkeypatch, small_blocks):
    monkeypatch.setattr(encoding, "HEAD_BYTES", 1000)
    found = profile(
        ("size,town\n" + "1,Brno\n" * 500 + "".join(f"2,{town}\n" for town in TOWNS["cp1250"])).encode(
            "cp1250"
        )
    )
    assert (found.settings.encoding, found.columns[1].counts["Třebíč"]) == ("cp1250", 1)
    assert "line 502 has 'Plzeň'" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "bad"), [("utf-8", b"\xff"), ("cp1250", b"\x81"), ("utf-16-le", b"\x00\xdc")]
)
def test_a_bad_byte_is_reported_with_its_line(profile, small_blocks, name, bad):
    rows = "1,Plzeň\n2,Třebíč\n".encode(name) * 400
    with pytest.raises(ReadError, match="line 802: the byte"):
        profile("size,town\n".encode(name) + rows + bad + rows, encoding=None if name == "utf-8" else name)


def test_a_changed_file_is_never_taken_for_the_old_one(write):
    path = write("a,b\n1,2\n")
    table = open_table(path)
    assert table.fingerprint == fingerprint(path) != fingerprint(path, Settings(max_rows=1))
    write("a,b\n1,3\n")
    assert table.fingerprint != fingerprint(path)
    with pytest.raises(ReadError, match="has changed"):
        profile_table(table)


def test_tables_are_listed_by_suffix(tmp_path):
    names = ["a.CSV", "a.tsv.gz", "a.zip", "a.tar.gz", "a.tgz", "a.png.tar", "a.png"]
    assert [is_table(tmp_path / name) for name in names] == [True] * 5 + [False] * 2
