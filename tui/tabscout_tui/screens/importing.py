"""The Import screen."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rich.segment import Segment
from textual.app import ComposeResult
from textual.strip import Strip
from textual.timer import Timer

from tabscout.core.atomic import atomic_write
from tabscout.core.errors import StoreError
from tabscout.core.message import Message
from tabscout.core.progress import Progress
from tabscout.reading.preview import Preview, preview
from tabscout.reading.settings import Settings
from tabscout_tui.input_parsers import whole_number
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.app_screen import AppScreen
from tabscout_tui.views.preview import parsed_rows, raw_rows, repeating_command, setting_text
from tabscout_tui.widgets.lines import KEY, LineCanvas, Separator, flow, piece
from tabscout_tui.widgets.table_pane import TablePane

PREVIEW_ROWS, MAX_PREVIEW_ROWS = 50, 10_000
SURE = 0.8
SETTLE_SECONDS = 0.4  # The pass over the whole file waits for the settings to stand still.
ENCODINGS = ("utf-8", "cp1252", "cp1250", "iso8859-2", "cp1251", "cp1253", "shift_jis", "gb18030", "utf-16")


@dataclass(frozen=True)
class SettingControl:
    """A setting's key. It steps through `usual` values if there are any, and else asks for one to `parse`."""

    key: str
    label: str
    usual: Sequence[Any] | None = None
    parse: Callable[[str], Any] | None = None
    unset: str = "auto"
    noun: str = ""  # For the help, where the label is none.


CONTROLS = {
    "separator": SettingControl("s", "separator", (",", ";", "\t", "|", " "), str),
    "encoding": SettingControl("e", "encoding", ENCODINGS, str.strip),
    "quote": SettingControl("u", "quote", ('"', "'", ""), str),
    "header": SettingControl("t", "header", (True, False), noun="reading of the first row"),
    "decimal": SettingControl("d", "decimal", (".", ","), noun="decimal mark"),
    "day_first": SettingControl("f", "day first", (True, False), noun="order of day and month"),
    "sheet": SettingControl("w", "sheet", ()),
    "skip_rows": SettingControl("a", "skip lines", parse=whole_number, noun="number of lines to skip"),
    "missing": SettingControl(
        "m",
        "missing",
        parse=lambda text: tuple(part.strip() for part in text.split(",")),
        noun="missing markers",
    ),
    "max_rows": SettingControl("r", "row limit", parse=whole_number, unset="none"),
}


