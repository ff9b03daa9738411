"""The base class of the Rules screen, with the keys that change rules by hand."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tabscout.core.errors import TabscoutError
from tabscout.rules.printer import condition_text, rule_text
from tabscout.rules.rule_base import Rule, RuleBase
from tabscout.rules.tokens import written
from tabscout_tui.keys import bind
from tabscout_tui.rules_state import RulesRevision
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.rules.workbench import Workbench


class StartingRules(NamedTuple):
    """The rows to work on, and the rules that the work starts from."""

    workbench: Workbench
    revision: RulesRevision


class RulesEditor(ResultScreen[StartingRules]):
    """Changes the session's rules, each time to a new revision."""

    NOT_READY = "There are no rules yet."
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
        super().__init__(TablePane(widest=22))
        self._marked = (0, 0)  # A rule's position, and which of its thresholds is marked.

    def review_revision(self) -> None:
        """Show the current revision with its figures."""
        raise NotImplementedError

    @property
    def workbench(self) -> Workbench:
        return self.shown.workbench

    @property
    def revision(self) -> RulesRevision:
        started_with = self.shown.revision  # Until it is there, the session's rules are another table's.
        return self.session.rules.current or started_with

    @property
    def position(self) -> int:
        return self.table.index or 0

    @property
    def threshold(self) -> int:
        return self._marked[1] if self._marked[0] == self.position else 0

    @property
    def rule(self) -> Rule:
        return self.revision.base.rules[self.position]

    def adopt(self, revision: RulesRevision, words: str, position: int | None = None) -> None:
        self.session.rules.undo.remember(self.revision, words)
        self.become(revision, position)
        self.say(f"Done: {words}. U undoes it.")

    def change(self, base: RuleBase, words: str, position: int | None = None) -> None:
        self.adopt(replace(self.revision, base=base, by_hand=True), words, position)

    def become(self, revision: RulesRevision, position: int | None = None) -> None:
        self.stop_job("main")  # What it would bring was meant for the revision that ends here.
        self.session.rules.become(revision, self.session.dataset)
        # The table gets its new length at once, so that keys typed before the figures come find their rule.
        size = len(revision.base.rules)
        rows = list(self.table.rows)[:size]
        self.table.show_rows(self.table.header, rows + [()] * (size - len(rows)))
        self.table.go_to(self.position if position is None else position)
        self.review_revision()

    def action_undo(self) -> None:
        if self.result is None:
            raise TabscoutError(self.NOT_READY)
        revision, words = self.session.rules.undo.back()
        self.become(revision)
        self.say(f"Undone: {words}.")

    def _with_rule(self, text: str) -> RuleBase:
        """The rules, with this text in place of the one under the cursor."""
        return self.workbench.written(self.revision.base, self.position, text, replacing=True)

    async def action_edit(self) -> None:
        self.change(
            await self.ask("Rule", self._with_rule, rule_text(self.rule)), f"edit rule {self.position + 1}"
        )

    async def action_add(self) -> None:
        with_new_rule = partial(self.workbench.written, self.revision.base, self.position, replacing=False)
        self.change(await self.ask("New rule", with_new_rule, "IF "), "add a rule")

    async def action_condition(self) -> None:
        rule = self.rule
        if not rule.conditions:
            raise TabscoutError(
                "The default has no conditions. Press e to change what it gives, or a to add a rule."
            )
        texts = [*map(condition_text, rule.conditions), ""]
        index = await self.pick("Condition", {at: text or "(a new one)" for at, text in enumerate(texts)})

        def with_condition(text: str) -> RuleBase:
            conditions = [part for part in (*texts[:index], text, *texts[index + 1 :]) if part.strip()]
            if not conditions:
                raise TabscoutError("A rule needs a condition. To remove the rule, press Esc and then d.")
            return self._with_rule(f"IF {' AND '.join(conditions)} THEN {written(rule.label)}")

        base = await self.ask("Condition (none removes it)", with_condition, texts[index])
        self.change(base, f"edit rule {self.position + 1}")

    def action_nudge(self, direction: int) -> None:
        base = self.workbench.nudged(self.revision.base, self.position, self.threshold, direction)
        self.change(base, f"nudge rule {self.position + 1} {'up' if direction > 0 else 'down'}")

    def action_threshold(self) -> None:
        self._marked = (self.position, self.threshold + 1)
        self.review_revision()

    def action_remove(self) -> None:
        if not self.rule.conditions or len(self.revision.base.rules) == 1:
            raise TabscoutError("The last rule stays. Press e to change it.")
        self.change(self.revision.base.spliced(self.position, 1), f"remove rule {self.position + 1}")

    def action_move(self, step: int) -> None:
        base, to = self.revision.base, self.position + step
        if 0 <= to < len(base.rules):
            self.change(base.moved(self.position, to), f"move rule {self.position + 1}", to)

    def action_pin(self) -> None:
        rule = self.rule
        if not rule.conditions:
            raise TabscoutError("The default cannot be pinned: it takes whatever the other rules leave.")
        base = self.revision.base.spliced(self.position, 1, replace(rule, pinned=not rule.pinned))
        self.change(base, f"{'unpin' if rule.pinned else 'pin'} rule {self.position + 1}")
