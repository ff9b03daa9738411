"""A table's meta-features, and where they stand in the knowledge base."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Block, Cell, Grid, Line, Number, View
from tabscout_tui.views.numbers import ABSENT, figure, percent

if TYPE_CHECKING:
    from tabscout.workflows.advice.characterize import Characterization, Percentile

SCALE_WIDTH = 11
MAX_REPEATED_REASON = 80  # A longer reason for missing values is spelled out once.
KEY = "~ from a sample, if the table is large. base: the share of known datasets that are lower."
RANGES = "Where a measure speaks of classes, up to five ranges of the target serve as those."


def characterization_view(result: Characterization) -> View:
    """The highlights come last, where a terminal leaves them in sight."""
    blocks: list[Block] = [*about_view(result.about)]
    for grid in family_grids(result):
        blocks += [Line(), grid]
    if result.highlights:
        blocks += [Line(), highlights_grid(result)]
    blocks += [Line(), Line(KEY, "dim")]
    if result.about.task == "regression":
        blocks.append(Line(RANGES, "dim"))
    if off := len(result.details) - len(result.meta_features):
        blocks.append(Line(f"Switched off: {off}. `tabscout base features` lists and switches them.", "dim"))
    return blocks


def family_grids(result: Characterization) -> list[Grid]:
    families: dict[str, list[list[Cell]]] = {}
    first_with: dict[str, str] = {}
    for name in result.meta_features:
        detail, reason = result.details[name], result.reasons.get(name, "")
        first = first_with.setdefault(reason, name) if len(reason) > MAX_REPEATED_REASON else name
        meaning = _meaning(result, name) if first == name else f"No value: as for {first}"
        row: list[Cell] = [name, _value(result, name), _share(detail.standing), meaning]
        families.setdefault(detail.family, []).append(row)
    return [Grid([family, "value", "base", ""], rows) for family, rows in families.items()]


def highlights_grid(result: Characterization) -> Grid:
    rows: list[list[Cell]] = [
        [one.text, _scale(result.details[one.name].standing)] for one in result.highlights
    ]
    return Grid(["what says most about this table", "in the base"], rows)


def features_grid(result: Characterization) -> Grid:
    """A row for each of the `details`."""
    rows: list[list[Cell]] = [
        [name, d.family, _value(result, name), _scale(d.standing)] for name, d in result.details.items()
    ]
    return Grid(["meta-feature", "family", "value", "in the base"], rows)


def feature_view(result: Characterization, name: str) -> View:
    detail = result.details[name]
    title = Line(f"{name}: {detail.description}", "heading")
    if not detail.on:
        return [title, Line("Switched off: it is not computed, taught or used for advice.")]
    if name in result.reasons:
        return [title, Line(f"No value: {result.reasons[name]}.", "warning")]
    if name not in result.meta_features:
        return [title, Line("Not computed yet.")]
    source = "exact, from the whole table" if detail.exact else "from a sample, if the table is large"
    by_ranges = result.about.task == "regression" and "class" in detail.description
    value = Line(f"{figure(result.meta_features[name]).text}: {source}.")
    return [title, value, _place(detail.standing), *([Line(RANGES, "dim")] if by_ranges else [])]


def _value(result: Characterization, name: str) -> Number:
    detail, value = result.details[name], figure(result.meta_features.get(name))
    if value is ABSENT:
        return value if detail.on or name in result.reasons else Number(None, "off")
    return value if detail.exact else Number(value.value, f"~{value.text}")


def _meaning(result: Characterization, name: str) -> str:
    return f"No value: {result.reasons[name]}" if name in result.reasons else result.details[name].description


def _share(standing: Percentile | None) -> Number:
    return percent(standing.percentile / 100 if standing else None, 0)


def _scale(standing: Percentile | None) -> Number:
    if standing is None:
        return ABSENT
    before = round(standing.percentile / 100 * (SCALE_WIDTH - 1))
    scale = ("─" * before + "█").ljust(SCALE_WIDTH, "─")
    return Number(standing.percentile, f"{scale} {_share(standing).text:>4}")


def _place(standing: Percentile | None) -> Line:
    if standing is None:
        return Line("No dataset in the base has a value to compare it with.", "dim")
    low, median, high = (figure(value).text for value in (standing.low, standing.median, standing.high))
    return Line(
        f"Above {_share(standing).text} of the base's datasets ({standing.datasets:,}), ties counting half. "
        f"Their median is {median}, and four in five lie from {low} to {high}."
    )
