"""The `tabscout` command: it opens the app, or hands over to a subcommand that is imported only then."""

import importlib
import io
import signal
import sys
from typing import Any

import click

from tabscout.core.errors import TabscoutError
from tabscout_tui.commands.options import as_source, with_reading, with_scoring

# Each is a module of this package, with a click command of the same name.
COMMANDS = (
    "profile",
    "rows",
    "associations",
    "characterize",
    "recommend",
    "compare",
    "learn",
    "base",
    "prepare",
    "rules",
    "train",
    "predict",
)


@click.command("open")
@click.argument("files", metavar="[FILE | FOLDER]", nargs=-1, type=click.Path(readable=False))
@click.option("--example", is_flag=True, help="Open the bundled example.")
@with_reading
@with_scoring
def open_app(files: tuple[str, ...], example: bool, reading: dict[str, Any], scoring: dict[str, Any]) -> None:
    """Open the app. The word `open` may be left out."""
    if not sys.stdout.isatty():
        raise TabscoutError("The app needs a terminal. For text output use a command: see `tabscout --help`.")
    from tabscout_tui.app import run

    run(as_source(files) if files else None, reading, scoring, example=example)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["open", *COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return open_app if cmd_name == "open" else None
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = ("-h", "--help", "--version", *self.list_commands(ctx))
        if not ctx.resilient_parsing and not (args and args[0] in own):
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TabscoutError as error:
            from tabscout_tui.views.terminal import plain

            raise click.ClickException("\n".join(map(plain, str(error).split("\n")))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="tabscout")
def cli() -> None:
    """See what a table holds, what is wrong with it, and which classifier to use.

    `tabscout FILE` or `tabscout FOLDER` opens the app; the commands do the same work for scripts.
    """


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        # Exiting by exception removes drafts, temporary copies and worker processes.
        if signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    cli(prog_name="tabscout")
