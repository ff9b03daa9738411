"""Options are declared once, and a wrong argument gets a clear error."""

import inspect
import pickle
from dataclasses import dataclass
from typing import Annotated

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import tabscout
from tabscout.core.arguments import Bounds
from tabscout.core.options import Option, options_of
from tabscout.tasks.scoring import SCORING_OPTIONS
from tabscout.workflows.data.reading_options import READING_OPTIONS
from tabscout_tui.commands.options import with_options
from tabscout_tui.flows.options import EDITORS

TABLE = {"a": [1.5, 2.5, 3.5, 4.5], "b": list("uvuv"), "y": list("pqqp")}
FUNCTIONS = [name for name in tabscout.__all__ if inspect.isfunction(getattr(tabscout, name))]


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("profile", {"taget": "y"}, "Did you mean 'target'?"),
        ("profile", {"folds": 3}, "no argument of profile named 'folds'"),
        ("profile", {"target": ["y"]}, "target is a list, but must be a string or None"),
        (
            "profile",
            {"ignore": ["a", None]},
            "ignore holds None, but must be a list, with each item a string",
        ),
        (
            "profile",
            {"kinds": {"a": "number"}},
            "no kind named 'number'. Did you mean 'numeric'?",
        ),
        ("profile", {"header": "no"}, "header is 'no', but must be True or False"),
        ("profile", {"max_rows": 0}, "max_rows is 0, but must be 1 or more"),
        ("profile", {"progress": True}, "progress is True, but must be a function"),
        ("Dataset", {"seperator": ";"}, "Did you mean 'separator'?"),
        ("Workbench", {"fold": 2}, "Did you mean 'folds'?"),
        ("preview", {"target": "y"}, "no argument of preview named 'target'"),
        ("report", {"comparison": "best"}, "must be of the class Comparison"),
        ("rows", {"count": -1}, "count is -1, but must be 0 or more"),
        ("column_detail", {}, "missing a required argument: 'column'"),
        ("compare", {"budgt": 3}, "Did you mean 'budget'?"),
        ("compare", {"budget": "3"}, "budget is '3', but must be a number or None"),
        ("compare", {"folds": 2.5}, "folds is 2.5, but must be a whole number"),
        ("compare", {"folds": True}, "folds is True, but must be a whole number"),
        ("compare", {"folds": 1}, "folds is 1, but must be from 2 to 100"),
        ("compare", {"metric": "acuracy"}, "Did you mean 'accuracy'?"),
        ("train", {"output": 3}, "output is 3, but must be a path"),
        ("prepare", {"recipe": ["impute median"]}, "A recipe is a Recipe or a file's path, not a list"),
        ("prepare", {"steps": [3]}, "steps holds 3"),
    ],
)
def test_a_wrong_argument_is_named(name, keywords, message):
    with pytest.raises(tabscout.ArgumentError) as raised:
        getattr(tabscout, name)(TABLE, **keywords)
    assert message in str(raised.value)
    assert isinstance(raised.value, TypeError) and isinstance(raised.value, tabscout.TabscoutError)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_checks_its_keywords_and_can_be_pickled(name):
    function = getattr(tabscout, name)
    assert pickle.loads(pickle.dumps(function)) is function
    with pytest.raises(tabscout.ArgumentError, match="named 'colour'"):
        function(colour="red")


def test_numpy_and_pandas_values_do_for_pythons():
    found = tabscout.profile(TABLE, max_rows=np.int64(3), ignore=pd.Index(["a"]), keep="b", missing=[-9])
    assert (found.rows, found.left_out[0].column, found.settings.missing) == (3, "a", ("-9",))


def test_columns_and_levels_may_be_named_by_numbers():
    frame = pd.DataFrame([[1, "p", 0.5], [3, "q", 1.5], [2, "p", 2.5]])
    found = tabscout.profile(frame, target=1, levels={0: [3, 2, 1]}, max_rows=1e3)
    assert (found.target, found.columns[0].levels) == ("1", ("3", "2", "1"))


def test_keywords_hold_over_a_datasets_own_and_leave_it_as_it_was():
    dataset = tabscout.Dataset(TABLE, ignore=["a"], max_rows=3)
    found = tabscout.profile(dataset, target="b")
    assert (found.target, found.rows) == ("b", 3) and "a" in [out.column for out in found.left_out]
    assert tabscout.profile(dataset).target == "y"
    assert dataset.with_options(max_rows=3) is dataset


def test_every_declared_option_reaches_python_and_the_app():
    keywords = tabscout.workflows.keywords.Keywords.__annotations__
    assert keywords.keys() == READING_OPTIONS.keys() | SCORING_OPTIONS.keys()
    assert SCORING_OPTIONS.keys() <= EDITORS.keys()


def test_one_entry_gives_a_flag_with_help_bounds_and_choices():
    @dataclass
    class Tuning:
        max_depth: Annotated[int, Bounds(1, 9), Option("Levels of a tree.")] = 3
        split: Annotated[str | None, Option("How to split.", choices=("best", "random"))] = None
        prune: Annotated[bool, Option("Prune it.")] = False

    @click.command()
    @with_options("tuning", options_of(Tuning))
    def command(tuning):
        click.echo(tuning)

    def output(*words):
        return " ".join(CliRunner().invoke(command, words).output.split())

    assert "--max-depth N Levels of a tree. Default: 3. --split [best|random]" in output("--help")
    assert output("--prune", "--max-depth", "4") == "{'max_depth': 4, 'prune': True}"
    assert "must be from 1 to 9" in output("--max-depth", "10")
