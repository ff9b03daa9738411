"""A first look at a table, before it is profiled."""

from typing import Annotated, Unpack

from tabscout.core.arguments import Bounds, checked
from tabscout.core.progress import Progress, silent
from tabscout.reading import preview as reading
from tabscout.reading.settings import DETECT, Settings
from tabscout.workflows.data.dataset import Dataset, Source
from tabscout.workflows.keywords import SettingsKeywords


@checked
def preview(
    source: Source,
    settings: Settings = DETECT,
    rows: Annotated[int, Bounds(1)] = 50,
    progress: Progress = silent,
    **options: Unpack[SettingsKeywords],
) -> reading.Preview:
    """The first `rows` as they are written, and what was guessed of how to read them."""
    if isinstance(source, Dataset):
        settings = settings.over(source.settings)
        source = source.source
    return reading.preview(source, Settings.from_plain(options).over(settings), rows, progress)
