"""Text that spells out its own row's target."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tabscout.core.message import Message, Public
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out
from tabscout.profiling.findings.leaks import COPY_AGREEMENT, MIN_ROWS, ClassAgreement
from tabscout.profiling.text_summary import may_be_text
from tabscout.stats.arrays import Mask

MAX_ROWS, MAX_LENGTH = 500, 5000


def target_in_text(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.can_be_predicted:
        return
    labelled = evidence.screened[evidence.labelled[evidence.screened]]
    labelled = labelled[:: 1 + len(labelled) // MAX_ROWS]
    for column in evidence.columns:
        if not may_be_text(column) or column.name in evidence.left_out:
            continue
        rows = labelled[evidence.values(column).gather(labelled).is_not_null().to_numpy()]
        if len(rows) < max(MIN_ROWS, len(labelled) / 4):
            continue
        cells = evidence.values(column).gather(rows).str.head(MAX_LENGTH)
        target = evidence.values(evidence.target).gather(rows)
        spells = _holds_number if evidence.has_quantity else _names_only
        agreement = ClassAgreement.of(spells(cells, target), evidence.strata[rows])
        # Text that holds every value, or a target that hardly varies, would agree with any row.
        if agreement.reaches(COPY_AGREEMENT) and not ClassAgreement.of(
            spells(cells, target.shuffle(0)), evidence.strata[rows]
        ).reaches(COPY_AGREEMENT):
            message = Message(
                "{} spells out the target in {:.1%} of rows.", Public(column.name), agreement.rows
            )
            yield leave_out(column.name, "spells out the target", message)


def _names_only(cells: pl.Series, classes: pl.Series) -> Mask:
    """Whether each cell names its own class, and no other."""
    classes = classes.str.to_lowercase()
    labels = sorted(classes.unique(), key=len, reverse=True)
    patterns = (
        rf"\b{{start-half}}{pl.escape_regex(label)}\b{{end-half}}"
        if label.isascii()
        else pl.escape_regex(label)
        for label in labels
    )
    named = cells.str.to_lowercase().str.extract_all("|".join(patterns)).list.unique()
    return np.asarray(((named.list.len() == 1) & (named.list.first() == classes)).to_numpy(), dtype=bool)


def _holds_number(cells: pl.Series, values: pl.Series) -> Mask:
    digits = cells.str.extract_all(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
    numbers = digits.list.eval(pl.element().str.replace_all(",", "", literal=True).cast(pl.Float64))
    rows = pl.DataFrame({"numbers": numbers, "value": values.abs().cast(pl.Float64)})
    return np.asarray(rows.select(pl.col("numbers").list.contains(pl.col("value"))).to_series(), dtype=bool)
