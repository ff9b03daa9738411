"""Delimited text, read a block at a time, so that memory depends on neither the file nor the cores."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.limits import MAX_LINE_BYTES
from tabscout.core.progress import Progress
from tabscout.reading.batch import START, Batch, Place, Reader, Request, unnamed
from tabscout.reading.blocks import Block, regular_block, repaired_block
from tabscout.reading.encoding import Text
from tabscout.reading.head import line_too_long, read_head
from tabscout.reading.settings import Guess, Settings
from tabscout.reading.sifting import blank_rows, sift

BLOCK_BYTES = 2**22


class Delimited(Reader):
    format = "delimited text"

    def __init__(self, text: Text, settings: Settings, progress: Progress) -> None:
        self._text = text
        self._head = read_head(text, settings)
        self._layout = self._head.layout
        self.names = self._layout.names
        # Polars pays for each column in each block, so wide tables get larger blocks.
        self._block_bytes = BLOCK_BYTES * min(8, 1 + len(self.names) // 400)

    @property
    def guesses(self) -> Mapping[str, Guess]:  # type: ignore[override]
        return self._head.guesses | {"encoding": self._text.guess}

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return (*self._text.notes, *self._head.notes)

    def batches(self, request: Request, place: Place = START) -> Iterator[Batch]:
        offset, line = place[0], place[1] or 1
        numbers, size = dict(request.numbers), self._text.file.size
        aside = list(self._layout.set_aside) if place == START else []
        rest = b""
        for chunk, done, is_last in self._chunks(offset, line):
            text = rest + chunk
            if line < self._layout.first_line or not offset:
                body = text.removeprefix(b"\xef\xbb\xbf") if not offset else text
                *above, body = body.split(b"\n", self._layout.first_line - line)
                offset, line, text = offset + len(text) - len(body), line + len(above), body
            if is_last:
                text = text.removesuffix(b"\x1a")
                text += b"\n" if text and not text.endswith(b"\n") else b""
            end = text.rfind(b"\n") + 1
            if max(len(text) - end, text.find(b"\n")) > MAX_LINE_BYTES:
                raise line_too_long(
                    self._text.file.name, line + text.count(b"\n") * (text.find(b"\n") < MAX_LINE_BYTES)
                )
            used = 0
            if end and line >= self._layout.first_line:
                # A quote that stays open for longer than a line may be is a stray one.
                is_closed = is_last or len(rest) > MAX_LINE_BYTES
                block, cells = self._read(text[:end], line, is_closed, {} if is_last else numbers)
                cells, _, sifted = sift(cells, block.lines, self._layout.written_names, is_last)
                aside += (*block.set_aside, *sifted)
                yield Batch(cells, place, done / size, aside)
                used, line, aside = block.used, block.next_line, []
                place = (offset + used, line)
            offset, rest = offset + used, text[used:]
        if aside:
            yield Batch(pl.DataFrame(schema=dict.fromkeys(self.names, pl.String)), place, 1, aside)

    def _chunks(self, offset: int, line: int) -> Iterator[tuple[bytes, int, bool]]:
        """A small last chunk joins the one before it, so that a footer is always seen with rows above it."""
        chunks = chain(self._text.chunks(self._block_bytes, offset, line), [(b"", 0)])
        for (chunk, done), (following, later) in pairwise(chunks):
            if len(following) < self._block_bytes // 16:
                yield b"".join((chunk, following, *(more for more, _ in chunks))), max(done, later), True
                return
            yield chunk, done, False

    def _read(
        self, text: bytes, line: int, is_closed: bool, numbers: dict[str, str]
    ) -> tuple[Block, pl.DataFrame]:
        dialect, width = self._head.dialect, len(self.names)
        block = regular_block(text, dialect, width + self._layout.spare, line, is_closed)
        if block and (cells := self._parse(block, numbers)) is not None:
            return block, cells
        block = repaired_block(text, dialect, width, line, is_closed)
        if (cells := self._parse(block, numbers)) is None:
            raise ReadError(
                f"{self._text.file.name}: cannot split the lines from {line:,} on into {width} columns. "
                "Check --separator and --quote."
            )
        return block, cells

    def _parse(self, block: Block, numbers: dict[str, str]) -> pl.DataFrame | None:
        """Reading numbers directly is twice as fast. A column that proves unfit is taken out of `numbers`."""
        if numbers and (cells := self._read_csv(block, numbers)) is not None:
            # Once markers are null, a row of them cannot be told from a blank line.
            if not any(numbers.values()) or not len(blank_rows(cells)):
                return cells
            return self._read_csv(block, {})
        if (cells := self._read_csv(block, {})) is not None:
            for name, marker in list(numbers.items()):
                column = unnamed(cells, name)
                failed = column.filter(column.cast(pl.Float64, strict=False).is_null() & (column != marker))
                if (failed.str.strip_chars_start().cast(pl.Float64, strict=False).null_count()) > 1:
                    del numbers[name]
        return cells

    def _read_csv(self, block: Block, numbers: Mapping[str, str]) -> pl.DataFrame | None:
        # Polars sees positions only, since it takes some names for patterns.
        schema = {str(position): pl.String() for position in range(block.width)}
        markers = {}
        for position, name in enumerate(self.names if numbers else ()):
            if name in numbers:
                schema[str(position)] = pl.Float64()  # type: ignore[assignment]
                markers[str(position)] = numbers[name]
        if not len(block.lines):
            return pl.DataFrame(schema=dict.fromkeys(self.names, pl.String))
        try:
            cells = pl.read_csv(
                block.text,
                has_header=False,
                skip_lines=1,
                schema=schema,
                separator=block.dialect.separator,
                quote_char=block.dialect.quote or None,
                null_values={position: marker for position, marker in markers.items() if marker} or None,
                missing_columns="insert",
                raise_if_empty=False,
            )
        except pl.exceptions.PolarsError:
            return None
        spare = [cells.drop_in_place(str(position)) for position in range(len(self.names), block.width)]
        if cells.height != len(block.lines) or any(column.count() for column in spare):
            return None
        cells.columns = list(self.names)
        return cells
