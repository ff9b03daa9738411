"""The SQL, run in SQLite, DuckDB and PostgreSQL, and the Python give the answers that tabscout gives."""

import json
import sqlite3
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tabscout
from rules.databases import in_duckdb, in_sqlite, postgresql
from tabscout.core.errors import TabscoutError
from tabscout.reading.labels import default_aliases
from tabscout.reading.parsing import Parsing, parse
from tabscout.rules.applying import apply_rules, compared_values
from tabscout.rules.exporting import json_text
from tabscout.rules.parser import parse_rules, read_rules
from tabscout.rules.python import python_text
from tabscout.rules.rule_base import Condition, IntervalLimit, Rule, RuleBase, SpreadRecord
from tabscout.rules.sql import sql_text, sql_values
from tabscout.rules.typed_conditions import quantity_text
from tabscout.rules.words import plain_words

SQL_TYPES = {
    pl.String: "TEXT",
    pl.Float64: "DOUBLE PRECISION",
    pl.Int64: "BIGINT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
}
JUNK = [
    "-",
    ".",
    "e",
    "1e",
    "--1",
    "1-2",
    "1..2",
    "()",
    "(x)",
    "%",
    "nan",
    "1:",
    "99:99",
    "2024-13-45",
    "9" * 30 + "x",
]
NAMES = [
    "it's",
    'say "x"',
    "a`b",
    "^a$",
    "select",
    "spaces",
    "$ */",
    "1 2",
    "é\n--",
    "label",
    "*",
    "{0}",
    '"""',
]
LABELS = ["a", "A", "it's", '"', "\\", "x\ny", "'; DROP TABLE t; --", "$_text", "1", "žluť", "{}"]
NUMBERS = ["-2", "0", "0.1", "0.30000000000000004", "0.3", "7", "1e21"]
DATES = ["1969-12-31", "2024-02-29", "2024-03-03 00:00:01", "2024-12-30 23:59:59"]
# A parsing, the cells that its column may hold, and the values that a rule may name.
COLUMNS = [
    (
        Parsing("numeric", ("?", "-999")),
        [*NUMBERS, " 7 ", "-999.0", "?", "n/a", "<5", "(3)", "4-", "−1", "1e999", "-inf", "1E-999", ".5"],
        NUMBERS,
    ),
    (
        Parsing("numeric", (), ",", ".", "€"),
        ["1.234,5", "0,1", "7 €", "(2,0)", "2-", "-€2", "1.5", " 1.234", "9€11"],
        NUMBERS,
    ),
    (Parsing("categorical", ("NA",), aliases=(("b", "a"),)), [*LABELS, " a ", "b", "NA", "new"], LABELS),
    (Parsing("ordinal", levels=("low", "mid", "top")), ["low", "mid", "top", "odd"], ["low", "mid", "top"]),
    (Parsing("datetime", date_formats=("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d")), [*DATES, "soon"], DATES),
    (
        Parsing("numeric", (), ".", ",", "$", negative="DR"),
        ["$1,200.50 DR", "7 CR", "2dr.", "1,23,456", "1,5"],
        NUMBERS,
    ),
    (Parsing("numeric", unit="time"), ["0:00", "00:00:07", "9:30", "23:59:59.5", "25:00", "7"], NUMBERS),
    (Parsing("numeric", unit="duration"), ["0:07", "100:00:01", "1:17:45.25", "0", "1:61"], NUMBERS),
    (
        Parsing("datetime", date_formats=("%m/%d/%y %I:%M %p", "%m/%d/%y"), first_year=1940),
        ["2/29/24", "2/29/23", "12/31/69", "03/3/24 12:01 AM", "12/30/24 1:59 pm", "1/1/39", "13/1/24"],
        DATES,
    ),
    (
        Parsing("datetime", date_formats=("%Y-%m-%dT%H:%M:%S%.f%#z",), zones=("+01:00", "+02:00")),
        [
            "2024-02-29T00:00:00+01",
            "2024-06-30T23:30:00.25+0200",
            "2024-12-31T23:30:00Z",
            "2024-01-01T01:00:00+05:30",
        ],
        DATES,
    ),
]


