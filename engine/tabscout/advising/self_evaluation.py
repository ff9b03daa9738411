"""How good each meta-learner's advice is, on families of datasets that it has not learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from tabscout.advising.adviser import Adviser
from tabscout.advising.meta_learner import MetaLearner
from tabscout.advising.meta_table import MetaTable, filled, known_mean, known_where, row_max
from tabscout.advising.timing import training_seconds
from tabscout.core.progress import Progress, ProgressStep
from tabscout.models.catalogue import THESIS_MODELS
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency

FOLDS = 10
LARGE_ROWS = 5000
CURVE_FOLDS = 3


@dataclass(frozen=True)
class LearnerScore:
    """How good a meta-learner's advice is. `accuracy` is how often its top pick is or ties the best.

    Each ratio divides its mean regret by that of the model that is best on average. What needs measured
    scores is NaN in a base of choices by hand, as is `accuracy_among_five` in regression. `confusion` has the
    best model down and the pick across.
    """

    learner: str
    description: str
    datasets: int
    accuracy: float
    regret: float
    regret_ratio: float
    large_regret: float
    large_regret_ratio: float
    spearman: float
    accuracy_among_five: float
    confusion: tuple[tuple[int, ...], ...]


def held_out_merit(learner: MetaLearner, table: MetaTable, progress: Progress) -> Floats:
    merit, folds = np.empty(table.scores.shape), table.folds(FOLDS)
    for done, held in enumerate(folds):
        progress(ProgressStep(f"Evaluating {learner.name}", done, len(folds), "folds"))
        merit[held] = learner.forecast(learner.train(table.take(~held)), table.take(held)).merit
    return merit


def learner_score(
    name: str, description: str, merit: Floats, fixed_merit: Floats, table: MetaTable
) -> LearnerScore:
    """Judge an adviser on the datasets that it has an opinion on, and the fixed model on the same."""
    judged = np.flatnonzero(np.isfinite(merit).any(axis=1))
    merit, fixed_merit, table = merit[judged], fixed_merit[judged], table.take(judged)
    picks, everything = _picks(merit), np.ones(len(table.models), dtype=bool)
    regret, fixed = _regrets(merit, table), _regrets(fixed_merit, table)
    large = table.columns(["n_rows"])[:, 0] >= LARGE_ROWS
    hits = _hits(merit, table, everything)
    best = np.where(hits == 1, picks, table.winners)  # A pick that ties counts as the best.
    confusion = contingency(best, picks, (len(table.models), len(table.models)))
    among_five = np.isin(table.models, THESIS_MODELS) & (table.task == "classification")
    return LearnerScore(
        learner=name,
        description=description,
        datasets=len(table),
        accuracy=_mean(hits),
        regret=_mean(regret),
        regret_ratio=_mean(regret) / (_mean(fixed) or np.nan),
        large_regret=_mean(regret[large]),
        large_regret_ratio=_mean(regret[large]) / (_mean(fixed[large]) or np.nan),
        spearman=_mean(_spearman(merit, table.scores)),
        accuracy_among_five=_mean(_hits(merit, table, among_five)),
        confusion=tuple(map(tuple, confusion.tolist())),
    )


def calibration(
    learner: MetaLearner, table: MetaTable, caps: Sequence[int | None], progress: Progress
) -> tuple[Floats, float, float]:
    """The held-out merit, the share of scores inside their intervals, and the median time error's factor."""
    merit, inside, factors = np.empty((3, *table.scores.shape))
    folds = table.folds(FOLDS)
    for done, held in enumerate(folds):
        step = ProgressStep(f"Evaluating {learner.name}", done, len(folds), "folds")
        known, asked = table.take(~held), table.take(held)
        adviser = Adviser.train(learner, known, lambda _: progress(step))  # noqa: B023
        forecast = adviser.forecast(asked)
        merit[held] = learner.forecast(adviser.learned, asked).merit
        is_inside = (forecast.low <= asked.scores) & (asked.scores <= forecast.high)
        inside[held] = known_where(is_inside, asked.scores + forecast.low)
        expected = training_seconds(known, asked, row_max(asked.rows)[:, 0], caps)
        factors[held] = np.abs(np.log(expected / asked.seconds.clip(1e-4)))
    timed = factors[np.isfinite(factors)]
    return merit, _mean(inside.ravel()), float(np.exp(np.median(timed))) if len(timed) else np.nan


def regret_curve(learner: MetaLearner, table: MetaTable, progress: Progress) -> list[tuple[int, float]]:
    """Mean regret by the number of datasets learned from."""
    folds = table.folds(CURVE_FOLDS)
    most = min(int((~held).sum()) for held in folds) if np.isfinite(table.measured_regrets).any() else 0
    sizes = [most >> halvings for halvings in range(4, -1, -1) if most >> halvings >= 5]
    curve = []
    for done, size in enumerate(sizes):
        merit = np.empty(table.scores.shape)
        for seed, held in enumerate(folds):
            progress(ProgressStep(f"Charting {learner.name}", done, len(sizes), "sizes"))
            known = table.take(np.random.default_rng(seed).permutation(np.flatnonzero(~held))[:size])
            merit[held] = learner.forecast(learner.train(known), table.take(held)).merit
        curve.append((size, _mean(_regrets(merit, table))))
    return curve


def _picks(merit: Floats) -> Indices:
    return np.asarray(filled(merit, -np.inf).argmax(axis=1))


def _regrets(merit: Floats, table: MetaTable) -> Floats:
    """The regret of the top pick among the models that were measured."""
    picks = _picks(known_where(merit, table.scores))
    return np.asarray(table.measured_regrets[np.arange(len(table)), picks])


def _hits(merit: Floats, table: MetaTable, among: np.ndarray) -> Floats:
    """One where the top pick among some models is the best of them, else zero; NaN if that is unknown."""
    chosen = table.chosen[:, None]
    is_chosen = chosen == np.arange(len(table.models))
    truth = np.where(chosen >= 0, is_chosen, table.scores)
    truth = np.where(among, truth, np.nan)
    best = row_max(truth)[:, 0]
    picks = _picks(known_where(merit, truth))
    picked = truth[np.arange(len(table)), picks]
    is_known = np.where(table.chosen >= 0, best > 0, np.isfinite(best))
    return np.where(is_known, picked == best, np.nan)


def _spearman(merit: Floats, scores: Floats) -> Floats:
    """For each dataset, over the models with both; NaN where either ranks them all equal."""
    both = known_where(merit, scores), known_where(scores, merit)
    first, second = (rankdata(values, axis=1, nan_policy="omit") for values in both)
    first, second = (filled(ranks - known_mean(ranks, axis=1), 0) for ranks in (first, second))
    spread = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    return np.asarray((first * second).sum(axis=1) / np.where(spread > 0, spread, np.nan))


def _mean(values: Floats) -> float:
    return float(known_mean(values, axis=0)[0])
