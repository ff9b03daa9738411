"""How metrics are named and scores are shown."""

from tabscout_tui.views.blocks import Number
from tabscout_tui.views.numbers import ABSENT

METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "f1_macro": "macro F1",
    "roc_auc": "ROC AUC",
}


def points(share: float | None, decimals: int = 1, sign: str = "") -> Number:
    """A difference between scores, in hundredths."""
    return ABSENT if share is None else Number(share, f"{sign}{share * 100:.{decimals}f}")
