"""What the screens that change the column choices have in common."""

from collections.abc import Callable, Sequence

from tabscout.core.errors import TabscoutError
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.profiling.findings.finding import Finding
from tabscout.workflows.data.choices import Choices
from tabscout.workflows.data.editing import fixed
from tabscout.workflows.recipes.file import as_recipe, with_step
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.undo import Undo
from tabscout_tui.views.findings import fix_text, step_text

Changes = Undo[Choices | RecipeStep]  # The choices before a change, or the step that a fix added.


class ChoosingPage(Page):
    """Pages that are given the same `undo` take back each other's changes."""

    BINDINGS = [bind("U,u", "undo", "Undo the last change")]

    def __init__(self, undo: Changes | None = None) -> None:
        super().__init__()
        self.undo = undo or Changes()

    def inputs(self) -> object:
        return self.session.table

    def change(self, words: str, edit: Callable[[Choices], Choices]) -> None:
        before = self.session.dataset.choices
        self._choose(edit(before))
        self._done(before, words)

    def _choose(self, choices: Choices) -> None:
        self.session.dataset.choose(save=False, **choices.changes())
        self.shell.save_choices()

    def _add_step(self, step: str) -> None:
        before = as_recipe(self.session.recipe)
        if (after := with_step(before, step)) == before:
            raise TabscoutError(f"The recipe has `{step}` already. Prepare, on 6, shows it.")
        self.session.recipe = after
        self._done(RecipeStep.parse(step), step_text(step))

    def _done(self, change: Choices | RecipeStep, words: str) -> None:
        self.undo.remember(change, words)
        self.changed()
        self.say(f"Done: {words}. U undoes it.")

    def fix(self, findings: Sequence[Finding]) -> None:
        fixes = [finding.fix for finding in findings if finding.fix]
        steps = [finding.step for finding in findings if finding.step]
        if not fixes and not steps:
            raise TabscoutError("There is nothing here that one key can fix.")
        if fixes:
            words = fix_text(fixes[0]) if len(fixes) == 1 else f"{len(fixes):,} fixes"
            self.change(words, lambda now: fixed(now, fixes))
        for step in steps:
            self._add_step(step)

    def action_undo(self) -> None:
        change, words = self.undo.back()
        if isinstance(change, Choices):
            self._choose(change)
        else:
            self.session.recipe = Recipe(*(s for s in as_recipe(self.session.recipe).steps if s != change))
        self.changed()
        self.say(f"Undone: {words}.")
