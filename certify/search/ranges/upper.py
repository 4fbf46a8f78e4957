"""Multipliers and squares that are functions of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from flint import fmpq

from ...kernel.certificate import Upper
from ...kernel.forms import Terms, Vec, add_into, combine
from ...kernel.numbers import ONE, ZERO, Number, is_zero
from ...kernel.proof import Proof
from ...numbers.linear import CONSTANT, spelt_out
from ...numbers.lowest_terms import length
from ...numbers.recognise import NotFound
from ...proof.faces import Ranges
from ...proof.multipliers import Weights, upper_of, weighted_sum
from ...proof.natural import remoteness
from ...proof.primal import Entry, linear
from ...proof.squares import squares
from ...sdp.program import Block, Row
from .. import policy
from .domain import Domain
from .face import Face
from .section import Choices, Cut, sections


class Duals:
    """The proofs on a face. With a `claim`, only those whose bound is at most that."""

    def __init__(self, domain: Domain, face: Face, claim: Number | None = None) -> None:
        self.domain, self.face, self.claim = domain, face, claim
        program, frames = face.program, {k: spelt_out(frame) for k, frame in face.ranges.items()}
        blocks = (
            block.paired(frames[k], frames[k]) if k in frames else block for k, block in enumerate(program.blocks)
        )
        self.blocks = [block for block in blocks if block.matrix]
        self.blocks.sort(key=lambda b: (remoteness(program.statement, b.key), b.key[1][:1]), reverse=True)
        self.unknowns = [row for block in self.blocks for row in block.rows()]
        sums = weighted_sum(program.objective, self.unknowns, lambda form: linear(form, program.basis))
        self.bound = sums.pop(CONSTANT, {})

        def entry(a: int, b: int) -> Terms:
            return add_into({}, sums.get(Entry(min(a, b), max(a, b)), {}), -ONE if a == b else fmpq(-1, 2))

        # The squares are of the vectors that vanish at the optimum, so their matrix on these axes says it all.
        vanishing = {axis: {} for axis in program.axes} if face.vanishing is None else face.vanishing
        self.vectors = {axis: add_into({axis: ONE}, terms, -ONE) for axis, terms in vanishing.items()}
        self.squares = [[entry(a, b) for b in self.vectors] for a in self.vectors]
        equations = [terms for key, terms in sums.items() if not isinstance(key, Entry)]
        for kept in (axis for axis in program.axes if axis not in self.vectors):
            direction = {kept: ONE} | {axis: -u[kept] for axis, u in self.vectors.items() if kept in u}
            equations += [combine(direction, {b: entry(a, b) for b in direction}) for a in program.axes]
        self.excess = [] if claim is None else [add_into(add_into({}, self.bound, -ONE), {CONSTANT: claim})]
        cones = [
            self.squares,
            *([self.excess] for _ in self.excess),
            *(_cone(b) for b in self.blocks if not b.equality),
        ]
        self.choices = Choices.of(self.unknowns, cones).cut(equations)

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

    def proofs(self) -> Iterator[Callable[[], Upper]]:
        """Attempts at a proof, simplest first."""
        for point in sections(self.choices, self.cuts(), self.domain.samples) if self.choices else ():
            yield partial(self.upper, point)

    def upper(self, point: Choices) -> Upper:
        """The proof that a single choice of the multipliers makes, if its signs can be proved."""
        evidence, values = self.domain.evidence, {}
        for row in reversed(self.unknowns):
            values[row] = value = point.value({row: ONE})
            if not (evidence.is_weight(value) if row.is_signed else evidence.is_defined(value)):
                raise NotFound("a multiplier is not known to be nonnegative on the whole range")
        matrix = {a: dict(zip(self.vectors, map(point.value, row))) for a, row in zip(self.vectors, self.squares)}
        found = [self._square(weight, combine(line, self.vectors)) for weight, line in squares(matrix, evidence)]
        weights = replace(Weights.of(values), constant=point.value(self.bound))
        with evidence.guessing(None):
            return upper_of(self.face.program, weights, rest=Proof([], found))

    def _square(self, weight: Number, u: Terms) -> tuple[Number, Vec]:
        """The square of a vector on the axes, in the statement's own vectors if it is a multiple of a natural one."""
        program, at = self.face.program, self.domain.generic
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
                    if self.domain.evidence.is_weight(scaled):
                        return scaled, Vec(terms)
        u = {key: c for key, c in u.items() if not is_zero(c)}
        if not all(map(self.domain.evidence.is_defined, u.values())):
            ((weight, u),) = squares({key: add_into({}, u, weight * c) for key, c in u.items()}, self.domain.evidence)
        return weight, Vec(u)


def candidates(domain: Domain, face: Face, claim: Number | None = None) -> Iterator[Duals]:
    """With many constraints, the proofs that cite only neighbours come first, as they cost much less."""
    program = face.program
    distant = (k for k, block in enumerate(program.blocks) if remoteness(program.statement, block.key) >= 2)
    remote: Ranges = {k: {} for k in distant if face.ranges.get(k) != {}}
    if len(remote) > policy.FEW_REMOTE:
        yield Duals(domain, replace(face, ranges=face.ranges | remote), claim)
    yield Duals(domain, face, claim)


def _cone(block: Block) -> list[list[Terms]]:
    size = range(len(block.matrix))
    return [[{Row(block, min(i, j), max(i, j)): ONE} for j in size] for i in size]
