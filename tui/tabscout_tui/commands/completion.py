"""Shell completion: the script that a shell loads, and the names that options offer to it."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import get_completion_class

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete in a shell.

    \b
    bash, in ~/.bashrc:  eval "$(tabscout completion bash)"
    zsh, in ~/.zshrc:    eval "$(tabscout completion zsh)"
    fish:                tabscout completion fish > ~/.config/fish/completions/tabscout.fish
    """
    kind = get_completion_class(shell)
    assert kind is not None
    click.echo(kind(ctx.find_root().command, {}, "tabscout", "_TABSCOUT_COMPLETE").source())


def _offering(names: Callable[[], Iterable[str]]) -> Completer:
    """Each list is made only when Tab asks for it, since that loads scikit-learn. None touches the base."""
    return lambda ctx, param, begun: [name for name in names() if name.startswith(begun)]


@_offering
def model_names() -> Iterable[str]:
    from tabscout.models.catalogue import CATALOGUE
    from tabscout.store.additions import read_additions

    return [*CATALOGUE, *read_additions().models]


@_offering
def learner_names() -> Iterable[str]:
    from tabscout.advising.registry import meta_learners
    from tabscout.models.catalogue import CATALOGUE

    return meta_learners(CATALOGUE.values())
