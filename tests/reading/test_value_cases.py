"""Whole files whose values are easy to misread."""

from datetime import UTC, datetime

import polars as pl
import pytest

import tabscout


@pytest.fixture
def columns(fixtures):
    def columns(name):
        return {column.name: column for column in tabscout.profile(fixtures / "cases/reading" / name).columns}

    return columns


def test_na_among_regions_is_a_class(fixtures):
    about = tabscout.profile(fixtures / "cases/reading/na_is_a_class.csv").about
    assert (about.rows, about.classes, about.rows_without_class) == (90, 3, 0)


def test_debits_are_negative(columns):
    amount = columns("debit_credit.csv")["amount"]
    assert (amount.role, amount.minimum, amount.maximum) == ("feature", -893.29, 898.35)
    assert amount.mean == pytest.approx(176.3395, abs=1e-4)


def test_durations_are_seconds(columns):
    length = columns("durations.csv")["call_length"]
    assert (length.role, length.minimum, length.maximum) == ("feature", 112, 7196)


def test_decimal_codes_stay_as_written(columns):
    codes = "007.1 008.45 038.11 250.0 250.00 345.1 345.10 401.9"
    assert sorted(columns("decimal_codes.csv")["diagnosis"].commonest) == codes.split()


def test_births_are_not_in_the_future(columns):
    born = columns("two_digit_years.csv")["date_of_birth"]
    ends = [datetime.fromtimestamp(end, UTC).date().isoformat() for end in (born.minimum, born.maximum)]
    assert ends == ["1940-01-01", "1999-12-22"]
    assert "century" in born.notes[0]


@pytest.mark.parametrize(
    ("cells", "kind", "distinct"),
    [
        (["1.10", "1.1", "1.2"], "categorical", 3),
        (["1", "1.0", "2"], "categorical", 3),
        (["007", "7.5", "12"], "categorical", 3),
        (["NA", "null", "Europe"], "categorical", 3),
        ([*map(str, range(200)), "<5"], "categorical", 201),
        (["1.10", "2.25", "3.00"], "numeric", 3),
        (["1.0", "2.25", "NA"], "numeric", 2),
        (["2024-01-31", "2024-02-01", None], "datetime", 2),
    ],
)
def test_typed_strings_become_values_only_if_nothing_is_lost(cells, kind, distinct):
    column = tabscout.profile(pl.DataFrame({"x": cells, "y": "a"})).columns[0]
    assert (column.kind, column.distinct) == (kind, distinct)
