"""The rows of the whole file, fetched a block at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.profiling.where import Where
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.rows import Row, where_text
from tabscout_tui.widgets.lines import Lines, piece, spread
from tabscout_tui.widgets.table import Table

if TYPE_CHECKING:
    from tabscout.workflows.exploring.rows import RowPage

BLOCK_CELLS = 100_000
MAX_BLOCKS = 8


class Blocks:
    """The rows that have been fetched, as a sequence of all of them. The others are empty."""

    def __init__(self, first: RowPage, size: int) -> None:
        self.first, self.size, self.pages = first, size, {0: first}

    def __len__(self) -> int:
        return self.first.matching or 0

    def __getitem__(self, index: int) -> Row | tuple[()]:
        block, at = divmod(index, self.size)
        return Row(self.pages[block], at) if block in self.pages else ()

    def add(self, block: int, page: RowPage) -> None:
        nearest = sorted(self.pages, key=lambda other: abs(other - block))[: MAX_BLOCKS - 1]
        self.pages = {**{other: self.pages[other] for other in nearest}, block: page}

    def lacking(self, window: range) -> int | None:
        return next((row // self.size for row in window if row // self.size not in self.pages), None)


class RowsScreen(Page):
    """The rows as they are written in the file.

    A filter is `age>=30`, `city=Brno`, `city!=Brno`, `name~son` for a part of a cell, `income=` for missing,
    or any text to look for in every column. Filters add up.
    """

    BINDINGS = [
        bind("slash", "find", "Find text anywhere in the file", "find"),
        bind("n", "find_next(False)", "Next match"),
        bind("N", "find_next(True)", "Previous match"),
        bind("f", "filter", "Add a filter", "filter"),
        bind("comma", "like_this", "Keep the rows that have this cell's value", "like this"),
        bind("U,u,backspace", "unfilter", "Drop the last filter", "unfilter"),
        bind("number_sign,r", "jump", "Go to a row by its number", "go to"),
        bind("enter", "whole", "Show this row whole", "row"),
        bind("y", "copy", "Copy the cell"),
        bind("escape", "app.back", "Go back", "back"),
    ]

    def __init__(self, where: Sequence[Where | str] = (), column: str | None = None) -> None:
        super().__init__()
        self.where = tuple(where)
        self.heading, self.table = Lines(), Table(lazy=True)
        self.heading.styles.height = 1
        self.blocks: Blocks | None = None
        self._first_column, self._sought = column, ""
        self._fetching: int | None = None

    def body(self) -> ComposeResult:
        yield from (self.heading, self.table)

    def load(self) -> None:
        self._filter(self.where)

    def _filter(self, where: tuple[Where | str, ...], position: int = 0) -> None:
        """The filter is adopted once it has worked, so a mistyped one changes nothing."""
        dataset = self.session.dataset

        def work(progress: Progress) -> Blocks:
            from tabscout.workflows.exploring.rows import rows

            size = max(100, BLOCK_CELLS // len(dataset.profile(progress).columns))
            return Blocks(rows(dataset, progress, where=where, count=size), size)

        def show(blocks: Blocks) -> None:
            for group in ("block", "find"):
                self.shell.runner.stop(self, group)
            page, self.blocks, self.where, self._fetching = blocks.first, blocks, where, None
            kinds = dict(zip(page.columns, page.kinds, strict=True))
            tests = " and ".join(where_text(test, kinds) for test in where)
            heading = f" {len(blocks):,} rows where {tests}" if where else f" All {len(blocks):,} rows"
            self.heading.draw([spread([piece(heading, "heading")], [], self.app.size.width)])
            if self._first_column in kinds:
                self.table.column, self._first_column = 1 + page.columns.index(self._first_column), None
            self.table.show_rows(("row", *page.columns), cast(Any, blocks))
            self.table.move_to(position)

        self.start(work, show)

    def on_table_moved(self) -> None:
        blocks, dataset, where = self.blocks, self.session.dataset, self.where
        block = None if blocks is None else blocks.lacking(self.table.window)
        if blocks is None or block is None or (block == self._fetching and self.busy("block")):
            return
        self._fetching = block

        def work(progress: Progress) -> RowPage:
            from tabscout.workflows.exploring.rows import rows

            return rows(
                dataset, progress, where=where, start=block * blocks.size, count=blocks.size, count_all=False
            )

        def show(page: RowPage) -> None:
            blocks.add(block, page)
            self.table.redraw()
            self.on_table_moved()

        self.start(work, show, group="block")

    def _row(self) -> list[str]:
        row = self.table.rows[self.table.position] if self.table.length else ()
        if not row:
            raise TabscoutError("There is no row under the cursor.")
        return [cell if isinstance(cell, str) else cell.text for cell in row]

    def action_filter(self) -> None:
        name = self.table.header[self.table.column] if self.table.column else ""
        self.ask("Rows where", lambda text: self._filter((*self.where, text)) if text.strip() else None, name)

    def action_like_this(self) -> None:
        from tabscout.workflows.exploring.rows import like_cell

        if not (at := self.table.column):
            raise TabscoutError("Move right, to a cell of the table.")
        self._filter((*self.where, like_cell(self.session.dataset, self.table.header[at], self._row()[at])))

    def action_unfilter(self) -> None:
        if not self.where:
            raise TabscoutError("There is no filter.")
        number = int(self._row()[0].replace(",", "")) if self.table.length and len(self.where) == 1 else 1
        self._filter(self.where[:-1], number - 1)

    def action_jump(self) -> None:
        def jump(text: str) -> None:
            if not (digits := text.strip().replace(",", "")).isdecimal():
                raise TabscoutError(f"{text!r} is not a row's number. Rows count from 1.")
            if self.where:
                self._filter((), int(digits) - 1)
            else:
                self.table.move_to(int(digits) - 1)

        self.ask("Go to row", jump)

    def action_find(self) -> None:
        def find(text: str) -> None:
            self._sought = text or self._sought
            self._find(self.table.position - 1, backwards=False)

        self.ask("Find", find)

    def action_find_next(self, backwards: bool) -> None:
        self._find(self.table.position, backwards)

    def _find(self, after: int, backwards: bool) -> None:
        dataset, text, where = self.session.dataset, self._sought, self.where
        if not text:
            raise TabscoutError("Press / and type what to find.")

        def work(progress: Progress) -> int:
            from tabscout.workflows.exploring.rows import find_row

            return find_row(dataset, text, progress, where=where, after=after, backwards=backwards)

        self.start(work, self.table.move_to, group="find")

    def action_whole(self) -> None:
        cells = zip(self.table.header, self._row(), strict=True)
        self.read([Line(f"{name}: {text}") for name, text in cells])

    def action_copy(self) -> None:
        self.copy(self._row()[self.table.column])
