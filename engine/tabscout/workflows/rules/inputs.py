"""The matrix that rules are learned from. It holds only what a condition can say."""

from functools import cached_property

import numpy as np

from tabscout.core.progress import silent
from tabscout.preparing.encoding import MAX_LEVELS
from tabscout.preparing.feature_layout import DATE_PARTS, FeatureLayout
from tabscout.rules.naming import WORD_PART
from tabscout.rules.recipes import coarsened
from tabscout.rules.word_inputs import WordCandidates
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.workflows.data.task import DatasetTask


class RuleInputs:
    """A task's plain features, and then a flag for each word that is worth a condition."""

    def __init__(self, task: DatasetTask) -> None:
        self._task = task
        parts = ((column, (part or "").partition(":")) for column, part in task.inputs.layout.sources)
        self._lists = {column: separator for column, (kind, _, separator) in parts if kind == "items"}
        amounts = {column for column, part in task.inputs.layout.sources if str(part).startswith("amount:")}
        many = {feature.name for feature in task.layout.features if len(feature.levels) > MAX_LEVELS}
        # Sets of whole lists, or of many amounts such as "12 kg", are long and say little.
        passed_over = self._lists.keys() | (amounts & many)
        self._is_offered = np.array(
            [
                part in (None, *DATE_PARTS) and column not in passed_over
                for column, part in task.layout.sources
            ]
        )

    @cached_property
    def _candidates(self) -> WordCandidates:
        return WordCandidates(self._task.frame, dict.fromkeys(self._task.inputs.texts) | self._lists)

    def of(self, rows: Indices) -> tuple[LabeledData, FeatureLayout]:
        """These rows of the task, with the words that they alone suggest. Other features are blank."""
        data, plain = self._task.data.take(rows), self._task.layout
        words = self._candidates.chosen(rows, data)
        flags = (Feature(f"{column} ({word})", "categorical", ("no", "yes")) for column, word in words)
        sources = ((column, WORD_PART + word) for column, word in words)
        layout = FeatureLayout((*plain.features, *flags), (*plain.sources, *sources))
        X = np.hstack([np.where(self._is_offered, data.X, np.nan), self._candidates.matrix(rows, words)])
        return data.with_matrix(X, layout.features), layout

    def coarse(self, rows: Indices, data: LabeledData, layout: FeatureLayout) -> Floats:
        """What the recipe, fitted on these rows, leaves of their matrix. Words go with their column."""
        task, plain = self._task, self._task.data.take(rows)
        fitted = task.fitter(silent).fit(plain, task.identities[rows])[0]
        coarse = coarsened(plain.X, plain.features, fitted.transform(plain.X), fitted.features_out)
        kept = {
            column
            for (column, _), cells in zip(task.layout.sources, coarse.T, strict=True)
            if np.isfinite(cells).any()
        }
        width = len(plain.features)
        words = np.where([column in kept for column, _ in layout.sources[width:]], data.X[:, width:], np.nan)
        return np.hstack([np.where(self._is_offered, coarse, np.nan), words])
