import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabscout.stats.distances import (
    ks_distance,
    ks_noise,
    share_noise,
    total_variation,
    total_variation_noise,
)

samples = st.lists(st.integers(-5, 5), min_size=2, max_size=30).map(np.array)


@given(samples, samples)
def test_the_ks_distance_is_scipys(first, second):
    expected = stats.ks_2samp(first, second, method="asymp").statistic
    assert ks_distance(first, second) == pytest.approx(expected)


def test_its_noise_is_the_critical_value():
    assert ks_noise(300, 600, 0.01) == pytest.approx(stats.kstwobign.isf(0.01) / np.sqrt(200), rel=1e-3)


def test_the_total_variation_is_the_share_that_moved():
    assert total_variation([50, 30, 20, 0], [4, 3, 2, 1]) == pytest.approx(0.1)
    assert total_variation([1, 0], [0, 7]) == 1


@pytest.mark.parametrize("levels", [2, 10, 100])
def test_its_noise_is_seldom_exceeded_and_is_not_far_above_what_chance_gives(levels):
    random = np.random.default_rng(levels)
    shares = random.dirichlet(np.full(levels, 3))
    pairs = [(random.multinomial(400, shares), random.multinomial(1500, shares)) for _ in range(300)]
    ratios = np.array([total_variation(*pair) / total_variation_noise(*pair, 0.05) for pair in pairs])
    assert (ratios > 1).mean() <= 0.05 and ratios.max() > 0.6


@pytest.mark.parametrize("share", [0.003, 0.05, 0.5])
def test_chance_seldom_exceeds_the_noise_of_a_share(share):
    random = np.random.default_rng(0)
    rows = (60, 2000)
    pairs = zip(*(random.binomial(size, share, 3000) / size for size in rows), strict=True)
    ratios = np.array(
        [abs(first - second) / share_noise((first, second), rows, 0.01) for first, second in pairs]
    )
    assert (ratios > 1).mean() <= 0.015 and ratios.max() > 0.9
