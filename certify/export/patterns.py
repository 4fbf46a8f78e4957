"""A formula in k for a list of numbers: a multiple of a sequence's entries, geometric, or a rational function.

A formula is returned only if it gives each of the numbers exactly, and if it has clearly fewer free coefficients than
there are numbers: any n numbers lie on a polynomial with n coefficients, which would explain nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import isclose
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_poly

from ..kernel.errors import Undecided
from ..kernel.numbers import ONE, Number, integer_power, inverse, is_parametric, is_positive, is_zero
from ..kernel.printer import Printer
from ..kernel.text import signed_sum
from ..numbers.convert import to_float
from .numerals import Numerals, bracketed

_MOST_COEFFICIENTS = 7
_LONGEST_RATIO = 80  # bits: the values of a short rational function at small integers are shorter
Sequences = Mapping[str, Mapping[int, Number]]  # the entries of each sequence, by the sequence's symbol
Factor = tuple[str, int]  # a formula in COUNTER, and its exponent
COUNTER = "\0"  # stands for the letter of a sum, until that is chosen


class Written(NamedTuple):
    """A product: its sign, a factor that stands alone, and the rest. A factor 1 is empty."""

    negative: bool
    constant: str
    rest: str

    def whole(self) -> tuple[bool, str]:
        return self.negative, f"{self.constant} {self.rest}".strip()


@dataclass(frozen=True)
class Formula:
    """constant * the product of the factors * base^exponent."""

    constant: Number
    factors: Sequence[Factor] = field(default_factory=list)
    base: Number = ONE
    exponent: str = ""

    def length(self) -> int:
        numbers = Printer()(self.constant).lstrip("-"), Printer()(self.base)
        return sum(len(text) for text in numbers if text != "1") + sum(len(text) + 2 for text, _ in self.factors)

    def written(self, number: Numerals) -> Written:
        constant, above, below = self.constant, list[Factor](), list[Factor]()
        for text, exponent in self.factors:
            (above if exponent > 0 else below).append((text, abs(exponent)))
        if isinstance(constant, fmpq) and (below or (above and constant.q != 1)):
            above, below = [(str(abs(constant.p)), 1), *above], [(str(constant.q), 1), *below]
            constant = ONE if constant > 0 else -ONE
        negative, size = number.signed(constant)
        pieces = [rf"\frac{{{_product(above, True)}}}{{{_product(below, True)}}}" if below else _product(above)]
        if self.exponent:
            base = number.factor(self.base)
            is_plain = base.endswith(")") or not any(mark in base for mark in ("^", " ", "frac", "sqrt"))
            pieces.append(f"{base if is_plain else bracketed(base)}^{{{self.exponent}}}")
        return Written(negative, "" if size == "1" else size, " ".join(piece for piece in pieces if piece != "1"))


def _product(factors: Sequence[Factor], stands_alone: bool = False) -> str:
    factors = [(text, exponent) for text, exponent in factors if text != "1"]
    if stands_alone and len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    bases = ((f"({text})" if " + " in text or " - " in text else text, exponent) for text, exponent in factors)
    return " ".join(base if exponent == 1 else f"{base}^{{{exponent}}}" for base, exponent in bases) or "1"


def shifted(offset: int, stride: int = 1) -> str:
    """An index such as k, k+1 or 2k-1."""
    return f"{stride if stride > 1 else ''}{COUNTER}" + (f"{offset:+}" if offset else "")


def formula_for(values: Sequence[Number], first: int, sequences: Sequences) -> Formula | None:
    """The formula that gives these nonzero values at k = first, first + 1, ..."""
    most = min(len(values) - 2, 2 * len(values) // 3, _MOST_COEFFICIENTS)
    if most < 1:
        return None
    if all(is_zero(x - values[0]) for x in values):
        return Formula(values[0])
    with suppress(Undecided):  # over a range, a divisor may vanish somewhere
        found = next(_multiples(values, first, sequences), None)
        return found or (most > 1 and (_geometric(values, first) or _rational(values, first, most))) or None
    return None


def _are_proportional(values: Sequence[Number], others: Sequence[Number]) -> bool:
    if not any(map(is_parametric, [*values, *others])):  # floats are much cheaper than nested roots
        (x, *xs), (y, *ys) = map(to_float, values[:3]), map(to_float, others[:3])
        if not all(isclose(a * y, b * x) for a, b in zip(xs, ys)):
            return False
    return all(is_zero(x * others[0] - y * values[0]) for x, y in zip(values, others))


def _multiples(values: Sequence[Number], first: int, sequences: Sequences) -> Iterator[Formula]:
    for exponent, offset, (symbol, known) in product((1, 2, -1, -2), (0, 1, -1), sequences.items()):
        indices = range(first + offset, first + offset + len(values))
        if all(k in known and not is_zero(known[k]) for k in indices):
            entries = [integer_power(known[k], exponent) for k in indices]
            if _are_proportional(values, entries):
                yield Formula(values[0] * inverse(entries[0]), [(f"{symbol}_{{{shifted(offset)}}}", exponent)])


def _geometric(values: Sequence[Number], first: int) -> Formula | None:
    if not _are_proportional(values[1:], values[:-1]):
        return None
    ratio, last = values[1] * inverse(values[0]), first + len(values) - 1
    forwards = Formula(values[0], [], ratio, shifted(-first))
    return min(forwards, Formula(values[-1], [], inverse(ratio), f"{last}-{COUNTER}"), key=Formula.length)


def _rational(values: Sequence[Number], first: int, most: int) -> Formula | None:
    """values[0] * p(k) / q(k), with the lowest degrees for which p(k) - ratio q(k) = 0 has a solution."""
    ratios = {}
    for k, x in enumerate(values, first):
        if not isinstance(ratio := x * inverse(values[0]), fmpq) or ratio.height_bits() > _LONGEST_RATIO:
            return None
        ratios[k] = ratio
    for above, below in ((p, count + 1 - p) for count in range(2, most + 1) for p in range(count, 0, -1)):
        rows = [[k**j for j in range(above)] + [-x * k**j for j in range(below)] for k, x in ratios.items()]
        solutions, nullity = fmpq_mat(rows).numer_denom()[0].nullspace()
        if nullity:
            column = [solutions[j, 0] for j in range(above + below)]
            p, q = fmpq_poly(column[:above]), fmpq_poly(column[above:])
            if all(q(k) != 0 and p(k) == x * q(k) for k, x in ratios.items()):
                return _factored(values[0], p.numer(), q.numer(), first)
    return None


def _factored(constant: Number, p: fmpz_poly, q: fmpz_poly, first: int) -> Formula:
    """Each factor is turned so that it is positive at the first k."""
    factors = []
    for poly, side in ((p, 1), (q, -1)):
        content, irreducibles = poly.factor()
        constant *= fmpq(content) ** side
        for factor, exponent in irreducibles:
            turn = 1 if is_positive(fmpq(factor(first))) else -1
            constant *= turn**exponent
            factors.append((_polynomial(turn * factor), side * int(exponent)))
    return Formula(constant, sorted(factors, key=lambda factor: (len(factor[0]), factor[0])))


def _polynomial(poly: fmpz_poly) -> str:
    terms = []
    for degree, c in enumerate(poly.coeffs()):
        power = [(COUNTER, degree)] if degree else []
        terms += [(c < 0, _product([(str(abs(c)), 1), *power]))] if c else []
    return signed_sum(terms if terms[-1][0] and not terms[0][0] else terms[::-1])
