"""The rules that the user is working on."""

from dataclasses import dataclass

from tabscout.rules.printer import rule_text
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.settings import RuleOptions
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.drafts import new_draft
from tabscout_tui.undo import UndoStack

RULES_SUFFIX = ".rules"


@dataclass(frozen=True)
class RulesRevision:
    """One state of the rules. `foreign` ones were made elsewhere, perhaps from the reserved rows."""

    base: RuleBase
    learning: RuleOptions
    by_hand: bool = False
    foreign: bool = False


class RulesState:
    """The current revision, those before it, and which of them are in files."""

    def __init__(self) -> None:
        self.current: RulesRevision | None = None
        self.task: object = None  # The session's task that the current revision was made or checked for.
        self.undo = UndoStack[RulesRevision]()
        self._set_aside: RulesRevision | None = None  # Made by hand, and waiting for a table that it fits.
        self._edited_on: Dataset | None = None
        self._filed: set[tuple[object, ...]] = set()

    @property
    def learning(self) -> RuleOptions:
        return self.current.learning if self.current else RuleOptions()

    @property
    def handmade(self) -> RulesRevision | None:
        return self.current if self.current and self.current.by_hand else self._set_aside

    @property
    def are_users_own(self) -> bool:
        """Whether the user has shaped or written the current rules."""
        now = self.current
        return bool(now and (now.by_hand or now.learning != RuleOptions() or self._is_filed(now.base)))

    @property
    def unwritten(self) -> RuleBase | None:
        mine = (
            revision.base for revision in (self.current, self._set_aside) if revision and revision.by_hand
        )
        return next((base for base in mine if not self._is_filed(base)), None)

    def begin(self, revision: RulesRevision, task: object) -> None:
        """Start on another task. Rules made by hand are set aside, unless it starts with them."""
        self._set_aside = None if revision.by_hand else self.handmade
        self.current, self.task = revision, task
        self.undo.clear()

    def become(self, revision: RulesRevision, dataset: Dataset) -> None:
        self.current = revision
        if revision.by_hand:
            self._edited_on = dataset

    def mark_filed(self, base: RuleBase) -> None:
        """Note that these rules were read from a file, or written to one."""
        self._filed.add(_wording(base))

    def save_draft(self) -> None:
        if (base := self.unwritten) and self._edited_on:
            from tabscout.rules.exporting import write_rules

            write_rules(base, new_draft(self._edited_on, RULES_SUFFIX))

    def _is_filed(self, base: RuleBase) -> bool:
        return _wording(base) in self._filed


def _wording(base: RuleBase) -> tuple[object, ...]:
    """What the user made of the rules, without their figures."""
    return tuple((rule_text(rule), rule.pinned) for rule in base.rules)
