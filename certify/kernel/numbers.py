"""Exact real numbers, with sound tests for zero and for sign.

A number is a rational, `fmpq`, or is `Symbolic`: irrational, or a function of parameters. This module knows the first
kind, and hands the second to reals.py, which a file of rationals never loads.
"""

import re
from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

from flint import arb, fmpq, fmpz

from . import limits
from .errors import InputError

ZERO, ONE = fmpq(0), fmpq(1)
BASE_PRECISION = 256
FUNCTIONS = ("sqrt", "exp", "log", "cos", "sin")
RESERVED = {*FUNCTIONS, "rootof", "pi", "inf"}  # the words of formulas
_FRACTION = re.compile(r"(-?[0-9]{1,9999})(?:/([1-9][0-9]{0,9999}))?")


class NotRational:
    """The base of `reals.Real`, by which the core knows such a number without loading that module."""

    __slots__ = ()


if TYPE_CHECKING:  # mypy is told the one subclass, with its methods
    from .reals import Real

    Symbolic = Real
else:
    Symbolic = NotRational
Number: TypeAlias = fmpq | Symbolic


def fraction(text: str) -> fmpq | None:
    """The value of an integer or a quotient of two. Any other number is a formula, for parser.py."""
    if not (found := _FRACTION.fullmatch(text)):
        return None
    limits.spend(20 + len(text))
    return fmpq(fmpz(found[1]), fmpz(found[2] or 1))


def is_zero(x: Number) -> bool:
    """True only if x is proved to vanish (at every value of the parameters)."""
    return x.is_zero() if isinstance(x, Symbolic) else bool(x == 0)


def sign(x: Number) -> int | None:
    """-1, 0 or 1 where that is proved, else None."""
    return x.sign() if isinstance(x, Symbolic) else int(x > 0) - int(x < 0)


def is_positive(x: Number) -> bool:
    return sign(x) == 1


def is_nonnegative(x: Number) -> bool:
    return x.is_nonnegative() if isinstance(x, Symbolic) else bool(x >= 0)


def is_parametric(x: Number) -> bool:
    return isinstance(x, Symbolic) and x.scope is not None


def inverse(x: Number) -> Number:
    if isinstance(x, Symbolic):
        return x.inverse()
    if x == 0:
        raise InputError("division by zero")
    return ONE / x


def integer_power(x: Number, exponent: int) -> Number:
    limits.at_most(abs(exponent), limits.EXPONENT, "an exponent")
    base, result = x if exponent >= 0 else inverse(x), ONE
    for bit in f"{abs(exponent):b}":
        result = bounded(result * result * (base if bit == "1" else 1))
    return result


def bounded(x: Number) -> Number:
    """x, once its size is charged to the budget."""
    if not isinstance(x, Symbolic):
        bits = x.height_bits()
        if bits > 512:
            limits.at_most(bits, limits.NUMBER_BITS, "the number of bits in a number")
            limits.spend((bits >> 7) * (bits >> 11) + (bits >> 4) * (bits.bit_length() - 9))
    return x


def total(terms: Iterable[Number]) -> Number:
    return reduce(lambda a, b: bounded(a + b), terms, ZERO)


def ball(x: Number) -> arb:
    """An enclosure of x. Call it inside `working_precision`."""
    return x.ball() if isinstance(x, Symbolic) else arb(x)


def precisions(most: int = limits.PRECISION) -> Iterable[int]:
    return [BASE_PRECISION << k for k in range(most.bit_length()) if BASE_PRECISION << k <= most]
