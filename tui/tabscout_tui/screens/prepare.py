"""The Prepare screen: build a recipe step by step, with its effect in view."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.containers import Vertical

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.preparing.methods import METHODS, Method
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.workflows.data.drafts import found_draft
from tabscout.workflows.recipes.file import SUFFIX, as_recipe
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.undo import Undo
from tabscout_tui.views import prepared
from tabscout_tui.views.blocks import Line, View
from tabscout_tui.views.prepare_detail import step_detail_view
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.paths import require_files
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.recipes.changes import ColumnChange
    from tabscout.workflows.recipes.effect import Suggestion
    from tabscout.workflows.recipes.results import Preparation

MAX_STEPS_SHOWN = 4
INVITATION = Line("No steps yet. Press a to add one, or s for a suggestion. Your file is never changed.")


class PrepareScreen(Page):
    """The steps, the columns that the cursor's step changes, and one of those before and after.

    Advice, Compare and Rules use the recipe from now on, and refit it inside each fold.
    """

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
        super().__init__()
        self.steps, self.columns = Table(widest=44), Table(widest=44)
        self.detail = Viewer(classes="detail")
        self.undo: Undo[Any] = Undo()
        self.result: Preparation | None = None
        self.model: str | None = None
        self._changes: list[ColumnChange] = []
        self._listed: int | None = None
        self._reading: object = None

    def body(self) -> ComposeResult:
        yield from (Vertical(self.steps, self.columns), Rule(), self.detail)

    @property
    def recipe(self) -> Recipe:
        return as_recipe(self.session.recipe)

    def load(self) -> None:
        if self._reading != self.session.reading:
            self._reading = self.session.reading
            self.undo.clear()
            if not self.recipe.steps and (draft := found_draft(self.session.dataset, SUFFIX)):
                self._take_draft(draft)
                return
        self.result = self._listed = None
        self._list_steps()
        if not self.recipe.steps:
            self._show_only([INVITATION])
            return
        dataset, options = self.session.dataset, dict(self.session.scoring)

        def work(progress: Progress) -> Preparation:
            from tabscout.workflows.recipes.prepare import preview_recipe

            return preview_recipe(dataset, progress=progress, **options)

        def failed(error: BaseException) -> None:
            self._show_only([Line(self.shell.explain(error), "warning"), Line("U undoes the last change.")])

        self.start(work, self._show, failed=failed)

    def _take_draft(self, draft: Path) -> None:
        self._set(as_recipe(draft), "take the recipe that was cut off", 0)
        draft.unlink()
        self.say("This is the recipe that you had when the app was cut off. U takes it away.")

    def _show(self, result: Preparation) -> None:
        self.result = result
        self._list_steps()

    def _show_only(self, view: View) -> None:
        self.columns.reset()
        self.detail.show(view)

    def _list_steps(self) -> None:
        steps = self.recipe.steps
        does = map(prepared.step_summary, self.result.steps) if self.result else [""] * len(steps)
        rows = [(f"{n}. {step}", text) for n, (step, text) in enumerate(zip(steps, does, strict=False), 1)]
        self.steps.styles.height = 2 + min(len(rows), MAX_STEPS_SHOWN) - (len(rows) >= MAX_STEPS_SHOWN)
        self.steps.show_rows(("step", "does"), rows)

    def on_table_moved(self) -> None:
        if self.result is None or (at := self.steps.index) is None or at >= len(self.result.steps):
            return
        stage, report = self.result.stages[at], self.result.steps[at]
        if self._listed != at:
            self._listed, self._changes = at, prepared.notable_changes(report)
            self.columns.show(prepared.changes_grid(report, self._changes))
        if self.columns.index is None:
            self.shell.runner.stop(self, "detail")
            self.detail.show([Line(f"{report.step}: {prepared.step_summary(report)}.")])
            return
        change = self._changes[self.columns.index]

        def work(progress: Progress) -> View:
            from tabscout.workflows.recipes.detail import step_detail

            return step_detail_view(step_detail(stage, change.name, progress), change.summary)

        self.start(work, self.detail.show, group="detail")

    @property
    def _current(self) -> tuple[int, RecipeStep]:
        if not (steps := self.recipe.steps):
            raise TabscoutError("There is no step yet. Press a to add one.")
        at = min(self.steps.index or 0, len(steps) - 1)
        return at, steps[at]

    def _set(self, recipe: Recipe, change: str, cursor: int) -> None:
        self.undo.remember(self.session.recipe, change)
        self._use(recipe)
        self.steps.go_to(cursor)

    def _use(self, recipe: Any) -> None:
        self.session.recipe = recipe
        self.changed()

    def _put(self, at: int, *new: RecipeStep) -> None:
        steps = self.recipe.steps
        self._set(
            Recipe(*steps[:at], *new, *steps[at + 1 :]), f"{'change' if new else 'remove'} {steps[at]}", at
        )

    def action_add(self) -> None:
        def add(method: Method, value: str = "") -> None:
            step = RecipeStep.parse(f"{method.action} {method.name}={value}")
            recipe = self.recipe.adding([step])
            self._set(recipe, f"add {step}", next(at for at, own in enumerate(recipe.steps) if own is step))

        def picked(method: Method) -> None:
            if method.setting and not method.setting.ladder:
                question = f"{method.name}, with {method.setting.meaning}"
                self.ask(question, lambda value: add(method, value), method.setting.default or "")
            else:
                add(method)

        methods = (method for action in METHODS.values() for method in action.values())
        self.pick("Step", {m: (f"{m.action} {m.name}", m.description) for m in methods}, picked)

    def action_edit(self) -> None:
        at, step = self._current
        self.ask("Step", lambda text: self._put(at, RecipeStep.parse(text)), str(step))

    def action_climb(self, direction: int) -> None:
        at, step = self._current
        # Without a value of its own, a step stands where the data has put it.
        reached = self.result.steps[at].amount(self._column_name) if self.result else None
        self._put(at, step.climbed(direction, reached))

    @property
    def _column_name(self) -> str | None:
        return None if self.columns.index is None else self._changes[self.columns.index].name

    def action_columns(self) -> None:
        at, step = self._current
        if self.result is None:
            raise TabscoutError("The columns are not known yet. Press e to type their names.")
        preparer = self.result.stages[at].preparer
        if not (names := [feature.name for feature in preparer.features if preparer.suits(feature)]):
            raise TabscoutError(f"There are no columns to choose from for {step}.")

        def chosen(columns: list[str]) -> None:
            self._put(at, replace(step, columns=tuple(columns)))

        self.pick_many("Columns (none for all)", names, chosen, step.columns)

    def action_remove(self) -> None:
        self._put(self._current[0])

    def action_move(self, direction: int) -> None:
        (at, step), steps = self._current, list(self.recipe.steps)
        if 0 <= at + direction < len(steps):
            steps.insert(at + direction, steps.pop(at))
            self._set(Recipe(*steps), f"move {step}", at + direction)

    def action_undo(self) -> None:
        recipe, change = self.undo.back()
        self._use(recipe)
        self.say(f"Undone: {change}.")

    def action_model(self) -> None:
        def work(progress: Progress) -> list[str]:
            from tabscout.workflows.base.registry import Registry

            return [model.name for model in Registry.load().pick_models()]

        def offer(names: list[str]) -> None:
            options = {name: name or "(the advised one)" for name in (None, *names)}
            self.pick("Model", options, lambda name: setattr(self, "model", name), self.model)

        self.start(work, offer, group="model")

    def action_measure(self) -> None:
        dataset, options, model = self.session.dataset, dict(self.session.scoring), self.model

        def work(progress: Progress) -> str:
            from tabscout.workflows.recipes.effect import measure_recipe

            return prepared.effect_text(measure_recipe(dataset, model, progress=progress, **options))

        self.start(work, lambda text: self.say(f"{text} M chooses the model."), group="score")

    def action_suggest(self) -> None:
        dataset, options, model = self.session.dataset, dict(self.session.scoring), self.model

        def work(progress: Progress) -> Suggestion:
            from tabscout.workflows.recipes.effect import suggest_recipe

            return suggest_recipe(dataset, model, progress=progress, **options)

        def done(suggestion: Suggestion) -> None:
            if suggestion.steps:
                self._set(suggestion.recipe, "take the suggested recipe", 0)
            self.read(list(prepared.suggestion_view(suggestion)))

        self.start(work, done, group="score")

    def action_write(self) -> None:
        self._ask_where(self.recipe)

    def action_apply(self) -> None:
        def named(recipe: Path) -> None:
            require_files(recipe)
            self._ask_where(recipe)

        self.ask_path("Recipe file", named, str(next(reversed(self.session.filed_recipes.values()), "")))

    def _ask_where(self, recipe: Recipe | Path) -> None:
        question, name = (
            "Write the table (.csv, .parquet or .arff) to",
            f"{self.session.dataset.stem}-prepared.csv",
        )
        self.ask_output(question, lambda path: self._write(recipe, output=path), name)

    def action_save(self) -> None:
        self.ask_output(
            "Write the recipe to",
            lambda path: self._write(self.recipe, save_recipe=path),
            self.session.dataset.stem + SUFFIX,
        )

    def action_open(self) -> None:
        def read(path: Path) -> None:
            self.session.filed_recipes[recipe := as_recipe(path)] = path
            self._set(recipe, f"read {path.name}", 0)

        self.ask_path("Recipe file", read)

    def _write(self, recipe: Recipe | Path, **where: Path) -> None:
        dataset, options = self.session.dataset, {**self.session.scoring, "recipe": recipe, **where}

        def work(progress: Progress) -> Preparation:
            from tabscout.workflows.recipes.prepare import prepare

            return prepare(dataset, progress=progress, **options)

        def done(result: Preparation) -> None:
            if isinstance(recipe, Recipe) and result.recipe_file:
                self.session.filed_recipes[recipe] = Path(result.recipe_file)
            self.say(" ".join(line.text for line in prepared.output_view(result)))

        self.start(work, done, group="write")
