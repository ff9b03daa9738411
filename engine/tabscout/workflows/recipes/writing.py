"""Stream a table through a fitted recipe into a file."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tabscout.core.errors import StoreError, TabscoutError
from tabscout.core.progress import Progress, silent
from tabscout.preparing.applying import Applier
from tabscout.preparing.writer import keeps_text, write_table
from tabscout.reading.parsing import Kind, Parsing
from tabscout.reading.skipped_lines import left_out_notes
from tabscout.reading.table import Table, open_table
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.recipes import origin
from tabscout.workflows.recipes.results import Preparation


def write_prepared(
    dataset: Dataset,
    result: Preparation,
    output: Path,
    inputs: Sequence[Path],
    recipe_path: Path | None,
    progress: Progress,
    escape: bool,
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

    def keep_beside(draft: Path, rows: int) -> None:
        """The table never appears before the marks that keep it from being scored, or before its recipe."""
        nonlocal result
        result = _marked(
            result, dataset, table, origin.marks_of(open_table(draft), silent) if rows else (), recipe_path
        )
        if result.recipe_file:
            result.recipe.save(result.recipe_file, inputs)

    written = write_table(
        map(applier.prepare, table.read(applier.request(table.names), progress)),
        output,
        inputs=inputs,
        parsings={name: parsing for name, parsing in parsings.items() if name not in applier.touched},
        like=table.settings,
        numbers=applier.all_numbers,
        escape=escape,
        last=keep_beside,
    )
    warnings = (*_warnings(table, applier), *result.warnings)
    return replace(result, output=written, rows_dropped=applier.dropped, warnings=warnings)


def _marked(
    result: Preparation, dataset: Dataset, table: Table, output_marks: Sequence[str], recipe_path: Path | None
) -> Preparation:
    """Remember the output if a step has seen the class of its rows, now or in an earlier run."""
    stored, source_marks = result.recipe, origin.marks_of(table, silent)
    marks = tuple(mark for mark in output_marks if mark not in source_marks)
    seen = result.about is not None or not set(source_marks).isdisjoint(stored.fitted_on)
    came_from = origin.origin_of(dataset, silent)
    if came_from is None and marks and seen and any(step.sees_class for step in result.steps):
        source = shlex.join(str(path.absolute()) for path in dataset.paths) or "SOURCE"
        came_from = origin.Origin(source, str(recipe_path.absolute()) if recipe_path else "RECIPE")
    try:
        origin.remember(marks, came_from) if came_from else origin.forget(marks)
    except (OSError, StoreError) as error:
        warning = f"A copy of the output will be recognised only beside its recipe: {error}"
        result = replace(result, warnings=(warning,))
    if result.about:
        stored = replace(stored, fitted_on=source_marks, written=marks if came_from else ())
    return replace(result, recipe=stored, saw_class=came_from is not None)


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
