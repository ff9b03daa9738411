import json

import polars as pl

import tabscout
from rules.tables import priced
from tabscout.core.plain_data import to_plain
from tabscout.rules.parser import parse_rules
from tabscout.workflows.reporting.redaction import Redaction
from tabscout_tui.views.rules import record_text

RULES = """QUANTITY price
    IF luck < 0 THEN 987654 SPREAD 1 OVER 500
    IF colour CONTAINS (red, secret) AND remark CONTAINS hidden THEN 300
    ELSE 350"""


def test_a_report_gives_no_value_of_a_small_rule_and_no_rare_word():
    is_odd = pl.int_range(pl.len()) < 2
    table = priced(100).with_columns(
        luck=pl.when(is_odd).then(-1).otherwise("luck"),
        colour=pl.when(is_odd).then(pl.lit("secret")).otherwise("colour"),
        price=pl.when(is_odd).then(987_000).otherwise("price"),
        remark=pl.lit("a hidden remark"),
    )
    dataset = tabscout.Dataset(table, target="price", kinds={"remark": "text"})
    report = tabscout.check_rules(dataset, parse_rules(RULES))
    assert report.rules[0].mean == 987_000 and "worse" in [finding.check for finding in report.findings]
    redacted = Redaction(dataset.roles(), 5).rules(report)
    shown = json.dumps(to_plain([redacted.rules, redacted.findings]))
    assert not any(secret in shown for secret in ("987", "654", "secret", "hidden"))
    assert record_text(redacted.rules[0]) == "2 rows, too few to show their figures"
    assert "red" in redacted.rules[1].text and redacted.rules[2] == report.rules[2]
