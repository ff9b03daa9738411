"""How a SQL export finds words. It needs only REPLACE, so no locale, wildcard or escape can change it."""

from collections.abc import Iterable

from tabscout.rules.sql_cells import Steps, literal
from tabscout.rules.words import SEPARATORS, other_cases, plain_words, sought_text

NESTED_CALLS = 12  # SQLite's parser has a small stack.


def word_steps(sought: Iterable[str]) -> Steps:
    """From the label `$` to `$_words`, its `spaced_words`. Only letters of the sought words are folded."""
    letters = sorted({letter for words in sought for letter in plain_words(words)})
    # No function spells a character in all three dialects, so line breaks stand in the text as they are.
    swaps = [("'" + mark.replace("'", "''") + "'", "' '") for mark in SEPARATORS.replace(" ", "")]
    swaps += [(literal(other), literal(letter)) for letter in letters for other in other_cases(letter)]
    # Brackets are gone by now, so they can mark spaces, of which a run then becomes one.
    swaps += [("' '", "'<>'"), ("'><'", "''"), ("'<>'", "' '")]
    steps: Steps = []
    text = "' ' || $ || ' '"
    for start in range(0, len(swaps), NESTED_CALLS):
        for old, new in swaps[start : start + NESTED_CALLS]:
            text = f"REPLACE({text}, {old}, {new})"
        name = f"$_words_{len(steps) + 1}" if start + NESTED_CALLS < len(swaps) else "$_words"
        steps.append({name: text})
        text = name
    return steps


def holding_any(variable: str, alternatives: Iterable[str]) -> str:
    """The test that a cell holds any of these plain words. It is NULL for a missing cell."""
    cell = f"{variable}_words"
    tests = (f"REPLACE({cell}, {literal(sought_text(words))}, '') <> {cell}" for words in alternatives)
    return f"({' OR '.join(tests)})"
