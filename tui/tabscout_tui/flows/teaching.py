"""Saving tables to the knowledge base, and choosing the meta-learner that learns from it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import tabscout
from tabscout_tui.flows.options import model_options
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.scaffold.task_question import settle_task
from tabscout_tui.session import TABLE_OPTIONS, with_option
from tabscout_tui.views.teaching import learning_view, teach_line

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison


async def teach_base(
    screen: AppScreen, comparison: Comparison | None = None, best: str | None = None
) -> None:
    """Save measured scores, a best model chosen by hand, or both."""
    await settle_task(screen)
    dataset, options = screen.session.dataset, screen.session.fit_options
    taught = await screen.run_job(
        lambda progress: tabscout.teach(dataset, comparison, best=best, progress=progress, **options), "teach"
    )
    line = teach_line(taught)
    screen.base_changed(f"Saved to the base. {line.text}", line.tone)


async def teach_files(screen: AppScreen, *paths: Path, **sources: Any) -> None:
    """Measure and save tables that need not be open, as `tabscout learn` does."""
    shell, session = screen.shell, screen.session
    general = {name: value for name, value in session.fit_options.items() if name not in TABLE_OPTIONS}
    options = general | sources | session.extras_of("models", "cluster", "repeats")
    learned = await shell.jobs.start(
        shell,
        "learn",
        lambda progress: tabscout.learn(*paths, progress=progress, **session.defaults, **options),
    )
    screen.base_changed()
    screen.read(learning_view(learned))


async def choose_best(
    screen: AppScreen, comparison: Comparison | None = None, current: str | None = None
) -> None:
    """Ask which model is best, and save that."""
    best = await screen.pick("Best model", await model_options(screen), current)
    await teach_base(screen, comparison, best)


async def learner_options(screen: AppScreen) -> dict[str, tuple[str, str]]:
    """The meta-learners as the options of a list, the default first."""

    def descriptions(_: object) -> dict[str, str]:
        from tabscout.workflows.advice.learner import learner_choices

        return learner_choices()

    learners = await screen.run_job(descriptions, "learners")
    return {name: (name, description) for name, description in learners.items()}


async def choose_learner(screen: AppScreen) -> None:
    session, learners = screen.session, await learner_options(screen)
    default = next(iter(learners))
    name = await screen.pick("Meta-learner", learners, session.advising.get("learner", default))
    session.advising = with_option(session.advising, "learner", None if name == default else name)
    screen.changed()
    screen.say(f"Advice now comes from {name}.")
