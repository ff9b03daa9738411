"""A model as a function that another process can call. A built-in model travels as its name."""

from collections.abc import Callable
from functools import partial

from tabscout.models.capacity import max_training_rows, too_many_classes
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.model import FittedWrapper, Model
from tabscout.models.variants import ENSEMBLES, VARIANTS
from tabscout.tasks.labeled_data import LabeledData

BUILT_IN = {**CATALOGUE, **VARIANTS, **ENSEMBLES}

ModelTrainer = Callable[[LabeledData], FittedWrapper]


def model_trainer(
    model: Model, seed: int, metric: str | None = None, landmarker: bool = False, rounds: int = 0
) -> ModelTrainer:
    """A function that fits the model. If only one `metric` is wanted, some are spared a second fit."""
    reference = model.name if BUILT_IN.get(model.name) is model else model
    return partial(_fit, reference, seed, metric, landmarker, rounds)


def _fit(
    reference: Model | str, seed: int, metric: str | None, landmarker: bool, rounds: int, train: LabeledData
) -> FittedWrapper:
    model = BUILT_IN[reference] if isinstance(reference, str) else reference
    if reason := too_many_classes(model.name, train):
        raise ValueError(reason)
    return model.fit(train.view(slice(max_training_rows(model, train))), seed, metric, landmarker, rounds)
