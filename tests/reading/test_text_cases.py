"""Text files as other programs export them give the right values with no options."""

from pathlib import Path

import polars as pl
import pytest

from tabscout.profiling.profile import profile_table
from tabscout.reading.preview import preview
from tabscout.reading.table import open_table

CASES = Path(__file__).parents[2] / "fixtures" / "cases" / "reading"


def columns(path):
    return {column.name: column for column in profile_table(open_table(path)).columns}


def read(path):
    """A table's names and trimmed cells, which its preview and its stored settings must give too."""

    def cells(table):
        rows = pl.concat(table.text_batches()).fill_null("").rows()
        return table.names, [tuple(cell.strip() for cell in row) for row in rows]

    table, shown = open_table(path), preview(path, rows=2000)
    found = cells(table)
    assert cells(open_table(path, table.settings)) == found
    assert (shown.names, [tuple(cell.strip() for cell in row) for row in shown.rows]) == found
    return found


def test_a_survey_with_three_header_rows():
    names, rows = read(CASES / "three_header_rows.csv")
    assert (names[-1], len(rows)) == ("Q3", 60)
    found = columns(CASES / "three_header_rows.csv")
    assert found["Q3"].distinct == 2
    assert not any(column.missing for column in found.values())


PLOTS = "".join(f"P{n},{n}.5,{n + 30},{n * 2}.5,{n + 40},{('good', 'poor')[n % 2]}\n" for n in range(12))
SEASONS = ("Plot", "Spring Height", "Spring Mass", "Autumn Height", "Autumn Mass", "Result")


@pytest.mark.parametrize("title", ["", "Field trial,,,,,\n", "Trial,Trial,Trial,Trial,Trial,Trial\n"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Plot,Spring,,Autumn,,Result\n,Height,Mass,Height,Mass,\n", SEASONS),
        ("Plot,Spring,Spring,Autumn,Autumn,Result\nPlot,Height,Mass,Height,Mass,Result\n", SEASONS),
        (",Spring,Spring,Autumn,Autumn,Result\n,Height,Mass,Height,Mass,\nPlot,,,,,\n", SEASONS),
        (
            "Plot,Height,,Mass,,Result\n,2023,2024,2023,2024,\n",
            ("Plot", "Height 2023", "Height 2024", "Mass 2023", "Mass 2024", "Result"),
        ),
        (
            "Plot,Crop,,,,Result\n,Spring,,Autumn,,\n,Height,Mass,Height,Mass,\n",
            ("Plot", *(f"Crop {name}" for name in SEASONS[1:5]), "Result"),
        ),
        (",Spring,,Autumn,,\nPlot,Height,Mass,Height,Mass,Result\n", SEASONS),
        ("Plot,a,b,c,d,Result\n,cm,g,cm,g,\n", ("Plot", "a", "b", "c", "d", "Result")),
        ("Site:,Old quarry,,,,\nPlot,a,b,c,d,Result\n", ("Plot", "a", "b", "c", "d", "Result")),
    ],
)
def test_names_that_span_columns_join_the_names_under_them(write, title, header, names):
    found, rows = read(write(title + header + PLOTS))
    assert (found, len(rows)) == (names, 12)
