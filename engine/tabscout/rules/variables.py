"""What the SQL and Python exports have in common: a variable for each column, and its labels' spellings."""

import re

from tabscout.reading.parsing import Parsing
from tabscout.rules.rule_base import RuleBase

# How databases and data frames spell a column of these words once they have loaded it as Boolean.
BOOLEAN_SPELLINGS = {
    "true": ("1",),
    "false": ("0",),
    "yes": ("1", "true", "True"),
    "no": ("0", "false", "False"),
    "t": ("1", "true", "True"),
    "f": ("0", "false", "False"),
}


def variable_names(base: RuleBase) -> dict[str, str]:
    """A name for each column that the rules use. Its number keeps it apart from others and from keywords."""
    names = {}
    for number, column in enumerate(base.columns, 1):
        stem = "_".join(re.findall("[a-z0-9]+", column.lower())).lstrip("0123456789_")
        names[column] = f"{stem[:24] or 'column'}_{number}"
    return names


def label_aliases(parsing: Parsing) -> dict[str, str]:
    """A column's aliases and, if it is Boolean, the spellings that it has as a typed column."""
    aliases = dict(parsing.aliases)
    spellings = {*aliases, *aliases.values()}
    typed: dict[str, str] = {}
    for word, others in BOOLEAN_SPELLINGS.items():
        if {word, word.upper(), word.title()} <= spellings:
            typed |= dict.fromkeys(others, aliases.get(word, word))
    return typed | aliases