@st.composite
def conditions(draw, name, parsing, values):
    part = draw(st.sampled_from([None, "month", "weekday", "hour"])) if parsing.kind == "datetime" else None
    value = st.sampled_from(["0", "1", "4", "7", "12"] if part else values)
    limit = st.builds(IntervalLimit, value, st.booleans())
    if parsing.kind != "categorical" and draw(st.booleans()):
        low, high = draw(st.tuples(limit, st.none() | limit) | st.tuples(st.none(), limit))
        return Condition(name, low=low, high=high, or_missing=draw(st.booleans()), part=part)
    listed = tuple(draw(st.lists(value, max_size=2)))
    return Condition(name, listed, draw(st.booleans()), or_missing=draw(st.booleans()), part=part)


@st.composite
def cases(draw):
    columns = dict(zip(draw(st.permutations(NAMES)), COLUMNS, strict=False))
    condition = st.one_of(conditions(name, parsing, values) for name, (parsing, _, values) in columns.items())
    is_quantity = draw(st.booleans())
    rule = st.builds(
        Rule,
        st.lists(condition, min_size=1, max_size=2).map(tuple),
        st.sampled_from(NUMBERS if is_quantity else LABELS),
        spread=st.just(SpreadRecord(1.5, 9) if is_quantity else None),
    )
    rules = draw(st.lists(rule, min_size=1, max_size=5)) + draw(st.sampled_from([[], [Rule((), "12.7")]]))
    random = draw(st.randoms(use_true_random=True))
    cells = {name: random.choices([None, "", *texts], k=60) for name, (_, texts, _) in columns.items()}
    parsings = {name: column[0] for name, column in columns.items()}
    return RuleBase(tuple(rules), parsings=parsings, is_quantity=is_quantity), pl.DataFrame(cells)


def by_python(source, frame):
    module = {}
    exec(source, module)
    return [module["predict"](row) for row in frame.rows(named=True)]


