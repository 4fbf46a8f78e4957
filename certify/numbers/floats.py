"""Floats that remember what they stand for. To other libraries they are ordinary floats.

A number that depends on a symbolic parameter has no float, so it only passes for one. Whatever wants its digits has
to ask for them, and is refused.

Each number knows whether it stands for Python's `float` or NumPy's `float64`, which differ in their errors and their
booleans. An exact one also knows what floating point would have made of it, so that a result can list where the two
part ways.
"""

from __future__ import annotations

import functools
import math
import numbers
import operator
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from flint import fmpq

from ..kernel import constants
from ..kernel.errors import InputError, Undecided
from ..kernel.numbers import Number, bounded, is_nonnegative, is_parametric, is_zero
from ..kernel.reals import Real
from .convert import enclosure, exact, is_short, note_rounded, noted, refused, sympy_text, to_decimal, to_float

# Past these sizes a computation is numerics, not data, and goes on in floating point.
MOST_BITS = 8192
MOST_DEPTH = 1500
MOST_REPLAYED = 100

Operation = Callable[..., Any]


def _floor(x: Number) -> fmpq:
    if not isinstance(x, Real):
        return fmpq(x.floor())
    whole_bits = enclosure(x).mid().fmpq().floor().bit_length()
    nearest = fmpq(enclosure(x, 256 + whole_bits).mid().fmpq().round())
    return nearest if _compare(operator.ge, x, nearest) else nearest - 1


def _compare(relation: Operation, a: Number, b: Number) -> bool:
    try:
        return bool(relation(a, b) if isinstance(a, Real) or not isinstance(b, Real) else relation(a - b, 0))
    except Undecided as error:
        if is_parametric(a) or is_parametric(b):
            raise refused(error) from None
        # They agree to thousands of digits, like log(4) and 2 log(2). That is no proof, so the result lists it.
        note_rounded(to_float(a), b)
        return bool(relation(0, 0))


def extreme(builtin: Operation) -> Operation:
    """`max` or `min`, also of symbolic numbers that meet somewhere on their range, where `>` is undecided."""
    side = 1 if builtin is max else -1

    def choose(*arguments: Any, **options: Any) -> Any:
        items = arguments if len(arguments) != 1 else list(arguments[0])
        if not options and any(type(x) in (SymbolicFloat, Real) for x in items):
            finite = [x for x in items if type(x) in (SymbolicFloat, Real) or x != -side * math.inf]
            for item in finite if all(map(is_scalar, finite)) and float not in map(type, map(tracked, finite)) else ():
                if all(is_nonnegative(side * (exact(item) - exact(other))) for other in finite):
                    return item
        return builtin(items, **options)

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
        return arithmetic(operation, a, b) if is_scalar(a) and is_scalar(b) else NotImplemented

    return forward, lambda a, b: forward(b, a)


def _relation(relation: Operation) -> Operation:
    def compare(a: Any, b: Any) -> Any:
        if not is_scalar(b):
            is_array = a.is_numpy and isinstance(b, (list, tuple, range))
            return relation(a, sys.modules["numpy"].array(b, dtype=object)) if is_array else NotImplemented
        answer = _holds(relation, a, tracked(b))
        return sys.modules["numpy"].bool_(answer) if a.is_numpy or is_numpy(b) else answer

    return compare


def _holds(relation: Operation, a: Any, b: Any) -> Any:
    if type(b) is float:  # an infinity or NaN
        return relation(0, b)
    if type(a) is type(b) is Exact:
        answer = _compare(relation, a.number, b.number)
        return (
            answer if answer == relation(a.in_floats, b.in_floats) else _listed_if_floats_differ(answer, relation, a, b)
        )
    if SymbolicFloat in (type(a), type(b)):
        return _compare(relation, exact(a), exact(b))
    return relation(float(a), float(b))


