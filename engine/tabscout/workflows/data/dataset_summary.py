"""What every result says of the dataset it came from."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from tabscout.core.message import Message
from tabscout.tasks.dependence.validation import Validation


@dataclass(frozen=True)
class LeftOutColumn:
    """A column that meta-features and models do not see. `automatic` ones come back with `keep`."""

    column: str
    reason: str
    automatic: bool = False


@dataclass(frozen=True)
class DatasetSummary:
    """The dataset that a result came from.

    `rows` counts the whole table. `notes` are sentences on what else shaped the result. `doubts` say where
    the file could be read in another way. They may quote cells. A result with scores has the `validation`
    that they were taken under. The `task` is classification or regression, which has no `classes`.
    Unless `task_is_sure`, it is a guess, and the target's values allow the other task too.
    """

    name: str
    rows: int
    target: str | None
    target_reason: str
    classes: int
    rows_without_class: int = 0
    left_out: tuple[LeftOutColumn, ...] = ()
    notes: tuple[Message, ...] = ()
    doubts: tuple[str, ...] = ()
    validation: Validation | None = None
    task: str | None = None
    task_is_sure: bool = True

    @property
    def target_name(self) -> str:
        """The target of a dataset that is being modelled, and so must have one."""
        assert self.target is not None
        return self.target


class TableResult:
    """A result with an `about`, whose fields it has as its own, just as its JSON does."""

    name: str
    rows: int
    target: str | None
    target_reason: str
    classes: int
    rows_without_class: int
    left_out: tuple[LeftOutColumn, ...]
    notes: tuple[Message, ...]
    doubts: tuple[str, ...]
    validation: Validation | None
    task: str | None
    task_is_sure: bool

    if not TYPE_CHECKING:  # A type checker would accept every name.

        def __getattr__(self, name):
            about = vars(self).get("about")
            if about is None or name not in {field.name for field in fields(about)}:
                raise AttributeError(
                    f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self
                )
            return getattr(about, name)