@pytest.fixture(scope="module", params=["python", "sqlite", "duckdb", "postgresql"])
def exported(request):
    """A function that exports rules, and runs them on a frame whose columns keep their types."""

    def runner(database):
        def run(base, frame):
            types = {name: SQL_TYPES[dtype.base_type()] for name, dtype in frame.schema.items()}
            return database(sql_text(base), types, frame.rows())

        return run

    if request.param == "python":
        yield lambda base, frame: by_python(python_text(base), frame)
    elif request.param == "postgresql":
        with postgresql() as database:
            yield runner(database)
    else:
        yield runner({"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param])


def predicted(base, cells):
    return apply_rules(base, parse(cells, base.parsings))["prediction"].to_list()


def presets(parsing, limits):
    """Rules that tell every limit from the next, so that a cell which is misread gets another class."""
    rules = [Rule((Condition("x", high=IntervalLimit(limit, True)),), limit) for limit in limits]
    return RuleBase((*rules, Rule((Condition("x"),), "missing"), Rule((), "more")), parsings={"x": parsing})


@settings(max_examples=8)
@given(cases())
def test_exports_agree_with_tabscout_on_text_and_on_values(exported, case):
    base, cells = case
    for frame in (cells, parse(cells, base.parsings)):
        assert exported(base, frame) == predicted(base, cells)


PIECES = [
    *"aA%_\\'\"$.*[(^|<>+#-, \n\r\xa0",
    "Žluť",
    "ŽLUŤ",
    "ς",
    "Σ",
    "İ",
    "ı",
    "K",
    "ß",
    "好",
    "吃",
    "ไท",
    "😀",
    "\u0301",
]
phrases = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join).filter(plain_words)


@settings(max_examples=8)
@given(
    st.lists(
        st.tuples(st.lists(phrases, min_size=1, max_size=2), st.booleans(), st.booleans()),
        min_size=1,
        max_size=3,
    ),
    st.randoms(use_true_random=True),
)
def test_exports_find_the_same_words(exported, sought, random):
    conditions = [
        Condition("x", tuple(words), negated, or_missing=missing, contains=True)
        for words, negated, missing in sought
    ]
    # A rule for every subset of the conditions, the largest first, so that the answer tells which hold.
    subsets = [subset for size in (3, 2, 1) for subset in combinations(conditions, size)]
    base = RuleBase(
        tuple(Rule(subset, str(at)) for at, subset in enumerate(subsets)), parsings={"x": Parsing("text")}
    )
    named = [case(word) for words, *_ in sought for word in words for case in (str, str.upper, str.lower)]
    texts = [
        "".join(random.choices([*PIECES, *named * 5, *" " * 10], k=random.randint(1, 4))) for _ in range(150)
    ]
    cells = pl.DataFrame({"x": [None, "", *named, *texts]})
    assert exported(base, cells) == predicted(base, cells)


def test_values_are_exported_as_the_same_numbers(exported):
    rules = [
        Rule((Condition("x", (str(at),)),), value) for at, value in enumerate([*NUMBERS, "1e-9", "181000.7"])
    ]
    base = RuleBase(tuple(rules), parsings={"x": Parsing("numeric")}, is_quantity=True)
    expected = [float(rule.label) for rule in rules]
    assert exported(base, pl.DataFrame({"x": range(len(rules) + 1)})) == [*expected, None]
    assert exported(RuleBase((Rule((), "2.5"),), is_quantity=True), pl.DataFrame({"x": [1]})) == [2.5]
    assert [rule["value"] for rule in json.loads(json_text(base))["rules"]] == expected


@pytest.mark.parametrize(("parsing", "texts", "values"), COLUMNS)
def test_every_cell_is_read_as_tabscout_reads_it(exported, parsing, texts, values):
    cells = pl.DataFrame({"x": [None, "", *texts, *JUNK]})
    read = compared_values(parse(cells, {"x": parsing}), "x", None).drop_nulls().unique().sort()
    if parsing.holds_labels:
        base = RuleBase(tuple(Rule((Condition("x", (v,)),), v) for v in read), parsings={"x": parsing})
    else:
        finite = [value for value in read if abs(value) < 1e250]
        base = presets(parsing, [quantity_text(value, parsing.kind == "datetime") for value in finite])
    assert exported(base, cells) == predicted(base, cells)


@given(
    st.lists(st.text("0123456789.,e-+() ", max_size=7), min_size=50, max_size=50),
    st.sampled_from(COLUMNS[:2]),
)
def test_the_sql_takes_for_a_number_just_what_tabscout_does(cells, column):
    ours = parse(pl.DataFrame({"x": cells}, {"x": str}), {"x": column[0]})["x"].clip(-1e308, 1e308)
    assert sql_values(cells, column[0]) == pytest.approx(ours.to_list())


@given(st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1), st.integers(-12 * 60, 14 * 60))
def test_the_sql_counts_seconds_as_python_does(moments, minutes):
    moments = [
        moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=minutes))) for moment in moments
    ]
    seconds = sql_values(list(map(str, moments)), Parsing("datetime", zones=("+00:00",)))
    assert seconds == [moment.timestamp() for moment in moments]


def test_natural_types(exported):
    answer = Parsing(aliases=tuple(default_aliases({"yes": 2, "no": 1}).items()))
    base = parse_rules(
        "IF flag = yes THEN a IF count > 2 THEN b IF single <= 0.3 THEN c IF day > 2024-01-01 THEN d"
    )
    parsings = {
        "flag": answer,
        "count": Parsing("numeric", decimal=",", thousands="."),
        "single": Parsing("numeric"),
        "day": Parsing("datetime", date_formats=("%d.%m.%Y",)),
    }
    frame = pl.DataFrame(
        {
            "flag": [True, False, False, None, False],
            "count": [1, 3, None, 2, 2],
            "single": [0.0, 0.0, 0.3, 0.4, None],
            "day": [None, None, None, date(2024, 1, 2), date(2024, 1, 1)],
        }
    )
    assert exported(replace(base, parsings=parsings), frame) == ["a", "b", "c", "d", None]


@pytest.mark.parametrize("name", ["brackets", "dates", "zones"])
def test_learned_rules_give_what_predict_gives(exported, name, fixtures, tmp_path):
    table = fixtures / "cases" / "applying" / f"export_{name}.csv"
    base = tabscout.learn_rules(table, tmp_path / "a.rules", method="single", folds=2, jobs=1).base
    for ending in ("sql", "py"):
        tabscout.check_rules(table, tmp_path / "a.rules", tmp_path / f"a.{ending}")
    tabscout.predict(tmp_path / "a.rules", table, tmp_path / "out.csv")
    expected = pl.read_csv(tmp_path / "out.csv")["prediction"].to_list()
    assert len(set(expected)) == 2
    assert exported(base, pl.read_csv(table, infer_schema=False)) == expected


