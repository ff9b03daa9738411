"""Models that users add: any classifier or regressor with scikit-learn's interface."""

import hashlib
import json
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from sklearn.base import BaseEstimator, clone, is_regressor

from tabscout.core.errors import TabscoutError
from tabscout.models.model import Model
from tabscout.tasks.cross_validation import failure_reason

ENTRY_POINTS = "tabscout.models"
THREAD_SETTINGS = ("n_jobs", "nthread", "num_threads", "thread_count")
# These libraries take all cores unless they are told otherwise, and CatBoost writes logs where it runs.
LIBRARY_SETTINGS: dict[str, dict[str, Any]] = {
    "lightgbm": {"n_jobs": 1},
    "xgboost": {"n_jobs": 1},
    "catboost": {"thread_count": 1, "allow_writing_files": False},
}


def added_model(name: str, estimator: str, settings: Mapping[str, Any]) -> Model:
    """The model at the import path `estimator`. One that cannot be built fails with the reason."""
    version = hashlib.sha256(json.dumps([estimator, settings], sort_keys=True).encode()).hexdigest()[:8]
    return Model(
        name,
        estimator,
        partial(_make, estimator, dict(settings)),
        version=version,
        tasks=_EstimatorTasks(estimator, dict(settings)),
    )


@dataclass(frozen=True, eq=False)
class _EstimatorTasks:
    """The task of an added estimator. It is imported only when asked, and suits any if that fails."""

    path: str
    settings: Mapping[str, Any]

    def __contains__(self, task: object) -> bool:
        try:
            estimator = build_estimator(self.path, self.settings)
        except TabscoutError:
            return True
        return (task == "regression") == (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator))


def _make(path: str, settings: Mapping[str, Any], train: object) -> Any:
    """A function of the module, so that the model can be pickled for a worker."""
    return _on_one_thread(build_estimator(path, settings))


def _on_one_thread(estimator: Any) -> Any:
    """There is a worker for each core already."""
    given = estimator.get_params()
    threads = {name: 1 for name in given if name.rpartition("__")[2] in THREAD_SETTINGS and given[name]}
    for name, part in {"": estimator, **given}.items():
        prefix, library = name and f"{name}__", type(part).__module__.partition(".")[0]
        threads |= {prefix + key: value for key, value in LIBRARY_SETTINGS.get(library, {}).items()}
    return estimator.set_params(**threads) if threads else estimator


def build_estimator(path: str, settings: Mapping[str, Any]) -> Any:
    try:
        found = pkgutil.resolve_name(path)
        estimator = clone(found(**settings) if callable(found) else found)
        if not hasattr(estimator, "predict"):
            raise TypeError("it cannot predict")
    except Exception as error:  # Another package's import or constructor can raise anything.
        raise TabscoutError(
            f"Cannot build {path}: {failure_reason(error)}. "
            "Give the import path of an estimator, such as sklearn.ensemble.AdaBoostClassifier."
        ) from error
    return estimator


def installed_models() -> Iterator[Model]:
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        yield added_model(entry.name, entry.value, {})


def estimator_types(estimators: Iterable[Any]) -> list[str]:
    """The full names of their classes, and of those of the estimators inside them."""
    parts = [part for whole in estimators for part in (whole, *whole.get_params().values())]
    return [
        f"{type(part).__module__}.{type(part).__name__}" for part in parts if isinstance(part, BaseEstimator)
    ]
