"""Export a model as a scikit-learn script."""

from collections.abc import Iterable
from pathlib import Path

from tabscout.core.atomic import check_output, write_text
from tabscout.core.file_kinds import FileKind
from tabscout.models.script import script_of
from tabscout.models.trained import Trained
from tabscout.workflows.predicting.predict import load_model


def export_script(model: str | Path, output: str | Path, *, force: bool = False) -> Path:
    """Write a script that trains the model of a model file without tabscout."""
    trained = load_model(Path(model))
    inputs = [Path(model), *map(Path, trained.origin["files"])]
    check_output(Path(output), inputs, FileKind.SCRIPT, force)
    return write_script(trained, Path(output), inputs)


def write_script(model: Trained, path: Path, inputs: Iterable[Path]) -> Path:
    write_text(path, script_of(model), inputs)
    return path
