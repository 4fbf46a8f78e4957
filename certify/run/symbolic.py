"""Runs a target with some of its parameters left symbolic, over a range."""

from __future__ import annotations

import ast
import inspect
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from typing import Any

from .. import methods
from ..export import files
from ..kernel.errors import InputError, Undecided
from ..kernel.numbers import Number, is_parametric
from ..kernel.statement import Statement
from ..model.build import Model
from ..model.problem import PEP
from ..numbers import values
from ..numbers.conditions import comparisons, separated
from ..numbers.convert import noting_rounded
from ..result import Result
from ..search.ranges import prove_over
from . import targets
from .attempt import Effort, conclude

Problem = tuple[Statement, Number | None]  # with its closed form
_SIGNS = {"positive": "0 < {}", "nonnegative": "0 <= {}", "negative": "{} < 0", "nonpositive": "{} <= 0"}


def prove_over_range(
    target: Any, given: Mapping[str, Any], claim: Any, where: Sequence[Any], multipliers: Any, effort: Effort
) -> list[Result]:
    if isinstance(target, PEP):
        raise InputError("a problem that is built has no parameters to range over: give the function that builds it")
    symbols = sorted(values.symbols([*given.values(), *where, claim]), key=str)
    given = {key: value for key, value in given.items() if not (values.mentioned(value) and str(value) == key)}
    with noting_rounded() as rounded:
        conditions = [_substituted(text, given) for text in (*_conditions(where), *_assumptions(symbols, given))]
        free = [str(symbol) for symbol in symbols if str(symbol) not in given]
        names = list(dict.fromkeys([*values.mentioned(conditions), *free]))
        comparisons(conditions)  # a malformed one is the first thing to report
        if not names:
            raise InputError("the range leaves no parameter symbolic: drop its conditions, or a value that they name")
        family = _Family(target, given, claim, names, rounded)
        start = replace(targets.blank(target, family.shown(), effort), where=conditions, symbols=symbols)
        results: list[Result] = []
        while len(results) < family.count:
            family.index, family.has_closed_form = len(results), False
            with effort.working("building the problem") as options:
                outcome = prove_over(family.build, conditions, options, symbols=free, multipliers=multipliers)
                asked = None if claim is None else targets.CLAIM
                own = targets.CLOSED_FORM if family.has_closed_form else None
                if outcome.content and outcome.content.claim is None and (asked or own):
                    note = f"{asked or own} has a maximum or a branch that is not the same on the whole range: split it"
                    outcome = replace(outcome, notes=[*outcome.notes, note])
                results.append(conclude(outcome, replace(start, claimed=asked or own), options))
    return targets.with_rounded(results, rounded)


def _conditions(where: Sequence[Any]) -> list[str]:
    """Text for each condition. SymPy's `a & b` is two, and it makes True of one that a symbol's assumptions imply."""
    texts = [text for item in where for text in (_conditions(item.args) if _is_conjunction(item) else [str(item)])]
    if "False" in texts:
        raise InputError("the range is empty: a condition contradicts the assumptions of its symbols")
    return [chain for text in texts if text != "True" for chain in separated(text)]


def _is_conjunction(condition: Any) -> bool:
    return type(condition).__name__ == "And"


def _assumptions(symbols: Sequence[Any], given: Mapping[str, Any]) -> list[str]:
    """What `Symbol("L", positive=True)` and the like say."""
    signs = ([text.format(s) for sign, text in _SIGNS.items() if getattr(s, f"is_{sign}")] for s in symbols)
    return [found[0] for symbol, found in zip(symbols, signs) if found and str(symbol) not in given]


def _substituted(condition: str, given: Mapping[str, Any], inside: tuple[str, ...] = ()) -> str:
    """A condition with the values of the parameters that have one."""

    def value_of(match: re.Match[str]) -> str:
        name = match[0]
        if name not in given:
            return name
        if name in inside:
            raise InputError(f"the value of {name} depends on itself")
        text = _substituted(_text(given[name]), given, (*inside, name))
        return text if text.isalnum() else f"({text})"

    return values.WORD.sub(value_of, condition)


def _text(value: Any) -> str:
    return str(value) if values.mentioned(value) else values.spelt(values.read(value, {}))


class _Family:
    """The target's problems as functions of the range's names. How many there are shows when it first runs."""

    def __init__(
        self, target: Any, given: Mapping[str, Any], claim: Any, names: Sequence[str], rounded: dict[float, Number]
    ) -> None:
        self.target, self.claim, self.names, self.rounded = target, claim, names, rounded
        self.index, self.count, self.has_closed_form = 0, 1, False
        # A name that the target does not take may serve only to give other values, as q does in mu=q*L.
        used = values.mentioned(list(given.values()))
        self.passed = [name for name in names if name not in used or _takes(target, name)]
        everything = targets.with_defaults(target, dict.fromkeys(self.passed) | dict(given))
        self.fixed = {key: value for key, value in everything.items() if key not in self.passed}

    def shown(self) -> dict[str, str]:
        return {key: _text(value) for key, value in self.fixed.items()}

    def build(self, point: Mapping[str, Number]) -> Problem:
        known = {name: point[name] for name in self.names}
        parameters = {name: known[name] for name in self.passed} | values.resolve(self.fixed, known)
        problems = self._problems(parameters)
        if len(problems) <= self.index:
            raise InputError("the number of problems that the target solves depends on the parameters of the range")
        self.count = max(self.count, len(problems))
        statement, closed = problems[self.index]
        self.has_closed_form |= closed is not None
        if self.claim is None:
            return statement, closed
        try:
            return statement, targets.read_claim(self.claim, values.numeric(parameters) | known)
        except Undecided:
            if not any(map(is_parametric, known.values())):
                raise
            return statement, None

    def _problems(self, parameters: Mapping[str, Any]) -> list[Problem]:
        found: list[Problem] = []

        def record(problem: PEP) -> float:
            found.append((Model(problem).statement, targets.closed_form(problem)))
            return 1.0  # the script goes on with a stand-in

        def record_proof(problem: PEP, claim: Any) -> Result:
            value = PEP.solve(problem)
            if claim is not None:
                found[-1] = found[-1][0], targets.read_claim(claim, values.numeric(parameters))
            return Result(targets.label(self.target), {}, None, "none", pepit_tau=value)

        if targets.is_method(self.target):
            record(targets.built(self.target, parameters))
            return found
        from .runner import run

        try:
            # The script runs many times, and what it prints comes from the stand-in.
            with targets.nesting(record_proof), redirect_stdout(io.StringIO()):
                finished = run(self.target, dict(parameters), record)
        except Undecided:
            if len(found) <= self.index:
                raise
            return found  # only what follows the problem, such as its closed form, branches on a parameter
        self.rounded.update(finished.rounded)
        if found and found[-1][1] is None:
            found[-1] = found[-1][0], finished.closed_form
        return found


def _takes(target: Any, name: str) -> bool:
    """False only if the target is seen to have no such parameter, without running it."""
    if targets.is_method(target):
        return name in methods.Builder(target).parameters
    if callable(target):
        return any(p.name == name or p.kind is p.VAR_KEYWORD for p in inspect.signature(target).parameters.values())
    if (path := targets.script_of(target)) is not None:
        with suppress(SyntaxError, InputError):  # the run reports these
            for node in ast.walk(tree := ast.parse(files.read(path))):
                if isinstance(node, ast.FunctionDef) and target == f"{path}:{node.name}":
                    return bool(node.args.kwarg) or any(a.arg == name for a in (*node.args.args, *node.args.kwonlyargs))
            return target != path or any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))
    return True
