"""A performance estimation problem."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..kernel.classes import Class
from ..kernel.errors import InputError
from ..numbers.convert import note_rounded, start_noting
from .algebra import Assumption, Constraint, Expression, Point, PSDMatrix, with_sources
from .function import BlockPartition, Member, checked
from .weights import keep_sums

# While a script runs, this answers its calls of `solve`.
active_solve: ContextVar[Callable[[PEP], float | None] | None] = ContextVar("active_solve", default=None)


@dataclass(frozen=True, eq=False)
class Lyapunov:
    before: Sequence[Point]
    after: Sequence[Point]
    potential: Expression
    floor: Expression | None


class PEP:
    """The largest value of a metric (the smallest, of several) over a class of functions and the runs of a method."""

    def __init__(self) -> None:
        self.members: list[Member] = []
        self.conditions: list[Assumption] = []
        self.metrics: list[Expression] = []
        self.initial_points: list[Point] = []
        self.lyapunov: Lyapunov | None = None
        self.closed_form: Any = None  # the value that the literature gives, if any
        self.model: Any = None  # the `Model` and the solver's unchecked `Floats` of the latest solve
        self.floats: Any = None
        self._rounded = start_noting()

    def prepare(self) -> None:
        """Called before the problem is read. A subclass that keeps its own lists fills in the ones above."""
        for value, number in list(self._rounded.items()):
            note_rounded(value, number)
        conditions = [*self.conditions, *(c for member in self.members for c in member.conditions)]
        expressions = [*self.metrics, *(entry for c in conditions for entry in c.entries())]
        sampled = [call.points[0] for member in self.members for call in member.calls]
        rounded = [point for point in (*sampled, *(p for e in expressions for p in e.points())) if point.is_rounded]
        points = with_sources(rounded, as_stated=False)
        positions = self._positions(expressions) if points else set()
        keep_sums(points, positions, [e for e in expressions if e.weights])

    def _positions(self, expressions: list[Expression]) -> set[Point]:
        """The points that move with the origin: starts, samples, and what is compared with one of them."""
        calls = [call for member in self.members if not isinstance(member, BlockPartition) for call in member.calls]
        found = {*self.initial_points, *(call.points[0] for call in calls)}
        pairs = [p.terms for e in expressions for p in e.points() if p.terms and [*p.terms.values()] == [1, -1]]
        found |= {point for pair in pairs if found & pair.keys() for point in pair if point.terms is None}
        for member in self.members:
            if any(call.points[0] is call.points[1] for call in member.calls):  # an operator with a fixed point
                found |= {call.points[1] for call in member.calls}
        return found

    def solve(self, **options: Any) -> Any:
        """`certify.prove(self, **options)`. In a script that certify runs, the run decides and a float comes back."""
        if (solve := active_solve.get()) is not None:
            return solve(self)
        return import_module("certify").prove(self, **options)

    def declare_function(
        self,
        function_class: type[Class],
        reuse_gradient: bool | None = None,
        name: str | None = None,
        **parameters: Any,
    ) -> Member:
        """A function or operator of the class. With `reuse_gradient`, it gives one fixed subgradient at each point."""
        if not (isinstance(function_class, type) and issubclass(function_class, Class)):
            raise InputError("declare_function takes a class from certify.functions or certify.operators")
        self.members.append(Member(function_class, parameters, reuse_gradient, name))
        return self.members[-1]

    def declare_block_partition(self, d: int) -> BlockPartition:
        self.members.append(partition := BlockPartition(d))
        return partition

    def set_initial_point(self, name: str | None = None) -> Point:
        self.initial_points.append(Point(name))
        return self.initial_points[-1]

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        self.conditions.append(checked(constraint).named(name))

    def set_initial_condition(self, condition: Constraint, name: str | None = None) -> None:
        self.add_constraint(condition, name)

    def add_psd_matrix(self, matrix_of_expressions: Any, name: str | None = None) -> PSDMatrix:
        matrix = matrix_of_expressions
        if not isinstance(matrix, PSDMatrix):
            matrix = PSDMatrix(matrix)
        self.conditions.append(matrix.named(name))
        return matrix

    def set_performance_metric(self, expression: Expression, name: str | None = None) -> None:
        """Adds a metric. Of several, the smallest counts."""
        if not isinstance(expression, Expression):
            raise InputError(f"a metric is an expression such as `f(x) - f(xs)`, not {type(expression).__name__}")
        self.metrics.append(expression.named(name))

    def set_lyapunov_function(
        self, potential: Expression, before: Sequence[Point], after: Sequence[Point], floor: Expression | None = None
    ) -> None:
        """Asks for the least tau with V(after) <= tau V(before), in place of an initial condition and a metric.

        `before` holds the free points of a state, and `after` what one step makes of them. `potential` is V in the
        state `before`, where it may call oracles. If a `floor` is given, V >= floor is proved too.
        """
        if len(before) != len(after):
            raise InputError("the states before and after the step must have the same number of points")
        self.lyapunov = Lyapunov(before, after, potential, floor)
