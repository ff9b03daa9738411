"""What the commands' options do, the app does too."""

import polars as pl

import tabscout
from tabscout.models.model_file import read_card
from tabscout.store.knowledge import KnowledgeBase
from tui.helpers import running

QUICK = {"folds": 2, "jobs": 1}


async def set_option(user, name, text):
    await user.press("o")
    await user.answer(name)
    await user.answer(text)


async def only_lda(user):
    await user.press("o")
    await user.answer("models")
    await user.press("l", "d", "a", "space", "enter")


async def test_the_race_takes_models_a_budget_and_a_cluster(fixtures, monkeypatch):
    compare, calls = tabscout.compare, []

    def spy(*arguments, cluster=None, **options):
        calls.append((cluster, options.get("budget")))
        return compare(*arguments, **options)

    monkeypatch.setattr(tabscout, "compare", spy)
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        await only_lda(user)
        await set_option(user, "cluster", "tcp://cluster:8786")
        await set_option(user, "budget", "soon")
        assert user.line("not a number of seconds") and user.line("default): soon")
        await user.answer("60")
        assert "with budget, models" in user.lines[0]
        await user.press("5")
        assert [result.model for result in user.screen.result.results] == ["lda"]
    assert calls == [("tcp://cluster:8786", 60)]


async def test_a_model_file_is_trained_again(fixtures, tmp_path):
    tabscout.train(fixtures / "iris.csv", tmp_path / "old.model", "naive_bayes", **QUICK)
    async with running(fixtures / "iris.csv", scoring=QUICK) as user:
        await only_lda(user)
        await user.press("5", "w")
        for answer in ("like", tmp_path / "old.model", tmp_path / "new.model"):
            await user.answer(str(answer))
    assert read_card(tmp_path / "new.model")["weights"] == {"naive_bayes": 1}


async def test_a_manifest_is_taught_on_two_sets_of_folds(fixtures, tmp_path):
    (tmp_path / "list.csv").write_text(f"file,name,family\n{fixtures / 'iris.csv'},mine,flowers\n")
    async with running(scoring=QUICK) as user:
        await user.press("8")
        await only_lda(user)
        await set_option(user, "repeats", "2")
        await user.press("T")
        await user.answer(str(tmp_path / "list.csv"))
    (entry,) = (entry for entry in KnowledgeBase().entries() if entry.origin == "user")
    assert (entry.name, entry.family) == ("mine", "flowers")
    assert {(m.model, m.repeat) for m in entry.measurements} == {("lda", 0), ("lda", 1)}


async def test_a_stored_recipe_is_applied_as_it_was_learned(fixtures, tmp_path):
    iris = pl.read_csv(fixtures / "iris.csv")
    tabscout.prepare(fixtures / "iris.csv", tmp_path / "all.csv", ["scale zscore"])
    iris.gather_every(7).write_csv(tmp_path / "some.csv")
    async with running(tmp_path / "some.csv") as user:
        await user.press("6", "A")
        await user.answer(str(tmp_path / "all.recipe"))
        await user.answer(str(tmp_path / "out.csv"))
    assert pl.read_csv(tmp_path / "out.csv").equals(pl.read_csv(tmp_path / "all.csv").gather_every(7))


async def test_messages_name_the_key_and_not_the_option(tmp_path):
    lines = [f"{n},{['Plzeň', 'Děčín', 'Žďár nad Sázavou'][n % 3]},{n * 7 % 11},{n % 2}" for n in range(60)]
    (tmp_path / "towns.csv").write_text("\n".join(["id,město,x,class", *lines]), "cp1250")
    async with running(tmp_path / "towns.csv") as user:
        assert "e on Import" in " ".join(user.text.split()) and "--" not in user.text
        await user.press("2", "i")
        assert "Space on Columns" in " ".join(user.text.split()) and "--" not in user.text


async def test_how_rows_are_split_is_saved_for_the_file(tmp_path):
    rows = [{"site": n % 3, "bed": n % 7, "x": n * 37 % 101 / 7, "class": "ab"[n % 2]} for n in range(84)]
    pl.DataFrame(rows).write_csv(path := tmp_path / "wards.csv")

    def validation():
        return tabscout.compare(path, models=["lda"], **QUICK).validation

    async with running(path) as user:
        await user.press("o")
        await user.answer("group")
        await user.press("space", "down", "space", "enter")
        assert user.line("Group: site, bed.") and "with group" in user.lines[0]
    assert validation().group == ("site", "bed")
    async with running(path) as user:
        assert "with group" in user.lines[0]
        await set_option(user, "validation", "blocked")
    assert (validation().kind, validation().group) == ("blocked", ())
