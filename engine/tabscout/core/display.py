"""The one place where the engine reaches the views, for results that are written as a page.

The engine imports no interface. It asks for one function by name, and only when a page is wanted.
"""

from pkgutil import resolve_name
from typing import Literal

Format = Literal["html", "markdown", "notebook"]
RENDERER = "tabscout_tui.views.results:render"


def rendered(result: object, form: Format) -> str:
    text: str = resolve_name(RENDERER)(result, form)
    return text


class NotebookDisplay:
    """A result that a notebook shows through its view. The renderer's table must list it."""

    def _repr_html_(self) -> str:
        return rendered(self, "notebook")
