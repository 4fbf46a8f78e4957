"""A number of a theorem in SymPy, in the user's own symbols."""

from collections.abc import Sequence
from typing import Any

from sympy import Symbol, sqrt

from ..kernel.numbers import Number, is_parametric
from ..kernel.parser import parse
from ..kernel.ranges import Facts, Range, enter
from ..numbers.convert import to_sympy


def in_sympy(x: Number, span: Range | None, symbols: Sequence[Any]) -> Any:
    """The roots that a range introduces are written in its parameters again."""
    value = to_sympy(x)
    if not (span and is_parametric(x)):
        return value
    names, value = enter(span, Facts()) if span.roots else {}, value.factor()
    for name, factor, root in reversed(span.roots):
        value = value.subs(Symbol(root), sqrt(Symbol(name) / to_sympy(parse(factor, names))))
    return value.subs({Symbol(symbol.name): symbol for symbol in symbols})
