"""How a message's hints are spelled on the command line."""

import shlex
from collections.abc import Mapping

from tabscout.core.message import Hint, render

# The hints that are not their keyword with dashes.
FLAGS = {
    "kinds": "--kind",
    "models": "--model",
    "add_model()": "`tabscout base models --add`",
    "switch_models()": "`tabscout base models --on NAME`",
    "predict()": "`tabscout predict`",
    "prepare(steps=['duplicates drop'])": "`prepare --drop-duplicates`",
}
FLAGS_FOR_FALSE = {"day_first": "--month-first", "saved": "--fresh"}


def with_flags(text: str) -> str:
    return render(text, as_flag)


def as_flag(hint: Hint) -> str:
    dashed = hint.option.replace("_", "-")
    flag = FLAGS.get(hint.option, f"--{dashed}")
    match hint.value:
        case None | True:
            return flag
        case False:
            return FLAGS_FOR_FALSE.get(hint.option, f"--no-{dashed}")
        case Mapping():
            words = [f"{column}={choice}" for column, choice in hint.value.items()]
        case list() | tuple():
            words = list(hint.value)
        case _:
            words = [str(hint.value)]
    return " ".join(f"{flag} {_quoted(word)}" for word in words)


def _quoted(word: str) -> str:
    """A bare decimal mark would read as the sentence's own punctuation."""
    return f"'{word}'" if word in (".", ",") else shlex.quote(word)
