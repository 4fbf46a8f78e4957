"""PEPit's steps run as they are written. Each unedited one also leaves a record, for the wording of the theorem."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...kernel.numbers import ONE, Number, inverse, is_zero
from ...model.algebra import Condition, Point
from ...model.function import Member, Move, totals
from ...numbers.convert import exact

Step = Callable[..., Any]


class Taken(NamedTuple):
    """A step as it was taken. `gradients` has each function's weight in the step, and its gradient at the point."""

    move: Move
    point: Point
    gradients: Sequence[tuple[Number, Any, Point]]
    conditions: Sequence[Any] = ()

    def remaining(self, members: Mapping[Any, Member], assumed: Collection[Condition]) -> Move | None:
        """The kernel's step, unless the script has since removed or changed one of its samples or conditions."""
        terms = []
        for scale, function, gradient in self.gradients:
            calls = [
                (weight, members[term], call)
                for term, weight in function._terms().items()
                if term in members
                for call in [call for call in members[term].calls if call.points[0] is self.point][:1]
            ]
            if len(calls) != len(function._terms()) or not totals(calls)[0].coincides(gradient):
                return None
            terms += [(scale * weight, member, call) for weight, member, call in calls]
        if self.move.kind == "line search":
            directions = [self.point - self.move.start, *self.move.directions]
            if len(directions) != len(self.conditions) or not all(c in assumed for c in self.conditions):
                return None
            if not all(_says_orthogonal(c, d, self.gradients[0][2]) for c, d in zip(self.conditions, directions)):
                return None
        return replace(self.move, terms=terms)


def _says_orthogonal(constraint: Any, direction: Point, gradient: Point) -> bool:
    form = constraint.expression.form
    if not constraint.equality or form.scalars or not is_zero(form.constant) or len(form.products) != 1:
        return False
    _, u, v = form.products[0]
    return v.terms.keys() == {gradient} and len(u.terms) == 1 and next(iter(u.terms)).coincides(direction)


def _proximal(step: Step, x0: Point, f: Any, gamma: Any) -> Any:
    x, gradient, _ = result = step(x0, f, gamma)
    if not is_zero(length := exact(gamma)):
        f._steps.append(Taken(Move("argmin", (), x0, (), inverse(length)), x, [(ONE, f, gradient)]))
    return result


def _tilted(f: Any, result: Any) -> Any:
    x, gradient, _ = result
    f._steps.append(Taken(Move("argmin", (), None, [gradient]), x, [(ONE, f, gradient)]))
    return result


def _bregman_proximal(step: Step, sx0: Point, mirror_map: Any, min_function: Any, gamma: Any) -> Any:
    x, mirrored, _, gradient, _ = result = step(sx0, mirror_map, min_function, gamma)
    gradients = [(exact(gamma), min_function, gradient), (ONE, mirror_map, mirrored)]
    mirror_map._steps.append(Taken(Move("argmin", (), None, [sx0]), x, gradients))
    return result


def _line_search(step: Step, x0: Point, f: Any, directions: Iterable[Point], *name: Any, **options: Any) -> Any:
    directions, before = list(directions), len(f.list_of_constraints)
    x, gradient, _ = result = step(x0, f, directions, *name, **options)
    move = Move("line search", (), x0, directions)
    f._steps.append(Taken(move, x, [(ONE, f, gradient)], f.list_of_constraints[before:]))
    return result


# Each takes PEPit's step, and then that step's arguments under their own names.
RECORDERS: dict[str, Step] = {
    "proximal_step": _proximal,
    "shifted_optimization_step": lambda step, dir, f: _tilted(f, step(dir, f)),
    "linear_optimization_step": lambda step, dir, ind: _tilted(ind, step(dir, ind)),
    "bregman_gradient_step": lambda step, gx0, sx0, mirror_map, gamma: _tilted(
        mirror_map, step(gx0, sx0, mirror_map, gamma)
    ),
    "bregman_proximal_step": _bregman_proximal,
    "exact_linesearch_step": _line_search,
}


def recording(step: Step) -> Step:
    # It keeps our `__module__`, or exact code would look the step up in PEPit's module again.
    @functools.wraps(step, assigned=("__name__", "__doc__"))
    def take(*arguments: Any, **named: Any) -> Any:
        return RECORDERS[step.__name__](step, *arguments, **named)

    return take
