"""From a request to its results: at a point, over a range, or for a Lyapunov function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..kernel.errors import InputError
from ..kernel.numbers import Number
from ..methods.iteration import Iteration
from ..model.problem import PEP
from ..numbers import values
from ..numbers.convert import noting_rounded
from ..numbers.text import exact_text
from ..result import Result
from ..search.outcome import Outcome
from .attempt import CLAIM, CLOSED_FORM, Request, conclude, read_claim, solve
from .runner import Run, closed_form, current
from .targets import BuiltProblem


def prove(request: Request) -> list[Result]:
    """A result for each problem that the target solves. An exception carries those before it as `results`."""
    outer = current.get()
    if outer and outer.prove and not outer.session.is_over:
        with outer.answering():
            return outer.prove(request)  # type: ignore[no-any-return]
    return _Results(request).gathered(_Results.of_bounds)


def lyapunov(request: Request) -> list[Result]:
    """As `prove`, for each `Iteration` that the target gives."""
    return _Results(request).gathered(_Results.of_rates)


class _Results:
    """Concludes each problem as it is solved. The last may yet get a closed form, if the target returns one."""

    run: Run

    def __init__(self, request: Request) -> None:
        self.request = request
        self.results: list[Result] = []
        self.rounded: dict[float, Number] = {}
        self.claim: Number | None = None
        self.inner_claim: Number | None = None  # which the code gave to `certify.prove`
        self.waiting: tuple[Outcome, Result, Result | None] | None = None  # before and after the kernel has seen it

    def gathered(self, work: Callable[[_Results], None]) -> list[Result]:
        try:
            try:
                with noting_rounded() as self.rounded:
                    work(self)
            finally:
                self._settle()
        except BaseException as error:
            error.results = self.results  # type: ignore[attr-defined]
            raise
        return self.results

    def of_bounds(self) -> None:
        request = self.request
        given = request.parameters
        fixed = {key for key, value in given.items() if key not in map(str, values.symbols(value))}
        if request.where or {str(symbol) for symbol in values.symbols(list(given.values()))} - fixed:
            from .symbolic import prove_over_range

            prove_over_range(request, lambda result, run: self._add(self._described(result, run)))
        elif request.multipliers is not None:
            raise InputError("multipliers are for a proof over a range: give `where`, or --for, too")
        else:
            self._execute(self._bound, self._prove_inside)
            self._settle(self.run.closed_form, self.run.theoretical_tau)

    def of_rates(self) -> None:
        self._execute(self._rate)

    def _execute(self, answer: Callable[[PEP], float | None], prove_inside: Any = None) -> None:
        request = self.request
        parameters = values.resolve(request.target.completed(request.parameters, request.claim))
        self.claim = read_claim(request.claim, values.numeric(parameters))
        self.run = Run(request.target, parameters, answer, prove_inside)
        self.run.execute()

    def _blank(self, trace: list[str]) -> Result:
        """A result that says what was asked, and has nothing proved yet."""
        run = self.run
        used = {key: values.spelt(value) for key, value in run.parameters.items() if key not in run.session.unused}
        blank = Result(run.target.label, used, None, "", digits=self.request.options.digits, trace=trace)
        return self._described(blank, run)

    def _described(self, result: Result, run: Run) -> Result:
        rounded = {float(value): exact_text(number) for value, number in (self.rounded | run.rounded).items()}
        return replace(result, rounded=rounded, sources=run.session.sources)

    def _bound(self, problem: PEP) -> float | None:
        self._settle()
        trace: list[str] = []
        claim = self.inner_claim if self.claim is None else self.claim
        with self.request.working("building the problem", trace) as options, noting_rounded() as met:
            closed, shown = closed_form(problem)
            outcome = solve(problem, closed if claim is None else claim, options)
            self.run.rounded.update(met)
            claimed = CLAIM if claim is not None else CLOSED_FORM if closed is not None else None
            blank = replace(self._blank(trace), claimed=claimed, theoretical_tau=shown)
            may_wait = self.request.target.may_return() and closed is None
            # Only a listener can use a result that may yet be replaced, and checking it takes time.
            result = conclude(outcome, blank, options) if self.request.listener or not may_wait else None
        self.waiting = outcome, blank, result
        if not may_wait:
            self._settle()
        elif result and self.request.listener:
            self.request.listener(result, False)
        return float(outcome.floats.value) if outcome.floats else None

    def _settle(self, closed: Number | None = None, shown: float | None = None) -> None:
        """Makes the waiting result final, with the closed form that the target returned."""
        if self.waiting is None:
            return
        outcome, blank, result = self.waiting
        if closed is not None and blank.claimed is None:
            content = outcome.content and replace(outcome.content, claim=closed)
            outcome, blank, result = replace(outcome, content=content), replace(blank, claimed=CLOSED_FORM), None
        if result is None:
            with self.request.working("checking the certificate", []) as options:
                result = conclude(outcome, blank, options)
        self.waiting = None
        self._add(result if shown is None else replace(result, theoretical_tau=shown))

    def _add(self, result: Result) -> None:
        result.all = self.results
        self.results.append(result)
        if self.request.listener:
            self.request.listener(result, True)

    def _prove_inside(self, inner: Request) -> list[Result]:
        """The code calls `certify.prove`. Those results are reported too, and our claim comes before its own."""
        if isinstance(inner.target, BuiltProblem) and not (inner.parameters or inner.where):
            with self.run.lock:
                self.inner_claim = read_claim(inner.claim, values.numeric(self.run.parameters))
                try:
                    self.run.answer(inner.target.problem)
                finally:
                    self.inner_claim = None
                with self.run.callers_work():
                    self._settle()
                return self.results[-1:]

        def report(result: Result, is_final: bool) -> None:
            if is_final:
                with self.run.lock:
                    self._settle()
                    self.run.solved.append(None)
                    self.run.session.sources.update(result.sources)
                    self._add(replace(result))

        with self.run.callers_work():
            return prove(replace(inner, claim=inner.claim if self.claim is None else self.claim, listener=report))

    def _rate(self, method: PEP) -> float | None:
        from ..search import lyapunov

        if not isinstance(method, Iteration):
            raise InputError("lyapunov needs one step of a method: give a function that returns a certify.Iteration")
        trace: list[str] = []
        with self.request.working("searching for a Lyapunov function", trace) as options, noting_rounded() as met:
            outcome = lyapunov.find(method, options)
            self.run.rounded.update(met)
            result = conclude(outcome, self._blank(trace), options)
        self._add(result)
        return result.pepit_tau
