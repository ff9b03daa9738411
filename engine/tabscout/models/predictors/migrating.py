"""Reads the estimators of a version 1 model file as arrays, without constructing any of them."""

import io
import zipfile
from types import SimpleNamespace
from typing import Any

import numpy as np

from tabscout.models.predictors.converting import to_steps
from tabscout.models.predictors.distances import Neighbours
from tabscout.models.predictors.predictor import ClassPredictor, MatrixStep, Predictor
from tabscout.models.predictors.skops_archive import TREE, LibraryEstimator, SkopsArchive, StoredObject
from tabscout.models.predictors.storing import predictor_to_plain
from tabscout.preparing.fitted_encoder import FittedEncoder


def fitted_of_version_1(names: list[str], archive: zipfile.ZipFile) -> dict[str, Any]:
    """What version 2 stores under `fitted`, for the members with these names."""
    estimators = SkopsArchive(archive.read("estimators.skops"))
    for stored in estimators.objects:
        _as_if_alive(stored)
    members, stacker = estimators.content
    predictors = [_predictor(member, estimators) for member in members]
    probe = dict(np.load(io.BytesIO(archive.read("probe.npz")), allow_pickle=False))
    # Which of equally near rows scikit-learn took depended on the machine, so no probe can check that.
    has_ties = any(isinstance(predictor.steps[-1], Neighbours) for predictor in predictors)
    return {
        "members": dict(zip(names, map(predictor_to_plain, predictors), strict=True)),
        "stacker": stacker and predictor_to_plain(_predictor(stacker, estimators)),
        "probe": probe["rows"],
        "answers": None if has_ties else probe["answers"],
    }


def _predictor(stored: Any, estimators: SkopsArchive) -> Predictor:
    weighted = () if stored.weighted_ is None else _steps(stored.weighted_, estimators)
    last = stored.fitted_
    while hasattr(last, "steps"):
        last = last.steps[-1][1]
    seen = np.asarray(getattr(last, "classes_", stored.classes_), dtype=np.intp)
    return ClassPredictor(_steps(stored.fitted_, estimators), weighted, seen, stored.shares_, stored.priors)


def _steps(fitted: Any, estimators: SkopsArchive) -> tuple[MatrixStep, ...]:
    steps: list[MatrixStep] = []
    for _, part in getattr(fitted, "steps", [("model", fitted)]):
        converted = to_steps(part)
        if converted is None:
            converted = [LibraryEstimator(np.frombuffer(estimators.extract(part), np.uint8), keeps_rows=True)]
        steps += converted
    return tuple(steps)


def _as_if_alive(stored: StoredObject) -> None:
    """Adds the attributes that the object's class would compute, or that have been renamed since."""
    if stored.type_name == TREE:
        nodes = stored.nodes
        stored.children_left, stored.children_right = nodes["left_child"], nodes["right_child"]
        stored.feature, stored.threshold, stored.value = nodes["feature"], nodes["threshold"], stored.values
        stored.weighted_n_node_samples = nodes["weighted_n_node_samples"]
    elif stored.type_name == "sklearn.svm._classes.SVC":
        stored.n_support_ = stored._n_support
    elif stored.type_name == "tabscout.preparing.rates.LevelRates":
        stored.type_name = "tabscout.CrossFittedTargetEncoder"
    elif stored.type_name == "tabscout.preparing.encoding.Encoder":
        stored.fitted_ = _encoder(stored)


def _encoder(stored: SimpleNamespace) -> FittedEncoder:
    everything = np.arange(len(stored.numeric_) + len(stored.levels_) + len(stored.flagged_))
    return FittedEncoder(
        numeric=stored.numeric_,
        fills=stored.fills_,
        centres=stored.centres_,
        scales=stored.scales_,
        level_columns=stored.level_columns_,
        levels=stored.levels_,
        flagged=stored.flagged_,
        kept=everything if stored.kept_ is None else stored.kept_,
    )
