"""What a proof leaves as a definite quadratic form, for when its exact squares have too many digits to print.

The identity defines that form exactly, and the kernel has checked that it is definite. Here its squares are completed
in ball arithmetic, and are shown as decimals.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from flint import arb

from ..kernel import limits
from ..kernel.certificate import Obligation
from ..kernel.errors import TooLarge
from ..kernel.linalg import ball_combination, ball_coordinates, stacked
from ..kernel.numbers import ONE, precisions
from ..kernel.precision import working_precision
from ..kernel.proof import remainder
from ..kernel.text import signed_sum
from ..numbers.linear import complement
from .document import Display, Paragraph, counted
from .notation import Notation
from .numerals import bracketed, decimal_formula

_DIGITS = 6
_BITS = 40  # to which each printed number is known
_NEGLIGIBLE = arb(2) ** -200  # a coefficient whose ball holds zero and is this small is left out


def explained(notation: Notation, name: str, part: Obligation) -> Paragraph:
    """Why the form that the identity calls `name` is not negative."""
    directions = complement(part.proof.null or {}, part.statement.free)
    vectors = [notation.combination({axis: ONE, **terms}) for axis, terms in directions.items()]
    vectors = [bracketed(text) if " + " in text or " - " in text else text for text in vectors]
    squares = []
    for k, (weight, *line) in enumerate(_completed(part, list(directions))):
        others = [(c < 0, f"{_decimal(abs(c))} {u}") for c, u in zip(line, vectors[k + 1 :]) if 0 not in c]
        inside = bracketed(signed_sum([(False, vectors[k]), *others]), r"\lVert", r"\rVert")
        squares.append(f"{_decimal(weight)} {inside}^{{2}}")
    words = (
        f"By the steps, ${name}$ is a quadratic form in {counted(len(vectors), 'vector')}, and"
        " completing its squares in turn gives positive weights. The exact numbers are long; rounded, they are"
    )
    return [words, Display([rf"{name} \approx {' + '.join(squares)}"])]


def _decimal(x: arb) -> str:
    return decimal_formula(Decimal(x.mid().str(2 * _DIGITS, radius=False)), _DIGITS)


def _completed(part: Obligation, axes: Sequence[int]) -> list[list[arb]]:
    """For each axis, the weight of its square and the coefficients of the later axes in it."""
    statement, gram = part.statement, remainder(*part).gram
    columns = {axis: k for k, axis in enumerate(axes)}
    for precision in precisions(limits.PRECISION):
        with working_precision(precision + len(statement.definitions)):
            lines = ball_coordinates(statement, {index: {index: ONE} for index in statement.free}, columns)
            images = stacked([ball_combination(row, lines, len(axes)) for row in gram.values()], len(axes))
            rows = list(_eliminated((stacked([lines[k] for k in gram], len(axes)).transpose() * images).tolist()))
        if all(row[0] > 0 and all(x.rel_accuracy_bits() > _BITS or x.rad() < _NEGLIGIBLE for x in row) for row in rows):
            return rows
    raise TooLarge("the squares of this proof need more precision than the limit allows")


def _eliminated(matrix: list[list[arb]]) -> Iterator[list[arb]]:
    while matrix:
        (pivot, *first), *others = matrix
        line = [x / pivot for x in first]
        yield [pivot, *line]
        matrix = [[x - row[0] * c for x, c in zip(row[1:], line)] for row in others]
