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
from tabscout.preparing.writer import Output, Written, check_table_output, write_table
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing
from tabscout.reading.skipped_lines import SkippedLine, left_out_notes
from tabscout.reading.table import Table, open_table
from tabscout.reading.unreadable import unreadable_notes
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.predicting.columns import Columns
from tabscout.workflows.predicting.loading import load_fitted_model
from tabscout.workflows.predicting.score import Scorer
from tabscout.workflows.rules.binding import as_rules, bind_rules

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
    """`answer` gives the columns to add to a batch of the table's text, and feeds the scorer."""

    table: Table
    target: str | None
    metric: str
    scorer: Scorer
    parsings: Mapping[str, Parsing]
    answer: Callable[[pl.DataFrame, Callable[[], None]], dict[str, pl.Series]]
    notes: Callable[[], Iterator[str]]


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
    table, predicted, step = applier.table, Counter[str | None](), Step("Predicting")
    column = _free_name("prediction", table.names)

    def report(reading: Step) -> None:
        nonlocal step
        progress(step := replace(reading, activity="Predicting"))

    def batches() -> Iterator[pl.DataFrame]:
        size = max(CHUNK_ROWS, BATCH_PROBABILITIES // len(applier.scorer.classes))
        for whole in table.text_batches(report):
            for cells in whole.iter_slices(size) if whole.height else [whole]:
                added = applier.answer(cells, lambda: progress(step))
                predicted.update(dict(added["prediction"].alias("label").value_counts().iter_rows()))
                yield cells.hstack(
                    [values.alias(_free_name(name, table.names)) for name, values in added.items()]
                )

    written = write_table(
        batches(), output, inputs=inputs, parsings=applier.parsings, like=table.settings, escape=escape
    )
    scores, scored = applier.scorer.scores(), applier.scorer.true.total()
    metric = applier.metric if applier.metric in scores or not scores else "accuracy"
    notes = [*applier.notes(), *_table_notes(table, written.rows, column)]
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
    settings = dataset.settings
    if settings.header is None and model.origin["format"] == "delimited text":
        settings = replace(settings, header=model.origin["detected"]["header"])  # A few rows cannot show it.
    table = open_table(dataset.source, settings, progress)
    columns, scorer = Columns(model, table, dataset.choices.rename, settings.decimal), Scorer(model.classes)
    labels, pools = pl.Series(model.classes), ThreadpoolController()

    def answer(cells: pl.DataFrame, tick: Callable[[], None]) -> dict[str, pl.Series]:
        typed = columns.typed(cells)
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
        true = unnamed(typed, model.target) if model.target in columns.names else None
        scorer.add(added["prediction"], true, chances if model.metric == "roc_auc" else None)
        if probabilities:
            added |= {
                f"probability_{label}": pl.Series(p.round(6))
                for label, p in zip(labels, chances.T, strict=True)
            }
        return added

    parsings = {theirs: columns.parsings[name] for name, theirs in columns.names.items()}
    notes = partial(columns.notes, model.target)
    return _Applier(table, model.target, model.metric, scorer, _typing(parsings), answer, notes)


def _rules_applier(path: Path, dataset: Dataset, rule: bool, progress: Progress) -> _Applier:
    base, table = as_rules(path), dataset.table(progress)
    spellings = {base.target or "class", base.file_names.get(base.target or ""), dataset.choices.target}
    bound = bind_rules(base, dataset, progress, with_class=not spellings.isdisjoint(table.names))
    base, target = bound.base, bound.base.target if bound.base.target in bound.names else None
    aliases = dict(base.parsings[target].aliases) if target else {}
    scorer, unreadable = Scorer([aliases.get(r.label, str(r.label)) for r in base.rules]), Counter[str]()

    def answer(cells: pl.DataFrame, tick: Callable[[], None]) -> dict[str, pl.Series]:
        typed, added = bound.typed(cells), bound.apply(cells).to_dict()
        added["prediction"] = added["prediction"].replace(aliases) if aliases else added["prediction"]
        scorer.add(added["prediction"], unnamed(typed, target) if target else None)
        unreadable.update(bound.unreadable(cells, typed))
        return added if rule else {"prediction": added["prediction"]}

    notes = partial(unreadable_notes, unreadable)
    parsings = {theirs: base.parsings[name] for name, theirs in bound.names.items()}
    return _Applier(table, base.target, "accuracy", scorer, _typing(parsings), answer, notes)


def _typing(parsings: Mapping[str, Parsing]) -> dict[str, Parsing]:
    """Parquet and ARFF get types for numbers and dates. Labels stay as they are written."""
    return {name: parsing for name, parsing in parsings.items() if not parsing.holds_labels}


def _free_name(name: str, taken: Sequence[str]) -> str:
    return next(
        free for n in range(len(taken) + 1) if (free := f"{name}_{n + 1}" if n else name) not in taken
    )
