"""`tabscout profile`"""

from typing import Any

import click

from tabscout.core.errors import TabscoutError
from tabscout.profiling.findings.finding import SEVERITIES, Severity, at_least
from tabscout.reading.sources import is_folder_of_tables
from tabscout_tui.commands.options import as_source, with_json, with_reading
from tabscout_tui.commands.output import progress_line, show


class SevereFindings(click.ClickException):
    exit_code = 3


@click.command()
@click.argument("files", metavar="FILE | FOLDER", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--fail-on", type=click.Choice(SEVERITIES), help="Exit with 3 on a finding of this severity or worse."
)
@with_reading
@with_json
def profile(files: tuple[str, ...], fail_on: Severity | None, reading: dict[str, Any], as_json: bool) -> None:
    """Show a table's statistics and what is wrong with it.

    Given a folder, list its tables. A folder of Hive partitions is one table.
    """
    if len(files) == 1 and is_folder_of_tables(files[0]):
        from tabscout.workflows.exploring.folder import profile_folder
        from tabscout_tui.views.folder import folder_view

        with progress_line() as progress:
            folder = profile_folder(files[0], progress, **reading)
        show(folder, folder_view, as_json)
        if fail_on and (unread := [entry.path.name for entry in folder.tables if entry.problem]):
            raise TabscoutError(f"Could not be checked: {', '.join(unread)}.")
        findings = tuple(finding for entry in folder.tables for finding in entry.findings)
    else:
        from tabscout.workflows.data.dataset import Dataset
        from tabscout.workflows.exploring.profile import profile as profile_table
        from tabscout_tui.views.profile import profile_view

        with progress_line() as progress:
            result = profile_table(Dataset(as_source(files), **reading), progress)
        show(result, profile_view, as_json)
        findings = result.findings
    if fail_on and (severe := at_least(findings, fail_on)):
        checks = ", ".join(dict.fromkeys(finding.check for finding in severe))
        raise SevereFindings(f"Findings of severity {fail_on} or worse: {checks}.")
