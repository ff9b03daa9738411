"""Fit a recipe on a table, or take a stored one, and write the prepared table."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from tabscout.core.atomic import check_output
from tabscout.core.display import Displayed
from tabscout.core.errors import StoreError, TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.evaluation.examples import Floats
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.preparing.applying import Applier
from tabscout.preparing.fitted import FittedRecipe
from tabscout.preparing.fitting import Stage
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.preparing.writer import Written, check_table_output, keeps_text, write_table
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.aside import left_out_notes
from tabscout.reading.parsing import Kind, Parsing
from tabscout.reading.table import Table, open_table
from tabscout.workflows.data.about import About
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.task import Task, make_task
from tabscout.workflows.recipes import origin as recipe_origin
from tabscout.workflows.recipes.changes import StepReport, step_report
from tabscout.workflows.recipes.effect import Effect, Suggestion, measure_recipe, suggest_recipe
from tabscout.workflows.recipes.file import SUFFIX, StoredRecipe, as_recipe, load_recipe

PREVIEW_ROWS = 20_000
ALL_ROWS = 10**9
EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Preparation(Displayed):
    """`about` is None when a stored recipe was applied, since the table is then not examined.

    `saw_class` says that the output must not be scored. `rows_dropped` counts those left out of it.
    """

    about: About | None
    steps: tuple[StepReport, ...]
    recipe: StoredRecipe = field(repr=False, compare=False)
    output: Written | None = None
    recipe_file: str | None = None
    rows_dropped: int = 0
    saw_class: bool = False
    warnings: tuple[str, ...] = ()
    effect: Effect | None = None
    suggestion: Suggestion | None = None
    stages: tuple[Stage, ...] = field(default=(), repr=False, compare=False)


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
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Preparation:
    """Fit `steps`, after those of any `recipe`, and write `output` with the new recipe beside it.

    A stored `recipe` alone is applied as it is, unless `refit` is set. Without an output, nothing is written.
    `suggest` takes its steps from `suggest_recipe`, and `measure` adds the result of `measure_recipe`.
    """
    dataset, given = as_dataset(source), options.get("recipe")
    recipe_paths = [Path(given)] if isinstance(given, str | Path) else []
    inputs = dataset.files_read(given, options.get("test"))
    learns = bool(refit or steps or suggest)
    if recipe_paths and not learns:
        given = load_recipe(recipe_paths[0])
    applies = isinstance(given, StoredRecipe) and not learns
    if str(output) == "-":
        raise StoreError("A prepared table goes to a file, with its recipe beside it. Give a file's name.")
    if output is not None:
        check_table_output(output, inputs)
        if save_recipe is None and not applies:
            save_recipe = _beside(Path(output), inputs)
    if save_recipe is not None:
        check_output(Path(save_recipe), inputs)
        if output is not None and Path(save_recipe).resolve() == Path(output).resolve():
            raise StoreError(f"{output} cannot hold both the table and its recipe. Give each a name.")

    suggestion = suggest_recipe(dataset, model, progress=progress, **options) if suggest else None
    steps = [steps] if isinstance(steps, str) else steps
    recipe = suggestion.recipe if suggestion else Recipe(*as_recipe(given).steps, *steps)
    options["recipe"] = recipe
    effect = measure_recipe(dataset, model, progress=progress, **options) if measure and not suggest else None
    if applies:
        assert isinstance(given, StoredRecipe)
        reports = map(step_report, given.fitted.recipe.steps, given.fitted.preparers)
        result = Preparation(None, tuple(reports), given)
        if dataset.settings.header is None:  # A few rows cannot show whether the first is one.
            settings = asdict(replace(dataset.settings, header=given.header))
            dataset = Dataset(dataset.source, saved=False, rename=dataset.choices.rename, **settings)
    else:
        scoring = replace(Scoring(**options), sample=options.get("sample", ALL_ROWS))
        result = _fit(dataset, scoring, progress)
    if output is not None:
        recipe_path = str(save_recipe or next(iter(recipe_paths), "RECIPE"))
        result = _write(dataset, result, Path(output), inputs, recipe_path, progress)
    if save_recipe is not None:
        result.recipe.save(save_recipe, inputs)
        result = replace(result, recipe_file=str(save_recipe))
    return replace(result, effect=effect, suggestion=suggestion)


def preview_recipe(
    source: Source, *, progress: Progress = silent, **options: Unpack[ScoringOptions]
) -> Preparation:
    """Fit the `recipe` quickly, on a sample, and keep its `stages` for `step_detail`."""
    scoring = Scoring(**options)
    scoring = replace(scoring, sample=min(scoring.sample, PREVIEW_ROWS))
    return _fit(as_dataset(source), scoring, progress, keep_stages=True)


def _beside(output: Path, inputs: Sequence[Path]) -> Path:
    path = Path(str(output).removesuffix(".gz")).with_suffix(SUFFIX)
    taken = path.exists() and any(other.exists() and path.samefile(other) for other in inputs)
    return output.with_name(output.name + SUFFIX) if taken else path


def _fit(dataset: Dataset, scoring: Scoring, progress: Progress, keep_stages: bool = False) -> Preparation:
    task = make_task(dataset, replace(scoring, test=None), progress, scored=False)
    profile, choices, examples = dataset.profile(progress), dataset.choices, task.examples
    reports, learned, stages = [], [], []
    extremes = _extremes(task) if len(examples) < profile.rows else None
    for stage in task.fitter(progress).stages(examples, task.identities, extremes):
        reports.append(step_report(stage.step, stage.preparer, stage))
        learned.append(stage.preparer.learned_)
        stages += [stage] if keep_stages else []
    stored = StoredRecipe(
        FittedRecipe(as_recipe(task.recipe), examples.features, examples.classes, tuple(learned)),
        task.layout,
        {column.name: _lossless(column) for column in profile.columns}
        | {column.name: column.parsing for column in task.columns},
        choices.rename,
        tuple(choices.rename.get(name, name) for name in {**choices.markers, **choices.merged}),
        dataset.name,
        profile.settings.header,
    )
    return Preparation(task.about, tuple(reports), stored, stages=tuple(stages))


def _extremes(task: Task) -> Floats:
    """The whole table's least and greatest numbers, so that a range learned from a sample holds them all."""
    ranges = {c.name: (c.minimum, c.maximum) for c in task.columns if c.kind == "numeric"}
    pairs = [ranges.get(feature.name, (None, None)) for feature in task.layout.features]
    return np.array(pairs, dtype=float).T


