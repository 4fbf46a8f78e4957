"""The numbers of the second checker: exact in Q(sqrt(10)), and rounded to 600 digits outside it."""

import re
from fractions import Fraction
from functools import cache, total_ordering
from math import isqrt

import mpmath

DIGITS = 600
NEGLIGIBLE = Fraction(1, 10**400)
mp = mpmath.MPContext()
mp.dps = DIGITS


class Invalid(Exception):
    pass


def need(holds):
    if not holds:
        raise Invalid


def _arithmetic(operation):
    return lambda x, y: operation(x, Q(y)) if isinstance(y, (Q, int, Fraction)) else NotImplemented


@total_ordering
class Q:
    """a + b sqrt(10). A number that is not `exact` equals those that are negligibly far from it."""

    def __init__(self, a, b=0, exact=True):
        self.a, self.b, self.exact = (a.a, a.b, a.exact) if isinstance(a, Q) else (Fraction(a), Fraction(b), exact)
        if not self.exact and (self.b or self.a.denominator > 10**DIGITS):
            self.a, self.b = _rounded(self.real()).a, Fraction(0)

    def real(self):
        a, b = (mp.mpf(part.numerator) / part.denominator for part in (self.a, self.b))
        return a + b * mp.sqrt(10) if b else a

    @_arithmetic
    def __add__(self, y):
        return Q(self.a + y.a, self.b + y.b, self.exact and y.exact)

    @_arithmetic
    def __mul__(self, y):
        return Q(self.a * y.a + 10 * self.b * y.b, self.a * y.b + self.b * y.a, self.exact and y.exact)

    __radd__, __rmul__ = __add__, __mul__

    def __pos__(self):
        return self

    def __neg__(self):
        return self * -1

    def __abs__(self):
        return max(self, -self)

    def __sub__(self, y):
        return self + -y

    def __rsub__(self, y):
        return -self + y

    def __rtruediv__(self, y):
        need(self != 0)
        norm = self.a**2 - 10 * self.b**2
        return Q(self.a / norm, -self.b / norm, self.exact) * y

    def __truediv__(self, y):
        return self * (1 / Q(y))

    def __pow__(self, y):
        if (y := Q(y)).is_whole():
            result = Q(1)
            for _ in range(abs(int(y.a))):
                result *= self
            return result if y >= 0 else 1 / result
        need(self > 0 or (self == 0 and y > 0))
        if self == 0:
            return Q(0)
        for square, unit in ((self, Q(1)), (self / 10, Q(0, 1))) if (2 * y).is_whole() else ():
            root = Fraction(isqrt(abs(square.a.numerator)), isqrt(square.a.denominator))
            if square.exact and square == root**2:
                return (root * unit) ** (2 * y)
        return _rounded(self.real() ** y.real())

    def is_whole(self):
        return self.exact and not self.b and self.a.denominator == 1

    def __eq__(self, y):
        if not isinstance(y, (Q, int, Fraction)):
            return False
        y = Q(y)
        return (self.a, self.b) == (y.a, y.b) if self.exact and y.exact else abs((self - y).a) < NEGLIGIBLE

    def __lt__(self, y):
        gap = self - y
        return gap != 0 and (gap.a if gap.a**2 > 10 * gap.b**2 else gap.b) < 0

    def __repr__(self):
        return mp.nstr(self.real(), 20)


def _rounded(x):
    return Q(Fraction(int(mp.nint(x * 10**DIGITS)), 10**DIGITS), exact=False)


def _log(x):
    need(x > 0)
    return _rounded(mp.log(x.real()))


def _rootof(rank, *coefficients):
    roots = mp.polyroots([c.real() for c in coefficients], maxsteps=2000, extraprec=mp.prec)
    return _rounded(sorted(root.real for root in roots if abs(root.imag) < mp.mpf(10) ** -300)[int(rank.a)])


PI = _rounded(mp.pi)
FUNCTIONS = {
    "sqrt": lambda x: x ** Fraction(1, 2),
    "log": _log,
    **{word: lambda x, word=word: _rounded(getattr(mp, word)(x.real())) for word in ("exp", "cos", "sin")},
}


@cache
def _as_python(text):
    def token(found):
        return f"Q('{found[0]}')" if found[1] else f"names['{found[0]}']"

    source = re.sub(r"(\.?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?)|\w+", token, text).replace("^", "**")
    return compile(source.strip(), "a number", "eval")


def number(text, names=()):
    """The value of a number that is known to be well formed."""
    if isinstance(text, Q):
        return text
    return eval(_as_python(text), {"Q": Q, "names": {**FUNCTIONS, "rootof": _rootof, "pi": PI, **dict(names)}})
