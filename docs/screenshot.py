"""Make the README's picture by pressing keys in the app: `python docs/screenshot.py [KEY...]`."""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from tabscout_tui.examples.catalogue import FIRST

KEYS = ("2", *"j" * 9)
SIZE = (88, 26)


async def screenshot(keys: list[str]) -> str:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from tui.helpers import running

    async with running(FIRST.path, size=SIZE) as user:
        await user.press(*keys)
        return user.app.export_screenshot(title=f"tabscout {FIRST.name}", simplify=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TABSCOUT_HOME"] = home
        picture = asyncio.run(screenshot(sys.argv[1:] or list(KEYS)))
    # It fetches no font, and keeps its spaces in any viewer.
    picture = re.sub(r"@font-face {.*?}", "", picture, flags=re.DOTALL).replace(
        "<text ", '<text xml:space="preserve" '
    )
    Path(__file__).with_suffix(".svg").write_text(picture, encoding="utf-8")
