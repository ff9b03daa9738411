"""The questions that a screen can put to the user."""

import asyncio
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

from textual.screen import Screen

from tabscout.core.atomic import is_stdout
from tabscout.core.errors import TabscoutError
from tabscout_tui.widgets.dialogs import ConfirmDialog, ListPicker, MultiPicker, PickerOptions, TextPrompt
from tabscout_tui.widgets.paths import complete_path, typed_path

Value = TypeVar("Value")


class DialogMixin(Screen[None], inherit_bindings=False):
    """Questions to await. Esc, or a no, cancels the action that asked, so it needs no test for that."""

    async def ask(self, question: str, parse: Callable[[str], Value], text: str = "") -> Value:
        """Ask for text, and return what `parse` makes of it. Its `TabscoutError` keeps the question open."""
        return await TextPrompt(question, parse, text).ask(self.app)

    async def ask_path(self, question: str, text: str = "", check: Callable[[Path], object] = Path) -> Path:
        """Ask for a file's name, which Tab completes and `check` may refuse. An empty answer cancels."""
        if path := await self.ask_optional_path(question, text, check):
            return path
        raise asyncio.CancelledError

    async def ask_optional_path(
        self, question: str, text: str, check: Callable[[Path], object]
    ) -> Path | None:
        def parse(answer: str) -> Path | None:
            if not answer.strip():
                return None
            check(path := typed_path(answer))
            return path

        return await TextPrompt(question, parse, text, complete_path).ask(self.app)

    async def ask_output(self, question: str, text: str = "") -> Path:
        """Ask where to write, and ask again before a file is replaced."""
        path = await self.ask_path(question, text, _refuse_stdout)
        if path.is_file():
            await self.confirm(f"Replace {path.name}?")
        return path

    async def pick(self, question: str, options: PickerOptions[Value], current: Value | None = None) -> Value:
        return await ListPicker(question, options, current).ask(self.app)

    async def pick_many(
        self, question: str, options: PickerOptions[Value], marked: Collection[Value] = ()
    ) -> list[Value]:
        return await MultiPicker(question, options, marked).ask(self.app)

    async def confirm(self, question: str, warning: str = "") -> None:
        await ConfirmDialog(question, warning).ask(self.app)


def _refuse_stdout(path: Path) -> None:
    if is_stdout(path):
        raise TabscoutError("The app cannot write to standard output. Give a file's name.")
