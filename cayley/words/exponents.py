"""Exponents, which may be sums in whole numbers such as ^(2^5 - 1)."""

import ast
import re

__all__ = ["EXPONENT", "MOST_DIGITS", "evaluate"]

MOST_DIGITS = 100
"""No group that can be worked with needs a longer exponent."""
BITS_PER_DIGIT = 4
"""At most. It bounds a power before that is computed."""

_SUM = r"[-+*/^\s0-9∞]"
EXPONENT = re.compile(
    rf"\^\s*+[+-]?\s*+"
    rf"(?:[0-9]+|∞|[({{](?:{_SUM}|[({{](?:{_SUM}|[({{]{_SUM}++[)}}])++[)}}])++[)}}])"
)
"""Matches ^ and a number, or a sum in brackets up to three deep."""


def evaluate(text: str) -> int:
    """Return the value of an exponent, with or without its ^.

    Raises `OverflowError` if it is too large, and `ArithmeticError` if it is no whole number.

    >>> evaluate("^{2(2^3 - 1)}")
    14
    """
    if len(text) > 2 * MOST_DIGITS:
        raise OverflowError
    text = text.lstrip("^")
    if re.fullmatch("-?[0-9]+", text):
        return int(text)
    python = text.replace("^", "**").replace("{", "(").replace("}", ")")
    python = re.sub(r"(?<![0-9])0+(?=[0-9])", "", " ".join(python.split()))
    python = re.sub(r"(?<=[0-9)]) ?\(", "*(", python)
    try:
        return _value(ast.parse(python, mode="eval").body)
    except SyntaxError:
        raise ArithmeticError from None


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _value(operand)
        case ast.BinOp(left, sign, right):
            return _combined(_value(left), sign, _value(right))
    raise ArithmeticError


def _combined(x: int, sign: ast.operator, y: int) -> int:
    match sign:
        case ast.Add():
            return x + y
        case ast.Sub():
            return x - y
        case ast.Mult():
            return x * y
        case ast.Div() if x % y == 0:
            return x // y
        case ast.Pow() if y >= 0:
            if y * (abs(x).bit_length() - 1) > BITS_PER_DIGIT * MOST_DIGITS:
                raise OverflowError
            return int(x**y)
    raise ArithmeticError
