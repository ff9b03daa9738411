"""Models and rules as objects."""

import pickle

import numpy as np
import polars as pl
import pytest

import tabscout
from models.racing import Threads, rings
from tabscout.core.errors import OutputExistsError, TabscoutError


class Stream:
    """Offers nothing but Arrow's stream protocol."""

    def __init__(self, frame):
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def numbered(rows, seed=0):
    """The classes 2 and 10, which sort the other way round as text."""
    return rings(rows, seed).select(pl.col("class").replace_strict({"inner": 2, "outer": 10}), "x", "z")


def test_a_model_predicts_on_every_kind_of_table_as_the_command_does(tmp_path):
    training = tabscout.train(
        tabscout.Dataset(numbered(300), target="class"), model="tree", cluster=Threads()
    )
    model, new = training.fitted_model, numbered(200, 1)
    model.save(path := tmp_path / "a.model")
    tabscout.predict(path, new, tmp_path / "out.csv", probabilities=True)
    written, inputs = pl.read_csv(tmp_path / "out.csv"), new.drop("class")
    assert training.path is None and (written["prediction"] == new["class"]).mean() > 0.8
    tables = (new, inputs.lazy(), inputs.to_numpy(), inputs.select("z", "x").to_dict(), Stream(inputs))
    for same in (model, tabscout.load_model(path), pickle.loads(pickle.dumps(model))):
        for table in tables:
            assert same.predict(table).tolist() == written["prediction"].to_list()
        expected = written.select(f"probability_{label}" for label in same.classes_).to_numpy()
        assert same.predict_proba(inputs) == pytest.approx(expected, abs=1e-6)
    assert model.predict(inputs.clear()).shape == (0,) and model.predict_proba(inputs.clear()).shape == (0, 2)
    with pytest.raises(TabscoutError, match="has 5 columns, and the model takes 2"):
        model.predict(np.zeros((3, 5)))


def test_a_model_warns_of_unseen_labels_and_replaces_no_table(tmp_path):
    model = tabscout.train(rings(100), model="lda", cluster=Threads()).fitted_model
    with pytest.warns(UserWarning, match="'mauve'") as caught:
        model.predict({"x": [1, 2], "z": [0, 1], "colour": ["red", "mauve"]})
    assert caught[0].filename == __file__
    rings(5).write_csv(tmp_path / "t.csv")
    with pytest.raises(OutputExistsError):
        model.save(tmp_path / "t.csv")


def test_learned_rules_offer_the_same_methods(tmp_path):
    report, new = tabscout.learn_rules(rings(300), folds=2), rings(200, 1)
    report.fitted_model.save(tmp_path / "a.rules")
    rules = tabscout.load_model(tmp_path / "a.rules")
    predicted, probabilities = rules.predict(new), rules.predict_proba(new)
    assert predicted.tolist() == report.fitted_model.predict(new).tolist()
    assert np.mean(predicted == new["class"].to_numpy()) > 0.8
    assert np.array(rules.classes)[probabilities.argmax(axis=1)].tolist() == predicted.tolist()
    correct, covered = report.base.rules[0].record
    assert np.isclose(probabilities, (correct + 1) / (covered + 2)).any()


def test_a_row_that_no_rule_covers_has_no_class_and_no_probabilities(tmp_path):
    (tmp_path / "a.rules").write_text("IF x > 1 THEN class = outer\nIF x < 0 THEN class = inner\n")
    rules, table = tabscout.load_model(tmp_path / "a.rules"), {"x": [2, 0.5, -1]}
    with pytest.warns(UserWarning, match="no rule covers"):
        assert rules.predict(table).tolist() == ["outer", None, "inner"]
        np.testing.assert_equal(rules.predict_proba(table), [[0, 1], [np.nan, np.nan], [1, 0]])
