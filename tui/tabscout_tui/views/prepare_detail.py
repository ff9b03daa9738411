"""A column's histogram by class or range, with a step's cuts on it or its result beside it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tabscout.reading.durations import rounded_clock_text
from tabscout_tui.views.blocks import Block, Cell, Grid, Line, Number, View
from tabscout_tui.views.numbers import count, figure
from tabscout_tui.views.profile import sparkline

if TYPE_CHECKING:
    from tabscout.workflows.recipes.detail import ClassHistogram, IntervalCountOption, StepDetail

HALF_WIDTH = 24
MAX_OPTIONS = 9


def step_detail_view(detail: StepDetail, summary: str) -> View:
    blocks: list[Block] = [Line(f"{detail.name}: {summary}", "heading")]
    before, after = detail.before, detail.after
    if not before.counts:
        return blocks
    if detail.now is not None:
        return [*blocks, _cut_histogram(detail), _presets(detail.now, detail.presets)]
    if before.labels:
        return [*blocks, *_label_counts("before", before), *_label_counts("after", after, before)]
    if after is None or after == before or not after.counts:
        rows = [(name, sparkline(counts)) for name, counts in before.counts.items()]
        return [*blocks, Grid(("target", _axis(before, len(rows[0][1]))), rows)]
    pairs = [
        (name, _halved(counts), _halved(after.counts.get(name, ()))) for name, counts in before.counts.items()
    ]
    header = ("target", _axis(before, HALF_WIDTH, "before"), _axis(after, HALF_WIDTH, "after"))
    return [*blocks, Grid(header, pairs)]


def value_text(value: float | None, is_clock: bool) -> str:
    return rounded_clock_text(value) if is_clock and value is not None else figure(value).text


def _cut_histogram(detail: StepDetail) -> Grid:
    def with_cuts(bars: str) -> str:
        return "".join(f"│{bar}" if at in detail.cut_bins else bar for at, bar in enumerate(bars))

    rows = [(name, with_cuts(sparkline(counts))) for name, counts in detail.before.counts.items()]
    return Grid(("target", _axis(detail.before, len(rows[0][1]))), rows)


def _presets(now: IntervalCountOption, presets: tuple[IntervalCountOption, ...]) -> Grid:
    """Settings that give the same intervals are shown once."""
    options = {option.intervals: option for option in (*presets, now)}
    nearest = sorted(sorted(options, key=lambda intervals: abs(intervals - now.intervals))[:MAX_OPTIONS])
    shown = [options[intervals] for intervals in nearest]
    bits: list[Cell] = [Number(option.bits, f"{option.bits:.3f}") for option in shown]
    return Grid(
        ("intervals", *(f"[{r.intervals}]" if r is now else str(r.intervals) for r in shown)),
        [("information, bits", *bits), ("fewest rows", *(count(option.smallest) for option in shown))],
    )


def _label_counts(
    title: str, spread: ClassHistogram | None, unless: ClassHistogram | None = None
) -> Iterator[Block]:
    if spread is not None and spread != unless:
        rows: list[list[Cell]] = [[name, *map(count, counts)] for name, counts in spread.counts.items()]
        yield Grid((title, *spread.labels), rows)


def _halved(counts: tuple[int, ...]) -> str:
    return sparkline([first + second for first, second in zip(counts[::2], counts[1::2], strict=True)])


def _axis(spread: ClassHistogram, width: int, title: str = "") -> str:
    low, high = value_text(spread.low, spread.is_clock), value_text(spread.high, spread.is_clock)
    return f"{low}{f' {title} '.center(width - len(low) - len(high))}{high}"
