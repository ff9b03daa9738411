"""Where tabscout keeps things. `TABSCOUT_HOME` moves all of them."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path


def data_folder() -> Path:
    home = os.environ.get("TABSCOUT_HOME")
    return Path(home).expanduser() if home else user_data_path("tabscout")


def cache_folder() -> Path:
    """For what can be made again. A server's temporary directory is often memory, so it is not used."""
    return data_folder() / "cache" if os.environ.get("TABSCOUT_HOME") else user_cache_path("tabscout")
