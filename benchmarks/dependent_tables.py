"""Made-up tables of dependent and of independent rows. The seed also draws each one's size and shape.

A dependent kind gives a training table and a large one of fresh rows from the same process.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator

Pair = tuple[pl.DataFrame, pl.DataFrame]
FRESH_ROWS = 12_000


def table(X, positive, **first) -> pl.DataFrame:
    columns = {f"x{at}": x.round(4) for at, x in enumerate(X.T)}
    return pl.DataFrame({**first, **columns, "class": np.where(positive, "yes", "no")})


def draw(random: Generator, logit):
    return random.random(len(logit)) < 1 / (1 + np.exp(-logit))


def shuffled(random: Generator, frame: pl.DataFrame) -> pl.DataFrame:
    return frame[random.permutation(frame.height)]


def days(start: int, offsets):
    return (np.datetime64("2001-01-01") + start + offsets).astype(str)


def periods(random: Generator) -> Pair:
    """The base rate jumps every few weeks. Half of the files are not sorted."""
    rows, width, length = random.integers(1500, 5000), random.integers(3, 20), random.integers(7, 40)
    span, swing, signal = length * random.integers(24, 60), random.uniform(1.5, 3), random.uniform(0.3, 1.5)

    def make(rows, start, span):
        day, X = np.sort(random.integers(0, span, rows)), random.normal(size=(rows, width))
        rate = random.choice([-swing, swing], span // length + 1)[day // length]
        return table(X, draw(random, rate + signal * X[:, 0]), opened=days(start, day))

    train = make(rows, 0, span)
    return shuffled(random, train) if random.random() < 0.5 else train, make(FRESH_ROWS, span, 6 * span)


def windows(random: Generator) -> Pair:
    """Overlapping windows of random walks, whose class is the next move of one."""
    walks, horizon, lags = (
        random.integers(2, 6),
        random.integers(15, 45),
        np.arange(random.integers(2, 6)) * 3,
    )

    def make(rows):
        walk, now = random.normal(size=(rows + 100, walks)).cumsum(axis=0), lags[-1]
        rises = walk[now + horizon : now + horizon + rows, 0] > walk[now : now + rows, 0]
        return table(np.hstack([walk[lag : lag + rows] for lag in lags]), rises)

    rows = random.integers(2000, 5000)
    return make(rows), pl.concat([make(rows) for _ in range(6)])


def recordings(random: Generator) -> Pair:
    """Recordings follow each other with no key. Each has one class, and its own offset in every sensor."""
    width, length, signal = random.integers(5, 25), random.integers(10, 40), random.uniform(0, 1.5)
    noise = random.uniform(0.5, 1.2)

    def make(count):
        recording = np.repeat(np.arange(count), random.integers(length // 2, 3 * length // 2, count))
        offsets = random.normal(size=(count, width))
        y = draw(random, signal * offsets[:, 0])[recording]
        return table(offsets[recording] + random.normal(scale=noise, size=(len(y), width)), y)

    return make(random.integers(100, 200)), make(1000)


def near_copies(random: Generator) -> Pair:
    """Each training row comes several times, with a little noise, in columns of any scale."""
    count, width, times = random.integers(300, 900), random.integers(4, 30), random.integers(2, 8)
    scale, signal = 10 ** random.uniform(-1, 3, width), random.uniform(0.3, 1.5)
    X, fresh = random.normal(size=(count, width)), random.normal(size=(FRESH_ROWS, width))
    source = random.permutation(count * times) % count
    noisy = X[source] + random.normal(scale=random.uniform(0.005, 0.08), size=(len(source), width))
    train = table(noisy * scale, draw(random, signal * X[:, 0])[source])
    return train, table(fresh * scale, draw(random, signal * fresh[:, 0]))


def oversampled(random: Generator) -> Pair:
    """The rare class is filled up with points between its own rows."""
    width, signal, rarity = random.integers(4, 25), random.uniform(0.3, 1.2), random.uniform(2, 3)
    X, fresh = (
        random.normal(size=(random.integers(1200, 3000), width)),
        random.normal(size=(FRESH_ROWS, width)),
    )
    y = draw(random, signal * X[:, 0] - rarity)
    rare, extra = X[y], int((len(y) - 2 * y.sum()) * random.uniform(0.4, 1))
    neighbours = ((rare[:, None] - rare) ** 2).sum(axis=2).argsort(axis=1)[:, 1:6]
    start = random.integers(0, len(rare), extra)
    end = neighbours[start, random.integers(0, 5, extra)]
    made = rare[start] + random.random((extra, 1)) * (rare[end] - rare[start])
    train = shuffled(random, table(np.vstack([X, made]), np.r_[y, np.ones(extra, bool)]))
    return train, table(fresh, draw(random, signal * fresh[:, 0] - rarity))


def _visits(random: Generator, noise: float, key: Callable[..., dict[str, object]]) -> Pair:
    width, free, signal = random.integers(6, 16), random.integers(0, 3), random.uniform(0, 1.5)
    visits, flipped = random.integers(4, 16), random.uniform(0, 0.12)

    def make(count, first):
        subject = random.integers(0, count, count * visits)
        traits = random.normal(size=(count, width))
        X = traits[subject] + random.normal(scale=noise, size=(len(subject), width))
        y = draw(random, signal * traits[:, 0])[subject] ^ (random.random(len(X)) < flipped)
        numbers = (first + random.permutation(5 * count))[subject]
        return table(np.c_[X, random.normal(size=(len(X), free))], y, **key(numbers))

    return make(random.integers(120, 400), 1000), make(1500, 10_000)


def subjects(random: Generator) -> Pair:
    """Several rows of each subject, under a number or a label whose name says nothing."""
    name, is_label = random.choice(["k", "batch", "ref", "c7", "unit"]), random.random() < 0.5
    return _visits(
        random,
        random.uniform(0.1, 0.8),
        lambda numbers: {str(name): [f"{n:x}q" for n in numbers] if is_label else numbers},
    )


def clusters(random: Generator) -> Pair:
    """Subjects with no key."""
    return _visits(random, random.uniform(0.08, 0.25), lambda numbers: {})


DEPENDENT = [periods, windows, recordings, near_copies, oversampled, subjects, clusters]


def _independent(random: Generator):
    """Correlated columns, and a class with a curved boundary and any balance."""
    rows, width = int(10 ** random.uniform(2.2, 3.8)), random.integers(2, 25)
    X = random.normal(size=(rows, width))
    logit = random.uniform(0, 3) * (X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 1]) - random.uniform(0, 2)
    return X @ (np.eye(width) + random.uniform(0, 0.5) * random.normal(size=(width, width))), draw(
        random, logit
    )


def plain(random: Generator) -> pl.DataFrame:
    return table(*_independent(random))


def dated(random: Generator) -> pl.DataFrame:
    X, y = _independent(random)
    return table(X, y, date=days(0, np.sort(random.integers(0, 1500, len(y)))))


def sorted_by_feature(random: Generator) -> pl.DataFrame:
    return plain(random).with_columns(pl.col("x0").round(int(random.integers(0, 4)))).sort("x0", "x1")


def sorted_by_class(random: Generator) -> pl.DataFrame:
    return plain(random).sort("class", *["x0"] * random.integers(0, 2))


def grid(random: Generator) -> pl.DataFrame:
    """Every combination of a few levels, in order."""
    shape = random.integers(2, 6, random.integers(5, 7))
    codes = np.indices(shape).reshape(len(shape), -1).T
    merit = sum(random.normal(size=size)[codes[:, at]] for at, size in enumerate(shape))
    levels = {f"c{at}": random.permutation(list("abcde"))[column] for at, column in enumerate(codes.T)}
    return table(np.empty((len(codes), 0)), merit > np.median(merit), **levels)


def categories(random: Generator) -> pl.DataFrame:
    """Categories and whole numbers that matter to the class, and to another column."""
    X, y = _independent(random)
    kind, age = random.integers(0, random.integers(3, 40), len(y)), random.integers(18, 80, len(y))
    X[:, 0] += random.normal(size=40)[kind] + age / 30
    y ^= draw(random, random.normal(size=40)[kind] + age / 30 - 4)
    return table(X, y, kind=[f"k{code}" for code in kind], v=age)


def blobs(random: Generator) -> pl.DataFrame:
    """A few true clusters."""
    count, width = random.integers(2, 13), random.integers(2, 12)
    blob = random.integers(0, count, random.integers(300, 4000))
    X = 5 * random.normal(size=(count, width))[blob] + random.normal(size=(len(blob), width))
    return table(X, blob % 2 == 0)


def counts(random: Generator) -> pl.DataFrame:
    """Small whole numbers, among which rows meet and line up by chance."""
    X, y = _independent(random)
    return table(random.poisson(np.exp(X.clip(-3, 3) / 2)) / random.choice([1, 2]), y)


INDEPENDENT = [plain, dated, sorted_by_feature, sorted_by_class, grid, categories, blobs, counts]
