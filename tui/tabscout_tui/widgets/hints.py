"""The engine's messages name a command's options. In the app, a key does the same."""

import re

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
    for flag, key in _PATTERNS if "--" in message else ():
        message = flag.sub(key, message)
    return message
