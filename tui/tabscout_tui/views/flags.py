"""How a message's hints are spelled on the command line."""

import shlex
from collections.abc import Mapping

from tabscout.core.message import Hint, render
from tabscout_tui.views.command import flag_of

# The commands that do what a call does in Python.
COMMANDS = {
    "add_model()": "`tabscout base models --add`",
    "switch_models()": "`tabscout base models --on NAME`",
    "learn()": "`tabscout learn FILE`",
    "restore_bundled()": "`tabscout base restore`",
    "predict()": "`tabscout predict`",
    "prepare(steps=['duplicates drop'])": "`prepare --drop-duplicates`",
}


def with_flags(text: str) -> str:
    return render(text, as_flag)


def as_flag(hint: Hint) -> str:
    if hint.option in COMMANDS:
        return COMMANDS[hint.option]
    flag = flag_of(hint.option, hint.value is not False)
    match hint.value:
        case None | bool():
            return flag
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
