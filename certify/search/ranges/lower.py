"""Worst cases whose coordinates are functions of the parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

from ...kernel.forms import Terms, combine
from ...kernel.numbers import ONE
from ...kernel.proof import Lemma, Proof
from ...kernel.witness import Witness
from ...numbers.linear import CONSTANT, complement
from ...proof.faces import tightened
from ...proof.primal import Entry, linear, realisable, witness_of
from ...sdp.program import LEVEL
from .face import Face
from .section import Cut, Family, sections
from .setting import Setting
from .squares import is_proved, squares


def witnesses(setting: Setting, face: Face) -> Iterator[tuple[Witness, bool] | None]:
    """Witnesses on the face, each with whether it is realisable. None for one whose signs could not be proved."""
    original, blocks = face.program.statement, face.program.blocks
    slack = {k: complement(face.ranges[k], range(b.size)) if k in face.ranges else {} for k, b in enumerate(blocks)}
    statement = Lemma(face.vanishing or {}, Proof([])).applied(original)
    program = replace(face.program, statement=statement, blocks=tightened(blocks, slack))
    axes = program.axes
    basis = statement.forward({axis: {axis: ONE} for axis in axes})
    matrices = [[[linear(form, basis) for form in row] for row in block.matrix] for block in program.blocks]
    gram: list[list[Terms]] = [[{Entry(min(a, b), max(a, b)): ONE} for b in axes] for a in axes]
    keys = dict.fromkeys(key for matrix in matrices for row in matrix for terms in row for key in terms)
    scalars = [key for key in keys if key != CONSTANT and not isinstance(key, Entry)]
    entries = [Entry(*pair) for pair in combinations_with_replacement(axes, 2)]
    cones = [matrix for block, matrix in zip(program.blocks, matrices) if not block.equality]
    equations = [matrix[0][0] for block, matrix in zip(program.blocks, matrices) if block.equality]
    family = Family.of([*reversed(scalars), *reversed(entries)], [gram, *cones]).cut(equations)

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
    for point in sections(family, groups, setting.samples) if family else ():
        values = {key: point.value({key: ONE}) for key in scalars}
        found = squares(setting, {a: dict(zip(axes, map(point.value, row))) for a, row in zip(axes, gram)})
        if found is None:
            yield None
            continue
        coordinates = {axis: {k: line[axis] for k, (_, line) in enumerate(found) if axis in line} for axis in axes}
        witness = witness_of(original, program, [weight for weight, _ in found], coordinates, values)
        numbers = [*values.values(), *(x for u in witness.vectors.values() for x in u)]
        with setting.evidence.guessing(None):
            real = realisable(original, witness) if all(is_proved(setting, x) for x in numbers) else None
        yield None if real is None else (witness, real)
