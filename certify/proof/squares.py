"""A semidefinite matrix as a sum of weighted squares, and proofs with their squares written out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..kernel.forms import Form, Terms, Vec, add_into, combine
from ..kernel.numbers import ONE, Number, is_nonnegative, is_zero
from ..kernel.printer import Printer
from ..kernel.proof import Proof, along, remainder
from ..kernel.reals import Real, polynomial
from ..kernel.statement import Statement
from ..numbers.linear import complement
from ..numbers.lowest_terms import length, lowest_terms
from ..numbers.recognise import NotFound

Squares = list[tuple[Number, Terms]]
_SHORT_DIGITS = 5  # a reader can check by hand with integers of this length
_TERM_LENGTH, _SQUARE_LENGTH = 4, 6  # in characters, besides their numbers


class Signs:
    """What is proved about a number. Over a range, a subclass searches for the evidence."""

    def is_defined(self, x: Number) -> bool:
        return True

    def is_weight(self, x: Number) -> bool:
        """Whether x is defined and nonnegative."""
        return is_nonnegative(x)


def squares(matrix: Mapping[int, Terms], signs: Signs = Signs()) -> Squares:  # noqa: B008
    """Gaussian elimination on a symmetric matrix, taking the shortest pivot each time, and of those the first."""
    rows, found = matrix, []
    while any((rows := {i: _cleaned(row) for i, row in rows.items()}).values()):
        pivots = sorted((i for i in rows if i in rows[i]), key=lambda i: length(rows[i][i]))
        choices = (_square_at(pivot, rows[pivot], signs) for pivot in pivots)
        if not (square := next((square for square in choices if signs.is_weight(square[0])), None)):
            raise NotFound("what the multipliers leave is not known to be a sum of squares")
        weight, line = square
        for i, c in line.items():
            add_into(rows[i], line, -weight * c)
        found.append(square)
    return found


def _cleaned(row: Terms) -> Terms:
    return {key: lowest_terms(c) for key, c in row.items() if not is_zero(c)}


def _square_at(pivot: int, row: Terms, signs: Signs) -> tuple[Number, Terms]:
    """Over a range, a pivot may vanish on the boundary. So the line is cleared of the poles that dividing makes."""
    line = _cleaned(add_into({}, row, 1 / row[pivot]))
    for key in list(line):
        if isinstance(c := line[key], Real) and not signs.is_defined(c):
            line = _cleaned(add_into({}, line, polynomial(c.atoms, c.den)))
    return lowest_terms(row[pivot] / line[pivot] ** 2), line


def rank_one_terms(weight: Sequence[Sequence[Number]]) -> Squares:
    """Pairs (c, v), as many as the rank, with c > 0 and the sum of c v v' equal to the semidefinite multiplier.

    Each stands for c times the scalar inequality v' M v >= 0, where v maps rows of the constraint's M to numbers.
    """
    rows = list(enumerate(weight))
    return min((squares({i: dict(enumerate(row)) for i, row in o}) for o in (rows, rows[::-1])), key=text_length)


def with_squares(
    statement: Statement, goal: Form, proof: Proof, split: Callable[[Mapping[int, Terms]], Squares] = squares
) -> Proof:
    """The same proof with its rest as weighted squares, eliminating forwards or backwards, whichever is shorter."""
    if proof.null is None:
        return proof
    vectors = {axis: {axis: ONE, **terms} for axis, terms in complement(proof.null, statement.free).items()}
    matrix = along(statement, remainder(statement, goal, proof), {axis: {} for axis in vectors})
    choices = []
    for axes in (list(vectors), list(vectors)[::-1]):
        found = split({axis: matrix.get(axis, {}) for axis in axes})
        choices.append([(weight, combine(line, vectors)) for weight, line in found])
    shortest = min(choices, key=text_length)
    return replace(proof, squares=[*proof.squares, *((weight, Vec(u)) for weight, u in shortest)], null=None)


def text_length(found: Squares) -> int:
    text = Printer()
    return sum(len(text(x)) for weight, u in found for x in (weight, *u.values()))


def reading_length(found: Squares, more: int = 0) -> int:
    """About the printed characters, with `more` of them, and twice that again for each digit too many."""
    text = " ".join(map(Printer(), (x for weight, u in found for x in (weight, *u.values()))))
    longest = max(map(len, re.findall(r"\d+", text)), default=0)
    length = more + len(text) + sum(_SQUARE_LENGTH + _TERM_LENGTH * len(u) for _, u in found)
    return length * (1 + 2 * max(0, longest - _SHORT_DIGITS))
