"""A script's own values for the names that a claim mentions, read without running it."""

import ast
import inspect
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ..export import files
from ..kernel.errors import InputError
from ..numbers import values
from ..numbers.convert import is_number
from . import targets

_ARITHMETIC = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub)


def needed_by(claim: Any, target: Any, known: Collection[str]) -> dict[str, Any]:
    """To be passed on as parameters, so that the problem and the claim cannot disagree about them."""
    pending = [name for name in values.mentioned(claim) if name not in known]
    own, found = _own_values(target) if pending else {}, {}
    for name in pending:
        if name in own and name not in found and name not in known:
            found[name] = own[name]
            pending += values.mentioned(own[name])
    return found


def _own_values(target: Any) -> dict[str, Any]:
    if callable(target):
        return {name: p.default for name, p in inspect.signature(target).parameters.items() if is_number(p.default)}
    if (path := targets.script_of(target)) is not None:
        with suppress(SyntaxError, InputError):  # the run reports these
            tree = ast.parse(files.read(path))
            if target == path:
                return _assigned_once(tree)
            for node in reversed(tree.body):
                if isinstance(node, ast.FunctionDef) and target == f"{path}:{node.name}":
                    return _defaults(node.args)
    return {}


def _defaults(arguments: ast.arguments) -> dict[str, str]:
    positional = zip(reversed(arguments.posonlyargs + arguments.args), reversed(arguments.defaults))
    pairs = (*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults))
    return {name.arg: ast.unparse(value) for name, value in pairs if value and _is_made_of(value, _ARITHMETIC)}


def _assigned_once(tree: ast.Module) -> dict[str, str]:
    stores = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for statement in tree.body:
        if isinstance(statement, ast.Assign):
            left, right = statement.targets[0], statement.value
            unpacks = isinstance(left, ast.Tuple) and isinstance(right, ast.Tuple)
            pairs += zip(left.elts, right.elts) if unpacks else [(left, right)]  # type: ignore[attr-defined]
    return {
        name.id: ast.unparse(value)
        for name, value in pairs
        if isinstance(name, ast.Name)
        and stores[name.id] == 1
        and _is_made_of(value, (*_ARITHMETIC, ast.Name, ast.Load))
    }


def _is_made_of(value: ast.expr, kinds: tuple[type, ...]) -> bool:
    """Only numbers that `ast.unparse` writes as they were typed count."""
    numbers = [node.value for node in ast.walk(value) if isinstance(node, ast.Constant)]
    short = all(type(x) is int or (type(x) is float and float(f"{x:.12g}") == x) for x in numbers)
    return short and all(isinstance(node, kinds) for node in ast.walk(value))
