"""One model of a comparison, on a page of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout.core.progress import Progress
from tabscout_tui.screens.reader import ReaderScreen
from tabscout_tui.views.comparison import details_view

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison, Details


class DetailsScreen(ReaderScreen):
    """Which classes a model confuses, and how much its score needs each column."""

    def __init__(self, comparison: Comparison, model: str) -> None:
        super().__init__(())
        self.comparison, self.model = comparison, model

    def load(self) -> None:
        def work(progress: Progress) -> Details:
            from tabscout.workflows.comparing.details import model_details

            return model_details(self.comparison, self.model, progress)

        self.start(work, self._show, partial=self._show)

    def _show(self, details: Details) -> None:
        self.viewer.show(details_view(details), keep_place=True)
