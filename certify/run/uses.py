"""Reads from a target's source what becomes of a given value.

A result shows the value, so a reader takes it to be in the problem. Where it cannot be, and the user surely meant it to
be, the run is refused. Where that is less sure, the result gets a note.
"""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import re
import symtable
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

from ..kernel.errors import InputError
from ..kernel.syntax import python_tree
from ..methods.signatures import suggestion
from .overrides import is_same, names_in
from .sources import at_line

Doubt = Callable[[], str | None]  # asked at each solve, for a note

_READS_ANY_VARIABLE = {"globals", "locals", "vars", "eval", "exec"}
_PRINTS = re.compile(r"p?print|display|.*\.(pprint|debug|info|warning|stdout\.write|stderr\.write|(sup|set_)?title)")
_BRANCHES = (ast.If, ast.IfExp, ast.While, ast.Try, ast.Match, ast.FunctionDef, ast.ClassDef)
_OPTIONS_OF_A_SOLVE = {"verbose", "solver", "wrapper"}  # no reader takes these to be in the problem


def _is_plain(node: ast.AST) -> bool:
    """Whether it calls nothing that could build a problem."""
    called = {ast.unparse(call.func).rpartition(".")[2] for call in ast.walk(node) if isinstance(call, ast.Call)}
    return called <= {"format", "str", "repr", "round", "float", "int", "len", "sqrt"}


