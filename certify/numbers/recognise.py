"""Guesses of exact numbers from approximations. A guess means nothing until the kernel accepts a proof that uses it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from flint import arb, fmpq, fmpq_poly, fmpz, fmpz_mat

from ..kernel import constants
from ..kernel.numbers import ONE, ZERO, Number
from ..kernel.reals import FIELD_DEGREE, Real, atoms_of, is_algebraic
from .convert import enclosure, rational

CLEAR = 10  # bits by which a relation must be shorter than chance would have it
_HIGHEST_DEGREE = 16  # of a number's polynomial over the rationals; over a larger field only square roots are tried
_FRACTION_DIGITS = 7  # past this many, a fraction is no easier to read than a decimal
Choice = TypeVar("Choice")
Found = TypeVar("Found")


class NotFound(Exception):
    """An honest failure of one step of the search, with its reason. More digits, or another way, may succeed."""


def first_found(attempt: Callable[[Choice], Found], choices: Iterable[Choice], if_none: str) -> Found:
    """The first attempt that succeeds. If none does, the last one's reason is raised."""
    reason = if_none
    for choice in choices:
        try:
            return attempt(choice)
        except NotFound as failure:
            reason = str(failure)
    raise NotFound(reason)


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The fraction with the smallest denominator between the two."""
    if low <= 0 <= high:
        return ZERO
    if high < 0:
        return -simplest(-high, -low)
    p, q, r, s = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while (whole := low.ceil()) > high:
        whole -= 1
        p, q, r, s = p * whole + r, q * whole + s, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return fmpq(p * whole + r, q * whole + s)


def log2(x: fmpq) -> float:
    return math.log2(abs(int(x.p))) - math.log2(int(x.q))


def short_relations(values: Sequence[fmpq], scale: fmpq) -> list[list[fmpz]]:
    """Integers that nearly cancel the values, by lattice reduction. Each row ends with what is left, times `scale`."""
    rows = [[int(i == k) for i in range(len(values))] + [(x * scale).round()] for k, x in enumerate(values)]
    return list(fmpz_mat(rows).lll().tolist())


class Field:
    """A real number field, by a basis over the rationals. It grows when a number turns out to need that."""

    def __init__(self, numbers: Iterable[Number]) -> None:
        self.basis: list[Number] = [ONE]
        atoms = {atom.key: atom for x in numbers for atom in atoms_of(x)}
        self.holds_data = all(atom.degree for atom in atoms.values())
        for _, atom in sorted(atoms.items()) if self.holds_data else ():
            if len(self.basis) * atom.degree > FIELD_DEGREE:
                self.basis, self.holds_data = [ONE], False
                break
            if len(self.basis) == 1 or self.find(rational(enclosure(atom.value(), 2000)), fmpq(1, 2**1900)) is None:
                self._adjoin(atom.value(), atom.degree)

    def _adjoin(self, generator: Number, degree: int) -> None:
        self.basis = [b * generator**k for k in range(degree) for b in self.basis]

    def at_point(self, x: Number) -> Number:
        """The number that the solver saw for x. It differs from x only in a field of functions of parameters."""
        return x

    def fraction(self, x: fmpq, width: fmpq) -> fmpq:
        """A simple fraction within `width` of x."""
        return simplest(x - width, x + width)

    def decimal(self, x: fmpq, power: int) -> fmpq:
        """The multiple of 10^power that is nearest to x."""
        return (x / fmpq(10) ** power).round() * fmpq(10) ** power

    def near(self, x: fmpq, width: fmpq) -> fmpq:
        """A short number within `width` of x: a simple fraction, or else a decimal, as those add up to short sums."""
        power = math.floor(log2(width) / math.log2(10)) if width else None
        if power is None or fmpq(10) ** (power + _FRACTION_DIGITS) > abs(x):
            return self.fraction(x, width)
        return self.decimal(x, power)

    def obvious(self, x: fmpq, error: fmpq, unit: Any = None) -> Number | None:
        """x as a fraction with a small denominator, if chance would hardly have put one so near."""
        guess = self.fraction(x, error)
        is_rare = error * guess.q * max(guess.q, abs(guess.p)) * 10**4 < max(abs(x), 1)
        return guess if is_rare and guess.q < 100 else None

    def find(self, x: fmpq, error: fmpq) -> Number | None:
        guess = self.fraction(x, error)
        if guess == 0 or 2 * error * guess.q**2 * 2 ** (CLEAR // 2) < 1 and len(self.basis) == 1:
            return guess
        if 2 * error * guess.q**2 * 2**CLEAR < 1:
            return guess
        relation = self._relation(x, error, 1) if len(self.basis) > 1 else None
        return relation and -relation[0] / relation[1]

    def find_or_extend(self, x: fmpq, error: fmpq, unit: Any = None) -> Number | None:
        """`unit` names two quantities whose ratio x is measured in. Only a field of functions has a use for that."""
        if (known := self.find(x, error)) is not None:
            return known
        highest = _HIGHEST_DEGREE if len(self.basis) == 1 else min(2, FIELD_DEGREE // len(self.basis))
        for degree in range(2, highest + 1):
            if (relation := self._relation(x, error, degree)) and (found := _root_near(relation, x, error)):
                self._adjoin(found[1], degree)
                return found[0]
        return None

    def _relation(self, x: fmpq, error: fmpq, degree: int) -> list[Number] | None:
        """Elements a of the field with sum a[k] x^k = 0."""
        size, bits = len(self.basis), int(log2(abs(x) / error))
        if bits < 2 * CLEAR + 2 * size * (degree + 1):
            return None
        basis = [rational(enclosure(b, bits + 64)) for b in self.basis]
        values = [b * x**k for k in range(degree + 1) for b in basis]
        found = self.integer_relation(values, bits)
        if found is None or not any(found[degree * size :]):
            return None
        return [sum((fmpq(c) * b for c, b in zip(found[k * size :], self.basis)), ZERO) for k in range(degree + 1)]

    def integer_relation(self, values: Sequence[fmpq], bits: int) -> list[Any] | None:
        """Integers that cancel the values to that many bits, and are too short for that to be chance."""
        size = len(self.basis)
        # The field's multiples of a true relation are short too, so chance shows only after them.
        first, by_chance = short_relations(values, 2**bits / max(map(abs, values[size:])))[: size + 1 : size]
        return first[:-1] if max(map(abs, first)) * 2**CLEAR <= max(map(abs, by_chance)) else None


def _root_near(relation: Sequence[Number], x: fmpq, error: fmpq) -> tuple[Number, Number] | None:
    """The polynomial's root at x, and a generator of the field that it needs."""

    def is_close(root: Number) -> bool:
        return bool(abs(rational(enclosure(root, 64 + int(log2(abs(x) / error)))) - x) < error * 2**20)

    if len(relation) == 3:
        c, b, a = relation
        if not enclosure(discriminant := b * b - 4 * a * c) > 0:
            return None
        radical = constants.sqrt(discriminant)
        roots = [root for root in ((radical - b) / (2 * a), (-radical - b) / (2 * a)) if is_close(root)]
        tame = isinstance(radical, Real) and is_algebraic(radical.atoms)
        return (roots[0], radical.atoms[0].value()) if roots and tame else None
    poly = fmpq_poly(list(relation))
    if [k for _, k in poly.factor()[1]] != [1]:
        return None
    rank = sum(z.imag.is_zero() and z.real < arb(x) - abs(arb(x)) * 1e-12 for z, _ in poly.numer().complex_roots())
    root = constants.root_of(rank, list(relation[::-1]))
    return (root, root) if is_close(root) else None
