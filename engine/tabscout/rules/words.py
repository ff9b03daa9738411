"""What `CONTAINS` means: whole words in a row, whatever their case and the separators between them.

Databases share no regular expressions and no rules of case, so the separators are a fixed list and case is
folded letter by letter. Every way of running rules can then do exactly the same.
"""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from tabscout.rules.cell_readers import folded, spaced_words

# + and # stay in words, which tells C++ from C# and C.
SEPARATORS = " \t\r\n\xa0\u2009\u202f\u3000" + string.punctuation.replace("+", "").replace("#", "")
SEPARATORS += "‘’“”„«»–—…·•¡¿،؛؟।、。，；：！？（）「」"
# These scripts put no spaces between words, so a word of theirs may start and end anywhere.
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
MAX_LENGTH = 200
CASED_CHARACTERS = 0x1F000  # No later one has a case.


def plain_words(text: str) -> str:
    """The words in lower case, with one space between them."""
    return spaced_words(text, SEPARATORS)[1:-1]


def sought_text(words: str) -> str:
    """What to look for in a cell's `spaced_words`: plain words, with a space where a word must end."""
    before, after = (
        "" if unicodedata.name(edge, "").startswith(UNSPACED_SCRIPTS) else " "
        for edge in (words[0], words[-1])
    )
    return before + words + after


def other_cases(letter: str) -> str:
    """The other characters that are folded to this one."""
    return _cases().get(letter, "")


@cache
def _cases() -> dict[str, str]:
    cases: dict[str, str] = defaultdict(str)
    for character in map(chr, range(CASED_CHARACTERS)):
        if character.lower() != character.upper() and folded(character) != character:
            cases[folded(character)] += character
    return cases


def words_pattern(words: str) -> str:
    """A regular expression for polars that finds plain words in a cell as it is."""
    sought, separator = sought_text(words), any_of(SEPARATORS)
    inner = (f"{separator}+" if letter == " " else any_of(letter + other_cases(letter)) for letter in words)
    before = f"(?:^|{separator})" if sought.startswith(" ") else ""
    after = f"(?:$|{separator})" if sought.endswith(" ") else ""
    return before + "".join(inner) + after


def any_of(characters: Iterable[str]) -> str:
    return "[" + "".join(f"\\x{{{ord(character):x}}}" for character in characters) + "]"
