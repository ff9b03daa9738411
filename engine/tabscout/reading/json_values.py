"""Find the values in JSON text that is not written a line at a time, without holding all of it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tabscout.core.errors import ReadError
from tabscout.core.limits import MAX_LINE_BYTES

# Numbers stay as they are written, so that no digit is lost before the column's kind is known.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)

_SPACE = re.compile(r"[\s\ufeff]*+")
_KEY = re.compile(r'\s*+[{,]\s*+("(?:[^"\\]|\\.)*+")\s*+:\s*+')
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*+\{")


class JsonWrapper(NamedTuple):
    """An object that only carries the table, as in {"data": [...]}."""

    key: str
    start: int  # Of the array, in the text.


def find_wrapper(head: str) -> JsonWrapper | None:
    """The longest array of objects in the object that starts `head`, unless other objects follow that one."""
    lengths: dict[JsonWrapper, int] = {}
    end = 0
    while member := _KEY.match(head, end):
        if end and member[0].lstrip().startswith("{"):
            return None
        end = len(head)  # The head may stop in the middle of the value.
        with suppress(ValueError, RecursionError):
            _, end = DECODER.raw_decode(head, member.end())
        if _ARRAY_OF_OBJECTS.match(head, member.end()):
            lengths[JsonWrapper(member[1][1:-1], member.end())] = end - member.end()
    is_alone = head[end:].strip() in ("", "}")
    return max(lengths, key=lengths.__getitem__) if lengths and is_alone else None


class JsonStream:
    """Reads JSON a value at a time. `line` is where the next one starts."""

    def __init__(self, file: str, chunks: Iterator[str]) -> None:
        self.line = 1
        self._file, self._chunks = file, chunks
        self._text, self._position = "", 0

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each value up to the end, with its line. The items of an array count as values."""
        while sign := self._peek():
            if sign == "[":
                yield from self._items()
            else:
                yield self.line, self._value()

    def wrapped_values(self, wrapper: JsonWrapper) -> Iterator[tuple[int, Any]]:
        """The items of a wrapper's array, with their lines."""
        while len(self._text) <= wrapper.start and self._read_more():
            pass
        self._advance(wrapper.start)
        yield from self._items()
        # The members after the array are an object of their own, once they have a first one.
        self._text, self._position = '{"":0' + self._text[self._position :], 0
        self._value()
        if self._peek():
            raise self._fault(self.line, "more follows the object that holds the table")

    def _items(self) -> Iterator[tuple[int, Any]]:
        self._advance(self._position + 1)
        while self._peek() != "]":
            yield self.line, self._value()
            if self._peek() == ",":
                self._advance(self._position + 1)
        self._advance(self._position + 1)

    def _value(self) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self.line + self._text.count("\n", self._position, error.pos)
                if len(self._text) - self._position > MAX_LINE_BYTES or not self._read_more():
                    raise self._fault(line, error.msg.removesuffix(" at").lower()) from error
            except RecursionError as error:
                raise self._fault(self.line, "it is nested too deeply") from error
            else:
                if end < len(self._text) or not self._read_more():  # A number may go on.
                    self._advance(end)
                    return value

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._position):
                self._advance(space.end())
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        if (chunk := next(self._chunks, None)) is None:
            return False
        self._text, self._position = self._text[self._position :] + chunk, 0
        return True

    def _fault(self, line: int, cause: str) -> ReadError:
        return ReadError(
            f"{self._file}, line {line:,}: the JSON is broken or cut short ({cause}). "
            "Correct that line, or export the file again."
        )