def _listed_if_floats_differ(answer: Any, operation: Operation, *operands: Any) -> Any:
    """The exact answer of a comparison or a rounding. If floats give another, the result lists the cause."""
    if math.isfinite(operands[0].in_floats) and (other := operation(*[x.in_floats for x in operands])) != answer:
        causes = [
            x for x in operands if math.isfinite(x.in_floats) and not is_zero(exact(repr(x.in_floats)) - x.number)
        ]
        for value, number in [(x.in_floats, x.number) for x in causes] or [(float(other), exact(answer))]:
            note_rounded(value, number)
    return answer


class _Arithmetic:
    """Operators that go through `compute`, and comparisons."""

    __slots__ = ()
    is_numpy: bool
    __eq__, __ne__, __lt__ = _relation(operator.eq), _relation(operator.ne), _relation(operator.lt)
    __le__, __gt__, __ge__ = _relation(operator.le), _relation(operator.gt), _relation(operator.ge)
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

    def __abs__(self: Any) -> Any:
        return extreme(max)(self, -self) if type(self) is SymbolicFloat else self if self >= 0 else -self

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __reduce__(self: Any) -> Any:
        return float_type(self), (float(self),)

    def __deepcopy__(self, memo: Any = None) -> Any:
        return self

    __copy__ = conjugate = __deepcopy__
    real: Any = property(__deepcopy__)


class Tracked(_Arithmetic, float):
    __slots__ = ()
    __hash__ = float.__hash__


class _Known(_Arithmetic):
    """A number that is known exactly."""

    __slots__ = ()
    number: Number

    def __exact__(self) -> Number:
        return self.number

    def __bool__(self) -> bool:
        return bool(self != 0)


def _nearest_even(x: Number) -> fmpq:
    nearest = _floor(raised := x + fmpq(1, 2))
    return nearest - nearest.p % 2 if _compare(operator.eq, raised, nearest) else nearest


def _to_integer(exactly: Operation, in_floats: Operation) -> Operation:
    return lambda x: _listed_if_floats_differ(int(exactly(x.number).p), in_floats, x)


class Exact(_Known, Tracked):
    """An exact number. As a float it is the nearest one. For a symbolic number, this makes a `SymbolicFloat`."""

    __slots__ = ("in_floats", "is_numpy", "number")
    in_floats: float  # what the same steps give in floating point
    is_from_rounded = False  # only a symbolic number takes rounded ones in

    def __new__(cls, value: Any, is_from_rounded: bool = False) -> Any:
        number = value if type(value) is fmpq else exact(value)
        if type(number) is not fmpq and is_parametric(number):
            return SymbolicFloat(number, is_from_rounded)
        try:
            self = super().__new__(cls, to_float(number) if isinstance(number, Real) else int(number.p) / int(number.q))
        except OverflowError:
            self = super().__new__(cls, math.inf if number > 0 else -math.inf)
        self.number, self.is_numpy, self.in_floats = number, False, float(self)
        return self

    __floor__, __ceil__ = _to_integer(_floor, math.floor), _to_integer(lambda x: -_floor(-x), math.ceil)
    __trunc__ = __int__ = _to_integer(lambda x: _floor(x) if _compare(operator.ge, x, fmpq()) else -_floor(-x), int)

    def __round__(self, digits: Any = None) -> Any:
        if digits is None:
            return _to_integer(_nearest_even, round)(self)
        unit, kind = fmpq(10) ** -operator.index(digits), float_type(self)
        answer = Exact(_nearest_even(self.number / unit) * unit)
        _listed_if_floats_differ(float(answer), lambda x: round(kind(x), digits), self)
        return as_numpy(answer) if self.is_numpy else answer

    def is_integer(self) -> bool:
        is_whole = _compare(operator.eq, self.number, _floor(self.number))
        return bool(_listed_if_floats_differ(is_whole, float.is_integer, self))

    def __repr__(self) -> str:
        is_beyond_floats = abs(float(self)) in (0, math.inf) and not is_zero(self.number)
        return f"{to_decimal(self.number, 17, up=False):g}" if is_beyond_floats else super().__repr__()

    def as_integer_ratio(self) -> tuple[int, int]:
        number = self.number
        return super().as_integer_ratio() if isinstance(number, Real) else (int(number.p), int(number.q))


