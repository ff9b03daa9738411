"""An order of rows that means something."""

import math
from collections.abc import Iterator

import numpy as np

from tabscout.core.message import Hint, Message, Public
from tabscout.profiling.associations import cramers_v
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding

STRETCHES = 5
DRIFT = 0.3


def sorted_by_class(evidence: Evidence) -> Iterator[Finding]:
    if evidence.sorted_by_class:
        message = Message(
            "The file is sorted by {}, so its first rows are no fair sample. "
            "Samples and folds are drawn from all of it.",
            Public(evidence.target.name),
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
            message = Message(
                "{} drifts along the file: it correlates with the row number by {:.2f}.",
                Public(column.name),
                Public(strength),
            )
            if column.kind == "datetime":
                message += Message(" If rows are in time order, score with {}.", Hint("time"))
            yield Finding(message, (column.name,))
