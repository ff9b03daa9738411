"""The class that is looked for, as the user names it."""

from collections.abc import Sequence
from dataclasses import replace

from tabscout.core.errors import ArgumentError
from tabscout.core.message import Hint, Message, Public
from tabscout.core.wording import first_few
from tabscout.reading.labels import matching_levels
from tabscout.tasks.target import ClassTarget, Target

Label = str | int | bool


def class_code(label: Label, classes: Sequence[str]) -> int:
    """The class's position. 1.0 finds 1, and True finds true."""
    text = str(label)
    text = text if text in classes else matching_levels([text], classes).get(text, text)
    if text not in classes:
        raise ArgumentError(Message("There is no class {!r}. Give one of {}.", text, first_few(classes, 12)))
    return classes.index(text)


def with_positive(target: Target, column: str, label: Label | None) -> Target:
    if label is None:
        return target
    if not isinstance(target, ClassTarget):
        raise ArgumentError(
            Message(
                "{} is a quantity, which has no classes. Do without {}.", Public(column), Hint("positive")
            )
        )
    return replace(target, positive=class_code(label, target.labels))
