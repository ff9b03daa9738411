import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabscout.core.errors import TabscoutError
from tabscout.reading.parsing import Parsing
from tabscout.rules.applying import WordSearch
from tabscout.rules.cell_readers import spaced_words
from tabscout.rules.parser import parse_rules
from tabscout.rules.typed_conditions import typed_condition
from tabscout.rules.words import SEPARATORS, plain_words, sought_text


def holding(cells, words):
    return WordSearch(pl.DataFrame({"x": cells})).holding("x", plain_words(words)).to_list()


@pytest.mark.parametrize(
    ("words", "found", "not_found"),
    [
        ("free", ["Free!", "tax-free", "a|FREE|b", "it's\nfree"], ["freedom", "carefree", "fr ee"]),
        ("sci-fi", ["Sci Fi", "drama, SCI -- fi"], ["scifi", "fi sci", "sci and fi"]),
        ("C", ["C;Java", "c"], ["C++;Java", "C#"]),
        ("100%", ["100 %", "(100)"], ["1000", "x100"]),
        ("a.b", ["a_b", "a\\b"], ["axb"]),
        ("οδός", ["ΟΔΌΣ 5"], ["οδος"]),
        ("istanbul", ["İSTANBUL"], ["istanbullu"]),
        ("好吃", ["这个很好吃啊"], ["好 吃", "吃好"]),
    ],
)
def test_contains_finds_whole_words_in_a_row_in_any_case(words, found, not_found):
    held = holding([*found, *not_found, None], words)
    assert held == [True] * len(found) + [False] * len(not_found) + [None]


@given(st.lists(st.text(max_size=4), min_size=1, max_size=4), st.sampled_from([" ", "", "-_"]))
def test_the_pattern_agrees_with_the_definition(parts, mark):
    cells = [mark.join(parts), mark.join(parts).upper(), mark.join(reversed(parts)).lower()]
    if words := plain_words(parts[0]):
        assert plain_words(words) == words
        expected = [sought_text(words) in spaced_words(cell, SEPARATORS) for cell in cells]
        assert holding(cells, words) == expected


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ('"%_"', "text", "column 15: .* only spaces and signs"),
        ("a", "numeric", "x is numeric, so it has no words"),
        ("a" * 300, "text", "up to 200"),
        (r'"\u{d800}"', "text", "half a character"),
    ],
)
def test_what_cannot_be_sought(value, kind, message):
    with pytest.raises(TabscoutError, match=message):
        typed_condition(parse_rules(f"IF x CONTAINS {value} THEN a").conditions[0], Parsing(kind))
