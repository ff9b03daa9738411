"""A fitted recipe applied to a table, a batch at a time. A cell that no step changes keeps its text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.evaluation.examples import Feature, Floats
from tabscout.preparing.fitted import FittedRecipe
from tabscout.preparing.layout import FeatureLayout, codes
from tabscout.preparing.preparer import UNSEEN, Mask
from tabscout.reading.batch import Request, unnamed
from tabscout.reading.parsing import Parsing, parse
from tabscout.reading.table import plain_numbers
from tabscout.reading.typed import text_cells
from tabscout.reading.unreadable import unreadable_cells


class Seen:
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


@dataclass
class Applier:
    """Turns batches of cells into prepared ones, and counts what it did.

    `cleaned` are the columns whose parsing holds the user's fixes, which are written out too. With a
    `target`, these are training rows, and steps may use their class. `typed` gives changed columns as values.
    """

    fitted: FittedRecipe
    layout: FeatureLayout
    parsings: Mapping[str, Parsing]
    cleaned: Collection[str] = ()
    target: str | None = None
    typed: bool = False
    rows: int = 0
    dropped: int = 0
    unreadable: int = 0
    _seen: Seen = field(default_factory=Seen)

    def __post_init__(self) -> None:
        preparers, pairs = self.fitted.preparers, zip(self.layout.features, self.layout.sources, strict=True)
        sources = {feature.name: source for feature, source in pairs}
        kept = {feature.name for feature in self.fitted.features_out}
        looked_at: set[str] = set()
        for preparer in reversed(preparers):
            looked_at |= preparer.needs(kept | looked_at)
        self._places = {f.name: place for place, f in enumerate(self.layout.features) if f.name in looked_at}
        self._deduplicates = any(step.action == "duplicates" for step in self.fitted.recipe.steps)
        # A date stays as it is written, for as long as any of its parts is kept.
        plain = {name for name, (_, part) in sources.items() if part is None}
        staying = {sources[name][0] for name in kept & sources.keys()}
        self.removed = {column for column, _ in sources.values()} - staying
        self.added = [feature.name for feature in self.fitted.features_out if feature.name not in sources]
        self.touched = looked_at & plain & kept
        self._recoded = {name for p in preparers if p.rewrites for name in p.learned_}
        self.rewritten = plain & self._recoded
        self.needed = {self.layout.sources[place][0] for place in self._places.values()}
        # Where even a gap comes out as a number, no cell can hold a formula.
        probe = self.fitted.transform(np.full((1, len(sources)), np.nan))[0]
        outputs = zip(self.fitted.features_out, probe, strict=True)
        self.all_numbers = {
            f.name for f, value in outputs if f.kind == "numeric" and not np.isnan(value)
        } & plain

    def request(self, names: Sequence[str]) -> Request:
        """The columns to read, and those whose text is of no use, so that they may come as numbers."""
        if self._deduplicates:
            return Request()
        unwritten = self.needed & (self.rewritten | self.removed)
        wanted = [name for name in names if name not in self.removed or name in self.needed]
        return Request(wanted, plain_numbers({name: self.parsings[name] for name in unwritten}))

    def prepare(self, cells: pl.DataFrame) -> pl.DataFrame:
        columns = text_cells(cells).to_dict()
        names = [
            name for name in columns if name in self.needed or name in self.cleaned or name == self.target
        ]
        values = parse(cells, {name: self.parsings[name] for name in names})
        X = self._matrix(values, cells.height)
        y = None
        if self.target is not None:
            y = codes(values[self.target], self.fitted.classes).cast(pl.Int64).fill_null(-1).to_numpy()
        repeats = (
            self._seen.repeats(row_hashes(cells)) if self._deduplicates else np.zeros(len(X), dtype=bool)
        )
        prepared, kept = self.fitted.run(X, y, repeats)

        for name in columns.keys() & self.cleaned:
            value, text = unnamed(values, name), unnamed(cells, name)
            if self.parsings[name].kind in ("categorical", "ordinal"):
                columns[name] = value
            elif text.dtype == pl.String:
                columns[name] = text.set(value.is_null(), None)
        for index, feature in enumerate(self.fitted.features_out):
            name = feature.name
            if name in self.touched:
                text, value = columns[name].alias(""), unnamed(values, name)
                self.unreadable += len(unreadable_cells(text, value, self.parsings[name]))
                self.unreadable += int(value.is_infinite().sum()) if value.dtype.is_float() else 0
            if name in self.rewritten or name in self.added:
                column = _whole(prepared[:, index], feature)
                columns[name] = column if name in self._recoded else column.cast(pl.Int8)
            elif name in self.touched:
                old, before = value if self.typed else text, X[:, self._places[name]]
                columns[name] = self._patched(old, before, prepared[:, index], feature)
        frame = pl.DataFrame({name: columns[name] for name in self._order(list(columns))})
        self.rows, self.dropped = self.rows + len(kept), self.dropped + int((~kept).sum())
        return frame if kept.all() else frame.filter(kept)

    def _order(self, names: list[str]) -> list[str]:
        """New columns go before the last one, which is often taken for the class."""
        added = set(self.added)
        old = [name for name in names if name not in self.removed and name not in added]
        return [*old[:-1], *self.added, *old[-1:]]

    def _matrix(self, values: pl.DataFrame, rows: int) -> Floats:
        """The columns that no step looks at are zeros."""
        X = np.zeros((rows, len(self.layout.features)), order="F")
        for place in self._places.values():
            feature = self.layout.features[place]
            X[:, place] = FeatureLayout((feature,), (self.layout.sources[place],)).matrix(values)[:, 0]
            if feature.kind != "numeric":
                held = unnamed(values, feature.name).is_not_null().to_numpy()
                X[held & np.isnan(X[:, place]), place] = UNSEEN
        return X

    def _patched(self, old: pl.Series, before: Floats, after: Floats, feature: Feature) -> pl.Series:
        """The column with just the cells that were filled or merged."""
        if feature.kind == "numeric":
            changed = np.flatnonzero(np.isnan(before) & ~np.isnan(after))
            new = pl.Series(after[changed])
            if not self.typed:
                # Most often there is just one.
                fills, places = np.unique(after[changed], return_inverse=True)
                texts = pl.Series(fills).cast(pl.String).str.strip_suffix(".0")
                new = texts.str.replace(".", self.parsings[feature.name].decimal, literal=True).gather(places)
        else:
            # A merge numbers the labels anew. The last place is for gaps and unseen labels.
            codes_now = {label: code for code, label in enumerate(feature.levels)}
            earlier = self.layout.features[self._places[feature.name]].levels
            same = np.array([*(codes_now.get(label, UNSEEN) for label in earlier), UNSEEN])
            changed = np.flatnonzero(
                (after >= 0) & (after != same[np.nan_to_num(before, nan=UNSEEN).astype(int)])
            )
            new = _whole(after[changed], feature).cast(pl.String)
        return old.scatter(changed, new) if len(changed) else old


def row_hashes(frame: pl.DataFrame) -> NDArray[np.uint64]:
    return frame.hash_rows().to_numpy()


def _whole(prepared: Floats, feature: Feature) -> pl.Series:
    if feature.kind == "numeric":
        return pl.Series(prepared, nan_to_null=True)
    labels = pl.Series([*feature.levels, None], dtype=pl.Enum(feature.levels))
    return labels.gather(np.where(prepared >= 0, prepared, len(feature.levels)).astype(np.uint32))
