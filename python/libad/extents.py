"""An extent is an integer expression of numbers, parameters and + - * /, as in `x[3 * n + 1]`."""

import ast
import functools
import operator
from collections.abc import Callable, Mapping

OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
}


@functools.cache
def parse(extent: str) -> ast.expr:
    try:
        tree = ast.parse(extent.strip(), mode="eval").body
    except SyntaxError:
        raise ValueError(f"[{extent}] is no extent; write a number or a parameter") from None
    for node in ast.walk(tree):
        is_number = isinstance(node, ast.Constant) and type(node.value) is int
        if not is_number and type(node) not in (ast.Name, ast.Load, ast.BinOp, *OPERATORS):
            raise ValueError(f"the extent [{extent}] may have only integers, names and + - * /")
    return tree


@functools.cache
def names_in(extent: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(parse(extent)) if isinstance(node, ast.Name))


def value_of(node: ast.expr, sizes: Mapping[str, int]) -> int:
    if isinstance(node, ast.BinOp):
        return int(
            OPERATORS[type(node.op)](value_of(node.left, sizes), value_of(node.right, sizes))
        )
    return sizes[node.id] if isinstance(node, ast.Name) else int(ast.literal_eval(node))


def evaluate(extent: str, sizes: Mapping[str, int]) -> int:
    try:
        length = value_of(parse(extent), sizes)
    except ZeroDivisionError:
        raise ValueError(f"the extent [{extent}] divides by zero") from None
    if length < 0:
        raise ValueError(f"the extent [{extent}] is negative: {length}")
    return length


def solve(extent: str, length: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """The one size that is missing, if the extent is linear in it. The caller checks the result."""
    missing = names_in(extent) - sizes.keys()
    if len(missing) != 1 or "/" in extent:
        return {}
    (name,) = missing
    at = [value_of(parse(extent), {**sizes, name: size}) for size in range(3)]
    slope = at[1] - at[0]
    return {name: (length - at[0]) // slope} if slope and at[2] - at[1] == slope else {}
