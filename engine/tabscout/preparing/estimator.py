"""scikit-learn's transformer interface for `Recipe`, which must not load scikit-learn until it is used."""

from __future__ import annotations

from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# By name, since fitting needs the workflows, and they import this package.
TRANSFORMER = "tabscout.workflows.recipes.transformer:RecipeTransformer"


class RecipeEstimator:
    """Hands each method to a `RecipeTransformer` of its `steps`, which keeps all that is learned."""

    steps: tuple[Any, ...]

    @cached_property
    def transformer(self) -> Any:
        return resolve_name(TRANSFORMER)(self.steps)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the steps from a table. Only those that use the target need `y`."""
        self.transformer.fit(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """The prepared table as numbers, with a column of flags for each common category."""
        return self.transformer.transform(X)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        names: NDArray[np.object_] = self.transformer.get_feature_names_out(input_features)
        return names

    def set_output(self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> Self:
        self.transformer.set_output(transform=transform)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"steps": self.steps}

    def set_params(self, **params: Any) -> Self:
        self.steps = self.transformer.set_params(**params).recipe().steps
        return self

    @property
    def n_features_in_(self) -> int:
        return int(self.transformer.n_features_in_)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        names: NDArray[np.object_] = self.transformer.feature_names_in_
        return names

    def __sklearn_tags__(self) -> Any:
        return self.transformer.__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self.transformer, "fitted_")

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(*self.steps)
        twin.transformer = self.transformer.__sklearn_clone__()
        return twin
