"""The Prepare screen: build a recipe step by step, with its effect in view."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.preparing.methods import METHODS
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.workflows.data.drafts import found_draft
from tabscout.workflows.recipes.recipe_file import SUFFIX, as_recipe
from tabscout_tui.flows.options import model_options
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views import preparation
from tabscout_tui.views.blocks import Line, View
from tabscout_tui.views.prepare_detail import step_detail_view
from tabscout_tui.widgets.lines import Separator
from tabscout_tui.widgets.paths import require_files
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.recipes.changes import ColumnChange
    from tabscout.workflows.recipes.results import Preparation

MAX_STEPS_SHOWN = 4
INVITATION = Line("No steps yet. Press a to add one, or s for a suggestion. Your file is never changed.")


class PrepareScreen(ResultScreen["Preparation"]):
    """The steps, the columns that the cursor's step changes, and one of those before and after.

    Advice, Compare and Rules use the recipe from now on, and refit it inside each fold.
    """

    CACHED = True
    NOT_READY = "The columns are not known yet. Press e to type their names."
    BINDINGS = [
        bind("a", "add", "Add a step", "add"),
        bind("e", "edit", "Change the step: METHOD=VALUE:COLUMNS", "edit"),
        bind("plus", "climb(1)", "More intervals, columns or neighbours", "more"),
        bind("minus", "climb(-1)", "Fewer intervals, columns or neighbours"),
        bind("t", "measure", "Test the recipe: measure its effect on the score", "test"),
        bind("s", "suggest", "Suggest a recipe of the steps that help", "suggest"),
        bind("w", "write", "Write the prepared table and its recipe", "write"),
        bind("c", "columns", "Choose the step's columns"),
        bind("d,delete", "remove", "Remove the step"),
        bind("K,shift+up", "move(-1)", "Move the step up"),
        bind("J,shift+down", "move(1)", "Move the step down"),
        bind("U,u", "undo", "Undo the last change of the recipe"),
        bind("M", "model", "Choose the model to measure and suggest for"),
        bind("W", "save", "Write just the recipe"),
        bind("r", "open", "Read a recipe file's steps"),
        bind("A", "apply", "Apply a recipe file as it was learned, and write the table"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(widest=44))
        self.columns = TablePane(widest=44)
        self.model: str | None = None
        self._changes: list[ColumnChange] = []
        self._listed: int | None = None  # The step whose changes those are.

    def body(self) -> ComposeResult:
        yield from (Vertical(self.table, self.columns), Separator(), self.detail)

    @property
    def recipe(self) -> Recipe:
        return as_recipe(self.session.recipe)

    def inputs(self) -> tuple[object, ...]:
        return "preparation", self.session.task

    def load(self) -> None:
        if self.recipe.steps:
            super().load()
        elif draft := found_draft(self.session.dataset, SUFFIX):
            self._set(as_recipe(draft), "take the recipe that was cut off", 0)
            draft.unlink()
            self.say("This is the recipe that you had when the app was cut off. U takes it away.")
        else:
            self.clear()
            self._show_only([INVITATION])

    def compute(self, progress: Progress) -> Preparation:
        from tabscout.workflows.recipes.prepare import preview_recipe

        return preview_recipe(self.session.dataset, progress=progress, **self.session.scoring)

    def clear(self) -> None:
        self.result = self._listed = None
        self._list_steps([""] * len(self.recipe.steps))

    def show(self, result: Preparation) -> None:
        self._list_steps([preparation.step_summary(report) for report in result.steps])

    def fail(self, error: BaseException) -> None:
        self._show_only([Line(self.shell.explain(error), "warning"), Line("U undoes the last change.")])

    def _show_only(self, view: View) -> None:
        self.columns.reset()
        self.detail.show(view)

    def _list_steps(self, summaries: list[str]) -> None:
        steps = zip(self.recipe.steps, summaries, strict=False)
        rows = [(f"{number}. {step}", summary) for number, (step, summary) in enumerate(steps, 1)]
        self.table.styles.height = 1 + min(len(rows) + 1, MAX_STEPS_SHOWN)
        self.table.show_rows(("step", "does"), rows)

    def show_detail(self, result: Preparation, index: int) -> None:
        if index >= len(result.steps):
            return
        stage, report = result.stages[index], result.steps[index]
        if self._listed != index:
            self._listed, self._changes = index, preparation.notable_changes(report)
            self.columns.show(preparation.changes_grid(report, self._changes))
        if self.columns.index is None:
            self.stop_job("detail")
            self.detail.show([Line(f"{report.step}: {preparation.step_summary(report)}.")])
            return
        change = self._changes[self.columns.index]

        def before_and_after(progress: Progress) -> View:
            from tabscout.workflows.recipes.detail import step_detail

            return step_detail_view(step_detail(stage, change.name, progress), change.summary)

        self.show_later(before_and_after, self.detail.show, "detail")

    @property
    def _current(self) -> tuple[int, RecipeStep]:
        if not (steps := self.recipe.steps):
            raise TabscoutError("There is no step yet. Press a to add one.")
        at = min(self.table.index or 0, len(steps) - 1)
        return at, steps[at]

    def _set(self, recipe: Recipe, change: str, cursor: int) -> None:
        self.session.recipe_undo.remember(self.session.recipe, change)
        self.session.recipe = recipe
        self.changed()
        self.table.go_to(cursor)

    def _put(self, at: int, *new: RecipeStep) -> None:
        """Replace a step by the `new` ones, which may be none."""
        steps = self.recipe.steps
        change = f"{'change' if new else 'remove'} {steps[at]}"
        self._set(Recipe(*steps[:at], *new, *steps[at + 1 :]), change, at)

    async def action_add(self) -> None:
        methods = (method for action in METHODS.values() for method in action.values())
        method = await self.pick("Step", {m: (f"{m.action} {m.name}", m.description) for m in methods})

        def parse(value: str) -> RecipeStep:
            return RecipeStep.parse(f"{method.action} {method.name}={value}")

        if (setting := method.setting) and not setting.presets:
            step = await self.ask(f"{method.name}, with {setting.meaning}", parse, setting.default or "")
        else:
            step = parse("")
        recipe = self.recipe.adding([step])
        self._set(recipe, f"add {step}", next(at for at, own in enumerate(recipe.steps) if own is step))

    async def action_edit(self) -> None:
        at, step = self._current
        self._put(at, await self.ask("Step", RecipeStep.parse, str(step)))

    def action_climb(self, direction: int) -> None:
        at, step = self._current
        # Without a value of its own, a step stands where the data has put it.
        reached = self.result.steps[at].amount(self._column_name) if self.result else None
        self._put(at, step.climbed(direction, reached))

    @property
    def _column_name(self) -> str | None:
        return None if self.columns.index is None else self._changes[self.columns.index].name

    async def action_columns(self) -> None:
        at, step = self._current
        preparer = self.shown.stages[at].preparer
        if not (names := [feature.name for feature in preparer.features if preparer.suits(feature)]):
            raise TabscoutError(f"There are no columns to choose from for {step}.")
        columns = await self.pick_many("Columns (none for all)", names, step.columns)
        self._put(at, replace(step, columns=tuple(columns)))

    def action_remove(self) -> None:
        self._put(self._current[0])

    def action_move(self, direction: int) -> None:
        (at, step), steps = self._current, list(self.recipe.steps)
        if 0 <= at + direction < len(steps):
            steps.insert(at + direction, steps.pop(at))
            self._set(Recipe(*steps), f"move {step}", at + direction)

    def action_undo(self) -> None:
        self.session.recipe, change = self.session.recipe_undo.back()
        self.changed()
        self.say(f"Undone: {change}.")

    async def action_model(self) -> None:
        options = {None: "(the advised one)"} | {name: name for name in await model_options(self)}
        self.model = await self.pick("Model", options, self.model)

    async def action_measure(self) -> None:
        dataset, options = self.session.dataset, self.session.fit_options
        effect = await self.run_job(
            lambda progress: tabscout.measure_recipe(dataset, self.model, progress=progress, **options),
            "score",
        )
        self.say(f"{preparation.effect_text(effect)} M chooses the model.")

    async def action_suggest(self) -> None:
        dataset, options = self.session.dataset, self.session.fit_options
        suggestion = await self.run_job(
            lambda progress: tabscout.suggest_recipe(dataset, self.model, progress=progress, **options),
            "score",
        )
        if suggestion.steps:
            self._set(suggestion.recipe, "take the suggested recipe", 0)
        self.read(list(preparation.suggestion_view(suggestion)))

    async def action_write(self) -> None:
        await self._write(self.recipe, output=await self._ask_table_output())

    async def action_apply(self) -> None:
        last = next(reversed(self.session.filed_recipes.values()), "")
        recipe = await self.ask_path("Recipe file", str(last), require_files)
        await self._write(recipe, output=await self._ask_table_output())

    async def _ask_table_output(self) -> Path:
        name = f"{self.session.dataset.stem}-prepared.csv"
        return await self.ask_output("Write the table (.csv, .parquet or .arff) to", name)

    async def action_save(self) -> None:
        path = await self.ask_output("Write the recipe to", self.session.dataset.stem + SUFFIX)
        await self._write(self.recipe, save_recipe=path)

    async def action_open(self) -> None:
        path = await self.ask_path("Recipe file", check=as_recipe)
        recipe = as_recipe(path)
        self.session.filed_recipes[recipe] = path
        self._set(recipe, f"read {path.name}", 0)

    async def _write(self, recipe: Recipe | Path, **where: Path) -> None:
        dataset, options = self.session.dataset, {**self.session.scoring, "recipe": recipe, **where}
        result = await self.run_job(
            lambda progress: tabscout.prepare(dataset, progress=progress, **options), "write"
        )
        if isinstance(recipe, Recipe) and result.recipe_file:
            self.session.filed_recipes[recipe] = Path(result.recipe_file)
        self.say(" ".join(line.text for line in preparation.output_view(result)))
