"""A kernel as plain Python, with the arithmetic of its machine code.

Python rounds `x**2`, `math.hypot` and `sum` otherwise than numba does. The worm turns a difference
in the last bit into one in the third digit, and its figures must not depend on what is compiled.
"""

import ast
import functools
import itertools
import linecache
import operator
from types import CodeType
from typing import Any

_HELPERS = {
    "_sum_in_order": functools.partial(functools.reduce, operator.add),
    "_hypot_of_libc": lambda x, y: abs(complex(x, y)),
}


def round_as_compiled(function: Any) -> None:
    """Rewrite the function's code in place. Tracebacks still show its source."""
    code = function.__code__
    definition = _definitions(code.co_filename).pop(code.co_firstlineno, None)
    if definition is None or code.co_freevars:
        return
    definition.body = list(map(_Arithmetic().visit, definition.body))
    module = compile(ast.Module([definition], []), code.co_filename, "exec")
    function.__code__ = next(part for part in module.co_consts if isinstance(part, CodeType))
    function.__globals__.update(_HELPERS)


@functools.lru_cache(maxsize=4)
def _definitions(path: str) -> dict[int, ast.FunctionDef]:
    """Return the decorated functions of a file, by the line on which each begins."""
    statements = ast.parse("".join(linecache.getlines(path))).body
    return {
        node.decorator_list[0].lineno: node
        for node in statements
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }


class _Arithmetic(ast.NodeTransformer):
    """Also writes `min` and `max` as comparisons: their calls took a fifth of a run."""

    def __init__(self) -> None:
        self._names = (f"_operand_{number}" for number in itertools.count())

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not (isinstance(node.op, ast.Pow) and getattr(node.right, "value", None) == 2):
            return node
        base, base_again = self._twice(node.left)
        return ast.copy_location(ast.BinOp(base, ast.Mult(), base_again), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name, count = getattr(node.func, "id", ""), len(node.args)
        if getattr(node.func, "attr", "") == "hypot" and count == 2:
            node.func = _name("_hypot_of_libc", node)
        elif name == "sum" and count == 1:
            node.func = _name("_sum_in_order", node)
            node.args.append(ast.copy_location(ast.Constant(0), node))
        elif name in ("min", "max") and count > 1:
            beaten = ast.Gt() if name == "min" else ast.Lt()
            return functools.reduce(functools.partial(self._better, beaten), node.args)
        return node

    def _better(self, beaten: ast.cmpop, first: ast.expr, second: ast.expr) -> ast.expr:
        (first, first_again), (second, second_again) = self._twice(first), self._twice(second)
        test = ast.copy_location(ast.Compare(first, [beaten], [second]), first)
        return ast.copy_location(ast.IfExp(test, second_again, first_again), first)

    def _twice(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Return an expression that computes `value`, and one that then recalls it."""
        if isinstance(value, ast.Name | ast.Constant):
            return value, value
        name = next(self._names)
        target = ast.copy_location(ast.Name(name, ast.Store()), value)
        return ast.copy_location(ast.NamedExpr(target, value), value), _name(name, value)


def _name(name: str, place: ast.expr) -> ast.Name:
    return ast.copy_location(ast.Name(name, ast.Load()), place)
