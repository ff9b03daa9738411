"""Cut whole records off the front of some text, in a form that polars reads correctly.

Polars is fast but trusting: one stray quote silently joins rows. So a block goes to it as it is only if every
quote is where it belongs. Any other block is split by `Dialect.records` and written out clean.

A block's text starts with a line break of its own: polars would take text that starts with x^ for compressed.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabscout.reading.records import Dialect
from tabscout.reading.row_filter import Lines
from tabscout.reading.skipped_lines import TOO_LONG, SkippedLine, set_aside

_NEWLINE, _RETURN = b"\n\r"


@dataclass(frozen=True)
class Block:
    text: bytes
    dialect: Dialect
    width: int
    lines: Lines  # Where each record starts.
    unused: bytes  # The start of a record whose quote is still open.
    next_line: int
    set_aside: Sequence[SkippedLine] = ()


def regular_block(text: bytes, dialect: Dialect, width: int, line: int, is_last: bool) -> Block | None:
    """The records of `text`, which ends with a line break, or None if polars cannot be trusted with them."""
    separator, quote = dialect.separator.encode(), dialect.quote.encode()
    if len(separator) > 1 or len(quote) > 1 or dialect.is_aligned:
        return None
    data = np.frombuffer(text, np.uint8)
    if not quote or quote not in text:
        # Slices of this size stay in the cache.
        slices = (data[start : start + 2**18] for start in range(1, len(data), 2**18))
        count = sum(int(np.count_nonzero(part == _NEWLINE)) for part in slices)
        return Block(text, Dialect(dialect.separator, ""), width, line + np.arange(count), b"", line + count)

    quotes, breaks = np.flatnonzero(data == quote[0]), np.flatnonzero(data == _NEWLINE)[1:]
    is_edge = np.zeros(256, bool)
    is_edge[[separator[0], quote[0], _NEWLINE]] = True
    after = data[quotes[1::2] + 1]
    closes = is_edge[after] | ((after == _RETURN) & (data.take(quotes[1::2] + 2, mode="clip") == _NEWLINE))
    if not (is_edge[data[quotes[::2] - 1]].all() and closes.all()) or (is_last and len(quotes) % 2):
        return None
    ends = np.flatnonzero(np.searchsorted(quotes, breaks) % 2 == 0)  # Among the line breaks.
    if not len(ends):
        return None
    firsts = np.concatenate(([0], ends[:-1] + 1))
    starts = np.concatenate(([1], breaks + 1))
    for record in np.flatnonzero(ends > firsts).tolist():
        if dialect.swallows_rows(
            text[starts[firsts[record]] : breaks[ends[record]]].decode(errors="replace")
        ):
            return None
    used = int(breaks[ends[-1]]) + 1
    next_line = line + int(ends[-1]) + 1
    return Block(text[:used], dialect, width, line + firsts, text[used:], next_line)


def repaired_block(written: str, dialect: Dialect, width: int, line: int, is_last: bool) -> Block:
    clean = io.StringIO("\n", newline="")
    clean.seek(1)
    write = csv.writer(clean, lineterminator="\r\n").writerow
    lines, aside, end = [], [], 0
    for record in dialect.records(written, line, is_last):
        cells = (
            record.cells
            if len(record.cells) == width
            else dialect.fit(record, written[end : record.end], width)
        )
        if cells is None:
            aside.append(set_aside(record.line, TOO_LONG, [written[end : record.end]], record.lines))
        else:
            write(cells or [""])
            lines.append(record.line)
        end, line = record.end, record.line + record.lines
    starts = np.array(lines, np.int64)
    return Block(clean.getvalue().encode(), Dialect(), width, starts, written[end:].encode(), line, aside)
