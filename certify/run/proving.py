"""From a request to its results: at a point, over a range, or for a Lyapunov function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..kernel.errors import InputError
from ..kernel.numbers import Number
from ..model.problem import PEP
from ..numbers import values
from ..numbers.convert import noting_rounded
from ..result import Result
from ..search.outcome import Options, Outcome
from .attempt import CLOSED_FORM, Request, as_text, conclude, find_rate, read_claim, solve, with_claim
from .runner import Execution, closed_form, current
from .stating import Source, source_of
from .targets import BuiltProblem


def prove(request: Request) -> list[Result]:
    """A result for each problem that the target solves. An exception carries those before it as `results`."""
    outer = current.get()
    if outer and outer.prove and not outer.session.is_over:
        with outer.answering():
            return outer.prove(request)
    results: list[Result] = []

    def add(result: Result) -> None:
        result.all = results
        results.append(result)
        if request.listener:
            request.listener(result, True)

    try:
        with noting_rounded() as rounded:
            if is_over_range(request):
                from .symbolic import prove_over_range

                prove_over_range(request, rounded, add)
            elif request.multipliers is not None:
                raise InputError("multipliers are for a proof over a range: give `where`, or --for, too")
            else:
                _AtPoint(request, rounded, add).prove()
    except BaseException as error:
        error.results = results  # type: ignore[attr-defined]
        raise
    return results


def is_over_range(request: Request) -> bool:
    given = request.parameters
    fixed = {key for key, value in given.items() if key not in map(str, values.symbols(value))}
    free = {str(symbol) for symbol in values.symbols(list(given.values()))} - fixed
    return bool(request.where or free) and not request.is_lyapunov


@dataclass
class _Finding:
    """`blank` says what was asked. `result` is None until the kernel has seen the outcome."""

    outcome: Outcome
    blank: Result
    source: Source | None
    result: Result | None = None


class _AtPoint:
    """Concludes each problem as it is solved. The latest may wait: the target may yet return a closed form for it."""

    def __init__(self, request: Request, rounded: dict[float, Number], add: Callable[[Result], None]) -> None:
        self.request, self.add = request, add
        parameters = values.resolve(request.target.completed(request.parameters, request.claim))
        self.claim = read_claim(request.claim, values.numeric(parameters))
        self.run = Execution(request.target, parameters, self._solve, self._prove_inside, rounded)
        self.waiting: _Finding | None = None

    def prove(self) -> None:
        try:
            self.run.execute()
        finally:
            self._settle(self.run.closed_form, self.run.theoretical_tau)

    def _solve(self, problem: PEP) -> float | None:
        self._settle()
        request, run, trace = self.request, self.run, list[str]()
        with request.working("building the problem", trace) as options, noting_rounded() as rounded:
            if request.is_lyapunov:
                closed, shown, source, outcome = None, None, None, find_rate(problem, options)
            else:
                source = source_of(problem, run, request.parameters, request.claim) if options.readable else None
                closed, shown = closed_form(problem)
                outcome = solve(problem, closed if self.claim is None else self.claim, options)
            run.rounded.update(rounded)
            outcome = replace(outcome, notes=[*run.session.notes(), *outcome.notes])
            used = {key: values.spelt(value) for key, value in run.parameters.items() if key not in run.session.unused}
            blank = request.blank(used, trace, has_closed_form=closed is not None)
            blank.theoretical_tau, blank.rounded, blank.sources = shown, as_text(run.rounded), run.session.sources
            may_wait = request.target.may_return() and closed is None and not request.is_lyapunov
            # Only a listener can use a result that may yet be replaced, and checking it takes time.
            result = conclude(outcome, blank, options, source) if request.listener or not may_wait else None
        self.waiting = _Finding(outcome, blank, source, result)
        if not may_wait:
            self._settle()
        elif result and request.listener:
            request.listener(result, False)
        return float(outcome.floats.value) if outcome.floats else None

    def _settle(self, closed: Number | None = None, shown: float | None = None) -> None:
        """Makes the waiting result final, with the closed form that the target returned."""
        if (found := self.waiting) is None:
            return
        if closed is not None and found.blank.claimed is None:
            outcome = with_claim(found.outcome, closed, self.request.options)
            found = _Finding(outcome, replace(found.blank, claimed=CLOSED_FORM), found.source)
        if found.result is None:
            with self.request.working("checking the certificate", found.blank.trace) as options:
                found.result = conclude(found.outcome, found.blank, options, found.source)
        self.waiting = None
        self.latest = found.result if shown is None else replace(found.result, theoretical_tau=shown)
        self.add(self.latest)

    def _prove_inside(self, inner: Request) -> list[Result]:
        """The code calls `prove` or `lyapunov`. Those results are reported too, and our claim replaces a bound's."""
        is_plain = not (inner.parameters or inner.where or inner.multipliers or inner.is_lyapunov)
        if isinstance(inner.target, BuiltProblem) and is_plain and not self.request.is_lyapunov:
            return [self._prove_built(inner.target.problem, inner)]

        def report(result: Result, is_final: bool) -> None:
            if is_final:
                with self.run.lock:
                    self._settle()
                    self.run.solved.append(None)
                    self.run.session.sources.update(result.sources)
                    self.add(replace(result, sources=self.run.session.sources))

        with self.run.lock:  # while another thread is in `_prove_built`, the claim is that of its call
            claim = inner.claim if self.claim is None or inner.is_lyapunov else self.claim
        with self.run.callers_work():
            return prove(replace(inner, claim=claim, listener=report))

    def _prove_built(self, problem: PEP, inner: Request) -> Result:
        """The problem was built in this run, so it is solved in it: with any claim and options of the call."""
        with self.run.lock:
            before = self.request, self.claim
            if self.claim is None:
                self.claim = read_claim(inner.claim, values.numeric(self.run.parameters))
            options = self.request.options if inner.options == Options() else inner.options
            self.request = replace(self.request, claim=self.claim, options=options)
            try:
                self.run.answer(problem)
                with self.run.callers_work():
                    self._settle()
            finally:
                self.request, self.claim = before
            return self.latest
