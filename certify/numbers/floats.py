"""Floats that remember what they stand for. To other libraries they are ordinary floats."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

from flint import fmpq

from ..kernel import constants
from ..kernel.errors import InputError, Undecided
from ..kernel.numbers import Number, is_nonnegative, is_parametric
from ..kernel.reals import Real
from .convert import enclosure, exact, note_rounded, sympy_text, to_float

# Past these sizes a computation is numerics, not data, and goes on in floating point.
MOST_BITS = 8192
MOST_DEPTH = 1500
MOST_REPLAYED = 100

Operation = Callable[..., Any]


def _floor(x: Number) -> fmpq:
    if not isinstance(x, Real):
        return fmpq(x.floor())
    nearest = fmpq(enclosure(x, 256).mid().fmpq().round())
    return nearest if _compare(operator.ge, x, nearest) else nearest - 1


def _compare(relation: Operation, a: Number, b: Number) -> bool:
    try:
        return bool(relation(a, b) if isinstance(a, Real) or not isinstance(b, Real) else relation(a - b, 0))
    except Undecided:
        if is_parametric(a) or is_parametric(b):
            raise
        return bool(relation(0, 0))  # they agree to thousands of digits, like log(4) and 2 log(2)


def extreme(builtin: Operation) -> Operation:
    """`max` or `min`, also of symbolic numbers that meet somewhere on their range, where `>` is undecided."""

    def choose(*arguments: Any, **options: Any) -> Any:
        items = arguments if len(arguments) != 1 else list(arguments[0])
        try:
            return builtin(items, **options)
        except Undecided:
            side = 1 if builtin is max else -1
            for item in () if options else items:
                if all(is_nonnegative(side * (exact(item) - exact(other))) for other in items):
                    return item
            raise

    return choose


ARITHMETIC: dict[Operation, Operation] = {
    operator.add: operator.add,
    operator.sub: operator.sub,
    operator.mul: operator.mul,
    operator.truediv: operator.truediv,
    operator.pow: constants.power,
    operator.floordiv: lambda a, b: _floor(a / b),
    operator.mod: lambda a, b: a - b * _floor(a / b),
}


def _both_ways(operation: Operation) -> tuple[Operation, Operation]:
    def forward(a: Any, b: Any) -> Any:
        return compute(ARITHMETIC[operation], operation, a, b) if is_scalar(a) and is_scalar(b) else NotImplemented

    return forward, lambda a, b: forward(b, a)


class Tracked(float):
    """A float whose arithmetic goes through `compute`."""

    __slots__ = ()
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __reduce__(self) -> Any:
        return float, (float(self),)

    def __deepcopy__(self, memo: Any = None) -> Tracked:
        return self

    def round(self, decimals: int = 0) -> Any:
        return round(self, decimals)

    # A script may take the number for one of NumPy's scalars.
    __copy__ = conjugate = copy = item = max = mean = min = squeeze = sum = tolist = __deepcopy__


def _relation(relation: Operation) -> Operation:
    def compare(a: Exact, b: Any) -> Any:
        if not is_scalar(b):
            return NotImplemented
        if type(b := tracked(b)) is Exact:
            return _compare(relation, a.number, b.number)
        if not math.isfinite(b):
            return relation(0, float(b))
        return _compare(relation, a.number, exact(b)) if is_parametric(a.number) else relation(float(a), float(b))

    return compare


class Exact(Tracked):
    """An exact number. As a float it is the nearest one, or NaN if it depends on a symbolic parameter."""

    __slots__ = ("is_from_rounded", "number")
    number: Number
    is_from_rounded: bool  # only a symbolic number takes rounded ones in

    def __new__(cls, value: Any, is_from_rounded: bool = False) -> Exact:
        number = exact(value)
        if isinstance(number, Real):
            self = super().__new__(cls, math.nan if number.scope else to_float(number))
        else:
            self = super().__new__(cls, int(number.p) / int(number.q))
        self.number, self.is_from_rounded = number, is_from_rounded
        return self

    def __exact__(self) -> Number:
        return self.number

    __eq__, __ne__, __lt__ = _relation(operator.eq), _relation(operator.ne), _relation(operator.lt)
    __le__, __gt__, __ge__ = _relation(operator.le), _relation(operator.gt), _relation(operator.ge)
    __hash__ = float.__hash__

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __floor__(self) -> int:
        return int(_floor(self.number).p)

    def __ceil__(self) -> int:
        return -int(_floor(-self.number).p)

    def __trunc__(self) -> int:
        return math.floor(self) if self >= 0 else math.ceil(self)

    __int__ = __trunc__

    def __round__(self, digits: Any = None) -> Any:
        if digits is not None:
            unit = Exact(10) ** -digits
            return round(self / unit) * unit
        raised = self + Exact(fmpq(1, 2))
        nearest: int = math.floor(raised)
        return nearest - nearest % 2 if raised == nearest else nearest

    def is_integer(self) -> bool:
        return bool(self == math.floor(self))

    def as_integer_ratio(self) -> tuple[int, int]:
        number = self.number
        return super().as_integer_ratio() if isinstance(number, Real) else (int(number.p), int(number.q))

    def __repr__(self) -> str:
        return sympy_text(self.number) if is_parametric(self.number) else super().__repr__()

    def __format__(self, specification: str) -> str:
        return repr(self) if is_parametric(self.number) else format(float(self), specification)


class Rounded(Tracked):
    """A float that is not known exactly.

    A short run of arithmetic on such floats is replayed exactly if it enters a problem, so a and 1 - a add up to 1.
    """

    __slots__ = ("recipe", "size")
    recipe: tuple[Operation, list[Any]] | None
    size: int

    def __new__(cls, value: float, recipe: tuple[Operation, list[Any]] | None = None, size: int = 1) -> Rounded:
        self = super().__new__(cls, value)
        self.recipe, self.size = recipe, size
        return self

    def __exact__(self) -> Number:
        if self.recipe is None:
            return note_rounded(float(self), exact(float(self)))
        operation, operands = self.recipe
        return operation(*map(exact, operands))


def is_scalar(value: Any) -> bool:
    return isinstance(value, (float, int, numbers.Real, fmpq, Real))


def tracked(value: Any) -> Any:
    """A real number as `Exact` or `Rounded`. Infinities and NaN stay plain floats."""
    if isinstance(value, Tracked):
        return value
    if isinstance(value, (int, numbers.Rational, fmpq, Real)):
        return Exact(value)
    value = float(value if isinstance(value, float) else str(value))
    if not math.isfinite(value):
        return value
    return Exact(value) if float(f"{value:.12g}") == value else Rounded(value)


def compute(exactly: Operation, in_floats: Operation, *operands: Any) -> Any:
    """An operation on real numbers: exact where they are and the result stays small, else as on floats."""
    values = [x if type(x) is Exact else tracked(x) for x in operands]
    kinds = set(map(type, values))
    if float in kinds:  # next to an infinity, only the sign of a symbolic number matters
        result = in_floats(*(float((x > 0) - (x < 0) if _is_symbolic(x) else x) for x in values))
        return tracked(result)
    if any(map(_is_symbolic, values)):
        is_from_rounded = any(type(x) is Rounded or x.is_from_rounded for x in values)
        return Exact(exactly(*map(exact, values)), is_from_rounded)
    if Rounded not in kinds:
        try:
            if _is_small(number := exactly(*[x.number for x in values])):
                return Exact(number)
        except (InputError, ArithmeticError):
            pass  # floats raise the error that the script expects, or carry on
    result = in_floats(*map(float, values))
    if not (isinstance(result, float) and math.isfinite(result)):
        return result
    size = sum([x.size if type(x) is Rounded else 1 for x in values])
    is_rational = in_floats in ARITHMETIC and (in_floats is not operator.pow or operands[1] in range(-8, 9))
    if Rounded in kinds and is_rational and size <= MOST_REPLAYED:
        return Rounded(result, (exactly, values), size)
    return Rounded(result)


def _is_symbolic(x: Any) -> bool:
    return type(x) is Exact and is_parametric(x.number)


def _is_small(x: Number) -> bool:
    if not isinstance(x, Real):
        return bool(x.height_bits() <= MOST_BITS)
    return x.atoms[0].depth <= MOST_DEPTH and all(map(_is_small, (*x.num.coeffs(), *x.den.coeffs())))
