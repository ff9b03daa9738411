"""A program that follows the manual of 0.1.0 keeps working."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import tabscout
from tabscout_tui.commands.main import cli
from tabscout_tui.examples.catalogue import FIRST


@pytest.fixture
def examples(fixtures, tmp_path, monkeypatch):
    """Gives the code of one page, to be run beside loans.csv."""
    shutil.copy(FIRST.path, tmp_path)
    monkeypatch.chdir(tmp_path)
    sections = (fixtures / "examples-0.1.0.md").read_text(encoding="utf-8").split("\n## ")

    def code(page):
        (section,) = (section for section in sections if section.startswith(page))
        return "\n".join(re.findall(r"```\w+\n(.*?)```", section, flags=re.DOTALL))

    # The pages race all the models for up to 30 seconds. With three, they finish long before that.
    names = {model.name for model in tabscout.list_models().models}
    tabscout.switch_models(names - {"logistic", "tree", "naive_bayes"}, on=False)
    return code


def run(lines):
    for line in lines:
        result = CliRunner().invoke(cli, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}: {result.output}"


def test_the_tutorial(examples):
    run(examples("docs/tutorial.md").splitlines())
    assert {"prediction", "probability_yes"} < set(pl.read_csv("answers.csv", infer_schema=False).columns)
    assert "THEN" in Path("loans.rules").read_text(encoding="utf-8")
    assert Path("ready.recipe").exists() and Path("loans.html").exists()


def test_the_readme(examples):
    opens_the_app, *commands = examples("README.md").splitlines()
    assert opens_the_app.startswith("tabscout loans.csv")
    run(commands)
    assert tabscout.load_model("loans.model").classes == ("no", "yes") and Path("loans.html").exists()


def test_the_python_examples(examples):
    names = {}
    exec(examples("docs/python.md"), names)
    assert names["comparison"].best in names["favourites"] and 0 < names["entropy"] < 1
    assert any("collections" in problem for problem in names["problems"])
    assert pl.read_csv("answers.csv", infer_schema=False)["prediction"].len() == 2400
    exec(examples("docs/meta-features.md") + examples("docs/preparing.md"), names)
    assert names["result"].output.rows == 2400


def test_every_name_is_still_there():
    names = """
        profile profile_folder column_detail rows associations preview characterize recommend evaluate
        meta_tree compare model_details train predict export_script teach learn list_base show_entry
        remove_entries restore_bundled export_base import_base list_models switch_models add_model
        list_features switch_features add_feature remove_addition prepare measure_recipe suggest_recipe
        load_recipe Recipe RecipeStep learn_rules check_rules Workbench report Dataset TabscoutError Stopped
    """
    assert [name for name in names.split() if not callable(getattr(tabscout, name, None))] == []
