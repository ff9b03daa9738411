import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import tabscout
from rules.tables import priced, saved, write
from tabscout import Workbench, check_rules, learn_rules
from tabscout.core.errors import TabscoutError
from tabscout.rules.parser import parse_rules, read_rules
from tabscout.rules.scoring import rule_counter, score_rules
from tabscout_tui.commands.main import cli

TRUE_RULES = """QUANTITY price
    IF (income < 500 OR MISSING) THEN 900 IF colour IN (red, teal) AND age > 40 THEN 400 ELSE 100"""
QUICK = {"folds": 2, "jobs": 1, "validation": "random"}
REFERENCES = {"r2": r2_score, "rmse": root_mean_squared_error, "mae": mean_absolute_error}


def run(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)


def test_values_are_learned_written_checked_and_applied(tmp_path):
    table, output = saved(tmp_path, priced()), tmp_path / "price.rules"
    learned = json.loads(run("rules", table, "-o", output, "--folds", 2, "--json").stdout)
    assert (learned["task"], learned["metric"], learned["accuracy"]) == ("regression", "r2", None)
    assert learned["score"] > 0.95 and learned["errors"]["rmse"] < learned["errors"]["baseline_rmse"] / 4
    assert sorted({round(rule["value"], -1) for rule in learned["rules"]}) == [100, 400, 900]
    assert [rule.spread.spread for rule in read_rules(output).rules] == pytest.approx(
        [5] * len(learned["rules"]), 0.25
    )
    assert json.loads(run("rules", table, "--check", output, "--json").stdout)["rules"] == learned["rules"]
    assert "spread" in run("rules", table, "--check", output).stdout

    new = priced(seed=1)
    checked, values = check_rules(new, output), tabscout.load_model(output).predict(new.drop("price"))
    assert checked.score == pytest.approx(r2_score(new["price"], values)) and checked.score > 0.95
    applied = tabscout.predict(output, new, rule=True)
    assert applied.score == pytest.approx(checked.score)
    spreads = [rule.spread.spread for rule in read_rules(output).rules]
    assert applied.to_frame()["spread"].to_list() == [spreads[at - 1] for at in applied.to_frame()["rule"]]


@pytest.mark.parametrize("metric", REFERENCES)
def test_scores_and_figures_are_right_in_batches_far_from_zero_and_without_a_default(metric):
    random = np.random.default_rng(0)
    x, y = random.random(500), 1e9 + random.exponential(10, 500)
    frame = pl.DataFrame({"x": x, "y": y})
    rules = "QUANTITY y IF x < 0.3 THEN 1000000005 IF x < 0.8 THEN 1000000012 COLUMN x numeric"
    counters = [rule_counter(parse_rules(rules)) for _ in range(2)]
    counters[0].add(frame[:100]).add(frame[100:300])
    counters[1].add(frame[300:])
    given = np.select([x < 0.3, x < 0.8], [1e9 + 5, 1e9 + 12], y.mean())
    assert score_rules(counters, metric) == pytest.approx(REFERENCES[metric](y, given), rel=1e-5)

    report = check_rules(frame, parse_rules(rules), metric=metric)
    assert report.baseline == pytest.approx(REFERENCES[metric](y, np.full(500, y.mean())), abs=1e-5)
    first, own = report.rules[0], y[x < 0.3] - 1e9
    assert first.spread == pytest.approx(np.sqrt(((own - 5) ** 2).mean()))
    assert np.subtract(first.interval, 1e9) == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())
    assert report.default_rows == (x >= 0.8).sum()


def test_the_score_is_held_out_and_the_median_serves_the_absolute_error():
    random = np.random.default_rng(0)
    noise = priced(300).with_columns(price=random.lognormal(0, 1, 300))
    report = learn_rules(noise, detail=7, **QUICK)
    assert report.score < 0 < report.table_score
    [default] = learn_rules(noise, max_rules=1, metric="mae", **QUICK).rules
    assert default.value == pytest.approx(noise["price"].median(), abs=0.01)


def test_pinned_values_stay_first_and_the_curve_grows():
    table = priced(300).with_columns(pl.col("price") + 10 * pl.col("age"))
    report = learn_rules(table, pin=parse_rules("IF luck > 0.9 THEN 700"), curve=True, method="tree", **QUICK)
    assert (
        [rule.text for rule in report.rules if rule.pinned]
        == [report.rules[0].text]
        == ["IF luck > 0.9 THEN 700"]
    )
    assert report.curve[0].rules < report.curve[4].rules < report.curve[-1].rules


def test_a_rule_whose_spread_has_grown_is_named():
    base = check_rules(priced(), parse_rules(TRUE_RULES)).base
    raised = priced(seed=2).with_columns(price=pl.col("price") + 20 * (pl.col("price") > 800))
    for table, worse in ((priced(seed=1), []), (raised, [1])):
        assert [f.rule for f in check_rules(table, base).findings if f.check == "worse"] == worse


@pytest.mark.parametrize("metric", ["r2", "mae"])
@pytest.mark.parametrize(
    ("wrong", "right", "proposal"),
    [
        ("age > 55", "age > 40", "Change age > 55 to age > 40"),
        ("age > 40 AND luck < 0.5", "age > 40", "Drop luck < 0.5"),
        ("ELSE 150", "ELSE 100", "Give "),
        ("", "IF colour IN (red, teal) AND age > 40 THEN 400", "Insert IF"),
    ],
)
def test_the_best_correction_mends_a_planted_fault(wrong, right, proposal, metric):
    bench = Workbench(priced(), metric=metric, validation="random")
    faulty, true = (
        bench.review(parse_rules(text)) for text in (TRUE_RULES.replace(right, wrong), TRUE_RULES)
    )
    correction, mended = next(iter(bench.corrections(faulty.base).items()))
    assert correction.description.startswith(proposal)
    assert bench.review(mended).reserved_score == pytest.approx(true.reserved_score, rel=0.03)
    assert not bench.corrections(true.base)


def test_numbered_classes_stay_classes_unless_the_rules_or_the_task_say_otherwise(tmp_path):
    table = saved(tmp_path, priced().with_columns(pl.col("price").round().cast(pl.Int64)))
    bare = TRUE_RULES.removeprefix("QUANTITY price")
    old = write(tmp_path, "old.rules", f"FORMAT 1 CLASS price {bare} WAS 3 OF 4 COLUMN price categorical")
    for rules in (old, parse_rules(bare)):
        report = check_rules(table, rules)
        assert report.task == "classification" and 0 < report.accuracy < 0.2
        assert "QUANTITY price" in report.notes[-1]
    assert tabscout.load_model(old).classes == ("100", "400", "900")
    assert check_rules(table, parse_rules(bare), task="regression").score > 0.99
    with pytest.raises(TabscoutError, match=r"give classes, but the task is regression.*QUANTITY"):
        learn_rules(table, pin=old)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("QUANTITY price ELSE high", "column 21: price is a quantity. Write a number, not 'high'"),
        ("QUANTITY price ELSE 1 WAS 1 OF 2", "WAS goes with a CLASS"),
        ("CLASS price ELSE 1 SPREAD 1 OVER 2", "WAS goes with a CLASS"),
        ("QUANTITY price ELSE 1 SPREAD nan OVER 2", "SPREAD takes a number"),
        ("QUANTITY price ELSE 1 COLUMN price categorical", "must be numeric"),
        ("QUANTITY colour ELSE 1", "No row of .* has a number in 'colour'"),
    ],
)
def test_mistakes_in_rules_for_a_quantity(text, message):
    with pytest.raises(TabscoutError, match=message):
        check_rules(priced(60), parse_rules(text))
