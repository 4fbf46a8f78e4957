"""A proof's sum of squares, made explicit and written in the named points where that is shorter."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from ..kernel.errors import Undecided
from ..kernel.forms import Form, Terms, Vec, add_into
from ..kernel.numbers import Number, inverse, is_zero
from ..kernel.printer import Printer
from ..kernel.proof import Proof, check_proof
from ..kernel.reals import Real
from ..kernel.statement import Statement
from ..proof.squares import with_squares

_NAMED = 12  # characters
_ROUNDED = 400  # characters a coefficient. Longer ones come from rounding, and no point's definition cancels them.


def explicit(statement: Statement, goal: Form, proof: Proof) -> Proof:
    """The same proof with short squares and no rest. The kernel checks it again, and may raise."""
    found = with_squares(statement, goal, proof).squares
    basis = statement.basis()
    named = {index: row for index in statement.definitions if (row := _nonzero(basis[index]))}
    zero = {index for index, terms in statement.definitions.items() if not terms}
    short = []
    for weight, u in found:
        if (terms := statement.in_free_vectors(u)) and not is_zero(weight):
            is_noise = _length(list(terms.values())) > _ROUNDED * len(terms)
            short.append(
                scaled(
                    weight,
                    min(
                        {k: c for k, c in _nonzero(u.terms).items() if k not in zero},
                        terms if is_noise else _in_named_points(terms, named),
                        key=_cost,
                    ),
                )
            )
    rewritten = Proof([m for m in proof.multipliers if not all(is_zero(x) for row in m.weight for x in row)], short)
    check_proof(statement, goal, rewritten)
    return rewritten


def _nonzero(terms: Terms) -> Terms:
    return {index: c for index, c in terms.items() if not is_zero(c)}


def _length(numbers: list[Number]) -> int:
    printer = Printer()
    return sum(len(printer(x).lstrip("-")) for x in numbers)


def _clutter(numbers: list[Number]) -> tuple[int, int]:
    """First the longest denominator, where it has more than three digits, and then the total length."""
    return max([3, *(len(str(x.q)) for x in numbers if not isinstance(x, Real))]), _length(numbers)


def _cost(terms: Terms) -> int:
    """A long irrational gets a name or a formula, so its length counts only up to a point."""
    lengths = (
        min(_length([x]), _NAMED) if isinstance(x, Real) and not x.scope else _length([x]) for x in terms.values()
    )
    return 8 * len(terms) + sum(lengths)


def _in_named_points(terms: Terms, named: Mapping[int, Terms]) -> Terms:
    """Trades free vectors for a named point, for as long as that makes the sum shorter."""
    while _cost(best := min(_trades(terms, named), key=_cost, default=terms)) < _cost(terms):
        terms = best
    return terms


def _trades(terms: Terms, named: Mapping[int, Terms]) -> Iterator[Terms]:
    for index, row in named.items():
        for shared in sorted(row.keys() & terms.keys()):
            with suppress(Undecided):  # over a range, a coefficient may vanish somewhere
                share = terms[shared] * inverse(row[shared])
                yield _nonzero(add_into(add_into(dict(terms), row, -share), {index: share}))


def scaled(weight: Number, terms: Terms) -> tuple[Number, Vec]:
    """The square with the shortest numbers, out of those in which one coefficient is 1."""
    choices = []
    for index in sorted(terms):
        with suppress(Undecided):
            choices.append((weight * terms[index] ** 2, add_into({}, terms, inverse(terms[index]))))
    weight, terms = min([*choices, (weight, terms)], key=lambda pair: _clutter([pair[0], *pair[1].values()]))
    return weight, Vec(dict(sorted(terms.items())))
