"""Irrational constants: roots, real powers, pi and the elementary functions."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import prod

from flint import arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly

from . import limits
from .errors import InputError, Undecided
from .numbers import ONE, ZERO, Number, integer_power, inverse, is_nonnegative, is_positive, is_zero
from .reals import Atom, Real, alias, is_algebraic, polynomial, times


def sqrt(x: Number) -> Number:
    return root(x, 2)


def root(x: Number, degree: int) -> Number:
    """The nonnegative root of a nonnegative number."""
    limits.at_most(degree, limits.ROOT_DEGREE, "the degree of a root")
    if not is_nonnegative(x):
        raise Undecided("a root is taken of a number that is not known to be nonnegative")
    for prime, multiplicity in fmpz(degree).factor():
        for _ in range(multiplicity):
            x = ZERO if is_zero(x) else _prime_root(x, int(prime))
    return x


def _prime_root(x: Number, degree: int) -> Number:
    """Write x as outside^degree * inside, where inside is a polynomial without such a factor."""
    outside, inside, content = ONE, ONE, x
    if isinstance(x, Real):
        if not x.scope and not (x.den.is_one() and is_algebraic([*x.atoms, *x.atoms[:1]])):
            return _root_atom(alias(x), degree)
        whole = reduce(times, [x.den] * (degree - 1), x.num)
        filled = prod(1 + k for k in whole.degrees()) > 50 * limits.TERMS and len(whole) > 1
        content, factors = (ONE, [(whole, 1)]) if filled else whole.factor_squarefree()
        outside = inverse(polynomial(x.atoms, x.den))
        for factor, multiplicity in factors:
            outside *= polynomial(x.atoms, factor ** (multiplicity // degree))
            inside *= polynomial(x.atoms, factor ** (multiplicity % degree))
    numerator, denominator = content.p, content.q  # type: ignore[union-attr]
    outside, inside = outside / fmpq(denominator), inside if numerator > 0 else -inside
    size = numerator.bit_length() + (denominator - 1).bit_length() * (degree - 1)
    limits.at_most(size, limits.NUMBER_BITS, "the number of bits in a radicand")
    limits.spend(200 + 10 * size)
    integer = abs(numerator) * denominator ** (degree - 1)
    for factor, multiplicity in integer.factor_smooth(10) if size <= 4096 else [(integer, 1)]:
        if factor.root(degree) ** degree == factor:
            factor, multiplicity = factor.root(degree), multiplicity * degree
        outside *= fmpq(factor) ** (multiplicity // degree)
        inside *= fmpq(factor) ** (multiplicity % degree)
    if degree > 2 and not is_nonnegative(inside):
        inside = -inside
    if not is_nonnegative(inside):
        raise Undecided("a root is taken of a number that is not known to be nonnegative")
    return abs(outside) * (ONE if is_zero(inside - 1) else _root_atom(inside, degree))


def _root_atom(radicand: Number, degree: int) -> Number:
    relation = [-radicand, *[ZERO] * (degree - 1)]
    return Atom("root", [radicand, fmpq(degree)], lambda value, _: value.root(degree), relation).value()


def root_of(index: int, descending: Sequence[fmpq]) -> Number:
    """The real root of this rank, from 0, of an irreducible polynomial of degree 3 or more."""
    limits.at_most(len(descending) - 1, limits.ROOT_DEGREE, "the degree of a root")
    poly: fmpz_poly = fmpq_poly(list(descending[::-1])).numer()
    limits.at_most(poly.degree() * poly.height_bits(), limits.POLYNOMIAL_BITS, "the number of bits in a polynomial")
    limits.spend(poly.degree() ** 3 * (100 + poly.height_bits()) // 4)
    if poly.degree() < 3 or [k for _, k in poly.factor()[1]] != [1]:
        raise InputError("rootof needs an irreducible polynomial of degree 3 or more")
    relation = [fmpq(c, poly.leading_coefficient()) for c in poly.coeffs()[:-1]]
    args = [fmpq(index), *map(fmpq, poly.coeffs()[::-1])]
    return Atom("rootof", args, _RealRoot(poly, index).enclosure, relation).value()


class _RealRoot:
    """An interval around a root, kept by Sturm's theorem. Arb's root finder can take hours on roots that are close."""

    def __init__(self, poly: fmpz_poly, index: int) -> None:
        self.chain = [poly, poly.derivative()]
        while self.chain[-1].degree() > 0:
            rest = (-(fmpq_poly(self.chain[-2]) % fmpq_poly(self.chain[-1]))).numer()
            self.chain.append(rest // abs(rest.content()))
        self.high = fmpq(2) ** (poly.height_bits() + 1)
        self.low = -self.high
        self.changes_below = self.changes(self.low) - index
        if index < 0 or self.changes(self.high) >= self.changes_below:
            raise InputError("rootof needs the rank of a real root, counted from 0")

    def changes(self, x: fmpq) -> int:
        """The changes of sign along the chain. They fall by one at each root."""
        size = len(self.chain[0])
        limits.spend(len(self.chain) * size * (2 + (size * x.height_bits() >> 9)))
        signs = [value > 0 for poly in self.chain if (value := poly(x)) != 0]
        return sum(a != b for a, b in pairwise(signs))

    def enclosure(self, *_: arb) -> arb:
        while (width := self.high - self.low) * 2**ctx.prec > abs(self.low):
            cuts = [middle := self.low + width / 2]
            if width < 1 and (slope := self.chain[1](middle)):
                # Newton's step only suggests where to cut.
                grid = fmpq(2) ** (3 * (width.p.bit_length() - width.q.bit_length()) // 2)
                guess = ((middle - self.chain[0](middle) / slope) / grid).floor()
                cuts += [(guess - 1) * grid, (guess + 2) * grid]
            for cut in cuts:
                if self.low < cut < self.high:
                    below = self.changes(cut) >= self.changes_below
                    self.low, self.high = (cut, self.high) if below else (self.low, cut)
        return arb(self.low).union(arb(self.high))


def power(base: Number, exponent: Number) -> Number:
    if not isinstance(exponent, Real) and exponent.q <= limits.ROOT_DEGREE:
        return integer_power(base if exponent.q == 1 else root(base, int(exponent.q)), int(exponent.p))
    return ZERO if is_zero(base) and is_positive(exponent) else exp(exponent * log(base))


def pi() -> Number:
    return Atom("pi", [], arb.pi).value()


def exp(x: Number) -> Number:
    return ONE if is_zero(x) else Atom("exp", [_moderate(x)], arb.exp).value()


def log(x: Number) -> Number:
    if not is_positive(x):
        raise Undecided("a logarithm is taken of a number that is not known to be positive")
    return ZERO if is_zero(x - 1) else Atom("log", [x], arb.log).value()


def cos(x: Number) -> Number:
    turns = x / pi()
    if not isinstance(turns, Real) and turns.q <= 6 and turns.q != 5:
        twelfths = int((turns * 12).p % 24)
        twelfths = min(twelfths, 24 - twelfths)
        size = sqrt(fmpq({0: 4, 2: 3, 3: 2, 4: 1, 6: 0}[min(twelfths, 12 - twelfths)], 4))
        return size if twelfths < 6 else -size
    return Atom("cos", [_moderate(x)], arb.cos).value()


def sin(x: Number) -> Number:
    return cos(x - pi() / 2)


def _moderate(x: Number) -> Number:
    if not (isinstance(x, Real) and x.scope) and not is_positive(limits.EXPONENT**2 - x * x):
        limits.at_most(limits.EXPONENT + 1, limits.EXPONENT, "the argument of exp or cos")
    return x
