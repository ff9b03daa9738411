"""What `?` shows."""

from tabscout_tui.views.blocks import Grid, Line, View

TERMINAL_NOTES = (
    "Esc is slow in tmux unless `set -sg escape-time 10` is in ~/.tmux.conf; q goes back at once.",
    "Copying uses the terminal's clipboard (OSC 52), for which tmux needs `set -g set-clipboard on`.",
    "Hold Shift and drag to select text with the mouse. No action needs the mouse.",
    "ctrl+q quits from anywhere.",
)


def description(screen: type) -> list[str]:
    """A screen's docstring is written for its user: these are its paragraphs."""
    return [" ".join(paragraph.split()) for paragraph in (screen.__doc__ or "").split("\n\n")]


def help_view(screen: type, keys: Grid) -> View:
    title, *paragraphs = description(screen)
    notes = [Line(note, "dim") for note in TERMINAL_NOTES]
    return [Line(title, "heading"), *map(Line, paragraphs), Line(), keys, Line(), *notes]
