"""Decimals that are known to lie on one side of an exact number."""

from flint import fmpq

from .errors import Undecided
from .numbers import Number, Symbolic, precisions
from .precision import working_precision

DIGITS = 7
_ACCURACY = 64  # bits
_PLAIN = range(-5, DIGITS)  # the powers of ten that are written out


def enclosure(x: Number) -> tuple[fmpq, fmpq]:
    """Rationals below and above x. They agree to some twenty digits, unless x is all but zero."""
    if not isinstance(x, Symbolic):
        return x, x
    for bits in precisions():
        with working_precision(bits):
            if (value := x.ball()).rel_accuracy_bits() >= _ACCURACY:
                break
    if not value.is_finite():
        raise Undecided("a number cannot be enclosed")
    middle, radius = value.mid().fmpq(), value.rad().fmpq()
    return middle - radius, middle + radius


def rounded(x: fmpq, up: bool) -> tuple[str, int]:
    """x rounded up or down to `DIGITS` digits, and the power of ten that multiplies those (0 for most sizes)."""
    if x == 0:
        return "0", 0
    power = len(str(abs(x.p))) - len(str(x.q))
    power -= abs(x) < fmpq(10) ** power
    scaled = x * fmpq(10) ** (DIGITS - 1 - power)
    digits = str(abs(scaled.ceil() if up else scaled.floor()))
    power += len(digits) - DIGITS  # 9.99... may become 10
    shift = power if power in _PLAIN else 0
    digits, point = "0" * -shift + digits, max(shift, 0) + 1
    return "-" * (x < 0) + f"{digits[:point]}.{digits[point:]}".rstrip("."), power - shift
