"""Findings, and what their fixes would do."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from tabscout.core.wording import counted
from tabscout.profiling.findings.finding import ColumnFix, Finding
from tabscout_tui.views.blocks import Grid, Line, Number, View

SIGNS = {"error": "!!", "warning": "!", "info": "i"}
MAX_OF_A_CHECK = 5


def finding_line(finding: Finding) -> Line:
    return Line(
        f"{SIGNS[finding.severity]} " + finding.message, "plain" if finding.severity == "info" else "warning"
    )


def findings_view(findings: Sequence[Finding]) -> View:
    """A check that finds the same in many columns gives its first few, and a count."""
    totals, shown = Counter(finding.check for finding in findings), Counter[str]()
    lines = [Line(f"Findings: {findings_summary(findings)}", "heading")]
    for finding in findings:
        shown[finding.check] += 1
        if shown[finding.check] <= MAX_OF_A_CHECK:
            lines.append(finding_line(finding))
        elif shown[finding.check] == totals[finding.check]:
            lines.append(Line(f"  and {totals[finding.check] - MAX_OF_A_CHECK:,} more of this kind.", "dim"))
    return lines


def severity_counts(severities: Iterable[str]) -> str:
    """Such as `1 error, 2 warnings, 3 info`."""
    counts = Counter(severities).items()
    return ", ".join(f"{n:,} info" if severity == "info" else counted(n, severity) for severity, n in counts)


def findings_summary(findings: Sequence[Finding]) -> str:
    return severity_counts(finding.severity for finding in findings) or "none"


def findings_grid(findings: Sequence[Finding]) -> Grid:
    rows = [(Number(len(findings) - at, f.severity), f.message) for at, f in enumerate(findings)]
    return Grid(("severity", "finding"), rows)


def fix_text(fix: ColumnFix) -> str:
    return {
        "ignore": f"switch {fix.column} off",
        "keep": f"use {fix.column} anyway",
        "missing": f"read {' and '.join(chain(*fix.values))} in {fix.column} as missing",
        "merge": f"merge the spellings of {fix.column}",
    }[fix.action]


def step_text(step: str) -> str:
    return f"add `{step}` to the recipe"


def finding_view(finding: Finding) -> View:
    """A finding with the keys that act on it."""
    keys = [f"f: {fix_text(finding.fix)}."] if finding.fix else []
    keys += [f"f: {step_text(finding.step)}."] if finding.step else []
    keys += ["v: show its rows."] if finding.rows else []
    return [finding_line(finding), Line("  ".join(keys), "dim")]
