"""Irrational numbers, and functions of parameters.

A `Real` is a quotient of rational polynomials in atoms such as sqrt(2), pi or a parameter. Signs come from Arb balls.
Zero is proved by eliminating atoms, highest first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from hashlib import sha256
from itertools import product
from math import lcm, prod
from typing import Any, Protocol

from flint import arb, ctx, fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from . import limits
from .errors import InputError, TooLarge, Undecided
from .numbers import (
    BASE_PRECISION,
    ZERO,
    NotRational,
    Number,
    ball,
    bounded,
    integer_power,
    inverse,
    is_nonnegative,
    is_parametric,
    is_zero,
    precisions,
    sign,
)
from .precision import working_precision

FIELD_DEGREE = 32  # number fields up to this degree keep a normal form
_LARGEST = arb((1, limits.NUMBER_BITS))  # 2 to that power
_COMMON_DENOMINATOR = lcm(*range(1, 41)) * 10**6


class Scope(Protocol):
    """The values that parameters may take."""

    def sign(self, x: Real) -> tuple[int, bool] | None:
        """(s, strict) if s x >= 0, or s x > 0 when strict, is proved at all those values."""


class Atom:
    """A generator: `kind` applied to `args`. An algebraic one is a root of the monic polynomial `relation`."""

    def __init__(
        self,
        kind: str,
        args: Sequence[Number],
        enclosure: Callable[..., arb] | None,
        relation: Sequence[Number] = (),
        scope: Scope | None = None,
    ) -> None:
        self.kind, self.args, self.enclosure, self.degree = kind, tuple(args), enclosure, len(relation)
        self.parameter = kind.removeprefix("parameter ") if scope else None  # its name, if it is one
        self.parents = _union(atoms_of(arg) for arg in args)
        self.scope: Scope | None = scope or next((atom.scope for atom in self.parents if atom.scope), None)
        lowest = 10**6 if scope else int(kind != "rootof")
        self.depth: int = max([lowest, *(atom.depth + 1 for atom in self.parents)])
        limits.at_most(self.depth % 10**6, limits.DEPTH, "the depth of a number")  # so parameters stay highest
        spelt = [(str(x.num), str(x.den), [a.key for a in x.atoms]) if isinstance(x, Real) else str(x) for x in args]
        self.key: str = f"{self.depth:08}{kind}:{sha256(repr(spelt).encode()).hexdigest()}"
        self.ring: tuple[Atom, ...] = (self, *self.parents) if relation else (self,)
        self.generator = _context(len(self.ring)).gen(0)
        self.relation = self.generator**self.degree
        for power, coefficient in enumerate(relation):
            self.relation += _lift(coefficient, self.ring)[0] * self.generator**power
        self.precision, self.ball = 0, arb()

    def value(self) -> Real:
        return Real(self.ring, self.generator, self.generator**0)


class Real(NotRational):
    """num / den in `atoms` (highest first), where den is nowhere zero. Comparisons are proved or raise `Undecided`."""

    __slots__ = ("atoms", "den", "enclosed", "num", "reciprocal", "scope")

    def __init__(self, atoms: tuple[Atom, ...], num: fmpq_mpoly, den: fmpq_mpoly) -> None:
        self.atoms, self.num, self.den = atoms, num, den
        self.scope: Scope | None = atoms[0].scope
        self.enclosed: tuple[int, arb] | None = None  # the latest ball, after its precision
        self.reciprocal: Number | None = None

    def __add__(self, other: Any) -> Any:
        return _operate(_sum, self, other)

    def __mul__(self, other: Any) -> Any:
        return _operate(_product, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Real:
        return Real(self.atoms, -self.num, self.den)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * inverse(other) if isinstance(other, _OPERANDS) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return inverse(self) * other

    def __pow__(self, exponent: int) -> Number:
        return integer_power(self, exponent)

    def __abs__(self) -> Real:
        return -self if not is_nonnegative(self) and self <= 0 else self

    def __eq__(self, other: object) -> Any:
        return _decided(sign(self - other), self) == 0 if isinstance(other, _OPERANDS) else NotImplemented

    def __ge__(self, other: Any) -> bool:
        gap = self - other
        return is_nonnegative(gap) or _decided(sign(gap), gap) > 0

    def __le__(self, other: Any) -> bool:
        return bool(-self >= -other)

    def __gt__(self, other: Any) -> bool:
        return not self <= other

    def __lt__(self, other: Any) -> bool:
        return not self >= other

    def __bool__(self) -> bool:
        return bool(self != 0)

    def is_zero(self) -> bool:
        return _vanishes(self)

    def sign(self) -> int | None:
        if self.scope:
            found = (0, True) if self.is_zero() else self.scope.sign(self)
            return found[0] if found and found[1] else None
        if clear := _ball_sign(self, BASE_PRECISION):
            return clear
        return 0 if self.is_zero() else _ball_sign(self, limits.PRECISION) or None

    def is_nonnegative(self) -> bool:
        if self.scope:
            return self.is_zero() or self.scope.sign(self) in ((1, True), (1, False))
        return self.sign() in (0, 1)

    def inverse(self) -> Number:
        if self.reciprocal is None or self.scope:  # a range is asked each time whether a divisor is zero
            self.reciprocal = self._inverse()
        return self.reciprocal

    def _inverse(self) -> Number:
        if _decided(self.sign(), self) == 0:
            raise InputError("division by zero")
        atoms, one = self.atoms, self.den**0
        if is_algebraic(atoms):
            # Solve x y = 1 on the field's monomials. That fails only if the atoms depend on each other.
            basis = list(product(*(range(atom.degree) for atom in atoms)))
            ring = self.num.context()
            images = [_reduce(atoms, self.num * ring.from_dict({monomial: 1})).to_dict() for monomial in basis]
            matrix = fmpq_mat([[image.get(monomial, 0) for image in images] for monomial in basis])
            limits.spend(len(basis) ** 3 * _weight(matrix.entries()) ** 2)
            if matrix.rank() == len(basis):
                solution = matrix.solve(fmpq_mat(len(basis), 1, [1] + [0] * (len(basis) - 1)))
                return _normal(atoms, ring.from_dict(dict(zip(basis, solution.entries()))) * self.den, one)
        return _normal(atoms, self.den, self.num)

    def as_constant(self) -> Number:
        """The same value, in the shape that suits a name which a file defines."""
        # Kept whole, a long constant cancels against itself in the test for zero.
        return self if self.scope or (is_algebraic(self.atoms) and len(self.num) == 1) else alias(self)

    def ball(self) -> arb:
        bits = ctx.prec
        stale = [atom for atom in self.atoms if atom.precision < bits]
        for atom in stale and lowest_first(stale, skip=lambda atom: atom.precision >= bits):
            if atom.enclosure is None:
                raise Undecided("a parameter has no single value")
            limits.spend(bits**2 >> 12)
            value = atom.enclosure(*map(ball, atom.args))
            if abs(value) > _LARGEST or 0 < abs(value) * _LARGEST < 1:
                raise TooLarge(f"the size of a number is past the limit of 2^{limits.NUMBER_BITS} either way")
            atom.ball, atom.precision = value, bits
        limits.spend((len(self.num) + len(self.den)) * (20 + len(self.atoms) * (2 + (bits**2 >> 20))))
        if self.enclosed is None or self.enclosed[0] != bits:
            value = _evaluated(self.num, self.atoms)
            self.enclosed = bits, value if self.den.is_one() else value / _evaluated(self.den, self.atoms)
        return self.enclosed[1]


_OPERANDS = (fmpq, Real, int)


def _evaluated(poly: fmpq_mpoly, atoms: Sequence[Atom]) -> arb:
    total = arb()
    for powers, coefficient in zip(poly.monoms(), poly.coeffs()):
        term = arb(coefficient)
        for atom, power in zip(atoms, powers):
            if power:
                term *= atom.ball if power == 1 else atom.ball**power
        total += term
    return total


def lowest_first(atoms: Iterable[Atom], skip: Callable[[Atom], bool]) -> list[Atom]:
    """These atoms, each after those that it is built on. Roots can be nested more deeply than Python recurses."""
    found: dict[int, Atom] = {}
    pending = list(atoms)
    while pending:
        if not skip(atom := pending.pop()) and id(atom) not in found:
            found[id(atom)] = atom
            pending += atom.parents
    return sorted(found.values(), key=lambda atom: atom.key)


def _vanishes(x: Number) -> bool:
    pending, terms = [x], 0
    while pending:
        x = pending.pop()
        if not isinstance(x, Real):
            if x != 0:
                return False
            continue
        # Each elimination can square the number of terms, so give up before one that is too large.
        terms += len(x.num) * (1 if x.scope else 1 + len(x.num) // 32)
        if terms > limits.ZERO_TERMS or (not x.scope and _ball_sign(x, 2 * BASE_PRECISION)):
            return False
        top, parts = x.atoms[0], coefficients(x.atoms, x.num)
        if top.kind == "alias":
            pending.append(_horner(parts, top.args[0]))
        elif top.degree == len(parts) == 2 and not x.scope and _ball_sign(parts[1], 2 * BASE_PRECISION):
            # a + b r is zero when a - b r is not, and their product is.
            conjugate = _sum(parts[0], _product(-parts[1], top.value()))
            if not _ball_sign(conjugate, 2 * BASE_PRECISION):
                return False
            pending.append(_product(_normal(x.atoms, x.num, x.den**0), conjugate))
        else:
            pending += parts
    return True


def atoms_of(x: Number) -> tuple[Atom, ...]:
    return x.atoms if isinstance(x, Real) else ()


def is_algebraic(atoms: Sequence[Atom]) -> bool:
    """Whether the atoms span a number field that is small enough for a normal form."""
    return 0 < prod(atom.degree for atom in atoms) <= FIELD_DEGREE


def coefficients(atoms: tuple[Atom, ...], poly: fmpq_mpoly) -> list[Number]:
    """The coefficients of a polynomial in its highest atom, constant first."""
    parts, top = [], poly.context().gen(0)
    while not poly.is_zero():
        poly, rest = divmod(poly, top)
        parts.append(polynomial(atoms, rest))
    return parts


def polynomial(atoms: tuple[Atom, ...], poly: fmpq_mpoly) -> Number:
    return _normal(atoms, poly, poly.context().constant(1))


def alias(x: Real) -> Real:
    """x, which has no parameter, as a single atom, so that numbers built on it stay short."""
    short = x.atoms[0].kind == "alias" and x.den.is_one() and len(x.num) == x.num.total_degree() == 1
    return x if short else Atom("alias", [x], lambda value: value).value()


def _decided(answer: int | None, x: Number) -> int:
    if answer is None:
        where = " on the whole range" if is_parametric(x) else ""
        raise Undecided(f"the sign of a divisor, a radicand or a comparison could not be decided{where}")
    return answer


def _ball_sign(x: Number, most: int) -> int:
    for precision in precisions(most):
        with working_precision(precision):
            value = ball(x)
        if value > 0 or value < 0:
            return 1 if value > 0 else -1
    return 0


def _operate(operation: Callable[[Number, Number], Number], a: Real, b: Any) -> Any:
    if not isinstance(b, _OPERANDS):
        return NotImplemented
    if not isinstance(b, Real):
        if b == (0 if operation is _sum else 1):
            return a
        scaled = a.num + a.den * b if operation is _sum else a.num * b
        return ZERO if scaled.is_zero() else _limited(Real(a.atoms, scaled, a.den))
    atoms = _union([a.atoms, b.atoms])
    if atoms[0].scope or is_algebraic(atoms):
        return operation(a, b)
    small = len(atoms) <= 4 and (len(a.num) + len(a.den)) * (len(b.num) + len(b.den)) <= 48
    return _rational_if_proved(operation(a, b) if small else operation(alias(a), alias(b)))


def _rational_if_proved(x: Number) -> Number:
    # Left in disguise, a rational would double the cost of every later proof of zero.
    if not isinstance(x, Real):
        return x
    for precision in precisions(limits.PRECISION // 4):
        with working_precision(precision):
            scaled = ball(x) * _COMMON_DENOMINATOR
            if scaled.rad() * 2**64 < 1:
                guess = scaled.unique_fmpz()
                found = guess is not None and is_zero(_sum(x, fmpq(-guess, _COMMON_DENOMINATOR)))
                return fmpq(guess, _COMMON_DENOMINATOR) if found else x
    return x


def _sum(a: Number, b: Number) -> Number:
    atoms = _union([atoms_of(a), atoms_of(b)])
    (p, q), (r, s) = _lift(a, atoms), _lift(b, atoms)
    return _normal(atoms, p + r, q) if q == s else _normal(atoms, times(p, s) + times(r, q), times(q, s))


def _product(a: Number, b: Number) -> Number:
    atoms = _union([atoms_of(a), atoms_of(b)])
    (p, q), (r, s) = _lift(a, atoms), _lift(b, atoms)
    return _normal(atoms, times(p, r), times(q, s))


def times(p: fmpq_mpoly, q: fmpq_mpoly) -> fmpq_mpoly:
    limits.at_most(len(p) * len(q), 100 * limits.TERMS, "the number of terms in a product")
    size = len(p) * len(q)
    limits.spend(size if size < 100 else size * _weight(p.coeffs()) * _weight(q.coeffs()))
    return p * q


def _horner(parts: Sequence[Number], at: Number) -> Number:
    return reduce(lambda value, part: _sum(_product(value, at), part), reversed(parts))


@cache
def _context(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("t", size), "lex")


def _union(groups: Iterable[Sequence[Atom]]) -> tuple[Atom, ...]:
    by_key = {atom.key: atom for group in groups for atom in group}
    return tuple(by_key[key] for key in sorted(by_key, reverse=True))


def _move(poly: fmpq_mpoly, source: Sequence[Atom], target: Sequence[Atom]) -> fmpq_mpoly:
    if len(source) == len(target):
        return poly
    place = {atom.key: k for k, atom in enumerate(target)}
    mapping = {k: place[atom.key] for k, atom in enumerate(source) if atom.key in place}
    return poly.project_to_context(_context(len(target)), mapping)


def _lift(x: Number, atoms: Sequence[Atom]) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    if isinstance(x, Real):
        return _move(x.num, x.atoms, atoms), _move(x.den, x.atoms, atoms)
    ring = _context(len(atoms))
    return ring.constant(x), ring.constant(1)


def _reduce(atoms: Sequence[Atom], poly: fmpq_mpoly) -> fmpq_mpoly:
    for k, atom in enumerate(atoms):
        while atom.degree and (rounds := poly.degrees()[k] // atom.degree) > 0:
            relation = _move(atom.relation, atom.ring, atoms)
            if len(poly) * len(relation) ** min(rounds, 20) <= 10 * limits.TERMS:
                poly %= relation
            else:  # one round at a time, within the limits
                poly -= times(poly // poly.context().gen(k) ** atom.degree, relation)
    return poly


def _normal(atoms: tuple[Atom, ...], num: fmpq_mpoly, den: fmpq_mpoly) -> Number:
    num = _reduce(atoms, num)
    if num.is_zero():
        return ZERO
    if not den.is_one():
        den = _reduce(atoms, den)
        # Cancelling can fill a sparse polynomial, as in (x^n - 1)/(x - 1). No test needs lowest terms.
        filled = int(prod(1 + max(j, k) for j, k in zip(num.degrees(), den.degrees()) if j and k))
        common = num.gcd(den) if filled <= 50 * limits.TERMS else den**0
        limits.spend(min(filled, 50 * limits.TERMS) >> 6)
        common *= (den / common).leading_coefficient()
        num, den = num / common, den / common
    used = _union(atom.ring for atom, j, k in zip(atoms, num.degrees(), den.degrees()) if j or k)
    if not used:
        return bounded(num.leading_coefficient())
    return _limited(Real(used, _move(num, atoms, used), _move(den, atoms, used)))


def _weight(rationals: Iterable[fmpq]) -> int:
    bits = max(map(fmpq.height_bits, rationals))
    limits.at_most(bits, limits.NUMBER_BITS, "the number of bits in a number")
    return int(1 + (bits >> 9))


def _limited(x: Real) -> Real:
    limits.at_most(max(x.num.total_degree(), x.den.total_degree()), limits.EXPONENT, "the degree of a number")
    limits.at_most(len(x.atoms), limits.ATOMS, "the number of parameters and roots in a number")
    limits.spend(150 + (len(x.num) + len(x.den)) * (len(x.atoms) + _weight(x.num.coeffs() + x.den.coeffs()) ** 2))
    return x
