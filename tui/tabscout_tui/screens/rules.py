"""Extract, check and correct rules."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.rules.parser import read_rules
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.settings import METHOD_NAMES, RuleOptions
from tabscout.workflows.data.drafts import found_draft
from tabscout_tui.input_parsers import whole_number
from tabscout_tui.keys import bind
from tabscout_tui.result_cache import ResultKey
from tabscout_tui.rules_state import RULES_SUFFIX, RulesRevision
from tabscout_tui.screens.rules_editing import RulesEditor, StartingRules
from tabscout_tui.screens.rules_inspection import CurveScreen, FiredRowsScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.rules import confusion_view, correction_text, errors_view, figures_view
from tabscout_tui.views.rules_review import review_lines, rule_view, rules_grid
from tabscout_tui.widgets.lines import LineCanvas, piece, spread

if TYPE_CHECKING:
    from tabscout.workflows.rules.workbench import RulesReview


class RulesScreen(RulesEditor):
    """Rules learned from the table. The first one that fits a row gives its class or value.

    Write a rule as `IF outlook = sunny AND humidity > 75 THEN no`. Conditions may also be `20 < age <= 30`,
    `colour IN (red, blue)`, `title CONTAINS free`, `income IS MISSING` or `(income > 500 OR MISSING)`. Put a
    name with spaces in quotes. A `*` marks a pinned rule, and `!` one with a warning. A value's spread is
    the root mean square of its rule's errors.

    The figures count the working rows. The reserved rows, a quarter of all or the test file, are kept from
    learning, from proposals and from sight, so their score is the one to expect on new data.
    """

    BINDINGS = [
        bind("enter", "rows(True)", "Show the rows that this rule gets wrong", "wrong rows"),
        bind("v", "rows(False)", "Show the rows, each with the rule that fires"),
        bind("f", "fixes", "Propose corrections, with their gain", "fixes"),
        bind("C", "curve", "Choose a size on the curve of size against score", "curve"),
        bind("w", "write", "Write the rules to a file, or export them as .sql, .py or .json", "write"),
        bind("less_than_sign", "detail(-1)", "Learn fewer rules"),
        bind("greater_than_sign", "detail(1)", "Learn more rules"),
        bind("L", "learn", "Learn again, around the pinned rules"),
        bind("M", "method", "Choose how rules are learned"),
        bind("b", "bound('max_rules')", "Bound the number of rules"),
        bind("B", "bound('max_conditions')", "Bound the conditions in a rule"),
        bind("i", "report", "Show all rules in full, the warnings and the errors"),
        bind("r", "open", "Read a rules file"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.heading = LineCanvas()
        self.heading.styles.height, self.heading.styles.dock = 2, "top"
        self.review: RulesReview | None = None

    def body(self) -> ComposeResult:
        yield from (self.heading, *super().body())

    def cache_key(self) -> ResultKey | None:
        rules = self.session.rules
        is_learned = not rules.handmade and not found_draft(self.session.dataset, RULES_SUFFIX)
        return ("rules", self.session.task, rules.learning) if is_learned else None

    def compute(self, progress: Progress) -> StartingRules:
        dataset, rules = self.session.dataset, self.session.rules
        workbench = tabscout.Workbench(dataset, progress=progress, **self.session.fit_options)
        # Work done by hand outlives a change of options, and waits while it does not fit the table.
        if rules.handmade and workbench.fits(rules.handmade.base):
            return StartingRules(workbench, replace(rules.handmade, foreign=True))
        draft = None if rules.handmade else found_draft(dataset, RULES_SUFFIX)
        if draft and workbench.fits(rescued := read_rules(draft)):
            return StartingRules(
                workbench, RulesRevision(rescued, rules.learning, by_hand=True, foreign=True)
            )
        return StartingRules(
            workbench, RulesRevision(workbench.learn(rules.learning, progress=progress), rules.learning)
        )

    def clear(self) -> None:
        super().clear()
        self.review = None
        self.heading.draw([])

    def show(self, result: StartingRules) -> None:
        rules = self.session.rules
        had_edits = rules.handmade is not None
        rules.begin(result.revision, self.session.task)
        self.become(result.revision)
        if had_edits and not result.revision.by_hand:
            self.say("Your edited rules do not fit this target or table. They come back when they do.")
        elif result.revision.by_hand and not had_edits:
            if draft := found_draft(self.session.dataset, RULES_SUFFIX):
                draft.unlink()
            self.say("These are the rules that you were editing when the app was cut off. L learns new ones.")

    def review_revision(self) -> None:
        workbench, base = self.workbench, self.revision.base
        self.show_later(lambda _: workbench.review(base), self._show_review, "review")

    def _show_review(self, review: RulesReview) -> None:
        self.review, self.session.rules.current = review, replace(self.revision, base=review.base)
        rules = review.figures.rules
        warned = {finding.rule for finding in review.figures.findings if finding.check != "overlap"}

        def mark(index: int) -> str:
            if index + 1 in warned:
                return "!"
            return "*" if rules[index].pinned else ""

        grid = rules_grid(review.figures)
        self.table.show_rows(grid.header, grid.rows, mark=mark)
        self.on_table_pane_moved()

    def show_detail(self, result: StartingRules, index: int) -> None:
        if self.review and self.review.base is self.revision.base:
            lines = review_lines(self.review, self.revision.learning, self.revision.foreign)
            width = self.app.size.width
            self.heading.draw([spread([piece(f" {line.text}", line.tone)], [], width) for line in lines])
            self.detail.show(rule_view(self.review, index, self.threshold))

    async def _learn(self, words: str, learning: RuleOptions) -> None:
        workbench, before = self.workbench, self.revision
        base = await self.run_job(lambda progress: workbench.learn(learning, before.base, progress))
        kept = bool(before.base.pinned)
        self.adopt(RulesRevision(base, learning, by_hand=kept, foreign=kept and before.foreign), words, 0)

    async def _learn_at(self, detail: int) -> None:
        await self._learn(f"learn at detail {detail}", replace(self.revision.learning, detail=detail))

    async def action_learn(self) -> None:
        await self._learn("learn again", self.revision.learning)

    async def action_detail(self, step: int) -> None:
        await self._learn_at(self.revision.learning.detail + step)

    async def action_curve(self) -> None:
        curve = CurveScreen(self.workbench, self.revision)
        self.app.push_screen(curve)
        await self._learn_at(await curve.chosen_detail)

    async def action_method(self) -> None:
        learning = self.revision.learning
        methods = {name: (name, words) for name, words in METHOD_NAMES.items()}
        method = await self.pick("Method", methods, learning.method)
        await self._learn(f"learn by {METHOD_NAMES[method]}", replace(learning, method=method))

    async def action_bound(self, name: str) -> None:
        learning = self.revision.learning

        def bounded(text: str) -> RuleOptions:
            number = whole_number(text)
            bound: Any = getattr(RuleOptions, name) if number is None else number
            return replace(learning, **{name: bound})

        question = "Most rules, with the default" if name == "max_rules" else "Most conditions in a rule"
        learning = await self.ask(question, bounded, str(getattr(learning, name) or ""))
        await self._learn("learn within the bound", learning)

    async def action_fixes(self) -> None:
        found = await self.run_job(partial(self.workbench.corrections, self.revision.base))
        if not found:
            self.say("No small change does better on the working rows.")
        elif self is self.app.screen:
            metric = self.workbench.learner.metric
            labels = {correction: correction_text(correction, metric) for correction in found}
            chosen = await self.pick("Correction, by its gain on working rows", labels)
            self.change(found[chosen], f"correct rule {chosen.rule}", chosen.rule - 1)

    def action_rows(self, wrong: bool) -> None:
        self.app.push_screen(
            FiredRowsScreen(self.workbench, self.revision.base, self.position if wrong else None)
        )

    def action_report(self) -> None:
        if self.review is None:
            raise TabscoutError(self.NOT_READY)
        head = review_lines(self.review, self.revision.learning, self.revision.foreign)
        figures = self.review.figures
        self.read(
            [
                *head,
                Line(),
                *figures_view(figures),
                Line(),
                *(errors_view(figures) or confusion_view(figures)),
            ]
        )

    async def action_write(self) -> None:
        workbench, base = self.workbench, self.revision.base
        name = self.session.dataset.stem + RULES_SUFFIX
        path = await self.ask_output("Write rules (or .sql, .py, .json) to", name)
        await self.run_job(lambda _: workbench.write(base, path), "write")
        self.session.rules.mark_filed(base)
        self.say(f"Wrote {path}.", "good")

    async def action_open(self) -> None:
        learner = self.workbench.learner

        def read(path: Path) -> RuleBase:
            return learner.declared(read_rules(path))

        path = await self.ask_path("Rules file", check=read)
        base = read(path)
        self.session.rules.mark_filed(base)
        self.adopt(replace(self.revision, base=base, by_hand=True, foreign=True), f"read {path.name}", 0)
