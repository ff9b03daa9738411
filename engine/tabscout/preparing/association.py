"""How much a column tells of the class, or of another column. The measures of information are Weka's."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from tabscout.core.entropy import contingency, entropy, mutual_information
from tabscout.evaluation.examples import Feature, Floats, Indices
from tabscout.preparing.cut_points import intervals_of, mdl_cuts

MAX_LEVELS = 1000


def discrete(values: Floats, y: Indices, feature: Feature) -> Indices:
    """Codes from 1, with 0 for a gap. Numbers are cut by MDL, and very many rare labels are pooled."""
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
    """The contingency table of two discrete columns, with gaps shared out among the values in proportion."""
    table = contingency(first, second).astype(float)
    known = table[1:, 1:]
    if not known.any():
        return np.ones((1, 1))
    down, across = table[1:].sum(axis=1), table[:, 1:].sum(axis=0)
    shared = np.outer(down / down.sum(), table[0, 1:]) + np.outer(table[1:, 0], across / across.sum())
    return np.asarray(known + shared + table[0, 0] * known / known.sum())


def gain_ratio(table: Floats) -> float:
    split = float(entropy(table.sum(axis=1)))
    return mutual_information(table) / split if split > 1e-12 else 0.0


def symmetric_uncertainty(table: Floats) -> float:
    both = float(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)))
    return 2 * mutual_information(table) / both if both > 1e-12 else 0.0


def chi_squared(table: Floats) -> float:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(((table - expected) ** 2 / np.where(expected > 0, expected, 1)).sum())


def cramers_v(table: Floats) -> float:
    return float(np.sqrt(chi_squared(table) / table.sum() / max(1, min(_sides(table)) - 1)))


def chance_of(table: Floats) -> float:
    """The chance of so uneven a table if its rows and columns were independent."""
    height, width = _sides(table)
    return float(chdtrc((height - 1) * (width - 1), chi_squared(table))) if min(height, width) > 1 else 1.0


def correlation_ratio(values: Floats, y: Indices) -> tuple[float, float]:
    """For two classes it is the size of Pearson's r. With it comes its chance under independence."""
    known = ~np.isnan(values)
    values, y = values[known], y[known]
    sizes = np.bincount(y)
    classes = np.count_nonzero(sizes)
    if not 1 < classes < len(y) or values.min() == values.max():
        return 0.0, 1.0
    centred = values / np.abs(values).max()
    centred -= centred.mean()
    share = min(1 - 1e-15, (np.bincount(y, centred) ** 2 / sizes.clip(1)).sum() / (centred**2).sum())
    ratio = share / (classes - 1) / ((1 - share) / (len(y) - classes))
    return float(np.sqrt(share)), float(fdtrc(classes - 1, len(y) - classes, ratio))


def _sides(table: Floats) -> tuple[int, int]:
    return int(table.any(axis=1).sum()), int(table.any(axis=0).sum())
