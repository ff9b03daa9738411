"""A sample of a dataset's rows as `LabeledData`, and the validation that is chosen on one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from tabscout.core.progress import Progress, ProgressStep
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Indices
from tabscout.tasks.dependence.choice import CHOICE_ROWS, ValidationChoice, ValidationChooser
from tabscout.tasks.dependence.wording import asked_for
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.sampling import ENOUGH
from tabscout.tasks.scoring import Scoring
from tabscout.tasks.target import QuantityTarget, Target
from tabscout.workflows.data.dataset import Dataset

MAX_CELLS = 5_000_000
MIN_ROWS_OF_WIDE_TABLES = 2000


@dataclass(frozen=True)
class TaskRows:
    """Typed rows, and the `data` that the `layout` makes of them."""

    frame: pl.DataFrame
    layout: FeatureLayout
    data: LabeledData

    @classmethod
    def of(cls, frame: pl.DataFrame, layout: FeatureLayout, column: str, target: Target) -> Self:
        y = target.encode(frame[column])
        if isinstance(target, QuantityTarget):
            target = replace(target, values=y)
        texts = [unnamed(frame, name).alias(str(at)) for at, name in layout.free_text.items()]
        hashes = pl.DataFrame(texts).hash_rows().to_numpy() if texts else None
        data = LabeledData(layout.matrix(frame), y, layout.features, target, text_hashes=hashes)
        return cls(frame, layout, data)

    @classmethod
    def draw(
        cls, dataset: Dataset, rows: int, seed: int, progress: Progress, *, enriched: bool = True
    ) -> Self:
        """A sample with all the dataset's features."""
        frame = dataset.sample(rows, progress, seed, enriched=enriched)
        layout = FeatureLayout.of(
            frame, {column.name: column.parsing for column in dataset.features(progress)}
        )
        return cls.of(frame, layout, dataset.about(progress).target_name, dataset.target(progress))

    def part(self, rows: Indices) -> Self:
        """Fewer rows, which stand for their own share of the table."""
        if len(rows) == len(self.data):
            return self
        data = self.data.part(rows)
        return replace(self, frame=self.frame[rows], data=data.with_matrix(data.X))

    def without(self, sources: Sequence[tuple[str, str | None]]) -> Self:
        """The same rows, less the features of these columns, or of these parts of dates."""
        unwanted, own = set(sources), self.layout.sources
        kept = [
            at for at, (name, part) in enumerate(own) if unwanted.isdisjoint({(name, part), (name, None)})
        ]
        if len(kept) == len(own):
            return self
        layout = self.layout.only(kept)
        data = self.data.with_matrix(self.data.X[:, kept], layout.features)
        return replace(self, layout=layout, data=data)


def affordable_rows(columns: Sequence[ColumnProfile]) -> int:
    return max(MIN_ROWS_OF_WIDE_TABLES, MAX_CELLS // len(columns))


def given_choice(dataset: Dataset, scoring: Scoring, progress: Progress) -> ValidationChoice | None:
    """What the options ask for, or else what is saved for the file."""
    if not (scoring.validation or scoring.time or scoring.group):
        saved = dataset.roles(progress).choices
        scoring = replace(scoring, group=saved.group)
        if scoring.test is None:
            scoring = replace(scoring, validation=saved.validation, time=saved.time)
    time = None if scoring.time is None else dataset.column(scoring.time, progress).name
    known = {column.name for column in dataset.profile(progress).columns} | set(dataset.choices.rename)
    listed = ([name] if name in known else name.split(",") for name in scoring.group or ())
    group = [dataset.column(name, progress).name for names in listed for name in names]
    if scoring.test is not None and not group and (key := dataset.group_column(progress)):
        group = [key]  # For the folds that choose a model.
    validation = asked_for(replace(scoring, time=time, group=group))
    return None if validation is None else ValidationChoice(replace(validation, given=True))


def tested_choice(
    dataset: Dataset, scoring: Scoring, rows: int, progress: Progress
) -> tuple[ValidationChoice, TaskRows]:
    """The validation that the table calls for, and a sample of so many `rows`.

    The choice is made on a sample of its own, so that every size of task gets the same one.
    """
    roles = dataset.roles(progress)
    tested_rows = min(CHOICE_ROWS, affordable_rows(roles.features))
    if (at_hand := roles.checked.profile.sample.height) < ENOUGH * tested_rows:  # It is not worth a scan.
        tested_rows = at_hand
    tested = TaskRows.draw(dataset, tested_rows, scoring.seed, progress)
    choice = ValidationChooser(
        data=tested.data,
        frame=tested.frame,
        columns=roles.checked.evidence.columns,
        named_key=roles.group,
        kept=roles.choices.keep,
        metric=scoring.metric,
        seed=scoring.seed,
        tick=lambda: progress(ProgressStep("Testing the validation")),
    ).choose()
    if rows == tested_rows or min(rows, tested_rows) >= tested.data.target.rows:
        return choice, tested
    return ValidationChoice(choice.validation), TaskRows.draw(dataset, rows, scoring.seed, progress)