def refuse(symbolic: Any, *arguments: Any) -> NoReturn:
    remedy = "use only arithmetic, comparisons, roots, exp and log on it, or give the parameter a value"
    raise refused(Undecided(f"{symbolic!s:.60} is symbolic, and this line needs its digits: {remedy}"))


class SymbolicText(str):
    """How a symbolic number prints: as its formula. A float would have digits here, so nothing may look for them."""

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True or refuse(self)

    __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __float__ = __int__ = __contains__ = __getitem__ = refuse
    startswith = endswith = split = partition = count = find = refuse  # type: ignore[assignment]


class SymbolicFloat(_Known):
    """A function of the parameters of a range. `isinstance` takes it for an `Exact`, but compiled code does not."""

    __class__: Any = Exact
    __slots__ = ("is_from_rounded", "is_numpy", "number")
    __float__ = __hash__ = __floor__ = __ceil__ = __trunc__ = __int__ = __round__ = refuse
    as_integer_ratio = is_integer = hex = refuse

    def __init__(self, number: Number, is_from_rounded: bool) -> None:
        self.number, self.is_from_rounded, self.is_numpy = number, is_from_rounded, False

    def __format__(self, specification: str = "") -> str:
        text = sympy_text(self.number)
        if (run := noted.get()) is not None:
            run.formulas.add(text)
        return SymbolicText(text)

    __repr__ = __str__ = __format__


class Rounded(Tracked):
    """A float that is not known exactly.

    A short run of arithmetic on such floats is replayed exactly if it enters a problem, so a and 1 - a add up to 1.
    """

    __slots__ = ("is_numpy", "recipe", "size")
    recipe: tuple[Operation, list[Any]] | None
    size: int

    def __new__(cls, value: float, recipe: tuple[Operation, list[Any]] | None = None, size: int = 1) -> Rounded:
        self = super().__new__(cls, value)
        self.recipe, self.size, self.is_numpy = recipe, size, False
        return self

    def __exact__(self) -> Number:
        if self.recipe is None:
            return note_rounded(float(self), exact(float(self)))
        operation, operands = self.recipe
        return operation(*map(exact, operands))

    def __round__(self, digits: Any = None) -> Any:
        return round(float_type(self)(float(self)), digits)


def is_scalar(value: Any) -> bool:
    return isinstance(value, (float, int, numbers.Real, fmpq, Real))


_whole = functools.lru_cache(maxsize=1024)(Exact)  # scripts use the same few integers again and again


def tracked(value: Any) -> Any:
    """A real number as `Exact` or `Rounded`. Infinities and NaN stay plain floats."""
    if isinstance(value, Tracked):
        return value
    if type(value) is int:
        return _whole(value)
    if isinstance(value, (int, numbers.Rational, fmpq, Real)):
        return Exact(value)
    if not math.isfinite(nearest := float(value)):
        return nearest
    return Exact(nearest) if is_short(nearest) else Rounded(nearest)


_FIELD = {operator.add, operator.sub, operator.mul, operator.truediv}
TRACKED = frozenset({Exact, Rounded, SymbolicFloat})


def is_numpy(number: Any) -> bool:
    return number.is_numpy if type(number) in TRACKED else hasattr(number, "dtype")


def float_type(number: Any) -> Any:
    """The type that the number has in plain Python."""
    return sys.modules["numpy"].float64 if is_numpy(number) else float


def as_numpy(number: Any, is_numpy: bool = True) -> Any:
    """The real number, tracked, as one of NumPy's floats or else as one of Python's."""
    number = number if type(number) in TRACKED else tracked(number)
    if (kind := type(number)) is float:
        return sys.modules["numpy"].float64(number) if is_numpy else number
    if number.is_numpy == is_numpy:
        return number
    copy = object.__new__(kind) if kind is SymbolicFloat else float.__new__(kind, number)
    for name in kind.__slots__:
        setattr(copy, name, getattr(number, name))
    copy.is_numpy = is_numpy
    return copy


