"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from tabscout.core.message import Message
from tabscout.profiling.row_condition import RowCondition

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class ColumnFix:
    """A change to one column's choices. A merge's `values` are groups of spellings; the first stays."""

    action: Literal["ignore", "keep", "missing", "merge"]
    column: str
    values: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Finding:
    """Something that is wrong with a table, or worth knowing.

    `left_out` says in a few words why models do not see the first of the columns, unless it is kept. `step`
    is the step of a recipe that mends what no choice about a column can.
    """

    message: Message
    columns: tuple[str, ...] = ()
    fix: ColumnFix | None = None
    left_out: str = ""
    rows: RowCondition | None = field(default=None, repr=False)
    check: str = ""
    severity: Severity = "info"
    step: str = ""


def switch_off(column: str, message: Message, *others: str, rows: RowCondition | None = None) -> Finding:
    """A finding whose fix is to switch the column off."""
    return Finding(message, (column, *others), ColumnFix("ignore", column), rows=rows)


def leave_out(column: str, reason: str, message: Message, rows: RowCondition | None = None) -> Finding:
    """A finding that keeps the column from models by default."""
    return Finding(message, (column,), ColumnFix("keep", column), reason, rows)


def share_text(share: float) -> Message:
    return Message("{:.1%}", share) if share >= 0.001 else Message("under 0.1%")


def at_least(findings: Iterable[Finding], severity: Severity) -> list[Finding]:
    return [finding for finding in findings if finding.severity in SEVERITIES[SEVERITIES.index(severity) :]]
