from typing import Any

import click

from tabscout_tui.commands.options import with_dataset, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.option("--all", "everything", is_flag=True, help="Measure every model on every fold.")
@click.option("--model", "models", metavar="NAME", multiple=True, help="Measure only this model. Repeatable.")
@with_dataset
@with_scoring
@with_json
def compare(
    dataset: Any, everything: bool, models: tuple[str, ...], scoring: dict[str, Any], as_json: bool
) -> None:
    """Cross-validate the models."""
    import tabscout
    from tabscout_tui.views.comparison import comparison_view

    with progress_line() as progress:
        comparison = tabscout.compare(dataset, models=models, progress=progress, **scoring)
    show(comparison, comparison_view, as_json)
    if comparison.best is None:
        raise SystemExit(1)
