"""The SQL, run in SQLite, and the Python give exactly the answers that tabscout gives."""

import json
import sqlite3
from contextlib import closing

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tabscout.reading.parsing import Parsing
from tabscout.rules.base import Condition, Limit, Rule, RuleBase
from tabscout.rules.exporting import json_text
from tabscout.rules.parser import read_rules
from tabscout.rules.python import python_text
from tabscout.rules.sql import sql_text
from tabscout.workflows.rules.binding import BoundRules

NAMES = ["it's", 'say "x"', "a`b", "^a$", "select", "row", "raw", "1 2", "é\n--", "label", "*", "{0}", '"""']
LABELS = ["a", "A", "it's", '"', "\\", "x\ny", "'; DROP TABLE t; --", "None", "1", "žluť", "{}"]
NUMBERS = ["-2", "0", "0.1", "0.30000000000000004", "0.3", "7", "1e21"]
DATES = ["1969-12-31", "2024-02-29", "2024-03-03 00:00:01", "2024-12-30 23:59:59"]
# A parsing, the cells that its column may hold, and the values that a rule may name.
COLUMNS = [
    (Parsing("numeric", ("?", "-999")), [*NUMBERS, " 7 ", "-999.0", "?", "n/a", "<5"], NUMBERS),
    (Parsing("numeric", (), ",", ".", "€"), ["1.234,5", "0,1", "7 €", "(2,0)", "2-", "-€2", "x"], NUMBERS),
    (Parsing("categorical", ("NA",), aliases=(("b", "a"),)), [*LABELS, " a ", "b", "NA", "new"], LABELS),
    (Parsing("ordinal", levels=("low", "mid", "top")), ["low", "mid", "top", "odd"], ["low", "mid", "top"]),
    (Parsing("datetime", date_formats=("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d")), [*DATES, "soon"], DATES),
]


@st.composite
def conditions(draw, name, parsing, values):
    part = draw(st.sampled_from([None, "month", "weekday", "hour"])) if parsing.kind == "datetime" else None
    value = st.sampled_from(["0", "1", "4", "7", "12"] if part else values)
    limit = st.builds(Limit, value, st.booleans())
    if parsing.kind != "categorical" and draw(st.booleans()):
        low, high = draw(st.tuples(limit, st.none() | limit) | st.tuples(st.none(), limit))
        return Condition(name, low=low, high=high, or_missing=draw(st.booleans()), part=part)
    listed = tuple(draw(st.lists(value, max_size=2)))
    return Condition(name, listed, draw(st.booleans()), or_missing=draw(st.booleans()), part=part)


@st.composite
def cases(draw):
    columns = dict(zip(draw(st.permutations(NAMES)), COLUMNS, strict=False))
    condition = st.one_of(conditions(name, parsing, values) for name, (parsing, _, values) in columns.items())
    rule = st.builds(Rule, st.lists(condition, min_size=1, max_size=2).map(tuple), st.sampled_from(LABELS))
    rules = draw(st.lists(rule, min_size=1, max_size=5)) + draw(st.sampled_from([[], [Rule((), "rest")]]))
    random = draw(st.randoms(use_true_random=True))
    cells = {name: random.choices([None, "", *texts], k=60) for name, (_, texts, _) in columns.items()}
    return RuleBase(
        tuple(rules), parsings={name: column[0] for name, column in columns.items()}
    ), pl.DataFrame(cells)


def by_sql(base, frame):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in frame.columns)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        rows = [[str(cell) if hasattr(cell, "year") else cell for cell in row] for row in frame.rows()]
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)
        return [row[0] for row in database.execute(f"SELECT {sql_text(base)} FROM t ORDER BY rowid")]


def by_python(base, frame):
    module = {}
    exec(python_text(base), module)
    return [module["predict"](row) for row in frame.rows(named=True)]


@settings(max_examples=100)
@given(cases())
def test_exports_agree_with_tabscout_on_text_and_on_values(case):
    base, cells = case
    bound = BoundRules(base, {name: name for name in cells.columns})
    expected = bound.apply(cells)["prediction"].to_list()
    for frame in (cells, bound.typed(cells)):
        assert by_sql(base, frame) == expected
        assert by_python(base, frame) == expected


def test_the_stored_sample_by_hand(fixtures):
    base = read_rules(fixtures / "stored" / "weather-1.rules")
    rows = [
        ("Sunny", "75,5 %", "calm", "1.1.2024"),
        ("sunny", "75", "gale", "1.1.2024"),
        ("rainy", "?", None, None),
        ("rainy", "10,4", "calm", "24.12.2024"),
        ("rainy", "-999", "calm", "24.12.2024"),
    ]
    cells = pl.DataFrame(rows, ["outlook", "humidity", "wind", "day"], orient="row")
    answers = BoundRules(base, {name: base.file_names.get(name, name) for name in base.columns}).apply(cells)
    assert answers["rule"].to_list() == [1, 4, 2, 3, 4]
    assert by_python(base, cells) == ["no", "yes", "no", "no", "yes"]
    assert json.loads(json_text(base))["rules"][1]["conditions"][1]["values"] == ["strong", "gale"]


def test_a_lone_default():
    base, cells = RuleBase((Rule((), "it's"),)), pl.DataFrame({"x": ["1", "2"]})
    assert by_sql(base, cells) == by_python(base, cells) == ["it's", "it's"]
    assert BoundRules(base, {}).apply(cells)["prediction"].to_list() == ["it's", "it's"]
