"""Fit a recipe on a table, or take a stored one, and write the prepared table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from tabscout.core.arguments import checked
from tabscout.core.atomic import check_distinct, check_output, is_stdout
from tabscout.core.errors import OutputExistsError, ReadError
from tabscout.core.file_kinds import FileKind
from tabscout.core.progress import Progress, silent
from tabscout.preparing.fitted_recipe import FittedRecipe
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.preparing.writer import check_table_output
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.parsing import Parsing
from tabscout.stats.arrays import Floats
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.schemas import schema_of
from tabscout.workflows.data.task import DatasetTask
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.recipes.changes import step_report
from tabscout.workflows.recipes.effect import measure_recipe, suggest_recipe
from tabscout.workflows.recipes.recipe_file import (
    SUFFIX,
    RecipeSource,
    StoredRecipe,
    as_recipe,
    belongs_to,
    load_recipe,
)
from tabscout.workflows.recipes.results import Preparation
from tabscout.workflows.recipes.writing import prepared_frame, write_prepared

PREVIEW_ROWS = 20_000
ALL_ROWS = 10**9
EXACT_INTEGERS = 2**53


@checked
def prepare(
    source: Source,
    output: str | Path | None = None,
    steps: Sequence[RecipeStep | str] = (),
    *,
    refit: bool = False,
    save_recipe: str | Path | None = None,
    measure: bool = False,
    suggest: bool = False,
    model: str | None = None,
    force: bool = False,
    escape: bool = True,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> Preparation:
    """Fit `steps`, after those of any `recipe`, and write `output` with the new recipe beside it.

    A stored `recipe` alone is applied as it is, unless `refit` is set. Without an output, nothing is
    written, and the result's `to_frame` gives the table.
    `suggest` takes its steps from `suggest_recipe`, and `measure` adds the result of `measure_recipe`.
    """
    dataset, given = as_dataset(source, options), options.get("recipe")
    recipe_paths = [Path(given)] if isinstance(given, str | Path) else []
    inputs = dataset.files_read(given, options.get("test"))
    learns = bool(refit or steps or suggest)
    if recipe_paths and not learns:
        given = load_recipe(recipe_paths[0])
    applies = isinstance(given, StoredRecipe) and not learns
    recipe = Recipe(*as_recipe(given).steps, *steps)
    if output is not None:
        check_table_output(output, inputs, force)
    if save_recipe is not None:
        check_output(Path(save_recipe), inputs, FileKind.RECIPE, force)
        if output is not None:
            check_distinct(output, save_recipe, "the table and its recipe")
    elif output is not None and not applies and not is_stdout(output):
        save_recipe = _beside(Path(output), inputs)
        check_output(save_recipe, inputs, FileKind.RECIPE, force)
        if save_recipe.exists() and not (
            force or belongs_to(save_recipe, Path(output), dataset.name, recipe)
        ):
            raise OutputExistsError(save_recipe, f"a recipe that was not written with {Path(output).name}")

    if not applies:
        dataset = _with_task_of(given, dataset, progress)
    suggestion = suggest_recipe(dataset, model, progress=progress, **options) if suggest else None
    recipe = suggestion.recipe if suggestion else recipe
    options["recipe"] = recipe
    effect = measure_recipe(dataset, model, progress=progress, **options) if measure and not suggest else None
    if applies:
        assert isinstance(given, StoredRecipe)
        reports = map(step_report, given.fitted.recipe.steps, given.fitted.preparers)
        result = Preparation(None, tuple(reports), given)
    else:
        scoring = replace(Scoring.of(options), sample=options.get("sample", ALL_ROWS))
        result = _fit(dataset, scoring, progress)
    result = replace(result, recipe_file=None if save_recipe is None else str(save_recipe))
    if output is not None:
        recipe_path = Path(save_recipe) if save_recipe else next(iter(recipe_paths), None)
        result = replace(result, recipe=replace(result.recipe, output=Path(output).name))
        result = write_prepared(dataset, result, Path(output), inputs, recipe_path, progress, escape)
    elif save_recipe is not None:
        result.recipe.save(save_recipe, inputs)
    return replace(result, effect=effect, suggestion=suggestion, apply=partial(prepared_frame, dataset))


def preview_recipe(
    source: Source, *, progress: Progress = silent, **options: Unpack[Keywords]
) -> Preparation:
    """Fit the `recipe` quickly, on a sample, and keep its `stages` for `step_detail`."""
    scoring = Scoring.of(options)
    scoring = replace(scoring, sample=min(scoring.sample, PREVIEW_ROWS))
    return _fit(as_dataset(source, options), scoring, progress, keep_stages=True)


def _beside(output: Path, inputs: Sequence[Path]) -> Path:
    path = Path(str(output).removesuffix(".gz")).with_suffix(SUFFIX)
    taken = path.exists() and any(other.exists() and path.samefile(other) for other in inputs)
    return output.with_name(output.name + SUFFIX) if taken else path


def _with_task_of(recipe: RecipeSource, dataset: Dataset, progress: Progress) -> Dataset:
    """A recipe that took this target's numbers for classes does so again, unless the user names the task."""
    if dataset.choices.task is None and isinstance(recipe, str | Path):
        with suppress(ReadError):  # Refitting is the cure for a damaged one.
            recipe = load_recipe(recipe)
    if dataset.choices.task or not isinstance(recipe, StoredRecipe) or not recipe.fitted.classes:
        return dataset
    about = dataset.about(progress)
    if about.task != "regression":
        return dataset
    parsing = recipe.schema.parsings.get(about.target_name)
    was_target = parsing and parsing.holds_labels and about.target not in recipe.layout.levels
    return dataset.with_options(task="classification") if was_target else dataset


