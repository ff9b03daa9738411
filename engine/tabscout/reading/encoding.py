"""Bytes become text."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

from tabscout.core.errors import ReadError
from tabscout.reading.inputs import Input
from tabscout.reading.settings import Guess

HEAD_BYTES = 2**20
_COMMON = ("utf-8", "cp1252", "cp1250", "cp1251", "iso8859-2", "cp932", "gb18030", "mac-roman", "utf-16")
# Digits and punctuation only dilute the evidence, so the detector is given just the cells that are not ASCII.
_NON_ASCII_CELL = re.compile(rb'(?<![^\t\n\r,;"])[^\t\n\r,;"\x80-\xff]*+[\x80-\xff][^\t\n\r,;"]*+')


def detect_encoding(head: bytes) -> Guess:
    """The value is None for bytes that are not text."""
    if b"\0" in head[:4096] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        evidence = head[:65536]
    else:
        cells = [] if head.isascii() else [cell[0] for cell in islice(_NON_ASCII_CELL.finditer(head), 2000)]
        evidence = b"\n".join(dict.fromkeys(cells))[:20_000]
        # One damaged byte must not turn a UTF-8 file into another encoding. It is reported when it is read.
        decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(
            evidence + b"\n" * (len(head) < HEAD_BYTES)
        )
        if 3 * decoded.count("\ufffd") <= 2 * len(re.findall("[^\0-\x7f]", decoded)) - decoded.count(
            "\ufffd"
        ):
            return Guess("utf-8", 1.0 if cells or len(head) < HEAD_BYTES else 0.9, _COMMON[1:])

    import chardet  # Slow to load, and most files do without it.

    found = chardet.detect_all(evidence, ignore_threshold=True, prefer_superset=True, compat_names=False)
    scores = {
        codecs.lookup(one["encoding"]).name: one["confidence"] for one in found[::-1] if one["encoding"]
    }
    if not found[0]["encoding"]:
        return Guess(None)
    best, *others = sorted(scores, key=lambda name: -scores[name])
    reading = evidence.decode(best, "replace")
    rival = next((scores[name] for name in others if evidence.decode(name, "replace") != reading), 0)
    alternatives = tuple(name for name in dict.fromkeys((*others[:4], *_COMMON)) if name != best)
    return Guess(best, scores[best] / ((scores[best] + rival) or 1), alternatives)


class Text:
    """A file's text. If its head is plain ASCII, the encoding is settled where the first other byte is met."""

    def __init__(self, file: Input, encoding: str | None) -> None:
        self.file = file
        self.notes: list[str] = []
        self._head = head = file.head(HEAD_BYTES)
        self.guess = Guess(encoding, 1.0, _COMMON) if encoding else detect_encoding(head)
        self._is_settled = bool(encoding) or not head.isascii() or self.encoding != "utf-8"
        start = self.encoding and head[:8192].decode(self.encoding, "replace")
        if not self.encoding or (
            not encoding and len(re.findall("[\0\x02-\x08\x0e-\x19]", start)) > len(start) / 100
        ):
            raise ReadError(
                f"{file.name} is binary, and not in a format that tabscout reads. "
                "Export it as CSV or Parquet or, if it is text, give its --encoding."
            )
        if not encoding:
            self._note_code_page(head, 1)
        lone_returns = len(re.findall(r"\r(?![\r\n])", start or ""))
        self._has_cr_ends = lone_returns > (start or "").count("\n") / 10 or (
            b"\r" in head and b"\n" not in head
        )

    @property
    def encoding(self) -> str:
        return self.guess.value  # type: ignore[no-any-return]

    def head(self, length: int) -> tuple[str, bool]:
        """The text of the first bytes, with bad ones marked, and whether that is the whole file."""
        if length > len(self._head) >= HEAD_BYTES:
            self._head = self.file.head(length)
        is_whole = len(self._head) < length
        text = self._decode(self._decoder("replace"), self._head[:length], 1, is_whole).removeprefix("\ufeff")
        return (text.removesuffix("\x1a") if is_whole else text), is_whole

    def chunks(self, length: int, start: int = 0, line: int = 1) -> Iterator[tuple[bytes, int]]:
        """The text as UTF-8 from its byte `start`, which is on `line`, with the stored bytes read so far."""
        is_verbatim = self._is_utf8 and not self._has_cr_ends
        skipped, line = (start, line) if is_verbatim else (0, 1)
        decoder, done = self._decoder(), 0
        for chunk, done in self.file.chunks(length, skipped):
            is_ascii = chunk.isascii()
            if not is_ascii and not self._is_settled:
                self.guess, self._is_settled = detect_encoding(chunk.replace(b"\0", b"")), True
                self.guess = self.guess if self.encoding else Guess("utf-8")
                self._note_code_page(chunk, line)
                decoder, is_verbatim = self._decoder(), is_verbatim and self._is_utf8
            if not (is_verbatim and is_ascii and not decoder.getstate()[0]):
                text = self._decode(decoder, chunk, line)
                chunk = chunk if is_verbatim else text.encode()
            line += chunk.count(b"\n")
            wanted = chunk[max(0, start - skipped) :]
            skipped += len(chunk)
            if wanted:
                yield wanted, done
        if rest := self._decode(decoder, b"", line, True):
            yield rest.encode(), done

    @property
    def _is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    def _decoder(self, errors: str = "strict") -> codecs.IncrementalDecoder:
        decoder = codecs.getincrementaldecoder("utf-8" if self._is_utf8 else self.encoding)(errors)
        return io.IncrementalNewlineDecoder(decoder, True) if self._has_cr_ends else decoder  # type: ignore[return-value]

    def _decode(
        self, decoder: codecs.IncrementalDecoder, chunk: bytes, line: int, is_last: bool = False
    ) -> str:
        try:
            return decoder.decode(chunk, is_last)
        except UnicodeDecodeError as error:
            line += self._decoder("replace").decode(error.object[: error.start], True).count("\n")
            raise ReadError(
                f"{self.file.name}, line {line:,}: the byte 0x{error.object[error.start]:02X} is not valid in "
                f"{self.encoding}. Correct that line, or give the file's real --encoding."
            ) from error
        except UnicodeError as error:
            raise ReadError(
                f"{self.file.name} is not {self.encoding}: {error}. Give its real --encoding."
            ) from error

    def _note_code_page(self, chunk: bytes, line: int) -> None:
        if not self.encoding.startswith("utf") and (first := _NON_ASCII_CELL.search(chunk)):
            line += len(chunk[: first.start() + 1].splitlines()) - 1
            cell = first[0].decode(self.encoding, "replace")[:40]
            self.notes.append(
                f"The text is not UTF-8 and was read as {self.encoding}, so that line {line:,} has {cell!r}. "
                "If that looks wrong, give the file's --encoding."
            )
