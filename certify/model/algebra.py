"""Points, scalar expressions and constraints. They belong to no problem until one uses them."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from itertools import count
from typing import Any

from flint import arb

from ..kernel.errors import InputError
from ..kernel.forms import Form, add_into, constant, scalar, vector
from ..kernel.numbers import ONE, ZERO, Number, ball, inverse, is_parametric, is_zero
from ..kernel.precision import working_precision
from ..numbers.convert import exact, is_number, to_float
from ..numbers.floats import Exact

_serials = count(1)  # only the order of creation is ever used
_SHADOW_BITS = 256


class Named:
    name: str | None

    def set_name(self, name: str | None) -> None:
        self.name = name

    def get_name(self) -> str | None:
        return self.name

    def named(self: Any, name: str | None) -> Any:
        """Itself, under this name if one is given."""
        if name is not None:
            self.name = name
        return self


class Unchanging(Named):
    def __deepcopy__(self, memo: Any = None) -> Any:
        return self  # a copy of a free point or number would be another unknown

    __copy__ = __deepcopy__


class Point(Unchanging):
    """A vector: a new free one, or a combination of earlier points."""

    def __init__(self, name: str | None = None, *, terms: dict[Point, Number] | None = None) -> None:
        self.name, self.terms, self.serial = name, terms, next(_serials)
        self.solution: Any = None
        # The image under a generic linear map tells different points apart without expanding them.
        self.shadow: arb | None = None
        with working_precision(_SHADOW_BITS):
            if terms is None:
                self.shadow = arb(self.serial**2).sin().mid()
            elif not any(point.shadow is None or is_parametric(c) for point, c in terms.items()):
                self.shadow = sum((ball(c) * point.shadow for point, c in terms.items()), arb()).mid()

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
        return Point(terms=add_into({}, {self: exact(other)})) if is_number(other) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Point:
        return Point(terms={self: inverse(exact(other))})

    def __pow__(self, exponent: Any) -> Expression:
        if exact(exponent) != 2:
            raise InputError("a point can only be raised to the power 2, which is its squared norm")
        return Expression(form=vector(self).squared())

    def coordinates(self) -> dict[Point, Number]:
        """This point as a combination of free ones."""
        weights: dict[Point, Number] = {self: ONE}
        pending, free = [(-self.serial, self)], {}
        while pending:
            _, point = heapq.heappop(pending)
            if point not in weights or is_zero(weight := weights.pop(point)):
                continue
            if point.terms is None:
                free[point] = weight
                continue
            for source in point.terms.keys() - weights.keys():
                heapq.heappush(pending, (-source.serial, source))
            add_into(weights, point.terms, weight)
        return free

    def get_is_leaf(self) -> bool:
        return self.terms is None

    @property
    def decomposition_dict(self) -> dict[Point, Exact]:
        return {point: Exact(c) for point, c in reversed(self.coordinates().items())}

    def coincides(self, other: Point) -> bool:
        if self is other:
            return True
        if self.shadow is not None and other.shadow is not None:
            gap = abs(float(self.shadow - other.shadow))
            if gap > 1e-45 * (1 + abs(float(self.shadow))):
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
        parts = self.coordinates() or dict.fromkeys(self._sources(), ZERO)
        if any(point.solution is None for point in parts):
            raise InputError("a point has a value only after its problem is solved")
        return sum(to_float(c) * point.solution for point, c in parts.items()) if parts else 0.0


class Expression(Unchanging):
    """A real number: a new free one, or a sum of inner products, free numbers and a constant."""

    def __init__(self, name: str | None = None, *, form: Form | None = None) -> None:
        self.name, self.serial, self.is_free = name, next(_serials), form is None
        self.form = scalar(self) if form is None else form
        self.is_value = False
        self.meaning: Expression | None = None  # what `Function.add_point` later ties a free number to
        self.solution: float | None = None

    def __add__(self, other: Any) -> Expression:
        if not (isinstance(other, Expression) or is_number(other)):
            return NotImplemented
        return Expression(form=self.form + as_expression(other).form)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Expression:
        return self + -other  # type: ignore[no-any-return]

    def __rsub__(self, other: Any) -> Expression:
        return (-self).__add__(other)

    def __neg__(self) -> Expression:
        return Expression(form=-self.form)

    def __mul__(self, other: Any) -> Expression:
        if isinstance(other, (Expression, Point)):
            raise InputError("an expression can only be multiplied by a number: the problem must stay linear")
        return Expression(form=self.form.__rmul__(exact(other))) if is_number(other) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Expression:
        return Expression(form=self.form / exact(other))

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
        """The form, with each tied number replaced by what it was tied to."""
        form = Form(self.form.products, {}, self.form.constant)
        scalars: dict[Any, Number] = {}
        for key, c in self.form.scalars.items():
            add_into(scalars, {key: ONE} if key.meaning is None else key.meaning.form.scalars, c)
        return form + Form(scalars=scalars)

    def get_is_leaf(self) -> bool:
        return self.is_free

    @property
    def decomposition_dict(self) -> dict[Any, Exact]:
        """The weight of each free number, of each pair of free points, and of the constant 1."""
        form = self.resolved()
        weights = add_into(dict(form.scalars), {1: form.constant})
        for c, u, v in form.products:
            right = Point(terms=v.terms).coordinates()
            for p, weight in Point(terms=u.terms).coordinates().items():
                add_into(weights, {(p, q): x for q, x in right.items()}, c * weight)
        return {key: Exact(c) for key, c in weights.items() if not is_zero(c)}

    def eval(self) -> float:
        """This number in the worst case that the solver found."""
        import numpy as np

        form = self.resolved()
        if any(key.solution is None for key in form.scalars):
            raise InputError("an expression has a value only after its problem is solved")
        total = to_float(form.constant) + sum(to_float(c) * key.solution for key, c in form.scalars.items())
        for c, u, v in form.products:
            total += to_float(c) * np.sum(Point(terms=u.terms).eval() * Point(terms=v.terms).eval())
        return float(total)


def as_expression(value: Any) -> Expression:
    return value if isinstance(value, Expression) else Expression(form=constant(exact(value)))


class Condition(Named):
    """What a problem can assume. A deactivated condition is left out of the next solve."""

    def __init__(self, name: str | None = None) -> None:
        self.name, self.activated = name, True
        self.dual: Any = None

    def activate(self) -> None:
        self.activated = True

    def deactivate(self) -> None:
        self.activated = False

    @property
    def _dual_variable_value(self) -> Any:
        return self.dual  # PEPit's tutorials read it under this name

    def eval_dual(self) -> Any:
        """The solver's multiplier, in floating point."""
        if self.dual is None:
            raise InputError("a constraint has a multiplier only after its problem is solved")
        return self.dual


