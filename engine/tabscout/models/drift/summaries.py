"""Summarizes a model's inputs when it is trained."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tabscout.models.pipeline import ModelPipeline
from tabscout.reading.column_summary import TrainingDistribution
from tabscout.stats.arrays import Floats, Indices, present

# A level, or what lies beyond a quantile, has at least this many rows.
MIN_COMMON_ROWS, MAX_LEVELS = 5, 30
QUANTILES = np.r_[0.01, 0.05, np.arange(1, 10) / 10, 0.95, 0.99]
MAGNITUDES = np.arange(1, 10) / 10
OUTLIER_SHARE = 0.001
NINES = 10.0 ** np.arange(2, 10) - 1
SENTINELS = np.r_[0, -1, -9, NINES, -NINES]
COMMON_SENTINEL_SHARE = 0.01
MIN_EFFECTIVE_ROWS = 20


def summarize(
    model: ModelPipeline, X: Floats, typical: Indices, importances: Mapping[str, float]
) -> dict[str, TrainingDistribution]:
    """The `typical` rows of `X` have the table's class shares. The others only widen the bounds."""
    summaries = {}
    for name, (first, *_) in model.positions.items():
        feature, column = model.layout.features[first], X[:, first]
        values = present(column[typical])
        summary = TrainingDistribution(
            len(typical), 1 - len(values) / len(typical), importances.get(name, 0.0), (1.0,)
        )
        if len(values) and feature.kind == "numeric":
            summary = _with_numbers(summary, values, present(column))
        elif len(values):
            summary = _with_levels(summary, values.astype(np.intp), feature.levels)
        summaries[name] = summary
    return summaries


def bin_counts(values: Floats, quantiles: tuple[float, ...]) -> Indices:
    """How many values lie up to each quantile and after the one before, and how many after the last."""
    return np.bincount(np.searchsorted(quantiles, values), minlength=len(quantiles) + 1)


def magnitudes_of(values: Floats) -> Floats:
    return np.asarray(np.abs(values[values != 0]))


def whole_step(values: Floats) -> float:
    """The greatest common divisor of whole numbers, or 0 if some are not."""
    is_whole = np.abs(values).max() < 2**53 and (values == values.round()).all()
    return float(np.gcd.reduce(values.astype(np.int64))) if is_whole else 0.0


def spaced_quantiles(values: Floats, shares: Floats) -> Floats:
    """Quantiles that are values themselves. It is several times quicker than `np.quantile`."""
    return np.asarray(np.sort(values)[(shares * len(values)).astype(np.intp)])


def _with_levels(
    summary: TrainingDistribution, codes: Indices, levels: tuple[str, ...]
) -> TrainingDistribution:
    counts = np.bincount(codes, minlength=len(levels))
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    common = commonest[counts[commonest] >= MIN_COMMON_ROWS]
    return replace(
        summary,
        levels=tuple(levels[code] for code in common),
        shares=_shares(np.r_[counts[common], len(codes) - counts[common].sum()]),
        unseen=float(np.sum(counts == 1) / len(codes)),  # Good and Turing's estimate.
    )


def _with_numbers(summary: TrainingDistribution, values: Floats, everything: Floats) -> TrainingDistribution:
    quantiles = _rounded(spaced_quantiles(values, _inner(QUANTILES, len(values))))
    common = max(MIN_COMMON_ROWS, COMMON_SENTINEL_SHARE * len(values))
    summary = replace(
        summary,
        quantiles=quantiles,
        shares=_shares(bin_counts(values, quantiles)),
        step=whole_step(everything) if len(np.unique(everything)) > 2 else 0.0,
        is_stationary=not _is_random_walk(everything),
        zero=round(float(np.mean(values == 0)), 4),
        negative=round(float(np.mean(values < 0)), 4),
        sentinels=tuple(SENTINELS[(values[:, None] == SENTINELS).sum(axis=0) >= common].tolist()),
    )
    if len(sizes := magnitudes_of(values)) < MIN_COMMON_ROWS:
        return summary
    low, high = spaced_quantiles(magnitudes_of(everything), np.array([OUTLIER_SHARE, 1 - OUTLIER_SHARE]))
    magnitudes = spaced_quantiles(sizes, _inner(MAGNITUDES, len(sizes)))
    # The bounds are widened and rounded, so that neither is a row's value.
    bounds = np.clip([low / 1.06, high * 1.06], 1e-300, 1e300)
    return replace(summary, magnitudes=_significant(magnitudes, 3), bounds=_significant(bounds, 2))


def _is_random_walk(values: Floats) -> bool:
    """Whether values in the file's order wander so slowly that they amount to a few independent ones."""
    ranks = np.unique(values, return_inverse=True)[1].astype(float)
    steps = np.diff(ranks)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) < max(MIN_EFFECTIVE_ROWS * 2, len(steps) / 5):  # Short, sorted or mostly constant.
        return False
    decorrelation = np.mean(steps**2) / (2 * ranks.var())  # One minus the autocorrelation at lag 1.
    return bool(len(values) * decorrelation / (2 - decorrelation) < MIN_EFFECTIVE_ROWS)


def _inner(shares: Floats, rows: int) -> Floats:
    edge = min(0.5, MIN_COMMON_ROWS / rows)
    return shares.clip(edge, 1 - edge)


def _rounded(quantiles: Floats) -> tuple[float, ...]:
    """The distinct ones, to about a hundredth of their range."""
    scale = quantiles[-1] / 2 - quantiles[0] / 2 or abs(quantiles[0]) or 1
    digits = 2 - int(np.floor(np.log10(scale)))
    return tuple(sorted({round(quantile, digits) for quantile in quantiles.clip(-1e300, 1e300).tolist()}))


def _significant(values: Floats, digits: int) -> tuple[float, ...]:
    return tuple(float(f"{min(value, 1e300):.{digits}g}") for value in values)


def _shares(counts: Indices) -> tuple[float, ...]:
    return tuple((counts / counts.sum()).round(4).tolist())
