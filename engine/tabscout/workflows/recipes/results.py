"""What preparing gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from tabscout.core.display import NotebookDisplay
from tabscout.preparing.fitting import FittedStep
from tabscout.preparing.writer import WrittenTable
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.recipes.changes import StepReport
from tabscout.workflows.recipes.effect import RecipeEffect, RecipeSuggestion
from tabscout.workflows.recipes.recipe_file import StoredRecipe


@dataclass(frozen=True)
class Preparation(NotebookDisplay, TableResult):
    """What `prepare` fitted and wrote.

    `about` is None when a stored recipe was applied, since the table is then not examined. `saw_class` says
    that the output must not be scored. `rows_dropped` counts those left out of it.
    """

    about: DatasetSummary | None
    steps: tuple[StepReport, ...]
    recipe: StoredRecipe = field(repr=False, compare=False)
    output: WrittenTable | None = None
    recipe_file: str | None = None
    rows_dropped: int = 0
    saw_class: bool = False
    warnings: tuple[str, ...] = ()
    effect: RecipeEffect | None = None
    suggestion: RecipeSuggestion | None = None
    stages: tuple[FittedStep, ...] = field(default=(), repr=False, compare=False)
    apply: Callable[["Preparation"], pl.DataFrame] | None = field(default=None, repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """The prepared table, typed as in Parquet. The source is read again for it."""
        assert self.apply is not None  # Only the app's previews have none.
        return self.apply(self)
