"""How many rows a task takes: a number that the user gave in full, and else what suits the table's width."""

from tabscout.core.errors import LimitError
from tabscout.core.memory import format_size, total_memory
from tabscout.core.message import Hint, Message, Public
from tabscout.core.progress import Progress
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_rows import affordable_rows

# A sampled cell is held typed and as a float, in the splits of training, and encoded in a worker.
CELL_BYTES = 64


def sample_size(dataset: Dataset, scoring: Scoring, progress: Progress, max_memory: int | None = None) -> int:
    """A given size is refused if it would not fit in `max_memory`, or else in the machine's."""
    features = dataset.features(progress)
    if not scoring.is_sample_given or scoring.sample <= affordable_rows(features):
        return min(scoring.sample, affordable_rows(features))
    rows, memory = min(scoring.sample, dataset.about(progress).rows), max_memory or total_memory()
    if rows > (most := max(affordable_rows(features), memory // (CELL_BYTES * len(features)))):
        raise LimitError(
            Message(
                "A sample of {:,} rows needs about {}, and there is {}. Give at most {:,} with {}. "
                "Without it, train takes all rows in far less memory.",
                rows,
                Public(format_size(rows * CELL_BYTES * len(features))),
                Public(format_size(memory)),
                most,
                Hint("sample"),
            )
        )
    return scoring.sample
