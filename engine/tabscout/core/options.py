"""Options that the command line, the app and Python share, each declared once where it is stored.

    folds: Annotated[int, Bounds(2, 100), Option("Cross-validation folds.")] = 5

After adding one, run `python docs/commands.py`, which writes its manual entry and its typed keyword.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from tabscout.core.arguments import Bounds, annotations_of, conformed
from tabscout.core.errors import ArgumentError, unknown


@dataclass(frozen=True)
class Option:
    """What the interfaces need to offer a parameter."""

    help: str
    metavar: str | None = None  # For COLUMN the app lists the columns, and FILE is a path.
    flag: str = ""  # By default the name, with dashes. A switch with two states has two: `--on/--off`.
    choices: Collection[str] = ()
    unset: str = "none"  # How the app shows None.
    per_table: bool = False  # The app drops it when another table is opened.
    # `options_of` takes these from the parameter.
    name: str = ""
    annotation: Any = Any
    default: Any = None

    @property
    def type(self) -> Any:
        """The type of a value that is set: `int` for `int | None`."""
        declared = get_args(self.annotation)[0]
        if get_origin(declared) in (Union, UnionType):
            return next(part for part in get_args(declared) if part is not NoneType)
        return declared

    @property
    def bounds(self) -> Bounds | None:
        return next((part for part in get_args(self.annotation) if isinstance(part, Bounds)), None)

    def conformed(self, value: Any) -> Any:
        """The value as the option's type, or an `ArgumentError`."""
        value = conformed(self.name, value, self.annotation)
        if self.choices and value is not None and value not in self.choices:
            raise ArgumentError(*unknown(self.name, value, self.choices).args)
        return value


@cache
def options_of(owner: Callable[..., Any]) -> dict[str, Option]:
    """The parameters of a function, or the fields of a dataclass, that are annotated with an `Option`."""
    options = {}
    for name, parameter in inspect.signature(owner).parameters.items():
        annotation = annotations_of(owner)[name]
        for option in getattr(annotation, "__metadata__", ()):
            if isinstance(option, Option):
                flag = option.flag or "--" + name.replace("_", "-")
                options[name] = replace(
                    option, name=name, flag=flag, annotation=annotation, default=parameter.default
                )
    return options


def conform_fields(instance: Any) -> None:
    """Check the options of a frozen dataclass, and store each as its type. For `__post_init__`."""
    owner: Callable[..., Any] = type(instance)
    for name, option in options_of(owner).items():
        object.__setattr__(instance, name, option.conformed(getattr(instance, name)))


def subset(keywords: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The keywords that have one of these names."""
    return {name: value for name, value in keywords.items() if name in names}
