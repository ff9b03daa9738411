"""The dialogs that edit how models are scored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabscout.evaluation.scoring import METRICS, Scoring
from tabscout_tui.screens.base import Page
from tabscout_tui.typed import whole_number
from tabscout_tui.widgets.paths import complete_path, require_files, typed_path

Setter = Callable[[Any], None]


def _ask_metric(page: Page, name: str, current: Any, then: Setter) -> None:
    page.pick("Metric", METRICS, then, current)


def _ask_number(page: Page, name: str, current: Any, then: Setter) -> None:
    page.ask(f"{name.capitalize()} (nothing for the default)", lambda text: then(whole_number(text)))


def ask_file(page: Page, name: str, current: Any, then: Setter) -> None:
    def answered(text: str) -> None:
        path = typed_path(text)
        if text.strip():
            require_files(path)
        then(str(path) if text.strip() else None)

    text = str(current) if isinstance(current, str | Path) else ""
    page.ask(f"{name.capitalize()} file (nothing for none)", answered, text, complete_path)


def _ask_column(page: Page, name: str, current: Any, then: Setter) -> None:
    def offer(names: list[str]) -> None:
        page.pick(f"{name.capitalize()} column", {None: "(none)", **{n: n for n in names}}, then, current)

    dataset = page.session.dataset
    page.start(lambda progress: [c.name for c in dataset.profile(progress).columns], offer, group="options")


@dataclass(frozen=True)
class Option:
    meaning: str
    ask: Callable[[Page, str, Any, Setter], None]
    unset: str = "none"


OPTIONS = {
    "metric": Option("what a score measures", _ask_metric),
    "folds": Option("cross-validation folds", _ask_number),
    "group": Option("rows with one value share a fold", _ask_column, "detected"),
    "time": Option("train on earlier rows, score on later", _ask_column),
    "test": Option("score on this file, not on folds", ask_file),
    "recipe": Option("preparation refitted in each fold", ask_file),
    "sample": Option("the most rows that are modelled", _ask_number),
    "seed": Option("seeds samples, folds and models", _ask_number),
    "jobs": Option("cores to use", _ask_number, "automatic"),
}


def edit_scoring(page: Page) -> None:
    scoring = Scoring(**page.session.scoring)
    labels = {
        name: (f"{name:7} {_shown(getattr(scoring, name), option)}", option.meaning)
        for name, option in OPTIONS.items()
    }
    page.pick("Scoring option", labels, lambda name: edit_option(page, name))


def edit_option(page: Page, name: str) -> None:
    def change(value: Any) -> None:
        changed = {
            key: given for key, given in {**page.session.scoring, name: value}.items() if given is not None
        }
        shown = _shown(getattr(Scoring(**changed), name), OPTIONS[name])
        page.session.scoring = changed
        page.say(f"{name.capitalize()}: {shown}.")
        page.changed()

    OPTIONS[name].ask(page, name, getattr(Scoring(**page.session.scoring), name), change)


def _shown(value: Any, option: Option) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return option.unset if value is None else str(value) if isinstance(value, str | Path) else "from Prepare"
