"""Spellings of a label that mean the same."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from unicodedata import normalize

MEANT_CASE = re.compile("[a-z][A-Z][a-z]?$")  # Such as mW or hAd.
SLIP_RATIO = 5  # A spelling is a slip if the usual one is this many times as common.

_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?").fullmatch
_BOOLEANS = ({"true", "false"}, {"yes", "no"})
_TRUTH = dict.fromkeys(["true", "t", "yes", "y"], Decimal(1)) | dict.fromkeys(
    ["false", "f", "no", "n"], Decimal(0)
)
_OTHER_WIDTH = re.compile("[\u3000\uff01-\uffee]+")
_AMOUNT = re.compile(r"[$€£¥]?(-?[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|-?[0-9.]+) ?[$€£¥]?").fullmatch


def default_aliases(labels: Mapping[str, float], are_codes: bool = False) -> dict[str, str]:
    """Each spelling that stands for a commoner one, given how often each occurs.

    Booleans in any case are one label. So are spellings that no eye can tell apart, `slips`, and 1 and 1.0
    unless the labels `are_codes`.
    """
    is_boolean = len(labels) <= 12 and any({label.lower() for label in labels} <= pair for pair in _BOOLEANS)
    is_boolean |= set(labels) in ({"t", "f"}, {"T", "F"})  # As PostgreSQL and R write them.
    spellings: dict[str, list[str]] = {}
    for label in labels:
        if is_boolean:
            spellings.setdefault(label.lower(), []).append(label)
        elif whole := not are_codes and label[-1].isdigit() and _WHOLE(label):
            spellings.setdefault(whole[1], []).append(label)
        elif not label.isascii() and (plain := _composed(label)) != label:
            spellings.setdefault(plain, [plain] if plain in labels else []).append(label)
    aliases: dict[str, str] = {}
    for key, seen in spellings.items():
        usual = _commonest(seen, labels)
        # An exported rule reads the next file with these alone, so likely spellings are listed too.
        likely: tuple[str, ...] = (key,)
        if is_boolean:
            likely = (key, key.upper(), key.title())
        elif _WHOLE(key):
            likely = (key, f"{key}.0") if len(labels) <= 100 else ()
        aliases |= {other: usual for other in (*seen, *likely) if other != usual}
    merged = slips({label: count for label, count in labels.items() if label not in aliases})
    return {spelling: merged.get(label, label) for spelling, label in aliases.items()} | merged


def slips(labels: Mapping[str, float]) -> dict[str, str]:
    """The rare spellings that differ from a common label only in case, width or a final full stop."""
    alike = defaultdict(list)
    for label in labels:
        alike[folded(label)].append(label)
    found: dict[str, str] = {}
    for key, seen in alike.items():
        # Single letters are codes, in which case matters, unless they are the few answers to a question.
        is_code = len(key) == 1 and key.isalpha() and len(alike) > 3
        if len(seen) > 1 and not is_code and not any(map(MEANT_CASE.match, seen)):
            usual = _commonest(seen, labels)
            found |= {label: usual for label in seen if SLIP_RATIO * labels[label] <= labels[usual]}
    return found


def folded(label: str) -> str:
    """A label without its case, its width, the composition of its accents and a final full stop."""
    if not label.isascii():
        label = _OTHER_WIDTH.sub(lambda run: normalize("NFKC", run[0]), _composed(label))
    stop = len(label) > 1 and label[-1] in ".。" and label[-2].isalnum()
    return (label[:-1] if stop else label).casefold()


def matching_levels(labels: Iterable[str], levels: Sequence[str]) -> dict[str, str]:
    """For each label of a new file that is not a level, the one level that it spells, if there is one."""
    is_two_valued = len(levels) <= 2

    def meaning(label: str) -> str | Decimal:
        plain = folded(label)
        if is_two_valued and plain in _TRUTH:
            return _TRUTH[plain]
        amount = _AMOUNT(plain)
        with suppress(InvalidOperation):
            number = Decimal(amount[1].replace(",", "") if amount else plain.replace(",", "."))
            return number if number.is_finite() else plain
        return plain

    # F is false beside T, but not beside M.
    is_two_valued = is_two_valued and all(meaning(level) in (0, 1) for level in levels)
    by_meaning = defaultdict(list)
    for level in levels:
        by_meaning[meaning(level)].append(level)
    return {label: same[0] for label in labels if len(same := by_meaning.get(meaning(label), [])) == 1}


def _composed(label: str) -> str:
    return normalize("NFC", label).replace("\u00a0", " ")


def _commonest(spellings: Iterable[str], labels: Mapping[str, float]) -> str:
    return min(spellings, key=lambda label: (-labels[label], label))
