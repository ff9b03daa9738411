"""Saving the open table to the knowledge base, from any screen that has grounds for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout.core.progress import Progress
from tabscout_tui.screens.base import Page
from tabscout_tui.views.learning import lesson_line

if TYPE_CHECKING:
    from tabscout.workflows.compare import Comparison
    from tabscout.workflows.teach import Lesson


def teach_base(page: Page, comparison: Comparison | None = None, best: str | None = None) -> None:
    """Save measured scores, a best model chosen by hand, or both."""
    dataset, scoring = page.session.dataset, dict(page.session.scoring)

    def work(progress: Progress) -> Lesson:
        from tabscout.workflows.teach import teach

        return teach(dataset, comparison, best=best, progress=progress, **scoring)

    def taught(lesson: Lesson) -> None:
        page.session.base_edits += 1
        page.changed()
        line = lesson_line(lesson)
        page.say(f"Saved to the base. {line.text}", line.tone)

    page.start(work, taught, group="teach")


def choose_best(page: Page, comparison: Comparison | None = None, current: str | None = None) -> None:
    """Ask which model is best, and save that."""

    def work(progress: Progress) -> dict[str, tuple[str, str]]:
        from tabscout.workflows.shelf import Shelf

        return {model.name: (model.name, model.description) for model in Shelf.load().pick_models(None)}

    def offer(models: dict[str, tuple[str, str]]) -> None:
        page.pick("Best model", models, lambda best: teach_base(page, comparison, best), current)

    page.start(work, offer, group="models", wait=False)
