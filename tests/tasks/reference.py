"""Every metric as scikit-learn computes it, and predictions to compute them on."""

import numpy as np
from sklearn import metrics


def by_scikit_learn(y, p, w):
    decided, classes = p.argmax(axis=1), range(p.shape[1])
    totals = np.bincount(y, w)
    sought = classes if len(classes) > 2 else [int(totals[1] <= totals[0])]
    ranks = p.round(12)
    return {
        "accuracy": metrics.accuracy_score(y, decided, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, decided, sample_weight=w),
        "f1_macro": metrics.f1_score(y, decided, average="macro", sample_weight=w),
        "roc_auc": np.mean([metrics.roc_auc_score(y == c, ranks[:, c], sample_weight=w) for c in classes]),
        "average_precision": np.mean(
            [metrics.average_precision_score(y == c, ranks[:, c], sample_weight=w) for c in sought]
        ),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
    }


def drawn(seed, classes, rows=60):
    random = np.random.default_rng(seed)
    y = np.r_[np.arange(classes), random.integers(classes, size=rows)]
    p = random.dirichlet(np.ones(classes), len(y)).round(1)  # Coarse, so that scores tie, and some are zero.
    return y, p / p.sum(axis=1, keepdims=True), random
