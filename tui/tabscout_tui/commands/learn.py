from typing import Any

import click

from tabscout_tui.commands.options import model_option, with_cluster, with_json, with_reading, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(readable=False))
@model_option("--best", metavar="MODEL", help="Name the best model instead of measuring.")
@click.option("--manifest", metavar="CSV", type=click.Path(), help="Lists files with their class and family.")
@click.option("--refresh", is_flag=True, help="Measure again whatever is stale in your entries.")
@model_option("--model", "models", multiple=True, help="Measure only this model. Repeatable.")
@click.option("--repeats", metavar="N", type=int, default=1, help="Measure on N sets of folds.")
@with_cluster
@with_reading
@with_scoring
@with_json
def learn(
    paths: tuple[str, ...], reading: dict[str, Any], scoring: dict[str, Any], as_json: bool, **options: Any
) -> None:
    """Teach the knowledge base tables, or folders of them."""
    import tabscout
    from tabscout_tui.views.teaching import learning_view

    with progress_line() as progress:
        learning = tabscout.learn(*paths, progress=progress, **options, **reading, **scoring)
    show(learning, learning_view, as_json)
    if learning.stopped or any(taught.error for taught in learning.lessons):
        raise SystemExit(1)
