"""Changes to the column choices, as a person thinks of them. Each returns the choices to adopt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tabscout.profiling.findings.finding import Fix
from tabscout.reading.parsing import Kind
from tabscout.workflows.data.choices import Choices


def switched(choices: Choices, columns: Iterable[str], on: bool) -> Choices:
    """A column that is switched on is used even if a finding would leave it out."""
    names = tuple(map(choices.file_name, columns))
    return (Choices(keep=names) if on else Choices(ignore=names)).over(choices)


def restored(choices: Choices, columns: Iterable[str]) -> Choices:
    """The choices without any about these columns."""
    names = set(map(choices.file_name, columns))
    return choices.translated(lambda name: None if name in names else name)


def with_kind(choices: Choices, columns: Iterable[str], kind: Kind) -> Choices:
    kinds = dict.fromkeys(map(choices.file_name, columns), kind)
    return Choices(kinds=kinds).over(choices)


def with_levels(choices: Choices, column: str, levels: Sequence[str]) -> Choices:
    name = choices.file_name(column)
    return Choices(kinds={name: "ordinal"}, levels={name: tuple(levels)}).over(choices)


def with_name(choices: Choices, column: str, new: str) -> Choices:
    rename = {**choices.rename, choices.file_name(column): new}
    return replace(choices, rename={old: new for old, new in rename.items() if new != old})


def with_class(choices: Choices, column: str) -> Choices:
    """What was kept is judged afresh, since it may give the new class away."""
    name = choices.file_name(column)
    return replace(
        choices,
        target=name,
        no_target=False,
        keep=(),
        ignore=[other for other in choices.ignore if other != name],
    )


def without_class(choices: Choices) -> Choices:
    return replace(choices, target=None, no_target=True)


def fixed(choices: Choices, fixes: Iterable[Fix]) -> Choices:
    for fix in fixes:
        name = choices.file_name(fix.column)
        if fix.action == "missing":
            choices = Choices(markers={name: (*choices.markers.get(name, ()), *fix.values[0])}).over(choices)
        elif fix.action == "merge":
            merged = {spelling: group[0] for group in fix.values for spelling in group[1:]}
            choices = Choices(merged={name: {**choices.merged.get(name, {}), **merged}}).over(choices)
        else:
            choices = switched(choices, [name], on=fix.action == "keep")
    return choices
