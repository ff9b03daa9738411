"""Text for the user that knows which of its parts are the table's values, and which name an option."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from numbers import Integral, Real
from string import Formatter
from typing import Any, LiteralString, Self

WITHHELD = "(withheld)"
_FORMATTER = Formatter()


@dataclass(frozen=True)
class Public:
    """An argument that is no row's value, such as a column's name, a file's name or a statistic."""

    value: object


@dataclass(frozen=True)
class Cell:
    """An argument that is a value of a column. A report shows it only if enough rows hold it."""

    value: str | float
    column: str


@dataclass(frozen=True)
class Hint:
    """An argument that names an option by its Python keyword, with any value, or a call, as `name()`."""

    option: str
    value: Any = None


@dataclass(frozen=True)
class _Private:
    """A formatted argument that may point at one row. Without a `cell`, its column is unknown."""

    text: str
    cell: Cell | None = None


def as_keyword(hint: Hint) -> str:
    """A hint as it is written in Python."""
    if hint.option.endswith(")"):
        return hint.option
    return f"{hint.option}=" if hint.value is None else f"{hint.option}={hint.value!r}"


class Message(str):
    """A string made from a literal template, as by `str.format`, that keeps the types of its arguments.

    An argument is private unless it is `Public`, a `Hint`, a count (an int in `{:,}`) or a share (`{:.1%}`).
    Messages and errors nest as arguments. `redacted` is the template for a report that withholds a value.
    As a plain string, it spells its hints as keywords.
    """

    parts: tuple[_Part, ...]
    fallback: Message | None

    def __new__(
        cls, template: LiteralString = "", /, *values: object, redacted: LiteralString = "", **named: object
    ) -> Self:
        fallback = cls.from_parts(_parse(redacted, values, named)) if redacted else None
        return cls.from_parts(_parse(template, values, named), fallback)

    @classmethod
    def from_parts(cls, parts: Iterable[_Part], fallback: Message | None = None) -> Self:
        parts = tuple(parts)
        message = str.__new__(cls, _text(parts, as_keyword))
        message.parts, message.fallback = parts, fallback
        return message

    def __str__(self) -> Self:
        """Itself, so that `str(error)` is still the message that the error was raised with."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_parts, (self.parts, self.fallback)

    def __add__(self, other: str) -> Message:
        return Message("{}{}", self, other)

    def __radd__(self, other: str) -> Message:
        return Message("{}{}", other, self)

    def has_hint(self, option: str) -> bool:
        return any(isinstance(part, Hint) and part.option == option for part in self.parts)

    def join(self, values: Iterable[object], field: LiteralString = "{}") -> Message:
        """The values with this message between them, each formatted by `field`."""
        parts = [part for value in values for part in (self, *_parse(field, [value], {}))]
        return self.from_parts(parts[1:])


_Part = str | _Private | Hint


def as_message(source: str | BaseException) -> Message:
    """The message of an error, or a text as a message. Nothing is known of a plain one, so it is private."""
    if isinstance(source, BaseException):
        source = str(source)
    return source if isinstance(source, Message) else Message.from_parts([_Private(source)])


def render(text: str, spell: Callable[[Hint], str]) -> str:
    """The text with each hint as `spell` writes it. Nothing else in it changes."""
    return _text(text.parts, spell) if isinstance(text, Message) else text


def redact(text: str, may_show: Callable[[Cell], bool]) -> Message:
    """The text without its private arguments, except for the cells that `may_show` allows."""
    message = as_message(text)
    if message.fallback is not None and any(_is_withheld(part, may_show) for part in message.parts):
        return redact(message.fallback, may_show)
    return Message.from_parts(_redact_part(part, may_show) for part in message.parts)


def dump_message(text: str) -> Any:
    """A text as data that `json` can write. A plain string stays as it is."""
    if not isinstance(text, Message):
        return text
    fallback = None if text.fallback is None else dump_message(text.fallback)
    return {"parts": [_dump_part(part) for part in text.parts], "redacted": fallback}


def load_message(plain: Any) -> str:
    """The inverse of `dump_message`."""
    if isinstance(plain, str):
        return plain
    fallback = None if plain["redacted"] is None else as_message(load_message(plain["redacted"]))
    return Message.from_parts(map(_load_part, plain["parts"]), fallback)


def _parse(template: str, values: Sequence[object], named: Mapping[str, object]) -> Iterator[_Part]:
    numbers = count()
    for literal, field, spec, conversion in _FORMATTER.parse(template):
        if literal:
            yield literal
        if field is not None:
            value, _ = _FORMATTER.get_field(field or str(next(numbers)), values, named)
            yield _argument(value, spec or "", conversion)


def _argument(value: object, spec: str, conversion: str | None) -> _Part:
    def formatted(shown: object) -> str:
        return format(_FORMATTER.convert_field(shown, conversion), spec)

    match value:
        case Message() | Hint():
            return value
        case BaseException():
            return as_message(value)
        case Public():
            return formatted(value.value)
        case Cell():
            return _Private(formatted(value.value), value)
        case Integral() if spec == ",":
            return formatted(value)
        case Real() if spec.endswith("%"):
            return formatted(value)
    return _Private(formatted(value))


def _text(parts: Iterable[_Part], spell: Callable[[Hint], str]) -> str:
    def text(part: _Part) -> str:
        if isinstance(part, Hint):
            return spell(part)
        return part.text if isinstance(part, _Private) else render(part, spell)

    return "".join(map(text, parts))


def _is_withheld(part: _Part, may_show: Callable[[Cell], bool]) -> bool:
    """Whether redaction leaves a hole in it. A message with a fallback closes its own."""
    if isinstance(part, Message):
        return part.fallback is None and any(_is_withheld(each, may_show) for each in part.parts)
    return isinstance(part, _Private) and not (part.cell and may_show(part.cell))


def _redact_part(part: _Part, may_show: Callable[[Cell], bool]) -> _Part:
    if isinstance(part, Message):
        return redact(part, may_show)
    if isinstance(part, Hint) and not isinstance(part.value, bool):
        return Hint(part.option)  # Its value may be a cell, such as a marker for missing values.
    return WITHHELD if _is_withheld(part, may_show) else part


def _dump_part(part: _Part) -> Any:
    return dump_message(part) if isinstance(part, str) else asdict(part)


def _load_part(plain: Any) -> _Part:
    match plain:
        case {"option": option, "value": value}:
            return Hint(option, value)
        case {"text": text, "cell": cell}:
            return _Private(text, cell and Cell(**cell))
    return load_message(plain)
