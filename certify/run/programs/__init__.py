"""Gets a statement's program from the source that built the problem, in the user's own names.

The source is read and none of it is executed. Nothing here is trusted: a program counts only if its unrolling is the
statement that the run built. `origin` keeps what is needed of the run; `statements` and `expressions` read the source
into a `draft`, with the help of `modelling`, `library` and `lists`; `tidy`, `names` and `writing` make text of that.
"""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import count
from typing import Any

from ...kernel.errors import InputError, Undecided
from ...kernel.numbers import is_zero
from ...kernel.syntax import python_tree
from ...numbers import values
from ...numbers.convert import noting_rounded
from ...numbers.recognise import NotFound
from ...numbers.spelling import FUNCTIONS, normalised
from .draft import Line, every
from .names import parts_of, without_tex
from .origin import Origin, capture, definition
from .scopes import Bound, Closure, Library, Scope
from .statements import Reader
from .terms import Term, Unknown, value_of
from .tidy import tidied
from .writing import text_of

__all__ = ["Origin", "capture", "parts_of", "programs_of", "without_tex"]
_WAYS = ("as written", "lists by value", "loops written out")


def programs_of(origin: Origin) -> Iterator[list[str]]:
    """Candidates, the best first: with the claim and without it, then with the lists that the run had, and last
    with the loops written out.

    Reading starts in the function that solves the problem, and then in each of its callers.
    """
    seen: list[list[str]] = []
    reasons, work = [], count()
    for way in _WAYS:
        for start in reversed(range(len(origin.frames))) if origin.frames else [0]:
            for has_claim in (True, False):
                try:
                    with noting_rounded():
                        lines = _program(origin, start, way, has_claim, set(), work)
                except Unknown as unknown:
                    reasons.append(f"{unknown.place}: {unknown}" if unknown.place else str(unknown))
                except RecursionError:
                    reasons.append("a formula is nested too deeply")
                else:
                    if lines not in seen:
                        seen.append(lines)
                        yield lines
    if not seen:
        raise NotFound(reasons[-1 if len(origin.frames) < 2 else 1])


def _program(
    origin: Origin, start: int, way: str, has_claim: bool, written_out: set[ast.AST], work: Iterator[int]
) -> list[str]:
    """A loop is written out if the problem needs something that could not be read in it. A claim is not worth that."""
    while True:
        try:
            reader = Reader(origin, lambda loop: way == "loops written out" or loop in written_out)
            reader.trusts_no_list, reader.lift.work = way == "lists by value", work
            lines = _read(reader, origin, start, has_claim)
            return text_of(tidied(lines, origin.is_pepit))
        except Unknown as unknown:
            if unknown.loop is None or unknown.loop in written_out:
                raise
            if has_claim:
                _program(origin, start, way, False, written_out, work)
                if unknown.loop not in written_out:
                    raise
            written_out.add(unknown.loop)


def _read(reader: Reader, origin: Origin, start: int, has_claim: bool) -> list[Line]:
    given = _given(reader, origin)
    node, scope = _entry(reader, origin, start, {name: given[name] for name in origin.parameters})
    with reader.within(scope):
        result = reader.body(node)
        problem = reader.modelling.problem
        if problem is None or (origin.frames and reader.solved is None):
            raise Unknown("the problem is not built by code that can be read: build it where it is solved")
        reader.finish()
    lines = reader.draft.blocks[0]
    end = next(k for k, line in enumerate(lines) if line.formula.word == "solved")
    later = [line for line in lines[end + 1 :] if all(x.is_block or _is_number(x) for x in every([line]))]
    claim = result[1] if isinstance(result, tuple) and len(result) == 2 else problem.attributes.get("closed_form")
    if origin.claim is not None:
        claim, later = _typed(reader, origin.claim, given), []
    if has_claim and isinstance(claim, Term) and claim.kind == "number":
        return [*lines[:end], *map(copy, later), Line(None, Term("claim", (claim,)))]
    return lines[:end]


def _is_number(line: Line) -> bool:
    return line.target is not None and line.formula.kind == "number"


def _given(reader: Reader, origin: Origin) -> dict[str, Any]:
    """The parameters. One that was typed as a formula, such as gamma=1/L, keeps it."""
    given = {name: reader.lift(value, name) for name, value in {**origin.symbols, **origin.parameters}.items()}
    for line in reader.draft.blocks[0]:
        formula = line.target and _typed(reader, origin.typed.get(name := line.target.variable.name), given)
        if isinstance(formula, Term) and name not in origin.symbols and line.target not in [*formula.walk()]:
            with suppress(Unknown, Undecided):
                if is_zero(value_of(formula) - value_of(line.formula)):
                    line.formula = formula
    return given


def _typed(reader: Reader, formula: Any, given: dict[str, Any]) -> Any:
    """What a formula in the parameters reads as. None if it is a plain value."""
    if isinstance(formula, str) or values.symbols(formula):
        words = {word: Library(word.lower()) for word in FUNCTIONS} | {"pi": Term("pi")}
        with suppress(SyntaxError, InputError), reader.within(Scope("", variables=words | given)):
            match python_tree(normalised(str(formula).strip(), given).replace("^", "**")).body:
                case [ast.Expr(tree)]:
                    return reader.value(tree)
    return None


def _entry(
    reader: Reader, origin: Origin, start: int, given: dict[str, Any]
) -> tuple[ast.FunctionDef | ast.Lambda | ast.Module, Scope]:
    """The code at which reading starts, and its variables there."""
    if not origin.frames:
        function = reader.lift(origin.function)
        if isinstance(function, Bound) and not function.arguments:
            function, given = function.function, {**function.keywords, **given}
        if not isinstance(function, Closure):
            raise Unknown("the source of the code that built the problem is not at hand")
        scope = Scope(function.scope.filename, parent=function.scope, variables=given)
        for name, value in function.defaults.items():
            is_number = isinstance(value, Term) and name not in given
            given.setdefault(name, reader.draft.parameter(name, value) if is_number else value)
        return function.node, scope
    frame, *reader.frames = origin.frames[start:]
    code, node = frame.code, definition(frame.code, frame.module)
    if isinstance(node, ast.Module):
        reader.given = given if origin.function is None else {}
        return node, Scope(code.co_filename, frame.variables, frame=frame)
    scope = Scope(code.co_filename, frame.variables, reader.lift.module(code.co_filename, frame.module), frame=frame)
    is_target = code.co_name == getattr(origin.function, "__name__", None)
    wanted = inspect.signature(origin.function).parameters.values() if is_target else ()
    defaults = {x.name: x.default for x in wanted if x.default is not x.empty}
    for name in inspect.getargs(code).args:
        if is_target and name in given:
            scope.variables[name] = given[name]
        elif name not in frame.last_assigned:
            scope.variables[name] = reader.lift(frame.variables.get(name), name)
        elif name in defaults:
            scope.variables[name] = reader.lift(defaults[name], name)
        else:  # only the caller knows what it was
            scope.variables[name] = Unknown(f"the argument {name} is assigned before the solve")
            scope.changing |= {name}
    return node, scope
