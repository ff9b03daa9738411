"""Escapes text that a spreadsheet would run as a formula with an apostrophe, and unescapes it.

Such text gains one more apostrophe if it has some already, so reading always undoes exactly what writing did.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# In a notation that both Python and polars understand.
_CURRENCY = "$¢-¥֏؋৳฿៛₠-⃀﷼＄￠￡￥￦"
_BARE_SIGNS = r"[=+\-@/\s]*"
_SIGNED_NUMBER = (
    rf"[+-]\s*[{_CURRENCY}]?[0-9.,'’\s]+([eE][+-]?[0-9]+)?\s*[%{_CURRENCY}]?|[+-](?i:inf|infinity|nan)"
)
STARTS_FORMULA = r"^'*\s*[=+\-@]"
HARMLESS = rf"^'*\s*({_BARE_SIGNS}|{_SIGNED_NUMBER})\s*$"
# Matches every formula and no plain negative number, so that one quick look clears most columns.
SUSPECT = r"^(?:[\s=+@']|-[0-9.]*[^0-9.])"


def escape_formulas(frame: pl.DataFrame, numbers: Collection[str] = ()) -> tuple[pl.DataFrame, int]:
    """The frame made safe, and the number of cells that were changed. Numbers and bare signs never are."""
    escaped, count = [], 0
    for column in _columns_matching(frame, SUSPECT, numbers):
        cells = column.alias("").cast(str)
        if (is_formula := _are_formulas(cells)).any():
            count += int(is_formula.sum())
            escaped.append(("'" + cells).zip_with(is_formula, cells).alias(column.name))
    return frame.with_columns(escaped), count


def unescape_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `escape_formulas`."""
    restored = []
    for column in _columns_matching(frame, "^'"):
        cells = column.alias("")
        restored.append(cells.str.strip_prefix("'").zip_with(_are_formulas(cells), cells).alias(column.name))
    return frame.with_columns(restored) if restored else frame


def unescaped(cell: str) -> str:
    """`unescape_formulas` for one cell, without polars."""
    is_escaped = cell.startswith("'") and re.match(STARTS_FORMULA, cell) and not re.match(HARMLESS, cell)
    return cell[1:] if is_escaped else cell


def _are_formulas(cells: pl.Series) -> pl.Series:
    return (cells.str.contains(STARTS_FORMULA) & ~cells.str.contains(HARMLESS)).fill_null(False)


def _columns_matching(frame: pl.DataFrame, pattern: str, skipped: Collection[str] = ()) -> list[pl.Series]:
    """The text columns in which some cell matches, found in one query."""
    import polars as pl

    texts = [c for c in frame if c.dtype in (pl.String, pl.Categorical, pl.Enum) and c.name not in skipped]
    if not texts:
        return []
    looks = (pl.nth(at).unique() if c.dtype == pl.Enum else pl.nth(at) for at, c in enumerate(texts))
    found = pl.DataFrame(texts).select(look.cast(pl.String).str.contains(pattern).any() for look in looks)
    return [column for column, matches in zip(texts, found.row(0), strict=True) if matches]
