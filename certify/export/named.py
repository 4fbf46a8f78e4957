"""The numbers of a proof in the names that the theorem's program gives to numbers.

A long or irrational number is looked up among the products of a short fraction or a rational name, and of one or two
factors, such as rho^2, 1 - rho^2 or 1/theta_5^2. Logarithms find candidates, and exact arithmetic decides.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import gcd, inf, isclose, log, prod
from typing import NamedTuple

from flint import fmpq

from ..kernel.certificate import Content
from ..kernel.classes import Class, Function
from ..kernel.errors import CertifyError, InputError, Undecided
from ..kernel.forms import Expanded, Form
from ..kernel.formulas import Formulas, is_number
from ..kernel.numbers import ONE, ZERO, Number, integer_power, is_parametric, is_positive, is_zero
from ..kernel.parser import parse
from ..kernel.precision import cached
from ..kernel.printer import Printer
from ..kernel.ranges import Facts, parameter
from ..kernel.spelling import PRODUCT
from ..kernel.text import signed_sum
from ..numbers.convert import to_float
from .layout import width
from .notation import Notation
from .patterns import Formula

_ENTRY = re.compile(r"(.*)_\{(-?[0-9]+)\}")
_SHORT = 8  # characters. A fraction as short as 100/121 is clear as it is, and equals many formulas by chance.
_SHORT_IRRATIONAL = 14  # characters, as in 2*sqrt(10)/9
_WIDEST = 130  # of a formula of the program that stands for a number
_NEAR = 3  # steps from the last
_MOST_RATIONALS = 40  # of the factors, that are tried beside two irrational ones
_MOST_SUMMED = 6  # irrational names, of which two may be added in a factor
_CANCELLED = 1e-4  # a smaller sum of floats has too few digits left
_LARGEST = 1e50  # of a factor, so that products stay within the floats
_MOST_FACTORS = 300  # their pairs are listed
_SCALE = 1e9  # logarithms that agree to this many parts are compared exactly
_FRACTIONS = [fmpq(p, q) for p in range(1, 101) for q in range(1, 101) if gcd(p, q) == 1 and p * q <= 200]
_POWERS_OF_TWO = [fmpq(2) ** k for k in range(-2, 3)]


class _Factor(NamedTuple):
    text: str
    exponent: int
    base: Number
    size: float  # of the base


def _value(constant: Number, factors: Sequence[_Factor]) -> Number:
    return prod((integer_power(factor.base, factor.exponent) for factor in factors), start=constant)


def _sums(names: Sequence[_Factor]) -> Iterator[_Factor]:
    """Those of u + v, u - v, 1 + u - v and their like that are positive."""
    for (u, v), one, a, b in product(combinations(names, 2), (0, 1, -1), (1, -1), (1, -1)):
        if (size := one + a * u.size + b * v.size) > _CANCELLED:
            terms = [(one < 0, "1")] * abs(one) + [(a < 0, u.text), (b < 0, v.text)]
            yield _Factor(signed_sum(sorted(terms, key=lambda term: term[0])), 1, one + a * u.base + b * v.base, size)


class NamedNumbers:
    """`sequences` has the entries of each sequence by its symbol, and `counter` is the letter for sums."""

    def __init__(self, content: Content, notation: Notation) -> None:
        self.content, self.notation = content, notation
        given = content.program.values if content.program else {}
        self.values: dict[str, Number] = {name: x for name, x in given.items() if is_number(x)}
        self.symbols = {name: notation.typeset.name(name) for name in self.values} if notation.typeset else {}
        self.sequences: dict[str, dict[int, Number]] = {}
        for name, symbol in self.symbols.items():
            if entry := _ENTRY.fullmatch(symbol):
                self.sequences.setdefault(entry[1], {})[int(entry[2])] = self.values[name]
        names = [*self.symbols.values(), *map(notation.parameter, content.range.names() if content.range else ())]
        used = " ".join([*names, *notation.vectors.values(), *notation.scalars.values(), *notation.functions])
        letters = set(re.findall(r"\\[a-zA-Z]+|[a-zA-Z]", used))
        self.counter = next((x for x in "kjim" if x not in letters), "") or notation.symbols.fresh(r"\ell")
        self._tables: dict[bool, dict[int, list[Sequence[_Factor]]]] = {}
        self._found: dict[object, tuple[bool, str] | None] = {}

    def index(self, k: int, is_limit: bool = True) -> str:
        """An index, in the number of steps if it is near the end. Among few steps, x_2 is clearer than x_{n-1}."""
        for name in ("n", "N"):
            if isinstance(n := self.values.get(name), fmpq) and n.q == 1 and k > 1:
                before = _NEAR if n >= 3 * _NEAR else 1 if is_limit or n >= 2 * _NEAR else 0
                if n - before <= k <= n + _NEAR:
                    return self.symbols[name] + (f"{k - int(n.p):+}" if k != n else "")
        return str(k)

    def with_last_indices(self, formula: str) -> str:
        """x_10 as x_n, to go with a sum up to n - 1."""
        for stem in self.notation.symbols.sequences:
            member = rf"(?<![\\a-zA-Z])({re.escape(stem)})_\{{([0-9]+)\}}"
            formula = re.sub(member, lambda m: f"{m[1]}_{{{self.index(int(m[2]), is_limit=False)}}}", formula)
        return formula

    def formula(self, x: Number) -> tuple[bool, str] | None:
        """Whether x is negative, and its size as a product."""
        text = (printer := Printer())(x)
        if len(text.lstrip("-")) <= (_SHORT if isinstance(x, fmpq) else _SHORT_IRRATIONAL if is_parametric(x) else 0):
            return None
        if (key := (text, *printer.constants)) not in self._found:
            found = min(self._products(x), key=Formula.length, default=None) or _as_power(x)
            is_a_name = found and len(found.factors) == 1 and abs(found.constant) == 1
            written = None if is_a_name or is_parametric(x) else self._as_written(x)
            self._found[key] = written or (found.written(self.notation.number).whole() if found else None)
        return self._found[key]

    def _size(self, x: Number) -> float:
        """Over a range, at the point that the certificate names. It is 0 where that is not defined."""
        if not is_parametric(x):
            return to_float(x)
        with suppress(CertifyError):
            point = self.content.range.point if self.content.range else {}
            return to_float(_at(x, {name: parse(text) for name, text in point.items()}))
        return 0.0

    def _as_written(self, x: Number) -> tuple[bool, str] | None:
        """x as one of the program's own formulas, such as its claim."""
        typeset, size = self.notation.typeset, to_float(x)
        for node, value in self._written:
            is_equal = isclose(abs(size), to_float(value)) and is_zero((x if size > 0 else -x) - value)
            if is_equal and typeset and width(text := typeset(node, PRODUCT)) <= _WIDEST:
                return size < 0, text
        return None

    @cached
    def _written(self) -> list[tuple[ast.expr, Number]]:
        """The largest formulas outside loops that are positive numbers."""
        program, found = self.content.program, list[tuple[ast.expr, Number]]()
        lines = [line for line in program.body if isinstance(line, (ast.Assign, ast.Expr))] if program else []
        nodes: list[ast.AST] = [*(program.claim[:1] if program and program.claim else ()), *lines]
        while nodes:
            if isinstance(node := nodes.pop(0), ast.BinOp):
                with suppress(InputError):  # it holds a vector or a function
                    x = Formulas(self.values).number(node)
                    found += [(node, x)] if not is_parametric(x) and is_positive(x) else []
                    continue
            nodes += ast.iter_child_nodes(node)
        return found

    def _products(self, x: Number) -> Iterator[Formula]:
        # Over a range, only a name that the program defines can say more than the parameters do.
        given = self.content.parameters()
        defined = [self.symbols[name] for name, y in self.values.items() if is_parametric(y) and name not in given]
        if not (defined if is_parametric(x) else self.symbols) or not 0 < abs(size := self._size(x)) < inf:
            return
        table = self._table(isinstance(x, fmpq))
        for fraction, first, most in self._openings(x):
            scale = prod((f.size**f.exponent for f in first), start=float(fraction))
            constant, key = fraction if size > 0 else -fraction, round(_SCALE * (log(abs(size)) - log(scale)))
            for rest in (rest for near in (key - 1, key, key + 1) for rest in table.get(near, ())):
                factors = [(f.text, f.exponent) for f in (*first, *rest)]
                says_more = not is_parametric(x) or any(name in text for name in defined for text, _ in factors)
                with suppress(Undecided):  # over a range, a divisor may vanish somewhere
                    if says_more and len(rest) <= most and is_zero(x - _value(constant, [*first, *rest])):
                        yield Formula(constant, factors)

    def _openings(self, x: Number) -> Iterator[tuple[fmpq, list[_Factor], int]]:
        """A fraction and first factors, and how many factors of the table may follow.

        Among numbers with one root, many products agree by chance. So only a longer number gets a freer choice.
        """
        yield from ((c, [], 2) for c in _POWERS_OF_TWO)
        if isinstance(x, fmpq):
            return
        length, names = len(Printer()(x)), [f for f in self._factors if f.text in self.symbols.values()]
        rationals = [f for f in names if isinstance(f.base, fmpq)][:_MOST_RATIONALS]
        yield from ((c, [f], 2) for f in rationals if abs(f.exponent) == 1 for c in _POWERS_OF_TWO)
        if length > _SHORT_IRRATIONAL:
            yield from ((c, [], 1) for c in _FRACTIONS)
        if length > 2 * _SHORT_IRRATIONAL:
            roots = [f for f in names if f.exponent == 1 and not isinstance(f.base, fmpq)][:_MOST_SUMMED]
            for total, first, c in product(_sums(roots), [[], *([f] for f in rationals)], _POWERS_OF_TWO):
                yield c, [*first, total], 1

    def _table(self, is_rational: bool) -> dict[int, list[Sequence[_Factor]]]:
        """The products, by their logarithms. Short fractions stand in for the rational factors of an irrational."""
        if is_rational not in self._tables:
            table = self._tables[is_rational] = {}
            factors = [f for f in self._factors if isinstance(f.base, fmpq) == is_rational][:_MOST_FACTORS]
            for group in [*([f] for f in factors), *([a, b] for a, b in combinations(factors, 2) if a.text != b.text)]:
                table.setdefault(round(_SCALE * sum(f.exponent * log(f.size) for f in group)), []).append(group)
        return self._tables[is_rational]

    @cached
    def _factors(self) -> list[_Factor]:
        """The entries of sequences come last, and of those the latest first."""
        bases, entries = [], []
        for name, symbol in self.symbols.items():
            if isinstance(x := self.values[name], fmpq) and x.height_bits() <= 2:
                continue
            if _ENTRY.fullmatch(symbol):
                entries.append((symbol, x))
            else:
                bases += [(symbol, x), (f"1 - {symbol}", 1 - x), (f"{symbol} - 1", x - 1), (f"1 + {symbol}", 1 + x)]
                bases += [(f"1 - {symbol}^{{2}}", 1 - x * x)] if "^" not in symbol else []
        return [
            _Factor(text, exponent, x, size)
            for text, x in [*bases, *reversed(entries)]
            if 1 / _LARGEST < (size := self._size(x)) < _LARGEST and (size != 1 or is_parametric(x))
            for exponent in ((1, 2, -1, -2) if "^" not in text or " " in text else (1, -1))
        ]

    def in_symbols(self, function: Function) -> Class | None:
        """The function's class, with the program's names for numbers left as symbols in its parameters."""
        if not (program := self.content.program) or self.content.parameters():
            return None
        facts, names = Facts(), dict(self.values)
        for name in filter(str.isidentifier, self.values):
            if isinstance(x := self.values[name], fmpq) and x > 0:
                names[name] = parameter(name, facts)
                self.notation.symbols.write_as(name, self.symbols[name])
        for line in program.body:
            match line:
                case ast.Assign([ast.Name(name)], ast.Call(_, [], given)) if name == function.name:
                    with suppress(CertifyError):  # a sign that the class needs may not follow from those below
                        return _with_symbols(function.kind, given, names, facts)
        return None

    def agrees(self, general: Form, form: Form) -> bool:
        """Whether a form in the symbols of `in_symbols` is the other, at the values of those."""
        rest = Expanded([(ONE, general), (-ONE, form)])
        numbers = [rest.constant, *rest.scalars.values(), *(x for row in rest.gram.values() for x in row.values())]
        return all(is_zero(_at(x, self.values)) for x in numbers)


