"""Spread, shape and correlation of the numeric attributes, and how linearly all attributes tell the class.

No measure of location, range or quartiles is here: for a single attribute it could be a cell of the data.
"""

import numpy as np
from scipy.stats import shapiro

from tabscout.metafeatures.family import MetaFeatureFamily, some
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.sample import NO_NUMBERS, encoded, numbers, sample
from tabscout.metafeatures.thesis import moments, numeric_columns
from tabscout.stats.arrays import Floats
from tabscout.stats.sampling import uniform_sample
from tabscout.stats.variance import class_sums

STATISTICAL = MetaFeatureFamily("statistical")

SHAPIRO_ROWS = 5000  # The test's p-values do not hold for more.
NEGLIGIBLE = 1e-10  # A share of variance that is rounding error.
NO_PAIRS = "no two numeric attributes vary on the same rows"


@STATISTICAL.summarized("variance of a numeric attribute", "mean", exact=True)
def var(table: MetaFeatureInputs) -> Floats:
    return some([column.variance or np.nan for column in numeric_columns(table)], NO_NUMBERS)


@STATISTICAL.summarized("standard deviation of a numeric attribute", "mean", exact=True)
def sd(table: MetaFeatureInputs) -> Floats:
    return np.asarray(np.sqrt(table.shared(var)))


@STATISTICAL.measure("Powers of ten between the widest and narrowest attribute", exact=True)
def scale_range(table: MetaFeatureInputs) -> float:
    return float(np.ptp(np.log10(table.shared(sd))))


@STATISTICAL.summarized("skewness of a numeric attribute", "sd", "max", exact=True)
def skewness(table: MetaFeatureInputs) -> list[float]:
    return moments(table, 3)


@STATISTICAL.summarized("excess kurtosis of a numeric attribute", "sd", exact=True)
def kurtosis(table: MetaFeatureInputs) -> Floats:
    return np.asarray(np.subtract(moments(table, 4), 3))


@STATISTICAL.summarized("sparsity: 0 if no value repeats, 1 if all are the same", "mean")
def sparsity(table: MetaFeatureInputs) -> Floats:
    shares = [(c.present / c.distinct - 1) / (c.present - 1) for c in table.columns if c.present > 1]
    return some(np.clip(shares, 0, 1), "no attribute has two cells")


@STATISTICAL.measure("Share of numeric cells that are zero")
def zero_ratio(table: MetaFeatureInputs) -> float:
    X = table.shared(numbers)
    return float((X == 0).sum() / np.isfinite(X).sum())


def _present(table: MetaFeatureInputs) -> list[Floats]:
    return [values[~np.isnan(values)] for values in table.shared(numbers).T]


def outlying_share(values: Floats) -> float:
    """The share of the values that lie past the box plot's whiskers."""
    low, high = np.quantile(values, (0.25, 0.75))
    return float(np.mean((values < low - 1.5 * (high - low)) | (values > high + 1.5 * (high - low))))


def _outlying_shares(table: MetaFeatureInputs) -> Floats:
    return np.array([outlying_share(values) for values in table.shared(_present)])


def _of_all_attributes(table: MetaFeatureInputs, count: int) -> int:
    """A count among the sample's attributes, scaled to the table's."""
    return round(count * len(table.data.features) / len(table.shared(sample).features))


@STATISTICAL.measure("Numeric attributes with a value past the box plot's whiskers")
def nr_outliers(table: MetaFeatureInputs) -> float:
    return _of_all_attributes(table, int(np.count_nonzero(table.shared(_outlying_shares))))


@STATISTICAL.measure("Share of numeric cells past the box plot's whiskers")
def outlier_ratio(table: MetaFeatureInputs) -> float:
    return float(table.shared(_outlying_shares).mean())


@STATISTICAL.measure("Numeric attributes that pass the Shapiro-Wilk normality test")
def nr_norm(table: MetaFeatureInputs) -> float:
    drawn = [
        v[uniform_sample(SHAPIRO_ROWS, len(v), table.seed)] for v in table.shared(_present) if len(v) > 2
    ]
    passed = sum(shapiro((v - v.mean()) / v.std()).pvalue > 0.05 for v in drawn if v.std() > 0)
    return _of_all_attributes(table, passed)


def _covariation(table: MetaFeatureInputs) -> tuple[Floats, Floats]:
    """Covariances and correlations, each over the rows that have both values."""
    X = table.shared(numbers)
    known = np.isfinite(X).astype(float)
    centred = np.nan_to_num(X - np.nanmean(X, axis=0))
    rows, sums = known.T @ known, centred.T @ known
    products = centred.T @ centred - sums * sums.T / rows
    raw_squares = (centred**2).T @ known
    squares = raw_squares - sums**2 / rows
    spread = np.sqrt(np.where(squares > NEGLIGIBLE * raw_squares, squares, np.nan))
    return np.where(rows > 1, products / (rows - 1), np.nan), (products / spread / spread.T).clip(-1, 1)


def _of_pairs(matrix: Floats) -> Floats:
    return some(np.abs(matrix[np.tril_indices(len(matrix), -1)]), NO_PAIRS)


