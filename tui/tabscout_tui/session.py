"""What the screens share: the open table and how models are scored on it."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tabscout.core.errors import TabscoutError
from tabscout.evaluation.scoring import Scoring
from tabscout.preparing.recipe import Recipe
from tabscout.reading.settings import Settings
from tabscout.workflows.data.about import About
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.drafts import new_draft
from tabscout.workflows.recipes.file import SUFFIX, as_recipe, save_steps

TABLE_OPTIONS = ("group", "time", "test", "recipe")  # The scoring options that hold for one table alone.


@dataclass
class Session:
    """Change a field, or the dataset's choices, then call the page's `changed()`.

    `scoring` holds only what the user has set, as keyword arguments for the workflows: `metric`, `folds`,
    `group`, `time`, `test`, `seed`, `jobs`, `sample` and `recipe`.
    """

    scoring: dict[str, Any] = field(default_factory=dict)
    advising: dict[str, Any] = field(default_factory=dict)  # Likewise for `recommend`'s own options.
    extras: dict[str, Any] = field(default_factory=dict)  # And for those of `compare`, `learn` and `report`.
    defaults: dict[str, Any] = field(default_factory=dict)  # Options for every table that is opened.
    folder: Path | None = None
    about: About | None = None  # None until the table has been read.
    base_edits: int = 0  # Add one after changing the knowledge base.
    model_edits: int = 0  # Add one after adding a model, or switching one on or off.
    given: Settings = field(default_factory=Settings)  # The reading settings that it was opened with.
    rereads: int = 0  # Add one after changing the reading settings.
    opened: Dataset | None = None
    filed_recipes: dict[Recipe, Path] = field(default_factory=dict)  # Those read from a file, or written.

    @property
    def dataset(self) -> Dataset:
        if self.opened is None:
            raise TabscoutError("No table is open. Press 0 to open one.")
        return self.opened

    @property
    def metric(self) -> str:
        return str(self.scoring.get("metric", Scoring.metric))

    @property
    def recipe(self) -> Recipe | str | Path | None:
        return self.scoring.get("recipe")

    @recipe.setter
    def recipe(self, recipe: Recipe | str | Path | None) -> None:
        others = {name: value for name, value in self.scoring.items() if name != "recipe"}
        self.scoring = others if recipe in (None, Recipe()) else {**others, "recipe": recipe}

    @property
    def has_unwritten_recipe(self) -> bool:
        return isinstance(self.recipe, Recipe) and self.recipe not in self.filed_recipes

    def rescue_recipe(self) -> None:
        """Keep it for the Prepare screen's next start, since the app is ending and cannot ask."""
        if self.has_unwritten_recipe:
            save_steps(as_recipe(self.recipe), new_draft(self.dataset, SUFFIX))

    def extras_of(self, *names: str) -> dict[str, Any]:
        return {name: self.extras[name] for name in names if name in self.extras}

    @property
    def reading(self) -> tuple[object, ...]:
        """Differs when the file has to be read again."""
        return () if self.opened is None else (self.opened, self.rereads)

    @property
    def table(self) -> tuple[object, ...]:
        """Differs when the file or the choices about its columns have changed."""
        return () if self.opened is None else (*self.reading, self.opened.choices)

    def open(self, source: Any, **options: Any) -> None:
        dataset = Dataset(source, **options)
        if self.opened is not None:
            for option in TABLE_OPTIONS:
                self.scoring.pop(option, None)
        self.opened = dataset
        self.given = Settings(**{f.name: options.get(f.name) for f in fields(Settings)})
