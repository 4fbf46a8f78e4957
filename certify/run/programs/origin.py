"""What is kept of the moment at which a problem is solved, and how its source is found."""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from traceback import walk_stack
from types import CodeType
from typing import Any

from ...kernel.syntax import python_tree
from ...model.problem import PEP
from ..loader import Session
from ..targets import BuiltProblem, CatalogueMethod, Target
from .terms import Unknown

PACKAGE = __name__.partition(".")[0]
_READABLE = (f"{PACKAGE}.methods", f"{PACKAGE}.model.steps", "PEPit.examples", "PEPit.primitive_steps")
_INSTALLED = (sysconfig.get_path("stdlib"), "<frozen")


@dataclass(frozen=True)
class Frame:
    """A call that is under way, at this line, with the values that its variables have there."""

    code: CodeType
    line: int
    variables: Mapping[str, Any]
    module: Mapping[str, Any]

    @functools.cached_property
    def last_assigned(self) -> dict[str, tuple[int, int]]:
        """For each variable, the line and column of its last assignment up to this line."""
        found, nodes = dict[str, tuple[int, int]](), [*ast.iter_child_nodes(definition(self.code, self.module))]
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and 0 < node.lineno <= self.line:
                found[node.id] = max(found.get(node.id, (0, 0)), (node.lineno, node.col_offset))
            elif not isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.comprehension)):
                nodes += ast.iter_child_nodes(node)
        return found


@dataclass(frozen=True)
class Origin:
    """`frames` are the user's, the outermost first. There are none if `function` has returned the problem."""

    function: Any
    parameters: Mapping[str, Any]
    frames: list[Frame]
    members: list[Any]
    is_pepit: bool
    typed: Mapping[str, Any] = field(default_factory=dict)  # the parameters as they were given
    claim: Any = None  # the one that was asked for
    symbols: Mapping[str, Any] = field(default_factory=dict)  # the names of a range


def capture(problem: PEP, target: Target, parameters: Mapping[str, Any], session: Session) -> Origin:
    """To be called while the prepared problem is being answered, in the thread that asked."""
    frames: list[Frame] = []
    for frame, line in walk_stack(sys._getframe()):
        name = frame.f_globals.get("__name__") or ""
        if name == f"{PACKAGE}.run.runner" and frame.f_code.co_name == "answer":
            frames.clear()  # those were the caller's
        elif name == f"{PACKAGE}.run.runner" and not isinstance(target, BuiltProblem):
            break
        elif is_readable(name, frame.f_code.co_filename):
            variables = {key: x[:] if type(x) is list else x for key, x in list(frame.f_locals.items())}
            frames.insert(0, Frame(frame.f_code, line, variables, dict(frame.f_globals)))
    function = target.builder.function if isinstance(target, CatalogueMethod) else session.function
    is_pepit = any(".pepit." in base.__module__ or "PEPit" in base.__module__ for base in type(problem).__mro__)
    return Origin(function, dict(parameters), frames, list(problem.members), is_pepit)


def is_readable(module: str, filename: str) -> bool:
    """Whether code is read line by line. Other code is a library's, and is known by its name or not at all."""
    if module.partition(".")[0] in (PACKAGE, "PEPit"):
        return module.startswith(_READABLE)
    return not filename.startswith(_INSTALLED) and "-packages" not in filename


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> dict[tuple[str, int], Any]:
    tree, lines = python_tree(source), source.encode().splitlines()
    found: dict[tuple[str, int], Any] = {("<module>", 0): tree}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            found[node.name, min([node.lineno, *(part.lineno for part in node.decorator_list)])] = node
        elif isinstance(node, ast.Lambda):
            found["<lambda>", node.lineno] = node
        elif isinstance(node, ast.Constant) and type(node.value) is float:  # the source may have more digits
            vars(node)["typed"] = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
    return found


def _earlier_cells(module: Mapping[str, Any]) -> Iterator[ast.stmt]:
    """What IPython has run so far. Its lines get numbers below 1, so that none is taken for the line that solves."""
    for cell in history[:-1] if type(history := module.get("_ih")) is list else ():
        with suppress(SyntaxError):
            yield from ast.increment_lineno(python_tree(cell), -len(cell)).body


def definition(code: CodeType, module: Mapping[str, Any]) -> Any:
    """The syntax tree of a function or a script."""
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, dict(module)))
    try:
        if code.co_flags & inspect.CO_NEWLOCALS:
            return _definitions(source)[code.co_name, code.co_firstlineno]
        return ast.Module([*_earlier_cells(module), *_definitions(source)[code.co_name, 0].body], [])
    except (SyntaxError, KeyError):
        raise Unknown(f"the source of {code.co_name} is not at hand: define it in a file") from None
