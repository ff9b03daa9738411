"""Blocks that a page draws more richly than a terminal can.

Each is one of the plain blocks too, so a renderer that does not know it still shows all that it says.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tabscout_tui.views.blocks import Grid, Line, Number


@dataclass(frozen=True)
class Title(Line):
    """A heading. Level 1 names the page, and level 2 begins a section."""

    level: int = 2


@dataclass(frozen=True)
class Code(Line):
    """Text to be copied as it is."""


@dataclass(frozen=True)
class LabelledLine(Line):
    """A line that begins with a word and a colon, such as `warning: `."""


@dataclass(frozen=True)
class HeadlineTiles(Grid):
    """Headline figures: the first row holds them, and the second a few words on each."""


@dataclass(frozen=True)
class NumberedList(Grid):
    """Rows of a number, a long text and a remark on it."""


@dataclass(frozen=True)
class FoldedGrid(Grid):
    """A long grid, which stays closed under its `summary` until it is wanted."""

    summary: str


@dataclass(frozen=True)
class DistributionChart(Grid):
    """A column's values. `bars` holds each one's label, its share of the rows, and its classes' shares.

    Those are in the order of `classes`. What they leave of the bar belongs to other classes. A numeric
    target has no classes, but its mean for each bar in `means`.
    """

    title: str
    note: str
    bars: Sequence[tuple[str, float, Sequence[float]]]
    classes: Sequence[str]
    means: Sequence[str] = ()


@dataclass(frozen=True)
class MiniHistogram(Number):
    """A small histogram. It is as high as its highest bar, unless a `tallest` count is given."""

    counts: Sequence[int]
    tallest: int = 0


@dataclass(frozen=True)
class MeterCell(Number):
    """A number with a bar, which is filled to the `share`."""

    share: float
