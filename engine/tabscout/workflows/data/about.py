"""What every result says of the dataset it came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LeftOut:
    """A column that meta-features and models do not see. `automatic` ones come back with `keep`."""

    column: str
    reason: str
    automatic: bool = False


@dataclass(frozen=True)
class About:
    """`rows` counts the whole table. `notes` are sentences on what else shaped the result.

    `doubts` say where the file could be read in another way. They may quote cells.
    """

    name: str
    rows: int
    target: str | None
    target_reason: str
    classes: int
    rows_without_class: int = 0
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def target_name(self) -> str:
        """The target of a dataset that is being modelled, and so must have one."""
        assert self.target is not None
        return self.target
