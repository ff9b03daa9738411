"""Formats that only Python can parse are parsed once, into a temporary copy that later passes read."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from tabscout.core.limits import MAX_LINE_BYTES
from tabscout.core.progress import Progress, ProgressStep
from tabscout.core.temporary_copies import TemporaryCopy
from tabscout.reading.batch import START, Batch, ColumnRequest, Place, Reader
from tabscout.reading.encoding import DecodedText
from tabscout.reading.skipped_lines import SkippedLines
from tabscout.reading.text_head import line_too_long

Row = Sequence[str | None]
CHUNK_BYTES = 2**19


class SpoolReader(Reader):
    """A reader of frames that were made once.

    A column may be absent from some of the frames, and is then missing in their rows.
    """

    def __init__(
        self, format: str, frames: Iterable[pl.DataFrame], skipped: SkippedLines, limit: int | None
    ) -> None:
        self.format, self._skipped = format, skipped
        self._copy, self._parts = TemporaryCopy(), list[tuple[int, int]]()
        names: dict[str, None] = {}
        rows = 0
        for frame in frames:
            stored = io.BytesIO()
            frame.write_ipc(stored, compression="lz4")
            self._parts.append((self._copy.size, stored.tell()))
            self._copy.append(stored.getvalue())
            names |= dict.fromkeys(frame.columns)
            rows += frame.height
            if limit is not None and rows >= limit:
                break
        self.names = tuple(names)

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        for index in range(place[0], len(self._parts)):
            frame = pl.read_ipc(self._copy.read(*self._parts[index]))
            absent, columns = pl.Series(dtype=pl.String).extend_constant(None, frame.height), frame.to_dict()
            cells = pl.DataFrame({name: columns.get(name, absent) for name in request.columns or self.names})
            batch = Batch(cells, (index, 0), (index + 1) / len(self._parts))
            yield batch if index else replace(batch, set_aside=self._skipped.entries)


def text_frame(names: Sequence[str], rows: Sequence[Row]) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pl.DataFrame(
        {name: pl.Series(cells, dtype=pl.String) for name, cells in zip(names, columns, strict=True)}
    )


def decoded_chunks(text: DecodedText, progress: Progress) -> Iterator[str]:
    """A file's text in pieces, without a byte order mark."""
    decoder, line, size = codecs.getincrementaldecoder("utf-8-sig")(), 1, text.file.size
    try:
        for chunk, done in text.chunks(CHUNK_BYTES):
            progress(ProgressStep(f"Converting {text.file.name}", done, size, "bytes"))
            yield decoder.decode(chunk)
            line += chunk.count(b"\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise text.bad_bytes(error, line) from error


def numbered_lines(text: DecodedText, progress: Progress) -> Iterator[tuple[int, str]]:
    """A file's lines, trimmed and counted from 1."""
    rest, number = "", 1
    for chunk in decoded_chunks(text, progress):
        *lines, rest = (rest + chunk).split("\n")
        yield from enumerate(map(_trimmed, lines), number)
        number += len(lines)
        if len(rest) > MAX_LINE_BYTES:
            raise line_too_long(text.file.name, number)
    if rest:
        yield number, _trimmed(rest)


def _trimmed(line: str) -> str:
    return line.lstrip("\ufeff").strip()
