"""Exact numbers as formulas. A long one gets a name, which is defined once."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from functools import reduce
from math import inf

from flint import fmpq, fmpq_mpoly, fmpz

from ..kernel.numbers import Number, is_nonnegative, is_parametric, is_zero
from ..kernel.reals import Atom, Real, lowest_first, polynomial
from ..kernel.text import signed_sum
from ..numbers.convert import exact, to_decimal, to_float
from .document import Display, Paragraph
from .layout import width
from .symbols import Symbols

_INLINE_BOUND, _INLINE, _INLINE_PARAMETRIC, _UNBROKEN = 32, 66, 130, 220  # widths
_GROUP = 10  # digits
# Every field is given, so that neither the caller's context nor the default one plays a part.
NEAREST = Context(28, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX, capitals=1, clamp=0, flags=[], traps=[])


def bracketed(formula: str, left: str = "(", right: str = ")") -> str:
    gap = " " if len(left) > 1 else ""
    tall = "frac" in formula or r"\sqrt" in formula
    return rf"\bigl{left}{gap}{formula} \bigr{right}" if tall else f"{left}{gap}{formula}{gap}{right}"


def approximately(x: Number, digits: int, up: bool | None) -> str:
    """A decimal, rounded to the nearest unless a direction is given."""
    return decimal_formula(to_decimal(x, digits + (10 if up is None else 0), bool(up)), digits)


def decimal_text(decimal: Decimal, digits: int) -> str:
    with localcontext(NEAREST):
        return f"{decimal:.{digits}g}"


def decimal_formula(decimal: Decimal, digits: int) -> str:
    return re.sub(r"e\+?(.*)", r" \\times 10^{\1}", decimal_text(decimal, digits))


def _ending_decimal(x: Number) -> str | None:
    """x exactly, if it is a decimal that fits on a line, as rounded multipliers are."""
    digits = 3 * _GROUP
    if isinstance(x, fmpq) and (low := to_decimal(x, digits, up=False)) == to_decimal(x, digits, up=True):
        return decimal_formula(low, digits)
    return None


def _integer(n: fmpz) -> str:
    return grouped(str(n))


def grouped(digits: str) -> str:
    """A long integer, with gaps at which a line may break."""
    if len(digits) <= 3 * _GROUP:
        return digits
    return r"\,".join(digits[max(k - _GROUP, 0) : k] for k in reversed(range(len(digits), 0, -_GROUP)))


def _product(factors: Iterable[str]) -> str:
    factors = [factor for factor in factors if factor != "1"]
    return (" " if width(" ".join(factors)) <= _UNBROKEN else r" \cdot ").join(factors) or "1"


def _power(base: str, exponent: int) -> str:
    if exponent == 1:
        return base
    plain = base.endswith(")") or not re.search(r"[\^']|sqrt|frac", base)
    return f"{base if plain else bracketed(base)}^{{{exponent}}}"


class Numerals:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.pending: list[str] = []  # definitions that the reader has not seen yet
        # In a proof: the sign of a number and its size as a product of the program's names, if it is one.
        self.in_names: Callable[[Number], tuple[bool, str] | None] = lambda x: None
        self._atoms: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._recent: deque[tuple[str, Number]] = deque(maxlen=8)

    def __call__(self, x: Number) -> str:
        negative, text, is_sum = self._short(x)
        return "-" * negative + (bracketed(text) if negative and is_sum else text)

    def signed(self, x: Number) -> tuple[bool, str]:
        """Whether x is written with a minus, and the rest, as a factor."""
        negative, text, is_sum = self._short(x)
        return negative, bracketed(text) if is_sum else text

    def factor(self, x: Number) -> str:
        negative, text = self.signed(x)
        return bracketed("-" + text) if negative else text

    def bound(self, x: Number, up: bool, name: str = "") -> str:
        """A bound. If it is long it gets a name, and a decimal that is rounded to the safe side."""
        negative, text, _ = self._spelt(x)
        if text not in self._names and width(text) > (_INLINE if is_parametric(x) else _INLINE_BOUND):
            self._define(
                text,
                self.symbols.fresh(name or (r"\tau" if up else r"\sigma")),
                -x if negative else x,
                12,
                up != negative,
            )
        return self(x).replace(r"\tfrac", r"\frac")

    def weighted(self, terms: Iterable[tuple[Number, str]]) -> str:
        """A sum, which opens with a positive term if it has one. An empty formula stands for 1."""
        parts = []
        for c, formula in terms:
            if not is_zero(c):
                negative, size = self.signed(c)
                parts.append((negative, formula if size == "1" and formula else f"{size} {formula}".strip()))
        return _positive_first(parts)

    def definitions(self, opening: str = "Here") -> Paragraph:
        """Defines the names that were given since the last call."""
        rows, self.pending = self.pending, []
        if not rows:
            return []
        notes = {
            r"\,": "The digits of a long integer are grouped, and run on from line to line.",
            "{root}": r"The $k$th smallest real root of a polynomial $p$ is written $\operatorname{root}_{k}(p)$.",
        }
        return [opening, Display(rows), *(note for mark, note in notes.items() if any(mark in row for row in rows))]

    def _is_long(self, x: Number, text: str) -> bool:
        return width(text) > (_INLINE_PARAMETRIC if is_parametric(x) else _INLINE)

    def _short(self, x: Number) -> tuple[bool, str, bool]:
        if product := self.in_names(x):
            return *product, False
        negative, text, is_sum = self._spelt(x)
        if text not in self._names and not self._is_long(x, text):
            return negative, text, is_sum
        size = -x if negative else x
        return negative, self._names.get(text) or self._multiple(size) or self._named(text, size), False

    def _multiple(self, x: Number) -> str | None:
        """An irrational x as a simple multiple of c or of 1 - c, for a constant c that was named lately."""
        if not isinstance(x, Real) or is_parametric(x):
            return None
        for name, c in self._recent:
            for text, base in ((name, c), (f"(1 - {name})", 1 - c)):
                if 1e-3 < (ratio := to_float(x) / (to_float(base) or inf)) < 1e3:
                    simple = Fraction(ratio).limit_denominator(100)
                    if abs(simple - ratio) < 1e-9 and is_zero(x - exact(simple) * base):
                        return self.weighted([(exact(simple), text)])
        return None

    def _named(self, text: str, x: Number) -> str:
        if text not in self._names:
            self._define(text, self.symbols.numbered("c"), x)
        return self._names[text]

    def _define(self, text: str, name: str, x: Number, digits: int = 6, up: bool | None = None) -> None:
        self._names[text] = name
        if up is None and (ending := _ending_decimal(x)):
            self.pending.append(f"{name} := {ending}")
            return
        decimal = "" if is_parametric(x) else approximately(x, digits, up)
        if decimal and isinstance(x, Real):
            self._recent.append((name, x))
        self.pending.append(f"{name} := {text}".replace(r"\tfrac", r"\frac") + (decimal and rf" \approx {decimal}"))

    def _spelt(self, x: Number) -> tuple[bool, str, bool]:
        """The sign, the rest, and whether that is a sum."""
        if isinstance(x, Real):
            for atom in lowest_first(x.atoms, skip=lambda atom: atom.key in self._atoms):
                self._atoms[atom.key] = self._atoms.get(atom.key) or self._atom(atom)
            (top, above), (bottom, below) = self._factored(x, x.num), self._factored(x, x.den)
            content = top / bottom
        else:
            content, above, below = x, [], []
        sides = [[(_integer(n), 1, False)] * (n != 1) + f for n, f in ((abs(content.p), above), (content.q, below))]
        (num, num_is_sum), (den, _) = map(self._multiplied, sides)
        if den == "1":
            return content < 0, num, num_is_sum
        if max(width(num), width(den)) <= _UNBROKEN:
            return content < 0, rf"\{'frac' if above or below else 'tfrac'}{{{num}}}{{{den}}}", False
        return content < 0, f"{bracketed(num) if above else num} / {bracketed(den) if below else den}", False

    def _multiplied(self, factors: list[tuple[str, int, bool]]) -> tuple[str, bool]:
        if len(factors) == 1 and factors[0][1] == 1:
            return factors[0][0], factors[0][2]
        return _product(_power(bracketed(text) if is_sum else text, k) for text, k, is_sum in factors), False

    def _factored(self, x: Real, poly: fmpq_mpoly) -> tuple[fmpq, list[tuple[str, int, bool]]]:
        """A rational, and (factor, exponent, is a sum) with each factor turned so that it is not negative."""
        if is_parametric(x) or len(poly) == 1:
            content, factors = poly.factor()
        else:
            content = fmpq(1, reduce(fmpz.lcm, (c.q for c in poly.coeffs())))
            factors = [(poly / content, 1)]
        found = []
        for factor, exponent in factors:
            if len(factor) > 1 and is_nonnegative(-polynomial(x.atoms, factor)):
                factor, content = -factor, content * (-1) ** exponent
            found.append((self._polynomial(x, factor), int(exponent), len(factor) > 1))
        return content, sorted(found, key=lambda entry: (entry[2], len(entry[0]), entry[0]))

    def _polynomial(self, x: Real, poly: fmpq_mpoly) -> str:
        terms = []
        for powers, c in list(poly.terms())[:: 1 if is_parametric(x) else -1]:
            factors = sorted(_power(self._atoms[atom.key], int(k)) for atom, k in zip(x.atoms, powers) if k)
            terms.append((c < 0, _product([_integer(abs(c.p)), *factors])))
        return _positive_first(terms)

    def _atom(self, atom: Atom) -> str:
        if not atom.args:
            return self.symbols.parameter(atom.parameter) if atom.parameter else r"\pi"
        if atom.kind == "rootof":
            rank, *descending = atom.args
            z, degree = self.symbols.fresh("X", "Z", "Y"), len(descending) - 1
            poly = self.weighted((c, _power(z, degree - k) if k < degree else "") for k, c in enumerate(descending))
            return self._named(rf"\operatorname{{root}}_{{{rank + 1}}}({poly})", atom.value())
        if atom.kind == "alias":
            negative, text, _ = self._spelt(atom.args[0])
            name = self._named(text, -atom.args[0] if negative else atom.args[0])
            return f"(-{name})" if negative else name
        negative, inner, _ = self._spelt(atom.args[0])
        inner = self(atom.args[0]) if negative or width(inner) > _UNBROKEN - 20 else inner
        if atom.kind == "root":
            text = rf"\sqrt{'' if atom.degree == 2 else f'[{atom.degree}]'}{{{inner}}}"
        else:
            text = rf"\{atom.kind}{bracketed(inner)}"
        nested = bool(atom.parents) and not atom.scope
        return self._named(text, atom.value()) if nested or self._is_long(atom.value(), text) else text


def _positive_first(terms: list[tuple[bool, str]]) -> str:
    first = next((k for k, (negative, _) in enumerate(terms) if not negative), 0)
    return signed_sum([*terms[first : first + 1], *terms[:first], *terms[first + 1 :]])
