import pytest

from models.racing import only, rings
from tui.helpers import running


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    only("tree", "lda")
    rings(1500).write_csv(tmp_path / "rings.csv")
    return tmp_path / "rings.csv"


async def test_the_race_its_curves_and_a_models_details(table):
    async with running(table) as user:
        await user.press("5")
        assert "best" in user.line("tree ") and "dropped" in user.line("lda ")
        await user.press("C")
        assert "by training rows" in user.text
        await user.press("C", "i")
        assert "precision" in user.text and "shuffled" in user.text
        await user.press("escape", "a")
        assert "behind" in user.line("lda ")


async def test_train_predict_and_export(table):
    async with running(table) as user:
        await user.press("5", "w")
        await user.answer("tree")
        await user.press("enter")
        assert "held-out rows" in user.text
        await user.press("escape", "p", "enter")
        await user.answer("rings.csv")
        await user.press("enter", "enter")
        assert "Wrote 1,500 rows" in user.text
        await user.press("escape", "W", "enter", "enter")
        assert "DecisionTreeClassifier" in table.with_name("train_rings.py").read_text()


async def test_training_the_best_asks_for_a_budget(table):
    async with running(table) as user:
        await user.press("5", "w", "enter")
        await user.answer("soon")
        assert "'soon'" in user.text
        await user.press("w", "enter")
        await user.answer("2")
        await user.press("enter")
        assert "held-out rows" in user.text and table.with_suffix(".model").exists()
