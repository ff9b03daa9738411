"""The reading options: the settings of a file, the choices about its columns, and the use of saved work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any

from tabscout.core.options import Option, options_of, subset
from tabscout.reading.settings import Settings
from tabscout.workflows.data.choices import ColumnChoices


@dataclass(frozen=True)
class SavedWorkOptions:
    """Whether the work that is saved for a file is read and written."""

    saved: Annotated[
        bool, Option("Ignore the choices and statistics saved for the file.", flag="--fresh")
    ] = True


READING_OPTIONS = options_of(Settings) | options_of(ColumnChoices) | options_of(SavedWorkOptions)


def split_reading(keywords: Mapping[str, Any]) -> tuple[Settings, ColumnChoices, SavedWorkOptions]:
    """A caller's reading options, checked, in the objects that hold them."""

    def conformed(options: Mapping[str, Option]) -> dict[str, Any]:
        return {
            name: options[name].conformed(_as_names(value))
            for name, value in subset(keywords, options).items()
        }

    settings = Settings(**subset(keywords, options_of(Settings)))
    return (
        settings,
        ColumnChoices(**conformed(options_of(ColumnChoices))),
        SavedWorkOptions(**conformed(options_of(SavedWorkOptions))),
    )


def _as_names(value: Any) -> Any:
    """A frame may name its columns and levels by numbers, which a table knows as text."""
    if isinstance(value, Mapping):
        return {_as_names(key): _as_names(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [*map(_as_names, value)]
    return str(value) if isinstance(value, Real) and not isinstance(value, bool) else value
