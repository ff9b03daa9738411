from typing import Any

import click

from tabscout.rules.settings import DETAILS, METHOD_NAMES, RuleOptions
from tabscout_tui.commands.options import with_dataset, with_force, with_json, with_scoring
from tabscout_tui.commands.output import progress_line, say_written, show


@click.command()
@click.option("-o", "--output", type=click.Path(), help="Write the rules; .sql, .py and .json export them.")
@click.option(
    "--check",
    type=click.Path(readable=False),
    metavar="RULES",
    help="Check this rules file instead of learning.",
)
@click.option("--propose", is_flag=True, help="With --check, propose corrections.")
@click.option(
    "--method",
    type=click.Choice(list(METHOD_NAMES)),
    help=f"How rules are learned. Default: {RuleOptions.method}.",
)
@click.option(
    "--detail",
    metavar="N",
    type=click.IntRange(DETAILS[0], DETAILS[-1]),
    help=f"Fewer rules, or more accurate ones. Default: {RuleOptions.detail}.",
)
@click.option("--curve", is_flag=True, default=None, help="Show size and score at every --detail.")
@click.option("--max-rules", metavar="N", type=click.IntRange(1), help="At most N rules, with the default.")
@click.option("--max-conditions", metavar="N", type=click.IntRange(1), help="At most N conditions in a rule.")
@click.option(
    "--pin",
    type=click.Path(readable=False),
    metavar="RULES",
    help="Keep these rules first, and learn the rest around them.",
)
@with_force
@with_dataset
@with_scoring
@with_json
def rules(
    dataset: Any,
    output: str | None,
    check: str | None,
    propose: bool,
    force: bool,
    scoring: dict[str, Any],
    as_json: bool,
    **learning: Any,
) -> None:
    """Learn readable rules, or check a rules file."""
    learning = {name: value for name, value in learning.items() if value is not None}
    if check is not None and learning:
        raise click.UsageError(
            f"--{next(iter(learning)).replace('_', '-')} is for learning: leave it or --check out."
        )
    if propose and check is None:
        raise click.UsageError("--propose needs the rules to correct: give --check RULES.")
    import tabscout
    from tabscout.workflows.runtime import Runtime
    from tabscout_tui.views.rules import rules_view

    with progress_line() as progress:
        shared = {"force": force, "progress": progress, **scoring}
        if check is not None:
            report = tabscout.check_rules(dataset, check, output, propose=propose, **shared)
        else:
            with Runtime() as runtime:  # First, so that its workers load while this process does.
                report = tabscout.learn_rules(dataset, output, runtime=runtime, **learning, **shared)
    show(report, rules_view, as_json, output)
    say_written(output)
