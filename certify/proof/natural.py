"""What proofs by hand tend to use: the statement's own vectors, and inequalities between neighbours."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import TypeVar

from ..kernel.forms import Terms
from ..kernel.numbers import ONE, ZERO
from ..kernel.statement import Key, Statement
from ..sdp.program import Program, solutions

T = TypeVar("T")
_MOST_FOR_ALL_PAIRS = 11  # samples; of more, only the first and the neighbours are paired, which keeps the count linear


def natural_vectors(program: Program) -> list[Terms]:
    """Vectors that a proof is likely to square, and a worst case to make zero. The likeliest come first."""
    statement = program.statement
    found: list[Terms] = []
    for function in statement.functions:
        for slope in (*(slope for slope in function.kind.curvature() if slope is not None), ZERO):
            found += [(b.g - a.g - slope * (b.x - a.x)).terms for a, b in _pairs(function.samples)]
        found += [(b.x - a.x).terms for a, b in _pairs(function.samples)]
    found += [w.terms for row in program.rows() for _, u, v in row.form.products for w in ((u,) if u is v else (u, v))]
    found += [{index: ONE} for index in range(len(statement.vectors))]
    answers = {k for function in statement.functions for a in function.samples for k in a.vectors[1:]}
    found += [{b: ONE, a: -ONE} for a, b in _pairs([k for k in range(len(statement.vectors)) if k not in answers])]
    without_zeros = ({k: c for k, c in terms.items() if statement.definitions.get(k) != {}} for terms in found)
    return list(filter(None, without_zeros))


def _pairs(items: Sequence[T]) -> Iterable[tuple[T, T]]:
    if len(items) <= _MOST_FOR_ALL_PAIRS:
        return combinations(items, 2)
    return [*((items[0], item) for item in items[1:]), *pairwise(items[1:])]


def remoteness(statement: Statement, key: Key) -> float:
    """How unlikely a proof by hand is to use the constraint. Neighbours and pairs with a solution are below 2."""
    rule, at = key
    if len(at) != 2:
        return 0.0
    points = solutions(statement)
    first, second = (over[k].vectors[0] in points for over, k in zip(statement.families[rule].over, at))
    if first or second:
        return 0.5 if first else 1.8
    return min(abs(at[0] - at[1]), 3) + 0.5 * (at[0] > at[1])
