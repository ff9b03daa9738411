import pytest

from models.racing import only, rings
from tabscout.workflows.data.dataset import Dataset
from tui.helpers import running
from workflows.data.test_caveats import late, paid
from workflows.data.test_caveats import table as leaky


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


async def test_one_key_says_that_a_column_is_known_at_prediction_time(table):
    leaky(late).head(300).write_csv(table)
    async with running(table) as user:
        await user.press("5")
        assert user.line("Most of the score rests on letter") and user.line("K on Compare")
        await user.press("K", "enter")
        assert "as you asked" in user.text and "K on Compare" not in user.text
    assert Dataset(table).choices.keep == ("letter",)


async def test_the_answer_can_switch_off_one_column_of_a_pair(table):
    leaky(paid).head(300).write_csv(table)
    async with running(table) as user:
        await user.press("5", "K")
        await user.answer("switch paid off")
        assert "Most of the score" not in user.text
        await user.press("K")
        assert "No column is in doubt" in user.message
    assert Dataset(table).choices.ignore == ("paid",)
