"""Text that a spreadsheet would run as a formula gets an apostrophe in front."""

from collections.abc import Collection

import polars as pl

STARTS_FORMULA = r"^\s*[=+\-@]"
BARE_SIGNS = r"[=+\-@/\s]*"
SIGNED_NUMBER = r"[+-]\s*\p{Sc}?[0-9.,'’\s]+([eE][+-]?[0-9]+)?\s*[%\p{Sc}]?|[+-](?i:inf|infinity|nan)"
HARMLESS = rf"^\s*({BARE_SIGNS}|{SIGNED_NUMBER})\s*$"
# Matches every formula and no plain negative number, so that one quick look clears most columns.
SUSPECT = r"^(?:[\s=+@]|-[0-9.]*[^0-9.])"


def escape_formulas(frame: pl.DataFrame, numbers: Collection[str] = ()) -> tuple[pl.DataFrame, int]:
    """The frame made safe, and the number of cells that were changed. Numbers and bare signs never are."""
    texts = pl.DataFrame(
        [c for c in frame if c.dtype in (pl.String, pl.Categorical, pl.Enum) and c.name not in numbers]
    )
    if texts.is_empty():
        return frame, 0
    looks = (pl.nth(at).unique() if dtype == pl.Enum else pl.nth(at) for at, dtype in enumerate(texts.dtypes))
    suspects = texts.select(look.cast(pl.String).str.contains(SUSPECT).any() for look in looks).row(0)
    escaped, count = [], 0
    for column, suspect in zip(texts, suspects, strict=True):
        if suspect:
            cells = column.alias("").cast(pl.String)
            runs = (cells.str.contains(STARTS_FORMULA) & ~cells.str.contains(HARMLESS)).fill_null(False)
            if runs.any():
                count += int(runs.sum())
                escaped.append(("'" + cells).zip_with(runs, cells).alias(column.name))
    return frame.with_columns(escaped), count
