"""Saving tables to the knowledge base, from any screen that has grounds for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tabscout
from tabscout.core.progress import Progress
from tabscout_tui.screens.base import Page
from tabscout_tui.session import TABLE_OPTIONS
from tabscout_tui.views.blocks import View
from tabscout_tui.views.learning import learning_view, lesson_line

if TYPE_CHECKING:
    from tabscout.workflows.base.teach import Lesson
    from tabscout.workflows.comparing.compare import Comparison


def teach_base(page: Page, comparison: Comparison | None = None, best: str | None = None) -> None:
    """Save measured scores, a best model chosen by hand, or both."""
    dataset, scoring = page.session.dataset, dict(page.session.scoring)

    def work(progress: Progress) -> Lesson:
        from tabscout.workflows.base.teach import teach

        return teach(dataset, comparison, best=best, progress=progress, **scoring)

    def taught(lesson: Lesson) -> None:
        page.session.base_edits += 1
        page.changed()
        line = lesson_line(lesson)
        page.say(f"Saved to the base. {line.text}", line.tone)

    page.start(work, taught, group="teach")


def teach_files(page: Page, *paths: Path, **sources: Any) -> None:
    """Measure and save tables that need not be open, as `tabscout learn` does."""
    shell, reading = page.shell, dict(page.session.defaults)
    scoring = {name: value for name, value in page.session.scoring.items() if name not in TABLE_OPTIONS}
    options = scoring | sources | page.session.extras_of("models", "cluster", "repeats")

    def work(progress: Progress) -> View:
        return learning_view(tabscout.learn(*paths, reading=reading, progress=progress, **options))

    def taught(view: View) -> None:
        page.session.base_edits += 1
        page.changed()
        page.read(view)

    shell.start("learn", work, taught)


def choose_best(page: Page, comparison: Comparison | None = None, current: str | None = None) -> None:
    """Ask which model is best, and save that."""
    save = partial(teach_base, page, comparison)
    with_models(page, lambda models: page.pick("Best model", models, save, current))


def with_models(page: Page, then: Callable[[dict[str, tuple[str, str]]], None]) -> None:
    """Fetch the models that are switched on, as the options of a list."""

    def work(progress: Progress) -> dict[str, tuple[str, str]]:
        return {item.name: (item.name, item.description) for item in tabscout.list_models().models if item.on}

    page.start(work, then, group="models", wait=False)
