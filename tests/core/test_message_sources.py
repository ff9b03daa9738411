"""What the engine's source must keep to, for messages to be spelled and redacted by type."""

import ast
import re
from pathlib import Path

import click
import pytest

import tabscout
from tabscout.core.message import Hint
from tabscout_tui.commands.main import cli
from tabscout_tui.views.flags import as_flag

ENGINE = Path(tabscout.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(ENGINE): ast.parse(path.read_text("utf-8")) for path in ENGINE.rglob("*.py")}


def is_call(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def spelled_flags(node):
    """Docstrings and the declarations of options may spell them."""
    if is_call(node, "Option") or (isinstance(node, ast.Expr) and is_text(node.value)):
        return
    if is_text(node) and FLAG.search(node.value):
        yield node
    for child in ast.iter_child_nodes(node):
        yield from spelled_flags(child)


def computed_templates(tree):
    """A template counts as the project's own words, so a value in it would reach a report."""
    for call in (node for node in ast.walk(tree) if is_call(node, "Message")):
        templates = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "redacted")]
        yield from (template for template in templates if not is_text(template))


def flattened_errors(tree):
    """An f-string would fix the hints of one of our own errors as keywords."""
    for handler in (node for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler) and node.name):
        if re.search(r"\b(Tabscout|Read|Store|Limit|Rules)Error", ast.unparse(handler.type)):
            fields = (node for node in ast.walk(handler) if isinstance(node, ast.FormattedValue))
            yield from (field for field in fields if ast.unparse(field.value) == handler.name)


@pytest.mark.parametrize(
    ("faults", "example"),
    [
        (spelled_flags, 'raise ReadError(f"{name} is odd. Give --encoding.")'),
        (computed_templates, 'Message(f"{cell} is odd.")'),
        (flattened_errors, 'try: read()\nexcept ReadError as error: note = f"Not read: {error}"'),
    ],
)
def test_the_engine_has_none_of_these(trees, faults, example):
    assert list(faults(ast.parse(example)))
    assert not [f"{path}:{node.lineno}" for path, tree in trees.items() for node in faults(tree)]


def flags_of(command):
    yield from (flag for param in command.params for flag in (*param.opts, *param.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from flags_of(command.get_command(context, name))


def test_every_hint_is_a_flag_that_a_command_takes(trees):
    calls = (node for tree in trees.values() for node in ast.walk(tree) if is_call(node, "Hint"))
    options = {call.args[0].value for call in calls if is_text(call.args[0])}
    spelled = {flag for option in options for flag in FLAG.findall(as_flag(Hint(option)))}
    assert "--decimal" in spelled
    assert spelled <= set(flags_of(cli))
