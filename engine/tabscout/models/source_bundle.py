"""Copies tabscout's own definitions, with all that they use, into source that needs no tabscout."""

import ast
import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PACKAGE = "tabscout."


class SourceBundle:
    """Definitions to copy, without the `given` names, which the caller defines, or `dropped` methods."""

    def __init__(self, given: Collection[str] = (), dropped: Collection[str] = ()) -> None:
        self._given, self._dropped = given, dropped
        self._imports: set[str] = set()
        self._definitions: list[str] = []
        self._names: dict[tuple[str, str], str] = {}

    def add(self, definition: Any) -> str:
        """Take in a class or function, or import it if it is another package's. Returns its name here."""
        module, name = definition.__module__, definition.__name__
        if module.startswith(PACKAGE):
            return self._include(module, name)
        self._imports.add(f"from {re.sub(r'[.]_.*', '', module)} import {name}")
        return str(name)

    def imports(self) -> str:
        return "\n".join(sorted(self._imports, key=lambda line: (line.startswith("from"), line)))

    def definitions(self) -> str:
        """Each comes after those that it uses."""
        return "\n\n\n".join(self._definitions)

    def _include(self, module: str, name: str) -> str:
        lines, statements = _top_level(module)
        statement = statements[name]
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return self._import(statement, name)
        if (module, name) in self._names:
            return self._names[module, name]
        for bound in (bound for bound, binding in statements.items() if binding is statement):
            is_taken = bound in self._names.values() or bound in self._given
            self._names[module, bound] = f"{bound}_in_{module.rpartition('.')[2]}" if is_taken else bound
        source = self._source(statement, lines)
        used = [node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)]
        for other in dict.fromkeys([name, *used]):
            if other in statements and other not in self._given:
                source = re.sub(rf"(?<![.\w]){other}\b", self._include(module, other), source)
        self._definitions.append(source)
        return self._names[module, name]

    def _import(self, statement: ast.Import | ast.ImportFrom, name: str) -> str:
        alias = next(alias for alias in statement.names if (alias.asname or alias.name) == name)
        if isinstance(statement, ast.Import):
            self._imports.add(f"import {ast.unparse(alias)}")
        elif str(statement.module).startswith(PACKAGE):
            return self._include(str(statement.module), alias.name)
        else:
            self._imports.add(f"from {statement.module} import {ast.unparse(alias)}")
        return name

    def _source(self, statement: ast.stmt, lines: list[str]) -> str:
        kept = set(_span(statement))
        for part in statement.body if isinstance(statement, ast.ClassDef) else ():
            if isinstance(part, ast.FunctionDef) and part.name in self._dropped:
                kept -= {_span(part).start - 1, *_span(part)}
        return "\n".join(lines[number] for number in sorted(kept))


@cache
def _top_level(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    """A module's lines, and the statement that binds each of its names."""
    spec = find_spec(module)
    assert spec and spec.origin
    source = Path(spec.origin).read_text(encoding="utf-8")
    return source.split("\n"), dict(_bindings(ast.parse(source).body))


def _bindings(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for statement in statements:
        if isinstance(statement, ast.If):
            yield from _bindings(statement.body)
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name, statement
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            yield from ((alias.asname or alias.name, statement) for alias in statement.names)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            yield from ((node.id, statement) for node in ast.walk(target) if isinstance(node, ast.Name))


def _span(statement: ast.stmt) -> range:
    """Its lines with its decorators, counted from 0."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first - 1, statement.end_lineno or first)
