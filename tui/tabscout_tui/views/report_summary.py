"""The conclusions that a report opens with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tabscout.core.wording import counted
from tabscout.profiling.findings.finding import Finding, at_least
from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.about import about_view
from tabscout_tui.views.advice import verdict_view
from tabscout_tui.views.blocks import Block, Line, View
from tabscout_tui.views.caveats import listed, unanswered
from tabscout_tui.views.comparison import beats_baseline, verdict
from tabscout_tui.views.findings import SIGNS, findings_view
from tabscout_tui.views.flags import with_flags
from tabscout_tui.views.page_blocks import HeadlineTiles, LabelledLine, NumberedList
from tabscout_tui.views.profile import reading_view
from tabscout_tui.views.rules import record_text, scored_on
from tabscout_tui.views.scores import holds_for, score_cell

if TYPE_CHECKING:
    from tabscout.rules.checking import RuleFigures
    from tabscout.workflows.reporting.report import Report
    from tabscout.workflows.rules.rules import RuleReport

MAX_FINDINGS = 8
MAX_RULES = 6
SEVERITY_BY_SIGN = {sign: severity for severity, sign in SIGNS.items()}


def summary_view(report: Report) -> View:
    parts = {
        "What the table is": _table(report),
        "What is wrong with it": _faults(report),
        "Which model to use, and what to expect": list(_model(report)),
        "The rules": _rules(report.rules) if report.rules else (),
    }
    sections = ((Line(title, "heading"), *blocks, Line()) for title, blocks in parts.items() if blocks)
    return [block for section in sections for block in section][:-1]


def headline_tiles(report: Report) -> HeadlineTiles:
    about, severe = report.about, Counter(f.severity for f in at_least(report.profile.findings, "warning"))
    tiles = [
        ("Table", counted(about.rows, "row"), counted(len(report.profile.columns), "column")),
        (
            "Findings",
            f"{severe.total():,}" if severe else "none found",
            ", ".join(counted(n, severity) for severity, n in severe.items()),
        ),
    ]
    if (race := report.comparison) and race.best:
        tied = sum(result.status == "tied" for result in race.results)
        place = f"tied with {counted(tied, 'other')}" if tied else f"best of {len(race.results)}"
        place = place if race.state == "finished" else "best when the race was stopped"
        metric = METRICS[race.metric]
        against = f"{metric.label}{holds_for(race.about)}, against {metric.format(race.baseline)}"
        against += f" by {metric.baseline_phrase}"
        against += f", if {listed(doubted)} can be used" if (doubted := unanswered(race)) else ""
        tiles += [
            ("Model", race.best, place),
            ("Score", score_cell(race.metric, race.results[0].score).text, against),
        ]
    names, *rows = zip(*tiles, strict=True)
    return HeadlineTiles(names, rows)


def flagged(findings: Sequence[Finding]) -> Iterator[Line]:
    """A reader who has not seen the app needs a word where it has a sign."""
    for line in findings_view(findings)[1:]:
        assert isinstance(line, Line)
        sign, _, message = with_flags(line.text).partition(" ")
        yield LabelledLine(f"{SEVERITY_BY_SIGN[sign]}: {message}", line.tone) if sign else line


def has_more_findings(report: Report) -> bool:
    """Whether there are any that the conclusions leave out."""
    findings = report.profile.findings
    return len(findings) > min(MAX_FINDINGS, len(at_least(findings, "warning")))


def _table(report: Report) -> View:
    about, columns = report.about, report.profile.columns
    unused = {out.column for out in about.left_out}  # With those that give the groups or the time.
    kinds = Counter(c.kind for c in columns if c.role == "feature" and c.name not in unused)
    used = ", ".join(f"{n:,} {kind}" for kind, n in kinds.most_common())
    missing = sum(column.missing for column in columns) / max(1, about.rows * len(columns))
    what = (
        "a quantity, so the task is regression"
        if about.task == "regression"
        else f"with {about.classes:,} class{'' if about.classes == 1 else 'es'}"
    )
    task = (
        f"The target is {about.target} ({about.target_reason}), {what}. "
        f"Columns to predict it from: {used or 'none'}."
    )
    sentences = [
        f"{counted(about.rows, 'row')} and {counted(len(columns), 'column')}.",
        f"It has no target. Columns in use: {used or 'none'}." if about.target is None else task,
    ]
    if missing > 0:
        sentences.append(
            f"Missing cells: {missing:.1%}." if missing >= 0.001 else "Hardly a cell is missing."
        )
    notes = (Line(line.text, "dim") for line in about_view(about)[1:] if isinstance(line, Line))
    return [Line(" ".join(sentences)), *notes]


def _faults(report: Report) -> View:
    severe = at_least(report.profile.findings, "warning")
    lines = list(flagged(severe))
    if report.comparison and (doubted := unanswered(report.comparison)):
        lines.insert(
            0, Line(f"The score is in doubt: it holds only if {listed(doubted)} can be used.", "warning")
        )
    if (validation := report.about.validation) and validation.kind != "random" and not validation.given:
        text = f"The rows are not independent, so the scores here are taken on {validation.holds_for}."
        lines.insert(0, Line(text, "warning"))
    more = f"Findings in all: {len(report.profile.findings):,}. The report lists them with the columns."
    return [
        *(lines[:MAX_FINDINGS] or [Line("No check gave an error or a warning.")]),
        *reading_view(report.profile),
        *([Line(more, "dim")] if has_more_findings(report) else []),
    ]


def _model(report: Report) -> Iterator[Block]:
    yield from (Line(problem, "warning") for problem in report.problems)
    advice, race, rules = report.advice, report.comparison, report.rules
    if race is None or race.best is None or (score := race.results[0].score) is None:
        yield from verdict(race) if race else ()
        yield from verdict_view(advice) if advice else ()
        return
    error, metric = race.results[0].standard_error or 0, METRICS[race.metric]
    if is_clear := beats_baseline(race):
        expected = f"{metric.format(score)} {metric.label}"
        doubt = f" (standard error {metric.format_difference(error)}{metric.difference_unit})"
        advice_text = (
            f"Use {race.best}. Expect about {expected}{doubt if error else ''}{holds_for(race.about)}"
        )
        if doubted := unanswered(race):
            yield Line(f"{advice_text}, but only with {listed(doubted)}.")
        else:
            yield Line(f"{advice_text}.", "good")
    yield from (line for line in verdict(race) if isinstance(line, Line) and line.tone != "dim")
    rules_keep_up = rules and rules.held_out and metric.gain(rules.score, score) >= -error
    if is_clear and race.best != "rules" and rules_keep_up:
        yield Line("The rules below do about as well, and a person can read them.")


def _rules(rules: RuleReport) -> View:
    where = scored_on(rules, " on this table, which they may have been made from")
    metric, more = METRICS[rules.metric], len(rules.rules) - MAX_RULES
    score = f"{metric.format(rules.score)} {metric.label}{where}"
    return [
        Line(f"The first rule that fits a row gives its prediction. Together they score {score}."),
        Line("Each rule's own record counts this table's rows.", "dim"),
        numbered_rules(rules.rules[:MAX_RULES]),
        *([Line(f"and {more:,} more, which the report lists after the race.", "dim")] if more > 0 else []),
    ]


def numbered_rules(rules: Sequence[RuleFigures]) -> NumberedList:
    return NumberedList(("#", "rule", "record"), [(str(r.number), r.text, record_text(r)) for r in rules])
