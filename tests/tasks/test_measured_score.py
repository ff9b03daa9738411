import numpy as np
import pytest

from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.outputs import ClassProbabilities
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import ClassTarget


def standard_error(groups):
    """Of 400 rows, the first 300 are right."""
    y = np.arange(400) % 2
    probabilities = np.eye(2)[np.where(np.arange(400) < 300, y, 1 - y)]
    target = ClassTarget(("a", "b"), np.array([200.0, 200.0]))
    predictions = FoldPredictions(y, ClassProbabilities(probabilities, probabilities), target, groups=groups)
    return MeasuredScore(predictions, "accuracy").standard_error


def test_groups_widen_a_standard_error_and_never_narrow_it():
    binomial = np.sqrt(0.75 * 0.25 / 400)
    assert standard_error(None) == pytest.approx(binomial, rel=0.02)
    assert standard_error(np.arange(400) // 4) == pytest.approx(2 * binomial, rel=0.02)
    assert standard_error(np.arange(400) % 4) == pytest.approx(binomial, rel=0.02)
