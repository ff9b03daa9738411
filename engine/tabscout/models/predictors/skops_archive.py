"""Estimators as skops stores them: read as plain data, or loaded where they have no array form."""

import io
import json
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tabscout.core.limits import MAX_COMPRESSION_RATIO
from tabscout.core.message import Hint, Message
from tabscout.stats.arrays import Floats
from tabscout.tasks.priors import raw_outputs

TREE = "sklearn.tree._tree.Tree"
BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
# Beyond what skops trusts itself. A file has no say in this list.
TRUSTED = (TREE, BOOSTED_TREE, "sklearn.neural_network._stochastic_optimizers.AdamOptimizer")


class UnloadableEstimator(TypeError):
    """A stored estimator cannot be loaded. `untrusted` are the types that could run code.

    The message follows the name of the model file.
    """

    def __init__(self, reason: str, untrusted: Collection[str] = ()) -> None:
        super().__init__(reason)
        self.untrusted = untrusted


class StoredObject(SimpleNamespace):
    """The attributes of an object that is never constructed, with its `type_name` and its schema's `node`."""


class SkopsArchive:
    """What skops stored: its `content` as lists, dicts, arrays and objects, and all those `objects`."""

    def __init__(self, stored: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(stored))
        if sum(part.file_size for part in self._zip.infolist()) > 2**27 + MAX_COMPRESSION_RATIO * len(stored):
            raise ValueError("it unpacks to far more than a model does")
        self._schema = json.loads(self._zip.read("schema.json"))
        self.objects: list[StoredObject] = []
        self.content = self._read(self._schema)

    def extract(self, stored: StoredObject) -> bytes:
        """An archive of that object alone."""
        schema = stored.node | {key: self._schema[key] for key in ("protocol", "_skops_version")}
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as parts:
            parts.writestr(zipfile.ZipInfo("schema.json"), json.dumps(schema))
            for name in sorted(set(_files(stored.node))):
                parts.writestr(zipfile.ZipInfo(name), self._zip.read(name))
        return archive.getvalue()

    def _read(self, node: dict[str, Any]) -> Any:
        loader, content = node["__loader__"], node.get("content")
        if loader == "JsonNode":
            return json.loads(node["content"])
        if loader == "NdArrayNode" and node["type"] == "numpy":
            array = np.load(io.BytesIO(self._zip.read(node["file"])), allow_pickle=False)
            return array if array.ndim else array.item()
        if isinstance(content, list):
            return [self._read(item) for item in content]
        if loader == "DictNode":
            return {key: self._read(item) for key, item in node["content"].items()}
        state = self._read(content) if isinstance(content, dict) and "__loader__" in content else {}
        names = {"type_name": f"{node['__module__']}.{node['__class__']}", "node": node}
        self.objects.append(StoredObject(**(state if isinstance(state, dict) else {}) | names))
        return self.objects[-1]


def _files(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("file"), str):
        yield node["file"]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _files(child)


@dataclass(frozen=True, eq=False)
class LibraryEstimator:
    """An added estimator that has no array form. It needs its library, in a version that can load it."""

    archive: Annotated[NDArray[np.uint8], "bytes"]
    keeps_rows: bool
    added: Collection[str] = ()  # The types of the user's own estimators. They never come from a file.

    def __call__(self, X: Floats) -> Floats:
        try:
            return raw_outputs(self.estimator, X)
        except UnloadableEstimator:
            raise
        except Exception as error:  # Another version's estimators can fail in any way.
            raise UnloadableEstimator(
                f"holds an added estimator that its library, as installed here, cannot use ({error!r:.200})."
            ) from error

    @cached_property
    def estimator(self) -> Any:
        import skops.io  # It imports scikit-learn, which no other step needs.

        stored, trusted = self.archive.tobytes(), [*TRUSTED, *self.added]
        _check_trees(SkopsArchive(stored).objects)
        if untrusted := [name for name in skops.io.get_untrusted_types(data=stored) if name not in trusted]:
            raise UnloadableEstimator(
                Message(
                    "is refused, since loading its {} could run code. If it holds a model of your own, add "
                    "that first with {}.",
                    ", ".join(untrusted),
                    Hint("add_model()"),
                ),
                untrusted,
            )
        with warnings.catch_warnings(action="ignore"):  # The probe shows whether another version will do.
            return skops.io.loads(stored, trusted=trusted)


def _check_trees(objects: list[StoredObject]) -> None:
    """scikit-learn follows a tree's indices unchecked, so a bad one would crash or hang the process."""
    width = max([getattr(stored, "n_features_in_", 0) for stored in objects], default=0)
    for stored in objects:
        if stored.type_name == TREE:
            splits, fields = stored.nodes["left_child"] != -1, ("left_child", "right_child", "feature")
        elif stored.type_name == BOOSTED_TREE:
            splits, fields = stored.nodes["is_leaf"] == 0, ("left", "right", "feature_idx")
        else:
            continue
        *children, features = (stored.nodes[field][splits] for field in fields)
        ordered = all(((child > np.flatnonzero(splits)) & (child < len(splits))).all() for child in children)
        if not (len(splits) and ordered and ((features >= 0) & (features < width)).all()):
            raise ValueError("its nodes do not form trees")


def type_name(estimator: Any) -> str:
    """The import path of an estimator's class, whether it is alive or stored."""
    kind = type(estimator)
    return str(estimator.type_name) if kind is StoredObject else f"{kind.__module__}.{kind.__name__}"
