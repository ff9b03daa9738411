from typing import Any

import click

from tabscout_tui.commands.options import with_dataset, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.option(
    "--feature",
    "features",
    metavar="NAME|FAMILY",
    multiple=True,
    help="Compute only this meta-feature or family, such as n_rows or complexity. Repeatable.",
)
@with_dataset
@with_scoring
@with_json
def characterize(dataset: Any, features: tuple[str, ...], scoring: dict[str, Any], as_json: bool) -> None:
    """Compute the meta-features, and place them in the base."""
    import tabscout
    from tabscout_tui.views.features import characterization_view

    with progress_line() as progress:
        result = tabscout.characterize(dataset, features, progress=progress, **scoring)
    show(result, characterization_view, as_json)
