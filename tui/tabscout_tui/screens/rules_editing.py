"""The rules on the screen, and the keys that change them by hand."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tabscout.core.errors import TabscoutError
from tabscout.rules.base import Rule, RuleBase
from tabscout.rules.printer import condition_text, rule_text
from tabscout.rules.settings import Learning
from tabscout.rules.words import written
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.undo import Undo
from tabscout_tui.widgets.table import Table

if TYPE_CHECKING:
    from tabscout.workflows.rules.workbench import Workbench


@dataclass(frozen=True)
class Version:
    """One state of the work. Rules that are `foreign` were made elsewhere, perhaps from the reserved rows."""

    base: RuleBase
    learning: Learning
    by_hand: bool = False
    foreign: bool = False


class EditingPage(Page):
    BINDINGS = [
        bind("e", "edit", "Edit the rule", "edit"),
        bind("c", "condition", "Edit, add or remove one condition"),
        bind("plus", "nudge(1)", "Nudge the marked threshold up", "nudge"),
        bind("minus", "nudge(-1)", "Nudge the marked threshold down"),
        bind("t", "threshold", "Mark the rule's next threshold"),
        bind("a", "add", "Add a rule above this one", "add"),
        bind("d,delete", "remove", "Remove the rule"),
        bind("K,shift+up", "move(-1)", "Move the rule up"),
        bind("J,shift+down", "move(1)", "Move the rule down"),
        bind("p", "pin", "Pin the rule, so that learning keeps it, or unpin it"),
        bind("U,u", "undo", "Undo the last change", "undo"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table = Table(widest=22)
        self.undo = Undo[Version]()
        self.workbench: Workbench | None = None
        self.current: Version | None = None
        self._marked = (0, 0)  # A rule's position, and which of its thresholds is marked.

    def present(self) -> None:
        """Show the current version with its figures."""
        raise NotImplementedError

    @property
    def bench(self) -> Workbench:
        if self.workbench is None or self.current is None:
            raise TabscoutError("There are no rules yet.")
        return self.workbench

    @property
    def version(self) -> Version:
        assert self.bench and self.current
        return self.current

    @property
    def position(self) -> int:
        return self.table.index or 0

    @property
    def threshold(self) -> int:
        return self._marked[1] if self._marked[0] == self.position else 0

    @property
    def rule(self) -> Rule:
        return self.version.base.rules[self.position]

    def adopt(self, version: Version, words: str, position: int | None = None) -> None:
        self.undo.remember(self.version, words)
        self.become(version, position)
        self.say(f"Done: {words}. U undoes it.")

    def change(self, base: RuleBase, words: str, position: int | None = None) -> None:
        self.adopt(replace(self.version, base=base, by_hand=True), words, position)

    def become(self, version: Version, position: int | None = None) -> None:
        self.shell.runner.stop(self, "main")  # What it would bring was meant for the version that ends here.
        self.current = version
        # The table gets its new length at once, so that keys typed before the figures come find their rule.
        size = len(version.base.rules)
        self.table.show_rows(self.table.header, [*self.table.rows, *[()] * size][:size])
        self.table.go_to(self.position if position is None else position)
        self.present()

    def action_undo(self) -> None:
        assert self.bench
        version, words = self.undo.back()
        self.become(version)
        self.say(f"Undone: {words}.")

    def _write(self, text: str, words: str, *, replacing: bool = True) -> None:
        self.change(self.bench.written(self.version.base, self.position, text, replacing=replacing), words)

    def action_edit(self) -> None:
        words = f"edit rule {self.position + 1}"
        self.ask("Rule", lambda text: self._write(text, words), rule_text(self.rule))

    def action_add(self) -> None:
        assert self.bench
        self.ask("New rule", lambda text: self._write(text, "add a rule", replacing=False), "IF ")

    def action_condition(self) -> None:
        rule = self.rule
        if not rule.conditions:
            raise TabscoutError(
                "The default has no conditions. Press e to change its class, or a to add a rule."
            )
        texts = [*map(condition_text, rule.conditions), ""]

        def rewrite(index: int, text: str) -> None:
            if not (
                conditions := " AND ".join(filter(str.strip, [*texts[:index], text, *texts[index + 1 :]]))
            ):
                raise TabscoutError("A rule needs a condition. To remove the rule, press Esc and then d.")
            self._write(f"IF {conditions} THEN {written(rule.label)}", f"edit rule {self.position + 1}")

        def chosen(index: int) -> None:
            self.ask("Condition (none removes it)", lambda text: rewrite(index, text), texts[index])

        self.pick("Condition", {index: text or "(a new one)" for index, text in enumerate(texts)}, chosen)

    def action_nudge(self, direction: int) -> None:
        base = self.bench.nudged(self.version.base, self.position, self.threshold, direction)
        self.change(base, f"nudge rule {self.position + 1} {'up' if direction > 0 else 'down'}")

    def action_threshold(self) -> None:
        self._marked = (self.position, self.threshold + 1)
        self.present()

    def action_remove(self) -> None:
        if not self.rule.conditions or len(self.version.base.rules) == 1:
            raise TabscoutError("The last rule stays. Press e to change it.")
        self.change(self.version.base.spliced(self.position, 1), f"remove rule {self.position + 1}")

    def action_move(self, step: int) -> None:
        base, to = self.version.base, self.position + step
        if 0 <= to < len(base.rules):
            self.change(base.moved(self.position, to), f"move rule {self.position + 1}", to)

    def action_pin(self) -> None:
        rule = self.rule
        if not rule.conditions:
            raise TabscoutError("The default cannot be pinned: it takes whatever the other rules leave.")
        base = self.version.base.spliced(self.position, 1, replace(rule, pinned=not rule.pinned))
        self.change(base, f"{'unpin' if rule.pinned else 'pin'} rule {self.position + 1}")
