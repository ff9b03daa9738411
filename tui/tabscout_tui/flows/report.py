"""Writing the report, from any screen."""

from typing import Any

import tabscout
from tabscout.preparing.recipe import Recipe
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.scaffold.task_question import settle_task
from tabscout_tui.session import Session


async def write_report(screen: AppScreen) -> None:
    shell, session, dataset = screen.shell, screen.session, screen.session.dataset
    path = await screen.ask_output("Write the report to (.html or .md)", f"{dataset.stem}-report.html")
    await settle_task(screen)
    options = (
        session.fit_options | session.extras_of("budget", "rows", "min_count") | _results_at_hand(session)
    )
    if isinstance(session.recipe, Recipe):
        # A recipe that is in a file goes by its name, so that the report's command can give it.
        options["recipe"] = session.filed_recipes.get(session.recipe, session.recipe)
    await shell.jobs.start(
        shell, "report", lambda progress: tabscout.report(dataset, path, progress=progress, **options)
    )
    shell.in_sight.say(f"Wrote {path}.", "good")


def _results_at_hand(session: Session) -> dict[str, Any]:
    """What has been worked out for the table as it is now, as arguments of `report`."""
    results = {"characterization": session.result(session.characterization_key)}
    if not session.advising:
        results["advice"] = session.result(session.advice_key)
    if (comparison := session.result(session.comparison_key)) and comparison.best:
        results["comparison"] = comparison
    # Rules that the user has neither shaped nor written are better learned again, from all the rows.
    rules = session.rules
    if rules.current and rules.are_users_own and rules.task == session.task:
        results["rules"] = rules.current.base
    return results
