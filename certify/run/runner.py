"""Runs a script or a function, and hands each problem that it solves to the caller."""

from __future__ import annotations

import ast
import inspect
import linecache
import numbers
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import decode_source
from itertools import takewhile
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any

from flint import fmpq

from ..kernel.errors import InputError
from ..kernel.numbers import Number, is_parametric
from ..kernel.reals import Real
from ..model.problem import PEP, active_solve
from ..numbers.convert import is_number, noting_rounded
from ..numbers.floats import Exact
from .exact import runtime
from .exact.operators import library_of
from .exact.rewrite import compiled
from .loader import Session, new_session

_GIVEN = "__given__"


@dataclass(frozen=True)
class Run:
    """`closed_form` is None unless it stayed exact. `rounded` has each rounded float that entered a problem."""

    closed_form: Number | None
    theoretical_tau: float | None
    rounded: dict[float, Number]


def run(target: str | Callable[..., Any], parameters: dict[str, Any], solve: Callable[[PEP], float | None]) -> Run:
    """Run "script.py", "script.py:function", "package.module:function" or a function. `solve` answers its solves."""
    solved: list[PEP] = []
    entered: dict[float, Number] = {}
    faults: list[Exception] = []

    def answer(problem: PEP) -> float | None:
        problem.prepare()
        for member in problem.members:
            member.declared(lambda _: 0)  # reads the parameters now, so that rounded ones are noted
        solved.append(problem)
        entered.update(rounded)
        with _solving(None), noting_rounded():
            try:
                return solve(problem)
            except Exception as error:
                faults.append(error)
                raise

    arguments = {name: _argument(value) for name, value in parameters.items()}
    with new_session() as session, _solving(answer), noting_rounded() as rounded:
        try:
            result = _execute(target, arguments, session)
            if isinstance(result, PEP) and result not in solved:
                answer(result)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise InputError(_explained(stop, session)) from stop
            result = None
        except Exception as error:
            if error in faults and not isinstance(error, InputError):
                raise  # not the script's fault
            kind = type(error) if isinstance(error, InputError) else InputError
            raise kind(_explained(error, session)) from error
    if not solved:
        name = target if isinstance(target, str) else getattr(target, "__name__", "the function")
        hint = ", or name a function as in script.py:function" if name.endswith(".py") else ", or return the problem"
        other = "; code that calls certify.prove on a function is run with `python`"
        raise InputError(f"{name} solved no problem: it must call problem.solve(){hint}{other}")
    is_pair = isinstance(result, (tuple, list)) and len(result) == 2
    return Run(*_closed_form(result[1] if is_pair else solved[-1].closed_form), entered)


def _closed_form(value: Any) -> tuple[Number | None, float | None]:
    value = value.item() if getattr(value, "shape", None) in ((), (1,)) else value
    if not is_number(value) or isinstance(value, bool):
        return None, None
    if isinstance(value, (fmpq, Real, numbers.Rational)) or hasattr(value, "free_symbols"):
        value = runtime.callee(float)(value)
    if not isinstance(value, Exact):
        return None, float(value) if abs(value) < float("inf") else None
    return None if value.is_from_rounded else value.number, None if is_parametric(value.number) else float(value)


def _argument(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_argument(item) for item in value]
    return Exact(value) if isinstance(value, (fmpq, Real)) else value


@contextmanager
def _solving(solve: Callable[[PEP], float | None] | None) -> Iterator[None]:
    token = active_solve.set(solve)
    try:
        yield
    finally:
        active_solve.reset(token)


@contextmanager
def _as_program(name: str, directory: Path) -> Iterator[None]:
    """The arguments and the search path that Python gives a program."""
    argv, path = sys.argv, sys.path
    sys.argv, sys.path = [name], [str(directory), *path]
    try:
        yield
    finally:
        sys.argv, sys.path = argv, path


