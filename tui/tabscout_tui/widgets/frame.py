"""The lines above and below every screen."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from textual.binding import Binding
from textual.strip import Strip

from tabscout.core.wording import counted
from tabscout_tui.keys import key_name
from tabscout_tui.session import TABLE_OPTIONS, Session
from tabscout_tui.tabs import SCREENS, TABS
from tabscout_tui.views.target import target_text
from tabscout_tui.widgets.cells import fit, width_of
from tabscout_tui.widgets.lines import KEY, piece


def title_line(session: Session, width: int) -> Strip:
    if session.opened is None:
        return Strip([piece(" tabscout", "heading"), piece("  which model suits a table, and why", "dim")])
    facts = ""
    if about := session.about:
        facts = f"  {counted(about.rows, 'row')}"
        target = about.target and target_text(about.target, about.task, about.classes, about.task_is_sure)
        facts += f"  target: {target}" if target else "  no target"
        facts += f"  {len(about.left_out):,} left out" if about.left_out else ""
    # These change every score, so they stay in sight.
    if options := [
        option
        for option in (*TABLE_OPTIONS, "budget", "models")
        if option in session.scoring | session.splitting | session.extras
    ]:
        facts += f"  with {', '.join(options)}"
    name = session.opened.name
    name = fit(name, min(width_of(name), max(width // 3, width - cell_len(facts) - 2)))
    return Strip([piece(f" {name}", "heading"), piece(facts)])


def tab_line(current: str, width: int) -> Strip:
    """The screens with their keys. To fit, it drops spaces, then shortens titles, then drops far ones."""
    titles = {name: f" {SCREENS[name].title}" for name in TABS}
    here = TABS.index(current) if current in TABS else 0
    others = sorted(set(TABS) - {current}, key=lambda name: (-abs(TABS.index(name) - here), name))
    steps = [
        {name: SCREENS[name].title for name in others},
        *({name: SCREENS[name].short} for name in TABS if name != current and SCREENS[name].short),
        *({name: ""} for name in others),
    ]
    for step in steps:
        if sum(2 + len(title) for title in titles.values()) + 2 > width:
            titles |= step
    line: list[Segment] = []
    for name, title in titles.items():
        key = SCREENS[name].key
        line += (
            [piece(f" [{key}{title}]", KEY)] if name == current else [piece(f" {key}"), piece(title, "dim")]
        )
    return Strip(line)


def footer_line(bindings: Sequence[Binding], width: int) -> Strip:
    """As many of the keys that have a footer word as fit. The key for help always does."""
    hints = {binding.description: binding for binding in reversed(bindings) if binding.show}
    line: list[Segment] = []
    room = width - len(" ? help")
    for word in dict.fromkeys(binding.description for binding in bindings if binding.show):
        key = key_name(hints[word].key)
        room -= cell_len(f" {key} {word} ")
        if room >= 0:
            line += [piece(f" {key}", KEY), piece(f" {word} ")]
    return Strip([*line, piece(" ?", KEY), piece(" help")])
