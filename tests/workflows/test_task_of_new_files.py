"""What was fitted keeps its task on a new file, whose own values suggest the other one."""

import numpy as np
import polars as pl
import pytest

import tabscout
from faulty_tables import houses, written
from tabscout.workflows.data.dataset import Dataset


@pytest.mark.parametrize(("task", "step"), [("classification", 25), ("regression", 100)])
def test_models_rules_and_recipes_keep_their_task(task, step, tmp_path):
    table = houses(price=lambda y, r: (y / step).round().astype(np.int64))
    old, new = written(table, tmp_path, "old.csv"), written(table, tmp_path, "new.csv")
    assert Dataset(new).about().task != task

    tabscout.train(old, tmp_path / "m.model", "tree", task=task)
    predicted = tabscout.predict(tmp_path / "m.model", new, tmp_path / "p.csv")
    assert ("r2" in predicted.scores) == (task == "regression")

    learned = tabscout.learn_rules(old, tmp_path / "r.rules", task=task)
    checked = tabscout.check_rules(new, tmp_path / "r.rules")
    assert checked.about.task == task
    assert [rule.text for rule in checked.rules] == [rule.text for rule in learned.rules]

    prepared = tabscout.prepare(
        old, tmp_path / "a.csv", ["scale zscore"], task=task, save_recipe=tmp_path / "r.recipe"
    )
    tabscout.prepare(new, tmp_path / "b.csv", recipe=tmp_path / "r.recipe")
    assert prepared.about.task == task
    assert pl.read_csv(tmp_path / "b.csv").equals(pl.read_csv(tmp_path / "a.csv"))
