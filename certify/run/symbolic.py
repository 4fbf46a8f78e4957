"""Runs a target with some of its parameters left symbolic, over a range."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from ..kernel.certificate import Content
from ..kernel.errors import InputError, Undecided
from ..kernel.numbers import Number, is_parametric
from ..kernel.ranges import Facts, enter
from ..kernel.statement import Statement
from ..model.build import Model
from ..model.problem import PEP
from ..numbers import values
from ..numbers.conditions import comparisons, separated
from ..numbers.spelling import normalised
from ..proof.matching import Match
from ..proof.writer import write
from ..result import Result
from ..search import ranges
from ..search.ranges.supplied import Supplied
from . import watch
from .attempt import Request, as_text, conclude, read_claim
from .loader import turn
from .runner import Execution, closed_form, setting
from .stating import Source, source_of
from .targets import BuiltProblem

StatementAndClaim = tuple[Statement, Number | None]
_SIGNS = {"positive": "0 < {}", "nonnegative": "0 <= {}", "negative": "{} < 0", "nonpositive": "{} <= 0"}
# What `solve()` returns, since there is no one value. The second shows whether a later problem depends on it.
_STAND_IN, _OTHER_STAND_IN = 1.0, 2.0**-20
_is_muted = ContextVar("is_muted", default=False)


def prove_over_range(request: Request, rounded: dict[float, Number], add: Callable[[Result], None]) -> None:
    problems = RangeProblems(request, rounded)
    conditions, shown = problems.conditions, {key: _text(value) for key, value in problems.fixed.items()}
    for _ in problems.one_by_one():
        problems.has_closed_form, trace = False, list[str]()
        with request.working("building the problem", trace) as options:
            supplied = None if request.multipliers is None else Supplied(request.multipliers, problems.renaming)
            outcome = ranges.prove_over(problems.build, conditions, options, problems.free, supplied)
            blank = request.blank(shown, trace, problems.has_closed_form)
            blank.where, blank.symbols = conditions, problems.symbols
            blank.rounded, blank.sources = as_text(rounded), problems.sources
            if outcome.content and outcome.content.claim is None and blank.claimed:
                note = f"{blank.claimed} has a maximum or a branch that is not the same on the whole range: split it"
                outcome = replace(outcome, notes=[*outcome.notes, note])
            outcome = replace(outcome, notes=[*problems.notes.get(problems.index, ()), *outcome.notes])
            result = conclude(outcome, blank, options, problems.source(outcome.content))
        add(result)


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

    return values.WORD.sub(value_of, normalised(condition, given))


def _text(value: Any) -> str:
    return str(value) if values.mentioned(value) else values.spelt(values.read(value, {}))


class RangeProblems:
    """The target's problems as functions of the range's names. How many there are shows when it first runs."""

    def __init__(self, request: Request, rounded: dict[float, Number]) -> None:
        if isinstance(request.target, BuiltProblem):
            raise InputError(
                "a problem that is built has no parameters to range over: give the function that builds it"
            )
        given = request.parameters
        self.symbols = sorted(values.symbols([*given.values(), *request.where, request.claim]), key=str)
        given = {key: value for key, value in given.items() if not (values.mentioned(value) and str(value) == key)}
        conditions = (*_conditions(request.where), *_assumptions(self.symbols, given))
        self.conditions = [_substituted(text, given) for text in conditions]
        self.free = [str(symbol) for symbol in self.symbols if str(symbol) not in given]
        self.names = names = list(dict.fromkeys([*values.mentioned(self.conditions), *self.free]))
        comparisons(self.conditions)  # a malformed one is the first thing to report
        if not names:
            raise InputError("the range leaves no parameter symbolic: drop its conditions, or a value that they name")
        self.request, self.target, self.claim, self.rounded = request, request.target, request.claim, rounded
        self._sources: dict[bool, Source] = {}  # of the latest run with symbols, and of the latest without
        self.index, self.count, self.has_closed_form = 0, 0, False
        # A name that the target does not take may serve only to give other values, as q does in mu=q*L.
        used = values.mentioned(list(given.values()))
        self.passed = [name for name in names if name not in used or self.target.takes(name)]
        everything = self.target.completed(dict.fromkeys(self.passed) | dict(given), self.claim)
        symbolic = self.target.spelt(dict.fromkeys(names))
        self.fixed = {key: value for key, value in everything.items() if key not in symbolic}
        self.sources: dict[str, str] = {}
        self.notes: dict[int, dict[str, None]] = {}  # for each problem, from all runs

    def one_by_one(self) -> Iterator[None]:
        """Each pass makes `build` give the next problem."""
        while self.index < max(self.count, 1):
            yield
            self.index += 1

    def build(self, point: Mapping[str, Number]) -> StatementAndClaim:
        known = {name: point[name] for name in self.names}
        parameters = self.target.spelt({name: known[name] for name in self.passed}) | values.resolve(self.fixed, known)
        problems = self._problems(parameters, _STAND_IN)
        if not self.count and self.target.is_users_code:
            others = self._problems(parameters, _OTHER_STAND_IN)
            if _written(others) != _written(problems):
                raise InputError("over a range, the problems may not depend on chance or on what solve() returns")
        self.count = max(self.count, len(problems))
        if len(problems) <= self.index:
            raise InputError("the number of problems that the target solves depends on the parameters of the range")
        statement, closed = problems[self.index]
        self.has_closed_form |= closed is not None
        if self.claim is None:
            return statement, closed
        try:
            return statement, read_claim(self.claim, values.numeric(parameters) | known)
        except Undecided:
            if not any(map(is_parametric, known.values())):
                raise
            return statement, None

    def source(self, content: Content | None) -> Source | None:
        if not (content and content.range and content.range.only_at_point):
            return self._sources.get(True)
        self.build(enter(content.range, Facts()))
        return self._sources.get(False)

    def renaming(self, statement: Statement, names: dict[str, Number]) -> Match | None:
        return self._sources[True].renaming(statement, names) if True in self._sources else None

    def _problems(self, parameters: Mapping[str, Any], stand_in: float) -> list[StatementAndClaim]:
        found: list[StatementAndClaim] = []
        is_symbolic = any(map(is_parametric, values.numeric(parameters).values()))

        def record(problem: PEP) -> float:
            for failure in run.session.failures:  # the code caught it, and took a path that no value would take
                raise failure
            if watch.is_out_of_order.get():
                raise InputError(
                    "over a range, problems must come in a fixed order: use ThreadPoolExecutor for threads"
                )
            self.notes.setdefault(len(found), {}).update(dict.fromkeys(run.session.notes()))
            if len(found) == self.index and self.request.options.readable:
                self._sources[is_symbolic] = source_of(problem, run, self.fixed, self.claim)
            found.append((Model(problem).statement, closed_form(problem)[0]))
            return stand_in

        def record_proof(inner: Request) -> list[Result]:
            if inner.is_lyapunov:
                raise InputError("over a range, the code may not call certify.lyapunov")
            if not isinstance(inner.target, BuiltProblem):
                raise InputError("over a range, the code may give certify.prove only a problem that it has built")
            value = PEP.solve(inner.target.problem)
            if inner.claim is not None:
                found[-1] = found[-1][0], read_claim(inner.claim, values.numeric(parameters))
            return [Result(self.target.label, {}, None, "none", pepit_tau=value)]

        run = Execution(self.target, parameters, record, record_proof, rounded=self.rounded)
        try:
            with _muted() if self.target.is_users_code else nullcontext():
                run.execute()
        except Undecided:
            if len(found) <= self.index:
                raise
            return found  # only what follows the problem, such as its closed form, branches on a parameter
        finally:
            self.sources |= run.session.sources
        if found[-1][1] is None:
            found[-1] = found[-1][0], run.closed_form
        return found


def _written(problems: Sequence[StatementAndClaim]) -> list[str]:
    return [write(Content(statement)) for statement, _ in problems]


class _FilteredOutput:
    """Standard output, which stays open to the threads that are not muted."""

    def __init__(self) -> None:
        self.stream = sys.stdout

    def write(self, text: str) -> int:
        return len(text) if _is_muted.get() else self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def _muted() -> Iterator[None]:
    """The code runs many times, and what it prints comes from the stand-in."""
    with turn(), redirect_stdout(_FilteredOutput()), setting(_is_muted, True), setting(watch.keeps_order, True):
        yield