def _fit(dataset: Dataset, scoring: Scoring, progress: Progress, keep_stages: bool = False) -> Preparation:
    task = make_task(dataset, replace(scoring, test=None), progress, scored=False)
    profile, choices, data = dataset.profile(progress), dataset.choices, task.data
    reports, learned, stages = [], [], []
    extremes = _extremes(task) if len(data) < profile.rows else None
    for stage in task.fitter(progress).stages(data, task.identities, extremes):
        reports.append(step_report(stage.step, stage.preparer, stage))
        learned.append(stage.preparer.learned_)
        stages += [stage] if keep_stages else []
    used = {column.name: column for column in task.columns}
    columns = [used.get(column.name) or _lossless(column) for column in profile.columns]
    schema = schema_of(dataset, columns, task.layout.levels, progress)
    target = _lossless(dataset.roles(progress).target)
    stored = StoredRecipe(
        FittedRecipe(as_recipe(task.recipe), data.features, data.classes, tuple(learned)),
        task.layout,
        replace(schema, parsings={**schema.parsings, target.name: target.parsing}),
        tuple(choices.shown_name(name) for name in {**choices.markers, **choices.merged}),
        dataset.name,
        identifiers=task.identifiers,
    )
    return Preparation(task.about, tuple(reports), stored, stages=tuple(stages))


def _extremes(task: DatasetTask) -> Floats:
    """The whole table's least and greatest numbers, so that a range learned from a sample holds them all."""
    ranges = {c.name: (c.minimum, c.maximum) for c in task.columns if c.kind == "numeric"}
    pairs = [ranges.get(feature.name, (None, None)) for feature in task.layout.features]
    return np.array(pairs, dtype=float).T


def _lossless(column: ColumnProfile) -> ColumnProfile:
    """A column that is no input stays text, if a number could not hold it."""
    large = max(abs(column.minimum or 0), abs(column.maximum or 0)) >= EXACT_INTEGERS
    return replace(column, parsing=Parsing("text")) if column.unreadable or large else column
