"""The classifier two-sample test: how well a model tells the rows of two tables apart, and by which columns.

Only `fit_and_score`, which runs in a worker, imports scikit-learn.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.fit_runner import FitRunner
from tabscout.core.message import Message
from tabscout.core.progress import Progress, ProgressStep
from tabscout.profiling.coded_columns import MISSING, code_columns, level_codes
from tabscout.profiling.comparing.matching import Pair
from tabscout.profiling.comparing.shifts import is_later
from tabscout.profiling.row_condition import as_compared
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency_stacks, cramers_v
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.class_totals import ScoredRows
from tabscout.tasks.metrics import METRICS

MIN_ROWS, MAX_ROWS = 20, 5000  # Of each table.
MAX_CELLS, MIN_WIDE_ROWS = 1_000_000, 500
MAX_COLUMNS = 20
MAX_COPIES = 10  # A row that comes more often is a common pattern, which the model should learn.
MIN_IMPORTANCE = 0.02
CLEAR_ERRORS = 3
SMOOTHING_ROWS = 10
TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class ColumnImportance:
    """How much a column helps to distinguish the tables.

    `importance` is the fall in AUC when the column is shuffled, which is small if another tells as much.
    `auc_alone` is that of the column by itself, which is 0.5 if it tells only together with others.
    """

    column: str
    importance: float
    auc_alone: float


class HalfScores(NamedTuple):
    """The AUC on one half of the rows, and the figures of `ColumnImportance` for every column."""

    auc: float
    falls: Floats
    alone: Floats


@dataclass(frozen=True)
class TwoSampleTest:
    """The test's result. `auc` is held out: 0.5 if the tables are alike, and 1 if every row differs.

    It `differs` if that is above 0.5 beyond noise. Only then are there `importances`, the largest first.
    """

    auc: float
    standard_error: float  # Where the tables do not differ.
    differs: bool
    importances: tuple[ColumnImportance, ...]
    rows: int
    left_out: tuple[str, ...]  # Keys, free text, later times and changed kinds, which would always tell.


def two_sample_test(pairs: Sequence[Pair], runner: FitRunner, progress: Progress) -> TwoSampleTest:
    """Fit on each half of a sample, and score on the other. It is an error to have too little for that."""
    used = [pair for pair in pairs if _is_input(pair)]
    if not used:
        raise TabscoutError(Message("the tables share no column that a model could use."))
    most = min(MAX_ROWS, max(MIN_WIDE_ROWS, MAX_CELLS // len(used) // 2))
    sizes = [len(column.values) for column in used[0]]
    old_rows, new_rows = (uniform_sample(most, size, seed=0) for size in sizes)
    rows, is_new = np.r_[old_rows, sizes[0] + new_rows], np.repeat([0, 1], [len(old_rows), len(new_rows)])
    columns = [_stacked(pair, rows) for pair in used]
    units = _units(pairs, columns, rows)
    held_out = _halves(units, is_new)
    if min(np.bincount(2 * is_new + held_out, minlength=4)) < MIN_ROWS / 2 - 1:
        raise TabscoutError(Message("it needs {:,} different rows of each table.", MIN_ROWS))

    coded = code_columns(columns, np.arange(len(rows)), progress)
    calls = [
        (at, FitCall(partial(fit_and_score, coded.codes, coded.ordered, is_new, half), TIMEOUT_SECONDS))
        for at, half in enumerate((held_out, ~held_out))
    ]
    results = []
    for _, result in runner.run(calls, lambda: progress(ProgressStep("Telling the tables apart"))):
        if isinstance(result, FitFailure):
            raise TabscoutError(Message("the fit failed ({}).", result.reason))
        results.append(result)
    auc = fmean(half.auc for half in results)
    falls = np.mean([half.falls for half in results], axis=0)
    alone = np.mean([half.alone for half in results], axis=0)
    # Each half scores what the other taught, so the two AUCs vary together, as one on half the rows does.
    old_units, new_units = (len(np.unique(units[is_new == side])) for side in (0, 1))
    error = math.sqrt((1 / old_units + 1 / new_units) / 6)
    differs = auc - 0.5 > CLEAR_ERRORS * error
    is_important = differs & (np.maximum(falls, alone - 0.5) > max(MIN_IMPORTANCE, CLEAR_ERRORS * error / 2))
    ranked = [at for at in np.argsort(-(falls + alone), kind="stable") if is_important[at]]
    return TwoSampleTest(
        auc,
        error,
        differs,
        tuple(ColumnImportance(used[at][1].name, float(falls[at]), float(alone[at])) for at in ranked),
        len(rows),
        tuple(pair[1].name for pair in pairs if not _is_input(pair)),
    )


def fit_and_score(
    codes: NDArray[np.uint8], ordered: NDArray[np.bool_], is_new: Indices, held_out: NDArray[np.bool_]
) -> HalfScores:
    """Score on the rows that are held out. The others choose the columns, encode them and fit the model."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    y, truth = is_new[~held_out], is_new[held_out]
    stacks = contingency_stacks(codes[:, ~held_out], y)
    strengths = np.concatenate([cramers_v(stack, corrected=True) for stack in stacks])
    chosen = np.argsort(-strengths, kind="stable")[:MAX_COLUMNS]
    X = np.column_stack([_new_shares(codes[column], ~held_out, y) for column in chosen])
    falls, alone = np.zeros(len(codes)), np.full(len(codes), 0.5)
    alone[chosen] = [_auc(truth, shares) for shares in X[held_out].T]
    X = np.where(ordered[chosen], codes[chosen].T, X)  # Quantities keep their order.
    model = HistGradientBoostingClassifier(
        max_iter=25,
        learning_rate=0.25,
        max_leaf_nodes=12,
        min_samples_leaf=min(20, max(2, len(y) // 20)),
        early_stopping=False,
        random_state=0,
    ).fit(X[~held_out], y)
    X = X[held_out]
    auc = _auc(truth, model.predict_proba(X)[:, 1])
    order = np.random.default_rng(0).permutation(len(X))
    for at, column in enumerate(chosen):
        shuffled = X.copy()
        shuffled[:, at] = X[order, at]
        falls[column] = auc - _auc(truth, model.predict_proba(shuffled)[:, 1])
    return HalfScores(auc, falls, alone)


def _new_shares(codes: NDArray[np.uint8], training: NDArray[np.bool_], y: Indices) -> Floats:
    """For each row, the smoothed share of new rows among the training rows that have its code."""
    new, both = (np.bincount(codes[training], weights, minlength=256) for weights in (y, None))
    return np.asarray(((new + SMOOTHING_ROWS * y.mean()) / (both + SMOOTHING_ROWS))[codes])


def _auc(truth: Indices, new_probabilities: Floats) -> float:
    probabilities = np.column_stack([1 - new_probabilities, new_probabilities])
    scored = ScoredRows(truth, truth, np.ones(len(truth)), 2, probabilities=probabilities)
    return METRICS["roc_auc"].formula(scored)


def _is_input(pair: Pair) -> bool:
    old, new = pair
    is_text = "text" in (old.profile.kind, new.profile.kind)
    return old.holds == new.holds and not (old.key or new.key or is_text or is_later(old, new))


def _stacked(pair: Pair, rows: Indices) -> pl.Series:
    old, new = (as_compared(column.values) for column in pair)
    return pl.concat([old, new], rechunk=False).gather(rows)


def _units(pairs: Sequence[Pair], columns: Sequence[pl.Series], rows: Indices) -> Indices:
    """A number for each row. Those of one subject, or else the copies of a row, have the same one."""
    subjects = [
        (old, new)
        for old, new in pairs
        if old.holds == new.holds and "repeated_identifier" in (old.key, new.key)
    ]
    if subjects:
        units = level_codes(_stacked(min(subjects, key=lambda pair: pair[0].profile.distinct), rows))
        is_alone = units == MISSING
    else:
        units = level_codes(pl.DataFrame({str(at): cells for at, cells in enumerate(columns)}).hash_rows())
        is_alone = np.bincount(units)[units] > MAX_COPIES
    return np.where(is_alone, units.max() + 1 + np.arange(len(units)), units)


def _halves(units: Indices, is_new: Indices) -> NDArray[np.bool_]:
    """Which rows are in the second half. It has every other unit of the old, the new and those in both."""
    _, units = np.unique(units, return_inverse=True)
    in_old, in_new = (np.bincount(units, is_new == side) > 0 for side in (0, 1))
    strata = in_old + 2 * in_new
    order = np.lexsort((np.random.default_rng(0).permutation(len(strata)), strata))
    return np.asarray(np.argsort(order)[units] % 2 == 1)
