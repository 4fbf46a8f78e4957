"""The lines of a program while it is being read: every assignment has a variable of its own."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .terms import ZERO, Term, Unknown, Variable, as_term, value_of

ANSWERS = ("grad", "value")


@dataclass(eq=False)
class Line:
    """A loop has the formula through(counter, first, last), and a branch has a comparison."""

    target: Term | None
    formula: Term
    body: list[Line] = field(default_factory=list)
    otherwise: list[Line] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return self.formula.word == "through" or self.formula.kind == "condition"


def every(lines: list[Line]) -> Iterator[Line]:
    for line in lines:
        yield line
        yield from every(line.body + line.otherwise)


def lost(unknown: Unknown) -> Term:
    """Stands in a line for what could not be read. If that line is needed, there is no program."""
    return Term("unknown", (unknown,))


def holds(condition: Any) -> bool:
    """Python's truth value, for something that is the same in each pass."""
    if isinstance(condition, Unknown):
        raise condition
    if not isinstance(condition, Term):
        return bool(condition)
    if condition.word == "not":
        return not holds(condition.parts[0])
    if condition.word in ("and", "or"):
        return (all if condition.word == "and" else any)(map(holds, condition.parts))
    return bool(value_of(condition)) if condition.kind == "condition" else not value_of(compared("==", condition, ZERO))


def compared(word: str, *sides: Term) -> Term:
    return Term(word, sides, "condition")


class Draft:
    def __init__(self) -> None:
        self.blocks: list[list[Line]] = [[]]  # those that are open, the outermost first
        self.counters: list[Term] = []
        self.loops: list[ast.AST] = []
        self.tables: dict[tuple[Any, ...], Callable[[Term], Any]] = {}  # lists that have lines, by their items
        self._known: list[dict[tuple[str, Term], Term]] = [{}]

    def add(self, target: Term | None, formula: Term) -> None:
        self.blocks[-1].append(Line(target, formula))

    def state(self, word: str, *parts: Any) -> None:
        self.add(None, Term(word, parts))

    def new(self, formula: Term, role: Any = "assigned") -> Term:
        """A new variable, with an index for each loop that is open."""
        self.add(target := Variable(formula.kind, role, formula=formula)(*self.counters), formula)
        return target

    def define(self, formula: Term, name: str = "", role: Any = "assigned") -> Term:
        """As `new`, but the same formula gives the same variable. A number must have the same name too."""
        key = name if formula.kind == "number" else "", formula
        is_constant = formula.kind == "number" and not any(
            x.variable and (x.parts[1:] or x.varies()) for x in formula.walk()
        )
        if is_constant and key not in self._known[0]:  # before the loops that are open
            self._known[0][key] = Variable("number", role, formula=formula)()
            self.blocks[0].append(Line(self._known[0][key], formula))
        elif not any(key in known for known in self._known):
            self._known[-1][key] = self.new(formula, role)
        return next(known[key] for known in self._known if key in known)

    def keep_only_numbers(self) -> None:
        def numbers(lines: list[Line]) -> list[Line]:
            kept = [x for x in lines if x.is_block or (x.target and x.formula.kind == "number")]
            return [Line(x.target, x.formula, numbers(x.body), numbers(x.otherwise)) for x in kept]

        self.blocks[0][:] = numbers(self.blocks[0])
        self._known[0] = {key: x for key, x in self._known[0].items() if x.kind == "number"}

    def parameter(self, name: str, formula: Term) -> Term:
        target = Variable("number", "parameter", name, -1, formula)()
        self.blocks[0].append(Line(target, formula))
        return target

    @contextmanager
    def inside(self, lines: list[Line]) -> Iterator[None]:
        self.blocks.append(lines)
        self._known.append({})
        try:
            yield
        finally:
            self.blocks.pop()
            self._known.pop()

    def choose(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        """The value of one branch. If that depends on the pass, both are read and the program has an `if`."""
        if not (isinstance(condition, Term) and condition.varies()):
            return then() if holds(condition) else otherwise()
        match condition.word, condition.parts:
            case "not", [a]:
                return self.choose(a, otherwise, then)
            case "and", [a, b]:
                return self.choose(a, lambda: self.choose(b, then, otherwise), otherwise)
            case "or", [a, b]:
                return self.choose(a, then, lambda: self.choose(b, then, otherwise))
        if condition.kind != "condition":
            return self.choose(compared("==", condition, ZERO), otherwise, then)
        line = Line(None, condition)
        with self.inside(line.body):
            first = then()
        with self.inside(line.otherwise):
            second = otherwise()
        self.blocks[-1].append(line)
        return self._joined(line, first, second)

    def _joined(self, line: Line, a: Any, b: Any) -> Any:
        if a is b or (type(a) is type(b) and isinstance(a, (Term, str)) and a == b):
            return a
        if isinstance(a, dict) and isinstance(b, dict):
            return a | b | {key: self._joined(line, a[key], b[key]) for key in a if key in b}
        if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            return tuple(self._joined(line, *pair) for pair in zip(a, b))
        try:
            a, b = as_term(a), as_term(b)
        except Unknown as unknown:
            unknown.loop = unknown.loop if unknown.place else self.loops[-1]
            return unknown
        target = Variable(b.kind if a.kind == "number" else a.kind)(*self.counters)
        line.body.append(Line(target, a))
        line.otherwise.append(Line(target, b))
        return target
