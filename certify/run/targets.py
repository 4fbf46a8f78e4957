"""Runs a target (a method of the catalogue, a script, a function or a problem) and gathers its results."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from .. import methods
from ..kernel.errors import InputError
from ..kernel.numbers import Number
from ..methods.iteration import Iteration
from ..model.build import Model
from ..model.problem import PEP
from ..numbers import values
from ..numbers.convert import exact, noting_rounded
from ..numbers.floats import Exact, tracked
from ..numbers.text import exact_text
from ..result import Result
from ..search.outcome import Outcome
from .attempt import Effort, as_float, conclude, solve

CLAIM, CLOSED_FORM = "the claim", "the closed form"

# While a script runs, this takes the problems and claims that it gives to `certify.prove`.
nested: ContextVar[Callable[[PEP, Any], Result] | None] = ContextVar("nested", default=None)


def normalised(target: Any) -> Any:
    target = os.fspath(target) if isinstance(target, os.PathLike) else target
    if not (isinstance(target, (str, PEP)) or callable(target)):
        raise InputError(f"a target is a method's name, a script, a function or a problem, not {type(target).__name__}")
    return target


def is_method(target: Any) -> bool:
    return isinstance(target, str) and ":" not in target and not target.endswith(".py")


def script_of(target: Any) -> str | None:
    """The file in "script.py" or "script.py:function"."""
    paths = (target, target.rpartition(":")[0]) if isinstance(target, str) else ()
    return next((path for path in paths if path.endswith(".py")), None)


def label(target: Any) -> str:
    return target if isinstance(target, str) else str(getattr(target, "__name__", type(target).__name__))


def with_defaults(target: Any, given: Mapping[str, Any], part: str = "problem") -> dict[str, Any]:
    """The given parameters, once their names are checked, and the target's own values for the others."""
    if isinstance(target, PEP) and given:
        raise InputError(
            f"{next(iter(given))} cannot be set on a problem that is built: give the function that builds it"
        )
    if not is_method(target):
        return dict(given)
    builder = methods.Builder(target, part)
    builder.check_names(given)
    return dict(given) | {k: value for k, value in builder.defaults.items() if k not in given and value is not None}


def built(target: Any, parameters: Mapping[str, Any], part: str = "problem") -> Any:
    return methods.Builder(target, part)(parameters) if isinstance(target, str) else target


def read_claim(claim: Any, names: Mapping[str, Number]) -> Number | None:
    with values.about(CLAIM):
        return None if claim is None else values.number(claim, names)


def closed_form(problem: PEP) -> Number | None:
    """None also for a float that may have been rounded, which is shown and not judged."""
    value = problem.closed_form
    if isinstance(value, float) and (not isinstance(value := tracked(value), Exact) or value.is_from_rounded):
        return None
    return None if value is None else exact(value)


def blank(target: Any, parameters: Mapping[str, Any], effort: Effort) -> Result:
    """A result that says what was asked, and has nothing proved yet."""
    spelt = {key: values.spelt(value) for key, value in parameters.items()}
    return Result(label(target), spelt, None, effort.options.solver, digits=effort.options.digits)


def judged(result: Result, claim: Number | None, closed: Number | None) -> Result:
    claimed = CLAIM if claim is not None else CLOSED_FORM if closed is not None else None
    return replace(result, claimed=claimed, theoretical_tau=as_float(closed))


@contextmanager
def nesting(take: Callable[[PEP, Any], Result]) -> Iterator[None]:
    token = nested.set(take)
    try:
        yield
    finally:
        nested.reset(token)


