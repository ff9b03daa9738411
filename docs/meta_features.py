"""Write the list in docs/meta-features.md from the registry: `python docs/meta_features.py`."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tabscout.metafeatures.registry import meta_features
from tabscout.models.catalogue import CATALOGUE

PAGE = Path(__file__).with_name("meta-features.md")
MARK = "<!-- The rest is written by docs/meta_features.py. -->\n"


def listing() -> str:
    """Every model has the same landmarkers, so they are listed once, for MODEL."""
    of_any = meta_features([replace(CATALOGUE["tree"], name="MODEL")])
    of_each = {name.replace("MODEL", model) for name in of_any if "MODEL" in name for model in CATALOGUE}
    others = {name: f for name, f in meta_features([*CATALOGUE.values()]).items() if name not in of_each}
    lines = []
    for family, features in groupby((others | of_any).values(), lambda feature: feature.family):
        lines += ["", f"### {family}", "", "| Name | Meaning | From |", "|---|---|---|"]
        lines += [
            f"| `{f.name}` | {f.description} | {'table' if f.exact else 'sample'} |"
            for f in features
            if not f.hidden
        ]
    return "\n".join(lines) + "\n"


def meta_features_page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + listing()


if __name__ == "__main__":
    PAGE.write_text(meta_features_page(), encoding="utf-8")
