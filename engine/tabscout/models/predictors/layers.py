"""The steps that are a few lines of arithmetic: encodings, linear layers and Gaussian densities."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.basis_functions import squash, with_bends
from tabscout.tasks.priors import softmax_of

# The mean and spread of fewer rows than this give the rows away.
MIN_AVERAGED_ROWS = 3


@dataclass(frozen=True, eq=False)
class TargetEncoding:
    """Appends the mean outputs of one `column`'s level. `levels` ascend; the largest float is missing."""

    column: int
    levels: Annotated[Floats, "levels"]
    shares: Annotated[Floats, "levels classes"]
    overall: Annotated[Floats, "classes"]

    def __call__(self, X: Floats) -> Floats:
        codes = np.nan_to_num(X[:, self.column], nan=np.finfo(float).max)
        found = self.levels.searchsorted(codes).clip(max=len(self.levels) - 1)
        known = self.levels[found] == codes
        return np.hstack([X, np.where(known[:, None], self.shares[found], self.overall)])


@dataclass(frozen=True, eq=False)
class Ranks:
    """Each value's rank among its column's evenly spaced `quantiles`, from 0 to 1."""

    quantiles: Annotated[Floats, "inputs quantiles"]

    def __call__(self, X: Floats) -> Floats:
        ranks, levels = np.empty(X.shape), np.linspace(0, 1, self.quantiles.shape[1])
        for values, quantiles, ranked in zip(X.T, self.quantiles, ranks.T, strict=True):
            # A value that fills several quantiles gets the middle of their ranks, except at either end.
            highest = np.interp(values, quantiles, levels)
            lowest = np.interp(-values, -quantiles[::-1], levels[::-1])
            ranked[:] = (highest + lowest) / 2
            ranked[values == quantiles[-1]] = 1
            ranked[values == quantiles[0]] = 0
        return ranks


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Annotated[Floats, "inputs outputs"]
    intercepts: Annotated[Floats, "outputs"]

    def __call__(self, X: Floats) -> Floats:
        return X @ self.weights + self.intercepts


@dataclass(frozen=True, eq=False)
class Relu:
    def __call__(self, X: Floats) -> Floats:
        return np.maximum(X, 0)


@dataclass(frozen=True, eq=False)
class Clip:
    """Holds each column between its bounds. A missing value stays missing."""

    low: Annotated[Floats, "inputs"]
    high: Annotated[Floats, "inputs"]

    def __call__(self, X: Floats) -> Floats:
        return X.clip(self.low, self.high)


@dataclass(frozen=True, eq=False)
class Squash:
    def __call__(self, X: Floats) -> Floats:
        return squash(X)


@dataclass(frozen=True, eq=False)
class Bends:
    """Appends each row's distance from each of the `knots`, along that knot's column."""

    columns: Annotated[Indices, "knots < inputs"]
    knots: Annotated[Floats, "knots"]

    def __call__(self, X: Floats) -> Floats:
        return with_bends(X, self.columns, self.knots)


@dataclass(frozen=True, eq=False)
class Exp:
    def __call__(self, X: Floats) -> Floats:
        return np.exp(X)


@dataclass(frozen=True, eq=False)
class Softmax:
    """Probabilities from scores, which are multiplied by `scale` first."""

    scale: float = 1.0

    def __call__(self, X: Floats) -> Floats:
        return softmax_of(self.scale * X)


@dataclass(frozen=True, eq=False)
class DiagonalGaussians:
    """Each class's log density, with columns that are independent within a class."""

    means: Annotated[Floats, "classes inputs"]
    variances: Annotated[Floats, "classes inputs"]
    intercepts: Annotated[Floats, "classes"]
    keeps_rows: bool

    def __call__(self, X: Floats) -> Floats:
        squares = [(X - mean) ** 2 @ (1 / v) for mean, v in zip(self.means, self.variances, strict=True)]
        return np.asarray(self.intercepts - np.column_stack(squares) / 2)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Each class's log density. Its `whitening` matrix turns its covariance into the identity."""

    means: Annotated[Floats, "classes inputs"]
    whitening: Annotated[Floats, "classes inputs rank"]
    intercepts: Annotated[Floats, "classes"]

    def __call__(self, X: Floats) -> Floats:
        whitened = ((X - mean) @ matrix for mean, matrix in zip(self.means, self.whitening, strict=True))
        return np.asarray(self.intercepts - np.column_stack([(Z**2).sum(axis=1) for Z in whitened]) / 2)
