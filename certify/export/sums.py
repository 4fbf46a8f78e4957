"""The terms of an identity, with each run that follows a formula written as one sum over k.

Runs are found in the printed symbols. Terms whose symbols differ only in their subscripts have the same shape, and
among those a run is a list in which some subscripts go up in step while the others stay. So putting each k into the
sum gives back exactly the terms that it replaces.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, permutations

from ..kernel.errors import Undecided
from ..kernel.forms import Vec
from ..kernel.numbers import ONE, Number, inverse, is_zero
from ..kernel.statement import Statement
from ..kernel.text import signed_sum
from .named import NamedNumbers
from .notation import Notation
from .numerals import bracketed
from .patterns import COUNTER, Formula, formula_for, shifted

_SUBSCRIPT = re.compile(r"(?<=_\{)(?:0|-?[1-9][0-9]*)(?=\})")
_FEWEST = 3  # terms in a sum
_LONG_SQUARE = 6  # vectors, from which on a square may hold a sum itself
_FRACTION = 12  # characters that a fraction inside a square counts for
_STRIDES = (1, 2, 3)  # where points are only numbered, each iteration may make several
_TRIMS = ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1))  # the ends of a run are often special
_Indices = tuple[int, ...]
_Write = Callable[[], tuple[Number, str]]  # gives a weight and a formula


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
    order = _in_order(notation, u.terms)
    return Term(weight, [notation.vectors[k] for k in order], Vec({k: u.terms[k] for k in order}))


def _in_order(notation: Notation, vectors: Iterable[int]) -> list[int]:
    """An order that does not depend on k: points first, and of a kind the latest."""

    def place(index: int) -> tuple[object, ...]:
        alone = Term(ONE, [notation.vectors[index]])
        return index in notation.gradients, not alone.indices(), alone.shape(), [-k for k in alone.indices()]

    return sorted(vectors, key=place)


class Sums:
    """`statement` is the one in which the identity holds: a lemma may have left it fewer free vectors."""

    def __init__(self, notation: Notation, named: NamedNumbers, statement: Statement) -> None:
        self.notation, self.named, self.statement = notation, named, statement

    def written(self, terms: Sequence[Term]) -> str:
        """Numbers are written last, as that may give them names."""
        return self.notation.number.weighted(write() for write in self._gathered(terms))

    def _gathered(self, terms: Sequence[Term]) -> list[_Write]:
        """Each sum stands where its first term stood."""
        terms, shapes = [term for term in terms if not is_zero(term.weight)], dict[object, dict[_Indices, Term]]()
        for term in terms:
            shapes.setdefault(term.shape(), {}).setdefault(term.indices(), term)
        sums = {term: write for alike in shapes.values() for run, write in self._sums(alike) for term in run}
        return list(dict.fromkeys(sums.get(term) or partial(self._alone, term) for term in terms))

    def _alone(self, term: Term) -> tuple[Number, str]:
        """A square is written in the free vectors instead, if those make a sum that is no longer."""
        if (u := term.vector) is None:
            return term.weight, term.symbols[0]
        free = self.statement.in_free_vectors(u)
        if len(free) >= _LONG_SQUARE:
            with suppress(Undecided):
                lead = _in_order(self.notation, free)[0]
                order = [lead, *sorted(free.keys() - {lead})]
                parts = self._gathered([Term(free[k] * inverse(free[lead]), [self.notation.vectors[k]]) for k in order])
                if len(parts) < len(free) and len(parts) <= len(u.terms):
                    inside = self.notation.number.weighted(write() for write in parts)
                    return term.weight * free[lead] ** 2, _squared(inside)
        return term.weight, self.notation.square(u)

    def _sums(self, alike: dict[_Indices, Term]) -> Iterator[tuple[list[Term], _Write]]:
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

    def _sum(self, run: Sequence[Term], step: _Indices) -> _Write | None:
        indices, stride = run[0].indices(), max(step)
        first = min(index for index, moves in zip(indices, step) if moves) // stride
        if not (formulas := self._formulas(run, first)):
            return None
        subscripts = (shifted(i - stride * first, stride) if moves else str(i) for i, moves in zip(indices, step))
        symbols = [_SUBSCRIPT.sub(lambda _: next(subscripts), symbol) for symbol in run[0].symbols]

        def write() -> tuple[Number, str]:
            weight, *coefficients = (formula.written(self.notation.number) for formula in formulas)
            body = _squared(_combination([c.whole() for c in coefficients], symbols)) if coefficients else symbols[0]
            sign = rf"\sum_{{{COUNTER}={first}}}^{{{self.named.index(first + len(run) - 1)}}}"
            text = " ".join(filter(None, (weight.constant, sign, weight.rest, body)))
            return -ONE if weight.negative else ONE, text.replace(COUNTER, self.named.counter)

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
    text = bracketed(formula, r"\lVert", r"\rVert")
    return (rf"\Bigl\lVert {formula} \Bigr\rVert" if r"\sum" in formula or r"\frac" in formula else text) + "^{2}"
