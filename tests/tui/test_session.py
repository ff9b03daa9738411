"""Work that exists only in the app is not lost without a word."""

import signal
import sqlite3
from contextlib import closing

from tabscout.preparing.recipe import Recipe
from tabscout.rules.printer import rule_text
from tabscout.store.saved_work import saved_work_path
from tabscout.workflows.data.dataset import Dataset
from tui.helpers import running

QUICK = {"folds": 2, "jobs": 1}
MINE = "IF petal_length > 99 THEN setosa"


async def add_my_rule(user):
    await user.press("7", "a")
    await user.answer(MINE)


async def test_quitting_asks_until_the_rules_and_the_recipe_are_written(fixtures, tmp_path):
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        await add_my_rule(user)
        await user.press("6", "a")
        await user.answer("zscore")
        assert "with recipe" in user.lines[0]
        await user.press("Q")
        assert user.line("You would lose your rules")
        assert user.line("and the recipe")
        await user.press("n", "W")
        await user.answer(str(tmp_path / "mine.recipe"))
        await user.press("ctrl+q")
        assert "the recipe" not in user.line("You would lose your rules")
        await user.press("n", "7", "w")
        await user.answer(str(tmp_path / "mine.rules"))
        await user.press("Q", wait=False)
        assert user.app.return_code == 0


async def test_edited_rules_come_back_once_after_a_signal(fixtures):
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        await add_my_rule(user)
        user.app.end_by_signal(signal.SIGTERM)
    for back in (True, False):
        async with running(fixtures / "iris.csv", scoring=QUICK) as user:
            await user.press("7")
            assert (rule_text(user.screen.rule) == MINE) == back
            assert ("cut off" in user.message) == back


async def test_one_key_drops_duplicates_and_opening_another_table_asks(tmp_path):
    table = tmp_path / "twice.csv"
    rows = [f"{n * 37 % 101}.5,{n * 53 % 97}.25,{n * 29 % 89}.75,{'ab'[n % 2]}" for n in range(60)]
    table.write_text("\n".join(["x,z,w,class", *rows, *rows[:9]]))
    async with running(table) as user:
        await user.press("2", "!", "/")
        await user.answer("repeat an earlier")
        await user.press("f")
        assert user.session.recipe == Recipe("duplicates drop")
        await user.press("U")
        assert "recipe" not in user.session.scoring
        await user.press("f", "0", "enter")
        assert user.line("You would lose the recipe")
        await user.press("y")
        assert "recipe" not in user.session.scoring


async def test_a_column_with_one_value_among_gaps_is_switched_back_on(tmp_path):
    table = tmp_path / "ticks.csv"
    table.write_text(
        "\n".join(["tick,same,z,class", *(f"{'x' * (n % 3 == 0)},k,{n % 7},{n % 2}" for n in range(40))])
    )
    async with running(table) as user:
        await user.press("2", "space", "space")
        assert "switch tick on" in user.message
        await user.press("j", "space")
        assert "cannot use same" in user.message


async def test_a_folder_is_listed_with_the_options_of_the_command_line(tmp_path):
    (tmp_path / "one.csv").write_text("colour,size\n" + "red,s\nblue,m\ngreen,s\n" * 5)
    async with running(tmp_path, target="colour") as user:
        assert [(entry.target, entry.classes) for entry in user.screen.result.tables] == [("colour", 3)]


async def test_a_locked_database_holds_up_no_key_and_gets_the_choices_later(fixtures):
    async with running(fixtures / "iris.csv") as user:
        await user.press("2")
        with closing(sqlite3.connect(saved_work_path())) as other:
            other.execute("BEGIN IMMEDIATE")
            await user.press("space", "j", "space", wait=False)
            assert "switch sepal_width off" in user.message
        await user.settle()
    assert set(Dataset(fixtures / "iris.csv").choices.ignore) == {"sepal_length", "sepal_width"}


async def test_a_choice_by_hand_is_taught_after_the_advice_was_stopped(fixtures):
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        user.send("4")
        await user.settle(wait=False)
        await user.press("ctrl+c", "b")
        await user.answer("knn")
        assert "Saved to the base" in user.message


async def test_a_recipe_comes_back_once_after_a_signal(fixtures):
    async with running(fixtures / "iris.csv") as user:
        await user.press("6", "a")
        await user.answer("zscore")
        user.app.end_by_signal(signal.SIGTERM)
    for recipe in (Recipe("scale zscore"), None):
        async with running(fixtures / "iris.csv") as user:
            await user.press("6")
            assert user.session.recipe == recipe
            assert ("cut off" in user.message) == ("1. scale zscore" in user.text) == bool(recipe)
