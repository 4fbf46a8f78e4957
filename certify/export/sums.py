"""The terms of an identity, with each run that follows a formula written as one sum over k.

Runs are found in the printed symbols. Terms whose symbols differ only in their subscripts have the same shape, and
among those a run is a list in which some subscripts go up in step while the others stay. So putting each k into the
sum gives back exactly the terms that it replaces.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, permutations

from ..kernel.errors import Undecided
from ..kernel.forms import Vec
from ..kernel.numbers import ONE, Number, inverse, is_zero
from ..kernel.text import signed_sum
from .named import NamedNumbers
from .notation import Notation
from .numerals import bracketed
from .patterns import COUNTER, Formula, formula_for, shifted

_SUBSCRIPT = re.compile(r"(?<=_\{)(?:0|-?[1-9][0-9]*)(?=\})")
_FEWEST = 3  # terms in a sum
_LONG_SQUARE = 7  # vectors, from which on a square may hold a sum itself
_FRACTION = 12  # characters that a fraction inside a square counts for
_STRIDES = (1, 2, 3)  # where points are only numbered, each iteration may make several
_TRIMS = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1))  # the ends of a run are often special
_Indices = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Term:
    """weight * symbols[0], or with a `vector` weight * |vector|^2. Its terms are then in the order of `symbols`."""

    weight: Number
    symbols: Sequence[str]
    vector: Vec | None = None

    def shape(self) -> tuple[object, ...]:
        return self.vector is None, *(_SUBSCRIPT.sub("", symbol) for symbol in self.symbols)

    def indices(self) -> _Indices:
        return tuple(int(index) for symbol in self.symbols for index in _SUBSCRIPT.findall(symbol))


def square_term(notation: Notation, weight: Number, u: Vec) -> Term:
    """Its vectors are in an order that does not depend on k: points first, and of a kind the latest."""

    def place(index: int) -> tuple[object, ...]:
        alone = Term(ONE, [notation.vectors[index]])
        return index in notation.gradients, not alone.indices(), alone.shape(), [-k for k in alone.indices()]

    order = sorted(u.terms, key=place)
    return Term(weight, [notation.vectors[k] for k in order], Vec({k: u.terms[k] for k in order}))


class Sums:
    def __init__(self, notation: Notation, named: NamedNumbers) -> None:
        self.notation, self.named = notation, named

    def written(self, terms: Sequence[Term]) -> str:
        return self.notation.number.weighted(self._gathered([term for term in terms if not is_zero(term.weight)]))

    def _gathered(self, terms: Sequence[Term]) -> Iterator[tuple[Number, str]]:
        """Each sum stands where its first term stood. Numbers are written last, as that may give them names."""
        shapes: dict[object, dict[_Indices, Term]] = {}
        for term in terms:
            shapes.setdefault(term.shape(), {}).setdefault(term.indices(), term)
        sums = {term: write for alike in shapes.values() for run, write in self._sums(alike) for term in run}
        done = set()
        for term in terms:
            if term not in sums:
                yield term.weight, self._square(term.vector) if term.vector else term.symbols[0]
            elif sums[term] not in done:
                done.add(sums[term])
                yield sums[term]()

    def _square(self, u: Vec) -> str:
        if len(u.terms) >= _LONG_SQUARE:
            inner = [Term(c, [self.notation.vectors[k]]) for k, c in u.terms.items()]
            if any(r"\sum" in text for _, text in self._gathered(inner)):
                return _squared(self.written(inner))
        return self.notation.square(u)

    def _sums(self, alike: dict[_Indices, Term]) -> Iterator[tuple[list[Term], Callable[[], tuple[Number, str]]]]:
        taken: set[_Indices] = set()
        for whole, step in sorted(_runs(alike), key=lambda pair: -len(pair[0])):
            for start, stop in _TRIMS:
                run = whole[start : len(whole) - stop]
                if (
                    len(run) >= _FEWEST
                    and taken.isdisjoint(run)
                    and (write := self._sum([alike[at] for at in run], step))
                ):
                    taken.update(run)
                    yield [alike[at] for at in run], write
                    break

    def _sum(self, run: Sequence[Term], step: _Indices) -> Callable[[], tuple[Number, str]] | None:
        indices, stride = run[0].indices(), max(step)
        first = min(index for index, moves in zip(indices, step) if moves) // stride
        if not (formulas := self._formulas(run, first)):
            return None
        subscripts = (shifted(i - stride * first, stride) if moves else str(i) for i, moves in zip(indices, step))
        symbols = [_SUBSCRIPT.sub(lambda _: next(subscripts), symbol) for symbol in run[0].symbols]

        def write() -> tuple[Number, str]:
            (negative, weight), *coefficients = (formula.written(self.notation.number) for formula in formulas)
            body = _squared(_combination(coefficients, symbols)) if coefficients else symbols[0]
            sign = rf"\sum_{{{COUNTER}={first}}}^{{{self.named.limit(first + len(run) - 1)}}}"
            pieces = (sign, weight, body) if COUNTER in weight else (weight, sign, body)
            return -ONE if negative else ONE, " ".join(filter(None, pieces)).replace(COUNTER, self.named.counter)

        return write

    def _formulas(self, run: Sequence[Term], first: int) -> list[Formula] | None:
        """For the weight and for each coefficient. A square can be scaled so that any one coefficient is 1."""
        choices = []
        for columns in _scalings(run):
            found = []
            for column in columns:
                if not (formula := formula_for(column, first, self.named.sequences)):
                    break
                found.append(formula)
            else:
                choices.append(found)
        return min(choices, key=_clutter, default=None)


def _clutter(formulas: Sequence[Formula]) -> int:
    """A fraction is better as the weight of a square than inside it."""
    fractions = sum(any(exponent < 0 for _, exponent in formula.factors) for formula in formulas[1:])
    return sum(map(Formula.length, formulas)) + _FRACTION * fractions


def _runs(alike: dict[_Indices, Term]) -> Iterator[tuple[list[_Indices], _Indices]]:
    """Each run that cannot be made longer, and the step from one of its terms to the next."""
    differences = {tuple(j - i for i, j in zip(a, b)) for a, b in permutations(alike, 2)}
    for step in sorted(step for step in differences if max(step) in _STRIDES and set(step) <= {0, max(step)}):
        for start in sorted(alike):
            ahead = (tuple(i + k * d for i, d in zip(start, step)) for k in count(-1))
            if next(ahead) not in alike:
                run = []
                while (at := next(ahead)) in alike:
                    run.append(at)
                yield run, step


def _scalings(run: Sequence[Term]) -> Iterator[list[Sequence[Number]]]:
    """The weights of a run, and then the coefficients of each vector."""
    rows = [list(term.vector.terms.values()) for term in run if term.vector]
    if not rows:
        yield [[term.weight for term in run]]
    for column in zip(*rows):
        with suppress(Undecided):
            scaled = [[term.weight * c * c, *(x * inverse(c) for x in row)] for term, row, c in zip(run, rows, column)]
            yield list(zip(*scaled))


def _combination(coefficients: Sequence[tuple[bool, str]], symbols: Sequence[str]) -> str:
    """It opens with a plus, as its sign does not matter in a square. c u - c v becomes c (u - v)."""
    parts = [(negative != coefficients[0][0], size, name) for (negative, size), name in zip(coefficients, symbols)]
    terms = []
    while parts:
        negative, size, name = parts.pop(0)
        if size and parts and parts[0][:2] == (not negative, size):
            name = f"({name} - {parts.pop(0)[2]})"
        terms.append((negative, f"{size} {name}".strip()))
    return signed_sum(terms)


def _squared(formula: str) -> str:
    return bracketed(formula, r"\lVert", r"\rVert") + "^{2}"
