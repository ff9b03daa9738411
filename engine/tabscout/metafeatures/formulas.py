"""Meta-features that users add while the program runs: arithmetic on the others, never run as code."""

import ast
import math
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

from tabscout.core.errors import TabscoutError, unknown

OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
FUNCTIONS: dict[str, Callable[..., float]] = {"log": math.log, "sqrt": math.sqrt, "abs": abs}
LONGEST = 300


class Formula:
    """An arithmetic expression over other meta-features."""

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        self.inputs: list[str] = []
        try:
            if len(text) > LONGEST:
                raise SyntaxError(f"it is longer than {LONGEST} characters")
            self._evaluate = self._compile(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, ValueError) as error:
            raise TabscoutError(
                f"Cannot read the formula {text!r}: {error.args[0]}. "
                f"Use meta-features, numbers, + - * / **, and {', '.join(FUNCTIONS)}."
            ) from error
        if strangers := [name for name in self.inputs if name not in known]:
            raise unknown("meta-feature", strangers[0], known)

    def __call__(self, values: Mapping[str, float]) -> float:
        """NaN where the formula is undefined."""
        try:
            return self._evaluate(values)
        except (ArithmeticError, ValueError):
            return math.nan

    def _compile(self, node: Any) -> Callable[[Mapping[str, float]], float]:
        match node:
            case ast.Constant(value=int() | float() as number):
                return lambda values: float(number)
            case ast.Name(id=name):
                self.inputs.append(name)
                return lambda values: float(values[name])
            case ast.BinOp(op=op, left=left, right=right) if type(op) in OPERATORS:
                function, operands = OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
                function, operands = OPERATORS[type(op)], [operand]
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in FUNCTIONS:
                function, operands = FUNCTIONS[name], [argument]
            case _:
                raise SyntaxError(f"{ast.unparse(node)} is not allowed")
        parts = [self._compile(operand) for operand in operands]
        return lambda values: function(*(part(values) for part in parts))
