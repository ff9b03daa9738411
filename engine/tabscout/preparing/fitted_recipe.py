"""A recipe with what it has learned: plain data that prepares any matrix of the same columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.core.errors import ReadError, TabscoutError
from tabscout.core.message import Message
from tabscout.core.plain_data import to_plain
from tabscout.preparing.preparer import UNSEEN, ColumnParameters, Preparer
from tabscout.preparing.recipe import Recipe, RecipeStep, steps_from_plain
from tabscout.stats.arrays import Floats, Mask
from tabscout.tasks.labeled_data import Feature

DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def make_preparer(step: RecipeStep, features: tuple[Feature, ...], classes: tuple[str, ...]) -> Preparer:
    module, _, name = step.entry.transformer.partition(".")
    kind: type[Preparer] = getattr(import_module(f"{__package__}.{module}"), name)
    return kind(features, step.columns or None, classes, **step.settings())


@dataclass(frozen=True)
class FittedRecipe:
    """A recipe with the `features` that it takes, and what each step has `learned`, by column.

    It has no `classes` if its target was a quantity.
    """

    recipe: Recipe
    features: tuple[Feature, ...]
    classes: tuple[str, ...]
    learned: tuple[dict[str, ColumnParameters], ...]

    @cached_property
    def preparers(self) -> list[Preparer]:
        preparers, features = [], self.features
        for step, by_column in zip(self.recipe.steps, self.learned, strict=True):
            preparers.append(make_preparer(step, features, self.classes).restore(by_column))
            features = preparers[-1].features_out()
        return preparers

    @cached_property
    def features_out(self) -> tuple[Feature, ...]:
        return self.preparers[-1].features_out() if self.preparers else self.features

    def transform(self, X: Floats) -> Floats:
        """For rows to be scored or predicted: none is dropped, and no step knows their target."""
        for preparer in self.preparers:
            X = preparer.apply(X)
        return X

    def run(self, X: Floats, y: NDArray[Any] | None, repeats: Mask) -> tuple[Floats, Mask]:
        """For rows to be written: all of them prepared, and which ones the steps keep."""
        kept = np.ones(len(X), dtype=bool)
        for preparer in self.preparers:
            kept &= preparer.kept_rows(X, repeats)
            X = preparer.apply(X, y)
        return X, kept

    def to_plain(self) -> dict[str, Any]:
        steps = zip(self.recipe.steps, self.learned, strict=True)
        return {
            "steps": [to_plain(step) | {"learned": by_column} for step, by_column in steps],
            "classes": list(self.classes),
            "features": to_plain(self.features),
        }

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        """The reverse of `to_plain`. It is tried on a few rows, so that damage shows now."""
        try:
            features = tuple(Feature(f["name"], f["kind"], tuple(f["levels"])) for f in plain["features"])
            learned = tuple(dict(step["learned"]) for step in plain["steps"])
            fitted = cls(steps_from_plain(plain), features, tuple(plain["classes"]), learned)
            probe = np.array([[np.nan], [UNSEEN], [np.nan]]).repeat(len(features), axis=1)
            probe[1, ::2] = probe[2, 1::2] = np.nan
            with np.errstate(all="raise", under="ignore"):
                if np.isinf(fitted.run(probe, None, np.zeros(len(probe), dtype=bool))[0]).any():
                    raise ValueError("it gives infinite numbers")
            for preparer in fitted.preparers:
                list(map(preparer.explain, preparer.learned_.values()))
            if not fitted.features_out:
                raise ValueError("no column is kept")
        except (*DAMAGE, TabscoutError) as error:
            raise ReadError(Message("what the recipe has learned is damaged ({})", error)) from error
        return fitted
