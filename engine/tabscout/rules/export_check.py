"""Makes sure that an export reads a table's cells as `predict` does, by running it on them."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing
from tabscout.reading.typed_cells import as_text
from tabscout.rules.applying import compared_values
from tabscout.rules.python import python_values
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.sql import sql_values
from tabscout.rules.typed_conditions import typed_condition

READERS: dict[str, tuple[str, Callable[[Sequence[Any], Parsing], list[Any]]]] = {
    ".sql": ("SQL", sql_values),
    ".py": ("Python", python_values),
}
CELLS_PER_SHAPE = 5
# Numbers beyond these are all alike to any threshold, and SQL rounds them to stay clear of overflow.
LARGEST, SMALLEST = 1e250, 1e-250


def check_export(base: RuleBase, path: Path, cells: pl.DataFrame, values: pl.DataFrame) -> None:
    """Refuse an export that would not read `cells` as these `values`. Both have the rules' column names."""
    language, read = READERS[path.suffix.lower()]
    for name in base.columns:
        column, parsing = unnamed(cells, name), base.parsings[name]
        expected = compared_values(values, name, None)
        rows = _rows_of_each_shape(column, expected, parsing)
        if column.dtype == pl.Float32 and parsing.kind == "numeric":
            # Widened, its 0.1 becomes 0.10000000149, which matters only where a rule names 0.1.
            rows = expected.is_in(_named_numbers(base, name)).arg_true()
            rows = rows.filter(expected.gather(rows).is_first_distinct())
        tried = column.gather(rows).to_list()
        for cell, ours, theirs in zip(tried, expected.gather(rows), read(tried, parsing), strict=True):
            if not _are_same(ours, theirs):
                other = " or export to .py" if language == "SQL" else ""
                raise TabscoutError(
                    Message(
                        "Cannot export to {}: {} would not read {!r} in the column {!r} as tabscout does. "
                        "Spell such cells in a plainer way, or leave the column out with {}{}. {} applies a "
                        ".rules file to any table.",
                        path,
                        language,
                        str(cell)[:60],
                        name,
                        Hint("ignore"),
                        other,
                        Hint("predict()"),
                    )
                )


def _named_numbers(base: RuleBase, name: str) -> list[float]:
    typed = [typed_condition(own, base.parsings[name]) for own in base.conditions if own.column == name]
    return [number for own in typed for number in (*own.values, *(limit for _, limit in own.comparisons))]


def _rows_of_each_shape(column: pl.Series, values: pl.Series, parsing: Parsing) -> pl.Series:
    """A few rows for each way in which the cells are spelled, among those that are read and the others."""
    first = column.is_first_distinct().arg_true() if not column.dtype.is_nested() else values.arg_unique()
    text, values = as_text(column.gather(first)), values.gather(first)
    if parsing.holds_labels:
        shape = text.str.replace_all(r"(?s)\w(.*\w)?", "a") + (text == values).cast(pl.String).fill_null("")
    else:
        shape = text.str.replace_many(list("012345678"), ["9"])
    rows = pl.DataFrame({"row": first, "shape": shape, "is_read": values.is_not_null()})
    return rows.group_by("shape", "is_read").head(CELLS_PER_SHAPE)["row"].sort()


def _are_same(ours: str | float | None, theirs: str | float | None) -> bool:
    if isinstance(ours, str | None) or isinstance(theirs, str | None):
        return ours == theirs
    ours, theirs = (max(-LARGEST, min(number, LARGEST)) for number in (ours, theirs))
    return math.isclose(ours, theirs, rel_tol=1e-15, abs_tol=SMALLEST)
