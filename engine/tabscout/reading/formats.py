"""Tell a file's format from its content. Readers are imported only when they are needed."""

import re
from importlib import import_module
from typing import TYPE_CHECKING

from tabscout.core.progress import Progress
from tabscout.reading.encoding import DecodedText
from tabscout.reading.inputs import InputFile
from tabscout.reading.settings import Settings

if TYPE_CHECKING:
    from tabscout.reading.batch import Reader

# How a file starts, and the module and function that open it.
_BINARY = {
    rb"PAR1[\x00-\x1f]": "columnar.open_parquet",
    rb"ARROW1\0": "columnar.open_arrow",
    rb"\xff\xff\xff\xff": "columnar.open_arrow_stream",
    rb"SQLite format 3\0": "database.DatabaseReader",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook.WorkbookReader",
    rb"\$FL[23]@\(#\)": "stat_packages.open_spss",
    rb"(?s).{40}ASCII SPSS PORT FILE": "stat_packages.open_spss_portable",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "stat_packages.open_stata",
    rb"\0{12}\xc2\xea\x81\x60": "stat_packages.open_sas",
    rb"HEADER RECORD\*{7}LIB": "stat_packages.open_sas_transport",
}
_TEXT = {
    r"(?i)(?:\s*+%.*+)*+\s*+@relation\s": "arff.open_arff",
    r'(?:\s*+(?://|#|```).*+)*+\s*+(?:\[\s*+)?\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:': "jsonlines.open_json_lines",
}


def delimited_text(file: InputFile, settings: Settings) -> DecodedText | None:
    """The file's text, unless it is in one of the other formats."""
    opener, content = _identify(file, settings)
    return content if opener is None and isinstance(content, DecodedText) else None


def open_reader(file: InputFile, settings: Settings, progress: Progress) -> "Reader":
    opener, content = _identify(file, settings)
    module, function = (opener or "delimited.DelimitedReader").split(".")
    reader: Reader = getattr(import_module(f"tabscout.reading.{module}"), function)(
        content, settings, progress
    )
    return reader


def _identify(file: InputFile, settings: Settings) -> tuple[str | None, InputFile | DecodedText]:
    magic = file.head(64)
    if opener := next((opener for mark, opener in _BINARY.items() if re.match(mark, magic)), None):
        return opener, file
    text = DecodedText(file, settings.encoding)
    start, _ = text.head(2**18)
    return next((opener for mark, opener in _TEXT.items() if re.match(mark, start)), None), text
