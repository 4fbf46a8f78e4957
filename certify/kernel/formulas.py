"""The values of a program's formulas: numbers, vectors, forms, and weighted sums of functions."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from flint import fmpq

from . import limits
from .errors import InputError
from .forms import Form, Terms, Vec, add_into, constant
from .numbers import ONE, ZERO, Number, Symbolic, bounded, inverse
from .parser import parse
from .syntax import indexed

T = TypeVar("T")


@dataclass(frozen=True)
class Sum:
    """The weight of each function, by its index."""

    terms: Terms

    def __add__(self, other: "Sum") -> "Sum":
        return Sum(add_into(dict(self.terms), other.terms))

    def __rmul__(self, factor: Number) -> "Sum":
        return Sum(add_into({}, self.terms, factor))


Value: TypeAlias = Number | Vec | Form | Sum
_CHOICES: dict[str, Callable[..., Any]] = {"max": max, "min": min, "abs": abs}


def is_number(value: Value) -> bool:
    return isinstance(value, (fmpq, Symbolic))


class Formulas:
    """Evaluates formulas in the names that are defined so far. A subclass answers those that ask a function."""

    def __init__(self, parameters: dict[str, Number]) -> None:
        self.values: dict[str, Value] = dict(parameters)
        self.reached: set[ast.AST] = set()
        self.sums: dict[ast.expr, list[Sum]] = {}

    def define(self, name: str, value: Value) -> None:
        limits.at_most(len(name), limits.NAME_LENGTH, "the length of a name")
        if name in self.values:
            raise InputError(f"{name[:40]!a} is defined twice")
        self.values[name] = value

    def name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return name
            case ast.Subscript(ast.Name(stem), index):
                return indexed(stem, [*map(self.integer, index.elts if isinstance(index, ast.Tuple) else [index])])
        raise InputError("expected a name")

    def passes(self, counter: ast.expr, first: ast.expr, last: ast.expr) -> Iterator[None]:
        """Gives the counter each value from the first to the last, and afterwards none."""
        name = self.name(counter)
        limits.spend(200 * len(span := range(self.integer(first), self.integer(last) + 1)))
        for k in span:
            self.define(name, fmpq(k))
            self.reached.add(counter)
            yield
            del self.values[name]

    def value(self, node: ast.expr) -> Value:
        limits.spend(20)
        match node:
            case ast.Constant(str(text)) | ast.Name("pi" as text):
                return parse(text)
            case ast.Name() | ast.Subscript() if (name := self.name(node)) in self.values:
                limits.spend(40 * _size(self.values[name]))  # for the copies that are made of it
                return self.values[name]
            case ast.UnaryOp(ast.USub(), operand):
                return _scaled(-ONE, self.value(operand))
            case ast.BinOp(left, operator, right):
                return self._operation(self.value(left), operator, self.value(right))
            case ast.Call(ast.Name(word), arguments, []) if word not in self.values:
                return self.call(word, arguments)
            case ast.Call(function, [point], []):
                return self.evaluated(self.typed(function, Sum), point)
        raise InputError(f"{ast.unparse(node)[:80]!a} is no formula, or is used before it is defined")

    def _operation(self, a: Any, operator: ast.operator, b: Any) -> Any:
        match operator:
            case ast.Add() | ast.Sub():
                b = _scaled(-ONE, b) if isinstance(operator, ast.Sub) else b
                if is_number(a) and is_number(b):
                    return bounded(a + b)
                if _is_nought(a) or _is_nought(b):
                    return b if _is_nought(a) else a
                a, b = (constant(x) if is_number(x) else x for x in (a, b))
                limits.spend(_size(a))
                if type(a) is type(b):
                    return a + b
            case ast.Mult() if is_number(a) or is_number(b):
                return _scaled(a, b) if is_number(a) else _scaled(b, a)
            case ast.Div() if is_number(b):
                return _scaled(inverse(b), a)
            case ast.Pow() if is_number(a) and is_number(b):
                return parse("a^b", {"a": a, "b": b})
        raise InputError("a formula combines things that do not fit, such as a vector and a number")

    def call(self, word: str, arguments: list[ast.expr]) -> Value:
        match word, arguments:
            case "norm2", [u]:
                return self.typed(u, Vec).squared()
            case "inner", [u, v]:
                return self.typed(u, Vec) @ self.typed(v, Vec)
            case "sum", [ast.Name() as counter, first, last, term]:
                total: Value = ZERO
                for _ in self.passes(counter, first, last):
                    total = self._operation(total, ast.Add(), self.value(term))
                return total
            case (("max" | "min"), [_, _, *_]) | ("abs", [_]):
                return _CHOICES[word](*map(self.number, arguments))
            case "mod", [a, b]:
                dividend, divisor = self.integer(a), self.integer(b)
                if divisor <= 0:
                    raise InputError("the divisor of `mod` must be positive")
                return fmpq(dividend % divisor)
            case (("sqrt" | "exp" | "log" | "cos" | "sin"), [x]):
                return parse(f"{word}(x)", {"x": self.number(x)})
        raise InputError(f"there is no operation {word[:40]!a} with {len(arguments)} arguments")

    def evaluated(self, functions: Sum, point: ast.expr) -> Value:
        raise NotImplementedError

    def typed(self, node: ast.expr, kind: type[T]) -> T:
        value: Any = self.value(node)
        if is_number(value) and kind is Form:
            value = constant(value)
        elif _is_nought(value) and kind is Vec:
            value = Vec({})
        if not isinstance(value, kind):
            raise InputError(f"{ast.unparse(node)[:80]!a} is not what is needed there")
        if isinstance(value, Sum):
            self.sums.setdefault(node, []).append(value)
        return value

    def number(self, node: ast.expr) -> Number:
        if not is_number(value := self.value(node)):
            raise InputError(f"{ast.unparse(node)[:80]!a} is not a number")
        return value

    def integer(self, node: ast.expr) -> int:
        if (x := self.typed(node, fmpq)).q != 1 or abs(x) > limits.ENTRIES:
            raise InputError(f"{ast.unparse(node)[:80]!a} is not a whole number that can be an index")
        return int(x.p)


def _is_nought(value: Value) -> bool:
    """0 stands for the zero vector too."""
    return isinstance(value, fmpq) and value == 0


def _size(value: Value) -> int:
    return sum(len(getattr(value, part, ())) for part in ("terms", "products", "scalars"))


def _scaled(factor: Number, value: Any) -> Any:
    return bounded(factor * value) if is_number(value) else value.__rmul__(factor)
