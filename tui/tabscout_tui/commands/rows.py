"""`tabscout rows`"""

import click

from tabscout.workflows.data.dataset import Dataset
from tabscout_tui.commands.options import with_dataset, with_json
from tabscout_tui.commands.output import progress_line, show
from tabscout_tui.views.rows import rows_view


@click.command()
@click.option(
    "--where",
    metavar="CONDITION",
    multiple=True,
    help="Such as 'age>=30', 'city=Brno', 'name~son', 'income=' for missing, or text to find. Repeatable.",
)
@click.option(
    "--start", metavar="N", type=click.IntRange(1), default=1, help="Begin with the Nth row that passes."
)
@click.option("--count", metavar="N", type=click.IntRange(0), default=20, help="Rows to show. Default: 20.")
@with_dataset
@with_json
def rows(dataset: Dataset, where: tuple[str, ...], start: int, count: int, as_json: bool) -> None:
    """Show a table's rows, or those that meet conditions."""
    from tabscout.workflows.exploring.rows import rows as read_rows

    with progress_line() as progress:
        page = read_rows(dataset, progress, where=where, start=start - 1, count=count)
    show(page, rows_view, as_json)