def arithmetic(operation: Operation, a: Any, b: Any) -> Any:
    """One of Python's operators on real numbers, with NumPy's rules if either is NumPy's."""
    gives_numpy = is_numpy(a) or is_numpy(b)
    x, y = _whole(a) if type(a) is int else a, _whole(b) if type(b) is int else b
    are_rational = type(x) is type(y) is Exact and type(x.number) is type(y.number) is fmpq
    if are_rational and operation in _FIELD and y.number and y.in_floats:  # the usual case, which cannot fail
        number = operation(x.number, y.number)
        if number.height_bits() <= MOST_BITS:
            usual = Exact(number)
            usual.in_floats, usual.is_numpy = operation(x.in_floats, y.in_floats), gives_numpy
            return usual
    # NumPy answers with inf or NaN where Python raises an error or leaves the real numbers.
    result = compute(
        ARITHMETIC[operation], operation, a, b, kind=sys.modules["numpy"].float64 if gives_numpy else float
    )
    return as_numpy(result) if gives_numpy else result


def compute(exactly: Operation, in_floats: Operation, *operands: Any, kind: Any = float) -> Any:
    """An operation on real numbers: exact where they are and the result stays small, else as on floats."""
    values = [x if type(x) is Exact else tracked(x) for x in operands]
    kinds = set(map(type, values))
    if float in kinds:
        return tracked(in_floats(*(kind(_beside_infinity(x, in_floats)) for x in values)))
    if SymbolicFloat in kinds:
        is_from_rounded = any(type(x) is Rounded or x.is_from_rounded for x in values)
        try:
            return Exact(exactly(*map(exact, values)), is_from_rounded)
        except (InputError, ArithmeticError) as error:
            raise refused(error) from None
    if Rounded not in kinds:
        try:
            number = exactly(*[x.number for x in values])
            if _is_small(number) or not all(_is_small(x.number) for x in values):  # a long operand was given so
                return _beside_floats(Exact(bounded(number)), in_floats, values)
        except (InputError, ArithmeticError):
            pass  # floats raise the error that the script expects, or carry on
    result = in_floats(*[kind(float(x)) for x in values])
    if not (isinstance(result, float) and math.isfinite(result)):
        return result
    size = sum([x.size if type(x) is Rounded else 1 for x in values])
    is_rational = in_floats in ARITHMETIC and (in_floats is not operator.pow or operands[1] in range(-8, 9))
    if Rounded in kinds and is_rational and size <= MOST_REPLAYED:
        return Rounded(result, (exactly, values), size)
    return Rounded(result)


def _beside_floats(result: Exact, operation: Operation, operands: list[Exact]) -> Exact:
    """The new result, once it knows what floats would have given."""
    try:
        result.in_floats = float(operation(*[x.in_floats for x in operands]))
    except (ArithmeticError, ValueError, TypeError):
        return result  # floats would have overflowed, or left the real numbers
    if operation in (operator.floordiv, operator.mod):
        a, b = operands
        if a.in_floats // b.in_floats != to_float(_floor(a.number / b.number)):
            note_rounded(result.in_floats, result.number)
    return result


def _beside_infinity(x: Any, operation: Operation) -> float:
    """In a sum, a product or a quotient with an infinity, only the sign of a symbolic number matters."""
    return float(int(x > 0) - int(x < 0) if operation in _FIELD and type(x) is SymbolicFloat else x)


def _is_small(x: Number) -> bool:
    if not isinstance(x, Real):
        return bool(x.height_bits() <= MOST_BITS)
    return x.atoms[0].depth <= MOST_DEPTH and all(map(_is_small, (*x.num.coeffs(), *x.den.coeffs())))
