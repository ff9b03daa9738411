"""A fitted recipe applied to a table, a batch at a time. A cell that no step changes keeps its text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.progress import Progress
from tabscout.preparing.feature_layout import FeatureLayout, codes
from tabscout.preparing.fitted_recipe import FittedRecipe
from tabscout.preparing.preparer import UNSEEN
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.batch import ColumnRequest, unnamed
from tabscout.reading.binding import BoundTable
from tabscout.reading.durations import clock_text
from tabscout.reading.parsing import Parsing
from tabscout.reading.value_parsing import labels_as, parse_cells
from tabscout.stats.arrays import Floats, Mask
from tabscout.tasks.labeled_data import Feature


class SeenRowHashes:
    """The rows met so far, as sorted runs of 64-bit hashes: eight bytes for each distinct row."""

    LONGEST_RUN = 2**22

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def repeats(self, hashes: NDArray[np.uint64]) -> Mask:
        new, firsts = np.unique(hashes, return_index=True)
        for run in self._runs:
            unmet = run.take(run.searchsorted(new), mode="clip") != new
            new, firsts = new[unmet], firsts[unmet]
        while self._runs and len(self._runs[-1]) <= min(len(new), self.LONGEST_RUN):
            new = np.sort(np.r_[self._runs.pop(), new], kind="stable")
        self._runs += [new] if len(new) else []
        repeats = np.ones(len(hashes), dtype=bool)
        repeats[firsts] = False
        return repeats


class ColumnUsage:
    """What a fitted recipe does with each column of a table.

    It looks at those that are `needed`. Of those that stay, it may change some cells of the `touched` ones,
    and all of the `rewritten` ones.
    """

    def __init__(self, fitted: FittedRecipe, layout: FeatureLayout) -> None:
        self.fitted, self.layout = fitted, layout
        preparers, pairs = self.fitted.preparers, zip(self.layout.features, self.layout.sources, strict=True)
        sources = {feature.name: source for feature, source in pairs}
        kept = {feature.name for feature in self.fitted.features_out}
        looked_at: set[str] = set()
        for preparer in reversed(preparers):
            looked_at |= preparer.needs(kept | looked_at)
        self.places = {f.name: place for place, f in enumerate(self.layout.features) if f.name in looked_at}
        self.deduplicates = any(step.action == "duplicates" for step in self.fitted.recipe.steps)
        # A date stays as it is written, for as long as any of its parts is kept.
        plain = {name for name, (_, part) in sources.items() if part is None}
        staying = {sources[name][0] for name in kept & sources.keys()}
        self.removed = {column for column, _ in sources.values()} - staying
        self.added = [feature.name for feature in self.fitted.features_out if feature.name not in sources]
        self.touched = looked_at & plain & kept
        self.recoded = {name for p in preparers if p.rewrites for name in p.learned_}
        self.rewritten = plain & self.recoded
        self.needed = {self.layout.sources[place][0] for place in self.places.values()}
        # Where even a missing value comes out as a number, no cell can hold a formula.
        probe = self.fitted.transform(np.full((1, len(sources)), np.nan))[0]
        outputs = zip(self.fitted.features_out, probe, strict=True)
        self.all_numbers = {
            f.name for f, value in outputs if f.kind == "numeric" and not np.isnan(value)
        } & plain


@dataclass
class RecipeApplier:
    """Turns batches of a table into prepared ones, and counts what it did.

    `cleaned` are the columns whose parsing holds the user's fixes, which are written out too. With a
    `target`, these are training rows, and steps may use its values. For an output that `has_types`, text is
    turned into values. `intact` columns are known to have no cell to change, and keep their type.
    Duplicates may differ in the `identifiers`.
    """

    usage: ColumnUsage
    bound: BoundTable
    cleaned: Collection[str] = ()
    target: ColumnProfile | None = None
    has_types: bool = False
    intact: Collection[str] = ()
    identifiers: Collection[str] = ()
    dropped: int = 0
    infinite: int = 0
    _seen: SeenRowHashes = field(default_factory=SeenRowHashes)

    def batches(self, progress: Progress) -> Iterator[pl.DataFrame]:
        usage, table = self.usage, self.bound.table
        request = ColumnRequest()
        if not usage.deduplicates:
            # The text of a column that is rewritten or removed is of no use, so it may come as numbers.
            wanted = [name for name in table.names if name not in usage.removed or name in usage.needed]
            request = ColumnRequest(
                wanted, self.bound.plain_numbers(usage.needed & (usage.rewritten | usage.removed))
            )
        yield from map(self._prepare, table.read(request, progress))
        self.bound.check()

    def _prepare(self, cells: pl.DataFrame) -> pl.DataFrame:
        usage, fitted = self.usage, self.usage.fitted
        used = {*usage.needed, *self.cleaned}
        reads_all = self.has_types or usage.deduplicates
        names = [name for name in cells.columns if name in self.bound.names and (name in used or reads_all)]
        values = self.bound.typed(cells, names)
        X = self._matrix(values, cells.height)
        repeats = np.zeros(len(X), dtype=bool)
        if usage.deduplicates:
            compared = pl.DataFrame(cells.to_dict() | values.to_dict())
            repeats = self._seen.repeats(row_hashes(compared, self.identifiers))
        prepared, kept = fitted.run(X, self._targets(cells), repeats)

        columns = (self.bound.text_as_values(cells, values) if self.has_types and names else cells).to_dict()
        for name in columns.keys() & self.cleaned:
            value = unnamed(values, name)
            is_label = self.bound.parsings[name].kind in ("categorical", "ordinal")
            columns[name] = value if is_label else columns[name].alias("").set(value.is_null(), None)
        for index, feature in enumerate(fitted.features_out):
            name = feature.name
            if name in usage.touched and feature.kind == "numeric":
                self.infinite += int(unnamed(values, name).is_infinite().sum())
            if name in usage.rewritten or name in usage.added:
                column = _whole(prepared[:, index], feature)
                columns[name] = column if name in usage.recoded else column.cast(pl.Int8)
            elif name in usage.touched and name not in self.intact:
                own = columns[name].alias("")
                old = own if own.dtype == pl.String and not self.has_types else unnamed(values, name)
                new = self._patched(old, X[:, usage.places[name]], prepared[:, index], feature)
                columns[name] = _in_own_type(new, own.dtype, feature)
        frame = pl.DataFrame({name: columns[name] for name in self._order(list(columns))})
        self.dropped += int((~kept).sum())
        return frame if kept.all() else frame.filter(kept)

    def _targets(self, cells: pl.DataFrame) -> NDArray[Any] | None:
        """The rows' classes as codes, with -1 for none, or else their quantities."""
        if self.target is None:
            return None
        values = parse_cells(unnamed(cells, self.target.name), self.target.parsing)
        if classes := self.usage.fitted.classes:
            values = codes(values, classes).cast(pl.Int64).fill_null(-1)
        return values.to_numpy()

    def _order(self, names: list[str]) -> list[str]:
        """New columns go before the last one, which is often taken for the target."""
        added = set(self.usage.added)
        old = [name for name in names if name not in self.usage.removed and name not in added]
        return [*old[:-1], *self.usage.added, *old[-1:]]

    def _matrix(self, values: pl.DataFrame, rows: int) -> Floats:
        """The columns that no step looks at are zeros."""
        X = np.zeros((rows, len(self.usage.layout.features)), order="F")
        for place in self.usage.places.values():
            feature = self.usage.layout.features[place]
            X[:, place] = FeatureLayout((feature,), (self.usage.layout.sources[place],)).matrix(values)[:, 0]
            if feature.kind != "numeric":
                held = unnamed(values, feature.name).is_not_null().to_numpy()
                X[held & np.isnan(X[:, place]), place] = UNSEEN
        return X

    def _patched(self, old: pl.Series, before: Floats, after: Floats, feature: Feature) -> pl.Series:
        """The column with just the cells that were filled or merged."""
        if feature.kind == "numeric":
            changed = np.flatnonzero(np.isnan(before) & ~np.isnan(after))
            new = pl.Series(after[changed])
            if old.dtype == pl.String:
                # Most often there is just one.
                fills, places = np.unique(after[changed], return_inverse=True)
                new = _spelled(fills, self.bound.parsings[feature.name]).gather(places)
        else:
            # A merge numbers the labels anew. The last place is for missing values and unseen labels.
            codes_now = {label: code for code, label in enumerate(feature.levels)}
            earlier = self.usage.layout.features[self.usage.places[feature.name]].levels
            same = np.array([*(codes_now.get(label, UNSEEN) for label in earlier), UNSEEN])
            changed = np.flatnonzero(
                (after >= 0) & (after != same[np.nan_to_num(before, nan=UNSEEN).astype(int)])
            )
            new = _whole(after[changed], feature).cast(pl.String)
        return old.scatter(changed, new) if len(changed) else old


