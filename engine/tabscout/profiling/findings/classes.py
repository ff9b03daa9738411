"""What is wrong with the class column."""

from collections.abc import Iterator

import polars as pl

from tabscout.profiling.findings.evidence import Evidence, class_problem
from tabscout.profiling.findings.finding import Finding
from tabscout.profiling.where import Where

RARE_ROWS = 10
IMBALANCE = 10


def unusable_class(evidence: Evidence) -> Iterator[Finding]:
    if evidence.has_target and (problem := class_problem(evidence.target)):
        name = evidence.target.name
        yield Finding(f"The class {name} {problem}, so nothing can be modelled. Choose another.", (name,))


def continuous_class(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if target.distinct <= 10:
        return
    numbers = evidence.values(target).drop_nulls().str.replace(",", ".").cast(pl.Float64, strict=False)
    if numbers.null_count() or not len(numbers):
        return
    sizes = numbers.unique_counts().to_numpy()
    # Numbered labels come in like amounts, while a quantity thins out towards its ends.
    if (numbers % 1 != 0).any() or (target.distinct > 20 and (sizes < sizes.max() / 10).mean() > 0.25):
        message = (
            f"The class {target.name} looks like a quantity, with {target.distinct:,} different numbers. "
            "A classifier ignores their order: cut it into ranges, or choose another class."
        )
        yield Finding(message, (target.name,))
    elif not evidence.has_classes:
        yield Finding(
            f"The class {target.name} looks like a quantity or a number of the row.", (target.name,)
        )


def missing_class(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if target.missing and target.present:
        message = f"{target.name} is missing in {target.missing:,} of the rows, which models do not use."
        yield Finding(message, (target.name,), rows=Where(target.name, (None,)))


def rare_classes(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    rare = {label: rows for label, rows in target.counts.items() if rows < RARE_ROWS}
    if rare and evidence.has_classes:
        listed = ", ".join(f"{label} ({rows})" for label, rows in list(rare.items())[:5])
        more = f" and {len(rare) - 5} more" if len(rare) > 5 else ""
        message = f"Classes with under {RARE_ROWS} rows, whose scores are unsure: {listed}{more}."
        yield Finding(message, (target.name,), rows=Where(target.name, tuple(rare)))


def imbalance(evidence: Evidence) -> Iterator[Finding]:
    target = evidence.target
    if not evidence.has_classes:
        return
    (common, most), *_, (rare, fewest) = target.counts.items()
    if most >= IMBALANCE * fewest:
        message = (
            f"Class {common} has {most / fewest:,.0f} times the rows of {rare}. Always answering {common} "
            f"is {most / target.present:.1%} accurate, so judge by balanced accuracy."
        )
        yield Finding(message, (target.name,), rows=Where(target.name, (rare,)))
