"""Gives a script's variables other values, and sees to it that its problems are built with those.

The first assignment of a variable at the top level is followed by one of the given value. Python has too many ways to
change a variable later for a list of them to be complete. So after every statement, and at every solve, the variables
are compared with the given values. Once one has differed, no problem is solved.
"""

from __future__ import annotations

import argparse
import ast
import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from ..kernel.errors import InputError
from ..kernel.numbers import is_zero
from ..numbers.convert import exact, is_infinite, is_number, noting_rounded
from ..numbers.floats import Exact
from .sources import at_line, inserted

HOOK = "__overrides__"
Assignment = ast.Assign | ast.AnnAssign


def assignments(body: list[ast.stmt]) -> Iterator[Assignment]:
    """Those at the top level, which includes the blocks of `if`, `with` and `try`."""
    for statement in body:
        if isinstance(statement, Assignment) and statement.value:
            yield statement
        elif isinstance(statement, (ast.If, ast.With, ast.Try)):
            for block in (statement, *getattr(statement, "handlers", ())):
                for part in ("body", "orelse", "finalbody"):
                    yield from assignments(getattr(block, part, []))


def names_in(node: ast.AST, context: type[ast.expr_context]) -> list[str]:
    return [name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, context)]


def assigned_by(statement: Assignment) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [name for target in targets for name in names_in(target, ast.Store)]


def like(own: Any, given: Any, name: str) -> Any:
    """The given value as the kind of thing that it replaces: `2 * h` differs between a list and an array."""
    is_array = getattr(own, "ndim", 0) > 0 and type(own).__name__ == "ndarray"
    if isinstance(given, (list, tuple)) and (is_array or type(own) in (list, tuple)):
        # One float among the numbers makes them all floats in an array.
        usual = next((item for item in own if isinstance(item, float)), own[0] if len(own) else None)
        models = own if len(own) == len(given) else [usual] * len(given)
        items = [like(model, item, name) for model, item in zip(models, given)]
        if not is_array:
            return type(own)(items)
        from .exact import runtime

        return runtime.callee(runtime.see(sys.modules["numpy"].array))(items)
    is_other_container = hasattr(own, "__len__") and not isinstance(own, (str, range))
    is_list_or_word = isinstance(given, list) and is_other_container or type(given) is str and isinstance(own, bool)
    if is_list_or_word or (isinstance(own, Enum) and type(given) in (str, int)):
        raise InputError(f"{name} is a {type(own).__name__} in the code, and the given value cannot be made one")
    if isinstance(given, list):
        return [like(None, item, name) for item in given]  # a copy, since the code may change it
    return Exact(exact(given)) if isinstance(own, float) and type(given) is int else given


class Overrides:
    """The given values, during one run. `variables` are the script's, and `pending` those not yet assigned."""

    def __init__(self, given: Mapping[str, Any], filename: str, variables: dict[str, Any]) -> None:
        self.given, self.filename, self.variables = given, filename, variables
        self.pending = set(given)
        self.refusal: str | None = None
        self.attributes_read: dict[str, int] = {}

    def install(self, tree: ast.Module) -> None:
        sites = {site: sorted(self.given.keys() & assigned_by(site)) for site in assignments(tree.body)}
        passed_on = {(node, name) for site, names in sites.items() for node in ast.walk(site) for name in names}
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Attribute) and node.attr in self.given and (node, node.attr) not in passed_on:
                self.attributes_read[node.attr] = node.lineno
            for part in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, part, None), list) and block:
                    block[:] = self._watched(block, node, sites)

    def _watched(self, block: list[ast.stmt], owner: Any, sites: Mapping[Any, list[str]]) -> list[ast.stmt]:
        # A docstring and imports from __future__ must stay first.
        watched: list[ast.stmt] = [
            s for s in block[:1] if isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant)
        ]
        rest = block[len(watched) :]
        if hasattr(owner, "lineno"):
            watched.append(self._check_of(owner))
        for statement in rest:
            watched.append(statement)
            if getattr(statement, "module", None) != "__future__":
                watched.append(self._check_of(statement))
            for name in sites.get(statement, ()):
                watched.append(inserted(f"{name} = {HOOK}.value_for({name!r})", statement))
        return watched

    def _check_of(self, statement: ast.stmt) -> ast.stmt:
        own_parts = [part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt)]
        read = sorted(self.given.keys() & {name for part in own_parts for name in names_in(part, ast.Load)})
        return inserted(f"{HOOK}.check({statement.lineno}, {read})", statement)

    def value_for(self, name: str) -> Any:
        own = self.variables[name]
        if name not in self.pending:
            return own
        self.pending.remove(name)
        return own if type(own) is int and is_same(own, self.given[name]) else like(own, self.given[name], name)

    def check(self, line: int | None, read: Any = ()) -> None:
        """`line` has just run, and may have read the variables in `read`."""
        for name, value in self.given.items():
            if self.refusal or name not in self.variables:
                continue
            if name not in self.pending and not is_same(self.variables[name], value):
                self._refuse(line, f"{name} was given a value, and the script changes it: assign it only once")
            elif name in self.pending and name in read and not callable(self.variables[name]):
                self._refuse(line, f"{name} is used before the assignment that the given value replaces")

    def require_kept(self) -> None:
        self.check(None)
        options = [vars(value) for value in list(self.variables.values()) if isinstance(value, argparse.Namespace)]
        for name, line in self.attributes_read.items():
            if any(name in each and not is_same(each[name], self.given[name]) for each in options):
                self._refuse(line, f"the script's option {name} differs from the given value: give it after `--`")
        if self.refusal:
            raise InputError(self.refusal)

    def _refuse(self, line: int | None, reason: str) -> None:
        self.refusal = self.refusal or (at_line(self.filename, line, reason) if line else reason)


def is_same(value: Any, given: Any) -> bool:
    """A script may write `n = int(n)` or `steps = np.array(steps)`."""
    if value is given:
        return True
    if isinstance(given, (list, tuple)) or getattr(given, "ndim", 0) > 0:
        is_sequence = isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0
        return is_sequence and len(value) == len(given) and all(map(is_same, value, given))
    if not (is_number(value) and is_number(given)) or is_infinite(abs(given)):
        return isinstance(value, (str, float)) and bool(value == given)
    try:
        with noting_rounded():
            return is_zero(exact(value) - exact(given))
    except InputError:  # it is not finite
        return False