def _spelled(numbers: Floats, parsing: Parsing) -> pl.Series:
    """Numbers as the other cells of their column are written."""
    if parsing.unit:
        return pl.Series(map(clock_text, numbers), dtype=pl.String)
    texts = pl.Series(numbers).cast(pl.String).str.strip_suffix(".0")
    return texts.str.replace(".", parsing.decimal, literal=True)


def _in_own_type(values: pl.Series, dtype: pl.DataType, feature: Feature) -> pl.Series:
    """A column with changed cells in its source's type, where that is sure to hold whatever a step writes."""
    if dtype == pl.Boolean and feature.levels and labels_as(feature.levels, dtype).dtype == dtype:
        return labels_as(feature.levels, dtype).gather(codes(values, feature.levels))
    is_wide_enough = dtype.is_float() if feature.kind == "numeric" else dtype == pl.Categorical
    return values.cast(dtype) if is_wide_enough else values


def row_hashes(frame: pl.DataFrame, identifiers: Collection[str]) -> NDArray[np.uint64]:
    """Equal for duplicates: rows with the same values in all columns but the `identifiers`."""
    compared = [column for column in frame if column.name not in identifiers]
    return (pl.DataFrame(compared) if compared else frame).hash_rows().to_numpy()


def _whole(prepared: Floats, feature: Feature) -> pl.Series:
    if feature.kind == "numeric":
        return pl.Series(prepared, nan_to_null=True)
    labels = pl.Series([*feature.levels, None], dtype=pl.Enum(feature.levels))
    return labels.gather(np.where(prepared >= 0, prepared, len(feature.levels)).astype(np.uint32))
