import numpy as np
import polars as pl

import tabscout
from rules.databases import in_sqlite
from rules.tables import saved
from tabscout import Workbench, check_rules, learn_rules
from tabscout.rules.parser import parse_rules
from tabscout.rules.settings import RuleOptions

QUICK = {"folds": 2, "jobs": 1, "validation": "random"}
FILLERS = [
    f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "po") for second in ("ran", "tel", "vik", "zum")
]
GENRES = ["Drama", "Science Fiction", "Comedy", "Horror", "C++", "C", "Western", "Music"]


def reviews(rows=400, seed=0):
    """A review is `bad` if it says broken, or 坏了, in any case and among any signs."""
    random = np.random.default_rng(seed)
    key = random.choice(["BROKEN!", "(broken)", "它坏了啊", "它好了啊", "unbroken", "fine"], rows)
    texts = [" ".join(random.permutation([word, *random.choice(FILLERS, 8)])) for word in key]
    verdicts = np.where(np.isin(key, ["BROKEN!", "(broken)", "它坏了啊"]), "bad", "good")
    return pl.DataFrame({"review": texts, "luck": random.random(rows).round(2), "verdict": verdicts})


def test_words_are_learned_written_checked_and_exported(tmp_path):
    report = learn_rules(saved(tmp_path, reviews()), tmp_path / "a.rules", **QUICK)
    assert report.score == 1 and all(condition.contains for condition in report.base.conditions)
    new = reviews(seed=1)
    assert check_rules(new, tmp_path / "a.rules", tmp_path / "a.sql").score == 1
    assert tabscout.load_model(tmp_path / "a.rules").predict(new).tolist() == new["verdict"].to_list()
    given = in_sqlite((tmp_path / "a.sql").read_text(), {"review": "TEXT"}, new.select("review").rows())
    assert given == new["verdict"].to_list()


def test_the_items_of_a_list_give_values():
    random = np.random.default_rng(0)
    lists = [random.choice(GENRES, random.integers(1, 4), replace=False) for _ in range(400)]
    prices = [
        10 + 50 * ("Science Fiction" in items) + 20 * ("C" in items) + random.random() for items in lists
    ]
    report = learn_rules(pl.DataFrame({"genres": map("|".join, lists), "price": prices}), **QUICK)
    assert report.score > 0.99
    assert {condition.values for condition in report.base.conditions} == {("Science Fiction",), ("C",)}


def test_many_amounts_make_no_long_set_of_labels():
    minutes = np.random.default_rng(0).integers(60, 160, 400)
    table = pl.DataFrame(
        {
            "length": [f"{n} min" for n in minutes],
            "is_long": minutes > 130,
            "price": minutes / 7 + np.arange(400) % 9,
        }
    )
    assert {
        condition.column for condition in learn_rules(table, target="price", **QUICK).base.conditions
    } == {"is_long"}


def test_neither_a_rare_word_nor_the_length_of_a_text_is_used():
    table = reviews().with_row_index("row")
    is_long, has_secret = pl.col("review").str.len_chars() > 54, pl.col("row") < 9
    table = table.select(
        review=pl.when(has_secret).then(pl.col("review") + " secret").otherwise("review"),
        size=1000 * has_secret + 50 * is_long + pl.col("luck"),
    )
    conditions = learn_rules(table, detail=7, keep=["review"], **QUICK).base.conditions
    assert conditions and all(
        condition.contains and condition.values != ("secret",) for condition in conditions
    )


def test_reserved_rows_do_not_choose_the_words():
    table = reviews().with_columns(when=pl.int_range(pl.len()).cast(pl.Float64))
    late = pl.when(pl.col("review").str.contains("karan")).then(pl.lit("bad")).otherwise(pl.lit("good"))
    spoiled = table.with_columns(verdict=pl.when(pl.col("when") >= 320).then(late).otherwise("verdict"))
    learners = [Workbench(t, time="when", target="verdict", jobs=1).learner for t in (table, spoiled)]
    early, every = (
        [each.inputs.of(rows)[1] for each in learners] for rows in (np.arange(320), np.arange(320, 400))
    )
    assert early[0] == early[1] and ("review", "word:broken") in early[0].sources
    assert ("review", "word:karan") in set(every[1].sources) - set(early[1].sources)


def test_a_typed_word_is_checked_and_corrected():
    bench = Workbench(reviews(), jobs=1, validation="random")
    base = bench.written(
        bench.learn(RuleOptions(max_rules=1)), 0, "IF review contains brokn THEN bad", replacing=False
    )
    assert "No cell of review holds 'brokn'" in bench.review(base).figures.findings[0].message
    faulty = parse_rules("IF review CONTAINS 坏了 THEN bad ELSE good")
    correction, mended = next(iter(bench.corrections(faulty).items()))
    assert "review CONTAINS broken" in correction.description and bench.review(mended).reserved_score == 1


def test_a_recipe_gives_rules_for_a_quantity_its_intervals_and_keeps_the_words(tmp_path):
    table = reviews().select("review", "luck", score=10 * (pl.col("verdict") == "good") + 9 * pl.col("luck"))
    tabscout.prepare(saved(tmp_path, table), tmp_path / "out.csv", steps=["discretize width=2"])
    base = learn_rules(tmp_path / "table.csv", recipe=tmp_path / "out.recipe", **QUICK).base
    cuts = [float(limit.value) for condition in base.conditions for limit in condition.limits]
    assert cuts and all(0.48 < cut < 0.52 for cut in cuts)
    assert "broken" in base.searched_words["review"]
