import copy
import json
import pickle

import pytest

from tabscout.core.errors import ReadError
from tabscout.core.message import Cell, Hint, Message, Public, dump_message, load_message, redact, render
from tabscout.core.plain_data import to_plain

NOTE = Message(
    "{} has {:,} cells ({:.0%}) such as {!r} and {!r}, up to {:g}. Use {}.",
    *(Public("pay"), 1200, 0.25, Cell("common", "pay"), Cell("rare", "pay"), 9.5, Hint("decimal", ",")),
)


def is_common(cell):
    return cell.value == "common"


def shouted(hint):
    return hint.option.upper()


def test_a_message_is_a_string_with_keywords():
    text = "pay has 1,200 cells (25%) such as 'common' and 'rare', up to 9.5. Use decimal=','."
    assert text == NOTE == str(ReadError(NOTE)) == json.loads(json.dumps(to_plain(NOTE)))


def test_only_hints_are_respelled():
    message = Message("{cell!r} is odd. Use {hint}.", cell="target= {0} --target", hint=Hint("target"))
    assert render(message, shouted) == "'target= {0} --target' is odd. Use TARGET."


def test_redaction_keeps_names_counts_shares_and_allowed_cells():
    assert redact(NOTE, is_common) == (
        "pay has 1,200 cells (25%) such as 'common' and (withheld), up to (withheld). Use decimal=."
    )


@pytest.mark.parametrize("value", ["secret", 4711, 47.11, ["secret"], ValueError("secret")])
def test_an_unmarked_argument_is_private(value):
    assert redact(Message("It is {}.", value), lambda _: True) == "It is (withheld)."


def test_plain_text_is_private_wherever_it_is_added():
    assert redact("secret", is_common) == "(withheld)"
    assert redact("secret" + Message(" and ") + "secret", is_common) == "(withheld) and (withheld)"
    assert redact(Message(", ").join(["secret", Cell("common", "a")]), is_common) == "(withheld), common"


@pytest.mark.parametrize(("value", "shown"), [("common", "a is common. Yes."), ("rare", "a is odd. Yes.")])
def test_the_redacted_template_stands_in_only_when_a_value_is_withheld(value, shown):
    message = Message("{} is {}.", Public("a"), Cell(value, "a"), redacted="{} is odd.")
    assert redact(message + Message(" Yes."), is_common) == shown


def test_the_redacted_template_is_redacted_too():
    assert redact(Message("{}", "secret", redacted="Still {}."), is_common) == "Still (withheld)."


@pytest.mark.parametrize(
    "carry",
    [
        copy.deepcopy,
        lambda message: str(pickle.loads(pickle.dumps(ReadError(message)))),
        lambda message: load_message(json.loads(json.dumps(dump_message(message)))),
        lambda message: Message("{}", ReadError(message)),
    ],
)
def test_types_survive(carry):
    message = Message("{} {}", NOTE, Message("See {}.", "secret", redacted="See the file."))
    carried = carry(message)
    assert carried == message
    assert render(carried, shouted) == render(message, shouted) != message
    assert redact(carried, is_common) == f"{redact(NOTE, is_common)} See the file."
