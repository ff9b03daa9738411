import csv
import io
from datetime import datetime

import polars as pl
import pytest
from scipy.io import arff

from tabscout.core.errors import Stopped, StoreError
from tabscout.preparing.writer import FORMATS, write_table
from tabscout.reading.parsing import Parsing
from tabscout.reading.settings import Settings

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=cmd", "-x"]
HARMLESS = ["-5", "+3.5", "-1e-7", "-1,234.50", "-$5", "-12%", "-", "+", "--", "-inf", "a=b", "x@y.org"]


def test_formulas_are_escaped_and_counted_but_numbers_and_signs_are_not():
    stream = io.BytesIO()
    written = write_table([pl.DataFrame({"=name": FORMULAS + HARMLESS})], stream)
    cells = [row[0] for row in csv.reader(io.StringIO(stream.getvalue().decode()))]
    assert cells == ["'=name", *(f"'{cell}" for cell in FORMULAS), *HARMLESS]
    assert (written.rows, written.escaped) == (18, 7)


def test_a_decimal_comma_is_kept(tmp_path):
    write_table([pl.DataFrame({"a": ["1,5"], "b": [2.5]})], tmp_path / "t.csv", like=Settings(decimal=","))
    assert (tmp_path / "t.csv").read_text() == "a;b\n1,5;2,5\n"


def test_parquet_is_typed_and_counts_what_it_cannot_hold(tmp_path):
    batches = [
        pl.DataFrame({"^n$": ["1.5", "NA"], "t": ["=x", None]}),
        pl.DataFrame({"^n$": ["oops"], "t": ["y"]}),
    ]
    written = write_table(batches, tmp_path / "t.parquet", parsings={"^n$": Parsing("numeric", ("NA",))})
    assert pl.read_parquet(tmp_path / "t.parquet").rows() == [(1.5, "=x"), (None, None), (None, "y")]
    assert written.unreadable == 1


def test_arff_lists_the_labels_of_every_batch(tmp_path):
    day = datetime(2024, 2, 29)
    batches = [
        pl.DataFrame({"a b": [label], "n": pl.Series([n], dtype=float), "d": [day]})
        for label, n in (("x, y", 1.5), ("z", None))
    ]
    write_table(batches, tmp_path / "t.arff")
    rows, header = arff.loadarff(tmp_path / "t.arff")
    assert header["a b"] == ("nominal", ("x, y", "z"))
    assert rows["n"][0] == 1.5
    assert str(rows["d"][1]).startswith("2024-02-29")


@pytest.mark.parametrize("ending", FORMATS)
def test_stopping_leaves_the_old_file(tmp_path, ending):
    def batches():
        yield from [pl.DataFrame({"a": [1]})] * 3
        raise Stopped

    path = tmp_path / f"t{ending}"
    path.write_text("old")
    with pytest.raises(Stopped):
        write_table(batches(), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(StoreError, match=r"\.parquet"):
        write_table([], tmp_path / "t.xlsx")
