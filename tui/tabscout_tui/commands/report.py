from typing import Any

import click

from tabscout_tui.commands.options import with_dataset, with_force, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, say_written, show


@click.command()
@click.option("-o", "--output", metavar="OUT", type=click.Path(), help="The page to write: .html or .md.")
@click.option("--budget", type=float, metavar="SECONDS", help="Stop the race then, with the best so far.")
@click.option("--all", is_flag=True, help="Measure every model on every fold, with no race.")
@click.option("--rules", metavar="RULES", type=click.Path(), help="Show these rules instead of learned ones.")
@click.option("--rows", metavar="N", type=int, help="Include the first N raw rows. Default: none.")
@click.option(
    "--min-count", metavar="N", type=click.IntRange(1), help="Name only values in N rows or more. Default: 5."
)
@with_force
@with_dataset
@with_scoring
@with_json
def report(dataset: Any, output: str | None, scoring: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Write all of it on one page, to send to a colleague."""
    if output is None and not as_json:
        raise click.UsageError("Name the page to write: -o report.html, or -o report.md.")
    import tabscout
    from tabscout.workflows.runtime import Runtime
    from tabscout_tui.views.report_model import with_full_names
    from tabscout_tui.views.report_summary import summary_view

    given = {name: value for name, value in options.items() if value is not None}
    with Runtime() as runtime, progress_line() as progress:
        result = tabscout.report(dataset, output, runtime=runtime, progress=progress, **given, **scoring)
    show(result, lambda result: summary_view(with_full_names(result)), as_json, output)
    say_written(output)
