"""Missing values estimated from the row's other columns. The target is never among those."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import nan_euclidean_distances

from tabscout.preparing.imputing import MeanImputer
from tabscout.preparing.preparer import ColumnParameters, from_cell, to_cell
from tabscout.stats.arrays import Floats, Indices, present
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.labeled_data import Feature

MAX_LEVELS = 20
MAX_TERMS = 20
MAX_ROWS = 10_000
MAX_DONORS = 2000
MIN_DONORS = 100
DONOR_CELLS = 200_000
CHUNK_ROWS = 1000


@dataclass(frozen=True)
class _RegressionTerms:
    """Columns as numbers: a category gives one term for each of its commonest labels."""

    columns: Indices
    codes: Floats  # NaN for the column's own value.

    @classmethod
    def of(cls, X: Floats, features: Sequence[Feature]) -> "_RegressionTerms":
        terms: list[tuple[int, float]] = []
        for index, feature in enumerate(features):
            codes = _commonest(X[:, index]) if feature.kind == "categorical" else [np.nan]
            terms += [(index, code) for code in codes]
        return cls(np.array([t[0] for t in terms], dtype=np.intp), np.array([t[1] for t in terms]))

    def values(self, X: Floats) -> Floats:
        cells = X[:, self.columns]
        return np.where(np.isnan(self.codes) | np.isnan(cells), cells, cells == self.codes)


def _commonest(codes: Floats) -> list[float]:
    distinct, counts = np.unique(present(codes), return_counts=True)
    return list(distinct[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])


def _standards(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and deviation, without its missing values."""
    known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    means = np.nansum(values, axis=0) / known
    deviations = np.sqrt(np.nansum((values - means) ** 2, axis=0) / known)
    return means, np.where(deviations > 1e-12 * np.abs(means), deviations, 1.0)


def _some_rows(X: Floats, most: int) -> Floats:
    return X if len(X) <= most else X[uniform_sample(most, len(X), seed=0)]


