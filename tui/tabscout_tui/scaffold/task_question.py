"""The question whether a target holds classes or a quantity, where its values do not settle that."""

from tabscout.workflows.data.choice_edits import with_task
from tabscout.workflows.data.dataset_summary import DatasetSummary
from tabscout_tui.scaffold.app_screen import AppScreen


class UnsureTask(Exception):
    """Raised in place of modelling a table whose task the user must first choose."""

    def __init__(self, about: DatasetSummary) -> None:
        self.about = about


async def ask_task(screen: AppScreen, about: DatasetSummary) -> None:
    """Save the answer for the file."""
    options = {
        "classification": ("classification", "its numbers are labels: predict one of them"),
        "regression": ("regression", "it is a quantity: predict a value close to it"),
    }
    task = await screen.pick(f"Which task suits {about.target}?", options, about.task)
    dataset = screen.session.dataset
    dataset.choose(save=False, **with_task(dataset.choices, about.target_name, task).changes())
    screen.shell.save_choices()
    screen.shell.read_table()
    screen.changed()


async def settle_task(screen: AppScreen) -> None:
    """Ask, if that is needed, before an action that models the open table."""
    about = await screen.run_job(screen.session.dataset.about, "task", libraries="tables")
    if not about.task_is_sure:
        await ask_task(screen, about)
