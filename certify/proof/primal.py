"""Exact points of a program near the solver's, and the witnesses that they make."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpq

from ..kernel.errors import Rejected, Undecided
from ..kernel.forms import Form, Terms, Vec, add_into, combine, vector
from ..kernel.linalg import squares_of
from ..kernel.numbers import ONE, ZERO, Number, inverse
from ..kernel.statement import Statement
from ..kernel.witness import Instance, Witness, check_witness
from ..numbers.convert import rational
from ..numbers.linear import CONSTANT
from ..numbers.recognise import Field, NotFound
from ..sdp.arithmetic import Array, floats
from ..sdp.program import LEVEL, Program
from ..sdp.sdp import Sdp
from .pivots import equations_near


@dataclass(frozen=True)
class Entry:
    """The unknown that is the inner product of two axes."""

    first: int
    second: int

    @classmethod
    def of(cls, a: int, b: int) -> Entry:
        return cls(min(a, b), max(a, b))


class PrimalRounder:
    """Rounds a Gram matrix on the axes and the scalars, in the user's units, so that the equalities hold exactly."""

    def __init__(self, sdp: Sdp, gram: Array, scalars: Mapping[Any, Any], numbers: Field) -> None:
        self.axes, self.near = sdp.program.axes, numbers.near
        forms = [sdp.forms[k] for k in np.flatnonzero(sdp.equality & ~sdp.idle)]
        self.is_free = not any(form.products for form in forms)
        basis = {} if self.is_free else sdp.program.basis
        lengths = np.sqrt(np.abs(floats(np.diagonal(gram))))
        self.sizes = {key: abs(float(value)) for key, value in scalars.items()}
        room = {key: max(size, sdp.sizes.get(key, 1.0)) * 100 for key, size in self.sizes.items()}
        self.sizes |= {entry: float(lengths[i] * lengths[j]) for entry, i, j in self._entries()}
        self.equations = equations_near([linear(form, basis) for form in forms], self.sizes | room)
        if not self.equations.is_consistent:
            raise NotFound("no point satisfies the equalities of the face")

    def _entries(self) -> list[tuple[Entry, int, int]]:
        return [(Entry(a, b), i, j) for i, a in enumerate(self.axes) for j, b in enumerate(self.axes) if i <= j]

    def values(self, given: Mapping[Any, Any], tolerance: float) -> dict[Any, Number]:
        free = {key: value for key, value in given.items() if key not in self.equations.pivots}
        return self.equations.complete(
            {k: self.near(rational(x), rational(tolerance * self.sizes[k])) for k, x in free.items()}
        )

    def round(
        self, gram: Array, scalars: Mapping[Any, Any], tolerance: float
    ) -> tuple[list[list[Number]], dict[Any, Number]]:
        values = self.values({**scalars, **{entry: gram[i, j] for entry, i, j in self._entries()}}, tolerance)
        return [[values[Entry.of(a, b)] for b in self.axes] for a in self.axes], values


def linear(form: Form, basis: Mapping[int, Terms]) -> Terms:
    """The form as an affine function of the scalars and of the inner products of the axes."""
    row = add_into(dict(form.scalars), {CONSTANT: form.constant})
    for c, u, v in form.products:
        right = combine(v.terms, basis)
        for a, left in combine(u.terms, basis).items():
            add_into(row, {Entry.of(a, b): value for b, value in right.items()}, c * left)
    return row


def witness_of(
    original: Statement,
    program: Program,
    weights: Sequence[Number],
    axes: Mapping[int, Terms],
    scalars: Mapping[Any, Number],
) -> Witness:
    """`axes` holds the coordinates of the program's axes. They fix those of the original statement's free vectors."""
    vectors = dict(axes)
    for index, definition in program.statement.definitions.items():
        if index not in original.definitions:
            vectors[index] = combine(definition, {k: vectors.get(k, {}) for k in definition})
    auxiliary: dict[Any, dict[int, Number]] = {}
    for block in program.blocks:
        for key in (key for row in block.matrix for form in row for key in form.scalars):
            if isinstance(key, tuple) and key[0] == block.key:
                auxiliary.setdefault(block.key, {})[key[1]] = scalars.get(key, ZERO)
    return Witness(
        scalars.get(LEVEL, ZERO),
        weights,
        {index: [vectors.get(index, {}).get(k, ZERO) for k in range(len(weights))] for index in original.free},
        [scalars.get(k, ZERO) for k in range(len(original.scalars))],
        {key: [values.get(k, ZERO) for k in range(1 + max(values))] for key, values in auxiliary.items()},
    )


def factored(
    original: Statement, program: Program, gram: Sequence[Sequence[Number]], scalars: Mapping[Any, Number]
) -> Witness | None:
    return factored_sum(original, program, [(ONE, gram)], scalars)


def factored_sum(
    original: Statement,
    program: Program,
    grams: Sequence[tuple[Number, Sequence[Sequence[Number]]]],
    scalars: Mapping[Any, Number],
) -> Witness | None:
    """The witness whose Gram matrix on the axes is this weighted sum, if each term is semidefinite."""
    weights, lines = [], []
    for factor, gram in grams:
        if (squares := squares_of(gram)) is None:
            return None
        weights += [factor * weight for _, weight, _ in squares]
        lines += [line for _, _, line in squares]
    axes = {axis: {k: line[i] for k, line in enumerate(lines) if i in line} for i, axis in enumerate(program.axes)}
    return witness_of(original, program, weights, axes, scalars)


def realisable(statement: Statement, witness: Witness | None) -> bool | None:
    """The kernel's word on a witness, or None if it is rejected."""
    try:
        return None if witness is None else check_witness(statement, witness)
    except (Rejected, Undecided):
        return None


def is_real(statement: Statement, witness: Witness | None) -> bool:
    """As `realisable`, for a witness that the kernel has accepted: its inequalities are not checked again."""
    return witness is not None and Instance(statement, witness).is_realisable()


def accepted(statement: Statement, witnesses: Iterable[Witness | None]) -> Witness:
    """The first realisable one, or else the first that the kernel accepts."""
    fallback = None
    can_be_real = all(function.kind.sufficient for function in statement.functions)
    for witness in filter(None, witnesses):
        answer = realisable(statement, witness)
        if answer or (answer is False and not can_be_real):
            return witness
        if answer is False:
            if (searched := _with_true_line_searches(statement, witness)) and realisable(statement, searched):
                return searched
            fallback = fallback or witness
    if fallback is None:
        raise NotFound("no exact instance was found that satisfies every constraint")
    return fallback


def _with_true_line_searches(statement: Statement, witness: Witness) -> Witness | None:
    """Drops the part of each line search's move that lies outside its directions. The inequalities seldom see it."""
    steps = [step for step in statement.steps if step.kind == "line search"]
    for step in steps:
        instance, point = Instance(statement, witness), step.point(statement)
        if point not in witness.vectors or any(x.height_bits() > 400 for x in witness.weights if isinstance(x, fmpq)):
            return None
        rest, done = step.move(statement), list[Vec]()
        for direction in step.directions:
            for earlier in done:
                direction -= instance.inner(direction, earlier) * inverse(instance.inner(earlier, earlier)) * earlier
            if not instance.vanishes(direction):
                done.append(direction)
                rest -= instance.inner(rest, direction) * inverse(instance.inner(direction, direction)) * direction
        moved = combine((vector(point) - rest).terms, instance.coordinates)
        witness = replace(
            witness, vectors={**witness.vectors, point: [moved.get(k, ZERO) for k in range(len(witness.weights))]}
        )
    return witness if steps else None
