import polars as pl

import tabscout
from models.racing import Threads, only, rings
from tui.helpers import running


async def test_predicting_asks_before_it_goes_on_with_a_broken_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    only("lda")
    tabscout.train(rings(300), "a.model", "tree", cluster=Threads())
    rings(200, 1).with_columns(pl.col("x") * 1000).write_csv("new.csv")
    async with running(tmp_path / "new.csv") as user:
        await user.press("5")
        for answer, is_written in (("n", False), ("y", True)):
            await user.press("p")
            await user.answer("a.model")
            await user.press("enter", "enter", "enter")
            assert "x seems to be in another unit" in user.text
            await user.press(answer)
            assert (tmp_path / "new-predicted.csv").exists() == is_written
        assert "!! x seems" in user.text and "Training promised" in user.text
