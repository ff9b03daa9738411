"""The rows of a separate test file, read as the training file's are."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.evaluation.scoring import Scoring
from tabscout.reading.adapting import adapted, for_cells
from tabscout.reading.batch import Request, unnamed
from tabscout.reading.parsing import Parsing, parse
from tabscout.reading.skipped_lines import left_out_notes
from tabscout.reading.table import Table
from tabscout.reading.unreadable import MISREAD_CELLS, count_unreadable, unreadable_notes
from tabscout.workflows.data.dataset import Dataset


def read_test_rows(
    dataset: Dataset,
    scoring: Scoring,
    parsings: Mapping[str, Parsing],
    target: str,
    most: int,
    progress: Progress,
) -> tuple[pl.DataFrame, list[str]]:
    """A uniform sample of the rows that have a class, and notes on what could not be read."""
    table = _open(dataset, scoring, parsings, progress)
    random = np.random.default_rng(scoring.seed)
    kept, lots = pl.DataFrame(), np.empty(0)
    read, unreadable = Counter[str](), Counter[str]()
    lenient = {name: adapted(parsing) for name, parsing in parsings.items()}
    for cells in table.read(Request(list(parsings)), progress):
        theirs = for_cells(lenient, cells, table)
        batch = parse(cells, theirs)
        read.update({column.name: len(column) - column.null_count() for column in batch})
        unreadable.update(count_unreadable(cells, batch, theirs))
        labelled = batch.filter(unnamed(batch, target).is_not_null())
        lots = np.r_[lots, random.random(labelled.height)]
        drawn = np.sort(np.argsort(lots)[:most])
        kept, lots = kept.vstack(labelled)[drawn], lots[drawn]
    if kept.is_empty():
        raise TabscoutError(f"No row of {table.name} has a class, so there is nothing to score on.")
    if misread := [name for name, count in unreadable.items() if count >= max(MISREAD_CELLS, read[name])]:
        raise TabscoutError(
            f"{table.name}: {misread[0]!r} is not written as it is in {dataset.name}, so most of its cells "
            "cannot be read. Save both files with the same decimal mark and date format."
        )
    placed = {f"{name} in {table.name}": count for name, count in unreadable.items()}
    return kept, [*unreadable_notes(placed), *left_out_notes(table.set_aside, f" of {table.name}")]


def _open(dataset: Dataset, scoring: Scoring, parsings: Mapping[str, Parsing], progress: Progress) -> Table:
    assert scoring.test is not None
    alike = replace(dataset.settings, max_rows=None, sheet=None)  # What the user gave; the rest is detected.
    test = Dataset(scoring.test, saved=False, **asdict(alike))
    if any(path.exists() and path.samefile(own) for path in test.paths for own in dataset.paths):
        raise TabscoutError(f"{test.name} is the training file itself. Give another, or leave --test out.")
    table = test.table(progress).renamed(dataset.choices.rename)
    if absent := [name for name in parsings if name not in table.names]:
        raise TabscoutError(f"{test.name} has no column {absent[0]!r}. A test file needs the same columns.")
    return table