class Constraint(Condition):
    """expression <= 0, or expression = 0."""

    def __init__(self, expression: Expression, equality: bool = False) -> None:
        super().__init__()
        self.expression, self.equality = expression, equality

    @property
    def equality_or_inequality(self) -> str:
        return "equality" if self.equality else "inequality"

    def __bool__(self) -> bool:
        raise InputError("a constraint is neither true nor false: add each half of `a <= b <= c` on its own")

    def eval(self) -> float:
        return self.expression.eval()


class PSDMatrix(Condition):
    """A matrix of expressions that is symmetric and positive semidefinite."""

    def __init__(self, matrix_of_expressions: Sequence[Sequence[Any]], name: str | None = None) -> None:
        super().__init__(name)
        self.rows = [[as_expression(entry) for entry in row] for row in matrix_of_expressions]
        self.shape = (len(self.rows), len(self.rows))
        if any(len(row) != len(self.rows) for row in self.rows):
            raise InputError("a positive semidefinite matrix must be square")

    @property
    def matrix_of_expressions(self) -> Any:
        import numpy as np

        return np.array(self.rows, dtype=object)

    def __getitem__(self, place: Any) -> Any:
        return self.matrix_of_expressions[place]

    def eval(self) -> Any:
        import numpy as np

        return np.array([[entry.eval() for entry in row] for row in self.rows])


null_point = Point(terms={})
null_expression = Expression(form=Form())
