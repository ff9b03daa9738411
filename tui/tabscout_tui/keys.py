"""Key bindings that carry their own help, from which the footer, `?`, the palette and the docs are made."""

from collections.abc import Iterable
from functools import cache

from textual.binding import Binding
from textual.keys import key_to_character

from tabscout_tui.views.blocks import Grid

SHORT_NAMES = {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn", "slash": "/", "minus": "-", "plus": "+"}


def bind(keys: str, action: str, text: str, footer: str = "") -> Binding:
    """Bind comma-separated `keys`. `text` is the line of help; a `footer` word also puts it in the footer.

    Such a binding runs before the next key is looked at, so keys typed ahead over a slow link reach the
    right place. A screen's binding wins over its widget's, unless `check_action` turns it off.
    """
    return Binding(keys, action, footer, show=bool(footer), tooltip=text, priority=True)


@cache
def declared_bindings(owner: type) -> list[Binding]:
    """A class's bindings that have help, one for each key, its own before those it inherits."""
    keys: dict[str, Binding] = {}
    for ancestor in owner.__mro__:
        for binding in Binding.make_bindings(vars(ancestor).get("BINDINGS", [])):
            keys.setdefault(binding.key, binding)
    return [binding for binding in keys.values() if binding.tooltip]


def key_name(key: str) -> str:
    character = key_to_character(key)
    return (
        character
        if character and character.strip() and character.isprintable()
        else SHORT_NAMES.get(key, key)
    )


def keys_grid(bindings: Iterable[Binding]) -> Grid:
    """One line for each line of help, with all the keys that do it."""
    keys: dict[str, list[str]] = {}
    for binding in bindings:
        keys.setdefault(binding.tooltip, []).append(key_name(binding.key))
    return Grid(("key", "does"), [(" ".join(names), text) for text, names in keys.items()])
