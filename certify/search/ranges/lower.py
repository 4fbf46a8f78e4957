"""Worst cases whose coordinates are functions of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

from ...kernel.forms import Terms, combine
from ...kernel.numbers import ONE
from ...kernel.proof import Lemma, Proof
from ...kernel.witness import Witness
from ...numbers.linear import CONSTANT
from ...numbers.recognise import NotFound
from ...proof.faces import opposite, tightened
from ...proof.primal import Entry, linear, realisable, witness_of
from ...proof.squares import squares
from ...sdp.program import LEVEL
from .domain import Domain
from .face import Face
from .section import Choices, Cut, sections


def witnesses(domain: Domain, face: Face) -> Iterator[Callable[[], Witness]]:
    """Attempts at a witness on the face, simplest first."""
    original, blocks = face.program.statement, face.program.blocks
    statement = Lemma(face.vanishing or {}, Proof([])).applied(original)
    program = replace(face.program, statement=statement, blocks=tightened(blocks, opposite(blocks, face.ranges)))
    axes, basis = program.axes, program.basis
    matrices = [[[linear(form, basis) for form in row] for row in block.matrix] for block in program.blocks]
    gram: list[list[Terms]] = [[{Entry(min(a, b), max(a, b)): ONE} for b in axes] for a in axes]
    keys = dict.fromkeys(key for matrix in matrices for row in matrix for terms in row for key in terms)
    scalars = [key for key in keys if key != CONSTANT and not isinstance(key, Entry)]
    entries = [Entry(*pair) for pair in combinations_with_replacement(axes, 2)]
    cones = [matrix for block, matrix in zip(program.blocks, matrices) if not block.equality]
    equations = [matrix[0][0] for block, matrix in zip(program.blocks, matrices) if block.equality]
    choices = Choices.of([*reversed(scalars), *reversed(entries)], [gram, *cones]).cut(equations)

    def vanishing(u: Terms) -> Cut:
        return [combine(combine(u, basis), dict(zip(axes, row))) for row in gram]

    groups: list[list[Cut]] = [
        [[{entry: ONE} for entry in entries]],
        [[{a.value: ONE}] for f in original.functions for a in f.samples[:1] if a.value in scalars],
        [*map(vanishing, face.natural)],
        [[{key: ONE}] for key in scalars if key != LEVEL],
        [[row[i]] for cone in cones for i, row in enumerate(cone)],
        [[{entry: ONE}] for entry in entries],
    ]

    def witness_at(point: Choices) -> Witness:
        evidence, values = domain.evidence, {key: point.value({key: ONE}) for key in scalars}
        found = squares({a: dict(zip(axes, map(point.value, row))) for a, row in zip(axes, gram)}, evidence)
        coordinates = {axis: {k: line[axis] for k, (_, line) in enumerate(found) if axis in line} for axis in axes}
        witness = witness_of(original, program, [weight for weight, _ in found], coordinates, values)
        numbers = [*values.values(), *(x for u in witness.vectors.values() for x in u)]
        with evidence.guessing(None):
            if not all(map(evidence.is_defined, numbers)) or realisable(original, witness) is None:
                raise NotFound("the worst case is not known to satisfy every constraint on the whole range")
        return witness

    for point in sections(choices, groups, domain.samples) if choices else ():
        yield partial(witness_at, point)
