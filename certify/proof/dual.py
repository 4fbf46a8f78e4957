"""Exact multipliers near the solver's, and the proofs that they make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from flint import fmpq

from ..kernel.certificate import Upper
from ..kernel.errors import Rejected, Undecided
from ..kernel.forms import Form, Terms, add_into
from ..kernel.linalg import is_semidefinite
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_zero
from ..kernel.parser import parse
from ..kernel.proof import Multiplier, Proof, check_proof
from ..kernel.statement import Statement
from ..numbers.convert import rational, to_decimal
from ..numbers.linear import CONSTANT, Equations
from ..numbers.recognise import near
from ..sdp.arithmetic import Array, floats
from ..sdp.program import METRIC, SIGN, Key
from ..sdp.sdp import Sdp


@dataclass
class Weights:
    """For each constraint, the entries (i, j) of its multiplier; and the constant that the weighted sum leaves."""

    entries: dict[Key, Terms] = field(default_factory=dict)
    constant: Number = ZERO
    sizes: dict[Key, int] = field(default_factory=dict)

    def plus(self, other: Weights, factor: Number = ONE) -> Weights:
        entries = {key: dict(terms) for key, terms in self.entries.items()}
        for key, terms in other.entries.items():
            add_into(entries.setdefault(key, {}), terms, factor)
        return Weights(entries, self.constant + factor * other.constant, self.sizes | other.sizes)

    def scalar(self, key: Key) -> Number:
        return self.entries.get(key, {}).get((0, 0), ZERO)

    def multipliers(self) -> list[Multiplier]:
        found = []
        for (rule, at), terms in self.entries.items():
            if rule not in (METRIC, SIGN) and not all(map(is_zero, terms.values())):
                size = range(self.sizes[rule, at])
                found.append(Multiplier(rule, at, [[terms.get((i, j), ZERO) for j in size] for i in size]))
        return found


class DualRounder:
    """Rounds multipliers, given in the user's units, so that the scalars of the program cancel exactly."""

    def __init__(self, sdp: Sdp, y: Array) -> None:
        self.sdp, self.rows = sdp, list(sdp.program.rows())
        equations: dict[object, Terms] = {key: {} for key in sdp.columns}
        for key, c in sdp.program.objective.items():
            equations[key][CONSTANT] = c
        for k in range(sdp.m):
            for key, c in sdp.forms[k].scalars.items():
                if key in equations:
                    equations[key][k] = c if sdp.doubling[k] == 1 else 2 * c
        scaled = np.abs(floats(y)) * sdp.row_sizes
        for size, rows in sdp.stacks.items():
            i, j = np.triu_indices(size)
            roots = np.sqrt(scaled[rows[:, i == j]])
            scaled[rows] = roots[:, i] * roots[:, j]
        sizes = scaled / sdp.row_sizes
        room = np.where(sdp.equality, scaled.max(initial=1.0) / sdp.row_sizes, sizes)
        self.noise = np.where(sdp.equality, room / 100, sizes)
        self.equations = Equations.near(list(equations.values()), dict(enumerate(room.tolist())))

    def round(self, y: Array, tolerance: float) -> Weights:
        free = (k for k in range(self.sdp.m) if k not in self.equations.pivots)
        values = self.equations.complete({k: near(rational(y[k]), rational(tolerance * self.noise[k])) for k in free})
        weights = Weights(sizes={block.key: block.size for block in self.sdp.program.blocks})
        for k, value in sorted(values.items()):
            block, i, j = self.rows[k]
            entries = weights.entries.setdefault(block.key, {})
            share = value if i != j else value * fmpq(1, 2)
            for a, left in block.left[i].items():
                for b, right in block.right[j].items():
                    add_into(entries, {(a, b): share}, left * right)
                    add_into(entries, {(b, a): share}, left * right)
            weights.constant += 2 * share * block.matrix[i][j].constant
        return weights


def holds(statement: Statement, goal: Form, proof: Proof) -> bool:
    try:
        check_proof(statement, goal, proof)
    except (Rejected, Undecided):
        return False
    return True


def signed(statement: Statement, weights: Weights, tight: Sequence[Weights]) -> Iterator[Weights]:
    """Constraints that a lemma shows to be tight were solved as equalities. Adding that lemma mends their signs."""
    for power in (0, 1, 2, 3, 5, 8, 12, 20, 40) if tight else (0,):
        mended = weights
        for extra in tight if power else ():
            mended = mended.plus(extra, fmpq(10) ** (power - 1))
        inequalities = (m.weight for m in mended.multipliers() if not statement.families[m.rule].equality)
        if not tight or all(map(is_semidefinite, inequalities)):
            yield mended
            return


def upper_of(sdp: Sdp, weights: Weights, tight: Sequence[Weights], digits: int | None = None) -> Upper | None:
    """The bound that the weights prove, rounded up to `digits` if those are given, if the kernel agrees."""
    statement = sdp.program.statement
    if not sdp.program.objective:
        weights = Weights().plus(weights, inverse(weights.scalar((SIGN, ()))))
    bound = weights.constant
    shares = [weights.scalar((METRIC, (k,))) for k in range(len(statement.metrics))]
    if statement.recurrence:
        weights = replace(weights, entries={k: v for k, v in weights.entries.items() if k[0] != "hypothesis 0"})
    elif digits:
        bound = parse(str(to_decimal(bound, digits, up=True)))
    for mended in signed(statement, weights, tight):
        proof = Proof(mended.multipliers(), [], sdp.program.null)
        upper = Upper(bound, shares, proof) if sdp.program.objective else Upper(None, [], proof)
        if holds(statement, upper.goal(statement), proof):
            return upper
    return None
