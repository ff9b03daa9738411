"""The dialogs that train a model, apply it and export it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tabscout
from tabscout.core.progress import Progress
from tabscout.reading.sources import source_paths
from tabscout_tui.screens.base import Page
from tabscout_tui.typed import seconds
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.prediction import prediction_view
from tabscout_tui.views.training import training_view
from tabscout_tui.widgets.paths import require_files

if TYPE_CHECKING:
    from tabscout.workflows.predicting.predict import Prediction
    from tabscout.workflows.training.results import Training

COMBINATIONS = {
    "voting": "the three best models, with equal votes",
    "stacking": "a model of what the three best models say",
    "bagging": "trees on bootstrap samples",
    "adaboost": "small trees, each on the mistakes of those before",
}
USUAL_BUDGET = 30
LIKE = "like a model file"


def ask_train(
    page: Page, models: Sequence[str], trained: Callable[[Path], None], last: Path | None = None
) -> None:
    dataset, given = page.session.dataset, page.session.scoring | page.session.extras_of("cluster")

    def run(path: Path, plan: dict[str, Any]) -> None:
        def done(training: Training) -> None:
            trained(path)
            page.read([*training_view(training), Line("Here, p on Compare applies it.", "dim")])

        page.start(
            lambda progress: tabscout.train(dataset, path, progress=progress, **plan, **given),
            done,
            group="train",
        )

    def ask_where(**plan: Any) -> None:
        name = f"{dataset.stem}{'-again' * ('like' in plan)}.model"
        page.ask_output("Write the model to", lambda path: run(path, plan), name)

    def like(model: Path) -> None:
        require_files(model)
        ask_where(like=model)

    def chosen(model: str | None) -> None:
        if model is None:
            question = "Seconds to spend (empty for no limit)"
            page.ask(
                question,
                lambda text: ask_where(budget=seconds(text)),
                f"{page.session.extras.get('budget', USUAL_BUDGET):g}",
            )
        elif model == LIKE:
            page.ask_path("Model file to train again", like, str(last or ""))
        else:
            ask_where(model=model)

    options: dict[str | None, tuple[str, str]] = {None: ("the best", "search models, settings and blends")}
    options |= {name: (name, COMBINATIONS.get(name, "")) for name in (*models, *COMBINATIONS)}
    options[LIKE] = LIKE, "its members, columns and options, on this table"
    page.pick("Train", options, chosen)


def ask_predict(page: Page, trained: Path | None) -> None:
    dataset, jobs = page.session.dataset, page.session.scoring.get("jobs")

    def run(model: Path, table: Path, output: Path, extra: str) -> None:
        def work(progress: Progress) -> Prediction:
            from tabscout.workflows.predicting.predict import predict

            # The open table keeps the settings that it is read with.
            source = dataset if [path.resolve() for path in dataset.paths] == [table.resolve()] else table
            chances, rule = extra == "probabilities", extra == "rule"
            return predict(
                model, source, output, probabilities=chances, rule=rule, jobs=jobs, progress=progress
            )

        page.start(work, lambda prediction: page.read(prediction_view(prediction)), group="predict")

    def ask_extra(model: Path, table: Path, output: Path) -> None:
        extras = {
            "": "the prediction",
            "probabilities": "also a model's probabilities",
            "rule": "also the rule that fired",
        }
        page.pick("Add", extras, lambda extra: run(model, table, output, extra))

    def ask_where(model: Path, table: Path) -> None:
        require_files(*source_paths(table))
        name = f"{table.stem}-predicted.csv"
        page.ask_output("Write the predictions to", lambda output: ask_extra(model, table, output), name)

    def ask_table(model: Path) -> None:
        require_files(model)
        page.ask_path(
            "Table to predict", lambda table: ask_where(model, table), "".join(map(str, dataset.paths[:1]))
        )

    page.ask_path("Model or rules file", ask_table, str(trained or ""))


def ask_export(page: Page, trained: Path | None) -> None:
    def run(model: Path, script: Path) -> None:
        def work(progress: Progress) -> Path:
            from tabscout.workflows.training.script import export_script

            return export_script(model, script)

        page.start(work, lambda path: page.say(f"Wrote {path}. Run it with python.", "good"), group="export")

    def ask_where(model: Path) -> None:
        require_files(model)
        page.ask_output("Write the script to", lambda script: run(model, script), f"train_{model.stem}.py")

    page.ask_path("Model file (w trains one)", ask_where, str(trained or ""))
