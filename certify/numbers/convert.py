"""Users' numbers as the kernel's, and the kernel's as floats, decimals and SymPy."""

from __future__ import annotations

import math
import numbers
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from traceback import walk_stack
from types import TracebackType
from typing import Any

from flint import arb, fmpq

from ..kernel import constants
from ..kernel.errors import InputError
from ..kernel.numbers import ONE, ZERO, Number, ball, bounded, precisions
from ..kernel.parser import parse
from ..kernel.precision import working_precision
from ..kernel.printer import Printer
from ..kernel.reals import Atom, Real


class Noted(dict[float, Number]):
    """The rounded floats of a run, and what it has done with symbolic numbers."""

    def __init__(self) -> None:
        self.refusal: Exception | None = None  # the first, which the script may have caught
        self.formulas: set[str] = set()  # that were printed in place of digits


noted: ContextVar[Noted | None] = ContextVar("noted", default=None)
_unattended = threading.local()


def exact(value: Any) -> Number:
    """The exact number that `value` stands for. An object can say so itself with `__exact__`."""
    if isinstance(value, (fmpq, Real)):
        return value
    if hasattr(value, "__exact__"):
        return exact(value.__exact__())
    if hasattr(value, "free_symbols"):
        return _from_sympy(value)
    if isinstance(value, numbers.Rational):
        return bounded(fmpq(int(value.numerator), int(value.denominator)))
    if isinstance(value, (str, Decimal)):
        return parse(str(value))
    if isinstance(value, float):
        return _from_float(float(value))
    if isinstance(value, numbers.Real):
        return _from_other_precision(value)
    raise InputError(f"expected a number, found {value!r:.60}")


def is_number(value: Any) -> bool:
    return isinstance(value, (fmpq, Real, numbers.Real, Decimal)) or any(
        hasattr(value, name) for name in ("__exact__", "free_symbols")
    )


def is_infinite(value: Any) -> bool:
    if isinstance(value, (fmpq, Real, numbers.Rational)) or hasattr(value, "__exact__"):
        return False
    return bool(value == math.inf) if hasattr(value, "free_symbols") else str(value) in ("inf", "oo", "Infinity")


@contextmanager
def noting_rounded() -> Iterator[dict[float, Number]]:
    """Collects the floats that were not short decimals, each with the number that it was read as."""
    token = noted.set(found := Noted())
    try:
        yield found
    finally:
        noted.reset(token)


def is_short(value: float) -> bool:
    """Whether the float is a decimal of so few digits that someone typed it."""
    return float(f"{value:.12g}") == value


def _from_other_precision(value: Any) -> Number:
    """A float32 or the like means its own shortest decimal, and counts as rounded unless it equals that."""
    nearest = float(value) if hasattr(value, "_mpf_") else float(str(value))  # mpmath and SymPy print too few digits
    if value != 0 and abs(nearest) in (0, math.inf):  # beyond the range of floats
        return parse(str(value))
    number = _from_float(nearest)
    return number if nearest == float(value) else note_rounded(float(value), number)


def _from_float(value: float) -> Number:
    if not math.isfinite(value):
        raise InputError(f"expected a finite number, found {value}")
    fraction = Fraction(repr(value))
    if is_short(value):
        return exact(fraction)
    simple = Fraction(value).limit_denominator(10**6)
    return note_rounded(value, exact(simple if float(simple) == value else fraction))


def note_rounded(value: float, number: Number) -> Number:
    found = noted.get()
    (vars(_unattended).get("found", {}) if found is None else found)[value] = number
    return number


def refused(error: Exception) -> Exception:
    """The error, after noting it so that the script cannot go on by catching it."""
    if (found := noted.get()) is not None and found.refusal is None:
        found.refusal = error
        for frame, line in walk_stack(sys._getframe()):  # a library may catch it before it reaches the script's line
            error.__traceback__ = TracebackType(error.__traceback__, frame, frame.f_lasti, line)
    return error


def start_noting() -> dict[float, Number]:
    """From now on, collects what is read outside `noting_rounded`. A problem is built before anyone asks for that."""
    _unattended.found = found = dict[float, Number]()
    return found


