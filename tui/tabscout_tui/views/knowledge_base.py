"""The knowledge base: its datasets, models and meta-features."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.blocks import Cell, Chart, Grid, Line, View
from tabscout_tui.views.numbers import count, duration, figure
from tabscout_tui.views.scores import score_cell

if TYPE_CHECKING:
    from tabscout.workflows.base.additions import RegistryItem
    from tabscout.workflows.base.entries import BaseChange, BaseListing, EntryDetails, EntrySummary

BRIEF = ("n_rows", "n_attributes", "n_classes")
CHARTED = 4


def datasets_grid(listing: BaseListing, features: Sequence[str] | None = None) -> Grid:
    """A row for each dataset, in the listing's order, with all its meta-features unless some are named."""
    held = list(listing.datasets[0].meta_features) if listing.datasets else []
    names = sorted(held, key=lambda name: name not in BRIEF) if features is None else features
    rows: list[list[Cell]] = [
        [
            known.name,
            known.origin,
            _best(known),
            score_cell(known.metric, known.score),
            *(figure(known.meta_features[n]) for n in names),
        ]
        for known in listing.datasets
    ]
    return Grid(["dataset", "origin", "best", "score", *names], rows)


def listing_line(listing: BaseListing) -> Line:
    origins = Counter(known.origin for known in listing.datasets)
    families = len({known.family for known in listing.datasets})
    metrics = sorted({known.metric for known in listing.datasets}) or [listing.metric]
    return Line(
        f"{len(listing.datasets):,} datasets, {origins['user']:,} yours, {families:,} families. "
        f"Best: {', '.join(METRICS[metric].label for metric in metrics)}, or * by hand."
        + (f" {listing.note}" if listing.note else ""),
        "dim",
    )


def record_view(record: EntryDetails) -> View:
    known, metric = record.dataset, record.metric
    complete = sorted(
        (m for m in record.measurements if m.complete and not m.repeat),
        key=lambda m: -METRICS[metric].merit(m.scores[metric]),
    )
    curves = defaultdict(list)
    for m in sorted((m for m in record.measurements if not m.repeat), key=lambda m: m.rows):
        curves[m.model].append((m.rows, METRICS[metric].shown(m.scores[metric])))
    scores: list[list[Cell]] = [
        [
            f"{m.model} (stale)" if m.model in record.stale else m.model,
            score_cell(metric, m.scores[metric]),
            count(m.rows),
            duration(m.fit_seconds),
            duration(m.predict_seconds),
        ]
        for m in complete
    ]
    partial = [model for model in curves if all(m.model != model for m in complete)]
    current = [m.model for m in complete if m.model not in record.stale]
    charted = {model: curves[model] for model in current[:CHARTED] if len(curves[model]) > 1}
    values: list[list[Cell]] = [
        [f"{name} (stale)" if name in record.stale_features else name, figure(value)]
        for name, value in known.meta_features.items()
        if value is not None
    ]
    table: View = [Line(), Grid(["model", METRICS[metric].label, "rows", "fit", "predict"], scores)]
    chart: View = [Line(), Chart("training rows", METRICS[metric].label, charted, log_x=True)]
    return [
        Line(f"{known.name} ({known.task}, {known.origin}, id {known.id}, family {known.family})", "heading"),
        *([Line(record.note, "warning")] if record.note else []),
        *([Line(f"Source: {known.source}", "dim")] if known.source else []),
        Line(f"Best: {known.best or 'not known'}{' (chosen by hand)' if known.by_hand else ''}."),
        *([Line(f"Measured only in part: {', '.join(partial)}.", "dim")] if partial else []),
        *([Line(f"Stale, and not used: {', '.join(record.stale)}.", "warning")] if record.stale else []),
        *(table if scores else []),
        *(chart if charted else []),
        Line(),
        Grid(["meta-feature", "value"], values),
    ]


def offered_grid(offered: Sequence[RegistryItem]) -> Grid:
    rows: list[list[Cell]] = [
        [item.name, "on" if item.on else "off", item.family, count(item.datasets), item.description]
        for item in offered
    ]
    return Grid(["name", "use", "family", "datasets", "what it is"], rows)


def change_line(change: BaseChange) -> Line:
    words = {"skipped": "skipped as bundled already"}
    parts = [f"{number:,} {words.get(what, what)}" for what, number in asdict(change).items() if number]
    return Line(f"Datasets: {', '.join(parts)}." if parts else "No dataset was changed.")


def _best(known: EntrySummary) -> str:
    return f"{known.best or ''}{'*' if known.by_hand else ''}"
