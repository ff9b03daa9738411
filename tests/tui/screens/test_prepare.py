import polars as pl

from tui.helpers import running


async def add(user, step):
    await user.press("a")
    await user.answer(step)


async def test_steps_are_added_changed_moved_and_undone(fixtures):
    async with running(fixtures / "iris.csv") as user:
        await user.press("6", "d")
        assert "no step yet" in user.message
        await add(user, "select cfs")
        assert "redundant with" in user.line("sepal_length")
        await add(user, "discretize width")
        assert user.line("setosa").count("│") == 4
        await user.press("minus")
        assert user.line("setosa").count("│") == 3
        assert "[4]" in user.text
        await user.press("c", "space", "enter", "J")
        assert str(user.session.scoring["recipe"]) == "select cfs; discretize width=4:sepal_length"
        await user.press("e")
        await user.answer("scale zscore:nothing")
        assert "no column in use named 'nothing'" in user.text
        await user.press("U", "U", "d")
        assert len(user.session.scoring["recipe"].steps) == 1


async def test_the_recipe_is_measured_and_written(fixtures, tmp_path):
    async with running(fixtures / "iris.csv", scoring={"jobs": 1}) as user:
        await user.press("6")
        await add(user, "select info_gain")
        await user.press("minus", "minus", "M")
        await user.answer("lda")
        await user.press("t")
        assert "lda, balanced accuracy" in user.message
        await user.press("w")
        await user.answer(str(tmp_path / "out.csv"))
        assert pl.read_csv(tmp_path / "out.csv").columns == ["petal_length", "petal_width", "species"]
        await user.press("d", "r")
        await user.answer(str(tmp_path / "out.recipe"))
        assert "keeps 2 of 4" in user.line("select info_gain=2")
