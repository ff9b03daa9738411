"""A column's association with the target or another column. The information measures are Weka's."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from tabscout.preparing.cut_points import intervals_of, mdl_cuts
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import chi_squared, contingency, degrees_of_freedom
from tabscout.stats.variance import between_class_share
from tabscout.tasks.labeled_data import Feature

MAX_LEVELS = 1000


def discrete(values: Floats, y: Indices, feature: Feature) -> Indices:
    """Codes from 1, with 0 for missing. Numbers are cut by MDL, and very many rare labels are pooled."""
    known = ~np.isnan(values)
    codes = np.zeros(len(values), dtype=np.intp)
    if feature.kind != "numeric":
        labels = values[known].astype(np.intp)
        ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        codes[known] = 1 + ranks.clip(0, MAX_LEVELS)[labels]
    elif known.any():
        values = values[known]
        codes[known] = 1 + intervals_of(values, mdl_cuts(values, y[known], by_candidates=True))
    return codes


def crossed(first: Indices, second: Indices) -> Floats:
    """The contingency table of two discrete columns, with missing values shared out in proportion."""
    table = contingency(first, second).astype(float)
    known = table[1:, 1:]
    if not known.any():
        return np.ones((1, 1))
    down, across = table[1:].sum(axis=1), table[:, 1:].sum(axis=0)
    shared = np.outer(down / down.sum(), table[0, 1:]) + np.outer(table[1:, 0], across / across.sum())
    return np.asarray(known + shared + table[0, 0] * known / known.sum())


def chi_squared_p_value(table: Floats) -> float:
    """The p-value of the chi-squared test of independence."""
    freedom = degrees_of_freedom(table)
    return float(chdtrc(freedom, chi_squared(table))) if freedom > 0 else 1.0


def correlation_ratio(values: Floats, y: Indices) -> tuple[float, float]:
    """Eta, which for two classes is the size of Pearson's r, and its p-value."""
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    classes = int(np.count_nonzero(np.bincount(y)))
    if not 1 < classes < len(y) or values.min() == values.max():
        return 0.0, 1.0
    return _f_test(between_class_share(_unit_range(values)[:, None], y)[0], classes, len(y))


def correlation(values: Floats, y: Floats) -> tuple[float, float]:
    """The size of Pearson's r, and its p-value."""
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    if len(y) < 3 or values.min() == values.max() or y.min() == y.max():
        return 0.0, 1.0
    return _f_test(np.corrcoef(_unit_range(values), _unit_range(y))[0, 1] ** 2, 2, len(y))


def _unit_range(values: Floats) -> Floats:
    scaled = values / np.abs(values).max()
    return np.asarray((scaled - scaled.min()) / np.ptp(scaled))


def _f_test(share: float, terms: int, rows: int) -> tuple[float, float]:
    """The root of the share of variance that a model of so many terms explains, and its p-value."""
    share = min(1 - 1e-15, share)
    ratio = share / (terms - 1) / ((1 - share) / (rows - terms))
    return float(np.sqrt(share)), float(fdtrc(terms - 1, rows - terms, ratio))
