"""The engine's messages name a command's options. In the app, a key does the same."""

import re

from tabscout.core.message import Hint, render
from tabscout_tui.views.flags import as_flag

KEYS = {
    "separator": "s on Import",
    "quote": "u on Import",
    "missing": "m on Import",
    "max_rows": "r on Import",
    "encoding": "e on Import",
    "header": "t on Import",
    "decimal": "d on Import",
    "day_first": "f on Import",
    "sheet": "w on Import",
    "target": "c on Columns",
    "ignore": "Space on Columns",
    "keep": "Space on Columns",
    "kinds": "t on Columns",
    "rename": "r on Columns",
    "prepare(steps=['duplicates drop'])": "f",
    "add_model()": "M on Base",
    "switch_models()": "M on Base",
    "predict()": "p on Compare",
    **{name: f"the {name} option (o)" for name in ("time", "test", "recipe", "sample", "cluster")},
}

_KEYS = {
    r"--keep COLUMN brings one back": "Space on Columns brings one back",
    r"--keep or --kind brings one back": "Space or t on Columns brings one back",
    r"(ive) (?:the file's|its)(?: real)? --encoding": r"\1 its encoding with e on Import",
    r"give --decimal '.'": "press d on Import",
    r"give --(?:day|month)-first": "press f on Import",
    r"give --(?:no-)?header": "press t on Import",
    r"give --sheet": "press w on Import",
    r"Check --separator and --quote": "Check the separator and quote on Import",
    r"give --kind '?[^=]+=(numeric|categorical)'?": r"make it \1 with t on Columns",
    r"the class with --target": "the class with c on Columns",
    r"with --target, or on the Columns screen": "with c on Columns",
    r"with --(time|recipe|sample)\b": r"with the \1 option (o)",
    r"`prepare --drop-duplicates` drops them": "f drops them",
}
_PATTERNS = [(re.compile(flag), key) for flag, key in _KEYS.items()]


def with_keys(message: str) -> str:
    message = render(message, as_key)
    for flag, key in _PATTERNS if "--" in message else ():
        message = flag.sub(key, message)
    return message


def as_key(hint: Hint) -> str:
    """An option without a key is given as a flag when the app is started."""
    return KEYS.get(hint.option) or as_flag(hint)
