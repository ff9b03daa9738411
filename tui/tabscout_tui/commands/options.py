"""The options that commands share. Each decorator hands its command one ready-made argument."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import click
from click.core import ParameterSource

from tabscout.tasks.scoring import METRICS, Scoring
from tabscout_tui.commands.completion import model_names

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

KINDS = "numeric, categorical, ordinal, datetime or text"


def pairs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    """The callback of an option that is given as NAME=VALUE, any number of times."""
    if malformed := [text for text in given if "=" not in text]:
        raise click.BadParameter(f"write {param.metavar}, not {malformed[0]!r}.")
    return {name: value for name, _, value in (text.rpartition("=") for text in given)}


def _levels(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(levels.split(",")) for name, levels in pairs(ctx, param, given).items()}


def _limit_threads(ctx: click.Context, param: click.Parameter, jobs: int | None) -> int | None:
    if jobs:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)  # polars reads it once, when it is imported.
    return jobs


def _gathered(argument: str, **options: tuple[str, dict[str, Any]]) -> Decorator:
    """Add the options to a command, and pass those that the user gave as one dict."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            given = {name: values[name] for name in options if source(name) is not ParameterSource.DEFAULT}
            return command(**{argument: given}, **{k: v for k, v in values.items() if k not in options})

        decorated: Command = gather
        for name, (flag, settings) in reversed(options.items()):
            decorated = click.option(flag, name, **settings)(decorated)
        return decorated

    return decorate


def _option(flag: str, help: str, metavar: str | None = None, **settings: Any) -> tuple[str, dict[str, Any]]:
    return flag, {"help": help, "metavar": metavar, **settings}


with_reading = _gathered(
    "reading",
    separator=_option("--separator", "What stands between cells; `tab` for a tab."),
    encoding=_option("--encoding", "The text encoding, such as cp1250."),
    quote=_option("--quote", "The quote character; '' for none."),
    header=_option("--header/--no-header", "Whether the first row names the columns.", default=None),
    skip_rows=_option("--skip-rows", "Lines to pass over at the top.", "N", type=click.IntRange(0)),
    missing=_option("--missing", "A cell that means missing. Repeatable.", multiple=True),
    decimal=_option("--decimal", "The decimal mark.", type=click.Choice([".", ","])),
    day_first=_option("--day-first/--month-first", "How to read 01/02/2024.", default=None),
    max_rows=_option("--max-rows", "Read only the first N rows.", "N", type=click.IntRange(1)),
    sheet=_option("--sheet", "The sheet of a workbook, or the table of a SQLite file.", "NAME"),
    target=_option("--target", "The class. Default: a column named like one, else the last.", "COLUMN"),
    no_target=_option("--no-target", "Guess no class: the table is only to be looked at.", is_flag=True),
    ignore=_option("--ignore", "Switch a column off. Repeatable.", "COLUMN", multiple=True),
    keep=_option("--keep", "Use a column that a finding leaves out. Repeatable.", "COLUMN", multiple=True),
    kinds=_option("--kind", f"Read a column as {KINDS}.", "COLUMN=KIND", multiple=True, callback=pairs),
    levels=_option("--levels", "Order an ordinal's levels.", "COLUMN=A,B,C", multiple=True, callback=_levels),
    rename=_option("--rename", "Rename a column.", "COLUMN=NAME", multiple=True, callback=pairs),
    saved=_option("--fresh", "Ignore the choices and statistics saved for the file.", flag_value=False),
)

with_scoring = _gathered(
    "scoring",
    metric=_option("--metric", f"Default: {Scoring.metric}.", type=click.Choice(METRICS)),
    folds=_option("--folds", f"Cross-validation folds. Default: {Scoring.folds}.", "N", type=int),
    group=_option("--group", "Keep rows with the same value in one fold.", "COLUMN"),
    time=_option("--time", "Train on earlier rows, and score on later ones.", "COLUMN"),
    test=_option("--test", "Score on this file instead of on folds.", "FILE", type=click.Path()),
    recipe=_option("--recipe", "Refit this recipe's steps inside each fold.", "FILE", type=click.Path()),
    sample=_option("--sample", f"Model at most N rows. Default: {Scoring.sample:,}.", "N", type=int),
    seed=_option("--seed", "Seeds samples, folds and models. Default: 0.", "N", type=int),
    jobs=_option("--jobs", "Cores to use.", "N", type=click.IntRange(1), callback=_limit_threads),
)

with_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
with_force = click.option("--force", is_flag=True, help="Replace an existing file, whatever it holds.")
with_escape = click.option(
    "--no-escape", "escape", flag_value=False, default=True, help="Put no ' before CSV cells like formulas."
)
with_cluster = click.option("--cluster", metavar="ADDRESS", help="Run the fits on this Dask scheduler.")


def model_option(*names: str, help: str, metavar: str = "NAME", multiple: bool = False) -> Decorator:
    """An option that names a model, which Tab completes."""
    return click.option(*names, metavar=metavar, multiple=multiple, help=help, shell_complete=model_names)


def as_source(files: Sequence[str]) -> Any:
    """One file stands for itself; several are one table."""
    return files[0] if len(files) == 1 else list(files)


def with_dataset(command: Command) -> Command:
    """Add the FILE argument and the reading options, and pass them as `dataset`."""

    @functools.wraps(command)
    def open_dataset(files: tuple[str, ...], reading: dict[str, Any], **values: Any) -> Any:
        from tabscout.workflows.data.dataset import Dataset

        return command(dataset=Dataset(as_source(files), **reading), **values)

    files = click.argument("files", metavar="FILE", nargs=-1, required=True, type=click.Path(readable=False))
    return files(with_reading(open_dataset))
