"""PEPit's steps that the theorem words as steps. Unless their files were edited, the model's take their place."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...kernel.numbers import ONE
from ...model import steps
from ...model.algebra import Constraint, Expression, Point
from ...model.constraint import Assumption
from ...model.function import Call, Member, Move, totals


class Taken(NamedTuple):
    """A step as it was taken. Its terms are the script's functions, which may be sums."""

    move: Move
    conditions: Mapping[Constraint, Expression]  # of a line search, each with its expression as written

    def remaining(self, members: Mapping[Any, Member], assumed: Collection[Assumption]) -> Move | None:
        """The step on the members, unless the script has since removed or changed one of its samples or conditions."""
        if not all(c in assumed and c.equality and c.expression is written for c, written in self.conditions.items()):
            return None
        terms = []
        for scale, function, taken in self.move.terms:
            point, gradient = taken.points
            calls = [
                (weight, members[term], call)
                for term, weight in function._terms().items()
                if term in members
                for call in [call for call in members[term].calls if call.points[0] is point][:1]
            ]
            if len(calls) != len(function._terms()) or not totals(calls)[0].coincides(gradient):
                return None
            terms += [(scale * weight, member, call) for weight, member, call in calls]
        return self.move._replace(terms=terms)


def exact_linesearch_step(x0: Point, f: Any, directions: Iterable[Point], name: str | None = "new_x") -> Any:
    """Unlike the model's, this lists its conditions, under the names that scripts look for."""
    x, directions = Point(name), list(directions)
    gradient, value = f.oracle(x)
    title = f"exact_linesearch({f.get_name()})_to_{name}_from_{x0.name}"
    conditions = {}
    for direction, suffix in [(x - x0, ""), *((d, f"_in_direction_{d.name}") for d in directions)]:
        condition = Constraint(direction * gradient, equality=True).named(title + suffix)
        conditions[condition] = condition.expression
        f.add_constraint(condition)
    f._steps.append(Taken(Move("line search", [(ONE, f, Call((x, gradient), value))], x0, directions), conditions))
    return x, gradient, value


STEPS: dict[str, Any] = {
    "proximal_step": steps.proximal_step,
    "shifted_optimization_step": steps.shifted_optimization_step,
    "linear_optimization_step": steps.linear_optimization_step,
    "bregman_gradient_step": steps.bregman_gradient_step,
    "bregman_proximal_step": steps.bregman_proximal_step,
    "exact_linesearch_step": exact_linesearch_step,
}
