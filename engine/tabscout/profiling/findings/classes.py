"""What is wrong with the target column."""

from collections.abc import Iterator

import polars as pl

from tabscout.core.message import Cell, Hint, Message, Public
from tabscout.profiling.findings.evidence import Evidence, class_problem
from tabscout.profiling.findings.finding import Finding
from tabscout.profiling.row_condition import RowCondition

RARE_ROWS = 10
IMBALANCE = 10


def unusable_class(evidence: Evidence) -> Iterator[Finding]:
    if evidence.has_target and not evidence.can_be_predicted and (problem := class_problem(evidence.target)):
        name = evidence.target.name
        yield Finding(
            Message("The target {} {}, so nothing can be modelled. Choose another.", Public(name), problem),
            (name,),
        )


def continuous_class(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if target.distinct <= 10 or evidence.has_quantity:
        return
    numbers = evidence.values(target).drop_nulls().str.replace(",", ".").cast(pl.Float64, strict=False)
    if numbers.null_count() or not len(numbers):
        return
    sizes = numbers.unique_counts().to_numpy()
    # Numbered labels come in like amounts, while a quantity thins out towards its ends.
    if (numbers % 1 != 0).any() or (target.distinct > 20 and (sizes < sizes.max() / 10).mean() > 0.25):
        message = Message(
            "The target {} looks like a quantity, with {:,} different numbers. A classifier ignores "
            "their order: for regression, use {}.",
            Public(target.name),
            target.distinct,
            Hint("task", "regression"),
        )
        yield Finding(message, (target.name,))
    elif not evidence.has_classes:
        yield Finding(
            Message("The target {} looks like a quantity or a number of the row.", Public(target.name)),
            (target.name,),
        )


def missing_class(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if target.missing and target.present:
        message = Message(
            "{} is missing in {:,} of the rows, which models do not use.", Public(target.name), target.missing
        )
        yield Finding(message, (target.name,), rows=RowCondition(target.name, (None,)))


def rare_classes(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    rare = {label: rows for label, rows in target.counts.items() if rows < RARE_ROWS}
    if rare and evidence.has_classes:
        listed = Message(", ").join(
            Message("{} ({:,})", Cell(label, target.name), rows) for label, rows in list(rare.items())[:5]
        )
        more = Message(" and {:,} more", len(rare) - 5) if len(rare) > 5 else Message()
        message = Message(
            "Classes with under {:,} rows, whose scores are unsure: {}{}.",
            RARE_ROWS,
            listed,
            more,
            redacted="Some classes have so few rows that their scores are unsure.",
        )
        yield Finding(message, (target.name,), rows=RowCondition(target.name, tuple(rare)))


def imbalance(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if not evidence.has_classes:
        return
    (common, most), *_, (rare, fewest) = target.counts.items()
    if most >= IMBALANCE * fewest:
        message = Message(
            "Class {0} has {1:,} times the rows of {2}. Always answering {0} is {3:.1%} accurate, "
            "so judge by balanced accuracy.",
            Cell(common, target.name),
            round(most / fewest),
            Cell(rare, target.name),
            most / target.present,
            redacted="The classes differ greatly in size, so judge by balanced accuracy.",
        )
        yield Finding(message, (target.name,), rows=RowCondition(target.name, (rare,)))
