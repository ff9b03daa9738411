"""Bounds on what grows with rows times classes. They leave a table of up to `MANY_CLASSES` as it is."""

from tabscout.models.model import Model
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData

MANY_CLASSES = 100
SMALLEST_SAMPLE = 250
# The most probabilities that are kept of one fit.
MAX_PROBABILITIES = 1_000_000
# The most rows times classes that a model or its variants train on. Models not listed grow with one or other.
MAX_TRAINING_CELLS = {
    # A probability or gradient for each row and class, in every iteration.
    "logistic": 10_000_000,
    "neural_net": 10_000_000,
    # A count of each class in every node, and at every threshold that is tried.
    "tree": 2_000_000,
    "random_forest": 500_000,
    "extra_trees": 500_000,
    "bagging": 500_000,
    "adaboost": 500_000,
    # Trees or rules for each class, or a machine for each pair of classes.
    "gradient_boosting": 250_000,
    "lightgbm": 250_000,
    "rules": 250_000,
    "svm": 150_000,
}
# A sample with fewer rows for each class would not show what a model can do.
MIN_ROWS_OF_A_CLASS = 10


def has_many_classes(data: LabeledData) -> bool:
    return len(data.classes) > MANY_CLASSES


def max_training_rows(model: Model, train: LabeledData) -> int | None:
    """The size of the sample that the model takes of such rows, if it does not take them all."""
    limits = [model.max_rows, _affordable_rows(model.name, train)]
    return min((rows for rows in limits if rows is not None), default=None)


def too_many_classes(model: str, train: LabeledData) -> str | None:
    """The reason why the model of this name cannot be fitted to such rows, if it cannot."""
    rows, classes = _affordable_rows(model, train), len(train.classes)
    if rows is None or rows >= min(MIN_ROWS_OF_A_CLASS * classes, train.target.rows):
        return None
    return f"{classes:,} classes are too many for it"


def smallest_sample(train: LabeledData) -> int:
    """The rows of the first point of a learning curve, which must hold a few of every class."""
    return max(SMALLEST_SAMPLE, 4 * len(train.classes)) if has_many_classes(train) else SMALLEST_SAMPLE


def max_scored_rows(data: LabeledData) -> int | None:
    """How many rows one fit is scored on, if not on all of its fold."""
    return MAX_PROBABILITIES // len(data.classes) if has_many_classes(data) else None


def with_bounded_test(split: Split, seed: int) -> Split:
    rows = max_scored_rows(split.test)
    return split if rows is None or len(split.test) <= rows else split.with_test_sample(rows, seed)


def _affordable_rows(model: str, train: LabeledData) -> int | None:
    cells = MAX_TRAINING_CELLS.get(model.partition("/")[0])
    return cells // len(train.classes) if cells and has_many_classes(train) else None
