"""Print pip constraints that hold each direct dependency at the lower bound that pyproject.toml gives it."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    bound = re.fullmatch(r"([\w.-]+)>=([\w.]+)[^;]*(;.*)?", requirement)
    if bound is None:
        sys.exit(f"{requirement} has no lower bound. Write it as NAME>=VERSION.")
    sys.stdout.write("{}=={}{}\n".format(*bound.groups("")))
