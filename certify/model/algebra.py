"""Points, scalar expressions and constraints. They belong to no problem until one uses them."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from flint import arb

from ..kernel.errors import InputError
from ..kernel.forms import Form, add_into, constant, scalar, vector
from ..kernel.numbers import ONE, ZERO, Number, ball, inverse, is_parametric, is_zero
from ..kernel.precision import working_precision
from ..numbers.convert import exact, is_number, to_float
from ..numbers.floats import Exact
from .constraint import Assumption as Assumption
from .constraint import Constraint as Constraint
from .objects import Decomposition, Unchanging
from .weights import RoundedWeight, rounded_weight

_serials = count(1)  # only the order of creation is ever used
_FINGERPRINT_BITS = 256


class Point(Unchanging):
    """A vector: a new free one, or a combination of earlier points.

    `terms` is the combination as it was written, and `stated` is the one that the statement takes. They differ where
    the statement has other free points, or reads a rounded weight otherwise.
    """

    weight: RoundedWeight | None = None  # if this is a point times a rounded number

    def __init__(self, name: str | None = None, *, terms: dict[Point, Number] | None = None) -> None:
        self.name, self.terms, self.stated, self.serial = name, terms, terms, next(_serials)
        self.solution: Any = None  # an array, or a function that gives it
        self.is_rounded: bool = any(point.is_rounded for point in terms or ())
        # The image under a generic linear map tells different points apart without expanding them.
        self.fingerprint: arb | None = None
        with working_precision(_FINGERPRINT_BITS):
            if terms is None:
                self.fingerprint = arb(self.serial**2).sin().mid()
            elif not any(point.fingerprint is None or is_parametric(c) for point, c in terms.items()):
                self.fingerprint = sum((ball(c) * point.fingerprint for point, c in terms.items()), arb()).mid()
        if terms is None:
            self._announce()

    def set_name(self, name: str | None) -> None:
        if self is not null_point:  # all problems share that one
            self.name = name

    def __add__(self, other: Any) -> Point:
        if not isinstance(other, Point):
            return self if isinstance(other, int) and other == 0 else NotImplemented
        return Point(terms=add_into({self: ONE}, {other: ONE}))

    __radd__ = __add__

    def __sub__(self, other: Any) -> Point:
        return Point(terms=add_into({self: ONE}, {other: -ONE})) if isinstance(other, Point) else NotImplemented

    def __neg__(self) -> Point:
        return Point(terms={self: -ONE})

    def __mul__(self, other: Any) -> Any:
        """A multiple, or the inner product with another point."""
        if isinstance(other, Point):
            return Expression(form=vector(self).squared() if other is self else vector(self) @ vector(other))
        if not is_number(other):
            return NotImplemented
        multiple = Point(terms=add_into({}, {self: (number := exact(other))}))
        if weight := rounded_weight(other, number):
            multiple.weight, multiple.is_rounded = weight, True
        return multiple

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Point:
        return Point(terms={self: inverse(exact(other))})

    def __pow__(self, exponent: Any) -> Expression:
        if exact(exponent) != 2:
            raise InputError("a point can only be raised to the power 2, which is its squared norm")
        return Expression(form=vector(self).squared())

    def coordinates(self, as_stated: bool = False) -> dict[Point, Number]:
        """This point as a combination of free ones."""
        weights: dict[Point, Number] = {self: ONE}
        pending = [(-self.serial, self)]
        while pending:
            _, point = heapq.heappop(pending)
            terms = point.stated if as_stated else point.terms
            if terms is None or point not in weights or is_zero(weight := weights.pop(point)):
                continue
            for source in terms.keys() - weights.keys():
                heapq.heappush(pending, (-source.serial, source))
            add_into(weights, terms, weight)
        return {point: weights[point] for point in sorted(weights, key=_age) if not is_zero(weights[point])}

    def get_is_leaf(self) -> bool:
        return self.terms is None

    def _decomposed(self) -> Decomposition:
        return Decomposition({point: Exact(c) for point, c in self.coordinates().items()})

    def coincides(self, other: Point) -> bool:
        if self is other:
            return True
        if self.fingerprint is not None and other.fingerprint is not None:
            # The difference is rounded relative to itself, so another thread's precision does no harm.
            gap = abs(float(self.fingerprint - other.fingerprint))
            if gap > 1e-45 * (1 + abs(float(self.fingerprint))):
                return False
        return not (self - other).coordinates()

    def _sources(self) -> list[Point]:
        """A solved point that this one is made from, if there is one. It gives the zero vector its dimension."""
        point = self
        while point.solution is None and point.terms:
            point = next(iter(point.terms))
        return [] if point.solution is None else [point]

    def eval(self) -> Any:
        """This point in the worst case that the solver found, as a NumPy array."""
        parts = self.coordinates(as_stated=True) or dict.fromkeys(self._sources(), ZERO)
        if any(point.solution is None for point in parts):
            raise InputError("a point has a value only after its problem is solved")
        return sum(to_float(c) * _solved(point) for point, c in parts.items()) if parts else 0.0


def _age(point: Point) -> int:
    return point.serial


def _solved(unknown: Point | Expression) -> Any:
    return unknown.solution() if callable(unknown.solution) else unknown.solution


def with_sources(points: Iterable[Point], as_stated: bool = True) -> list[Point]:
    """These points and all that they are made from, in the order of creation but with sources first."""

    def sources(point: Point) -> Iterable[Point]:
        return (point.stated if as_stated else point.terms) or ()

    seen = set(points)
    pending = list(seen)
    while pending:
        pending += (new := [source for source in sources(pending.pop()) if source not in seen])
        seen.update(new)
    ordered: dict[Point, None] = {}
    pending = sorted(seen, key=_age, reverse=True)
    while pending:
        if later := [source for source in sources(pending[-1]) if source not in ordered]:
            pending += sorted(later, key=_age, reverse=True)
        else:
            ordered[pending.pop()] = None
    return list(ordered)


class Expression(Unchanging):
    """A real number: a new free one, or a sum of inner products, free numbers and a constant."""

    weights: tuple[tuple[RoundedWeight, Form], ...] = ()  # each rounded weight of free numbers, with what it multiplies
    correction: Form | None = None  # what the statement adds where it reads those otherwise

    def __init__(self, name: str | None = None, *, form: Form | None = None, is_counted: bool = True) -> None:
        self.name, self.serial, self.is_free = name, next(_serials), form is None
        self.form = scalar(self) if form is None else form
        self.is_value = False
        self.meaning: Expression | None = None  # what `Function.add_point` later ties a free number to
        self.solution: Any = None  # a float, or a function that gives it
        if form is None and is_counted:
            self._announce()

    def set_name(self, name: str | None) -> None:
        if self is not null_expression:
            self.name = name

    def __add__(self, other: Any) -> Expression:
        if not (isinstance(other, Expression) or is_number(other)):
            return NotImplemented
        total = Expression(form=self.form + (other := as_expression(other)).form)
        total.weights = self.weights + other.weights
        return total

    __radd__ = __add__

    def __sub__(self, other: Any) -> Expression:
        return self + -other  # type: ignore[no-any-return]

    def __rsub__(self, other: Any) -> Expression:
        return (-self).__add__(other)

    def __neg__(self) -> Expression:
        return self._times(-ONE)

    def _times(self, number: Number) -> Expression:
        multiple = Expression(form=self.form.__rmul__(number))
        multiple.weights = tuple((weight, form.__rmul__(number)) for weight, form in self.weights)
        return multiple

    def __mul__(self, other: Any) -> Expression:
        if isinstance(other, (Expression, Point)):
            raise InputError("an expression can only be multiplied by a number: the problem must stay linear")
        if not is_number(other):
            return NotImplemented
        multiple = self._times(number := exact(other))
        if self.form.scalars and (weight := rounded_weight(other, number)):
            multiple.weights += ((weight, self.form),)
        return multiple

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Expression:
        return self._times(inverse(exact(other)))

    def __le__(self, other: Any) -> Constraint:
        return Constraint(self - as_expression(other))

    def __ge__(self, other: Any) -> Constraint:
        return Constraint(as_expression(other) - self)

    # A strict inequality is read as the weak one, which is what the theorem then says.
    __lt__, __gt__ = __le__, __ge__

    def __eq__(self, other: Any) -> Constraint:  # type: ignore[override]
        if not (isinstance(other, Expression) or is_number(other)):
            return NotImplemented
        return Constraint(self - as_expression(other), equality=True)

    __hash__ = object.__hash__

    def resolved(self) -> Form:
        """The form that the statement takes, with each tied number replaced by what it was tied to."""
        form = self.form + self.correction if self.correction else self.form
        scalars: dict[Any, Number] = {}
        for key, c in form.scalars.items():
            add_into(scalars, {key: ONE} if key.meaning is None else key.meaning.resolved().scalars, c)
        return Form(form.products, scalars, form.constant)

    def points(self) -> list[Point]:
        return [point for _, u, v in self.form.products for point in (*u.terms, *v.terms)]

    def get_is_leaf(self) -> bool:
        return self.is_free

    def _decomposed(self) -> Decomposition:
        """The weight of each free number, of each pair of free points, and of the constant 1."""
        form = self.form
        weights = add_into(dict(form.scalars), {1: form.constant})
        for c, u, v in form.products:
            right = Point(terms=v.terms).coordinates()
            for p, weight in Point(terms=u.terms).coordinates().items():
                add_into(weights, {(p, q): x for q, x in right.items()}, c * weight)
        return Decomposition({key: Exact(c) for key, c in weights.items() if not is_zero(c)})

    def eval(self) -> float:
        """This number in the worst case that the solver found."""
        import numpy as np

        form = self.resolved()
        if any(key.solution is None for key in form.scalars):
            raise InputError("an expression has a value only after its problem is solved")
        total = to_float(form.constant) + sum(to_float(c) * _solved(key) for key, c in form.scalars.items())
        for c, u, v in form.products:
            total += to_float(c) * np.sum(Point(terms=u.terms).eval() * Point(terms=v.terms).eval())
        return float(total)


def as_expression(value: Any) -> Expression:
    return value if isinstance(value, Expression) else Expression(form=constant(exact(value)))


class PSDMatrix(Assumption):
    """A matrix of expressions that is symmetric and positive semidefinite."""

    def __init__(self, matrix_of_expressions: Sequence[Sequence[Any]], name: str | None = None) -> None:
        super().__init__(name)
        self.matrix_of_expressions = matrix_of_expressions

    @property
    def rows(self) -> list[list[Expression]]:
        return [[as_expression(entry) for entry in row] for row in self._matrix]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._matrix), len(self._matrix)

    def entries(self) -> list[Expression]:
        return [entry for row in self.rows for entry in row]

    @property
    def matrix_of_expressions(self) -> Any:
        """The array itself, so that writing to it changes the condition."""
        import numpy as np

        self._matrix: Any = np.asarray(self._matrix, dtype=object)
        return self._matrix

    @matrix_of_expressions.setter
    def matrix_of_expressions(self, matrix: Sequence[Sequence[Any]]) -> None:
        if any(len(row) != len(matrix) for row in matrix):
            raise InputError("a positive semidefinite matrix must be square")
        self._matrix = [[as_expression(entry) for entry in row] for row in matrix]

    def __getitem__(self, place: Any) -> Any:
        return self.matrix_of_expressions[place]

    def eval(self) -> Any:
        import numpy as np

        return np.array([[entry.eval() for entry in row] for row in self.rows])


null_point = Point(terms={})
null_expression = Expression(form=Form())
