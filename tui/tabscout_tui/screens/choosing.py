"""What the screens that change the column choices have in common."""

from collections.abc import Callable, Sequence

from tabscout.core.errors import TabscoutError
from tabscout.profiling.findings.finding import Finding
from tabscout.workflows.choices import Choices
from tabscout.workflows.editing import fixed
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.undo import Undo
from tabscout_tui.views.findings import fix_text


class ChoosingPage(Page):
    """Pages that are given the same `undo` take back each other's changes."""

    BINDINGS = [bind("U,u", "undo", "Undo the last change")]

    def __init__(self, undo: Undo[Choices] | None = None) -> None:
        super().__init__()
        self.undo = undo or Undo[Choices]()

    def inputs(self) -> object:
        return self.session.table

    def change(self, words: str, edit: Callable[[Choices], Choices]) -> None:
        dataset = self.session.dataset
        before = dataset.choices
        dataset.choose(**edit(before).changes())
        self.undo.remember(before, words)
        self.changed()
        self.say(f"Done: {words}. U undoes it.")

    def fix(self, findings: Sequence[Finding]) -> None:
        fixes = [finding.fix for finding in findings if finding.fix]
        if not fixes:
            raise TabscoutError("There is nothing here that one key can fix.")
        self.change(
            fix_text(fixes[0]) if len(fixes) == 1 else f"{len(fixes):,} fixes", lambda now: fixed(now, fixes)
        )

    def action_undo(self) -> None:
        choices, words = self.undo.back()
        self.session.dataset.choose(**choices.changes())
        self.changed()
        self.say(f"Undone: {words}.")