@STATISTICAL.summarized("absolute correlation of two numeric attributes", "mean", "sd", "max")
def cor(table: MetaFeatureInputs) -> Floats:
    return _of_pairs(table.shared(_covariation)[1])


@STATISTICAL.measure("Share of numeric pairs that correlate by 0.5 or more")
def nr_cor_attr(table: MetaFeatureInputs) -> float:
    return float(np.mean(table.shared(cor) >= 0.5))


@STATISTICAL.summarized("absolute covariance of two numeric attributes", "mean")
def cov(table: MetaFeatureInputs) -> Floats:
    return _of_pairs(table.shared(_covariation)[0])


@STATISTICAL.summarized("variance of a principal component", "max")
def eigenvalues(table: MetaFeatureInputs) -> Floats:
    covariances = table.shared(_covariation)[0]
    if not np.isfinite(covariances.diagonal()).all():
        raise Undefined("the numbers are too large to square")
    return np.asarray(np.linalg.eigvalsh(np.nan_to_num(covariances)).clip(0))


def whitened(X: Floats) -> Floats:
    """Orthonormal columns that span the centred ones."""
    centred = X - X.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    kept = variances > NEGLIGIBLE * variances[-1]
    return np.asarray(centred @ (directions[:, kept] / np.sqrt(variances[kept])))


@STATISTICAL.summarized("canonical correlation of the attributes with the class", "mean", "max")
def can_cor(table: MetaFeatureInputs) -> Floats:
    X, y = table.shared(encoded)
    between = class_sums(whitened(X), y) / np.sqrt(np.bincount(y))[:, None]
    return np.asarray(np.linalg.svd(between, compute_uv=False)[: y.max()].clip(0, 1))


def _explained(table: MetaFeatureInputs) -> Floats:
    return np.square(table.shared(can_cor))


def _separations(table: MetaFeatureInputs) -> Floats:
    """Variance between the classes over that within them, along each discriminant."""
    explained = _explained(table)
    if explained[0] > 1 - NEGLIGIBLE:
        raise Undefined("it is infinite, as a linear function of the attributes gives a class exactly")
    return explained / (1 - explained)


@STATISTICAL.measure("Linear discriminant functions that the table allows")
def nr_disc(table: MetaFeatureInputs) -> float:
    return min(len(_explained(table)), table.classes.width - 1)


@STATISTICAL.measure("Wilks' lambda: near 0 if the classes' means lie far apart")
def w_lambda(table: MetaFeatureInputs) -> float:
    unexplained = 1 - _explained(table)
    return float(np.prod(np.where(unexplained > NEGLIGIBLE, unexplained, 0)))


@STATISTICAL.measure("Pillai's trace: the sum of squared canonical correlations")
def p_trace(table: MetaFeatureInputs) -> float:
    return float(_explained(table).sum())


@STATISTICAL.measure("Lawley-Hotelling trace: variance between over within classes")
def lh_trace(table: MetaFeatureInputs) -> float:
    return float(_separations(table).sum())


@STATISTICAL.measure("Roy's root: between over within, on the best discriminant")
def roy_root(table: MetaFeatureInputs) -> float:
    return float(_separations(table)[0])


@STATISTICAL.measure("Distance between the centres of the largest and smallest class")
def gravity(table: MetaFeatureInputs) -> float:
    counts = table.classes.counts
    X, y = table.shared(numbers), table.shared(sample).y
    # The centre of a class of one row is that row, which must not be given away.
    usable = np.flatnonzero(np.bincount(y) > 1)
    if len(usable) < 2:
        raise Undefined("only one class has two rows")
    sizes = counts[usable]
    largest = sizes.argmax()
    smallest = np.delete(usable, largest)[np.delete(sizes, largest).argmin()]
    centres = class_sums(np.nan_to_num(X), y) / class_sums(np.isfinite(X).astype(float), y)
    gaps = some(centres[usable[largest]] - centres[smallest], "the two classes share no numeric attribute")
    return float(np.linalg.norm(gaps))


@STATISTICAL.measure("Box's M as a ratio: 1 if all classes have the same covariance")
def sd_ratio(table: MetaFeatureInputs) -> float:
    X, y = table.shared(numbers), table.shared(sample).y
    X = whitened(np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0), posinf=0, neginf=0))
    width, sizes = X.shape[1], np.bincount(y)
    usable = np.flatnonzero(sizes > width)
    if not width or len(usable) < 2:
        raise Undefined("no two classes have more rows than there are numeric attributes")
    free = sizes[usable] - 1.0
    own = np.array([np.atleast_2d(np.cov(X[y == label], rowvar=False)) for label in usable])
    variances = np.linalg.eigvalsh(own)
    if variances.min() * len(X) < NEGLIGIBLE:
        raise Undefined("within a class, an attribute is constant or follows from the others")
    pooled = np.linalg.slogdet(np.average(own, axis=0, weights=free)).logabsdet
    m = free @ (pooled - np.log(variances).sum(axis=1))
    bias = (2 * width**2 + 3 * width - 1) / (6 * (width + 1) * (len(free) - 1))
    return float(np.exp(m * (1 - bias * ((1 / free).sum() - 1 / free.sum())) / (width * free.sum())))
