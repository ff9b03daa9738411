"""The questions that a screen can put to the user. Each calls `then` with the answer."""

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from textual.screen import Screen

from tabscout_tui.widgets.dialogs import Confirm, ManyPicker, Picker, Prompt
from tabscout_tui.widgets.paths import complete_path, typed_path

Value = TypeVar("Value")
Options = Mapping[Value, str | tuple[str, str]] | Iterable[Value]


class Asking(Screen[None], inherit_bindings=False):
    def ask(
        self,
        question: str,
        then: Callable[[str], object],
        text: str = "",
        complete: Callable[[str], list[str]] | None = None,
    ) -> None:
        self.app.push_screen(Prompt(question, then, text, complete))

    def ask_path(self, question: str, then: Callable[[Path], object], text: str = "") -> None:
        """Ask for a file's name, with completion on Tab. An empty answer does nothing."""
        self.ask(question, lambda answer: answer.strip() and then(typed_path(answer)), text, complete_path)

    def ask_output(self, question: str, then: Callable[[Path], object], text: str = "") -> None:
        """Ask where to write, and ask again before a file is replaced."""

        def answered(path: Path) -> None:
            if path.is_file():
                self.confirm(f"Replace {path.name}?", lambda: then(path))
            else:
                then(path)

        self.ask_path(question, answered, text)

    def pick(
        self,
        question: str,
        options: Options[Value],
        then: Callable[[Value], object],
        current: Value | None = None,
    ) -> None:
        """Offer `options`: values, or a mapping from each value to its label or (label, note)."""
        self.app.push_screen(Picker(question, options, then, current))

    def pick_many(
        self,
        question: str,
        options: Options[Value],
        then: Callable[[list[Value]], object],
        marked: Collection[Value] = (),
    ) -> None:
        self.app.push_screen(ManyPicker(question, options, then, marked))

    def confirm(self, question: str, then: Callable[[], object]) -> None:
        self.app.push_screen(Confirm(question, then))
