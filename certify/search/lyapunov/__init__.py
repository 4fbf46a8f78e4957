"""The search for the Lyapunov function with the best linear rate (docs/lyapunov.md)."""

from __future__ import annotations

import math
from collections.abc import Iterator

from flint import fmpq

from ...kernel.certificate import Content
from ...kernel.errors import InputError, Rejected
from ...kernel.forms import combine, vector
from ...kernel.numbers import ONE
from ...methods.iteration import Iteration
from ...numbers.convert import rational, to_float
from ...numbers.recognise import first_found
from ...sdp.answer import Floats
from ...sdp.arithmetic import repeatably
from .. import policy
from ..outcome import Options, Outcome
from ..trace import Stage, Trace
from .centres import Centre, least
from .conditions import Conditions
from .state import Template, template

SOLVER = "centres"
_NONE_FOUND = "no Lyapunov function of this form was found with a factor below 1, which is no proof of divergence"


class _Descent:
    """The path to the best rate for one template. `tolerance` is what the rate may lose to leave room for rounding."""

    def __init__(self, template: Template, digits: int) -> None:
        self.conditions = Conditions(template)
        A, B, self.unknowns = self.conditions.pencil()
        self.path = least(A, B, 1.0, 10.0**-digits)
        self.rate = self.path[-1].r if self.path else math.inf
        self.tolerance = 10.0**-digits * min(1.0, 100 * (1 - self.rate)) if self.path else 0.0

    def content(self) -> Content:
        close = [centre for centre in self.path if centre.r <= self.rate + self.tolerance]
        centres = (centre for centre in (*close[:1], *reversed(self.path)) if self._short(centre) < 1)
        return first_found(lambda c: self.conditions.rounded(self.unknowns @ c.x, self._short(c)), centres, _NONE_FOUND)

    def _short(self, centre: Centre) -> fmpq:
        step = fmpq(10) ** math.floor(math.log10(max(self.tolerance, centre.r - self.rate, 1e-17)) + 1e-9)
        return max((rational(centre.r) / step).ceil(), 1) * step


def find(method: Iteration, options: Options) -> Outcome:
    """V with V(next) <= upper V and |x_k - x_*|^2 <= V. V gets more terms only while they may improve the rate."""
    notes = [f"lyapunov has its own solver: {options.solver} was not used"] if options.named_solver else []
    digits, trace = options.digits or policy.RATE_DIGITS, Trace(options)
    descents = list(_descents(method, digits, trace))
    best = min(descents, key=lambda descent: descent.rate)
    for descent in sorted(descents, key=lambda descent: max(descent.rate, best.rate + best.tolerance)):
        with trace.stage(Stage.UPPER) as report, repeatably():
            content = descent.content()
            rate = to_float(content.upper and content.upper.bound)
            report(f"the rate {rate}")
            if rate - best.rate + best.path[-1].gap > 10.0 ** (1 - digits):
                notes.append(f"double precision gave out: the best rate may be more than 1e-{digits - 1} lower")
            return Outcome(content, Floats(best.rate, {}, [], {}), SOLVER, notes)
    return Outcome(
        None, None, SOLVER, [*notes, f"{trace.reason(Stage.UPPER)}: try shorter steps, or a potential of your own"]
    )


def _descents(method: Iteration, digits: int, trace: Trace) -> Iterator[_Descent]:
    depths = range(method.size > 1, policy.MOST_STEPS_IN_POTENTIAL + 1)
    for depth in depths:
        candidate = template(method, depth)
        if depth > depths[0] and len(candidate.statement.free) > policy.MOST_VECTORS_IN_POTENTIAL:
            return
        _require_recurrence(candidate)
        trace.options.progress(Stage.POTENTIAL.value)
        with repeatably():
            descent, least_possible = _Descent(candidate, digits), candidate.rate_on_quadratics()
        trace.record(Stage.POTENTIAL, f"the rate {descent.rate:.9g} with the oracle's answers in {depth} steps")
        yield descent
        if descent.rate <= least_possible + descent.tolerance:
            return


def _require_recurrence(candidate: Template) -> None:
    statement, recurrence = candidate.statement, candidate.recurrence
    try:
        recurrence.validate(statement)
    except Rejected as error:
        raise InputError(f"this Iteration is not a map from states to states: {error}") from None
    ((solution, points),) = candidate.translation.items()
    at_solution = statement.forward({index: {0: ONE} for index in (solution, *points)})
    asked = [sample.vectors[0] for function in statement.functions for sample in function.samples]
    for index in (*asked, *(recurrence.vectors[point] for point in points)):
        if combine((vector(index) - vector(solution)).terms, at_solution):
            raise InputError("this Iteration does not stay at a solution: the weights of its points must add up to 1")
