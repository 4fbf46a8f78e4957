"""Exact numbers from text: `0.1`, `1e-6`, `(1 + sqrt(5))/2`, `2^-3`."""

import re
from collections.abc import Mapping
from types import ModuleType

from flint import fmpq, fmpz

from . import layers, limits
from .errors import InputError
from .numbers import FUNCTIONS, RESERVED, Number, Symbolic, bounded, fraction, integer_power, inverse

NAME = re.compile(r"[^\W\d]\w*")
_DECIMAL = re.compile(r"(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")
_TOKEN = re.compile(rf"{_DECIMAL.pattern}|{NAME.pattern}|\*\*|\S")


def parse(text: str, names: Mapping[str, Number] | None = None) -> Number:
    """The value of `text`. Each divisor and radicand is checked as it is written."""
    if (simple := fraction(text)) is not None:
        return simple
    limits.spend(20 + len(text))
    parser = _Parser(text, names or {})
    value = parser.sum(0)
    parser.expect("")
    return value


def bind(names: dict[str, Number], name: str, value: Number) -> None:
    if not (NAME.fullmatch(name) and name.isidentifier()) or name in RESERVED or name in names:
        raise InputError(f"{name[:40]!a} cannot name a constant or a parameter: it is taken, or is not a word")
    names[name] = value


def _is_integer(x: Number) -> bool:
    return not isinstance(x, Symbolic) and x.q == 1


def _constants() -> ModuleType:
    layers.note("algebraic numbers")
    from . import constants

    return constants


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Number]) -> None:
        self.text, self.names = text, names
        self.tokens = (match[0] for match in _TOKEN.finditer(text))
        self.next = next(self.tokens, "")

    def take(self) -> str:
        limits.spend(20)
        token, self.next = self.next, next(self.tokens, "")
        return token

    def expect(self, token: str) -> None:
        if self.next != token:
            raise self.unexpected(self.next)
        self.take()

    def unexpected(self, token: str) -> InputError:
        problem = f"unexpected {token[:40]!a}" if token else "it ends too early"
        return InputError(f"{self.text[:80]!a} is not a number: {problem}")

    def sum(self, depth: int) -> Number:
        value = self.product(depth)
        while self.next in ("+", "-"):
            value = bounded(value + self.product(depth))
        return value

    def product(self, depth: int) -> Number:
        value = self.signed(depth)
        while self.next in ("*", "/"):
            value = bounded(value * (self.signed(depth) if self.take() == "*" else inverse(self.signed(depth))))
        return value

    def signed(self, depth: int) -> Number:
        limits.at_most(depth, limits.NESTING, "the nesting of a number")
        if self.next in ("+", "-"):
            return self.signed(depth + 1) if self.take() == "+" else -self.signed(depth + 1)
        base = self.primary(depth + 1)
        if self.next not in ("^", "**"):
            return base
        self.take()
        exponent = self.signed(depth + 1)
        if _is_integer(exponent):
            return integer_power(base, int(fmpq(exponent).p))
        return _constants().power(base, exponent)

    def primary(self, depth: int) -> Number:
        if self.next == "(":
            return self.arguments(depth, several=False)[0]
        token = self.take()
        if decimal := _DECIMAL.fullmatch(token):
            limits.at_most(len(token), limits.NUMBER_BITS // 3, "the number of digits in a number")
            exponent = int(fmpz((decimal[3] or "0").lstrip("+"))) - len(decimal[2])
            return bounded(fmpz(decimal[1] + decimal[2]) * integer_power(fmpq(10), exponent))
        if token in FUNCTIONS:
            return getattr(_constants(), token)(self.arguments(depth, several=False)[0])
        if token == "rootof":
            values = self.arguments(depth, several=True)
            if not all(map(_is_integer, values)):
                raise InputError("rootof takes integers")
            return _constants().root_of(int(fmpq(values[0]).p), values[1:])
        if token == "pi":
            return _constants().pi()
        if token not in self.names:
            raise self.unexpected(token)
        return self.names[token]

    def arguments(self, depth: int, several: bool) -> list[Number]:
        self.expect("(")
        values = [self.sum(depth)]
        while several and self.next == ",":
            self.take()
            values.append(self.sum(depth))
        self.expect(")")
        return values
