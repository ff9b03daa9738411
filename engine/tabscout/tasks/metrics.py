"""The metrics: each is one entry of `METRICS`, and no other module knows one by its name.

The formulas use only the methods of their arrays, so that listing the metrics does not import NumPy.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import floor, inf, isfinite, log10
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from tabscout.stats.arrays import Floats
    from tabscout.tasks.class_totals import ClassRanking, ClassTotals, ScoredRows
    from tabscout.tasks.error_totals import ErrorTotals, Residuals

# A score beats the baseline if it is this many standard errors better.
BASELINE_ERRORS = 2.0
TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Metric:
    """How predictions are scored, and how the score is compared and shown.

    `formula` takes `ClassTotals` or `ErrorTotals`, as its `task` has it. `influence` is the formula's
    derivative by each row's weight, from which standard errors follow.
    `balance` is the decision rule: probabilities are divided by this power of the class shares.
    `scikit_learn` computes the score in an exported script.
    """

    name: str
    label: str
    formula: Callable[[Any], float]
    influence: Callable[[Any], Floats]
    scikit_learn: str
    task: str = "classification"
    uses: Literal["decisions", "ranking", "probabilities", "values"] = "decisions"
    balance: float = 0.0
    by_class: bool = False  # A rare class counts as much as a common one, so its few rows set the noise.
    greater_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    percent: bool = True
    in_units: bool = False  # Of the target, so scores of two tables cannot be compared.
    error_power: int = 2  # Of a quantity: the mean does best under 2, and the median under 1.
    fallback: str | None = None  # The metric that advice goes by, while the bundled base lacks this one.
    decided_as: str | None = None  # The metric that sets the threshold, if this one scores no decisions.

    @property
    def deciding(self) -> Metric:
        """The metric for which labels are decided."""
        return METRICS[self.decided_as or self.name]

    @property
    def stored(self) -> str:
        """The metric under which the knowledge base is consulted."""
        return self.fallback or self.name

    def merit(self, score: float) -> float:
        """The score so turned that more is better, and 1 is perfect."""
        return score if self.greater_is_better else 1 - score

    def gain(self, score: float, over: float) -> float:
        """By how much the score is better than the other."""
        return score - over if self.greater_is_better else over - score

    def beats_baseline(self, score: float, baseline: float, standard_error: float) -> bool:
        return self.gain(score, baseline) > BASELINE_ERRORS * standard_error

    def shown(self, value: float) -> float:
        """A score, or a difference of two, in the unit that people read."""
        return 100 * value if self.percent else value

    def format(self, score: float) -> str:
        if self.in_units:
            return format_quantity(score)
        return f"{score:.1%}" if self.percent else f"{score:.3f}"

    def format_difference(self, difference: float, more_decimals: int = 0) -> str:
        """A difference between scores, or a standard error, without its unit."""
        if self.in_units:
            return format_quantity(difference, 2 + more_decimals)
        decimals = (1 if self.percent else 3) + more_decimals
        return f"{self.shown(difference):.{decimals}f}"

    @property
    def difference_unit(self) -> str:
        """What follows a difference in a sentence."""
        return " points" if self.percent else ""

    @property
    def baseline_phrase(self) -> str:
        return "always guessing the mean" if self.task == "regression" else "always guessing"


def format_quantity(value: float, digits: int = 4) -> str:
    """A value with so many significant digits, or all of those before the decimal point."""
    size = floor(log10(abs(value))) if value and isfinite(value) else 0
    return f"{value:,.{max(0, digits - 1 - size)}f}" if -5 < size < 12 else f"{value:.{digits}g}"


def _accuracy(totals: ClassTotals) -> float:
    return float(totals.right.sum() / totals.true.sum())


def _accuracy_influence(rows: ScoredRows) -> Floats:
    return rows.is_right / float(rows.true.sum())


def _balanced_accuracy(totals: ClassTotals) -> float:
    present = totals.present
    return float((totals.right[present] / totals.true[present]).mean())


def _balanced_accuracy_influence(rows: ScoredRows) -> Floats:
    return rows.is_right / rows.true[rows.y] / len(rows.present)


def _macro_f1(totals: ClassTotals) -> float:
    present = totals.present
    return float((2 * totals.right[present] / (totals.true + totals.decided)[present]).mean())


def _macro_f1_influence(rows: ScoredRows) -> Floats:
    sizes = (rows.true + rows.decided).clip(1e-12)
    f1 = 2 * rows.right / sizes
    influence: Floats = 2 * rows.is_right / sizes[rows.y] - (f1 / sizes)[rows.decisions]
    return influence / len(rows.present)


def _roc_auc(totals: ClassTotals) -> float:
    def area(ranking: ClassRanking) -> float:
        if not ranking.others.any():
            return 0.5
        return float(ranking.hits @ _pairs_in_order(ranking)[0])

    return fmean(area(totals.ranking(code)) for code in totals.present)


def _roc_auc_influence(rows: ScoredRows) -> Floats:
    return rows.mean_by_rank(_pairs_in_order, rows.present)


def _pairs_in_order(ranking: ClassRanking) -> tuple[Floats, Floats]:
    """The share of all pairs that a hit, and another row, ranks rightly at each level (DeLong)."""
    hits, others = ranking
    pairs = hits.sum() * others.sum() or 1.0
    others_below = others.cumsum() - others / 2
    hits_above = hits.sum() - hits.cumsum() + hits / 2
    return others_below / pairs, hits_above / pairs


def _average_precision(totals: ClassTotals) -> float:
    def area(ranking: ClassRanking) -> float:
        precision, _ = _precision(ranking)
        return float(ranking.hits @ precision / ranking.hits.sum())

    return fmean(area(totals.ranking(code)) for code in totals.sought)


def _average_precision_influence(rows: ScoredRows) -> Floats:
    def derivatives(ranking: ClassRanking) -> tuple[Floats, Floats]:
        precision, retrieved = _precision(ranking)
        raised = (ranking.hits * (1 - precision) / retrieved).cumsum()
        lowered = (ranking.hits * precision / retrieved).cumsum()
        return (precision + raised) / ranking.hits.sum(), -lowered / ranking.hits.sum()

    return rows.mean_by_rank(derivatives, rows.sought)


def _precision(ranking: ClassRanking) -> tuple[Floats, Floats]:
    """The precision among the rows at or above each level, and the weight of those rows."""
    found = ranking.hits[::-1].cumsum()[::-1]
    retrieved = (ranking.hits + ranking.others)[::-1].cumsum()[::-1].clip(1e-12)
    return found / retrieved, retrieved


def _log_loss(totals: ClassTotals) -> float:
    return totals.surprisal / float(totals.true.sum())


def _log_loss_influence(rows: ScoredRows) -> Floats:
    return rows.surprisals / float(rows.true.sum())


def _r2(totals: ErrorTotals) -> float:
    return 1 - totals.squared / totals.variation if totals.variation else float(not totals.squared)


def _r2_influence(rows: Residuals) -> Floats:
    unexplained = rows.squared / (rows.variation or 1)
    return (unexplained * rows.deviations**2 - rows.errors**2) / (rows.variation or 1)


def _rmse(totals: ErrorTotals) -> float:
    return float((totals.squared / totals.rows) ** 0.5)


def _rmse_influence(rows: Residuals) -> Floats:
    return rows.errors**2 / (2 * rows.rows * _rmse(rows) or 1)


def _mae(totals: ErrorTotals) -> float:
    return totals.absolute / totals.rows


def _mae_influence(rows: Residuals) -> Floats:
    return abs(rows.errors) / rows.rows


def _error_metric(
    name: str,
    formula: Callable[[ErrorTotals], float],
    influence: Callable[[Residuals], Floats],
    function: str,
    power: int,
) -> Metric:
    return Metric(
        name,
        name.upper(),
        formula,
        influence,
        f"metrics.{function}(y, predictions)",
        task="regression",
        uses="values",
        greater_is_better=False,
        bounds=(0, inf),
        percent=False,
        in_units=True,
        error_power=power,
        fallback="r2",
    )


_ENTRIES = (
    Metric(
        "balanced_accuracy",
        "balanced accuracy",
        _balanced_accuracy,
        _balanced_accuracy_influence,
        "metrics.balanced_accuracy_score(y, decide(probabilities))",
        balance=1.0,
        by_class=True,
    ),
    Metric(
        "accuracy",
        "accuracy",
        _accuracy,
        _accuracy_influence,
        "metrics.accuracy_score(y, decide(probabilities), sample_weight=weights)",
    ),
    Metric(
        "f1_macro",
        "macro F1",
        _macro_f1,
        _macro_f1_influence,
        'metrics.f1_score(y, decide(probabilities), average="macro", sample_weight=weights)',
        balance=0.5,
        by_class=True,
    ),
    Metric(
        "roc_auc",
        "ROC AUC",
        _roc_auc,
        _roc_auc_influence,
        "metrics.roc_auc_score(y[:, None] == classes, probabilities, sample_weight=weights)",
        uses="ranking",
        by_class=True,
        decided_as="balanced_accuracy",
    ),
    Metric(
        "average_precision",
        "average precision",
        _average_precision,
        _average_precision_influence,
        "np.mean([metrics.average_precision_score(y == classes[c], probabilities[:, c], "
        "sample_weight=weights) "
        "for c in ([positive] if len(classes) == 2 else range(len(classes)))])",
        uses="ranking",
        by_class=True,
        fallback="roc_auc",
        decided_as="f1_macro",
    ),
    Metric(
        "log_loss",
        "log loss",
        _log_loss,
        _log_loss_influence,
        "metrics.log_loss(y, probabilities, sample_weight=weights)",
        uses="probabilities",
        greater_is_better=False,
        bounds=(0, inf),
        percent=False,
        fallback="roc_auc",
        decided_as="f1_macro",
    ),
    Metric(
        "r2",
        "R²",
        _r2,
        _r2_influence,
        "metrics.r2_score(y, predictions)",
        task="regression",
        uses="values",
        bounds=(-inf, 1),
        percent=False,
    ),
    _error_metric("rmse", _rmse, _rmse_influence, "root_mean_squared_error", power=2),
    _error_metric("mae", _mae, _mae_influence, "mean_absolute_error", power=1),
)
METRICS = {metric.name: metric for metric in _ENTRIES}
DEFAULT_METRIC = _ENTRIES[0].name


def metrics_of(task: str) -> list[Metric]:
    """The metrics that can score a task, with its default first."""
    return [metric for metric in METRICS.values() if metric.task == task]


def fallback_note(metric: str) -> str | None:
    """The sentence that says which metric the knowledge base answers by, if it is another."""
    asked, stored = METRICS[metric], METRICS[METRICS[metric].stored]
    if stored is asked:
        return None
    if asked.in_units:
        return f"Each dataset's {asked.label} has a unit of its own, so this goes by {stored.label}."
    return f"The bundled base has no {asked.label} scores, so this goes by {stored.label}."
