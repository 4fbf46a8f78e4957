"""Fractions from SymPy, and relations between irrational numbers from mpmath, for the answers of a named solver."""

from collections.abc import Sequence
from typing import Any

import mpmath  # type: ignore[import-untyped,unused-ignore]
import sympy
from flint import fmpq

from .convert import exact, to_sympy
from .recognise import CLEAR, Field

_DOUBLE_BITS = 64  # all that a named solver gives. PSLQ, which is written in Python, is too slow for the long ones.
_PSLQ_STEPS = 1000


class SymPyField(Field):
    def fraction(self, x: fmpq, width: fmpq) -> fmpq:
        if abs(x) <= width:
            return fmpq()
        convergents = sympy.continued_fraction_convergents(sympy.continued_fraction_iterator(to_sympy(x)))
        return next(guess for guess in map(exact, convergents) if abs(guess - x) <= width)

    def decimal(self, x: fmpq, power: int) -> fmpq:
        step = sympy.Integer(10) ** power
        return exact(sympy.floor(to_sympy(x) / step + sympy.S.Half) * step)

    def integer_relation(self, values: Sequence[fmpq], bits: int) -> list[Any] | None:
        # PSLQ takes no value that it cannot tell from zero.
        if bits > _DOUBLE_BITS or min(map(abs, values)) * 2**_DOUBLE_BITS <= max(map(abs, values)):
            return super().integer_relation(values, bits)
        context = mpmath.MPContext()  # its own, since mpmath.mp belongs to the user
        context.prec = 3 * _DOUBLE_BITS
        # Some n integers of about bits / n bits, their signs included, cancel any n values.
        largest, scale = int(2 ** ((bits - CLEAR) / len(values) - 2)), max(map(abs, values))
        scaled = [context.mpf(int((x / scale).p)) / int((x / scale).q) for x in values]
        found: list[Any] | None = context.pslq(scaled, largest * context.mpf(2) ** -bits, largest, _PSLQ_STEPS)
        return found
