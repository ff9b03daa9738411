"""The rows that `predict` writes: the table's cells, with the columns that were asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabscout.models.decisions.rule import DECIMALS
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Floats
from tabscout.workflows.predicting.class_scorer import ClassScorer
from tabscout.workflows.predicting.fitted_model import FittedModel
from tabscout.workflows.predicting.fitted_rules import FittedRules
from tabscout.workflows.predicting.table_predictor import PredictedBatch, PredictionRun, gather_or_null
from tabscout.workflows.predicting.top_rows import Top, top_rows

# The reasons of so many rows are held as objects at a time.
EXPLAINED_ROWS = 20_000


@dataclass(frozen=True)
class TopSummary:
    """The `rows` that were kept, whose probabilities or values go down to the `lowest`.

    So many positives are `expected` among them. If the table has the target, `found` counts the real ones.
    """

    rows: int
    lowest: float | None
    expected: float | None
    found: int | None
    positives: int | None


@dataclass(frozen=True)
class ReasonsSummary:
    """Each row has `count` reasons. Those of the members that are named as `approximate` are sampled."""

    count: int
    approximate: tuple[str, ...]


class OutputRows:
    """Turns a run's batches into output. With `has_types`, cells that were text become values."""

    def __init__(
        self,
        run: PredictionRun,
        has_types: bool,
        probabilities: bool,
        rule: bool,
        top: Top | None,
        reasons: int,
    ) -> None:
        self._run, self._has_types, self._rule, self._top, self._reasons = run, has_types, rule, top, reasons
        predictor = self._predictor = run.predictor
        self._reasoner = (
            predictor.reasoner(run.jobs, run.tick) if reasons and isinstance(predictor, FittedModel) else None
        )
        is_about_one = (top or reasons) and predictor.positive is not None
        self._classes = (
            range(len(predictor.classes))
            if probabilities
            else [predictor.positive or 0]
            if is_about_one
            else []
        )
        self.numbers: list[int] | None = None  # Set it to a list to be told the top rows' numbers.
        self._kept, self._found, self._sum, self._lowest = 0, 0, 0.0, np.inf

    def batches(self, predicted: Iterable[PredictedBatch]) -> Iterator[pl.DataFrame]:
        if self._top is None:
            for batch in predicted:
                yield from self._joined(batch.cells, batch.values, self._added(batch))
            return
        for numbers, (cells, values, added, scores) in top_rows(map(self._ranked, predicted), self._top):
            self._count(numbers, values, scores.to_series().drop_nans())
            yield from self._joined(cells, values, added)

    def free_name(self, name: str) -> str:
        taken = self._run.bound.table.names
        return next(
            free for n in range(len(taken) + 1) if (free := f"{name}_{n + 1}" if n else name) not in taken
        )

    @property
    def top_summary(self) -> TopSummary | None:
        """Known once the batches have ended."""
        if self._top is None:
            return None
        lowest, scorer = self._lowest if np.isfinite(self._lowest) else None, self._run.scorer
        if (label := self._predictor.positive_class) is None:
            return TopSummary(self._kept, lowest, None, None, None)
        positives = scorer.true[label] if isinstance(scorer, ClassScorer) and scorer.scored_rows else None
        return TopSummary(
            self._kept, lowest, self._sum, None if positives is None else self._found, positives
        )

    @property
    def reasons_summary(self) -> ReasonsSummary | None:
        return ReasonsSummary(self._reasons, self._reasoner.explainer.approximate) if self._reasoner else None

    def _ranked(self, batch: PredictedBatch) -> tuple[Floats, list[pl.DataFrame]]:
        answers, values, target = batch.answers, batch.values, self._predictor.target
        scores = (
            answers.predicted
            if answers.probabilities is None
            else answers.probabilities[:, self._predictor.positive or 0]
        )
        if not (self._reasoner or self._has_types):  # The other values would only take room.
            values = pl.DataFrame([values.get_column(name) for name in values.columns if name == target])
        return scores, [batch.cells, values, self._added(batch), pl.DataFrame({"score": scores})]

    def _count(self, numbers: pl.Series, values: pl.DataFrame, scores: pl.Series) -> None:
        self._kept += len(numbers)
        self._sum += float(scores.sum())
        self._lowest = float(scores.to_numpy().min(initial=self._lowest))
        if self.numbers is not None:
            self.numbers += numbers.to_list()
        if self._run.bound.has_target and (label := self._predictor.positive_class):
            self._found += int((unnamed(values, str(self._predictor.target)) == label).sum())

    def _joined(
        self, cells: pl.DataFrame, values: pl.DataFrame, added: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        bound = self._run.bound
        shown = bound.text_as_values(cells, values) if self._has_types else cells
        shown = shown.hstack([column.alias(self.free_name(column.name)) for column in added])
        if self._reasoner is None:
            yield shown
            return
        for start in range(0, max(1, cells.height), EXPLAINED_ROWS):
            rows = slice(start, start + EXPLAINED_ROWS)
            reasons = self._reasoner.reasons(cells[rows], values[rows], bound.names, self._reasons)
            yield shown[rows].hstack(
                [
                    pl.Series(
                        self.free_name(f"reason_{n + 1}"),
                        [str(own[n]) if n < len(own) else None for own in reasons],
                        pl.String,
                    )
                    for n in range(self._reasons)
                ]
            )

    def _added(self, batch: PredictedBatch) -> pl.DataFrame:
        predictor, answers, added = self._predictor, batch.answers, {"prediction": batch.predictions}
        if batch.bounds is not None:
            added["prediction_low"], added["prediction_high"] = map(pl.Series, batch.bounds.T)
        if self._rule and isinstance(predictor, FittedRules) and answers.fired is not None:
            numbers = pl.int_range(1, len(predictor.base.rules) + 1, eager=True)
            added["rule"] = gather_or_null(numbers, answers.fired)
            if predictor.base.is_quantity:
                spreads = [each.spread and each.spread.spread for each in predictor.base.rules]
                added["spread"] = gather_or_null(pl.Series(spreads, dtype=pl.Float64), answers.fired)
        for code in self._classes:
            assert answers.probabilities is not None
            rounded = answers.probabilities[:, code].round(DECIMALS)
            added[f"probability_{predictor.classes[code]}"] = pl.Series(rounded, nan_to_null=True)
        return pl.DataFrame(added)
