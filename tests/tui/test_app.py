"""The app from start to end, along the thesis's use cases, by key presses at 80x24."""

import threading

import pytest

import tabscout
from tabscout_tui.tabs import SCREENS, TABS
from tui.helpers import running

KEPT = 12
QUICK = {"folds": 2, "jobs": 1}


@pytest.fixture(autouse=True)
def small_base():
    """A few bundled datasets, each of its own family, so that judging the meta-learners is quick."""
    known = tabscout.list_base().datasets
    kept = list({entry.family: entry.id for entry in known if entry.task == "classification"}.values())[:KEPT]
    tabscout.remove_entries(*(entry.id for entry in known if entry.id not in kept))


def first_cells(user):
    return [row[0] for row in user.screen.table.rows]


async def test_every_screen_from_a_file_to_advice_and_a_taught_entry_that_survives_a_restart(fixtures):
    async with running(scoring=QUICK) as user:
        await user.press("p")
        await user.answer(str(fixtures / "iris.csv"))
        expected = {
            "import": "s separator comma",
            "columns": "categorical",
            "features": "n_rows",
            "advice": "80% interval",
            "compare": "lda",
            "model": "What drives",
            "prepare": "No steps yet",
            "rules": "setosa",
            "base": f"{KEPT} datasets",
            "learner": "forest",
        }
        for name in TABS:
            await user.press(SCREENS[name].key)
            assert f"[{SCREENS[name].key} {SCREENS[name].title}]" in user.lines[1]
            assert user.line(expected[name])
            assert not user.screen.trouble
            assert user.lines[-1].rstrip().endswith("? help")
            await user.press("?")
            assert user.line("does")
            await user.press("q")
        assert "150 rows" in user.lines[0]
        await user.press("5", "t")
        assert "Saved to the base. iris: added" in user.message
        await user.press("4")
        assert user.line("when you taught the base")

    async with running() as user:
        assert "recent" in user.line("iris.csv")
        await user.press("8")
        assert user.lines[user.lines.index(user.line("origin")) + 1].split()[:3] == [">", "iris", "user"]
        await user.press("enter")
        assert user.line("lda")


async def test_advice_follows_the_users_wishes_and_a_choice_by_hand(fixtures):
    async with running(fixtures / "wine.csv", scoring=QUICK) as user:
        await user.press("4", "r")
        assert set(first_cells(user)) == {"tree", "rules", "logistic", "lda"}
        await user.press("x", *"lda", "space", "enter")
        assert "lda" not in first_cells(user)
        assert user.line("readable models only; without lda")
        await user.press("G")
        assert user.line(f"Why {first_cells(user)[-1]}")
        await user.press("r", "b")
        await user.answer("knn")
        assert first_cells(user)[0] == "knn"
        assert user.line("You chose it by hand")
        await user.press("L")
        await user.answer("tree")
        assert user.screen.result.learner == "tree"
        await user.press("m")
        await user.answer("accuracy")
        assert user.screen.result.metric == "accuracy"


async def test_the_base_is_imported_exported_pruned_and_judged(tmp_path):
    table, export = tmp_path / "mine.csv", tmp_path / "export.jsonl"
    rows = [f"set{n},{100 * n},{'tree' if n <= 4 else 'knn'}" for n in range(1, 9)]
    table.write_text("\n".join(["dataset,n_rows,best_model", *rows]))
    async with running() as user:
        await user.press("8", "r")
        await user.answer(str(table))
        assert "8 added" in user.message
        await user.press("w", "enter")
        await user.answer(str(export))
        await user.press("s", "s", "d", "n")
        assert user.line("set1")
        await user.press("d", "y")
        assert "set1" not in user.text
        await user.press("r")
        await user.answer(str(export))
        assert "2 added" in user.message

        await user.press("9", "f", wait=False)
        await user.answer("your")
        assert "8 datasets" in user.lines[2]
        await user.press("i")
        assert user.line("The best model (down)")
        await user.press("q", "t")
        assert user.line("n_rows <= 450: tree (4 of 4)")


async def test_models_and_meta_features_are_switched_and_added_while_the_app_runs(fixtures):
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        await user.press("8", "M", "space", "a")
        await user.answer("stump")
        await user.answer("sklearn.tree.DecisionTreeClassifier max_depth=1")
        assert "added" in user.line("stump  ")
        await user.press("q", "F", "a")
        await user.answer("per_class")
        await user.answer("n_rows / n_clases")
        assert "n_classes" in user.message
        await user.press("a")
        await user.answer("per_class")
        await user.answer("n_rows / n_classes")
        await user.press("q")
        assert "per_class" in user.screen.table.header
        await user.press("4")
        assert "stump" in first_cells(user)
        assert "tree" not in first_cells(user)


async def test_a_damaged_base_is_a_message_that_stays(fixtures, home):
    (home / "knowledge.db").write_bytes(b"not a database" * 1000)
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        for digit in "489":
            await user.press(digit, "j")
            assert "is damaged" in " ".join(user.text.split())
        await user.press("2")
        assert user.line("categorical")


async def test_a_folder_is_taught_from_the_base_screen(tmp_path):
    folder = tmp_path / "tables"
    folder.mkdir()
    (folder / "empty.csv").write_text("size,class\n")
    (folder / "sizes.csv").write_text(
        "size,class\n" + "".join(f"{n % 13},{'ab'[n % 2]}\n" for n in range(40))
    )
    async with running(scoring=QUICK) as user:
        await user.press("8", "t")
        await user.answer(str(folder))
        assert user.line("1 failed, 1 added")
        await user.press("q")
        assert "user" in user.line("sizes")
        await user.press("A")
        assert user.line("Nothing was left to learn")


async def test_the_app_ends_cleanly_while_it_shows_a_jobs_progress(monkeypatch):
    monkeypatch.setattr("tabscout_tui.app.TICK_SECONDS", 0.001)
    ended = threading.Event()
    async with running() as user:
        await user.press("8", "0")
        user.screen.show_later(lambda _: ended.wait(0.5), print, "main")
    assert not user.app.jobs.running and not user.app.faults
