"""Extends a step from the free points of a state to everything that its potential looks at."""

from collections.abc import Sequence

from ..kernel.errors import InputError
from .algebra import Expression, Point, null_point
from .function import Call, Member
from .problem import Lyapunov


class Shift:
    """Maps the points and values of one state to those of the next, calling oracles where it must."""

    def __init__(self, lyapunov: Lyapunov, members: Sequence[Member]) -> None:
        self.points: dict[Point, Point] = dict(zip(lyapunov.before, lyapunov.after))
        self.values: dict[Expression, Expression] = {}
        self._calls: dict[Point | Expression, tuple[Member, Call]] = {}
        for member in members:
            for call in member.calls:
                self._calls.setdefault(call.points[1], (member, call))
                self._calls.setdefault(call.value, (member, call))
            fixed = [getattr(member, name, None) for name in ("center", "v")]
            for move in member.moves:
                if move.kind == "stationary":
                    fixed += [point for _, _, call in move.terms for point in call.points]
                    self.values |= {call.value: call.value for _, _, call in move.terms}
            self.points |= {point: point for point in fixed if point is not None}
        for expression in filter(None, (lyapunov.potential, lyapunov.floor)):
            form = expression.resolved()
            for key in form.scalars:
                self._follow(key)
            for point in (point for _, u, v in form.products for point in (*u.terms, *v.terms)):
                self.image(point)
        for point in lyapunov.before:
            self.image(point)

    def image(self, point: Point) -> Point:
        parts = point.coordinates(as_stated=True)
        for free in parts:
            self._follow(free)
        if point in self.points:
            return self.points[point]
        return sum((self.points[free] * c for free, c in parts.items()), null_point)

    def _follow(self, answer: Point | Expression) -> None:
        if answer in self.points or answer in self.values:
            return
        if answer not in self._calls:
            raise InputError("the potential uses a free point or number that is not in the state `before`")
        member, call = self._calls.pop(answer)
        point = self.image(call.points[0])
        moved = member.find(point) or member.call(point)
        self.points |= dict(zip(call.points, moved.points))
        self.values[call.value] = moved.value
