"""The tables of a folder."""

from tabscout.workflows.exploring.folder import FolderEntry, FolderProfile
from tabscout_tui.views.blocks import Grid, Line, View
from tabscout_tui.views.findings import SIGNS, findings_view
from tabscout_tui.views.numbers import count, size
from tabscout_tui.views.target import target_text


def folder_view(result: FolderProfile) -> View:
    if not result.tables:
        return [Line(f"{result.folder} holds no tables.")]
    return [
        folder_grid(result),
        Line(
            "Findings: !! errors, ! warnings, i for information. `tabscout profile FILE` lists them.", "dim"
        ),
        *(Line(entry.problem, "warning") for entry in result.tables if entry.problem),
    ]


def folder_grid(result: FolderProfile) -> Grid:
    rows = [
        (
            entry.path.name,
            size(entry.bytes),
            count(entry.rows),
            count(entry.columns),
            "" if entry.target is None else target_text(entry.target, entry.task, entry.classes),
            "failed" if entry.problem else " ".join(f"{n}{SIGNS[s]}" for s, n in entry.severities.items()),
        )
        for entry in result.tables
    ]
    return Grid(("table", "size", "rows", "columns", "target", "findings"), rows)


def entry_view(entry: FolderEntry) -> View:
    if entry.problem:
        return [Line(entry.problem, "warning")]
    return [Line("Not profiled yet.", "dim")] if entry.rows is None else findings_view(entry.findings)
