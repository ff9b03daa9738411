"""Write docs/keys.md from the app's bindings: `python docs/keys.py`."""

import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from textual.binding import Binding

from tabscout_tui import screens
from tabscout_tui.app import screen_class
from tabscout_tui.keys import declared_bindings, keys_grid
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.scaffold.help import TERMINAL_NOTES, description
from tabscout_tui.tabs import SCREENS
from tabscout_tui.widgets.dialogs import Dialog, ListPicker, TextPrompt
from tabscout_tui.widgets.table_pane import TablePane

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Keys

`?` lists the keys that work where you are, and `:` runs any of them by name.
`python docs/keys.py` writes this page from the app's bindings.
"""
TITLES = {
    "FiredRowsScreen": "Rows of a rule",
    "MetaFeaturesScreen": "Meta-features",
    "ModelDetailsScreen": "Details of a model",
}
TERMINALS = """## Over SSH and in tmux

- Every screen fits 80x24. From 130 columns, detail panes stand beside their tables.
- The app uses the terminal's own sixteen colours, and each colour has a word or sign beside it. \
`NO_COLOR=1` turns them off.
- In a locale that is not UTF-8, bars and rules are drawn in ASCII, and characters that it lacks as `?`.
- Choices about a file and its columns are saved as they are made; the options of `o` last until you quit. \
Quitting asks first if edited rules or a recipe are not written.
- Losing the terminal, or SIGTERM, stops all work and ends the app, under `nohup` or `make` too. \
Edited rules and a recipe come back \
with their table. Run it inside tmux to let a long job outlive the connection.
- With a command on the `ssh` line, ask for a terminal: `ssh -t host tabscout data.csv`.
- A table can come on standard input, as in `zcat big.csv.gz | tabscout -`. The keyboard still works.
- Keys typed ahead over a slow link are kept in order. An idle app sends nothing.
"""
MEASURING = """
`python benchmarks/app.py` times the first rows beside VisiData and a key press, and counts the bytes sent.
"""


def section(title: str, bindings: Iterable[Binding], paragraphs: Iterable[str] = ()) -> Iterator[str]:
    yield f"## {title}\n"
    yield from (f"{paragraph}\n" for paragraph in paragraphs)
    yield "| Key | Does |\n|---|---|"
    for keys, text in keys_grid(bindings).rows:
        yield f"| {' '.join(f'`{key}`' for key in keys.split())} | {text} |".replace("`|`", r"`\|`")
    yield ""


def inner_screens() -> list[type[AppScreen]]:
    """Those that have no digit, and are reached from another screen."""
    modules = [import_module(f"{screens.__name__}.{m.name}") for m in pkgutil.iter_modules(screens.__path__)]
    found = {v for module in modules for name, v in vars(module).items() if name.endswith("Screen")}
    own = {screen for screen in found if screen.__module__.startswith(screens.__name__)}
    inner = own.difference(map(screen_class, SCREENS))
    return sorted((screen for screen in inner if not screen.__subclasses__()), key=lambda s: s.__name__)


def keys_page() -> str:
    common = declared_bindings(AppScreen)
    typing = [binding for dialog in (Dialog, TextPrompt, ListPicker) for binding in declared_bindings(dialog)]
    lists = "Typing narrows a list. Where several can be chosen, Space switches one on or off."
    lines = [
        INTRODUCTION,
        *section("Everywhere", common),
        *section("In tables and texts", declared_bindings(TablePane)),
        *section("In questions and lists", dict.fromkeys(typing), [lists]),
    ]
    titles = {screen_class(name): f"{spec.key} {spec.title}".strip() for name, spec in SCREENS.items()}
    titles |= {
        page: TITLES.get(page.__name__, page.__name__.removesuffix("Screen")) for page in inner_screens()
    }
    for page, title in titles.items():
        own = [binding for binding in declared_bindings(page) if binding not in common]
        lines += section(title, own, description(page))
    return "\n".join(lines) + "\n" + TERMINALS + "".join(f"- {note}\n" for note in TERMINAL_NOTES) + MEASURING


if __name__ == "__main__":
    PAGE.write_text(keys_page(), encoding="utf-8")