def prove_at(target: Any, given: Mapping[str, Any], claim: Any, effort: Effort) -> list[Result]:
    """A result for each problem that the target solves with these parameters."""
    with noting_rounded() as rounded:
        parameters = values.resolve(with_defaults(target, given))
        asked, start = read_claim(claim, values.numeric(parameters)), blank(target, parameters, effort)
        if is_method(target) or isinstance(target, PEP):
            with effort.working("building the problem") as options:
                problem = built(target, parameters)
                closed = closed_form(problem)
                outcome = solve(problem, closed if asked is None else asked, options)[1]
                results = [conclude(outcome, judged(start, asked, closed), options)]
            if closed is None and isinstance(problem.closed_form, float) and math.isfinite(problem.closed_form):
                results[0].theoretical_tau = float(problem.closed_form)
        else:
            results = _Script(start, asked, values.numeric(parameters), effort).run(target, parameters, rounded)
    return with_rounded(results, rounded)


@dataclass
class _Solve:
    model: Model
    outcome: Outcome
    claim: Number | None
    closed: Number | None
    result: Result | None = None


class _Script:
    """Solves a script's problems as they come. They are checked afterwards, when the closed form is known."""

    def __init__(self, start: Result, claim: Number | None, names: Mapping[str, Number], effort: Effort) -> None:
        self.start, self.claim, self.names, self.effort = start, claim, names, effort
        self.solves: list[_Solve] = []
        self.scripts_claim: Number | None = None

    def run(self, target: Any, parameters: Mapping[str, Any], rounded: dict[float, Number]) -> list[Result]:
        from .runner import run

        with nesting(self.prove):
            finished = run(target, dict(parameters), self.solve)
        rounded.update(finished.rounded)
        *earlier, last = self.solves
        results = [*map(self.result, earlier), self.result(last, finished.closed_form)]
        if results[-1].theoretical_tau is None:
            results[-1].theoretical_tau = finished.theoretical_tau
        return results

    def solve(self, problem: PEP) -> float | None:
        asked = self.scripts_claim if self.claim is None else self.claim
        with self.effort.working("building the problem") as options:
            closed = closed_form(problem)
            model, outcome = solve(problem, closed if asked is None else asked, options)
        self.solves.append(_Solve(model, outcome, asked, closed))
        return float(outcome.floats.value) if outcome.floats else None

    def prove(self, problem: PEP, claim: Any) -> Result:
        self.scripts_claim = read_claim(claim, self.names)
        try:
            PEP.solve(problem)  # through the run, which keeps its own account
        finally:
            self.scripts_claim = None
        self.solves[-1].result = result = self.result(self.solves[-1])
        return result

    def result(self, item: _Solve, returned: Number | None = None) -> Result:

        late = returned if item.closed is None else None
        if item.result and late is None:
            return item.result
        start = judged(self.start, item.claim, item.closed if late is None else late)
        with self.effort.working("checking the certificate") as options:
            content = item.outcome.content
            if content and late is not None and item.claim is None:
                content = replace(content, claim=late)
            return conclude(replace(item.outcome, content=content), start, options)


def find_lyapunov(target: Any, given: Mapping[str, Any], effort: Effort) -> list[Result]:
    results: list[Result] = []

    def find_for(method: PEP) -> float | None:
        if not isinstance(method, Iteration):
            raise InputError("lyapunov needs one step of a method: give a function that returns a certify.Iteration")
        with noting_rounded() as met, effort.working("searching for a Lyapunov function") as options:
            from ..search.lyapunov import find

            results.append(conclude(find(method, options), blank(target, parameters, effort), options))
        rounded.update(met)
        return results[-1].pepit_tau

    with noting_rounded() as rounded:
        parameters = values.resolve(with_defaults(target, given, "iteration"))
    if is_method(target) or isinstance(target, PEP):
        find_for(built(target, parameters, "iteration"))
    else:
        from .runner import run

        rounded.update(run(target, parameters, find_for).rounded)
    return with_rounded(results, rounded)


def with_rounded(results: list[Result], rounded: Mapping[float, Number]) -> list[Result]:
    for result in results:
        result.rounded = {float(value): exact_text(number) for value, number in rounded.items()}
    return results
