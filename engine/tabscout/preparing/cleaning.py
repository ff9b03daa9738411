"""Categories merged, and repeated rows dropped."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from tabscout.preparing.preparer import UNSEEN, ColumnParameters, Preparer
from tabscout.profiling.findings.values import spelling_groups
from tabscout.stats.arrays import Floats, Indices, Mask, present
from tabscout.tasks.labeled_data import Feature

OTHER_LABEL = "other"


class LabelMerger(Preparer):
    """Merges labels: `merged` maps them to new ones, and any `unseen` takes those that come later."""

    @abstractmethod
    def _merges(self, counts: dict[str, int]) -> ColumnParameters | None:
        """Which labels to merge, from `counts` that have the commonest first."""

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        counts = np.bincount(present(values).astype(np.intp), minlength=len(feature.levels))
        return self._merges({feature.levels[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")})

    def _feature_out(self, feature: Feature, parameters: ColumnParameters) -> Feature:
        merged = parameters["merged"]
        staying = [label for label in feature.levels if label not in merged]
        return replace(feature, levels=tuple(dict.fromkeys([*staying, *merged.values()])))

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        codes = {label: code for code, label in enumerate(self._feature_out(feature, parameters).levels)}
        table = [codes[parameters["merged"].get(label, label)] for label in feature.levels]
        table.append(codes[parameters["unseen"]] if "unseen" in parameters else UNSEEN)
        return np.where(np.isnan(values), np.nan, np.array(table)[np.nan_to_num(values).astype(np.intp)])

    def explain(self, parameters: ColumnParameters) -> str:
        groups: dict[str, list[str]] = {}
        for label, new in parameters["merged"].items():
            groups.setdefault(new, []).append(label)
        return "; ".join(
            f"{', '.join(labels) if len(labels) < 4 else f'{len(labels):,} labels'} merged into {new}"
            for new, labels in groups.items()
        )


@dataclass(eq=False, repr=False)
class RareMerger(LabelMerger):
    """Merges rare labels into one. `least` is a share of the rows, or from 1 up a number of them."""

    least: float = 0.01

    def suits(self, feature: Feature) -> bool:
        return feature.kind == "categorical"

    def _merges(self, counts: dict[str, int]) -> ColumnParameters | None:
        least = self.least if self.least >= 1 else self.least * sum(counts.values())
        rare = [label for label, rows in counts.items() if rows < least]
        return {"merged": dict.fromkeys(rare, OTHER_LABEL), "unseen": OTHER_LABEL} if len(rare) > 1 else None


class SpellingMerger(LabelMerger):
    """Merges what the `spellings` finding reports, into the commonest spelling."""

    def suits(self, feature: Feature) -> bool:
        return feature.kind != "numeric"

    def _merges(self, counts: dict[str, int]) -> ColumnParameters | None:
        merged = {label: first for first, *others in spelling_groups(counts) for label in others}
        return {"merged": merged} if merged else None


class DuplicateDropper(Preparer):
    """Drops the training rows that repeat an earlier one in every column."""

    def suits(self, feature: Feature) -> bool:
        return False

    def kept_rows(self, X: Floats, repeats: Mask) -> Mask:
        return ~repeats
