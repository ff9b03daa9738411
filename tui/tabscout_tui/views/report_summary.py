"""The conclusions that a report opens with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from tabscout.core.wording import counted
from tabscout.profiling.findings.finding import Finding, at_least
from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.about import about_view
from tabscout_tui.views.advice import verdict_view
from tabscout_tui.views.blocks import Block, Line, View
from tabscout_tui.views.caveats import answer_options, caveat_lines, listed, unanswered
from tabscout_tui.views.comparison import verdict
from tabscout_tui.views.findings import SIGNS, findings_view
from tabscout_tui.views.flags import without_hints
from tabscout_tui.views.model_details import segment_sentence
from tabscout_tui.views.page_blocks import HeadlineTiles, LabelledLine, NumberedList
from tabscout_tui.views.profile import reading_view
from tabscout_tui.views.report_model import drivers, how_well, rules_lead, what_to_do
from tabscout_tui.views.rules import record_text, scored_on
from tabscout_tui.views.scores import holds_for, score_cell

if TYPE_CHECKING:
    from tabscout.rules.checking import RuleFigures
    from tabscout.workflows.comparing.results import Comparison
    from tabscout.workflows.reporting.report import Report
    from tabscout.workflows.rules.rules import RuleReport

MAX_FINDINGS = 8
SEVERITY_BY_SIGN = {sign: severity for severity, sign in SIGNS.items()}


def summary_view(report: Report) -> View:
    race = report.comparison if report.comparison and report.comparison.best else None
    parts = {
        "What can be predicted, and how well": [*_problems(report), *(how_well(race) if race else ())],
        "What drives it": list(drivers(race.details)) if race and race.details else (),
        "What to do": list(what_to_do(report, race)) if race else (),
        "What could make this wrong" if race else "What is wrong with the table": _faults(report),
        "What the table is": _table(report),
    }
    sections = ((Line(title, "heading"), *blocks, Line()) for title, blocks in parts.items() if blocks)
    return [block for section in sections for block in section][:-1]


def headline_tiles(report: Report) -> HeadlineTiles:
    about, severe = report.about, Counter(f.severity for f in at_least(report.profile.findings, "warning"))
    tiles = [
        ("Table", counted(about.rows, "row"), counted(len(report.profile.columns), "column")),
        (
            "Findings",
            f"{severe.total():,}" if severe else "no warning",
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
        model, score = ("Model", race.best, place), race.results[0].score
        if report.rules and rules_lead(report):
            model, score = ("Model", "The rules below", f"ahead of {race.best}"), report.rules.score
        tiles += [model, ("Score", score_cell(race.metric, score).text, against)]
    names, *rows = zip(*tiles, strict=True)
    return HeadlineTiles(names, rows)


def flagged(findings: Sequence[Finding]) -> Iterator[Line]:
    """A reader who has not seen the app needs a word where it has a sign."""
    for line in findings_view(findings)[1:]:
        assert isinstance(line, Line)
        sign, _, message = without_hints(line.text).partition(" ")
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
    lines, race = list(flagged(at_least(report.profile.findings, "warning"))), report.comparison
    more = f"Findings in all: {len(report.profile.findings):,}. The report lists them with the columns."
    return [
        *(
            _doubts(race, {finding.message for finding in report.profile.findings})
            if race and race.best
            else ()
        ),
        *(lines[:MAX_FINDINGS] or [Line("No check of the table gave an error or a warning.")]),
        *reading_view(report.profile),
        *([Line(more, "dim")] if has_more_findings(report) else []),
    ]


def _doubts(race: Comparison, findings: Collection[str]) -> Iterator[Line]:
    if doubted := unanswered(race):
        yield Line(f"The score is in doubt: it holds only if {listed(doubted)} can be used.", "warning")
    yield from (line for line in caveat_lines(race, answer_options) if line.text not in findings)
    if (validation := race.validation) and validation.kind != "random" and not validation.given:
        yield Line(
            f"The rows are not independent, so the scores here are taken on {validation.holds_for}.",
            "warning",
        )
    if race.state != "finished":
        yield Line(f"The race was cut short ({race.state}), so another model may be better.", "warning")
    if details := race.details:
        yield from (Line(segment_sentence(segment, not details.classes)) for segment in details.segments)
    flattered = " It is the best of several, which flatters it a little." if race.selected else ""
    yield Line(f"The score holds only while new rows are like these.{flattered}")


def _problems(report: Report) -> Iterator[Block]:
    yield from (Line(problem, "warning") for problem in report.problems)
    if (race := report.comparison) is None or race.best is None:
        yield from verdict(race) if race else ()
        yield from verdict_view(report.advice) if report.advice else ()


def rules_summary(rules: RuleReport) -> View:
    where = scored_on(rules, " on this table, which they may have been made from")
    score = f"{METRICS[rules.metric].format(rules.score)} {METRICS[rules.metric].label}{where}"
    return [
        Line(f"The first rule that fits a row gives its prediction. Together they score {score}."),
        Line("Each rule's own record counts this table's rows.", "dim"),
        numbered_rules(rules.rules),
    ]


def numbered_rules(rules: Sequence[RuleFigures]) -> NumberedList:
    return NumberedList(("#", "rule", "record"), [(str(r.number), r.text, record_text(r)) for r in rules])
