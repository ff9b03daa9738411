"""Extract, check and correct rules."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.rules.base import RuleBase
from tabscout.rules.parser import read_rules
from tabscout.rules.printer import rule_text
from tabscout.rules.settings import METHOD_NAMES, Learning
from tabscout.workflows.data.drafts import found_draft, new_draft
from tabscout_tui.keys import bind
from tabscout_tui.screens.rules_editing import EditingPage, Version
from tabscout_tui.screens.rules_pages import CurveScreen, FiredRowsScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.rules import confusion_view, correction_text, figures_view
from tabscout_tui.views.rules_review import review_lines, rule_view, rules_grid
from tabscout_tui.widgets.lines import Lines, Rule, piece, spread
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.data.dataset import Dataset
    from tabscout.workflows.rules.workbench import Correction, Review, Workbench


class RulesScreen(EditingPage):
    """Rules learned from the table. The first one that fits a row gives its class.

    Write a rule as `IF outlook = sunny AND humidity > 75 THEN no`. Conditions may also be `20 < age <= 30`,
    `colour IN (red, blue)`, `income IS MISSING` or `(income > 500 OR MISSING)`. Put a name with spaces in
    quotes. A `*` marks a pinned rule, and `!` one with a warning.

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
        bind("i", "report", "Show all rules in full, the warnings and the confusion matrix"),
        bind("r", "open", "Read a rules file"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.detail = Lines(), Viewer(classes="detail")
        self.heading.styles.height, self.heading.styles.dock = 2, "top"
        self.review: Review | None = None
        self._handmade: Version | None = None  # Set aside while it does not fit the table.
        self._edited_on: Dataset | None = None
        self._filed: set[tuple[object, ...]] = set()  # The wordings that were read from a file, or written.

    def body(self) -> ComposeResult:
        yield from (self.heading, self.table, Rule(), self.detail)

    def load(self) -> None:
        dataset, scoring, now = self.session.dataset, dict(self.session.scoring), self.current
        learning = now.learning if now else Learning()
        handmade = self._handmade = now if now and now.by_hand else self._handmade
        self.workbench = self.review = None
        self.table.reset()
        self.heading.draw([])
        self.detail.show([])

        def work(progress: Progress) -> tuple[Workbench, Version]:
            from tabscout.workflows.rules.workbench import Workbench

            bench = Workbench(dataset, progress, **scoring)
            # Work done by hand outlives a change of options, and waits while it does not fit the table.
            if handmade and bench.fits(handmade.base):
                return bench, replace(handmade, foreign=True)
            draft = None if handmade else found_draft(dataset, ".rules")
            if draft and bench.fits(rescued := read_rules(draft)):
                return bench, Version(rescued, learning, by_hand=True, foreign=True)
            return bench, Version(bench.learn(learning, progress=progress), learning)

        def show(loaded: tuple[Workbench, Version]) -> None:
            self.workbench = loaded[0]
            self.undo.clear()
            self.become(loaded[1])
            if loaded[1].by_hand:
                self._handmade = None
                if not handmade:
                    self._take_draft()
            elif handmade:
                self.say("Your edited rules do not fit this class or table. They come back when they do.")

        self.start(work, show)

    def _take_draft(self) -> None:
        if draft := found_draft(self.session.dataset, ".rules"):
            draft.unlink()
        self.say("These are the rules that you were editing when the app was cut off. L learns new ones.")

    @property
    def are_users_own(self) -> bool:
        now = self.current
        return bool(now and (now.by_hand or now.learning != Learning() or _wording(now.base) in self._filed))

    def _unwritten_rules(self) -> RuleBase | None:
        mine = (version.base for version in (self.current, self._handmade) if version and version.by_hand)
        return next((base for base in mine if _wording(base) not in self._filed), None)

    def unwritten(self) -> str:
        return "your rules (w on Rules writes them)" if self._unwritten_rules() else ""

    def rescue(self) -> None:
        if (base := self._unwritten_rules()) and self._edited_on:
            from tabscout.rules.exporting import write_rules

            write_rules(base, new_draft(self._edited_on, ".rules"))

    def present(self) -> None:
        bench, base = self.bench, self.version.base
        if self.version.by_hand:
            self._edited_on = self.session.dataset
        self.start(lambda _: bench.review(base), self._show, group="review")

    def _show(self, review: Review) -> None:
        self.review, self.current = review, replace(self.version, base=review.base)
        rules = review.figures.rules
        warned = {finding.rule for finding in review.figures.findings if finding.check != "overlap"}
        grid = rules_grid(review.figures)
        self.table.show_rows(
            grid.header, grid.rows, mark=lambda at: "!" if at + 1 in warned else "*" * rules[at].pinned
        )
        self.on_table_moved()

    def on_table_moved(self) -> None:
        if self.review and self.review.base is self.version.base:
            lines = review_lines(self.review, self.version.learning, self.version.foreign)
            self.heading.draw(
                [spread([piece(f" {line.text}", line.tone)], [], self.app.size.width) for line in lines]
            )
            self.detail.show(rule_view(self.review, self.position, self.threshold))

    def _learn(self, words: str, **changes: Any) -> None:
        bench, before = self.bench, self.version
        learning, kept = replace(before.learning, **changes), bool(before.base.pinned)

        def show(base: RuleBase) -> None:
            self.adopt(Version(base, learning, by_hand=kept, foreign=kept and before.foreign), words, 0)

        self.start(lambda progress: bench.learn(learning, before.base, progress), show)

    def action_learn(self) -> None:
        self._learn("learn again")

    def action_detail(self, step: int) -> None:
        detail = self.version.learning.detail + step
        self._learn(f"learn at detail {detail}", detail=detail)

    def action_curve(self) -> None:
        def chosen(detail: int) -> None:
            self._learn(f"learn at detail {detail}", detail=detail)

        self.app.push_screen(CurveScreen(self.bench, self.version, chosen))

    def action_method(self) -> None:
        def chosen(method: str) -> None:
            self._learn(f"learn by {METHOD_NAMES[method]}", method=method)

        methods = {name: (name, words) for name, words in METHOD_NAMES.items()}
        self.pick("Method", methods, chosen, self.version.learning.method)

    def action_bound(self, name: str) -> None:
        def given(text: str) -> None:
            if text.strip() and not text.strip().isdecimal():
                raise TabscoutError(f"{text!r} is not a whole number.")
            self._learn(
                "learn within the bound", **{name: int(text) if text.strip() else getattr(Learning, name)}
            )

        question = "Most rules, with the default" if name == "max_rules" else "Most conditions in a rule"
        self.ask(question, given, str(getattr(self.version.learning, name) or ""))

    def action_fixes(self) -> None:
        bench, base = self.bench, self.version.base

        def offer(found: dict[Correction, RuleBase]) -> None:
            def chosen(correction: Correction) -> None:
                self.change(found[correction], f"correct rule {correction.rule}", correction.rule - 1)

            if not found:
                self.say("No small change does better on the working rows.")
            elif self is self.app.screen:
                self.pick(
                    "Correction, by its gain on working rows",
                    {c: correction_text(c, bench.learner.metric) for c in found},
                    chosen,
                )

        self.start(lambda progress: bench.corrections(base, progress), offer)

    def action_rows(self, wrong: bool) -> None:
        self.app.push_screen(FiredRowsScreen(self.bench, self.version.base, self.position if wrong else None))

    def action_report(self) -> None:
        if self.review is None:
            raise TabscoutError("There are no rules yet.")
        head = review_lines(self.review, self.version.learning, self.version.foreign)
        figures = self.review.figures
        self.read([*head, Line(), *figures_view(figures), Line(), *confusion_view(figures)])

    def action_write(self) -> None:
        bench, base = self.bench, self.version.base

        def write(path: Path) -> None:
            def done(_: None) -> None:
                self._filed.add(_wording(base))
                self.say(f"Wrote {path}.", "good")

            self.start(lambda _: bench.write(base, path), done, group="write")

        stem = self.session.dataset.stem
        self.ask_output("Write rules (or .sql, .py, .json) to", write, f"{stem}.rules")

    def action_open(self) -> None:
        bench = self.bench

        def read(path: Path) -> None:
            base = bench.learner.declared(read_rules(path))
            self._filed.add(_wording(base))
            self.adopt(replace(self.version, base=base, by_hand=True, foreign=True), f"read {path.name}", 0)

        self.ask_path("Rules file", read)


def _wording(base: RuleBase) -> tuple[object, ...]:
    """What the user made of the rules, without their figures."""
    return tuple((rule_text(rule), rule.pinned) for rule in base.rules)
