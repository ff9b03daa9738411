from typing import Any

import click

from tabscout_tui.commands.options import model_option, with_cluster, with_dataset, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.option("--all", is_flag=True, help="Measure every model on every fold, with no race.")
@click.option("--budget", type=float, metavar="SECONDS", help="Stop then, with the best answer so far.")
@model_option("--model", "models", multiple=True, help="Compare only this model. Repeatable.")
@model_option("--details", help="Add a model's confusions and importances; `best` will do.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Drop a model when one fit takes this long.")
@with_cluster
@with_dataset
@with_scoring
@with_json
def compare(dataset: Any, scoring: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Race the models, or measure them all."""
    import tabscout
    from tabscout_tui.views.comparison import comparison_view

    with progress_line() as progress:
        comparison = tabscout.compare(dataset, progress=progress, **options, **scoring)
    show(comparison, comparison_view, as_json)
    if comparison.best is None:
        raise SystemExit(1)
