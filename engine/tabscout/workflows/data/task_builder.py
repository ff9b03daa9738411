"""A dataset and the scoring options become a task: its columns, its rows, and what keeps them together."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.preparing.layout import FeatureLayout
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.profile import Profile
from tabscout.reading.batch import unnamed
from tabscout.reading.skipped_lines import left_out_notes
from tabscout.tasks.folds import rows_in_shares
from tabscout.tasks.grouping import column_groups, with_implicit_groups
from tabscout.tasks.labeled_data import Floats, LabeledData
from tabscout.tasks.scoring import Scoring
from tabscout.tasks.target import ClassTarget
from tabscout.workflows.data.about import LeftOut
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.schemas import schema_of
from tabscout.workflows.data.task import DatasetTask
from tabscout.workflows.data.test_file import read_test_rows
from tabscout.workflows.recipes.file import as_recipe
from tabscout.workflows.recipes.origin import refuse_if_leaky

MAX_CELLS = 5_000_000
# A recipe that is to be written learns from every row of a table up to this size.
MAX_FITTED_CELLS = 25_000_000
MIN_ROWS_OF_WIDE_TABLES = 2000
MAX_DOUBTS = 3


def make_task(
    dataset: Dataset, scoring: Scoring, progress: Progress = silent, *, scored: bool = True
) -> DatasetTask:
    """A task that is not `scored` only serves to fit a recipe."""
    recipe = as_recipe(scoring.recipe)
    if scored:
        refuse_if_leaky(dataset if scoring.test is None else Dataset(scoring.test, saved=False), progress)
    counts, about = dataset.class_counts(progress), dataset.about(progress)
    roles = {"gives the groups": scoring.group, "gives the time": scoring.time}
    given = {role: dataset.column(name, progress) for role, name in roles.items() if name is not None}
    group_column, time_column = given.get("gives the groups"), given.get("gives the time")
    reserved = {column.name: role for role, column in given.items()}
    features = dataset.features(progress)
    # How late a row is may not be known to a model of earlier ones, but its weekday and month may.
    calendar = next((c.name for c in features if c is time_column and c.kind == "datetime"), None)
    columns = tuple(column for column in features if column.name not in reserved or column.name == calendar)
    if about.target_name in reserved or all(column.name in reserved for column in columns):
        raise TabscoutError(
            "The group or time column cannot be the class or the only feature. Choose another."
        )

    rows = min(scoring.sample, max(MIN_ROWS_OF_WIDE_TABLES, MAX_CELLS // len(columns)))
    if not scored and about.rows * (len(columns) + len(about.left_out)) <= MAX_FITTED_CELLS:
        rows = scoring.sample
    frame = dataset.sample(rows, progress, scoring.seed, enriched=scored)
    notes = left_out_notes(dataset.profile(progress).set_aside) if scored else []
    is_sample = frame.height < sum(counts.values())
    times = None
    if time_column is not None:
        if undated := frame[time_column.name].null_count():
            notes.append(f"Rows without a time are not used: {undated:,}.")
            frame = frame.filter(unnamed(frame, time_column.name).is_not_null())
        times = _times(frame, time_column)

    parsings = {column.name: column.parsing for column in columns}
    layout = FeatureLayout.of(frame, parsings)
    if calendar is not None:
        layout = layout.without(calendar, "days")
        notes.append(f"{calendar} {reserved.pop(calendar)}, so models see only its month, weekday and hour.")
    examples = _examples(frame, layout, about.target_name, ClassTarget.of(counts))
    if is_sample:
        notes.insert(0, _sample_note(examples, scored))
    group = group_column.name if group_column else None if time_column else dataset.group_column(progress)
    if group is not None:
        examples = replace(examples, groups=column_groups(unnamed(frame, group)))
    test = tested = None
    if scoring.test is not None:
        schema = schema_of(dataset, columns, layout.levels, progress)
        tested, test_notes = read_test_rows(dataset, scoring, schema, rows, progress)
        examples, test = _with_test(examples, tested, layout, about.target_name)
        notes += [*test_notes, f"Scored on {len(test):,} rows of {scoring.test}."]
    elif times is None and scored:
        examples, reasons = with_implicit_groups(examples)
        notes += reasons
    if scored and recipe.steps:
        notes.append(f"Refitted on the training rows of each fold: {recipe}.")

    already = {out.column for out in about.left_out}
    left_out = [LeftOut(name, role) for name, role in reserved.items() if name not in already]
    about = replace(about, left_out=(*about.left_out, *left_out), notes=(*about.notes, *notes))
    about = replace(
        about,
        doubts=_doubts(
            dataset.profile(progress), [*columns, *given.values(), dataset.roles(progress).target]
        ),
    )
    task = DatasetTask(
        examples,
        scoring,
        times,
        test,
        about=about,
        columns=columns,
        layout=layout,
        frame=frame,
        test_frame=tested,
    )
    return replace(task, recipe=recipe, progress=progress) if recipe.steps else task


def _sample_note(examples: LabeledData, scored: bool) -> str:
    note = f"{'Models' if scored else 'The steps'} see a sample of {len(examples):,} rows"
    is_enriched = len(rows_in_shares(examples, 0)) < len(examples)
    return note + (
        ", with extra rows of rare classes. Scores allow for them; counts do not." if is_enriched else "."
    )


def _doubts(profile: Profile, used: Sequence[ColumnProfile]) -> tuple[str, ...]:
    doubts = [*profile.doubts, *(note for column in used for note in column.notes)]
    if (more := len(doubts) - MAX_DOUBTS) > 0:
        doubts[MAX_DOUBTS:] = [f"The profile has more notes on how the file was read: {more:,}."]
    return tuple(doubts)


def _examples(frame: pl.DataFrame, layout: FeatureLayout, column: str, target: ClassTarget) -> LabeledData:
    return LabeledData(layout.matrix(frame), target.encode(frame[column]), layout.features, target)


def _times(frame: pl.DataFrame, column: ColumnProfile) -> Floats:
    if column.kind not in ("numeric", "datetime", "ordinal") or frame.is_empty():
        raise TabscoutError(
            f"The time column {column.name!r} has no order: it is read as {column.kind}. "
            "Give it the kind datetime, numeric or ordinal, or choose another."
        )
    return FeatureLayout.of(frame, {column.name: column.parsing}).matrix(frame)[:, 0]


def _with_test(
    train: LabeledData, frame: pl.DataFrame, layout: FeatureLayout, target: str
) -> tuple[LabeledData, LabeledData]:
    """Both sides, with the same classes. Rows of a class that only the test file has count as mistakes."""
    found = dict(frame[target].alias("class").value_counts().sort("class").iter_rows())
    if found.keys().isdisjoint(train.classes):
        raise TabscoutError(
            f"The test file has none of the classes {', '.join(train.classes[:5])}. Check it."
        )
    trained, tested = train.target.with_test(found)
    return replace(train, target=trained), _examples(frame, layout, target, tested)
