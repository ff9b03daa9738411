"""`tabscout associations`"""

import click

from tabscout.workflows.data.dataset import Dataset
from tabscout_tui.commands.options import with_dataset, with_json
from tabscout_tui.commands.output import progress_line, show
from tabscout_tui.views.associations import associations_view


@click.command()
@click.option("--column", metavar="COLUMN", help="Only the pairs of this column.")
@click.option("--top", metavar="N", type=click.IntRange(1), default=20, help="Pairs to show. Default: 20.")
@with_dataset
@with_json
def associations(dataset: Dataset, column: str | None, top: int, as_json: bool) -> None:
    """Show the most strongly associated pairs of columns, of any kinds."""
    from tabscout.workflows.exploring.associations import associations as find_pairs

    with progress_line() as progress:
        result = find_pairs(dataset, progress, column=column, top=top)
    show(result, associations_view, as_json)
