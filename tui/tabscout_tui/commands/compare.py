from typing import Any

import click

from tabscout_tui.commands.completion import model_names
from tabscout_tui.commands.options import with_dataset, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.option("--all", is_flag=True, help="Measure every model on every fold, with no race.")
@click.option("--budget", type=float, metavar="SECONDS", help="Stop then, with the best answer so far.")
@click.option(
    "--model",
    "models",
    shell_complete=model_names,
    metavar="NAME",
    multiple=True,
    help="Compare only this model. Repeatable.",
)
@click.option(
    "--details",
    shell_complete=model_names,
    metavar="NAME",
    help="Add a model's confusions and importances; `best` will do.",
)
@click.option("--timeout", type=float, metavar="SECONDS", help="Drop a model when one fit takes this long.")
@click.option("--cluster", metavar="ADDRESS", help="Run the fits on this Dask scheduler.")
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
