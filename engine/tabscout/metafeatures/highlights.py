"""The dozen meta-features that say most about a table, in plain words. This module stays light."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from tabscout.core.wording import counted
from tabscout.tasks.metrics import METRICS, Metric

COUNT = 12
OF_NUMBERS = ("outlier_ratio", "zero_ratio", "scale_range", "cor_max", "cor_mean")

Wording = Callable[[float], str]


@dataclass(frozen=True)
class Highlight:
    """A meta-feature's name, and what its value says."""

    name: str
    text: str


def highlights(
    values: Mapping[str, float | None], percentiles: Mapping[str, float], metric: str
) -> tuple[Highlight, ...]:
    """The essentials, and then the topics on which the table stands furthest from the base's median."""

    def distance(name: str) -> float:
        return abs(percentiles.get(name, 50) - 50)

    def said(topic: Mapping[str, Wording]) -> list[Highlight]:
        known = {name: value for name in topic if (value := values.get(name)) is not None}
        return [Highlight(name, topic[name](value)) for name, value in known.items()]

    if values.get("categorical_ratio") == 1:  # "No numeric cell is zero" says nothing of such a table.
        values = {name: value for name, value in values.items() if name not in OF_NUMBERS}
    essential = said(_essentials(METRICS[METRICS[metric].stored]))
    of_topics = (said(topic) for topic in _topics(METRICS[metric].task))
    others = [max(found, key=lambda one: distance(one.name)) for found in of_topics if found]
    others.sort(key=lambda one: -distance(one.name))
    return (*essential, *others)[:COUNT]


def _share(value: float) -> str:
    """A share that is not zero never reads as zero."""
    return "Under 0.1%" if 0 < value < 0.001 else f"{value:.{int(0 < value < 0.1)}%}"


def _balance(ratio: float) -> str:
    if ratio < 1.05:
        return "The classes are of equal size"
    return f"The largest class is {ratio:,.{int(ratio < 10)}f} times the smallest"


def _skew(skewness: float) -> str:
    shape = "is about symmetric" if abs(skewness) < 0.5 else "leans to one side"
    if abs(skewness) >= 1:
        shape = f"has a long {'upper' if skewness > 0 else 'lower'} tail"
    return f"The target {shape} (skewness {skewness:.1f})"


def _essentials(metric: Metric) -> dict[str, Wording]:
    """What every table's dozen starts with, as far as its task has them."""

    def scores(model: str) -> Wording:
        return lambda score: f"{model} {metric.format(score)} {metric.label}"

    linear = "linear" if metric.task == "regression" else "logistic"
    return {
        "n_rows": lambda n: counted(round(n), "row"),
        "n_attributes": lambda n: f"{counted(round(n), 'column')} to predict from",
        "n_classes": "{:,.0f} classes".format,
        "imbalance_ratio": _balance,
        "target_skewness": _skew,
        f"{linear}_{metric.name}": scores("A linear model scores"),
        f"random_forest_{metric.name}": scores("A small random forest scores"),
    }


def _topics(task: str) -> list[dict[str, Wording]]:
    """Meta-features of one topic say much the same, so only the most unusual of them is shown."""

    def share_of(what: str, none: str) -> Wording:
        return lambda value: f"{_share(value)} of {what}" if value else none

    topics: list[dict[str, Wording]] = [
        {"inst_to_attr": lambda n: f"{n:,.{int(n < 10)}f} rows for each column"},
        {
            "missing_mean": share_of("the cells are missing", "No cell is missing"),
            "incomplete_inst_ratio": share_of("the rows have a missing cell", "No cell is missing"),
        },
        {
            "categorical_ratio": share_of("the columns are categories", "No column is a category"),
            "levels_max": "The largest categorical column has {:,.0f} levels".format,
        },
        {
            "cor_max": "The two most alike columns correlate {:.2f}".format,
            "cor_mean": "Two numeric columns correlate {:.2f} on average".format,
        },
        {"outlier_ratio": share_of("the numeric cells are outliers", "No numeric cell is an outlier")},
        {"zero_ratio": share_of("the numeric cells are zero", "No numeric cell is zero")},
        {"scale_range": "The columns' scales span {:.1f} powers of ten".format},
        {"var_importance_max": share_of("a tree's gain comes from one column", "A tree finds no split")},
    ]
    if task == "regression":
        return [
            *topics,
            {"target_cor_max": "The best single column correlates {:.2f} with the target".format},
            {"target_outlier_ratio": share_of("the targets are outliers", "The target has no outlier")},
            {
                "target_zero_ratio": share_of("the targets are zero", "The target is never zero"),
                "target_mode_ratio": share_of("the rows share the target's commonest value", ""),
            },
        ]
    return [
        *topics,
        {"class_rows_min": lambda n: f"The rarest class has {counted(round(n), 'row')}"},
        {"best_node": "One split on the best column gets {:.0%} of rows right".format},
        {
            "n3_mean": share_of(
                "the rows lie nearest to another class", "Every row lies nearest to its own class"
            )
        },
    ]
