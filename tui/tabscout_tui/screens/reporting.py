"""The key that writes the report, from any screen."""

from pathlib import Path
from typing import Any

import tabscout
from tabscout.core.progress import Progress
from tabscout.preparing.recipe import Recipe
from tabscout_tui.screens.advice import AdviceScreen
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.compare import CompareScreen
from tabscout_tui.screens.features import FeaturesScreen
from tabscout_tui.screens.rules import RulesScreen


def ask_report(page: Page) -> None:
    shell, dataset = page.shell, page.session.dataset

    def write(path: Path) -> None:
        extras = page.session.extras_of("budget", "rows", "min_count")
        options = page.session.scoring | extras | _at_hand(shell.query_pages())
        if isinstance(recipe := page.session.recipe, Recipe):
            options["recipe"] = page.session.filed_recipes.get(
                recipe, recipe
            )  # So that a command can name it.

        def work(progress: Progress) -> Any:
            return tabscout.report(dataset, path, progress=progress, **options)

        # The job is the app's, so it goes on while the user moves between screens.
        shell.start("report", work, lambda _: (shell.page or page).say(f"Wrote {path}.", "good"))

    name = dataset.stem
    page.ask_output("Write the report to (.html or .md)", write, f"{name}-report.html")


def _at_hand(screens: list[Page]) -> dict[str, Any]:
    """What the screens have worked out for the table as it is now, as arguments of `report`."""
    results: dict[str, Any] = {}
    for screen in screens:
        if screen.loaded != (screen.inputs(),) or screen.busy("main"):
            continue
        match screen:
            case FeaturesScreen():
                results["characterization"] = screen.result
            case AdviceScreen() if not screen.session.advising:
                results["advice"] = screen.advice
            case CompareScreen() if screen.comparison and screen.comparison.best:
                results["comparison"] = screen.comparison
            # Rules that the user has neither shaped nor written are better learned again, from all the rows.
            case RulesScreen() if screen.are_users_own:
                results["rules"] = screen.version.base
    return results
