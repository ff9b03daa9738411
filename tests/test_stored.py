"""What release 0.1.0 stored still opens, and gives the answers that it gave then."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tabscout
from tabscout.core.plain_data import to_plain

STORED = Path(__file__).parent.parent / "fixtures" / "stored" / "0.1.0"
RECORDED = json.loads((STORED / "answers.json").read_text())


@pytest.fixture
def additions(home):
    home.mkdir()
    shutil.copy(STORED / "additions.json", home)


def read_output(path):
    if ";" in path.read_text().partition("\n")[0]:
        return pl.read_csv(path, separator=";", decimal_comma=True)
    return pl.read_csv(path)


def restore(dump, database, folder="/data"):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((STORED / dump).read_text().replace("/data", str(folder)))


def assert_holds(found, recorded):
    """Later releases may add keys."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value)
    elif isinstance(recorded, list):
        for found_item, recorded_item in zip(found, recorded, strict=True):
            assert_holds(found_item, recorded_item)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-3, abs=1e-4)
    else:
        assert found == recorded


@pytest.mark.parametrize("name", RECORDED["models"])
def test_a_model_gives_its_recorded_probabilities(name, additions, tmp_path):
    recorded, output = RECORDED["models"][name], tmp_path / "out.csv"
    tabscout.predict(STORED / name, STORED / recorded["table"], output, probabilities=True)
    expected = pl.DataFrame(recorded["answers"])
    assert_frame_equal(read_output(output).select(expected.columns), expected, abs_tol=1e-5)


@pytest.mark.parametrize("name", RECORDED["rules"])
def test_rules_fire_as_they_did(name, tmp_path):
    recorded, output = RECORDED["rules"][name], tmp_path / "out.csv"
    tabscout.predict(STORED / name, STORED / recorded["table"], output, rule=True)
    found = read_output(output).select("prediction", "rule").cast(pl.String)
    assert found.to_dict(as_series=False) == recorded["answers"]


@pytest.mark.parametrize("recipe", sorted(STORED.glob("recipes/*.recipe")), ids=lambda path: path.stem)
def test_a_recipe_prepares_as_it_did(recipe, tmp_path):
    tabscout.prepare(STORED / "parcels-new.csv", output := tmp_path / "out.csv", recipe=recipe)
    assert_frame_equal(read_output(output), read_output(recipe.with_suffix(".csv")))


@pytest.mark.parametrize("form", ["database", "export"])
def test_a_taught_base_keeps_its_scores(form, additions, home):
    if form == "database":
        restore("knowledge.sql", home / "knowledge.db")
    else:
        tabscout.import_base(STORED / "base.jsonl")
    for name, by_metric in RECORDED["base"].items():
        for metric, recorded in by_metric.items():
            assert_holds(to_plain(tabscout.show_entry(name, metric=metric)), recorded)


def test_saved_work_keeps_its_settings_and_choices(additions, home, tmp_path):
    table = shutil.copy(STORED / "parcels.csv", tmp_path)
    restore("saved-work.sql", home / "saved-work.sqlite", tmp_path)
    dataset = tabscout.Dataset(table)
    assert_holds(to_plain(dataset.choices), RECORDED["choices"])
    assert tabscout.profile(dataset).about.target == "outcome"
