"""The search for the Lyapunov function with the best linear rate (docs/lyapunov.md)."""

from __future__ import annotations

import math

import numpy as np
from flint import fmpq

from ...kernel.certificate import Content
from ...kernel.errors import InputError, Rejected
from ...kernel.forms import combine, vector
from ...kernel.numbers import ONE
from ...methods.iteration import Iteration
from ...numbers.convert import rational, to_float
from ...sdp.answer import Floats
from ..outcome import Options, Outcome
from .centres import Centre, least
from .conditions import Conditions
from .state import Template, template

SOLVER = "centres"
_DIGITS = 7
_MOST_STEPS, _MOST_AXES = 2, 12
_NONE_FOUND = "no Lyapunov function of this form was found with a factor below 1, which is no proof of divergence"


class _Search:
    """The path to the best rate for one template. `tolerance` is what the rate may lose to leave room for rounding."""

    def __init__(self, template: Template, digits: int) -> None:
        self.conditions = Conditions(template)
        A, B, self.unknowns = self.conditions.pencil()
        self.path = least(A, B, 1.0, 10.0**-digits)
        self.rate = self.path[-1].r if self.path else math.inf
        self.tolerance = 10.0**-digits * min(1.0, 100 * (1 - self.rate)) if self.path else 0.0

    def content(self) -> Content | None:
        close = [centre for centre in self.path if centre.r <= self.rate + self.tolerance]
        for centre in (*close[:1], *reversed(self.path)):
            if (rate := self._short(centre)) < 1 and (found := self.conditions.rounded(self.unknowns @ centre.x, rate)):
                return found
        return None

    def _short(self, centre: Centre) -> fmpq:
        step = fmpq(10) ** math.floor(math.log10(max(self.tolerance, centre.r - self.rate, 1e-17)) + 1e-9)
        return max((rational(centre.r) / step).ceil(), 1) * step


def find(method: Iteration, options: Options) -> Outcome:
    """V with V(next) <= upper V and |x_k - x_*|^2 <= V. V gets more terms only while they may improve the rate."""
    searches: list[_Search] = []
    notes = (
        []
        if options.solver in ("auto", "structured")
        else [f"lyapunov has its own solver: {options.solver} was not used"]
    )
    digits = options.digits or _DIGITS
    with np.errstate(all="ignore"):
        for depth in range(method.size > 1, _MOST_STEPS + 1):
            options.progress(f"searching for a Lyapunov function with the oracle's answers in {depth} steps")
            candidate = template(method, depth)
            if searches and len(candidate.statement.free) > _MOST_AXES:
                break
            _require_recurrence(candidate)
            searches.append(search := _Search(candidate, digits))
            if search.rate <= candidate.rate_on_quadratics() + search.tolerance:
                break
        best = min(searches, key=lambda search: search.rate)
        for search in sorted(searches, key=lambda search: max(search.rate, best.rate + best.tolerance)):
            if (content := search.content()) and content.upper and content.upper.bound is not None:
                if to_float(content.upper.bound) - best.rate + best.path[-1].gap > 10.0 ** (1 - digits):
                    notes.append(f"double precision gave out: the best rate may be more than 1e-{digits - 1} lower")
                return Outcome(content, Floats(best.rate, {}, [], {}), SOLVER, notes)
    return Outcome(
        None, None, SOLVER, [*notes, "no rounding passed the check" if best.rate < 1 - 1e-12 else _NONE_FOUND]
    )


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
