from typing import Any

import click

from tabscout_tui.commands.completion import learner_names
from tabscout_tui.commands.options import model_option, with_dataset, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.option(
    "--learner",
    shell_complete=learner_names,
    default="forest",
    metavar="NAME",
    help="The meta-learner: forest (default), tree, nearest, ranking, average, landmarker or winner:MODEL.",
)
@click.option("--time-weight", default=0.0, metavar="POINTS", help="Score to give for training 10x as fast.")
@click.option("--readable", is_flag=True, help="Rank only models that a person can read.")
@model_option("--exclude", metavar="MODEL", multiple=True, help="Leave a model out. Repeatable.")
@click.option("--steer", metavar="RULES", type=click.Path(), help="Rules that prefer or exclude models.")
@click.option("--without-family", metavar="NAME", help="Hide a family of known datasets from the adviser.")
@with_dataset
@with_scoring
@with_json
def recommend(
    dataset: Any, scoring: dict[str, Any], as_json: bool, without_family: str | None, **options: Any
) -> None:
    """Rank the models for a table, with reasons."""
    import tabscout
    from tabscout.workflows.runtime import Runtime
    from tabscout_tui.views.advice import advice_view

    with Runtime(without_family=without_family) as runtime, progress_line() as progress:
        advice = tabscout.recommend(dataset, runtime=runtime, progress=progress, **options, **scoring)
    show(advice, advice_view, as_json)
