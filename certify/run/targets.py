"""What a user can ask about: a method of the catalogue, a built problem, a function, a script or a notebook.

Each kind says which parameters it takes and what its own values for them are, without running, and how it is called.
"""

from __future__ import annotations

import ast
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from .. import methods
from ..export import files
from ..kernel.errors import InputError
from ..kernel.syntax import python_tree
from ..methods.signatures import require_names, suggestion, takes_any_name
from ..model.problem import PEP
from ..numbers import values
from ..numbers.convert import is_number
from . import overrides, sources, uses
from .loader import Session, turn

_ARITHMETIC = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub)
_LIBRARY_ROOT = re.compile(r"\b(?:math|np|numpy)\.(?=sqrt\()")


def target_of(target: Any, arguments: Sequence[Any] = (), part: str = "problem") -> Target:
    """`arguments` are a script's own command line. `part` is the function of a catalogue's method that is wanted."""
    target = os.fspath(target) if isinstance(target, os.PathLike) else target
    if isinstance(target, str) and (":" in target or target.endswith(sources.SUFFIXES)):
        return _in_file(target, arguments)
    if arguments:
        raise InputError("only a script takes arguments of its own: give parameters as name=value")
    if isinstance(target, Target):
        return target
    if isinstance(target, str):
        return CatalogueMethod(target, methods.Builder(target, part))
    if isinstance(target, PEP):
        return BuiltProblem(type(target).__name__, target)
    if callable(target):
        return PythonFunction(str(getattr(target, "__name__", type(target).__name__)), target)
    raise InputError(f"a target is a method's name, a script, a function or a problem, not {type(target).__name__}")


def _in_file(text: str, arguments: Sequence[Any]) -> Target:
    if isinstance(arguments, str):
        raise InputError("a script's arguments are a list of words, such as ['--steps', '2']")
    where, _, name = (text, "", "") if text.endswith(sources.SUFFIXES) else text.rpartition(":")
    argv = (where, *map(str, arguments))
    with turn():  # another thread's script may have changed the folder
        if os.path.isfile(where):
            file = os.path.realpath(where)
            return ScriptFunction(text, file, argv, name) if name else Script(text, file, argv)
        if where.endswith(sources.SUFFIXES):
            raise InputError(f"there is no file {where}")
        if not all(part.isidentifier() for part in (*where.split("."), name)):
            raise InputError(f"{text!r} is not script.py, script.py:function or package.module:function")
        places = (Path(folder, *where.split(".")).with_suffix(".py") for folder in (os.getcwd(), *sys.path))
        return ModuleFunction(text, next((str(p.resolve()) for p in places if p.is_file()), None), argv, name)