class _WithoutPrinting(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _PRINTS.fullmatch(ast.unparse(node.func)):
            node.args = [argument for argument in node.args if not _is_plain(argument)]
        return self.generic_visit(node)


def _symbols(name: str, tree: ast.Module) -> list[symtable.Symbol]:
    tables = [symtable.symtable(ast.unparse(tree), "<script>", "exec")]
    for table in tables:
        tables += table.get_children()
    return [table.lookup(name) for table in tables if name in table.get_identifiers()]


def of_variable(name: str, tree: ast.Module, title: str) -> list[Doubt]:
    """For a variable of a script's top level. A function's own variable of that name is another."""
    if _READS_ANY_VARIABLE.intersection(names_in(tree, ast.Load)):
        return []
    if not any(symbol.is_global() and symbol.is_referenced() for symbol in _symbols(name, tree)):
        raise InputError(f"{title} never reads its top-level {name!r}, so a value would change nothing")
    symbols = _symbols(name, _WithoutPrinting().visit(python_tree(ast.unparse(tree))))
    readers = [symbol for symbol in symbols if symbol.is_referenced()]
    if readers and not any(symbol.is_global() for symbol in readers):
        raise InputError(f"{title} only prints its top-level {name!r}: a function computes with its own {name}")
    return [] if readers else [lambda: f"{name} is only printed, so its value is not in the problem"]


def of_parameters(function: Any, given: Mapping[str, Any], used_elsewhere: Collection[str]) -> list[Doubt]:
    """`used_elsewhere` are the names that the claim or another value mentions."""
    function = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
    function = getattr(function, "__func__", function)
    if not isinstance(function, FunctionType):
        return []
    code, wanted = function.__code__, inspect.signature(function).parameters
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not (found := _computation(code, text)):
        return []
    (definition, read, assigned), title = found, function.__name__
    doubts: list[Doubt] = []
    for name in sorted(given.keys() - _OPTIONS_OF_A_SOLVE) if not _READS_ANY_VARIABLE.intersection(read) else ():
        holder = name if name in wanted or not definition.args.kwarg else definition.args.kwarg.arg
        doubts += _replacements(name, given[name], definition, code) if name in assigned else ()
        if name in used_elsewhere or holder not in wanted:  # a decorator may take parameters of its own
            continue
        hint = "" if holder == name else suggestion(name, wanted)
        if not _is_read(holder, definition):
            # A parameter without a default has to be given, and one that is printed may be meant for that.
            is_printed = _is_read(holder, _definition(code, text) or definition)
            if not (is_printed or (holder == name and wanted[name].default is inspect.Parameter.empty)):
                raise InputError(f"{title} never reads {name!r}{hint}, so a value would change nothing")
            doubts.append(functools.partial(str, f"{title} does not compute with {name}, so it is not in the problem"))
        elif not re.search(rf"\b{re.escape(name)}\b", text):
            doubts.append(functools.partial(str, f"{name}{hint} went into **{holder} of {title}, and may be unused"))
    return doubts


@functools.lru_cache(maxsize=64)
def _computation(code: CodeType, text: str) -> tuple[ast.FunctionDef | ast.Lambda, list[str], list[str]] | None:
    """A function's definition without what it only prints, and the names that this reads and assigns."""
    if not (definition := _definition(code, text)):
        return None
    _WithoutPrinting().visit(definition)
    return definition, names_in(definition, ast.Load), names_in(definition, ast.Store)


def _definition(code: CodeType, text: str) -> ast.FunctionDef | ast.Lambda | None:
    try:
        nodes = ast.walk(python_tree(text))
    except SyntaxError:  # the file has been edited, or is a cell with IPython's syntax
        return None
    found = [
        node
        for node in nodes
        if isinstance(node, (ast.FunctionDef, ast.Lambda))
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    return found[0] if len(found) == 1 else None


def _is_read(name: str, definition: ast.AST) -> bool:
    return any(isinstance(path[-1].ctx, ast.Load) for path in _mentions(name, [definition]))


def _mentions(name: str, path: list[ast.AST]) -> Iterator[list[Any]]:
    """The path down to each mention of a function's variable. Inner functions and comprehensions bind their own."""
    children = list(ast.iter_child_nodes(node := path[-1]))
    loops = getattr(node, "generators", [])
    if any(name in names_in(loop.target, ast.Store) for loop in loops):
        children = [loops[0].iter]
    elif isinstance(node, (ast.FunctionDef, ast.Lambda)) and len(path) > 1:
        own = [x.arg for x in ast.walk(node.args) if isinstance(x, ast.arg)] + names_in(node, ast.Store)
        if name in own and not any(isinstance(x, ast.Nonlocal) for x in ast.walk(node)):
            children = [node.args]  # for its defaults
    for child in children:
        if isinstance(child, ast.Name) and child.id == name and not isinstance(child.ctx, ast.Del):
            yield [*path, child]
        yield from _mentions(name, [*path, child])


def _replacements(name: str, value: Any, definition: ast.AST, code: CodeType) -> Iterator[Doubt]:
    """For the assignments of a parameter that do not start from its value, as `gamma = gamma / L` does."""
    was_read = False
    for *around, mention in _mentions(name, [definition]):
        was_read |= isinstance(mention.ctx, ast.Load)
        if isinstance(mention.ctx, ast.Load):
            continue
        statement: Any = [node for node in around if isinstance(node, (ast.stmt, ast.NamedExpr))][-1]
        source = getattr(statement, "value", None) or getattr(statement, "iter", statement)
        if isinstance(left := around[-1], ast.Tuple) and isinstance(source, ast.Tuple) and hasattr(statement, "value"):
            source = dict(zip(left.elts, source.elts)).get(mention, source)
        branches = [node for node in around[1:] if isinstance(node, _BRANCHES)]
        fills_in = any(
            isinstance(node, ast.If) and ast.unparse(node.test) == f"{name} is None" and statement in node.body
            for node in branches
        )
        if isinstance(statement, ast.AugAssign) or name in names_in(source, ast.Load):
            was_read = True
        elif not (was_read or branches):
            reason = f"{name} was given a value, and {code.co_name} assigns another without using it"
            raise InputError(at_line(code.co_filename, mention.lineno, reason))
        elif not fills_in:
            yield functools.partial(_if_replaced, name, value, code, mention.lineno)


def _if_replaced(name: str, value: Any, code: CodeType, line: int) -> str | None:
    """While the function runs, its variable shows whether the assignment has taken place."""
    frame: Any = sys._getframe()
    while frame and (frame.f_code.co_filename, frame.f_code.co_name) != (code.co_filename, code.co_name):
        frame = frame.f_back
    if frame and is_same(frame.f_locals.get(name), value):
        return None
    return f"the given {name} {'was' if frame else 'may have been'} replaced: line {line} assigns it another value"
