import numpy as np
import pytest

from tabscout.models.interval_fitting import fit_spread, quantile_table


@pytest.mark.parametrize("rows", [9, 14, 200])
def test_a_new_score_passes_each_quantile_at_the_stated_rate_however_few_the_rows(rows):
    random = np.random.default_rng(rows)
    tables = [quantile_table(random.random(rows)) for _ in range(300)]  # Uniform scores are their own ranks.
    tails, lower, upper = np.mean(tables, axis=0)
    assert tails[0] == pytest.approx(1 / (rows + 1))
    assert lower == pytest.approx(tails, abs=0.02) and 1 - upper == pytest.approx(tails, abs=0.02)


def test_even_noise_gets_even_spreads():
    random = np.random.default_rng(0)
    _, spreads = fit_spread(random.random((1000, 8)), random.normal(size=1000), np.arange(1000), 0)
    assert spreads.std() < 0.08 * spreads.mean()


def test_a_groups_own_errors_do_not_set_its_spread():
    random, groups = np.random.default_rng(0), np.arange(40).repeat(30)
    inputs, residuals = random.random((40, 3))[groups], random.normal(size=40)[groups]

    def likeness(groups):
        spreads = fit_spread(inputs, residuals, groups, 0)[1]
        return np.cov(spreads, abs(residuals))[0, 1] / abs(residuals).var()

    assert likeness(np.arange(1200)) > 0.5 and likeness(groups) < 0.15