def _lossless(column: ColumnProfile) -> Parsing:
    """A column that no model uses stays text, if a number could not hold it."""
    large = max(abs(column.minimum or 0), abs(column.maximum or 0)) >= EXACT_INTEGERS
    return Parsing("text") if column.unreadable or large else column.parsing


def _write(
    dataset: Dataset,
    result: Preparation,
    output: Path,
    inputs: Sequence[Path],
    recipe_path: str,
    progress: Progress,
) -> Preparation:
    stored, own = result.recipe, result.about
    table = dataset.table(progress)
    if rename := {old: new for old, new in stored.rename.items() if new not in table.names}:
        table = table.renamed(rename)
    parsings = {
        name: _as_held(stored.parsings[name], table.declared.get(name))
        for name in table.names
        if name in stored.parsings
    }
    target = own.target if own else None
    applier = Applier(stored.fitted, stored.layout, parsings, stored.cleaned, target, not keeps_text(output))
    _check_columns(table, applier)
    written = write_table(
        map(applier.prepare, table.read(applier.request(table.names), progress)),
        output,
        inputs=inputs,
        parsings={name: parsing for name, parsing in parsings.items() if name not in applier.touched},
        like=table.settings,
        numbers=applier.all_numbers,
    )
    warnings = list(_warnings(table, applier))

    source_marks = recipe_origin.marks_of(table, silent)
    marks = [mark for mark in _marks_of_output(output, written) if mark not in source_marks]
    seen = own is not None or not set(source_marks).isdisjoint(stored.fitted_on)
    origin = recipe_origin.origin_of(dataset, silent)
    if origin is None and marks and seen and any(step.sees_class for step in result.steps):
        source = shlex.join(str(path.absolute()) for path in dataset.paths) or "SOURCE"
        origin = recipe_origin.Origin(source, str(Path(recipe_path).absolute()))
    try:
        recipe_origin.remember(marks, origin) if origin else recipe_origin.forget(marks)
    except (OSError, StoreError) as error:
        warnings.append(f"A copy of the output will be recognised only beside its recipe: {error}")
    if own:
        stored = replace(stored, fitted_on=source_marks, written=tuple(marks) if origin else ())
    return replace(
        result,
        recipe=stored,
        output=written,
        rows_dropped=applier.dropped,
        saw_class=origin is not None,
        warnings=tuple(warnings),
    )


def _as_held(parsing: Parsing, declared: Kind | Parsing | None) -> Parsing:
    """A file with types of its own spells numbers and dates in its own way."""
    declared = Parsing(declared) if declared == "numeric" else declared
    if (
        isinstance(declared, Parsing)
        and declared.kind == parsing.kind
        and parsing.kind in ("numeric", "datetime")
    ):
        return replace(declared, missing=parsing.missing)
    return parsing


def _marks_of_output(output: Path, written: Written) -> tuple[str, ...]:
    return recipe_origin.marks_of(open_table(output), silent) if written.rows else ()


def _check_columns(table: Table, applier: Applier) -> None:
    used = {column for column, _ in applier.layout.sources} - applier.removed
    if absent := sorted((applier.needed | used).difference(table.names)):
        raise TabscoutError(
            f"{table.name} lacks columns that the recipe needs: {', '.join(absent[:6])}"
            f"{', ...' * (len(absent) > 6)}. Check its header and separator, or use --rename."
        )
    if taken := [name for name in applier.added if name in table.names]:
        raise TabscoutError(f"{table.name} already has a column {taken[0]!r}. Free that name with --rename.")


def _warnings(table: Table, applier: Applier) -> list[str]:
    warnings = []
    if applier.unreadable:
        warnings.append(f"Cells that hold no finite number were taken as missing: {applier.unreadable:,}.")
    if dates := [name for name in table.names if name in applier.needed - applier.removed - applier.touched]:
        warnings.append(f"Dates are written as they are: {', '.join(dates[:6])}.")
    return warnings + left_out_notes(table.set_aside)
