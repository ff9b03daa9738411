"""Predictors as JSON and arrays, and back. What is read is checked before it is used."""

import math
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any, get_args, get_type_hints

import numpy as np

from tabscout.models.predictors import distances, layers
from tabscout.models.predictors.boosted_trees import BoostedTrees
from tabscout.models.predictors.predictor import ClassPredictor, MatrixStep, Predictor
from tabscout.models.predictors.rule_list import RuleList
from tabscout.models.predictors.skops_archive import LibraryEstimator
from tabscout.models.predictors.trees import Trees
from tabscout.preparing.fitted_encoder import FittedEncoder

# These names and the classes' fields are the file format. Change one only with a migration.
STEPS: dict[str, Any] = {
    "encoder": FittedEncoder,
    "target_encoding": layers.TargetEncoding,
    "ranks": layers.Ranks,
    "linear": layers.Linear,
    "relu": layers.Relu,
    "clip": layers.Clip,
    "squash": layers.Squash,
    "bends": layers.Bends,
    "exp": layers.Exp,
    "softmax": layers.Softmax,
    "diagonal_gaussians": layers.DiagonalGaussians,
    "gaussians": layers.Gaussians,
    "trees": Trees,
    "boosted_trees": BoostedTrees,
    "rules": RuleList,
    "neighbours": distances.Neighbours,
    "neighbour_values": distances.NeighbourValues,
    "radial_basis": distances.RadialBasis,
    "kernel_machine": distances.KernelMachine,
    "support_vector_machine": distances.SupportVectorMachine,
    "skops": LibraryEstimator,
}
CHAINS = ("steps", "weighted_steps")
# Gives the types of the estimators that this user has added. It is called only if a step needs them.
AddedTypes = Callable[[], Collection[str]]


def predictor_to_plain(predictor: Predictor) -> dict[str, Any]:
    """Dicts and lists, of numbers, text and arrays."""
    names = {kind: name for name, kind in STEPS.items()}
    chains = {
        chain: [{"step": names[type(step)], **_fields(step)} for step in getattr(predictor, chain)]
        for chain in CHAINS
        if hasattr(predictor, chain)
    }
    return _fields(predictor) | chains


def predictor_from_plain(plain: Any, inputs: int, classes: int, added: AddedTypes) -> Predictor:
    """The reverse, for `inputs` columns. Damage raises TypeError, ValueError or LookupError."""
    if not classes:
        if not plain["steps"]:
            raise ValueError("a member has no steps")
        return Predictor(_chain(plain["steps"], inputs, 1, added))
    predictor: ClassPredictor = checked_record(
        ClassPredictor, plain | dict.fromkeys(CHAINS, ()), {"classes": classes}
    )
    chains = {chain: _chain(plain[chain], inputs, len(predictor.seen), added) for chain in CHAINS}
    shares = np.r_[predictor.shares, predictor.priors]
    if not (chains["steps"] and predictor.shares.all() and 0 <= shares.min() <= shares.max() <= 1):
        raise ValueError("a member has no steps, or impossible class shares")
    return replace(predictor, steps=chains["steps"], weighted_steps=chains["weighted_steps"])


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record) if field.name != "added"}


def _chain(plain: Any, width: int, outputs: int, added: AddedTypes) -> tuple[MatrixStep, ...]:
    """Each step is tried on a row, which tells the width that the next one is given."""
    steps = []
    for stored in plain:
        settings = {name: value for name, value in stored.items() if name != "step"}
        if STEPS[stored["step"]] is LibraryEstimator:
            settings["added"] = added()
        steps.append(checked_record(STEPS[stored["step"]], settings, {"inputs": width}))
        if not (width := steps[-1](np.zeros((1, width), dtype=np.float32)).shape[1]):
            raise ValueError("a step has no output")
    if steps and width != outputs:
        raise ValueError("a member's output does not match its target")
    return tuple(steps)


def checked_record(kind: Any, settings: dict[str, Any], sizes: dict[str, int]) -> Any:
    """Builds a dataclass from values that fit its annotations. `sizes` are the known lengths of axes."""
    record, hints = kind(**settings), get_type_hints(kind, include_extras=True)
    for field in fields(kind):
        value, hint = getattr(record, field.name), hints[field.name]
        if hasattr(hint, "__metadata__"):
            _check_array(field.name, value, hint, sizes)
        elif hint in (int, float, bool) and not (type(value) is hint and 0 <= value < math.inf):
            raise ValueError(f"{field.name} is {value!r:.40}")
    return record


def _check_array(name: str, array: Any, hint: Any, sizes: dict[str, int]) -> None:
    alias, shape = get_args(hint)
    axes, _, bound = shape.partition(" < ")
    if not isinstance(array, np.ndarray) or array.dtype != _dtype(alias) or array.ndim != len(axes.split()):
        raise TypeError(f"{name} is not an array of its type")
    for axis, length in zip(axes.split(), array.shape, strict=True):
        if sizes.setdefault(axis, length) != length:
            raise ValueError(f"{name} has the wrong shape")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds what is not a number")
    if bound and array.size and not 0 <= array.min() <= array.max() < sizes[bound]:
        raise ValueError(f"{name} points outside the {bound}")


def _dtype(alias: Any) -> Any:
    """The scalar type in an `NDArray[...]`."""
    while arguments := get_args(alias):
        alias = arguments[-1]
    return alias
