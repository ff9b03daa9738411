import numpy as np
import pytest

from tabscout.models.explaining.background import background_rows
from tabscout.models.explaining.segments import weak_segments
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.tasks.labeled_data import Feature
from tabscout.tasks.outputs import PredictedValues
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import QuantityTarget

FEATURES = (
    Feature("shop", "categorical", ("east", "north", "west")),
    *(Feature(f"x{n}") for n in range(1, 9)),
)
LAYOUT = FeatureLayout(FEATURES, tuple((feature.name, None) for feature in FEATURES))


def rows(random, count=2000):
    return np.c_[random.integers(3, size=count), random.normal(size=(count, 8))]


def segments_of(X, errors, groups=None):
    unseen = FoldPredictions(errors, PredictedValues(0 * errors), QuantityTarget.of(errors), groups=groups)
    return weak_segments(LAYOUT, X, unseen, "r2")


def test_a_planted_segment_is_found_with_its_error():
    X = rows(random := np.random.default_rng(0))
    is_weak = (X[:, 0] == 1) & (X[:, 3] > 0.5)
    [segment] = segments_of(X, random.normal(size=len(X)) * np.where(is_weak, 4, 1))
    assert segment.conditions[0] == "shop = north" and segment.columns == ("shop", "x3")
    assert float(segment.conditions[1].removeprefix("x3 > ")) == pytest.approx(0.5, abs=0.15)
    mean_size = (2 / np.pi) ** 0.5
    assert (segment.error, segment.other_error) == pytest.approx((4 * mean_size, mean_size), rel=0.15)
    assert segment.share == pytest.approx(is_weak.mean(), abs=0.03)


def test_missing_values_make_a_segment():
    X = rows(random := np.random.default_rng(1))
    X[:300, 5] = np.nan
    errors = random.normal(size=len(X)) * np.where(np.isnan(X[:, 5]), 3, 1)
    assert [segment.conditions for segment in segments_of(X, errors)] == [("x5 is missing",)]


@pytest.mark.parametrize("rows_of_a_group", [1, 20])
def test_noise_with_long_tails_seldom_gives_one(rows_of_a_group):
    def run(seed):
        random, groups = np.random.default_rng(seed), np.arange(1000) // rows_of_a_group
        return segments_of(rows(random, 1000)[groups], random.standard_t(3, 1000)[groups], groups)

    assert sum(bool(run(seed)) for seed in range(60)) <= 3


def test_the_background_keeps_means_and_correlations_and_no_rare_cell():
    X = rows(random := np.random.default_rng(0), 900)
    X[:, 2] = X[:, 1] + 0.3 * random.normal(size=900)
    X[0, 0], X[:300, 4] = 7, np.nan
    made = background_rows(X, FEATURES)
    assert not np.isin(made[:, 1:], X).any() and set(made[:, 0]) == {0, 1, 2}
    np.testing.assert_allclose(made[:, 1:4].mean(axis=0), X[:, 1:4].mean(axis=0), atol=0.01)
    assert np.corrcoef(made[:, 1:3].T)[0, 1] > 0.85 and np.isnan(made[:, 4]).mean() == pytest.approx(
        1 / 3, abs=0.03
    )
