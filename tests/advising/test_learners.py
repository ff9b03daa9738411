from dataclasses import fields, replace

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.ensemble import ExtraTreesRegressor

from tabscout.advising.adviser import Adviser
from tabscout.advising.baselines import AverageLearner
from tabscout.advising.forest import RegretForest
from tabscout.advising.meta_table import MetaTable
from tabscout.advising.registry import meta_learners
from tabscout.advising.self_evaluation import held_out_merit, learner_score
from tabscout.advising.thesis_tree import ThesisTree, tree_lines
from tabscout.advising.timing import training_seconds
from tabscout.advising.tree_arrays import flatten, leaves
from tabscout.core.progress import silent
from tabscout.models.catalogue import CATALOGUE
from tabscout.tasks.bounded_scores import bounded, unbounded

MODELS = ("tree", "knn", "lda")


def world(size, seed=0):
    """knn wins on few attributes and lda on many. The landmarkers tell only how hard a dataset is."""
    random = np.random.default_rng(seed)
    attributes, level = random.integers(2, 60, size), random.uniform(0.6, 0.85, (size, 1))
    edge = np.c_[np.zeros(size), 0.1 * (attributes < 20), 0.1 * (attributes >= 20)]
    scores = level + edge + random.normal(0, 0.01, (size, 3))
    rows, quick = random.integers(2000, 40_000, size).astype(float), random.uniform(0.01, 0.1, size)
    features = {
        "n_attributes": attributes.astype(float),
        "n_rows": rows,
        "landmark_rows": np.full(size, 2000.0),
    }
    for model in MODELS:
        features |= {
            f"{model}_accuracy": level[:, 0] + random.normal(0, 0.005, size),
            f"{model}_seconds": quick,
        }
    names = np.array([f"set{i}" for i in range(size)])
    seconds = np.tile((3 * quick * (rows / 2000) ** 1.5)[:, None], 3)
    unknown, by_model = np.full((size, 3), np.nan), np.tile(rows[:, None], 3)
    return MetaTable(
        "accuracy",
        MODELS,
        features,
        names,
        names,
        np.ones(size),
        np.full(size, -1),
        scores,
        unknown,
        seconds,
        by_model,
        np.ones((size, 3), dtype=bool),
    )


def test_stored_trees_predict_as_the_forest_does():
    random = np.random.default_rng(0)
    X, new = random.normal(size=(200, 4)), random.normal(size=(30, 4))
    forest = ExtraTreesRegressor(10, min_samples_leaf=3, random_state=0).fit(X, X[:, 0] * X[:, 1])
    trees = flatten(forest.estimators_)
    assert trees["value"][leaves(trees, new), 0].mean(axis=0) == pytest.approx(forest.predict(new), abs=1e-5)


@pytest.mark.parametrize("name", ["forest", "tree", "nearest", "winner:tree", "winner:knn"])
def test_a_learner_finds_the_pattern_after_being_stored(name):
    learner, asked = meta_learners(CATALOGUE.values())[name], world(60, seed=1)
    adviser = Adviser.load(learner, Adviser.train(learner, world(150)).dump())
    assert np.mean(adviser.forecast(asked).order[:, 0] == asked.scores.argmax(axis=1)) > 0.8


def test_intervals_hold_four_scores_in_five_and_scores_fall_along_the_ranking():
    asked = world(300, seed=1)
    forecast = Adviser.train(RegretForest(), world(200)).forecast(asked)
    assert np.mean((forecast.low <= asked.scores) & (asked.scores <= forecast.high)) == pytest.approx(
        0.8, abs=0.08
    )
    assert (np.diff(np.take_along_axis(forecast.score, forecast.order, axis=1)) <= 0).all()


def test_no_family_is_judged_by_an_adviser_that_learned_from_it():
    class Spy(AverageLearner):
        def train(self, table):
            return super().train(table) | {"families": table.families}

        def forecast(self, learned, asked):
            judged.extend(asked.names)
            assert not set(learned["families"]) & set(asked.families)
            return super().forecast(learned, asked)

    judged, table = [], replace(world(60), families=np.arange(60).astype(str)[np.arange(60) % 17])
    held_out_merit(Spy("regret"), table, silent)
    assert sorted(judged) == sorted(table.names)


def test_a_standing_equals_a_count_by_hand():
    scores = np.array([[0.9, 0.8, 0.7], [0.5, 0.6, 0.9], [0.7, 0.7, 0.6]])
    table = replace(world(3), scores=scores, features={"n_rows": np.array([10.0, 6000, 10])})
    merit, fixed = np.array([[3.0, 2, 1], [1, 3, 2], [1, 3, 2]]), np.tile([3.0, 2, 1], (3, 1))
    result = learner_score("mine", "", merit, fixed, table)
    assert (result.regret, result.regret_ratio, result.large_regret) == pytest.approx((0.1, 0.75, 0.3))
    assert (result.accuracy, result.accuracy_among_five) == pytest.approx((2 / 3, 1))
    assert result.spearman == pytest.approx(
        np.mean([spearmanr(m, s)[0] for m, s in zip(merit, scores, strict=True)])
    )
    assert result.confusion == ((1, 0, 0), (0, 1, 0), (0, 1, 0))


def test_the_thesis_tree_reads_as_the_pattern_and_explains_its_path():
    table, tree = world(200), ThesisTree()
    learned = tree.train(table)
    few = int((table.features["n_attributes"] < 20).sum())
    assert tree_lines(learned)[0] == f"n_attributes <= 19.5: knn ({few} of {few})"
    assert "n_attributes > 19.5" in tree.reasons(learned, table.question({"n_attributes": 40}))[0][0]


def test_time_follows_the_power_law_of_the_base_and_the_speed_of_this_machine():
    table = world(50)
    asked = table.question({"landmark_rows": 2000, "n_attributes": 9} | {f"{m}_seconds": 2.0 for m in MODELS})
    seconds = training_seconds(table, asked, np.array([8000.0]), [None] * 3)
    assert seconds[0] == pytest.approx(3 * 2.0 * 4**1.5, rel=1e-3)


def joined(*tables):
    arrays = {f.name: np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(MetaTable)[3:]}
    features = {name: np.concatenate([t.features[name] for t in tables]) for name in tables[0].features}
    return replace(tables[0], features=features, **arrays)


@pytest.mark.parametrize("name", ["forest", "nearest", "average"])
def test_old_entries_that_lack_a_model_move_the_advice_neither_way(name):
    learner, asked, old = meta_learners([])[name], world(100, seed=1), world(60, seed=2)
    old = replace(old, weights=np.full(60, 3.0), names=old.names + "old", families=old.families + "old")
    without_lda = replace(
        old,
        scores=np.where([False, False, True], np.nan, old.scores),
        features={key: v * np.nan if key.startswith("lda") else v for key, v in old.features.items()},
    )
    whole, partial = (
        learner.forecast(learner.train(joined(world(150), mine)), asked).merit.argmax(axis=1)
        for mine in (old, without_lda)
    )
    assert np.mean(partial == 2) == pytest.approx(np.mean(whole == 2), abs=0.05)


def test_a_wild_r2_is_bounded_in_order_and_can_be_restored():
    scores = np.array([-1e6, -3, -0.01, 0, 0.4, 1])
    assert bounded(scores) == pytest.approx([-1, -0.75, -0.0099, 0, 0.4, 1], abs=1e-4)
    assert unbounded(bounded(scores)) == pytest.approx(scores)
