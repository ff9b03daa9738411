"""What a column's labels are made of: words, the items of a list, or a number with its unit."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from tabscout.profiling.words import UNSPACED

MAX_LABELS, MAX_LABEL_LENGTH = 1000, 1000
MIN_ROWS = 5  # Of a label, an item or a unit that is stored.
# With fewer rare levels, or fewer rows in them, categories are a closed set, which target encoding serves.
MIN_RARE_SHARE, MIN_RARE_ROWS = 0.25, 0.005
MIN_NUMBERS, MAX_UNITS, MIN_UNIT_SHARE = 8, 8, 0.9
MIN_LIST_SHARE, MAX_ITEM_LENGTH = 0.3, 40
LIST_MARKS = " \t[]{}\"'"
AMOUNT = (
    r"^(?P<before>[A-Z]{0,2}[$€£¥₹₽₩]|[A-Z]{3}\s)?\s?(?P<number>[-+]?(?:[0-9][0-9,.]*|\.[0-9]+))\s?"
    r"(?P<after>[^\s0-9,.:+_-][^\s0-9]{0,14}(?: [^\s0-9]{1,8})?)?$"
)
_IS_AMOUNT = re.compile(AMOUNT).match
# Units that convert into each other, each with its size.
UNIT_SIZES = (
    {"mg": 1e-3, "g": 1, "gram": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344, "mile": 1609.344},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"day": 86_400, "week": 604_800, "month": 2_629_800, "yr": 31_557_600, "year": 31_557_600},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"w": 1, "kw": 1e3, "hp": 745.7},
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
)


def some_labels(cells: pl.Series) -> list[str]:
    """A bounded sample of the different labels, whatever the order of the rows."""
    labels = cells.alias("").drop_nulls().str.head(MAX_LABEL_LENGTH).unique().sort()
    return labels.gather_every(1 + len(labels) // MAX_LABELS).to_list()


def spread_sample(labels: Sequence[str]) -> list[str]:
    """As `some_labels`, of labels that are different and in order."""
    return [label[:MAX_LABEL_LENGTH] for label in labels[:: 1 + len(labels) // MAX_LABELS]]


def are_names(labels: list[str]) -> bool:
    """Whether labels are made of words, unlike short codes or a prefix with a serial number."""
    lettered = {re.sub(r"[\W\d_]+", "", label) for label in labels}
    long_enough = sum(len(label.encode()) >= 4 and any(map(str.isalpha, label)) for label in labels)
    return len(lettered) >= 10 and 2 * long_enough > len(labels)


def phrase_count(labels: list[str]) -> int:
    """How many labels have several words, unlike keys, paths and addresses of pages."""
    return int(pl.Series(labels, dtype=pl.String).str.contains(rf"\S\s+\S|[{UNSPACED}]{{2}}").sum())


def are_titles(labels: list[str]) -> bool:
    """Whether labels are names, of which a good part have several words."""
    return 3 * phrase_count(labels) > len(labels) and are_names(labels)


def list_separator(labels: list[str]) -> str | None:
    """The mark between items, if labels are lists of different lengths whose items recur."""
    for separator in "|;,":
        if sum(separator in label for label in labels) < max(2, MIN_LIST_SHARE * len(labels)):
            continue
        lists = [[item.strip(LIST_MARKS) for item in label.split(separator)] for label in labels]
        items = Counter(item for listed in lists for item in listed)
        are_short = sum(map(len, labels)) <= MAX_ITEM_LENGTH * items.total()
        may_be_pairs = separator == "," and len(set(map(len, lists))) == 1
        if are_short and items.total() >= 2 * len(items) and not may_be_pairs:
            return separator
    return None


def list_items(cells: pl.Series, separator: str) -> pl.Series:
    items = pl.element().str.strip_chars(LIST_MARKS)
    return cells.str.split(separator).list.eval(items.filter(items != ""))


def have_units(labels: list[str]) -> bool:
    """Whether nearly all labels are a number with one of a few units."""
    if len(labels) < MIN_NUMBERS or sum(map(bool, map(_IS_AMOUNT, labels))) < MIN_UNIT_SHARE * len(labels):
        return False
    numbers, units = split_amounts(pl.Series(labels))
    found = Counter(units.drop_nulls())
    common = sum(count for _, count in found.most_common(MAX_UNITS))
    have_few = 2 * common >= len(labels) and common >= MIN_UNIT_SHARE * found.total()
    return have_few and numbers.drop_nulls().n_unique() >= MIN_NUMBERS


def split_amounts(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The numbers, and the units in lower case and the singular. Commas before three digits group them."""
    parts = cells.alias("").str.extract_groups(AMOUNT).struct.unnest()
    digits = pl.col("number")
    is_grouped = digits.str.contains(r"^[-+]?[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]*)?$")
    has_decimal_comma = digits.str.contains(r",|\..*\.") & ~is_grouped
    number = (
        pl.when(has_decimal_comma)
        .then(digits.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .otherwise(digits.str.replace_all(",", "", literal=True))
    )
    unit = pl.coalesce("after", "before").str.strip_chars(" \u00a0.").str.to_lowercase()
    found = parts.select(number=number.cast(pl.Float64, strict=False), unit=unit.str.replace(r"(..)s$", "$1"))
    return found["number"], found["unit"]


def amounts_in(cells: pl.Series, unit: str) -> pl.Series:
    """The numbers, converted to this unit where theirs is known to convert."""
    numbers, units = split_amounts(cells)
    sizes: dict[str, float] = next((dict(sizes) for sizes in UNIT_SIZES if unit in sizes), {unit: 1})
    factors = {other: size / sizes[unit] for other, size in sizes.items()}
    factor = units.replace_strict(factors, default=1.0, return_dtype=pl.Float64).fill_null(1.0)
    return numbers * factor


def is_open_set(cells: pl.Series) -> bool:
    """Whether new rows will keep bringing new labels."""
    counts = cells.alias("").drop_nulls().unique_counts().to_numpy()
    rare = counts[counts < MIN_ROWS]
    return bool(len(rare) >= MIN_RARE_SHARE * len(counts) and rare.sum() >= MIN_RARE_ROWS * counts.sum())
