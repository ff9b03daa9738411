import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabscout.advising.steering import read_steering
from tabscout.core.errors import TabscoutError
from tabscout.reading.parsing import Parsing
from tabscout.rules.parser import parse_rules, read_rules
from tabscout.rules.printer import rules_text
from tabscout.rules.rule_base import Condition, IntervalLimit, Rule, RuleBase, SpreadRecord

TRICKY = [
    "if",
    "THEN",
    "or",
    "missing",
    "IN",
    "was",
    "class",
    "from",
    "month",
    "contains",
    "spread",
    "<",
    "=",
    "(",
    "a b",
    "",
    "#",
    "1e5",
    "\\",
]
words = st.sampled_from(TRICKY) | st.text(max_size=6)
limits = st.builds(IntervalLimit, words, st.booleans())
common = {"column": words, "part": st.sampled_from([None, None, "month"])}
conditions = st.one_of(
    st.builds(
        Condition,
        values=st.lists(words, min_size=1, max_size=3).map(tuple),
        negated=st.booleans(),
        or_missing=st.booleans(),
        contains=st.booleans(),
        **common,
    ),
    st.builds(Condition, low=limits, high=st.none() | limits, or_missing=st.booleans(), **common),
    st.builds(Condition, high=limits, **common),
    st.builds(Condition, or_missing=st.just(True), **common),
    st.builds(Condition, negated=st.just(True), **common),
)
rules = st.builds(
    Rule,
    st.lists(conditions, min_size=1, max_size=3).map(tuple),
    words,
    st.booleans(),
    st.sampled_from([None, (2, 3)]),
)
parsings = st.builds(
    Parsing,
    missing=st.lists(words, max_size=2).map(tuple),
    symbol=words,
    aliases=st.lists(st.tuples(words, words), max_size=2).map(tuple),
)


@given(
    st.lists(rules, min_size=1, max_size=4),
    words,
    st.none() | words,
    st.dictionaries(words, parsings, max_size=2),
)
def test_printing_and_parsing_round_trip(listed, default, target, declared):
    base = RuleBase((*listed, Rule((), default)), target, declared)
    assert parse_rules(rules_text(base).encode().decode()) == base


@given(st.lists(rules, min_size=1, max_size=3), words, st.floats(0, 1e300))
def test_rules_for_a_quantity_round_trip(listed, target, spread):
    valued = tuple(
        replace(rule, record=None, spread=rule.record and SpreadRecord(spread, 3)) for rule in listed
    )
    base = RuleBase(valued, target, is_quantity=True)
    assert parse_rules(rules_text(base)) == base


@given(
    st.lists(st.sampled_from([*TRICKY, "IF", "AND", "ELSE", ")", ",", '"', "x", "\n", "COLUMN", "NOT", "IS"]))
)
def test_any_text_parses_or_names_a_place(parts):
    try:
        parse_rules(" ".join(parts))
    except TabscoutError as error:
        assert re.match(r"line \d+, column \d+: ", str(error))


def test_the_stored_sample_opens_and_prints_as_it_was(fixtures):
    path = fixtures / "stored" / "weather-1.rules"
    base = read_rules(path)
    assert base.rules[0].pinned and base.rules[0].comments == ("Too sticky.",)
    assert base.parsings["humidity"] == Parsing("numeric", ("?", "-999"), ",", " ", "%")
    assert base.file_names == {"wind speed": "wind"}
    assert rules_text(base) == path.read_text().replace("FORMAT 1", "FORMAT 2")


def test_case_spacing_and_other_spellings_are_free():
    loose = "if state==OR\r\nand n between 1 and 2 and 9>=m>3 and c not in{a,'b'}and d<>x then y=no else yes"
    strict = "IF state = OR AND 1 <= n <= 2 AND 3 < m <= 9 AND c NOT IN (a, b) AND d != x THEN no ELSE yes"
    assert parse_rules(loose) == parse_rules(strict)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "IF a = 1 THEN x\nIF a = 2 THN y",
            "line 2, column 10: Expected AND or THEN, but found 'THN'. Did you mean THEN?",
        ),
        ('IF a = "b THEN x', 'line 1, column 8: This " is never closed'),
        ("IF a = 1 OR b = 2 THEN x", "write two rules"),
        ("IF wind speed > 3 THEN x", "column 9: .* in quotes"),
        ("ELSE x\nIF a = 1 THEN y", "line 2, column 1: No row gets past ELSE"),
        ("FORMAT 3", "Upgrade"),
        ("# nothing", "Expected a rule"),
    ],
)
def test_mistakes_have_a_place_and_a_cure(text, message):
    with pytest.raises(TabscoutError, match=message):
        parse_rules(text)


def steering(tmp_path, text):
    (tmp_path / "expert.rules").write_text(text)
    return read_steering(
        tmp_path / "expert.rules", ["n_rows", "n_classes", "mean_skewness"], ["tree", "knn", "rules"]
    )


def test_every_steering_rule_that_holds_takes_effect(tmp_path):
    expert = steering(
        tmp_path,
        """IF n_rows < 200 THEN prefer rules, knn
        IF n_classes = 2 THEN exclude knn
        IF n_rows > 200 THEN exclude tree
        IF mean_skewness > 1 THEN exclude rules""",
    )
    steered = expert.apply(
        {"n_rows": 150, "n_classes": 2.0, "mean_skewness": "no numbers"}, ["knn", "tree", "rules"]
    )
    assert steered.ranking == ("rules", "tree")
    assert [fired.action for fired in steered.fired] == ["prefer", "exclude"]
    assert steered.undecided == ("IF mean_skewness > 1 THEN exclude rules",)
    with pytest.raises(TabscoutError, match="exclude every model"):
        expert.apply({"n_rows": 150, "n_classes": 2}, ["knn"])


@pytest.mark.parametrize(
    ("text", "nearest"),
    [("IF n_row < 2 THEN prefer knn", "4: .*'n_rows'"), ("IF n_rows < 2 THEN prefer tre", "27: .*'tree'")],
)
def test_steering_mistakes_get_the_nearest_name(tmp_path, text, nearest):
    with pytest.raises(TabscoutError, match=f"line 1, column {nearest}"):
        steering(tmp_path, text)
