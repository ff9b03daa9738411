"""Apply a model or a rules file to a table of any size."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from tabscout.core.display import Displayed
from tabscout.core.errors import TabscoutError
from tabscout.core.jobs import job_count, run_calls
from tabscout.core.progress import Progress, Step, silent
from tabscout.models.fitted_model import FittedModel
from tabscout.models.model_file import opening
from tabscout.preparing.layout import codes
from tabscout.preparing.writer import Output, Written, check_table_output, keeps_text, write_table
from tabscout.reading.batch import Request, unnamed
from tabscout.reading.binding import BoundTable
from tabscout.reading.skipped_lines import SkippedLine, left_out_notes
from tabscout.reading.table import Table
from tabscout.rules.applying import apply_rules
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.schemas import bind_dataset
from tabscout.workflows.predicting.loading import load_fitted_model
from tabscout.workflows.predicting.score import Scorer
from tabscout.workflows.rules.binding import UNSEEN_EFFECT, bind_rules

# Rows and probabilities that are worked on at a time, which bounds memory and the wait for a stop.
CHUNK_ROWS, BATCH_PROBABILITIES = 4000, 1_000_000


@dataclass(frozen=True)
class Prediction(Displayed):
    """`column` holds the predictions, and `predicted` counts them. `score` is None if the class is absent.

    `set_aside` lists the source's lines that are not rows, and so were not written.
    """

    name: str
    rows: int
    written: Written
    column: str
    predicted: Mapping[str, int]
    target: str | None
    metric: str
    score: float | None
    scores: Mapping[str, float]
    scored_rows: int
    notes: tuple[str, ...]
    set_aside: tuple[SkippedLine, ...]


@dataclass(frozen=True)
class _Applier:
    """A model or rules, bound to a table. `answer` gives the columns to add for a batch of values."""

    bound: BoundTable
    target: str | None
    metric: str
    scorer: Scorer
    answer: Callable[[pl.DataFrame, Callable[[], None]], dict[str, pl.Series]]
    unseen_effect: str


def predict(
    model: str | Path,
    source: Source,
    output: Output,
    *,
    probabilities: bool = False,
    rule: bool = False,
    force: bool = False,
    escape: bool = True,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Prediction:
    """Write the source's cells as they are, with a `prediction` for each row.

    On request a model adds each class's probability, and a rules file the number of the `rule` that fired.
    """
    path, dataset = Path(model), as_dataset(source)
    inputs = [path, *dataset.paths]
    check_table_output(output, inputs, force)
    with opening(path), path.open("rb") as file:
        is_model = file.read(4) == b"PK\x03\x04"
    if rule and is_model:
        raise TabscoutError(f"{path} is a model, and only a rules file can name a rule. Leave --rule out.")
    if probabilities and not is_model:
        raise TabscoutError(
            f"{path} is not a model, and rules give no probabilities. Ask for --rule instead."
        )
    if is_model:
        applier = _model_applier(load_fitted_model(path), dataset, probabilities, job_count(jobs), progress)
    else:
        applier = _rules_applier(path, dataset, rule, progress)
    bound, table = applier.bound, applier.bound.table
    predicted, step = Counter[str | None](), Step("Predicting")
    column, labels = _free_name("prediction", table.names), applier.scorer.classes
    has_types = isinstance(output, str | Path) and not keeps_text(Path(output))

    def report(reading: Step) -> None:
        nonlocal step
        progress(step := replace(reading, activity="Predicting"))

    def batches() -> Iterator[pl.DataFrame]:
        size = max(CHUNK_ROWS, BATCH_PROBABILITIES // len(applier.scorer.classes))
        for whole in table.read(Request(), report):
            for cells in whole.iter_slices(size) if whole.height else [whole]:
                values = bound.typed(cells)
                added = applier.answer(values, lambda: progress(step))
                predicted.update(dict(added["prediction"].alias("label").value_counts().iter_rows()))
                if (classes := bound.typed_classes(labels, cells)).dtype != pl.String:
                    added["prediction"] = classes.gather(codes(added["prediction"], labels))
                cells = bound.text_as_values(cells, values) if has_types else cells
                yield cells.hstack([new.alias(_free_name(name, table.names)) for name, new in added.items()])
        bound.check()

    written = write_table(batches(), output, inputs=inputs, like=table.settings, escape=escape)
    scores, scored = applier.scorer.scores(), applier.scorer.true.total()
    metric = applier.metric if applier.metric in scores or not scores else "accuracy"
    notes = [*bound.notes(applier.unseen_effect), *_table_notes(table, written.rows, column)]
    if predicted[None]:
        notes.append(f"Rows that no rule covers have no prediction: {predicted[None]:,}.")
    if scored and not scores:
        notes.append(f"{applier.target} holds none of the classes, so there is no score.")
    counts = {label: predicted[label] for label in applier.scorer.classes}
    return Prediction(
        table.name,
        written.rows,
        written,
        column,
        counts,
        applier.target,
        metric,
        scores.get(metric),
        scores,
        scored,
        tuple(notes),
        table.set_aside,
    )


def _table_notes(table: Table, rows: int, column: str) -> Iterator[str]:
    if column != "prediction":
        yield f"The table already has a column named prediction, so the new one is {column}."
    if table.settings.max_rows == rows:
        yield f"Only the first {rows:,} rows are read, as --max-rows or a saved setting says."
    yield from left_out_notes(table.set_aside)


def _model_applier(
    model: FittedModel, dataset: Dataset, probabilities: bool, jobs: int, progress: Progress
) -> _Applier:
    bound, scorer = bind_dataset(model.schema, dataset, progress), Scorer(model.classes)
    if unused := set(dataset.given_choices.keep).difference(bound.names.values()):
        raise TabscoutError(
            f"The model was trained without {min(unused)}. Leave --keep out, or train with it."
        )
    labels, pools = pl.Series(model.classes), ThreadpoolController()

    def answer(typed: pl.DataFrame, tick: Callable[[], None]) -> dict[str, pl.Series]:
        X = model.layout.matrix(typed)
        chances, decided = np.empty((len(X), len(labels))), np.empty(len(X), dtype=np.intp)
        parts = [slice(start, start + CHUNK_ROWS) for start in range(0, len(X), CHUNK_ROWS)]
        calls = ((index, partial(model.probabilities, X[part])) for index, part in enumerate(parts))
        one_thread = partial(pools.limit, limits=1, user_api="openmp")
        with pools.limit(limits=1), ThreadPoolExecutor(jobs, initializer=one_thread) as threads:
            for index, future in run_calls(threads, calls, tick, jobs):
                beliefs = future.result()
                chances[parts[index]], decided[parts[index]] = beliefs.natural, beliefs.decide(model.metric)
        added = {"prediction": labels.gather(decided)}
        true = unnamed(typed, model.target) if bound.has_target else None
        scorer.add(added["prediction"], true, chances if model.metric == "roc_auc" else None)
        if probabilities:
            added |= {
                f"probability_{label}": pl.Series(p.round(6))
                for label, p in zip(labels, chances.T, strict=True)
            }
        return added

    return _Applier(bound, model.target, model.metric, scorer, answer, "count as missing")


def _rules_applier(path: Path, dataset: Dataset, rule: bool, progress: Progress) -> _Applier:
    base, bound = bind_rules(path, dataset, progress)
    target = base.target if bound.has_target else None
    aliases = dict(base.parsings[target].aliases) if target else {}
    scorer = Scorer([aliases.get(r.label, str(r.label)) for r in base.rules])

    def answer(typed: pl.DataFrame, tick: Callable[[], None]) -> dict[str, pl.Series]:
        added = apply_rules(base, typed).to_dict()
        added["prediction"] = added["prediction"].replace(aliases) if aliases else added["prediction"]
        scorer.add(added["prediction"], unnamed(typed, target) if target else None)
        return added if rule else {"prediction": added["prediction"]}

    return _Applier(bound, base.target, "accuracy", scorer, answer, UNSEEN_EFFECT)


def _free_name(name: str, taken: Sequence[str]) -> str:
    return next(
        free for n in range(len(taken) + 1) if (free := f"{name}_{n + 1}" if n else name) not in taken
    )
