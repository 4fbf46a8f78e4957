"""The one way from multipliers to a proof, at a point, over a range and for a Lyapunov function.

Each row of a program has an unknown multiplier. `weighted_sum` gives the equations that they must satisfy. A solution
of those becomes `Weights`, and `proof_of` or `upper_of` hands it to the kernel. Only the way of solving differs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from flint import fmpq

from ..kernel.certificate import Upper
from ..kernel.errors import Rejected, Undecided
from ..kernel.forms import Form, Terms, add_into
from ..kernel.linalg import is_semidefinite
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_zero
from ..kernel.parser import parse
from ..kernel.proof import Multiplier, Proof, check_proof
from ..kernel.statement import FIRST_HYPOTHESIS, Key, Statement
from ..numbers.convert import rational, to_decimal
from ..numbers.linear import CONSTANT
from ..numbers.recognise import Field, NotFound
from ..sdp.arithmetic import Array, floats
from ..sdp.program import METRIC, SIGN, Program, Row
from ..sdp.sdp import Sdp
from .pivots import equations_near

_MENDING_POWERS = (-1, 0, 1, 2, 4, 7, 11, 19, 39)  # of ten: how much of a lemma is added, as little as will do


def weighted_sum(objective: Terms, rows: Iterable[Row], parts: Callable[[Form], Terms]) -> dict[Any, Terms]:
    """The objective plus the weighted rows: the coefficient of each of their parts, as a function of the weights."""
    sums: dict[Any, Terms] = {key: {CONSTANT: c} for key, c in objective.items()}
    for row in rows:
        for key, c in parts(row.form).items():
            sums.setdefault(key, {})[row] = c if row.copies == 1 else 2 * c
    return sums


@dataclass
class Weights:
    """For each constraint, the entries (i, j) of its multiplier; and the constant that the weighted sum leaves."""

    entries: dict[Key, Terms] = field(default_factory=dict)
    constant: Number = ZERO
    sizes: dict[Key, int] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Mapping[Row, Number]) -> Weights:
        """A block may be a part of its constraint's matrix. Its multiplier goes back to that part."""
        weights = cls()
        for row, value in values.items():
            block, whole = row.block, value if row.copies == 1 else 2 * value
            entries, weights.sizes[block.key] = weights.entries.setdefault(block.key, {}), block.size
            for a, left in block.left[row.i].items():
                for b, right in block.right[row.j].items():
                    add_into(entries, {(a, b): whole, (b, a): whole}, left * right * (ONE if a == b else fmpq(1, 2)))
            weights.constant += whole * row.form.constant
        return weights

    @classmethod
    def of_proof(cls, proof: Proof) -> Weights:
        weights = cls()
        for m in proof.multipliers:
            weights.entries[m.rule, m.at] = {(i, j): x for i, row in enumerate(m.weight) for j, x in enumerate(row)}
            weights.sizes[m.rule, m.at] = len(m.weight)
        return weights

    def plus(self, other: Weights, factor: Number = ONE) -> Weights:
        entries = {key: dict(terms) for key, terms in self.entries.items()}
        for key, terms in other.entries.items():
            add_into(entries.setdefault(key, {}), terms, factor)
        return Weights(entries, self.constant + factor * other.constant, self.sizes | other.sizes)

    def scalar(self, key: Key) -> Number:
        return self.entries.get(key, {}).get((0, 0), ZERO)

    def multipliers(self, statement: Statement) -> list[Multiplier]:
        """Those of the statement's constraints. The weight of a recurrence's V <= 1 is its rate, and is not cited."""
        found = []
        for (rule, at), terms in self.entries.items():
            is_cited = rule in statement.families and not (statement.recurrence and rule == FIRST_HYPOTHESIS)
            if is_cited and not all(map(is_zero, terms.values())):
                size = range(self.sizes[rule, at])
                found.append(Multiplier(rule, at, [[terms.get((i, j), ZERO) for j in size] for i in size]))
        return found


