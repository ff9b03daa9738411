"""The words of the rules language: how text falls into them, and how any text is written as one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from tabscout.rules.rule_base import RulesError, SourceWord, placed

# Every other keyword is told by its position, so `class`, `IN` and `OR` need no quotes as names or values.
RESERVED = ("IF", "AND", "THEN", "ELSE")
TOKEN = re.compile(
    r"""(?P<space>\s+) | \#(?P<comment>[^\r\n]*) | (?P<sign><=|>=|!=|<>|==|[<>=(){},])
    | (?P<quoted>"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+')
    | (?P<bare>(?:[^\s"'\#<>=(){},!]|!(?!=))++) | (?P<stray>.)""",
    re.VERBOSE,
)
ESCAPE = re.compile(r"""\\(?:u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|([\\"'nrt]))""")
ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
SIMPLE = re.compile(r"[\w.+\-/:%]+")


@dataclass(frozen=True)
class Token:
    kind: Literal["bare", "quoted", "sign", "comment", "end"]
    word: SourceWord
    line: int

    def says(self, keyword: str) -> bool:
        return self.kind in ("bare", "sign") and self.word.upper() == keyword


def written(text: str) -> str:
    """Text as one word: as it is if it is simple, else in quotes."""
    if SIMPLE.fullmatch(text) and text.upper() not in RESERVED:
        return text
    escapes = {character: f"\\{letter}" for letter, character in ESCAPED.items()} | {'"': '\\"', "\\": "\\\\"}
    return (
        '"' + "".join(escapes.get(c) or (c if c.isprintable() else f"\\u{{{ord(c):x}}}") for c in text) + '"'
    )


def _tokens(text: str, origin: str) -> Iterator[Token]:
    line, line_start = 1, 0

    def token(kind: str, content: str, offset: int) -> Token:
        word = SourceWord(content)
        word.place = f"{origin}{', ' if origin else ''}line {line}, column {offset - line_start + 1}"
        return Token(kind, word, line)  # type: ignore[arg-type]

    for match in TOKEN.finditer(text):
        kind = str(match.lastgroup)
        content = match[kind]
        if kind == "space":
            if "\n" in content:
                line, line_start = line + content.count("\n"), match.start() + content.rindex("\n") + 1
            continue
        if kind == "quoted":
            content = ESCAPE.sub(
                lambda m: chr(int(m[1], 16)) if m[1] else ESCAPED.get(m[2], m[2]), content[1:-1]
            )
        found = token(kind, content, match.start())
        if kind == "stray":
            raise RulesError(
                placed(found.word, f"This {content} is never closed. Close it on the same line.")
            )
        yield found
    yield token("end", "", len(text))


class TokenCursor:
    """A cursor over the words of a text. Comments are kept aside."""

    def __init__(self, text: str, origin: str = "") -> None:
        tokens = list(_tokens(text.rstrip(), origin))
        self._tokens = [token for token in tokens if token.kind != "comment"]
        self._comments = [token for token in reversed(tokens) if token.kind == "comment"]
        self._at = 0

    @property
    def ended(self) -> bool:
        return self.peek().kind == "end"

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def accept(self, *keywords: str) -> str | None:
        """Pass over the next word if it is one of these, and say which."""
        found = next((keyword for keyword in keywords if self.peek().says(keyword)), None)
        self._at += found is not None
        return found

    def expect(self, *keywords: str) -> str:
        if found := self.accept(*keywords):
            return found
        token, hint = self.peek(), ""
        if token.kind == "bare":
            nearest = get_close_matches(token.word.upper(), keywords, n=1)
            hint = (
                f" Did you mean {nearest[0]}?" if nearest else " Put a name or value with spaces in quotes."
            )
            if token.says("OR"):
                hint = " For alternatives, write two rules, or a set such as IN (a, b)."
        choices = " or ".join(filter(None, [", ".join(keywords[:-1]), keywords[-1]]))
        raise self.mistake(choices, hint)

    def word(self, what: str) -> SourceWord:
        token = self.peek()
        if token.kind not in ("bare", "quoted") or any(map(token.says, RESERVED)):
            raise self.mistake(
                what, "" if token.kind == "end" else " Put it in quotes if it is meant as one."
            )
        self._at += 1
        return token.word

    def count(self) -> int:
        if not re.fullmatch("[0-9]{1,15}", self.peek().word):
            raise self.mistake("a whole number")
        return int(self.word("a whole number"))

    def group(self, what: str) -> tuple[SourceWord, ...]:
        """Words between brackets, with commas between them."""
        closing = ")" if self.expect("(", "{") == "(" else "}"
        words = [self.word(what)]
        while self.expect(",", closing) == ",":
            words.append(self.word(what))
        return tuple(words)

    def comments(self) -> tuple[str, ...]:
        """Those not yet taken, up to the end of the last word's line."""
        line = self.peek().line if self.ended else self._tokens[max(self._at - 1, 0)].line
        taken = []
        while self._comments and self._comments[-1].line <= line:
            taken.append(self._comments.pop().word.strip())
        return tuple(taken)

    def mistake(self, expected: str, hint: str = "") -> RulesError:
        token = self.peek()
        found = "the end" if self.ended else repr(token.word[:40])
        return RulesError(placed(token.word, f"Expected {expected}, but found {found}.{hint}"))
