from typing import Any

import click

from tabscout_tui.commands.options import (
    as_source,
    pairs,
    with_decision,
    with_json,
    with_positive,
    with_reading,
)
from tabscout_tui.commands.output import progress_line, show


@click.command()
@click.argument("model", type=click.Path(readable=False))
@click.argument("files", metavar="[FILE]", nargs=-1, type=click.Path(readable=False))
@click.option("--row", metavar="N", type=click.IntRange(1), help="Explain this row of the file instead.")
@click.option(
    "--set",
    "values",
    metavar="COLUMN=VALUE",
    multiple=True,
    callback=pairs,
    help="Change the row first. Repeatable.",
)
@with_positive
@with_decision
@with_reading
@with_json
def explain(
    model: str,
    files: tuple[str, ...],
    row: int | None,
    values: dict[str, str],
    reading: dict[str, Any],
    as_json: bool,
    **decision: Any,
) -> None:
    """Show a model's card: what drives it, and where it fails."""
    if (row is None and values) or (row is not None and not files):
        raise click.UsageError("--set needs --row, and --row needs a FILE.")
    import tabscout
    from tabscout_tui.views.model_card import card_view
    from tabscout_tui.views.row_explanation import row_view

    source: Any = as_source(files) if files else None
    with progress_line() as progress:
        options = {"progress": progress, **decision, **reading}
        if row is None:
            card = tabscout.explain(model, source, **options)
        else:
            explanation = tabscout.explain_row(model, source, row, values=values, **options)
    if row is None:
        show(card, card_view, as_json)
    else:
        show(explanation, row_view, as_json)