def proof_of(statement: Statement, goal: Form, weights: Weights, rest: Proof, tight: Sequence[Weights] = ()) -> Proof:
    """The weights, with the squares or the kernel of `rest`, as a proof that the kernel accepts.

    `tight` holds the weights of lemmas. The constraints that they show to be tight were solved as equalities, so their
    multipliers may be negative. Adding enough of the lemmas mends that.
    """

    def has_right_signs(multipliers: list[Multiplier]) -> bool:
        return all(is_semidefinite(m.weight) for m in multipliers if not statement.families[m.rule].equality)

    choices = (mended.multipliers(statement) for mended in _mended(weights, tight))
    multipliers = next((choice for choice in choices if not tight or has_right_signs(choice)), None)
    if multipliers is None:
        raise NotFound("a multiplier stays negative")
    proof = replace(rest, multipliers=multipliers)
    try:
        check_proof(statement, goal, proof)
    except (Rejected, Undecided) as refusal:
        raise NotFound(f"with exact multipliers, {refusal}") from None
    return proof


def _mended(weights: Weights, tight: Sequence[Weights]) -> Iterator[Weights]:
    yield weights
    for power in _MENDING_POWERS:
        mended = weights
        for lemma in tight:
            mended = mended.plus(lemma, fmpq(10) ** power)
        yield mended


def upper_of(
    program: Program, weights: Weights, tight: Sequence[Weights] = (), rest: Proof | None = None, digits: int = 0
) -> Upper:
    """The bound that the weights prove, rounded up to `digits` if those are given. On a cone, a contradiction.

    Unless `rest` has the squares, they are left to the kernel, as a matrix that is definite on the program's axes.
    """
    statement, rest = program.statement, rest or Proof([], [], program.null)
    if program.objective:
        bound = weights.constant
        if digits and not statement.recurrence:
            bound = parse(str(to_decimal(bound, digits, up=True)))
        upper = Upper(bound, [weights.scalar((METRIC, (k,))) for k in range(len(statement.metrics))], rest)
    else:
        upper, weights = Upper(None, [], rest), Weights().plus(weights, inverse(weights.scalar((SIGN, ()))))
    return replace(upper, proof=proof_of(statement, upper.goal(statement), weights, rest, tight))


class DualRounder:
    """Rounds a solver's multipliers, given in the user's units, so that the scalars of the program cancel exactly."""

    def __init__(self, sdp: Sdp, y: Array, numbers: Field) -> None:
        self.rows, self.y, self.numbers = sdp.rows, y, numbers
        scaled = np.abs(floats(y)) * sdp.row_sizes
        for size, rows in sdp.stacks.items():
            i, j = np.triu_indices(size)
            roots = np.sqrt(scaled[rows[:, i == j]])
            scaled[rows] = roots[:, i] * roots[:, j]
        sizes = scaled / sdp.row_sizes
        # An inequality's multiplier can move by its own size. An equality's has no sign to keep.
        room = np.where(sdp.equality, scaled.max(initial=1.0) / sdp.row_sizes, sizes)
        self.noise = np.where(sdp.equality, room / 100, sizes)
        sums = weighted_sum(sdp.program.objective, self.rows, lambda form: form.scalars)
        self.equations = equations_near([sums[key] for key in sdp.columns], dict(zip(self.rows, room.tolist())))
        if not self.equations.is_consistent:
            raise NotFound("no multipliers make the function values cancel")

    def round(self, tolerance: float) -> Weights:
        near, pivots = self.numbers.near, self.equations.pivots
        free = ((row, y, noise) for row, y, noise in zip(self.rows, self.y, self.noise) if row not in pivots)
        values = self.equations.complete(
            {row: near(rational(y), rational(tolerance * noise)) for row, y, noise in free}
        )
        return Weights.of({row: values[row] for row in self.rows})