class ImportScreen(AppScreen):
    """Import: how the file is read, with its first rows above its raw lines.

    A percentage says how sure a detected setting is, and `set` marks one of yours. Settings that give a
    table are saved for the file. The whole file is read meanwhile; ctrl+c stops that.
    """

    LIBRARIES = "none"  # The first rows need none, and come sooner for it.
    BINDINGS = [
        bind("enter", "next", "Go on to the columns", "columns"),
        *(
            bind(control.key, f"cycle({name!r})", f"Try another {control.noun or control.label}")
            for name, control in CONTROLS.items()
            if control.usual is not None
        ),
        *(
            bind(
                c.key if c.usual is None else c.key.upper(),
                f"type({name!r})",
                f"Type the {c.noun or c.label}",
            )
            for name, c in CONTROLS.items()
            if c.parse
        ),
        bind("p", "length", "Type the preview's length"),
        bind("x", "detect", "Forget your settings, and detect them all", "detect all"),
        bind("y", "copy", "Copy the command that repeats these settings", "copy command"),
        bind("Y", "save", "Write that command to a file"),
        bind("tab", "app.focus_next", "Move between the table and the raw lines", "raw lines"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.panel, self.table = LineCanvas(id="settings"), TablePane(lazy=True, frozen=0, widest=24)
        self.raw = TablePane(lazy=True, classes="detail")
        self.settings = Settings()
        self.preview: Preview | None = None
        self.length = PREVIEW_ROWS
        self._guesses: dict[str, Any] = {}  # As last detected: a setting that is given is not guessed.
        self._touched = ""
        self._pass: Timer | None = None

    def body(self) -> ComposeResult:
        yield from (self.panel, self.table, Separator(), self.raw)

    def inputs(self) -> tuple[object, ...]:
        return (self.session.opened,)

    def load(self) -> None:
        self.settings, self.preview, self._guesses, self._touched = self.session.given, None, {}, ""
        self.table.reset()
        self.raw.reset()
        self.shell.spawn(self._first_look())

    async def _first_look(self) -> None:
        """Paint with the settings that were given; the saved ones take longer to fetch, and follow."""
        await self._look()
        saved = await self.run_job(self._recall, "recall", libraries="tables")
        if saved != self.settings and not self._touched:
            await self._try(saved, "")
        elif self.preview:
            self.shell.read_table()

    def _recall(self, progress: Progress) -> Settings:
        from tabscout.workflows.data.recent import add_recent

        dataset = self.session.dataset
        with suppress(StoreError):  # The pass reports what is wrong with saved work.
            if self.preview and len(dataset.paths) == 1:
                add_recent(dataset.paths[0])
        return dataset.settings

    async def _look(self) -> None:
        """Preview the settings, and wait until that is painted."""
        try:
            self.preview = await self.run_job(
                partial(preview, self.session.dataset.source, self.settings, self.length)
            )
        except Exception as error:
            self.preview = None
            self.fail(error)
        self._draw()
        await self.wait_for_refresh()

    async def _try(self, settings: Settings, touched: str) -> None:
        """Preview the settings, and make them the dataset's if they give a table."""
        self.settings, self._touched = settings, touched
        await self._look()
        if self.preview is None or settings != self.settings:
            return
        if settings != self.session.dataset.settings:
            self.session.read_with(settings)
            self.changed()
            self.shell.save_choices()
        if self._pass:
            self._pass.stop()
        self._pass = self.set_timer(SETTLE_SECONDS, self.shell.read_table)

    def _draw(self) -> None:
        if (result := self.preview) is None:
            self.table.reset()
        else:
            self._guesses |= {n: g for n, g in result.guesses.items() if getattr(self.settings, n) is None}
            self.table.show_rows(result.names, parsed_rows(result))
            is_about_encoding = self._touched == "encoding" or self._doubted() == "encoding"
            lines, title = result.raw_lines, "as it is in the file"
            if is_about_encoding and result.non_ascii_lines:
                lines, title = result.non_ascii_lines, "only lines that tell encodings apart"
            self.raw.show_rows(("line", title), raw_rows(result, lines))
            self.raw.display = self.query_one(Separator).visible = bool(lines)
            if result.notes and not self.message.text:
                self.say(Message(" ").join(result.notes), "warning")
        self.on_resize()

    def on_resize(self) -> None:
        items = [self._item(name) for name in CONTROLS if self._applies(name)]
        items.append([piece(" p", KEY), piece(" preview ", "dim"), piece(f"{self.length:,}")])
        lines = [*flow(items, self.size.width), self._next_best()]
        self.panel.styles.height = len(lines)
        self.panel.draw(lines)

    def _applies(self, name: str) -> bool:
        """Whether the setting means anything for this format."""
        if name == "day_first" and self.preview and "datetime" in self.preview.kinds:
            return True
        if name in ("missing", "max_rows") or getattr(self.settings, name) is not None:
            return True
        return name in self._guesses if self._guesses or self.preview else name != "sheet"

    def _value(self, name: str) -> Any:
        given = getattr(self.settings, name)
        return getattr(self.preview.settings, name) if given is None and self.preview else given

    def _item(self, name: str) -> list[Segment]:
        control, value = CONTROLS[name], self._value(name)
        item = [piece(f" {control.key}", KEY), piece(f" {control.label} ", "dim")]
        item.append(piece(control.unset if value is None else setting_text(value)[:24]))
        if getattr(self.settings, name) is not None:
            item.append(piece(" set", "good"))
        elif guess := self._guesses.get(name):
            sure = guess.confidence >= SURE
            item.append(piece(f" {guess.confidence:.0%}{'' if sure else '?'}", "dim" if sure else "warning"))
        return item

    def _doubted(self) -> str:
        unset = {
            name: g.confidence for name, g in self._guesses.items() if getattr(self.settings, name) is None
        }
        return min((name for name in unset if unset[name] < SURE), key=unset.__getitem__, default="")

    def _next_best(self) -> Strip:
        """The choices for the setting in hand, or else the runners-up, the most doubtful first."""
        if self._touched and CONTROLS[self._touched].usual is not None:
            items = [
                f"{CONTROLS[self._touched].key} steps through:",
                *map(setting_text, self._round(self._touched)),
            ]
        else:
            guesses = sorted(self._guesses.items(), key=lambda pair: pair[1].confidence)
            items = [
                f"{CONTROLS[name].label} {'/'.join(map(setting_text, guess.alternatives[:2]))}"
                for name, guess in guesses
                if guess.alternatives and name in CONTROLS
            ]
            items = ["next best:", *items] if items else [""]
        return flow(([piece(f" {item}", "dim")] for item in items), self.size.width, gap=1)[0]

    def _round(self, name: str) -> list[Any]:
        detected = (guess.value, *guess.alternatives) if (guess := self._guesses.get(name)) else ()
        return list(dict.fromkeys((*detected, *(CONTROLS[name].usual or ()))))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("cycle", "type") or self._applies(str(parameters[0]))

    async def action_cycle(self, name: str) -> None:
        values, now = self._round(name), self._value(name)
        if values:
            following = values[(values.index(now) + 1) % len(values) if now in values else 0]
            await self._try(replace(self.settings, **{name: following}), name)

    async def action_type(self, name: str) -> None:
        control = CONTROLS[name]

        def parse(text: str) -> Settings:
            value: Any = control.parse(text) if text and control.parse else None
            return replace(self.settings, **{name: value})

        hint = "commas between markers, " if name == "missing" else ""
        settings = await self.ask(f"{control.label.capitalize()} ({hint}nothing for {control.unset})", parse)
        await self._try(settings, name)

    async def action_length(self) -> None:
        rows = await self.ask(f"Rows in the preview (at most {MAX_PREVIEW_ROWS:,})", whole_number)
        self.length = max(1, min(rows or PREVIEW_ROWS, MAX_PREVIEW_ROWS))
        await self._try(self.settings, self._touched)

    async def action_detect(self) -> None:
        await self._try(Settings(), "")

    def action_copy(self) -> None:
        self.copy(self._command())

    async def action_save(self) -> None:
        path = await self.ask_output("Save the command to", "profile.sh")
        with atomic_write(path, self.session.dataset.paths) as draft:
            draft.write_bytes(os.fsencode(self._command() + "\n"))
        self.say(f"The command is in {path}.")

    def _command(self) -> str:
        files = [str(path) for path in self.session.dataset.paths] or ["-"]
        return repeating_command(files, self.preview.settings if self.preview else self.settings)
