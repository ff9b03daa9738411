"""`tabscout diff`"""

from typing import Any

import click

from tabscout.profiling.findings.finding import SEVERITIES, Severity
from tabscout.workflows.runtime import Runtime
from tabscout_tui.commands.options import with_json, with_reading
from tabscout_tui.commands.output import progress_line, show
from tabscout_tui.commands.profile import SevereFindings
from tabscout_tui.views.diff import diff_view


@click.command()
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@click.option(
    "--fail-on", type=click.Choice(SEVERITIES), help="Exit with 3 on a change of this severity or worse."
)
@with_reading
@with_json
def diff(old: str, new: str, fail_on: Severity | None, reading: dict[str, Any], as_json: bool) -> None:
    """Show what has changed between two tables, worst first.

    The reading options hold for both. One that names a column holds wherever that column is.
    """
    with Runtime() as runtime, progress_line() as progress:
        from tabscout.workflows.exploring.diff import diff as compare_tables

        result = compare_tables(old, new, progress, runtime=runtime, **reading)
    show(result, diff_view, as_json)
    if fail_on and (severe := result.changes(fail_on)):
        raise SevereFindings(f"Columns with a change of severity {fail_on} or worse: {len(severe):,}.")
