"""Questions at the foot of the screen. A screen asks them through `DialogMixin`."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from os.path import commonprefix
from typing import Any, Generic, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from textual.app import App, ComposeResult
from textual.screen import ModalScreen
from textual.strip import Strip

from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.widgets.cells import fit, width_of, wrapped
from tabscout_tui.widgets.hints import with_keys
from tabscout_tui.widgets.lines import CURSOR, KEY, LineCanvas, piece, spread

Value = TypeVar("Value")
Answer = TypeVar("Answer")
# Values, or a mapping from each value to its label or to (label, note).
PickerOptions = Mapping[Value, str | tuple[str, str]] | Iterable[Value]
MAX_OPTIONS = 12


def warning_lines(text: str, width: int) -> list[Strip]:
    lines = wrapped(with_keys(text), width - 2, 4)
    return [Strip([piece(f" {line}", "warning")]) for line in lines]


class Dialog(ModalScreen[None], Generic[Answer]):
    """A question and a line of typing. The app passes keys to `type`, so none is lost while it opens."""

    BINDINGS = [
        bind("enter", "accept", "Accept"),
        bind("escape,ctrl+c", "cancel", "Cancel"),
        bind("backspace", "erase(-1, 0)", "Erase the character before the cursor"),
        bind("delete", "erase(0, 1)", "Erase the character under the cursor"),
        bind("ctrl+u", "erase(-1000000, 1000000)", "Erase the line"),
        bind("left", "move(-1)", "Left"),
        bind("right", "move(1)", "Right"),
        bind("home", "move(-1000000)", "To the start"),
        bind("end", "move(1000000)", "To the end"),
    ]
    HINT = "enter accept  esc cancel"

    def __init__(self, question: str, text: str = "") -> None:
        super().__init__()
        self.question, self.text, self.caret = question, text, len(text)
        self._box = LineCanvas()
        self._answer: asyncio.Future[Answer] = asyncio.Future()

    async def ask(self, app: App[Any]) -> Answer:
        """Show the dialog, and wait for its answer. Closing it unanswered cancels the waiting task."""
        app.push_screen(self)
        return await self._answer

    def answer(self, answer: Answer) -> None:
        self.app.pop_screen()
        self._answer.set_result(answer)

    def on_unmount(self) -> None:
        self._answer.cancel()

    def compose(self) -> ComposeResult:
        self.redraw()
        yield self._box

    def type(self, text: str) -> None:
        self.edit(self.text[: self.caret] + text + self.text[self.caret :], self.caret + len(text))

    def edit(self, text: str, caret: int) -> None:
        self.text, self.caret = text, caret
        self.redraw()

    def action_erase(self, start: int, end: int) -> None:
        first = max(0, self.caret + start)
        self.edit(self.text[:first] + self.text[self.caret + end :], first)

    def action_move(self, step: int) -> None:
        self.caret = max(0, min(self.caret + step, len(self.text)))
        self.redraw()

    def action_cancel(self) -> None:
        self.app.pop_screen()

    def on_resize(self) -> None:
        self.redraw()

    def body(self, width: int) -> list[Strip]:
        return []

    def redraw(self) -> None:
        width = self.app.size.width
        question = fit(self.question, min(width_of(self.question), width * 3 // 4))
        before, rest = self.text[: self.caret], self.text[self.caret :]
        typed = Strip([piece(before), piece(rest[:1] or " ", CURSOR), piece(rest[1:])])
        hidden = max(0, width_of(before) + cell_len(question) + 6 - width)
        lines = [
            spread([piece(" " + "─" * width, "dim")], [piece(f" {self.HINT} ── ", "dim")], width),
            *self.body(width),
            Strip([piece(f" {question}{'' if question.endswith('?') else ':'} ", KEY), *typed.crop(hidden)]),
        ]
        self._box.styles.height = len(lines)
        self._box.draw(lines)


class TextPrompt(Dialog[Answer]):
    """Asks for text to `parse`, which Tab completes from `complete(text)`. After a mistake it stays open."""

    BINDINGS = [bind("tab", "complete", "Complete the name")]

    def __init__(
        self,
        question: str,
        parse: Callable[[str], Answer],
        text: str = "",
        complete: Callable[[str], Sequence[str]] | None = None,
    ) -> None:
        super().__init__(question, text)
        self._parse, self._complete, self.problem = parse, complete, ""
        self._offers: Sequence[str] = ()

    def action_complete(self) -> None:
        self._offers = self._complete(self.text) if self._complete else ()
        text = commonprefix(list(self._offers)) or self.text  # noqa: RUF071  (a shell's, by characters)
        self.edit(text, len(text))

    def action_accept(self) -> None:
        try:
            self.answer(self._parse(self.text))
        except TabscoutError as error:
            self.problem, self._offers = str(error), ()
            self.redraw()

    def body(self, width: int) -> list[Strip]:
        offers = self._offers[:MAX_OPTIONS] if len(self._offers) > 1 else ()
        return [*warning_lines(self.problem, width), *(Strip([piece(f"   {o}", "dim")]) for o in offers)]


class ConfirmDialog(Dialog[None]):
    """Asks for a yes. Any other key cancels."""

    HINT = "y yes  any other key no"

    def __init__(self, question: str, warning: str = "") -> None:
        super().__init__(question)
        self._warning = warning

    def body(self, width: int) -> list[Strip]:
        return warning_lines(self._warning, width)

    def type(self, text: str) -> None:
        if text in ("y", "Y"):
            self.answer(None)
        else:
            self.action_cancel()

    def action_accept(self) -> None:
        self.action_cancel()


class ListDialog(Dialog[Answer], Generic[Value, Answer]):
    """Offers a list, which typing narrows. Each option has a label, or a label and a note."""

    BINDINGS = [
        bind("down,tab", "step(1)", "Down"),
        bind("up,shift+tab", "step(-1)", "Up"),
        bind("pagedown", f"step({MAX_OPTIONS})", "Page down"),
        bind("pageup", f"step(-{MAX_OPTIONS})", "Page up"),
    ]
    HINT = "↑↓ or type  enter choose  esc cancel"

    def __init__(self, question: str, options: PickerOptions[Value], current: Value | None = None) -> None:
        super().__init__(question)
        labels = options if isinstance(options, Mapping) else {option: str(option) for option in options}
        self.options: dict[Value, tuple[str, str]] = {
            value: (label, "") if isinstance(label, str) else label for value, label in labels.items()
        }
        self.matches = list(self.options)
        self.position = next((at for at, value in enumerate(self.matches) if value == current), 0)
        self.marked: set[Value] = {value for value in self.options if value == current}
        self._label_width = max((width_of(label) for label, _ in self.options.values()), default=1)
        self._top = 0

    def edit(self, text: str, caret: int) -> None:
        sought = text.casefold()

        def distance(value: Value) -> int:
            label, note = (part.casefold() for part in self.options[value])
            return (label == sought, label.startswith(sought), sought in label, sought in note, True).index(
                True
            )

        self.matches = sorted((value for value in self.options if distance(value) < 4), key=distance)
        self.position = 0
        super().edit(text, caret)

    def action_step(self, lines: int) -> None:
        self.position = max(0, min(self.position + lines, len(self.matches) - 1))
        self.redraw()

    def body(self, width: int) -> list[Strip]:
        height = max(1, min(len(self.options), MAX_OPTIONS, self.app.size.height - 7))
        self._top = max(self.position - height + 1, min(self._top, self.position))
        lines = [self._option(at, width) for at in range(len(self.matches))[self._top : self._top + height]]
        lines = lines or [Strip([piece("   Nothing matches.", "dim")])]
        lines += [Strip([])] * (height - len(lines))
        if len(self.options) > height:
            below = len(self.matches) - self._top - height
            lines.append(Strip([piece(f"   {below:,} more ↓" if below > 0 else "", "dim")]))
        return lines + (self._in_full(width) if self._label_width > width - 4 else [])

    def _in_full(self, width: int) -> list[Strip]:
        """The current label, where the list cuts it short."""
        label = self.options[self.matches[self.position]][0] if self.matches else ""
        texts = wrapped(label, width - 4, 3) if width_of(label) > width - 4 else []
        return [Strip([piece(f"   {text}", "heading")]) for text in [*texts, "", "", ""][:3]]

    def _option(self, position: int, width: int) -> Strip:
        value, current = self.matches[position], position == self.position
        label, note = self.options[value]
        room = max(1, min(self._label_width, width * 3 // 4 if note else width - 4))
        line: list[Segment] = [
            piece(f"{'>' if current else ' '}{'*' if value in self.marked else ' '} ", KEY),
            piece(fit(label, room), CURSOR if current else "plain"),
            piece("  " + fit(note, max(1, width - room - 6)), "dim"),
        ]
        return Strip(line)


class ListPicker(ListDialog[Value, Value]):
    """Asks for one of a list."""

    def action_accept(self) -> None:
        if self.matches:
            self.answer(self.matches[self.position])


class MultiPicker(ListDialog[Value, list[Value]]):
    """Asks for any number of a list, which Space marks."""

    HINT = "↑↓ or type  space on/off  enter accept  esc cancel"

    def __init__(self, question: str, options: PickerOptions[Value], marked: Collection[Value] = ()) -> None:
        super().__init__(question, options)
        self.marked = set(marked)

    def type(self, text: str) -> None:
        if text != " ":
            super().type(text)
        elif self.matches:
            self.marked ^= {self.matches[self.position]}
            self.redraw()

    def action_accept(self) -> None:
        self.answer([value for value in self.options if value in self.marked])
