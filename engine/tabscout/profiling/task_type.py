"""Whether a target's values are classes or a quantity."""

from dataclasses import dataclass, replace

import polars as pl

from tabscout.profiling.findings.evidence import class_problem
from tabscout.profiling.profile import Profile
from tabscout.reading.batch import unnamed
from tabscout.reading.value_parsing import parse_cells

FEW_NUMBERS, MANY_NUMBERS = 10, 20


@dataclass(frozen=True)
class TaskGuess:
    """The task that a target's values call for. If it is not `sure`, the other one is reasonable too."""

    task: str
    sure: bool = True


def guess_task(profile: Profile) -> TaskGuess:
    """Labels and a few numbers are classes. So are numbers that come in like amounts."""
    numbers = profile.shown_target
    if numbers is None or numbers.kind != "numeric" or numbers.distinct <= FEW_NUMBERS:
        return TaskGuess("classification")
    labels = next(column for column in profile.columns if column.name == numbers.name)
    if class_problem(labels) or any(float(value) % 1 for value in numbers.counts):
        return TaskGuess("regression")
    sizes = list(labels.counts.values())
    # Numbered labels come in like amounts, while a quantity thins out towards its ends.
    thins_out = sum(size < sizes[0] / 10 for size in sizes) > len(sizes) / 4
    is_quantity = numbers.distinct > MANY_NUMBERS and thins_out
    return TaskGuess("regression" if is_quantity else "classification", sure=False)


def with_target_as_shown(profile: Profile) -> Profile:
    """The profile whose target is read as any other column is, and not as classes."""
    shown = profile.shown_target
    if shown is None:
        return profile
    columns = tuple(shown if column.name == shown.name else column for column in profile.columns)
    values = parse_cells(unnamed(profile.sample, shown.name), shown.parsing)
    sample = pl.DataFrame(profile.sample.to_dict() | {shown.name: values})
    return replace(profile, columns=columns, sample=sample, shown_target=None)
