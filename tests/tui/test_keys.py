import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_keys_page_is_current():
    current = runpy.run_path(str(DOCS / "keys.py"))["keys_page"]()
    assert (DOCS / "keys.md").read_text(encoding="utf-8") == current, "Run: python docs/keys.py"
