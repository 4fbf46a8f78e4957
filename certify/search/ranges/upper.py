"""Multipliers and squares that are functions of the parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from flint import fmpq

from ...kernel.certificate import Upper
from ...kernel.forms import Terms, Vec, add_into, combine
from ...kernel.numbers import ONE, ZERO, Number, is_zero
from ...kernel.proof import Proof
from ...numbers.linear import CONSTANT, spelt_out
from ...numbers.lowest_terms import length
from ...proof.dual import Weights, holds
from ...proof.faces import Ranges
from ...proof.primal import Entry, linear
from ...sdp.program import METRIC, Block
from .face import Face
from .section import Cut, Family, sections
from .setting import Setting
from .squares import is_proved, squares

_FEW = 8


class Weight(NamedTuple):
    """The unknown that is entry (i, j) of a block's multiplier."""

    block: Block
    i: int
    j: int


class Duals:
    """The proofs on a face. With a `claim`, only those whose bound is at most that."""

    def __init__(self, setting: Setting, face: Face, claim: Number | None = None) -> None:
        self.setting, self.face, self.claim = setting, face, claim
        program, frames = face.program, {k: spelt_out(frame) for k, frame in face.ranges.items()}
        blocks = (
            block.paired(frames[k], frames[k]) if k in frames else block for k, block in enumerate(program.blocks)
        )
        self.blocks = sorted((block for block in blocks if block.matrix), key=_remoteness, reverse=True)
        self.unknowns = [Weight(block, i, j) for block in self.blocks for i, j in block.places()]
        sums: dict[Any, Terms] = {key: {CONSTANT: c} for key, c in program.objective.items()}
        for w in self.unknowns:
            for key, c in linear(w.block.matrix[w.i][w.j], face.basis).items():
                sums.setdefault(key, {})[w] = c if w.i == w.j else 2 * c
        self.bound = sums.pop(CONSTANT, {})

        def entry(a: int, b: int) -> Terms:
            return add_into({}, sums.get(Entry(min(a, b), max(a, b)), {}), -ONE if a == b else fmpq(-1, 2))

        # The squares are of the vectors that vanish at the optimum, so their matrix on these axes says it all.
        self.vectors = {
            axis: add_into({axis: ONE}, terms, -ONE)
            for axis, terms in (
                {axis: {} for axis in program.axes} if face.vanishing is None else face.vanishing
            ).items()
        }
        self.squares = [[entry(a, b) for b in self.vectors] for a in self.vectors]
        equations = [terms for key, terms in sums.items() if not isinstance(key, Entry)]
        for kept in (axis for axis in program.axes if axis not in self.vectors):
            direction = {kept: ONE} | {axis: -u[kept] for axis, u in self.vectors.items() if kept in u}
            equations += [combine(direction, {b: entry(a, b) for b in direction}) for a in program.axes]
        self.excess = [] if claim is None else [add_into(add_into({}, self.bound, -ONE), {CONSTANT: claim})]
        cones = [self.squares, *([self.excess] for _ in self.excess), *map(_cone, self._signed())]
        self.family = Family.of(self.unknowns, cones).cut(equations)

    def _signed(self) -> list[Block]:
        return [block for block in self.blocks if not block.equality]

    def cuts(self) -> list[list[Cut]]:
        """Fewer constraints, then fewer squares, then equal multipliers and no cross terms."""
        scalars = [w for w in self.unknowns if w.block.size == 1]
        return [
            [self.excess],
            [[{w: ONE}] for w in self.unknowns if w.i == w.j],
            [[row[i]] for i, row in enumerate(self.squares)],
            [[{a: ONE, b: -ONE}] for a, b in combinations(scalars, 2) if a.block.key[1] == b.block.key[1][::-1]],
            [[entry] for i, row in enumerate(self.squares) for entry in row[:i]],
        ]

    def proofs(self) -> Iterator[Upper | None]:
        for point in sections(self.family, self.cuts(), self.setting.samples) if self.family else ():
            yield self.upper(point)

    def upper(self, point: Family) -> Upper | None:
        """The proof that a single point of the family makes, if its signs can be proved."""
        setting, statement = self.setting, self.face.program.statement
        weights = Weights(sizes={block.key: block.size for block in self.blocks})
        for w in self.unknowns:
            value, entries = point.value({w: ONE}), weights.entries.setdefault(w.block.key, {})
            if not is_proved(setting, value, w.i == w.j and not w.block.equality):
                return None
            for i, j in {(w.i, w.j), (w.j, w.i)}:
                for a, left in w.block.left[i].items():
                    add_into(entries, {(a, b): right for b, right in w.block.right[j].items()}, value * left)
        matrix = {a: dict(zip(self.vectors, map(point.value, row))) for a, row in zip(self.vectors, self.squares)}
        if (found := squares(setting, matrix)) is None:
            return None
        multipliers = [m for m in weights.multipliers() if not (statement.recurrence and m.rule == "hypothesis 0")]
        proof = Proof(multipliers[::-1], [self._square(weight, combine(line, self.vectors)) for weight, line in found])
        shares = [weights.scalar((METRIC, (k,))) for k in range(len(statement.metrics))]
        upper = Upper(point.value(self.bound), shares, proof)
        with setting.evidence.guessing(None):
            return upper if holds(statement, upper.goal(statement), proof) else None

    def _square(self, weight: Number, u: Terms) -> tuple[Number, Vec]:
        """The square of a vector on the axes, in the statement's own vectors if it is a multiple of a natural one."""
        program, at = self.face.program, self.setting.generic
        for pivot, terms in program.null.items():
            add_into(u, {pivot: -sum((c * u.get(axis, ZERO) for axis, c in terms.items()), ZERO)})
        for terms in sorted(self.face.natural, key=len):
            other = program.statement.in_free_vectors(Vec(terms))
            if other and other.keys() == u.keys() and sum(map(length, terms.values())) <= sum(map(length, u.values())):
                first = next(iter(u))
                if all(
                    abs(at(u[k]) * at(other[first]) / (at(u[first]) * at(c)) - 1) * 2**200 < 1 for k, c in other.items()
                ):
                    scaled = weight * (u[first] / other[first]) ** 2
                    if is_proved(self.setting, scaled, nonnegative=True):
                        return scaled, Vec(terms)
        u = {key: c for key, c in u.items() if not is_zero(c)}
        if not all(is_proved(self.setting, c) for c in u.values()):
            cleared = squares(self.setting, {key: add_into({}, u, weight * c) for key, c in u.items()})
            weight, u = cleared[0] if cleared else (weight, u)
        return weight, Vec(u)


def candidates(setting: Setting, face: Face, claim: Number | None = None) -> Iterator[Duals]:
    """With many constraints, the proofs that cite only neighbours come first, as they cost much less."""
    blocks = face.program.blocks
    remote: Ranges = {k: {} for k, block in enumerate(blocks) if _remoteness(block)[1] > 1 and face.ranges.get(k) != {}}
    if len(remote) > _FEW:
        yield Duals(setting, replace(face, ranges=face.ranges | remote), claim)
    yield Duals(setting, face, claim)


def _cone(block: Block) -> list[list[Terms]]:
    size = range(len(block.matrix))
    return [[{Weight(block, min(i, j), max(i, j)): ONE} for j in size] for i in size]


def _remoteness(block: Block) -> tuple[int, ...]:
    """Known proofs mostly compare a sample with the next one, and the solution, which comes first, with each."""
    at = block.key[1]
    if len(at) != 2:
        return (0, 0)
    return (1, 0 if at[0] == 0 else abs(at[0] - at[1]), at[0] > at[1])
