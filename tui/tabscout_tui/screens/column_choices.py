"""The base class of the screens that change the choices about columns."""

from collections.abc import Sequence
from typing import TypeVar

from tabscout.core.errors import TabscoutError
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.profiling.findings.finding import Finding
from tabscout.workflows.data.choice_edits import fixed
from tabscout.workflows.data.choices import ColumnChoices
from tabscout.workflows.recipes.recipe_file import as_recipe, with_step
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.findings import fix_text, step_text

Result = TypeVar("Result")


class ColumnChoicesScreen(ResultScreen[Result]):
    """A screen that changes column choices. Each change is saved, and any such screen can undo it."""

    LIBRARIES = "tables"
    BINDINGS = [bind("U,u", "undo", "Undo the last change")]

    def inputs(self) -> tuple[object, ...]:
        return self.session.table

    def subject(self) -> object:
        return self.session.readings

    @property
    def choices(self) -> ColumnChoices:
        return self.session.dataset.choices

    def change(self, words: str, choices: ColumnChoices) -> None:
        before = self.choices
        self._choose(choices)
        self._done(before, words)

    def _choose(self, choices: ColumnChoices) -> None:
        self.session.dataset.choose(save=False, **choices.changes())
        self.shell.save_choices()

    def _add_step(self, step: str) -> None:
        before = as_recipe(self.session.recipe)
        if (after := with_step(before, step)) == before:
            raise TabscoutError(f"The recipe has `{step}` already. Prepare, on 6, shows it.")
        self.session.recipe = after
        self._done(RecipeStep.parse(step), step_text(step))

    def _done(self, change: ColumnChoices | RecipeStep, words: str) -> None:
        self.session.choices_undo.remember(change, words)
        self.changed()
        self.say(f"Done: {words}. U undoes it.")

    def fix(self, findings: Sequence[Finding]) -> None:
        fixes = [finding.fix for finding in findings if finding.fix]
        steps = [finding.step for finding in findings if finding.step]
        if not fixes and not steps:
            raise TabscoutError("There is nothing here that one key can fix.")
        if fixes:
            words = fix_text(fixes[0]) if len(fixes) == 1 else f"{len(fixes):,} fixes"
            self.change(words, fixed(self.choices, fixes))
        for step in steps:
            self._add_step(step)

    def action_undo(self) -> None:
        change, words = self.session.choices_undo.back()
        if isinstance(change, ColumnChoices):
            self._choose(change)
        else:
            self.session.recipe = Recipe(*(s for s in as_recipe(self.session.recipe).steps if s != change))
        self.changed()
        self.say(f"Undone: {words}.")
