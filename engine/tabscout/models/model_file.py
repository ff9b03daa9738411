"""A model file is a ZIP of plain data, the estimators as skops stores them, and a test of them."""

import io
import json
import shlex
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
import skops.io
from sklearn.pipeline import Pipeline

from tabscout.core.atomic import atomic_write
from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_COMPRESSION_RATIO
from tabscout.core.plain import as_labels, as_text, to_plain
from tabscout.evaluation.decider import Decider
from tabscout.evaluation.examples import Floats
from tabscout.evaluation.metrics import METRICS
from tabscout.evaluation.validation import failure_reason
from tabscout.models.combining import Combination
from tabscout.models.trained import Trained
from tabscout.preparing.fitted import DAMAGE, FittedRecipe
from tabscout.preparing.layout import FeatureLayout
from tabscout.reading.parsing import Parsing

FORMAT, VERSION = "tabscout-model", 1
CARD, ESTIMATORS, PROBE = "model.json", "estimators.skops", "probe.npz"
LARGEST_UNPACKED = 16 * 2**30
PROBE_ROWS = 200
PACKED_PER_SECOND = 40e6  # Bytes.
# Beyond what skops trusts itself. A file has no say in this list.
TRUSTED = (
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "tabscout.evaluation.decider.Decider",
    "tabscout.evaluation.examples.Feature",
    "tabscout.preparing.encoding.Encoder",
    "tabscout.preparing.rates.LevelRates",
    "tabscout.rules.learner.RuleClassifier",
    "tabscout.rules.matrix.Clause",
    "tabscout.rules.matrix.CodedRule",
)


def untrusted_types(decider: Decider, added: Collection[str]) -> list[str]:
    """What would keep a fitted model from being loaded again. `added` are the user's own estimators."""
    found = skops.io.get_untrusted_types(data=skops.io.dumps(_lean(decider)))
    return [name for name in found if name not in (*TRUSTED, *added)]


def write_model(model: Trained, X: Floats, path: Path, inputs: Iterable[Path], seconds: float) -> None:
    """The estimators are compressed if `seconds` allow it.

    The test's rows are made of cells drawn from each column of `X` on its own, so they are nobody's.
    """
    probe = np.take_along_axis(X, np.random.default_rng(0).integers(len(X), size=(PROBE_ROWS, X.shape[1])), 0)
    answers = io.BytesIO()
    np.savez(answers, rows=probe, answers=_answers(model, probe))
    card = {"format": FORMAT, "version": VERSION, "scikit-learn": sklearn.__version__}
    card |= {name: getattr(model, name) for name in ("target", "classes", "metric", "origin", "file_names")}
    card |= {"weights": model.combination.weights, "parsings": model.parsings, "layout": model.layout}
    card |= {"recipe": model.recipe and model.recipe.to_plain()}
    estimators = skops.io.dumps([[*map(_lean, model.members.values())], model.combination.stacker])
    packing = zipfile.ZIP_DEFLATED if len(estimators) < seconds * PACKED_PER_SECOND else zipfile.ZIP_STORED
    with atomic_write(path, inputs) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(CARD), json.dumps(to_plain(card), indent=1), zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo(PROBE), answers.getvalue(), zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo(ESTIMATORS), estimators, packing, compresslevel=1)


def read_card(path: Path) -> dict[str, Any]:
    """The plain data alone, which any version of scikit-learn can read."""
    with opening(path), zipfile.ZipFile(path) as archive:
        _check_size(archive, path)
        card: dict[str, Any] = json.loads(archive.read(CARD))
        if card["format"] != FORMAT:
            raise ValueError("it is of another format")
        if card["version"] > VERSION:
            raise ReadError(f"{path} was written by a newer tabscout. Upgrade tabscout.")
    return card


def read_model(path: Path, added: Collection[str] = ()) -> Trained:
    """Nothing in the file is run. It is refused unless it answers its test as it did when it was written."""
    card = read_card(path)
    with opening(path), zipfile.ZipFile(path) as archive:
        stored, probe = archive.read(ESTIMATORS), dict(np.load(io.BytesIO(archive.read(PROBE))))
        _check_size(zipfile.ZipFile(io.BytesIO(stored)), path)
        versions = f"was trained with scikit-learn {card['scikit-learn']}, and this is {sklearn.__version__}"
        source = shlex.join(map(str, card["origin"]["files"])) or "FILE"
        cure = f"Train it again: tabscout train {source} --like {shlex.quote(str(path))} -o NEW.model"
    try:
        with warnings.catch_warnings(action="ignore"):
            model = _trained(card, *skops.io.loads(stored, trusted=[*TRUSTED, *added]))
            if np.allclose(_answers(model, probe["rows"]), probe["answers"], rtol=0, atol=1e-5):
                return model
        cause = "it no longer predicts as it did"
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise ReadError(
            f"{path} is refused, since loading it could run code. {failure_reason(error)} "
            f"If it holds a model of your own, add that first: `tabscout base models --add`. {cure}"
        ) from error
    except Exception as error:  # Another version's estimators can fail in any way.
        cause = f"it cannot be used ({failure_reason(error)})"
    raise ReadError(f"{path} {versions}; {cause}. {cure}")


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turns what a missing or damaged model file raises into a message."""
    try:
        yield
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, *DAMAGE) as error:
        raise ReadError(
            f"{path} is not a whole model file ({failure_reason(error)}). `tabscout train` writes one."
        ) from error


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    most = min(LARGEST_UNPACKED, 2**27 + MAX_COMPRESSION_RATIO * path.stat().st_size)
    if sum(part.file_size for part in archive.infolist()) > most:
        raise LimitError(f"{path} unpacks to far more than a model does, so it is refused. Train it again.")


def _trained(card: dict[str, Any], members: list[Decider], stacker: Decider | None) -> Trained:
    parsings = {name: Parsing.from_plain(parsing) for name, parsing in card["parsings"].items()}
    if card["target"] not in parsings or card["metric"] not in METRICS:
        raise ValueError("its class or metric is unknown")
    return Trained(
        card["target"],
        as_labels(card["classes"]),
        card["metric"],
        parsings,
        {name: as_text(theirs) for name, theirs in card["file_names"].items()},
        FeatureLayout.from_plain(card["layout"]["features"], card["layout"]["sources"], parsings),
        card["recipe"] and FittedRecipe.from_plain(card["recipe"]),
        dict(zip(card["weights"], members, strict=True)),
        Combination(card["weights"], stacker),
        card["origin"],
    )


def _answers(model: Trained, X: Floats) -> Floats:
    return model.beliefs(X).suited_to(model.metric)


def _lean(decider: Decider) -> Decider:
    """Without what only fitting needs, which on a wide table is most of the file."""
    lean = copy(decider)
    lean.estimator = None
    for fitted in (lean.fitted_, lean.weighted_):
        if isinstance(fitted, Pipeline):
            fitted["encode"].features = ()
    return lean
