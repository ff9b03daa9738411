"""What a table holds, and what is wrong with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, Unpack

import polars as pl

from tabscout.core.arguments import checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.message import Message
from tabscout.core.progress import Progress, silent
from tabscout.core.tabular import TabularResult
from tabscout.profiling.coded_columns import SHAPE_BINS, code_columns
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import SEVERITIES, ColumnFix, Finding
from tabscout.profiling.text_summary import TextSummary, text_summary
from tabscout.reading.parsing import Kind, Unit
from tabscout.reading.settings import Settings
from tabscout.reading.skipped_lines import SkippedLine
from tabscout.reading.value_parsing import parse_cells
from tabscout.workflows.data.dataset import Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.data.roles import ColumnRoles
from tabscout.workflows.keywords import ReadingKeywords

COMMONEST = 10


@dataclass(frozen=True)
class ColumnSummary:
    """A column's statistics, as in `ColumnProfile`. `tells` and `shape` come from sampled rows."""

    name: str
    kind: Kind
    role: Literal["feature", "target", "ignored"]
    binary: bool
    missing: int
    distinct: int
    distinct_exact: bool
    mean: float | None
    variance: float | None
    skewness: float | None
    kurtosis: float | None
    minimum: float | None
    maximum: float | None
    quantiles: Mapping[float, float]
    quantiles_exact: bool
    commonest: Mapping[str | float, int]
    commonest_exact: bool
    levels: tuple[str, ...]
    tells: float | None  # The share of the target's entropy, or variance, that it removes, beyond chance.
    notes: tuple[str, ...]
    shape: tuple[int, ...] = field(repr=False)
    varies: bool
    unit: Unit  # A duration or a time of day is in seconds.
    text: TextSummary | None = None  # Of free text, or of many names.


@dataclass(frozen=True)
class TableProfile(NotebookDisplay, TabularResult, TableResult):
    """A table's columns and findings. The findings, most severe first, rest on `sampled_rows` rows."""

    TABLE = "columns"

    about: DatasetSummary
    settings: Settings
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...]
    sampled_rows: int
    set_aside: tuple[SkippedLine, ...]
    reading_notes: tuple[str, ...]


@checked
def profile(source: Source, progress: Progress = silent, **reading: Unpack[ReadingKeywords]) -> TableProfile:
    """Each column's statistics, and the findings."""
    dataset = as_dataset(source, reading)
    roles = dataset.roles(progress)
    read = roles.checked.profile
    return TableProfile(
        about=dataset.about(progress),
        settings=read.settings,
        columns=tuple(summarize(column, roles) for column in read.columns),
        findings=_findings(roles, progress),
        sampled_rows=len(read.sample),
        set_aside=read.set_aside,
        reading_notes=read.notes,
    )


def summarize(column: ColumnProfile, roles: ColumnRoles) -> ColumnSummary:
    evidence = roles.checked.evidence
    is_target, column = column is roles.target, evidence.profile.shown(column)
    if column.kind == "ordinal":
        shape = [column.counts.get(level, 0) for level in column.parsing.levels[:SHAPE_BINS]]
    elif column.kind in ("categorical", "text"):
        shape = list(islice(column.counts.values(), SHAPE_BINS))
    elif column.distinct <= SHAPE_BINS and len(column.counts) == column.distinct:
        shape = [rows for _, rows in sorted(column.counts.items())]
    elif is_target:
        coded = code_columns([shown_values(column, evidence)], evidence.screened)
        shape = coded.shapes[0].tolist()
    else:
        shape = evidence.coded.shapes[evidence.place[column.name]].tolist()
    return ColumnSummary(
        name=column.name,
        kind=column.kind,
        role="target" if is_target else "ignored" if column.name in roles.left_out else "feature",
        binary=column.binary,
        missing=column.missing,
        distinct=column.distinct,
        distinct_exact=column.distinct_exact,
        mean=column.mean,
        variance=column.variance,
        skewness=column.skewness,
        kurtosis=column.kurtosis,
        minimum=column.minimum,
        maximum=column.maximum,
        quantiles=column.quantiles,
        quantiles_exact=column.quantiles_exact,
        commonest=dict(islice(column.counts.items(), COMMONEST)) if column.kind != "numeric" else {},
        commonest_exact=column.counts_exact,
        levels=column.parsing.levels,
        tells=None if is_target else evidence.tells.get(column.name),
        notes=column.notes,
        shape=tuple(shape),
        varies=column.varies,
        unit=column.parsing.unit,
        text=None if is_target else text_summary(column, evidence),
    )


def shown_values(column: ColumnProfile, evidence: Evidence) -> pl.Series:
    """The sample of a column as it is shown. That of classes is held as labels."""
    values = evidence.values(column)
    return parse_cells(values, column.parsing) if column is evidence.profile.shown_target else values


def _findings(roles: ColumnRoles, progress: Progress) -> tuple[Finding, ...]:
    """Switching a column off settles its findings, unless it still groups the rows."""
    settled = set(roles.choices.ignore) - {roles.target.name, roles.group}

    def as_it_stands(finding: Finding) -> Finding:
        if not finding.left_out:
            return finding
        if (column := finding.columns[0]) in roles.left_out:
            return replace(finding, message=finding.message + Message(" It is left out."))
        message = finding.message + Message(" It is kept, as you asked.")
        return replace(finding, message=message, left_out="", fix=ColumnFix("ignore", column))

    open_ones = (as_it_stands(f) for f in roles.checked.findings(progress) if settled.isdisjoint(f.columns))
    return tuple(sorted(open_ones, key=lambda finding: -SEVERITIES.index(finding.severity)))