def _at(x: Number, values: Mapping[str, Number]) -> Number:
    """x, where its parameters have these values."""
    printer, names = Printer(values), dict(values)
    text = printer(x)
    for name, definition in printer.constants:
        names[name] = parse(definition, names)
    return parse(text, names)


def _with_symbols(kind: Class, given: Sequence[ast.keyword], names: dict[str, Number], facts: Facts) -> Class:
    """The symbols are positive, and the class's parameters are in the order that their values have."""
    for x in filter(is_parametric, names.values()):
        facts.learn(x, strict=True)
    numbers = {name: x for name, _, x in kind.arguments() if is_number(x)}
    general = {word.arg: Formulas(names).number(word.value) for word in given if word.arg in numbers}
    pairs = [(ZERO, ZERO), *((numbers[name], x) for name, x in general.items())]
    for (a, left), (b, right) in combinations(pairs, 2):
        if not is_zero(a - b):
            facts.learn(left - right if is_positive(a - b) else right - left, strict=True)
        if is_positive(a + b):
            facts.learn(left + right, strict=True)
    return replace(kind, **general)


def _as_power(x: Number) -> Formula | None:
    """A long fraction that is a high power of a short one, as the rate of n steps is."""
    if isinstance(x, fmpq) and x > 0 and len(str(x)) > _SHORT + 4:
        for exponent in range(min(x.height_bits(), 400), 2, -1):
            if len(str(base := fmpq(x.p.root(exponent), x.q.root(exponent)))) <= _SHORT and base**exponent == x:
                return Formula(ONE, [], base, str(exponent))
    return None
