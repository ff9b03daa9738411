"""Write rules to a file. An export is first tried on the table that they were learned from or checked on."""

from collections.abc import Iterable
from pathlib import Path

from tabscout.core.atomic import write_text
from tabscout.core.progress import Progress
from tabscout.reading.batch import ColumnRequest
from tabscout.rules.export_check import READERS, check_export
from tabscout.rules.exporting import export_text
from tabscout.rules.rule_base import RuleBase
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.rules.binding import bind_rules


def export_rules(
    base: RuleBase, dataset: Dataset, path: Path, inputs: Iterable[Path], progress: Progress
) -> None:
    text = export_text(base, path)
    if path.suffix.lower() in READERS and base.columns:
        _, bound = bind_rules(base, dataset, progress)
        for cells in bound.table.read(ColumnRequest(list(dict.fromkeys(bound.names.values()))), progress):
            check_export(base, path, bound.own_cells(cells), bound.typed(cells))
    write_text(path, text, inputs)