class RegressionImputer(MeanImputer):
    """A linear regression on the most related other columns, or a logistic one for labels.

    A column without missing values in training gets no model, and later ones get its mean or mode.
    """

    def _learn(self, X: Floats, y: Indices) -> dict[str, ColumnParameters]:
        by_column, missing_counts = super()._learn(X, y), np.isnan(X).sum(axis=0)
        X = _some_rows(X, MAX_ROWS)
        terms = _RegressionTerms.of(X, self.features_in_)
        values = terms.values(X)
        means, deviations = _standards(values)
        Z = np.nan_to_num((values - means) / deviations)
        for index, feature in self._chosen():
            own, rows = terms.columns == index, ~np.isnan(X[:, index])
            if feature.kind != "numeric":
                rows &= np.isin(X[:, index], _commonest(X[:, index]))
            target = X[rows, index]
            if not missing_counts[index] or own.all() or len(np.unique(target)) < 2:
                continue
            related = np.abs(Z[:, own].T @ Z).max(axis=0).round(6)
            used = [t for t in np.argsort(-related, kind="stable") if not own[t]]
            used = used[: int(np.clip(len(target) // 5, 1, MAX_TERMS))]
            model = Ridge() if feature.kind == "numeric" else LogisticRegression()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # A fit that has not quite converged fills as well.
                model.fit(Z[:, used][rows], target)
            by_column[feature.name] |= {
                "terms": [self._term(terms.columns[t], terms.codes[t], means[t]) for t in used],
                "weights": (np.atleast_2d(model.coef_) / deviations[used]).tolist(),
                "intercepts": np.atleast_1d(model.intercept_).tolist(),
                # The labels that it chooses from, or the range that it keeps to.
                "answers": [
                    to_cell(v, feature) for v in getattr(model, "classes_", (target.min(), target.max()))
                ],
            }
        return by_column

    def _term(self, index: int, code: float, mean: float) -> dict[str, Any]:
        feature = self.features_in_[index]
        label = None if np.isnan(code) else to_cell(code, feature)
        return {"column": feature.name, "label": label, "mean": float(mean)}

    def apply(self, X: Floats, y: Any = None) -> Floats:
        filled = super().apply(X)
        places = {feature.name: index for index, feature in enumerate(self.features_in_)}
        for index, feature, parameters in self._learned_columns():
            is_missing = np.isnan(X[:, index])
            if "terms" not in parameters or not is_missing.any():
                continue
            columns = [places[term["column"]] for term in parameters["terms"]]
            codes = [
                np.nan if term["label"] is None else from_cell(term["label"], self.features_in_[column])
                for term, column in zip(parameters["terms"], columns, strict=True)
            ]
            values = _RegressionTerms(np.array(columns), np.array(codes)).values(X[is_missing])
            centred = np.nan_to_num(values - [term["mean"] for term in parameters["terms"]])
            # Not a matrix product, whose last digits depend on the size of the batch.
            sums = (
                np.array([(centred * row).sum(axis=1) for row in parameters["weights"]]).T
                + parameters["intercepts"]
            )
            answers = np.array([from_cell(answer, feature) for answer in parameters["answers"]])
            if feature.kind == "numeric":
                filled[is_missing, index] = sums[:, 0].clip(*answers)
            else:
                scores = np.c_[-sums, sums] if sums.shape[1] == 1 else sums
                filled[is_missing, index] = answers[scores.argmax(axis=1)]
        return filled

    def needs(self, wanted: set[str]) -> set[str]:
        own = super().needs(wanted)
        return own | {term["column"] for name in own for term in self.learned_[name].get("terms", ())}

    def explain(self, parameters: ColumnParameters) -> str:
        if "terms" not in parameters:
            return super().explain(parameters)
        return "estimated from " + ", ".join(dict.fromkeys(term["column"] for term in parameters["terms"]))


@dataclass(eq=False, repr=False)
class NeighbourImputer(MeanImputer):
    """The mean or mode of the nearest rows that have the value, among a bounded sample of `donors`."""

    neighbours: int = 5

    def _learn(self, X: Floats, y: Indices) -> dict[str, ColumnParameters]:
        fills = super()._learn(X, y)
        donors = _some_rows(X, int(np.clip(DONOR_CELLS // X.shape[1], MIN_DONORS, MAX_DONORS)))
        return {
            feature.name: fills.get(feature.name, {})
            | {"donors": [None if np.isnan(value) else to_cell(value, feature) for value in values]}
            for feature, values in zip(self.features_in_, donors.T, strict=True)
        }

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        return super()._apply_column(values, feature, parameters) if "fill" in parameters else values

    def apply(self, X: Floats, y: Any = None) -> Floats:
        filled = super().apply(X)
        is_missing = np.isnan(X) & ~np.isnan(filled)
        if not len(rows := np.flatnonzero(is_missing.any(axis=1))):
            return filled
        donors = np.array(
            [self._donors(feature, parameters) for _, feature, parameters in self._learned_columns()]
        ).T
        terms = _RegressionTerms.of(donors, self.features_in_)
        means, deviations = _standards(terms.values(donors))
        deviations[~np.isnan(terms.codes)] = 1.0  # Or a rare label would outweigh every number.
        placed = (terms.values(donors) - means) / deviations
        for chunk in np.array_split(rows, -(-len(rows) // CHUNK_ROWS)) if len(terms.columns) else ():
            self._tick()
            standard = ((terms.values(X[chunk]) - means) / deviations).clip(-1e3, 1e3)
            squared = nan_euclidean_distances(standard, placed, squared=True)
            # Of equally near donors the earlier one wins, however the distances were rounded.
            distances = squared.round(5) + np.arange(len(donors)) * 1e-9
            for index in np.flatnonzero(is_missing[chunk].any(axis=0)).tolist():
                takers = is_missing[chunk, index] & ~np.isnan(distances).all(axis=1)
                givers = ~np.isnan(donors[:, index])
                if givers.any():
                    near = distances[takers][:, givers]
                    filled[chunk[takers], index] = self._vote(near, donors[givers, index], index)
        return filled

    def _vote(self, distances: Floats, values: Floats, index: int) -> Floats:
        k = min(self.neighbours, len(values))
        nearest = np.sort(values[np.argpartition(distances, k - 1, axis=1)[:, :k]], axis=1)
        if self.features_in_[index].kind == "numeric":
            return np.asarray(nearest.mean(axis=1))
        votes = (nearest[:, :, None] == nearest[:, None, :]).sum(axis=2)
        return np.asarray(nearest[np.arange(len(nearest)), votes.argmax(axis=1)])

    def needs(self, wanted: set[str]) -> set[str]:
        return set(self.learned_)

    @staticmethod
    def _donors(feature: Feature, parameters: ColumnParameters) -> Floats:
        codes = {label: code for code, label in enumerate(feature.levels)}
        return np.array([codes.get(cell, cell) for cell in parameters["donors"]], dtype=float)

    def explain(self, parameters: ColumnParameters) -> str:
        return (
            f"filled from the {self.neighbours} nearest rows"
            if "fill" in parameters
            else "helps to find them"
        )
