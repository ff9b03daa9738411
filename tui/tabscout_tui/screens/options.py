"""The dialogs that edit how models are scored, raced, taught and reported."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tabscout.evaluation.scoring import METRICS, Scoring, ScoringOptions
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.teaching import with_models
from tabscout_tui.typed import seconds, whole_number
from tabscout_tui.widgets.paths import complete_path, require_files, typed_path

Setter = Callable[[Any], None]


def _ask_metric(page: Page, name: str, current: Any, then: Setter) -> None:
    page.pick("Metric", METRICS, then, current)


def _ask_number(
    page: Page,
    name: str,
    current: Any,
    then: Setter,
    parse: Callable[[str], float | None] = whole_number,
    unit: str = "",
) -> None:
    given = (page.session.scoring | page.session.extras).get(name)  # A default is not typed in.
    question = f"{name.capitalize()}{unit} (nothing for the default)"
    page.ask(question, lambda text: then(parse(text)), "" if given is None else f"{given:.10g}")


_ask_seconds = partial(_ask_number, parse=seconds, unit=" in seconds")


def _ask_models(page: Page, name: str, current: Any, then: Setter) -> None:
    def offer(models: dict[str, tuple[str, str]]) -> None:
        page.pick_many("Models (none for all)", models, lambda names: then(names or None), current or ())

    with_models(page, offer)


def _ask_cluster(page: Page, name: str, current: Any, then: Setter) -> None:
    page.ask(
        "Dask scheduler (nothing for this machine)", lambda text: then(text.strip() or None), current or ""
    )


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
    "budget": Option("seconds for the race, and offered for training", _ask_seconds),
    "models": Option("those that Compare measures, or Base teaches", _ask_models, "all"),
    "timeout": Option("seconds after which one fit counts as hung", _ask_seconds, "automatic"),
    "cluster": Option("a Dask scheduler that runs the fits", _ask_cluster),
    "repeats": Option("sets of folds that teaching files measures", _ask_number, "default"),
    "rows": Option("raw rows in the report", _ask_number),
    "min_count": Option("rows that a value needs, to be named in the report", _ask_number, "default"),
}


def edit_options(page: Page) -> None:
    now = _values(page)
    labels = {
        name: (f"{name:9} {_shown(now.get(name), option)}", option.meaning)
        for name, option in OPTIONS.items()
    }
    page.pick("Option", labels, lambda name: edit_option(page, name))


def edit_option(page: Page, name: str) -> None:
    session = page.session

    def change(value: Any) -> None:
        if name in ScoringOptions.__annotations__:
            Scoring(**with_value(session.scoring, name, value))  # It refuses a bad one.
            session.scoring = with_value(session.scoring, name, value)
        else:
            session.extras = with_value(session.extras, name, value)
        page.say(f"{name.capitalize()}: {_shown(_values(page).get(name), OPTIONS[name])}.")
        page.changed()

    OPTIONS[name].ask(page, name, _values(page).get(name), change)


def with_value(options: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    """None takes an option back."""
    return {key: given for key, given in {**options, name: value}.items() if given is not None}


def _values(page: Page) -> dict[str, Any]:
    return vars(Scoring(**page.session.scoring)) | page.session.extras


def _shown(value: Any, option: Option) -> str:
    match value:
        case None:
            return option.unset
        case int() | float():
            return f"{value:,.10g}"
        case list():
            return ", ".join(value)
        case str() | Path():
            return str(value)
    return "from Prepare"
