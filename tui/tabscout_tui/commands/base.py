from collections import Counter
from typing import Any

import click

import tabscout
from tabscout.store.entry import Origin
from tabscout.tasks.metrics import DEFAULT_METRIC
from tabscout.tasks.scoring import AUTO, METRICS
from tabscout_tui.commands.completion import learner_names
from tabscout_tui.commands.options import Command, pairs, with_force, with_json
from tabscout_tui.commands.output import progress_line, show
from tabscout_tui.input_parsers import literal
from tabscout_tui.views import knowledge_base as views
from tabscout_tui.views.blocks import Line, View
from tabscout_tui.views.learner import evaluation_view, tree_view

with_metric = click.option(
    "--metric",
    type=click.Choice([AUTO, *METRICS]),
    default=AUTO,
    help="What a score measures, and so which task is shown. Default: balanced_accuracy, and r2.",
)
with_origin = click.option("--origin", type=click.Choice(["bundled", "user"]), help="Only these entries.")


def with_switches(command: Command) -> Command:
    on = click.option("--on", metavar="NAME", multiple=True, help="Switch one on. Repeatable.")
    off = click.option("--off", metavar="NAME", multiple=True, help="Switch one off. Repeatable.")
    remove = click.option("--remove", metavar="NAME", help="Take away one that you added.")
    return on(off(remove(with_json(command))))


def report(change: Any, as_json: bool, output: str | None = None) -> None:
    show(change, lambda change: [views.change_line(change)], as_json, output)


@click.group()
def base() -> None:
    """The knowledge base and its meta-learners."""


@base.command("list")
@click.option(
    "--feature", "features", metavar="NAME", multiple=True, help="Show this meta-feature or family."
)
@with_metric
@with_origin
@with_json
def list_datasets(features: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List the datasets."""
    listing, shown = tabscout.list_base(features, **options), None if features else views.BRIEF
    show(listing, lambda listing: [views.datasets_grid(listing, shown), views.listing_line(listing)], as_json)


@base.command("show")
@click.argument("name")
@with_metric
@with_json
def show_dataset(name: str, metric: str, as_json: bool) -> None:
    """Show a dataset's scores, learning curves and meta-features."""
    show(tabscout.show_entry(name, metric=metric), views.record_view, as_json)


@base.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@with_origin
@with_json
def remove(names: tuple[str, ...], origin: Origin | None, as_json: bool) -> None:
    """Remove the named datasets, or all of one origin."""
    report(tabscout.remove_entries(*names, origin=origin), as_json)


@base.command()
@with_json
def restore(as_json: bool) -> None:
    """Bring back the bundled datasets that were removed."""
    report(tabscout.restore_bundled(), as_json)


@base.command()
@click.argument("path", metavar="[FILE]", required=False, type=click.Path(readable=False))
@click.option("-o", "--output", metavar="FILE", type=click.Path(readable=False), help="The same as FILE.")
@with_origin
@with_force
@with_json
def export(path: str | None, output: str | None, origin: Origin | None, force: bool, as_json: bool) -> None:
    """Write the base as text, to share."""
    if bool(path) == bool(output):
        raise click.UsageError("Name one file to write.")
    file = str(path or output)
    report(tabscout.export_base(file, origin=origin, force=force), as_json, file)


@base.command("import")
@click.argument("path", metavar="FILE", type=click.Path(readable=False))
@with_json
def import_file(path: str, as_json: bool) -> None:
    """Merge an exported base, or a table of meta-features and best models."""
    report(tabscout.import_base(path), as_json)


@base.command()
@click.option("--add", nargs=2, metavar="NAME IMPORT.PATH", help="Add a scikit-learn estimator.")
@click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=pairs, help="A setting of it."
)
@with_metric
@with_switches
def models(
    add: tuple[str, str] | None, settings: dict[str, str], metric: str, as_json: bool, **switches: Any
) -> None:
    """List the models, and switch or add them."""
    if add:
        tabscout.add_model(*add, {key: literal(text) for key, text in settings.items()})
    _apply(tabscout.switch_models, **switches)
    show(tabscout.list_models(metric=metric), lambda found: [views.offered_grid(found.models)], as_json)


@base.command()
@click.option("--add", nargs=2, metavar="NAME FORMULA", help="Add one, such as 'log(n_rows / n_classes)'.")
@with_metric
@with_switches
def features(add: tuple[str, str] | None, metric: str, as_json: bool, **switches: Any) -> None:
    """List the meta-features, and switch or add them. A family's name stands for all of it."""
    if add:
        tabscout.add_feature(*add)
    _apply(tabscout.switch_features, **switches)
    show(tabscout.list_features(metric=metric), lambda found: [views.offered_grid(found.features)], as_json)


@base.command()
@click.option(
    "--metric", type=click.Choice(METRICS), default=DEFAULT_METRIC, help="Default: balanced_accuracy."
)
@with_origin
@with_json
def tree(as_json: bool, **options: Any) -> None:
    """Show the thesis's decision tree, trained on the base."""
    show(tabscout.meta_tree(**options), tree_view, as_json)


@base.command()
@click.option(
    "--learner",
    "learners",
    shell_complete=learner_names,
    metavar="NAME",
    multiple=True,
    help="Judge this one. Repeatable.",
)
@click.option(
    "--metric", type=click.Choice(METRICS), help="Default: balanced accuracy, and accuracy and r2 in brief."
)
@with_origin
@with_json
def evaluate(learners: tuple[str, ...], metric: str | None, origin: Origin | None, as_json: bool) -> None:
    """Judge the meta-learners on families of datasets that they have not seen."""
    with progress_line() as progress:
        results = [
            tabscout.evaluate(learners, metric=name, origin=origin, progress=progress)
            for name in ([metric] if metric else _evaluated_metrics(origin))
        ]

    def view(_: object) -> View:
        others = [
            block
            for other in results[1:]
            if other.measured
            for block in (Line(), *evaluation_view(other, True))
        ]
        return [*evaluation_view(results[0]), *others]

    show({"evaluations": results}, view, as_json)


def _evaluated_metrics(origin: Origin | None) -> list[str]:
    """The main metrics of each task that has families enough to leave one out."""
    datasets = tabscout.list_base(["n_rows"], origin=origin).datasets
    families = Counter(task for task, _ in {(known.task, known.family) for known in datasets})
    metrics = [name for name in (DEFAULT_METRIC, "accuracy", "r2") if families[METRICS[name].task] > 1]
    return metrics or [DEFAULT_METRIC]


def _apply(switch: Any, on: tuple[str, ...], off: tuple[str, ...], remove: str | None) -> None:
    if remove:
        tabscout.remove_addition(remove)
    for names, state in ((on, True), (off, False)):
        if names:
            switch(names, state)
