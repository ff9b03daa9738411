import json

import pytest
from click.testing import CliRunner

from tabscout.store import knowledge
from tabscout.store.additions import UserAdditions, write_additions
from tabscout.store.entry import DatasetEntry, FeatureValue
from tabscout.store.knowledge import KnowledgeBase
from tabscout.workflows.advice.characterize import characterize
from tabscout_tui.commands.main import cli
from tui.helpers import running


@pytest.fixture(autouse=True)
def base(home, monkeypatch):
    """Four datasets of 50 to 400 rows, a stale one and one without a value, in place of the bundled base."""
    monkeypatch.setattr(knowledge, "read_entries", lambda path: [])
    rows = [
        *(FeatureValue("1", n) for n in (50, 100, 150, 400)),
        FeatureValue("0", 1),
        FeatureValue("1", None),
    ]
    entries = [
        DatasetEntry(
            f"d{i}", f"d{i}", f"d{i}", values={"n_rows": n, "class_entropy": FeatureValue("1", 1.58496)}
        )
        for i, n in enumerate(rows)
    ]
    KnowledgeBase().teach(entries)
    return KnowledgeBase()


@pytest.fixture
def iris(fixtures):
    return str(fixtures / "iris.csv")


def run(*arguments):
    return CliRunner().invoke(cli, ["characterize", *arguments], catch_exceptions=False)


def test_a_value_is_placed_among_the_fresh_ones_of_the_base(iris):
    details = characterize(iris, "thesis").details
    standing = details["n_rows"].standing
    assert (standing.percentile, standing.datasets, standing.median) == (62.5, 4, 125)
    assert details["class_entropy"].standing.percentile == 50  # Equal, but for the base's rounding.
    assert details["n_classes"].standing is None


def test_a_formula_is_placed_by_its_inputs(iris):
    write_additions(UserAdditions(features={"smallness": "1 / (n_rows - 50)"}))
    result = characterize(iris, ["smallness"])
    detail = result.details["smallness"]
    assert result.meta_features == {"smallness": 0.01}
    assert (detail.exact, detail.standing.datasets, detail.standing.percentile) == (True, 3, 50)


def test_json_of_a_name_and_a_family(iris):
    result = json.loads(run(iris, "--feature", "n_rows", "--feature", "general", "--json").stdout)
    assert (result["target"], result["meta_features"]["n_rows"]) == ("species", 150)
    assert {detail["family"] for detail in result["details"].values()} == {"thesis", "general"}
    assert result["meta_features"]["levels_max"] is None
    assert result["reasons"]["levels_max"] == "no attribute is categorical"


def test_text_marks_estimates_and_says_what_is_off(iris, base):
    base.switch("feature", ["n_classes"], False)
    lines = {line.split()[0]: line for line in run(iris).stdout.splitlines() if line}
    assert lines["n_rows"].split()[1:3] == ["150", "62%"]
    assert lines["cor_max"].split()[1] == "~0.9629"
    assert "no attribute is categorical" in lines["levels_max"]
    assert "n_classes" not in lines
    assert lines["Switched"].startswith("Switched off: 1.")
    assert "n_classes" in run(iris, "--feature", "n_classes").stdout


def test_an_unknown_name_gets_the_nearest(iris):
    result = run(iris, "--feature", "cor.mean")
    assert result.exit_code == 1
    assert "Did you mean 'cor_mean'?" in result.stderr


async def test_the_screen_explains_and_switches(iris, base):
    async with running(iris) as user:
        await user.press("3", "a")
        assert "62%" in user.line("> ")
        assert "n_rows: Rows that have a target" in user.text
        assert "150: exact" in user.text

        await user.press("space")
        assert base.switched_off("feature") == {"n_rows"}
        assert user.line(">- n_rows").split()[3] == "off"
        await user.press("space")
        assert "150" in user.line(">  n_rows")

        await user.press("J", "f")
        assert {"attr_to_inst", "missing_max"} < base.switched_off("feature")
        assert "general family off" in user.message
        await user.press("f", "slash")
        await user.answer("levels_max")
        assert not base.switched_off("feature")
        assert "No value: no attribute is categorical." in user.text
