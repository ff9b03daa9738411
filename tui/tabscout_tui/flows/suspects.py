"""The dialog that asks whether a suspect column may be used."""

from collections.abc import Sequence

from tabscout.core.errors import TabscoutError
from tabscout.workflows.data.choice_edits import switched
from tabscout.workflows.data.suspects import SuspectColumns
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.views.caveats import listed, question


def answer_key(suspect: SuspectColumns) -> str:
    return "Answer with K on Compare."


async def answer(screen: AppScreen, suspects: Sequence[SuspectColumns]) -> None:
    """Ask about the first suspect without an answer. It is saved as columns that are kept or switched off."""
    if not suspects:
        raise TabscoutError("No column is in doubt for this score.")
    suspect = min(suspects, key=lambda suspect: suspect.confirmed)
    columns = suspect.columns
    options: dict[tuple[str, ...], tuple[str, str]] = {(): ("yes", f"use {listed(columns)}")}
    options |= {(name,): ("no", f"switch {name} off") for name in columns}
    if len(columns) > 1:
        options[columns] = "no", "switch them all off"
    unused = await screen.pick(question(suspect), options)

    dataset = screen.session.dataset
    words = f"switch {listed(unused)} off" if unused else f"use {listed(columns)}"
    choices = (
        switched(dataset.choices, unused, on=False) if unused else switched(dataset.choices, columns, on=True)
    )
    screen.session.choices_undo.remember(dataset.choices, words)
    dataset.choose(save=False, **choices.changes())
    screen.shell.save_choices()
    screen.changed()
    screen.say(f"Saved for this file: {words}. U on Columns undoes it.")
