"""Turn a finished survey into a profile of each column."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tabscout.profiling.column import QUANTILES, ColumnProfile
from tabscout.profiling.hash_counter import HashCounter, unscramble
from tabscout.profiling.profile_pass import MAX_LEVELS, ProfilePass
from tabscout.profiling.reading_notes import label_remarks, merge_remarks, value_remarks
from tabscout.reading.dates import ends_in_utc
from tabscout.reading.kind_inference import count_cells, label_parsing
from tabscout.reading.numbers import is_marker
from tabscout.reading.parsing import UTC, Choice, Parsing, is_offset
from tabscout.reading.settings import Settings
from tabscout.stats.arrays import Floats

_FEW_NUMBERS = 50  # A numeric column's values are counted if it has no more than these.
_LISTED = 100  # Labels listed for a column that has too many.


def summarize(
    survey: ProfilePass, choices: Mapping[str, Choice], settings: Settings
) -> dict[str, ColumnProfile]:
    sample = survey.sampler.result()
    columns = {column.name: column for column in _values(survey, sample.values, choices, settings)}
    for name in survey.labels:
        columns[name] = _labels(name, survey, sample.labels, choices.get(name), settings)
    return {name: columns[name] for name in survey.plan}


def _values(
    survey: ProfilePass, sample: Floats, choices: Mapping[str, Choice], settings: Settings
) -> Iterator[ColumnProfile]:
    if not survey.valued:
        return
    moments, presents = survey.moments, survey.present()
    figures: dict[str, list[Any]] = {name: _numbers(values) for name, values in moments.figures().items()}
    ordered, is_whole = np.sort(sample, axis=1), sample.shape[1] == survey.rows  # NaN goes last.
    quantiles = _quantiles(ordered).tolist()
    sampled = (np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) + ~np.isnan(ordered[:, 0])).tolist()
    infinite = moments.infinite.tolist()
    for index, (name, parsing) in enumerate(survey.valued.items()):
        present, counter = presents[index], survey.values[name]
        is_exact = is_whole or counter.is_exact
        # To a tally, NaN is one more value.
        distinct = sampled[index] if is_whole else counter.distinct() - (is_exact and present < survey.rows)
        has_counts = is_exact and distinct <= _FEW_NUMBERS
        unreadable, cells = survey.unreadable(name)
        met = survey.markers_met(name)
        if met and settings.missing is None and not isinstance(choices.get(name), Parsing):
            parsing = replace(parsing, missing=tuple(sorted({*parsing.missing, *met})))
        if parsing.kind == "datetime" and not parsing.zones:
            parsing = replace(parsing, zones=_zones(survey.offsets[name], parsing))
        column = ColumnProfile(
            name=name,
            parsing=parsing,
            present=present,
            missing=survey.rows - present,
            distinct=min(distinct, present),
            distinct_exact=is_exact,
            infinite=int(infinite[index]),
            quantiles={}
            if math.isnan(quantiles[index][0])
            else dict(zip(QUANTILES, quantiles[index], strict=True)),
            quantiles_exact=is_whole,
            counts=_value_counts(counter) if has_counts else {},
            counts_exact=has_counts,
            unreadable=unreadable,
            unreadable_cells=_ranked(cells, 20) if cells else {},
            **{figure: values[index] for figure, values in figures.items()},
        )
        notes = value_remarks(column, sample[index], settings)
        yield replace(column, notes=notes) if notes else column


def _zones(offsets: Counter[str], parsing: Parsing) -> tuple[str, ...]:
    """The offsets that a column's times are written with, the commonest first."""
    zones = [offset for offset in _ranked(offsets) if is_offset(offset)]
    if any(map(ends_in_utc, parsing.date_formats)):
        zones.append(UTC)
    return tuple(dict.fromkeys(zones))


def _value_counts(counter: HashCounter) -> dict[str | float, int]:
    hashes, counts = counter.counted()
    pairs = zip(unscramble(hashes).view(np.float64).tolist(), counts.tolist(), strict=True)
    return _ranked({value: count for value, count in pairs if not math.isnan(value)})


def _labels(
    name: str, survey: ProfilePass, sample: pl.DataFrame, choice: Choice | None, settings: Settings
) -> ColumnProfile:
    counter = survey.labels[name]
    seen = counter.counts if counter.others is None else count_cells(sample.get_column(name).to_list())
    if isinstance(choice, Parsing):
        parsing = choice
    else:
        cells = seen if counter.others is None else Counter({**counter.counts, **seen})
        parsing = label_parsing(cells, settings, choice, survey.has_typed_strings)
    markers = (
        {label for label in {*seen, *counter.counts} if is_marker(label, parsing)} if parsing.missing else ()
    )
    present = counter.filled - sum(counter.counts.get(marker, 0) for marker in markers)
    counts: Mapping[str, int] = seen
    if parsing.missing or parsing.aliases:
        counts, aliases = Counter(), dict(parsing.aliases)
        for label, count in seen.items():
            if label not in markers:
                counts[aliases.get(label, label)] += count
    distinct = len(counts)
    if counter.others is not None:
        estimate = counter.others.distinct() + len(counter.counts.keys() - parsing.missing)
        distinct, scale = min(present, max(distinct, estimate)), survey.rows / sample.height
        # A label that the sample holds once may well be the file's only one.
        counts = {label: round(count * scale) if count > 1 else 1 for label, count in counts.items()}
    is_complete = counter.others is None and distinct <= MAX_LEVELS
    return ColumnProfile(
        name=name,
        parsing=parsing,
        present=present,
        missing=survey.rows - present,
        distinct=distinct,
        distinct_exact=counter.others is None,
        counts=_ranked(counts, None if is_complete else _LISTED),
        counts_exact=is_complete,
        notes=(*merge_remarks(name, seen, parsing), *(() if choice else label_remarks(name, counts))),
    )


def _ranked(counts: Mapping[Any, int], limit: int | None = None) -> dict[Any, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit])


def _numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _quantiles(ordered: Floats) -> Floats:
    """Those of the finite values in each sorted row, interpolated as NumPy does by default."""
    finite, first = (
        np.count_nonzero(np.isfinite(ordered), axis=1),
        np.count_nonzero(ordered == -np.inf, axis=1),
    )
    places = np.where(finite[:, None], first[:, None] + np.outer(finite - 1, QUANTILES), 0)
    below, above = (np.take_along_axis(ordered, side(places).astype(int), 1) for side in (np.floor, np.ceil))
    with np.errstate(invalid="ignore"):
        return np.asarray(below + (above / 2 - below / 2) * (places % 1) * 2)