def _from_sympy(value: Any) -> Number:
    import sympy

    if value.is_Rational:
        return fmpq(int(value.p), int(value.q))
    if value.is_Float:
        return _from_other_precision(value)
    if isinstance(value, sympy.CRootOf):
        return constants.root_of(int(value.index), [exact(c) for c in value.poly.all_coeffs()])
    if value in (sympy.pi, sympy.E, sympy.GoldenRatio):
        return parse({sympy.pi: "pi", sympy.E: "exp(1)", sympy.GoldenRatio: "(1 + sqrt(5))/2"}[value])
    operations: dict[Any, Any] = {
        sympy.Add: lambda *args: sum(args, ZERO),
        sympy.Mul: lambda *args: math.prod(args, start=ONE),
        sympy.Pow: constants.power,
        sympy.exp: constants.exp,
        sympy.log: constants.log,
        sympy.cos: constants.cos,
        sympy.sin: constants.sin,
    }
    if value.func not in operations:
        raise InputError(f"expected a real number, found {value!s:.60}")
    return operations[value.func](*map(exact, value.args))


def enclosure(x: Number, bits: int = 64) -> arb:
    """A ball around x with that relative accuracy, or a tiny one around zero."""
    for precision in precisions():
        with working_precision(precision + bits):
            value = ball(x)
            if value.rel_accuracy_bits() >= bits or (precision >= 1024 and value.rad() < arb(2) ** (-bits - 512)):
                break
    return value


def to_float(x: Number) -> float:
    return float(enclosure(x))


def to_decimal(x: Number, digits: int, up: bool) -> Decimal:
    """x to that many significant digits, rounded up or down."""
    if isinstance(x, Real):
        value = enclosure(x, 4 * digits + 32)
        x = value.mid().fmpq() + (1 if up else -1) * value.rad().fmpq()
    # A setting that is left out would come from the caller's default context.
    context = Context(digits, ROUND_CEILING if up else ROUND_FLOOR, MIN_EMIN, MAX_EMAX, clamp=0, traps=[])
    return context.divide(Decimal(str(x.p)), Decimal(str(x.q)))


class _Inline(Printer):
    def _atom(self, atom: Atom) -> str:
        args = [self(arg) for arg in atom.args]
        if atom.kind == "rootof":
            powers = [*(f"*x^{k}" for k in range(len(args) - 2, 1, -1)), "*x", ""]
            text = " + ".join(c + power for c, power in zip(args[1:], powers) if c != "0")
            return f"CRootOf({text.replace('+ -', '- ')}, {args[0]})"
        text = super()._atom(atom)
        if self.constants:
            text = self.constants.pop()[1]
        return f"({text})" if atom.kind == "alias" else text


def sympy_text(x: Number) -> str:
    """Text that SymPy parses, made without loading it."""
    return _Inline()(x).replace("^", "**")


def to_sympy(x: Number) -> Any:
    import sympy

    values: dict[str, Any] = {}

    def of_atom(atom: Atom) -> Any:
        if atom.key not in values:
            args = [convert(arg) for arg in atom.args]
            if atom.kind == "rootof":
                values[atom.key] = sympy.CRootOf(sympy.Poly(args[1:], sympy.Symbol("x")), args[0])
            elif atom.parameter:
                values[atom.key] = sympy.Symbol(atom.parameter)
            elif atom.kind in ("alias", "pi"):
                values[atom.key] = args[0] if args else sympy.pi
            else:
                values[atom.key] = getattr(sympy, atom.kind)(*args)
        return values[atom.key]

    def convert(y: Number) -> Any:
        if not isinstance(y, Real):
            return sympy.Rational(int(y.p), int(y.q))
        num, den = (
            sympy.Add(*(convert(c) * sympy.Mul(*(of_atom(a) ** k for a, k in zip(y.atoms, ks))) for ks, c in p.terms()))
            for p in (y.num, y.den)
        )
        return num / den

    return convert(x)


def rational(x: Any) -> fmpq:
    return x.mid().fmpq() if isinstance(x, arb) else fmpq(*float(x).as_integer_ratio())