@pytest.mark.parametrize("letters", ["tf", "TF"])
def test_rules_from_a_text_export_run_on_the_boolean_column(exported, letters):
    parsing = Parsing(aliases=tuple(default_aliases(dict.fromkeys(letters, 5)).items()))
    base = replace(parse_rules(f"IF x = {letters[0]} THEN a ELSE b"), parsings={"x": parsing})
    assert exported(base, pl.DataFrame({"x": [True, False]})) == ["a", "b"]


def test_single_precision_is_refused_only_where_a_cell_is_on_a_threshold(tmp_path):
    frame = pl.DataFrame({"x": pl.Series([0.1, 0.3] * 10, dtype=pl.Float32), "y": ["a", "b"] * 10})
    for ending in ("sql", "py"):
        tabscout.check_rules(
            frame, parse_rules("CLASS y IF x <= 0.2 THEN a ELSE b"), tmp_path / f"a.{ending}"
        )
    assert by_python((tmp_path / "a.py").read_text(), frame) == frame["y"].to_list()
    with pytest.raises(TabscoutError, match="would not read"):
        tabscout.check_rules(frame, parse_rules("CLASS y IF x <= 0.1 THEN a ELSE b"), tmp_path / "b.py")


def test_typed_times_in_utc_can_be_exported(tmp_path):
    times = [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (3, 15)]
    frame = pl.DataFrame({"x": times * 10, "y": ["a", "b"] * 10})
    tabscout.check_rules(frame, parse_rules("CLASS y IF hour(x) < 12 THEN a ELSE b"), tmp_path / "a.sql")
    elsewhere = [[time.astimezone(timezone(timedelta(hours=10)))] for time in times]
    assert in_duckdb((tmp_path / "a.sql").read_text(), {"x": "TEXT"}, elsewhere) == ["a", "b"]


@pytest.mark.parametrize(
    ("cells", "rule", "cause"),
    [
        (["1 Mar 2024", "2 Apr 2024"], "x < 2024-03-15", "cannot express %b in dates"),
        (["1h 5m", "2h 10m"], "x < 4000", "would not read '1h 5m'"),
        (["12", "１５"], "x < 13", "would not read '１５'"),
    ],
)
def test_what_sql_cannot_read_is_refused_and_python_reads_it(cells, rule, cause, tmp_path):
    frame = pl.DataFrame({"x": cells * 10, "y": ["a", "b"] * 10})
    frame.write_csv(tmp_path / "t.csv")
    base = parse_rules(f"CLASS y IF {rule} THEN a ELSE b")
    with pytest.raises(TabscoutError, match=f"{cause}.* 'x'.*ignore="):
        tabscout.check_rules(tmp_path / "t.csv", base, tmp_path / "a.sql")
    assert not (tmp_path / "a.sql").exists()
    tabscout.check_rules(tmp_path / "t.csv", base, tmp_path / "a.py")
    assert by_python((tmp_path / "a.py").read_text(), frame) == frame["y"].to_list()


def test_sqlite_does_not_take_an_absent_column_for_text():
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        in_sqlite(sql_text(presets(Parsing("numeric"), ["1"])), {"y": "TEXT"}, [["1"]])


def test_the_stored_sample_by_hand(exported, fixtures):
    base = read_rules(fixtures / "stored" / "weather-1.rules")
    rows = [
        ("Sunny", "75,5 %", "calm", "1.1.2024"),
        ("sunny", "75", "gale", "1.1.2024"),
        ("rainy", "?", None, None),
        ("rainy", "10,4", "calm", "24.12.2024"),
        ("rainy", "-999", "calm", "24.12.2024"),
    ]
    cells = pl.DataFrame(rows, ["outlook", "humidity", "wind", "day"], orient="row")
    assert exported(base, cells) == ["no", "yes", "no", "no", "yes"]
    assert json.loads(json_text(base))["rules"][1]["conditions"][1]["values"] == ["strong", "gale"]


def test_a_lone_default(exported):
    base, cells = RuleBase((Rule((), "it's"),)), pl.DataFrame({"x": ["1", "2"]})
    assert exported(base, cells) == ["it's", "it's"]
