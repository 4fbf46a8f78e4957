"""The text of a program."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from flint import fmpq

from ...kernel.numbers import Number
from ...kernel.printer import Printer
from ...kernel.reals import atoms_of
from .draft import Line, every
from .names import Names
from .terms import ZERO, Term, collected

# How tightly each operator binds.
_LEVELS = {"<": 0, "<=": 0, "==": 0, "+": 1, "-": 1, "negative": 2, "*": 2, "/": 2, "^": 3}
_ATOM = 4


def text_of(lines: list[Line]) -> list[str]:
    numbers = [term.parts[0] for line in every(lines) for term in line.formula.walk() if term.word == "exact"]
    symbolic = {atom.parameter for x in numbers for atom in atoms_of(x) if atom.parameter}
    # A parameter that is symbolic over a range is used and not defined.
    own = [x for x in lines if x.target and x.formula.word == "exact" and Printer()(x.formula.parts[0]) in symbolic]
    lines = [line for line in lines if line not in own]
    names = Names(lines, symbolic)
    names.stems |= {line.target.variable: Printer()(line.formula.parts[0]) for line in own if line.target}
    writer = _Writer(names)
    body = list(writer.lines(lines, ""))
    return [f"{name} = {formula}" for name, formula in writer.printer.constants] + body


class _Writer:
    def __init__(self, names: Names) -> None:
        self.names, self.printer = names, Printer(names.taken)

    def lines(self, lines: list[Line], indent: str) -> Iterator[str]:
        for line in lines:
            formula, body, otherwise = line.formula, line.body, line.otherwise
            if formula.word == "through":
                counter, first, last = map(self.text, formula.parts)
                yield f"{indent}for {counter} in through({first}, {last}):"
            elif line.is_block and not body:  # the format has no `pass` and no `!=`
                a, b = map(self.text, formula.parts)
                gap = self.text(collected(formula.parts[0] - formula.parts[1]))
                opposite = {"<": f"{b} <= {a}", "<=": f"{b} < {a}", "==": f"0 < abs({gap})"}[formula.word]
                yield f"{indent}if {opposite}:"
                body, otherwise = otherwise, []
            elif line.is_block:
                yield f"{indent}if {self.text(formula)}:"
            else:
                yield indent + (f"{self.text(line.target)} = " if line.target else "") + self.text(formula)
            yield from self.lines(body, indent + "  ")
            if otherwise:
                yield f"{indent}else:"
                yield from self.lines(otherwise, indent + "  ")

    def text(self, term: Term, least: int = 0) -> str:
        """In brackets if it binds less tightly than `least`."""
        text, level = self._bare(term)
        return f"({text})" if level < least else text

    def _bare(self, term: Term) -> tuple[str, int]:
        word, parts = term.word, term.parts
        if word == "exact":
            return self._number(parts[0])
        if word == "negative":
            return f"-{self.text(parts[0], 2)}", 1
        if word == "*" and parts[0].word == "/" and parts[0].parts[0] == ZERO + 1 and parts[1].kind != "number":
            return self._bare(Term("/", (parts[1], parts[0].parts[1])))  # 1/L*g is g/L
        if word in _LEVELS:
            level = _LEVELS[word]
            left = level + (word == "^") - (level == 2 and parts[0].word == "negative")
            left -= word == "*" and parts[0].word == "exact" and isinstance(parts[0].parts[0], fmpq)  # 3/2*g
            right = level + (word != "*" and (word != "+" or parts[1].word not in "+-"))
            sign = f" {word} " if level < 2 else word
            return self.text(parts[0], left) + sign + self.text(parts[1], right), level
        return self._call(term), _ATOM

    def _number(self, x: Number) -> tuple[str, int]:
        text = self.printer(x)
        if isinstance(x, fmpq) and x.q > 1 and 10**20 % int(x.q) == 0:
            decimal = f"{Decimal(f'{x * 10**20}e-20'):f}".rstrip("0")
            text = decimal if len(decimal) <= max(len(text), len("0.125")) else text
        return text, _ATOM if text.replace(".", "").replace("_", "").isalnum() else 1

    def _call(self, term: Term) -> str:
        word, parts = term.word, term.parts
        if word == "at":
            indices = self.names.indices(term)
            return self.names.stems[term.variable] + (f"[{', '.join(map(self.text, indices))}]" if indices else "")
        if word == "declare":
            declared, *values = parts
            given = [f"{key}={self.text(value)}" for key, value in zip(declared.keywords, values)]
            return f"{declared.kind.__name__}({', '.join(given + ['choices=1'] * declared.is_told_so)})"
        if word in ("value", "ask"):
            return f"{self.text(parts[0], _ATOM)}({self.text(parts[1])})"
        inner = ", ".join(map(self.text, parts))
        return {"list": f"[{inner}]", "pi": "pi"}.get(word, f"{word}({inner})")
