"""Functions and operators, their sums, and their oracles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..kernel import functions, limits, operators
from ..kernel.classes import Class, Kind
from ..kernel.errors import InputError, TooLarge
from ..kernel.forms import add_into
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_zero
from ..numbers.convert import exact, is_infinite, is_number
from .algebra import Assumption, Constraint, Expression, Point, PSDMatrix, null_expression, null_point
from .objects import Named

# The members of these classes have one gradient or image at each point.
_SINGLE_VALUED = (
    functions.SmoothConvexFunction,
    functions.SmoothStronglyConvexFunction,
    functions.SmoothFunction,
    functions.SmoothStronglyConvexQuadraticFunction,
    functions.Lojasiewicz,
    functions.BlockSmoothConvexFunctionCheap,
    operators.CocoerciveOperator,
    operators.LipschitzOperator,
    operators.NonexpansiveOperator,
    operators.LinearOperator,
    operators.Transpose,
)


@dataclass(frozen=True, eq=False)
class Call:
    """One answer of an oracle: a point, what was returned there, and the value."""

    points: tuple[Point, ...]
    value: Expression


class Move(NamedTuple):
    """A step of the kernel's kinds, in the model's objects."""

    kind: Literal["stationary", "argmin", "line search"]
    terms: Sequence[tuple[Number, Member, Call]]
    start: Point | None = None
    directions: Sequence[Point] = ()
    pull: Number = ZERO


class Function(Named):
    """A weighted sum of declared functions or operators. Its oracle is the sum of theirs."""

    def __init__(self, terms: dict[Member, Number], name: str | None = None) -> None:
        self.terms, self.name = terms, name

    def _terms(self) -> dict[Any, Number]:
        return self.terms

    def _sum(self, terms: dict[Any, Number], other: Any) -> Function:
        """The function with these terms, which are made from those of this one and the other."""
        return Function(terms)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Function):
            return self if isinstance(other, int) and other == 0 else NotImplemented
        return self._sum(add_into(dict(self._terms()), other._terms()), other)

    __radd__ = __add__

    def __sub__(self, other: Function) -> Any:
        return self + -other

    def __neg__(self) -> Any:
        return self * -1

    def __rmul__(self, other: Any) -> Any:
        return self._sum(add_into({}, self._terms(), exact(other)), self) if is_number(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        return self.__rmul__(other)

    def __truediv__(self, other: Any) -> Any:
        return self * inverse(exact(other))

    def oracle(self, point: Point) -> tuple[Point, Expression]:
        """A (sub)gradient and the value at the point."""
        return totals(self.calls_at(point))

    def gradient(self, point: Point, name: str | None = None) -> Point:
        return self.oracle(point)[0].named(name)  # type: ignore[no-any-return]

    subgradient = gradient

    def value(self, point: Point, name: str | None = None) -> Expression:
        calls = [(weight, term, term.find(point) or term.call(point)) for term, weight in self.terms.items()]
        return totals(calls)[1].named(name)  # type: ignore[no-any-return]

    def __call__(self, point: Point) -> Expression:
        return self.value(point)

    def stationary_point(self, return_gradient_and_function_value: bool = False, name: str | None = None) -> Any:
        """A point at which subgradients of the terms add up to zero."""
        first = self._home()
        if len(self.terms) == 1 and first.kind is functions.SmoothStronglyConvexQuadraticFunction and first.calls:
            calls = [(self.terms[first], first, first.calls[0])]
        else:
            calls = self._record(Move("stationary", self._place(Point(), Point(terms={}))))
        point = calls[0][2].points[0].named(name)
        gradient, value = totals(calls)
        return (
            (point, gradient if len(calls) == 1 else null_point, value) if return_gradient_and_function_value else point
        )

    def fixed_point(self, name: str | None = None) -> tuple[Point, Point, Expression]:
        point = Point(name)
        return point, point, totals(self._place(point, point))[1]

    def add_point(self, triplet: tuple[Point, Point, Expression]) -> None:
        """Assume that (point, gradient, value) is a sample."""
        point, gradient, value = triplet
        actual = totals(self._place(point, gradient))[1]
        if value.is_free and not value.is_value and value.meaning is None:
            value.meaning = actual.named(actual.name or value.name)
        elif value is not actual:
            self.add_constraint(value == actual)

    def add_constraint(self, constraint: Constraint, name: str | None = None) -> None:
        self._home().conditions.append(checked(constraint).named(name))

    def add_psd_matrix(self, matrix_of_expressions: Sequence[Sequence[Any]], name: str | None = None) -> None:
        self._home().conditions.append(PSDMatrix(matrix_of_expressions, name))

    def calls_at(self, point: Point) -> list[tuple[Number, Member, Call]]:
        return [(weight, term, term.call(point)) for term, weight in self.terms.items()]

    def _place(self, point: Point, gradient: Point) -> list[tuple[Number, Member, Call]]:
        """Sample each term at the point, so that their weighted gradients add up to this one."""
        self._home()
        *others, last = sorted(self.terms, key=lambda term: not (term.reuse_gradient and term.find(point)))
        calls = [(self.terms[term], term, term.call(point)) for term in others]
        rest = gradient - totals(calls)[0] if others else gradient
        weight = self.terms[last]
        return [*calls, (weight, last, last.add(point, rest if is_zero(weight - 1) else rest / weight))]

    def _record(self, move: Move) -> list[tuple[Number, Member, Call]]:
        self._home().moves.append(move)
        return list(move.terms)

    def _home(self) -> Member:
        if not self.terms:
            raise InputError("the terms of this sum of functions cancel")
        return next(iter(self.terms))


class Member(Function):
    """One declared function or operator, with the calls made to its oracle."""

    def __init__(
        self, kind: type[Class], parameters: dict[str, Any], reuse_gradient: bool | None = None, name: str | None = None
    ) -> None:
        super().__init__({self: ONE}, name)
        self.kind = kind
        self.reuse_gradient = issubclass(kind, _SINGLE_VALUED) or bool(
            kind is operators.NegativelyComonotoneOperator if reuse_gradient is None else reuse_gradient
        )
        self.calls: list[Call] = []
        self.moves: list[Move] = []
        self.conditions: list[Assumption] = []
        wanted = {parameter.name: parameter for parameter in kind.parameters()}
        for key in parameters.keys() - wanted.keys():
            raise InputError(f"{kind.__name__} has no parameter {key!r}; it takes {', '.join(wanted) or 'none'}")
        for key, parameter in wanted.items():
            if key not in parameters and parameter.is_required:
                raise InputError(f"{kind.__name__} needs the parameter {key}")
            setattr(self, key, parameters.get(key))
        if kind is functions.ConvexIndicatorFunction and parameters.get("center") is None:
            radius = parameters.get("R")
            self.center = None if radius is None or is_infinite(radius) else Point("c")
        self.declared(lambda _: 0)
        if kind is operators.LinearOperator:
            self.T = Member(operators.Transpose, {"of": self})
        if kind is functions.SmoothStronglyConvexQuadraticFunction:
            self.stationary_point()

    def declared(self, index_of: Callable[[Any], int]) -> Class:
        """The kernel's class with this member's parameters, which it checks."""

        def convert(kind: Kind, value: Any) -> Any:
            if kind in (Kind.VECTOR, Kind.FUNCTION):
                return None if value is None else index_of(value)
            if kind is Kind.NUMBERS:
                return (exact(value),) if is_number(value) else tuple(map(exact, value))
            absent = (kind is not Kind.NUMBER and value is None) or (kind is Kind.LIMIT and is_infinite(value))
            return None if absent else exact(value)

        return self.kind(**{name: convert(kind, getattr(self, name)) for name, kind, _ in self.kind.parameters()})

    def find(self, point: Point) -> Call | None:
        checked_point(point)
        return next((call for call in self.calls if call.points[0].coincides(point)), None)

    def call(self, point: Point) -> Call:
        known = self.find(point)
        return known if known and self.reuse_gradient else self._append(point, Point(), known)

    def add(self, point: Point, gradient: Point) -> Call:
        return self._append(point, gradient, self.find(point))

    def _append(self, point: Point, gradient: Point, known: Call | None) -> Call:
        check_room(self.calls)
        call = Call((point, gradient), known.value if known else Expression())
        call.value.is_value = True
        self.calls.append(call)
        return call


class BlockPartition(Member):
    """A splitting of the space into d orthogonal blocks."""

    def __init__(self, d: int, name: str | None = None) -> None:
        super().__init__(functions.BlockPartition, {"d": d}, name=name)
        self.size = int(str(exact(d)))

    def get_nb_blocks(self) -> int:
        return self.size

    def get_block(self, point: Point, block_number: int) -> Point:
        """The projection of the point on a block, counted from 0."""
        if not 0 <= block_number < self.size:
            raise InputError(f"the partition has blocks 0 to {self.size - 1}, and no block {block_number}")
        return self.split(point).points[1 + block_number]

    def split(self, point: Point) -> Call:
        for call in self.calls:
            if call.points[0] is point:
                return call
        if known := self.find(point):
            blocks = known.points[1:]
        elif point.coincides(null_point):
            blocks = (point,) * self.size
        else:
            free = [Point() for _ in range(self.size - 1)]
            blocks = (*free, point - sum(free, null_point))
        self.calls.append(Call((point, *blocks), null_expression))
        return self.calls[-1]


def totals(calls: Sequence[tuple[Number, Member, Call]]) -> tuple[Point, Expression]:
    """The weighted sums of the gradients and of the values."""
    if len(calls) == 1 and is_zero(calls[0][0] - 1):
        return calls[0][2].points[1], calls[0][2].value
    gradient = sum((call.points[1] * weight for weight, _, call in calls), null_point)
    return gradient, sum((call.value * weight for weight, _, call in calls), null_expression)


def check_room(calls: Sequence[Any]) -> None:
    if len(calls) >= limits.FREE_VECTORS:
        raise TooLarge(f"the number of oracle calls is past the limit of {limits.FREE_VECTORS:,}: take fewer steps")


def checked_point(point: Any) -> Point:
    if not isinstance(point, Point):
        raise InputError(f"an oracle takes a point, not {type(point).__name__}")
    return point


def checked(constraint: Any) -> Constraint:
    if not isinstance(constraint, Constraint):
        raise InputError(f"expected a constraint such as `(x - y) ** 2 <= 1`, found {type(constraint).__name__}")
    return constraint
