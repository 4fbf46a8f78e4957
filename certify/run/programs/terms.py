"""Formulas as trees, over variables that get their names only when the program is written."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from flint import fmpq

from ...kernel.errors import CertifyError
from ...kernel.numbers import Number
from ...kernel.parser import parse
from ...kernel.precision import cached

# Variables with these roles are defined by one statement of the source. The others are sequences, or are given.
SIMPLE = ("assigned", "argument", "result")
Kind = Literal["number", "vector", "form", "function", "condition"]
UNNAMED = 1000  # as a depth of calls, so that any name is preferred
_EXACT: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negative": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "max": max,
    "min": min,
    "abs": abs,
    "mod": lambda a, b: a - b * (a / b).floor(),
}


class Unknown(Exception):
    """A value that could not be read. It is raised where it is needed, and otherwise passed on like any value.

    `loop` is the kept loop in which it arose: written out pass by pass, that loop might be readable.
    """

    place = ""
    loop: ast.AST | None = None


@dataclass(eq=False)
class Variable:
    """`depth` is that of the call whose name it has, and `formula` its definition if it has just one."""

    kind: Kind
    role: Literal["assigned", "argument", "result", "parameter", "counter", "carried", "list"] = "assigned"
    name: str = ""
    depth: int = UNNAMED
    formula: Term | None = None
    index: Term | None = None  # of a name such as f"x_{k + 1}"
    letter: str = ""  # of a name such as "x_{t+1}", whose index is counted from it
    attributes: dict[str, Any] = field(default_factory=dict)

    def __call__(self, *indices: Term) -> Term:
        return Term("at", (self, *map(collected, indices)), self.kind)


@dataclass(frozen=True, eq=False)
class Term:
    """`word` is an operator, a word of the format, "exact" for a number, or "at" for a variable with its indices."""

    word: str
    parts: tuple[Any, ...] = ()
    kind: Kind = "number"
    _inner: list[Term] = field(init=False, repr=False)
    variables: set[Variable] = field(init=False, repr=False)  # at any depth

    def __post_init__(self) -> None:
        inner = [part for part in self.parts if isinstance(part, Term)]
        variables = {self.parts[0]} if self.word == "at" else set()
        for part in inner:
            variables |= part.variables
        vars(self).update(_inner=inner, variables=variables)

    @cached
    def _key(self) -> tuple[Any, ...]:
        """Irrational and symbolic numbers are not compared, for that is slow and may be undecided."""
        is_hard = self.word == "exact" and not isinstance(self.parts[0], fmpq)
        return self.word, id(self.parts[0]) if is_hard else self.parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._key == other._key

    @cached
    def _hash(self) -> int:
        return hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Term | int) -> Term:
        return operation("+", self, as_term(other))

    def __sub__(self, other: Term | int) -> Term:
        return operation("-", self, as_term(other))

    def __mul__(self, other: Term | int) -> Term:
        return operation("*", self, as_term(other))

    def __truediv__(self, other: Term) -> Term:
        return operation("/", self, other)

    def __neg__(self) -> Term:
        if self.word == "exact":
            return Term("exact", (-self.parts[0],), self.kind)
        return self.parts[0] if self.word == "negative" else Term("negative", (self,), self.kind)

    @property
    def variable(self) -> Any:
        return self.parts[0] if self.word == "at" else None

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term._inner[::-1]

    def varies(self) -> bool:
        """Whether it depends on the pass of a loop."""
        if self.word == "sum":
            return replaced(self.parts[3], {self.parts[0]: self.parts[1] + self.parts[2]}).varies()
        is_counter = self.word == "at" and self.variable.role == "counter"
        return is_counter or any(isinstance(part, Term) and part.varies() for part in self.parts)


def number(value: Number | int) -> Term:
    return Term("exact", (fmpq(value) if isinstance(value, int) else value,))


ZERO, ONE = number(0), number(1)


def as_term(value: Any) -> Term:
    if isinstance(value, Unknown):
        raise value
    if not isinstance(value, (Term, int)):
        raise Unknown("this is no number, point or function")
    return value if isinstance(value, Term) else number(int(value))


def _whole(term: Term) -> int | None:
    x = term.parts[0] if term.word == "exact" else None
    return int(x.p) if isinstance(x, fmpq) and x.q == 1 else None


def operation(word: str, a: Term, b: Term) -> Term:
    """What Python's operator means for the model's objects. Terms that are 0 and factors that are 1 are left out."""
    if "condition" in (a.kind, b.kind):
        raise Unknown("a condition is used as a number")
    if a.kind == "vector" and (word == "^" or (word == "*" and b.kind == "vector")):
        return Term("norm2", (a,), "form") if word == "^" or a == b else Term("inner", (a, b), "form")
    x, y, kind = _whole(a), _whole(b), b.kind if a.kind == "number" else a.kind
    if word in "+-*" and x is not None and y is not None:
        return Term("exact", (fmpq(_EXACT[word](x, y)),), kind)
    if y == (0 if word in "+-" else 1) or (word, x) == ("^", 1):
        return a
    if word in "+-" and x == 0:
        return b if word == "+" else -b
    if word == "*" and 0 in (x, y):
        return Term("exact", ZERO.parts, kind)
    if word == "*" and a.kind != "number" and b.kind == "number":
        return operation("*", b, a)
    return b if (word, x) == ("*", 1) else Term(word, (a, b), kind)


def _weights(term: Term, scale: int, found: dict[Term, int]) -> dict[Term, int]:
    if term.word in ("+", "-"):
        _weights(term.parts[1], scale if term.word == "+" else -scale, _weights(term.parts[0], scale, found))
    elif term.word == "negative":
        _weights(term.parts[0], -scale, found)
    elif term.word == "*" and (factor := _whole(term.parts[0])) is not None:
        _weights(term.parts[1], scale * factor, found)
    else:
        key, weight = (term, 1) if (whole := _whole(term)) is None else (ONE, whole)
        found[key] = found.get(key, 0) + scale * weight
    return found


def collected(term: Term) -> Term:
    """An index with its like terms collected: n - 1 + 1 is n."""
    if term.word in ("at", "exact"):
        return term
    total = ZERO
    for part, weight in sorted(_weights(term, 1, {}).items(), key=lambda item: (item[0] == ONE, item[1] < 0)):
        total = operation("+" if weight > 0 else "-", total, number(abs(weight)) * part)
    return total


def is_linear(term: Term) -> bool:
    """Whether it is a sum of whole multiples of numbers that have names."""
    parts = _weights(term, 1, {}) if term.kind == "number" else [term]
    return all(part == ONE or (part.kind == "number" and part.word == "at" and not part.parts[1:]) for part in parts)


def rewritten(term: Term, rule: Callable[[Term], Term | None], only: Collection[Variable] | None = None) -> Term:
    """Applies the rule from the leaves up. `only` holds the variables that it changes, if it changes nothing else."""
    if only is not None and term.variables.isdisjoint(only):
        return term
    parts = tuple(rewritten(part, rule, only) if isinstance(part, Term) else part for part in term.parts)
    if any(map(operator.is_not, parts, term.parts)):
        term = term.variable(*parts[1:]) if term.word == "at" else Term(term.word, parts, term.kind)
        if term.word in ("+", "-") and is_linear(term):
            return collected(term)
    return rule(term) or term


def replaced(term: Term, values: Mapping[Term, Term]) -> Term:
    return rewritten(term, lambda part: values.get(part) if part.word == "at" else None, [x.variable for x in values])


def value_of(term: Term) -> Any:
    """The exact value of a number or a comparison, at the parameters of this run."""
    if term.word == "exact":
        return term.parts[0]
    if term.word == "at":
        if term.variable.formula is None or term.parts[1:]:
            raise Unknown("a decision depends on a number that changes from pass to pass")
        if "value" not in term.variable.attributes:
            term.variable.attributes["value"] = value_of(term.variable.formula)
        return term.variable.attributes["value"]
    if term.kind not in ("number", "condition") or term.word in ("sum", "unknown"):
        raise Unknown("a decision depends on something that is not a plain number")
    values = [value_of(part) for part in term.parts]
    try:
        if term.word in ("<", "<=", "=="):
            return _EXACT[term.word](values[0] - values[1], 0)
        if term.word in _EXACT:
            return _EXACT[term.word](*values)
        return parse({"^": "a^b", "pi": "pi"}.get(term.word, f"{term.word}(a)"), dict(zip("ab", values)))
    except (CertifyError, ZeroDivisionError) as error:
        raise Unknown(str(error)) from None


def is_whole(term: Term) -> bool:
    with suppress(Unknown):
        return _whole(number(value_of(term))) is not None
    return False


def integer(value: Any) -> int:
    if (whole := _whole(number(value_of(as_term(value))))) is None:
        raise Unknown("a whole number is needed")
    return whole
