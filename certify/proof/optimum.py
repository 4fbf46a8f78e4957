"""The exact optimum: a proof and a witness on the faces where a run ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..kernel.certificate import Upper
from ..kernel.forms import add_into, constant, scalar
from ..kernel.numbers import ONE, Number
from ..kernel.statement import FIRST_HYPOTHESIS, Key, Statement
from ..kernel.witness import Witness
from ..numbers.convert import rational
from ..numbers.linear import Equations, complement
from ..numbers.recognise import Field, first_found
from ..sdp.effort import Effort
from ..sdp.program import LEVEL, METRIC, SIGN, UNIT, Block, Program
from ..sdp.sdp import Sdp
from .faces import Ending, primal_face
from .multipliers import Weights, upper_of
from .primal import PrimalRounder, accepted, factored
from .reduction import TOLERANCES, exact_duals, settle


def exact_upper(ending: Ending, tight: Sequence[Weights]) -> Upper:
    # The faces are simplest in terms of the optimal value, so the field gets that first.
    fine, middle = (rational(np.dot(ending.sdp.b, point.y)) for point in ending.points[:2])
    unit = rational(ending.sdp.objective_size)
    ending.field.find_or_extend(fine * unit, (abs(fine - middle) + rational(ending.points[0].error)) * unit)
    face, roundings = exact_duals(ending)
    return first_found(lambda weights: upper_of(face, weights, tight), roundings, "the precision is too low")


def exact_primals(ending: Ending) -> Iterator[tuple[Program, list[list[Number]], dict[Any, Number]]]:
    """Points on the face where the run on a cone ends, simplest first. Their UNIT, if they have one, is 1."""
    sdp, point = ending.sdp, ending.points[0]
    ranges = ending.ranges(dual=False)
    face = primal_face(sdp.program, ending.gram_range(), ranges)
    kept = [sdp.program.axes.index(axis) for axis in face.axes]
    gram, scalars = point.inner_products[np.ix_(kept, kept)], point.scalars
    if UNIT in scalars:
        if len(sdp.program.blocks) - 1 in ranges:
            return
        unit = sdp.la.cast(np.array([scalars[UNIT]]))[0]
        gram, scalars = gram / unit, {key: x / unit for key, x in scalars.items()}
        face = replace(face, blocks=[*face.blocks, Block.whole((SIGN, ()), [[scalar(UNIT) - constant(ONE)]], True)])
    rounder = PrimalRounder(Sdp(face, sdp.sizes, sdp.la), gram, scalars, ending.field)
    last = None
    for tolerance in TOLERANCES:
        if tolerance > 2.0**-sdp.la.bits:
            found = rounder.round(gram, scalars, tolerance)
            if last is None or any(x is not y and x != y for x, y in zip(found[1].values(), last.values())):
                yield face, *found
            last = found[1]


def optimal_set(program: Program, upper: Upper) -> Program:
    """The cone over the points at which the proof has no slack: there, the bound is reached."""
    weights: dict[Key, Sequence[Sequence[Number]]] = {(m.rule, m.at): m.weight for m in upper.proof.multipliers}
    weights |= {(METRIC, (k,)): [[weight]] for k, weight in enumerate(upper.weights)}
    if program.statement.recurrence:
        weights[FIRST_HYPOTHESIS, ()] = [[upper.bound]]
    ranges = {}
    for k, block in enumerate(program.blocks):
        if block.key in weights and not block.equality and len(block.matrix) == block.size:
            solved = Equations([dict(enumerate(row)) for row in weights[block.key]], range(block.size)).solved()
            if solved:
                ranges[k] = complement({i: add_into({}, terms, -ONE) for i, terms in solved.items()}, range(block.size))
    kernel = {axis: terms for axis, terms in (upper.proof.null or {}).items() if axis not in program.null}
    face = primal_face(program, kernel, ranges)
    reached = Block.whole((SIGN, ()), [[scalar(LEVEL) - constant(upper.bound)]], True)
    return replace(face, blocks=[*face.blocks, reached]).homogeneous(with_metrics=True)


def exact_witness(original: Statement, cone: Sdp, effort: Effort, numbers: Field) -> Witness:
    def read(ending: Ending) -> Witness:
        with effort.exactly():
            return accepted(original, (factored(original, *found) for found in exact_primals(ending)))

    return settle(cone, effort, numbers, read)
