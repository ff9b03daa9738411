"""Streamed predictions and rules are scored by the same formulas as cross-validation."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tabscout.reading.parsing import Parsing
from tabscout.rules.class_counter import ClassCounter
from tabscout.rules.parser import parse_rules
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.scoring import counted_precisions, score_rules
from tabscout.workflows.predicting.class_scorer import ClassScorer
from tasks.reference import by_scikit_learn, drawn


@given(st.integers(0, 10_000), st.integers(2, 4), st.integers(1, 40))
def test_streamed_scores_equal_scikit_learns_at_any_batch_size(seed, classes, batch):
    y, p, _ = drawn(seed, classes)
    labels = pl.Series(list("abcd"[:classes]))
    scorer = ClassScorer(labels.to_list())
    for start in range(0, len(y), batch):
        part = slice(start, start + batch)
        scorer.add(p[part].argmax(axis=1), labels.gather(y[part]), p[part])
    assert scorer.scores() == pytest.approx(by_scikit_learn(y, p, np.ones(len(y))))


def test_a_class_that_the_model_lacks_is_scored_as_one_of_probability_zero():
    y, p, _ = drawn(0, 2)
    y[:5], labels = 2, pl.Series(["a", "b", "new"])
    scorer = ClassScorer(["a", "b"])
    scorer.add(p.argmax(axis=1), labels.gather(y), p)
    assert scorer.scores() == pytest.approx(by_scikit_learn(y, np.c_[p, 0 * y], np.ones(len(y))))


def test_rules_on_three_classes_are_scored_as_scikit_learn_scores_their_answers():
    random, class_weights = np.random.default_rng(0), np.array([1.0, 4.0, 2.5])
    y = random.integers(3, size=300)
    x = y + random.normal(0, 0.6, len(y))
    rules = parse_rules("IF x < 0.5 THEN a\nIF x < 1.5 THEN b\nELSE c").rules
    base = RuleBase(rules, target="y", parsings={"x": Parsing("numeric"), "y": Parsing("categorical")})
    counter = ClassCounter(base, "abc").add(pl.DataFrame({"x": x, "y": np.array(list("abc"))[y]}))
    decided, w = np.digitize(x, [0.5, 1.5]), class_weights[y]
    precisions = counted_precisions(counter, class_weights)
    by_rule = np.where(np.eye(3), precisions[:, None], (1 - precisions[:, None]) / 2)
    expected = by_scikit_learn(y, np.eye(3)[decided], w)
    expected["log_loss"] = metrics.log_loss(y, by_rule[decided], sample_weight=w)
    found = {metric: score_rules([counter], metric, class_weights, [precisions]) for metric in expected}
    assert found == pytest.approx(expected)
    assert precisions == pytest.approx(
        metrics.precision_score(y, decided, average=None, sample_weight=w), abs=0.02
    )
