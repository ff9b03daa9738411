"""Rows that repeat or contradict each other, and an order of rows that means something."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from tabscout.profiling.associations import cramers_v
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, share_text
from tabscout.profiling.where import Where

MAX_SHOWN = 2000
STRETCHES = 5
DRIFT = 0.3


def duplicate_rows(evidence: Evidence) -> Iterator[Finding]:
    if not _equal_rows_are_natural(evidence):
        remark = "Copies stay in one fold; `prepare --drop-duplicates` drops them."
        yield from _duplicates(evidence, remark, "duplicates drop")


def natural_duplicates(evidence: Evidence) -> Iterator[Finding]:
    if _equal_rows_are_natural(evidence):
        yield from _duplicates(evidence, "With so few possible rows, that is to be expected.")


def conflicting_rows(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.has_classes or _equal_rows_are_natural(evidence):
        return
    rows = evidence.repeated_rows.filter(pl.col("class") > 0)
    rows = rows.filter(pl.col("class").n_unique().over("key") > 1)
    if len(rows):
        message = f"{len(rows):,} {_rows(evidence)} are equal to another row but for the class."
        yield Finding(message, rows=_shown(rows))


def sorted_by_class(evidence: Evidence) -> Iterator[Finding]:
    if evidence.sorted_by_class:
        message = (
            f"The file is sorted by {evidence.target.name}, so its first rows are no fair sample. "
            "Samples and folds are drawn from all of it."
        )
        yield Finding(message, (evidence.target.name,))


def drift(evidence: Evidence) -> Iterator[Finding]:
    rows = len(evidence.screened)
    if evidence.sorted_by_class or rows < 100:
        return
    strengths = cramers_v(evidence.coded.codes, np.arange(rows) * STRETCHES // rows)
    target = [evidence.target] if evidence.has_target else []
    for column in (*evidence.candidates(), *target):
        if (strength := strengths[evidence.place[column.name]]) >= DRIFT + 1 / math.sqrt(rows):
            cure = " If rows are in time order, score with --time." * (column.kind == "datetime")
            message = f"{column.name} drifts along the file: it goes with the row number by {strength:.2f}."
            yield Finding(message + cure, (column.name,))


def _duplicates(evidence: Evidence, remark: str, step: str = "") -> Iterator[Finding]:
    profile = evidence.profile
    rows = evidence.repeated_rows.filter(pl.len().over("key", "class") > 1)
    sampled = len(rows) - rows.n_unique(["key", "class"])
    if sampled > profile.duplicates:
        message = f"{sampled:,} {_rows(evidence)} repeat an earlier one in all the columns that are used."
    elif profile.duplicates:
        amount = f"{'' if profile.duplicates_exact else 'About '}{profile.duplicates:,}"
        message = (
            f"{amount} of the rows ({share_text(profile.duplicates / profile.rows)}) repeat an earlier one."
        )
    else:
        return
    yield Finding(f"{message} {remark}", rows=_shown(rows), step=step)


def _equal_rows_are_natural(evidence: Evidence) -> bool:
    """Whether independent columns with these frequencies would give over 1% of the rows a twin."""
    log_chance = math.log(max(1, evidence.profile.rows))
    for column in evidence.candidates():
        counts = evidence.values(column).unique_counts().to_numpy().astype(float)
        equal_pairs = counts @ (counts - 1) / max(1, counts.sum() * (counts.sum() - 1))
        log_chance += math.log(max(equal_pairs, 1 / (column.distinct + 1)))
        if log_chance < math.log(0.01):
            return False
    return True


def _rows(evidence: Evidence) -> str:
    sampled = len(evidence.classes)
    return "of the rows" if sampled == evidence.profile.rows else f"of {sampled:,} sampled rows"


def _shown(rows: pl.DataFrame) -> Where | None:
    """Equal rows, next to each other."""
    together = rows.sort(pl.col("row").min().over("key"), "row")
    return Where(rows=tuple(together["row"].head(MAX_SHOWN))) if len(rows) else None