@dataclass
class Target:
    """`label` is its name in results. `file` is the absolute path of its source, where that is known before a run."""

    label: str
    file: str | None = field(default=None, init=False)
    is_users_code: ClassVar[bool] = True
    # From `completed`: the names that the claim or a value mentions, and the values given as arrays or tuples.
    mentioned: Collection[str] = field(default=(), init=False)
    kinds: dict[str, Any] = field(default_factory=dict, init=False)

    def names(self) -> Collection[str] | None:
        """Its parameters. None if it takes any name, or if only a run can tell."""
        return None

    def own_values(self) -> Mapping[str, Any]:
        """Its own values for parameters, as they could be given. None stands for one that is a word."""
        return {}

    def may_return(self) -> bool:
        """Whether a closed form may follow its last solve."""
        return False

    def call(self, parameters: Mapping[str, Any], session: Session) -> Any:
        raise NotImplementedError

    def takes(self, name: str) -> bool:
        return (names := self.names()) is None or name in names

    def spelt(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given parameters under the target's names for them: μ may stand for mu."""
        found = {values.matching_name(name, set(self.names() or ())): value for name, value in given.items()}
        if len(found) < len(given):
            raise InputError(f"a parameter is given twice among {', '.join(given)}: keep one value")
        return found

    def completed(self, given: Mapping[str, Any], claim: Any = None) -> dict[str, Any]:
        """The given parameters, and the target's own values for the names that they or the claim mention.

        Those become parameters too, so that the problem and a formula cannot disagree about them.
        """
        given = self.spelt(given)
        own = self.own_values() if values.mentioned([claim, *given.values()]) else {}
        numeric = [value for name, value in given.items() if name not in own or own[name] is not None]
        pending = values.mentioned([claim, *numeric])
        for typed in pending:
            name = values.matching_name(typed, {*given, *own})
            if name not in given and own.get(name) is not None:
                given[name] = own[name]
                pending += values.mentioned(own[name])
        self.mentioned = {values.matching_name(typed, given) for typed in pending}
        self.kinds |= {name: value for name, value in given.items() if is_array_or_tuple(value)}
        return given

    def as_given(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Reading a value makes a list of any sequence. This undoes that."""
        return {name: overrides.like(self.kinds.get(name), value, name) for name, value in parameters.items()}

    def call_function(self, function: Callable[..., Any], parameters: Mapping[str, Any], session: Session) -> Any:
        from .exact import runtime

        title, wanted = getattr(function, "__name__", "the function"), inspect.signature(function).parameters
        arguments = PythonFunction(title, function).spelt(self.as_given(parameters))
        require_names(title, arguments, wanted)
        session.doubts = uses.of_parameters(function, arguments, self.mentioned)
        for name in arguments.keys() & wanted.keys() - self.kinds.keys():
            arguments[name] = overrides.like(wanted[name].default, arguments[name], name)
        if str(getattr(function, "__module__", "")).startswith("PEPit.") and "verbose" in wanted:
            arguments = {"verbose": -1} | arguments  # the examples' own summary fails where there is no number
        leading = [arguments.pop(name, p.default) for name, p in wanted.items() if p.kind is p.POSITIONAL_ONLY]
        session.unused, session.function = set(), function
        return runtime.callee(runtime.see(function))(*leading, **arguments)


@dataclass
class CatalogueMethod(Target):
    builder: methods.Builder
    is_users_code = False

    def names(self) -> Collection[str]:
        return self.builder.parameters

    def completed(self, given: Mapping[str, Any], claim: Any = None) -> dict[str, Any]:
        require_names(self.label, given := self.spelt(given), self.builder.parameters)
        return given | {k: value for k, value in self.builder.defaults.items() if k not in given and value is not None}

    def call(self, parameters: Mapping[str, Any], session: Session) -> Any:
        return self.builder(parameters)


@dataclass
class BuiltProblem(Target):
    problem: PEP
    is_users_code = False

    def completed(self, given: Mapping[str, Any], claim: Any = None) -> dict[str, Any]:
        for name in given:
            raise InputError(f"{name} cannot be set on a problem that is built: give the function that builds it")
        return {}

    def call(self, parameters: Mapping[str, Any], session: Session) -> PEP:
        return self.problem


@dataclass
class PythonFunction(Target):
    function: Callable[..., Any]

    def names(self) -> Collection[str] | None:
        wanted = inspect.signature(self.function).parameters
        return None if takes_any_name(wanted) else wanted

    def own_values(self) -> Mapping[str, Any]:
        defaults = {name: p.default for name, p in inspect.signature(self.function).parameters.items()}
        return {name: x if is_number(x) else None for name, x in defaults.items() if is_number(x) or type(x) is str}

    def may_return(self) -> bool:
        return True

    def call(self, parameters: Mapping[str, Any], session: Session) -> Any:
        session.adopt(str(getattr(getattr(self.function, "func", self.function), "__module__", "")))
        return self.call_function(self.function, parameters, session)


@dataclass
class _InFile(Target):
    file: str | None = field()
    argv: Sequence[str]

    @cached_property
    def data(self) -> bytes:
        """Read once, so that every run of this target is of the same text."""
        return files.read(self.file) if self.file else b""

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return python_tree(sources.text_of(self.data, str(self.file)))
        except (SyntaxError, UnicodeError) as error:
            message = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
            raise InputError(sources.at_line(str(self.file), getattr(error, "lineno", 1) or 1, message)) from None


@dataclass
class Script(_InFile):
    """A script or a notebook. Its parameters are the variables that it assigns at its top level."""

    def names(self) -> Collection[str]:
        return [name for site in overrides.assignments(self.tree.body) for name in overrides.assigned_by(site)]

    def own_values(self) -> Mapping[str, Any]:
        pairs: list[tuple[ast.expr, Any]] = []
        for site in overrides.assignments(self.tree.body):
            for left in site.targets if isinstance(site, ast.Assign) else [site.target]:
                if isinstance(left, ast.Tuple) and isinstance(site.value, ast.Tuple):
                    pairs += zip(left.elts, site.value.elts)
                else:
                    pairs.append((left, site.value))
        count = Counter(self.names())
        once = {left.id: right for left, right in pairs if isinstance(left, ast.Name) and count[left.id] == 1}
        return _as_typed(once, may_mention=once)

    def completed(self, given: Mapping[str, Any], claim: Any = None) -> dict[str, Any]:
        found, self.doubts = super().completed(given, claim), list[uses.Doubt]()
        for name in self.spelt(given):
            if not self.takes(name):
                hint = _choices(name, dict.fromkeys(self.names()))
                raise InputError(f"{self.label} assigns no {name!r} at its top level{hint}; options go after `--`")
            if name not in self.mentioned:
                self.doubts += uses.of_variable(name, self.tree, self.label)
        return found

    def call(self, parameters: Mapping[str, Any], session: Session) -> None:
        session.doubts = self.doubts
        session.run_file(str(self.file), self.data, self.argv, self.as_given(parameters))


@dataclass
class ScriptFunction(_InFile):
    name: str

    @cached_property
    def definition(self) -> ast.FunctionDef | None:
        """None if it is defined elsewhere, for then only a run can tell what it takes."""
        found = [node for node in self.tree.body if isinstance(node, ast.FunctionDef) and node.name == self.name]
        return found[-1] if found else None

    def names(self) -> Collection[str] | None:
        if self.definition is None or (wanted := self.definition.args).kwarg:
            return None
        return [argument.arg for argument in (*wanted.posonlyargs, *wanted.args, *wanted.kwonlyargs)]

    def own_values(self) -> Mapping[str, Any]:
        if self.definition is None:
            return {}
        wanted = self.definition.args
        positional = zip(reversed(wanted.posonlyargs + wanted.args), reversed(wanted.defaults))
        pairs = (*positional, *zip(wanted.kwonlyargs, wanted.kw_defaults))
        return _as_typed({argument.arg: value for argument, value in pairs if value}, may_mention=())

    def may_return(self) -> bool:
        found = self.definition
        return (
            found is None or any(isinstance(node, ast.Return) for node in ast.walk(found)) or bool(found.decorator_list)
        )

    def call(self, parameters: Mapping[str, Any], session: Session) -> Any:
        session.unused = set(parameters)  # by what the file solves while it is loaded
        module = self.load(session)
        function: Any = getattr(module, self.name, None)
        if not callable(function):
            names = [key for key, x in vars(module).items() if getattr(x, "__module__", None) == module.__name__]
            raise InputError(f"{self.argv[0]} has no function {self.name!r}{_choices(self.name, names)}")
        return self.call_function(function, parameters, session)

    def load(self, session: Session) -> Any:
        return session.run_file(str(self.file), self.data, self.argv, None)


class ModuleFunction(ScriptFunction):
    def load(self, session: Session) -> Any:
        sys.argv, sys.path = [*self.argv], [os.getcwd(), *sys.path]
        session.adopt(self.argv[0])
        return session.import_(self.argv[0], fromlist=[self.name])


def _as_typed(formulas: Mapping[str, ast.expr], may_mention: Collection[str]) -> dict[str, str | None]:
    """Those formulas that mean the same in Python and as a parameter's text."""
    found: dict[str, str | None] = {}
    for name, formula in formulas.items():
        text = _LIBRARY_ROOT.sub("", ast.unparse(formula))
        nodes = list(ast.walk(python_tree(f"({text},)").body[0]))[2:]
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        if isinstance(formula, ast.Constant) and isinstance(formula.value, str):
            found[name] = None
        elif (
            all(isinstance(node, (*_ARITHMETIC, ast.Name, ast.Load, ast.Call)) for node in nodes)
            and all(node.id in (*may_mention, "sqrt") for node in nodes if isinstance(node, ast.Name))
            # `ast.unparse` may not write a longer float as it was typed.
            and all(type(x) is int or (type(x) is float and float(f"{x:.12g}") == x) for x in constants)
        ):
            found[name] = text
    return found


def is_array_or_tuple(value: Any) -> bool:
    return type(value) is tuple or (type(value).__name__ == "ndarray" and value.ndim > 0)


def _choices(name: str, known: Collection[str]) -> str:
    return suggestion(name, known) or f" (it has {', '.join([*known][:20]) or 'none'})"
