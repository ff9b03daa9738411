"""The dialogs that train a model, apply it and export it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tabscout
from tabscout.core.errors import DriftError
from tabscout.reading.sources import source_paths
from tabscout_tui.flows.suspects import answer_key
from tabscout_tui.input_parsers import number, seconds
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.prediction import prediction_view
from tabscout_tui.views.training import training_view
from tabscout_tui.widgets.paths import require_files

COMBINATIONS = {
    "voting": "the three best models, with equal votes",
    "stacking": "a model of what the three best models say",
    "bagging": "trees on bootstrap samples",
    "adaboost": "small trees, each on the mistakes of those before",
}
EXTRA_COLUMNS = {
    "": "the prediction",
    "probabilities": "also a model's probabilities",
    "intervals": "also a model's interval for a quantity",
    "rule": "also the rule that fired",
}
USUAL_BUDGET = 30
LIKE = "like a model file"


async def train_model(screen: AppScreen, models: Sequence[str] = ()) -> None:
    session, dataset = screen.session, screen.session.dataset
    plan = await _ask_plan(screen, models)
    name = f"{dataset.stem}-again" if "like" in plan else dataset.stem
    path = await screen.ask_output("Write the model to", f"{name}.model")
    options = plan | session.scoring | session.extras_of("cluster", "max_memory")
    training = await screen.run_job(
        lambda progress: tabscout.train(dataset, path, progress=progress, **options), "train"
    )
    session.model_file = path
    screen.read([*training_view(training, answer_key), Line("Here, p on Compare applies it.", "dim")])


async def _ask_plan(screen: AppScreen, models: Sequence[str]) -> dict[str, Any]:
    """What to train, as arguments of `train`."""
    options: dict[str | None, tuple[str, str]] = {None: ("the best", "search models, settings and blends")}
    options |= {name: (name, COMBINATIONS.get(name, "")) for name in (*models, *COMBINATIONS)}
    options[LIKE] = LIKE, "its members, columns and options, on this table"
    model = await screen.pick("Train", options)
    if model is None:
        usual = screen.session.extras.get("budget", USUAL_BUDGET)
        return {"budget": await screen.ask("Seconds to spend (empty for no limit)", seconds, f"{usual:g}")}
    if model == LIKE:
        return {"like": await _ask_model_file(screen, "Model file to train again")}
    return {"model": model}


async def predict_table(screen: AppScreen) -> None:
    dataset = screen.session.dataset
    model = await _ask_model_file(screen, "Model or rules file")
    open_file = str(dataset.paths[0]) if dataset.paths else ""
    table = await screen.ask_path("Table to predict", open_file, _require_table)
    output = await screen.ask_output("Write the predictions to", f"{table.stem}-predicted.csv")
    extra = await screen.pick("Add", EXTRA_COLUMNS)
    # The open table keeps the settings that it is read with.
    source = dataset if [path.resolve() for path in dataset.paths] == [table.resolve()] else table
    options: dict[str, Any] = {"probabilities": extra == "probabilities", "rule": extra == "rule"}
    if extra == "intervals":
        level = await screen.ask("Share of true values that it should hold", number, "0.8")
        options |= {"intervals": True, "level": level}
    options["jobs"] = screen.session.scoring.get("jobs")
    predict = partial(tabscout.predict, model, source, output, **options)
    try:
        prediction = await screen.run_job(lambda progress: predict(progress=progress), "predict")
    except DriftError as error:
        await screen.confirm("An input seems broken. Predict all the same?", _worst_drift(error))
        prediction = await screen.run_job(lambda progress: predict(force=True, progress=progress), "predict")
    screen.read(prediction_view(prediction))


def _worst_drift(error: DriftError) -> str:
    worst, *others = (drift for drift in error.drift if drift.severity == "error")
    also = f" Also broken: {', '.join(drift.name for drift in others)}." if others else ""
    return f"{worst.message}{also} Nothing was written."


async def export_model(screen: AppScreen) -> None:
    model = await _ask_model_file(screen, "Model file (w trains one)")
    script = await screen.ask_output("Write the script to", f"train_{model.stem}.py")
    written = await screen.run_job(lambda _: tabscout.export_script(model, script), "export")
    screen.say(f"Wrote {written}. Run it with python.", "good")


async def _ask_model_file(screen: AppScreen, question: str) -> Path:
    return await screen.ask_path(question, str(screen.session.model_file or ""), require_files)


def _require_table(path: Path) -> None:
    require_files(*source_paths(path))