def _execute(target: Any, arguments: dict[str, Any], session: Session) -> Any:
    if callable(target):
        session.packages |= {library_of(getattr(target, "func", target))} - {"certify", "PEPit"}
        return _call(target, arguments)
    where, _, name = target.rpartition(":")
    if not where or target.endswith(".py"):
        where, name = target, ""
    is_file = where.endswith(".py") or Path(where).is_file()
    with _as_program(where, Path(where).resolve().parent if is_file else Path.cwd()):
        if is_file:
            module = _run_file(Path(where), {} if name else arguments, not name, session)
        elif not name or not all(part.isidentifier() for part in where.split(".")):
            raise InputError(f"{target!r} is not script.py, script.py:function or package.module:function")
        else:
            session.packages |= {where.partition(".")[0]} - {"certify", "PEPit"}
            module = session.builtins["__import__"](where, fromlist=[name])
        if not name:
            return None
        if not callable(function := getattr(module, name, None)):
            names = [key for key, x in vars(module).items() if getattr(x, "__module__", None) == module.__name__]
            raise InputError(f"{where} has no function {name!r}{_suggestion(name, names)}")
        return _call(function, arguments)


def _run_file(path: Path, overrides: dict[str, Any], is_main: bool, session: Session) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    filename = str(path.resolve())
    tree = ast.parse(source := path.read_bytes(), filename)
    assigned = _override(tree.body, set(overrides))
    for name in overrides.keys() - assigned:
        raise InputError(f"{path} assigns no {name!r} at its top level{_suggestion(name, sorted(assigned))}")
    module = ModuleType("__main__" if is_main else path.stem)
    vars(module).update({"__file__": filename, _GIVEN: overrides})
    session.scripts.add(filename)
    session.execute(module, compiled(tree, decode_source(source), filename))
    return module


def _override(body: list[ast.stmt], names: set[str]) -> set[str]:
    """Follow the first assignment of each name with that of its given value. Returns all names that are assigned."""
    assigned: set[str] = set()
    for statement in list(body):
        if isinstance(statement, ast.If):
            waiting = names - assigned
            assigned |= _override(statement.body, waiting) | _override(statement.orelse, waiting)
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            nodes = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
            stored = {node.id for node in nodes if isinstance(node.ctx, ast.Store)}
            for name in stored & names - assigned:
                given = ast.increment_lineno(ast.parse(f"{name} = {_GIVEN}[{name!r}]"), statement.lineno - 1)
                body.insert(body.index(statement) + 1, given.body[0])
            assigned |= stored
    return assigned


def _call(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    title, wanted = getattr(function, "__name__", "the function"), inspect.signature(function).parameters
    named = [name for name, p in wanted.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    if not any(p.kind is p.VAR_KEYWORD for p in wanted.values()):
        for name in arguments.keys() - named:
            raise InputError(f"{title} has no parameter {name!r}{_suggestion(name, named)}")
    if missing := [name for name in named if wanted[name].default is inspect.Parameter.empty and name not in arguments]:
        raise InputError(f"{title} needs a value for {', '.join(missing)}: give it as {missing[0]}=...")
    if library_of(function) == "PEPit" and "verbose" in wanted:
        arguments = {"verbose": -1} | arguments  # the examples' own summary fails where there is no number
    arguments = dict(arguments)
    leading = [arguments.pop(name, p.default) for name, p in wanted.items() if p.kind is p.POSITIONAL_ONLY]
    return runtime.callee(runtime.see(function))(*leading, **arguments)


def _suggestion(name: str, known: list[str]) -> str:
    close = get_close_matches(name, known, 1)
    return f": did you mean {close[0]!r}?" if close else f"; it has {', '.join(known[:20]) or 'none'}"


def _explained(error: BaseException, session: Session) -> str:
    """The error, after the last of the user's lines that led to it."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    # What lies past the call of `solve` is the caller's code, not the script's.
    frames = takewhile(lambda at: at[0].f_code.co_qualname != "run.<locals>.answer", walk_tb(error.__traceback__))
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in frames
        if session.is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)
        or frame.f_globals.get("__name__", "").startswith("PEPit.examples.")
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places, text = [(error.filename, error.lineno)], f"{type(error).__name__}: {error.msg}"
    if not places:
        return text
    filename, line = places[-1]
    linecache.checkcache(filename)
    return f"{filename}, line {line}: {text}\n    {linecache.getline(filename, line).strip()}".rstrip()
