"""What a fitted model and rules have in common: they read any table, and give each row a class."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.jobs import job_count
from tabscout.core.message import Hint, Message
from tabscout.core.progress import Progress, Step, silent
from tabscout.reading.batch import Request, unnamed
from tabscout.reading.binding import BoundTable
from tabscout.reading.skipped_lines import left_out_notes
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.predicting.score import Scorer

# Rows and probabilities that are worked on at a time, which bounds memory and the wait for a stop.
CHUNK_ROWS, BATCH_PROBABILITIES = 4000, 1_000_000


@dataclass(frozen=True)
class Answers:
    """Each row's class, as its position in the classes, and the probabilities of all of them.

    Rules also give the position of the one that `fired`. Where none did, both positions are past the end.
    """

    codes: Indices
    probabilities: Floats
    fired: Indices | None = None


@dataclass(frozen=True)
class AnsweredBatch:
    """Rows as the table has them, the `values` that were read from them, and their typed `predictions`."""

    cells: pl.DataFrame
    values: pl.DataFrame
    answers: Answers
    predictions: pl.Series


class Classifier(ABC):
    """A table may be a path, a `Dataset`, a polars or pandas frame, an array, a dict or an Arrow stream."""

    classes: tuple[str, ...]
    metric: str
    unseen_effect: ClassVar[str]  # What becomes of labels that training did not have.

    @property
    @abstractmethod
    def target(self) -> str | None:
        """The name of the column that it predicts."""

    @property
    def positive(self) -> int | None:
        """Of two classes, the position of the one that is looked for."""
        return None

    def predict(self, table: Source) -> NDArray[np.generic]:
        """Each row's class, in the type that the target has in the table, or else had in training."""
        parts: list[pl.Series] = list(map(attrgetter("predictions"), self.answered(table)))
        return pl.concat(parts).to_numpy(writable=True)

    def predict_proba(self, table: Source) -> Floats:
        """Each row's probabilities, with a column for each of `classes`."""
        return np.vstack(list(map(attrgetter("answers.probabilities"), self.answered(table))))

    @abstractmethod
    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file that `load_model` reads. Only with `force` does it replace another kind of file."""

    def dataset_of(self, table: Source) -> Dataset:
        return as_dataset(table)

    @abstractmethod
    def bind(self, dataset: Dataset, progress: Progress) -> tuple[Self, BoundTable]:
        """Find its columns in a table. Rules take from there the kinds that they do not declare."""

    @abstractmethod
    def answer(self, values: pl.DataFrame, jobs: int, tick: Callable[[], None]) -> Answers:
        """For one batch of the bound table."""

    def answered(self, table: Source) -> Iterator[AnsweredBatch]:
        """The table in batches. What did not fit becomes a warning, after the last one."""
        run = PredictionRun(self, self.dataset_of(table))
        yield from run.batches()
        for note in run.notes():
            warnings.warn(note, stacklevel=3)


class PredictionRun:
    """One streamed pass of a classifier over a table."""

    def __init__(
        self, classifier: Classifier, dataset: Dataset, jobs: int | None = None, progress: Progress = silent
    ) -> None:
        self._jobs, self._progress, self._step = job_count(jobs), progress, Step("Predicting")
        self.classifier, self.bound = classifier.bind(dataset, progress)
        self.counts = np.zeros(len(self.classifier.classes) + 1, dtype=int)  # The last is of no class.
        self.scorer = Scorer(self.classifier.classes, self.classifier.positive)

    def batches(self) -> Iterator[AnsweredBatch]:
        size = max(CHUNK_ROWS, BATCH_PROBABILITIES // len(self.classifier.classes))
        for whole in self.bound.table.read(Request(), self._report):
            yield from map(self._answered, whole.iter_slices(size) if whole.height else [whole])
        self.bound.check()

    def notes(self) -> Iterator[str]:
        """What the user should know of the table, once the pass has ended."""
        table, rows = self.bound.table, int(self.counts.sum())
        yield from self.bound.notes(self.classifier.unseen_effect)
        if table.settings.max_rows == rows:
            yield Message(
                "Only the first {:,} rows are read, as set with {} or saved for the file.",
                rows,
                Hint("max_rows"),
            )
        yield from left_out_notes(table.set_aside)
        if self.counts[-1]:
            yield f"Rows that no rule covers have no prediction: {self.counts[-1]:,}."

    def _answered(self, cells: pl.DataFrame) -> AnsweredBatch:
        values = self.bound.typed(cells)
        answers = self.classifier.answer(values, self._jobs, lambda: self._progress(self._step))
        self.counts += np.bincount(answers.codes, minlength=len(self.counts))
        if self.bound.has_target:
            self._score(answers, unnamed(values, str(self.classifier.target)))
        classes = self.bound.typed_classes(self.classifier.classes, cells)
        return AnsweredBatch(cells, values, answers, gather_or_null(classes, answers.codes))

    def _score(self, answers: Answers, true: pl.Series) -> None:
        given = gather_or_null(pl.Series(self.classifier.classes), answers.codes)
        needs_probabilities = METRICS[self.classifier.metric].uses != "decisions"
        self.scorer.add(given, true, answers.probabilities if needs_probabilities else None)

    def _report(self, reading: Step) -> None:
        self._step = replace(reading, activity="Predicting")
        self._progress(self._step)


def gather_or_null(values: pl.Series, positions: Indices) -> pl.Series:
    """The position just past the end gives null."""
    return values.extend_constant(None, 1).gather(positions)
