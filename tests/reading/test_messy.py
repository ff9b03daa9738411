"""Files of the kinds that trip other readers give the right values with no options."""

import json
from pathlib import Path

import pytest

from tabscout.profiling.profile import profile_table
from tabscout.reading.preview import preview
from tabscout.reading.table import open_table

MESSY = Path(__file__).parents[2] / "fixtures" / "messy"
EXPECTED = json.loads((MESSY / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_profile(name):
    expected, profile = EXPECTED[name], profile_table(open_table(MESSY / name))
    columns = {column.name: column for column in profile.columns if column.name != "row_label"}
    assert profile.rows == expected["rows"]
    assert expected["columns"] in (list(columns), len(columns))
    columns |= {str(position): column for position, column in enumerate(columns.values(), 1)}
    assert {key: columns[key].kind for key in expected["kinds"]} == expected["kinds"]
    assert {key: columns[key].missing for key in expected["missing"]} == expected["missing"]
    assert {key: columns[key].mean for key in expected["mean"]} == pytest.approx(expected["mean"])
    assert profile.columns[-1].distinct == expected["classes"]


@pytest.mark.parametrize("name", EXPECTED)
def test_preview_agrees_with_the_pass(name):
    shown, table = preview(MESSY / name, rows=500), open_table(MESSY / name)
    profile = profile_table(table)
    assert shown.names == table.names
    assert shown.kinds == tuple(column.kind for column in profile.columns)
    assert list(shown.rows) == table.slice(0, 500).fill_null("").rows()
    assert [(entry.line, entry.reason) for entry in shown.set_aside] == [
        (entry.line, entry.reason) for entry in profile.set_aside
    ]


@pytest.mark.parametrize("name", EXPECTED)
def test_resolved_settings_repeat_the_reading(name):
    first = profile_table(open_table(MESSY / name))
    assert profile_table(open_table(MESSY / name, first.settings)).columns == first.columns
