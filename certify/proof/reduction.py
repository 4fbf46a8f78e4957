"""Facial reduction: a program whose primal has an interior, and one whose dual has."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from flint import fmpq

from ..kernel.certificate import Upper
from ..kernel.forms import Terms
from ..kernel.numbers import is_positive
from ..kernel.proof import Lemma, Proof
from ..numbers.linear import complement
from ..numbers.recognise import Field
from ..sdp.effort import Effort
from ..sdp.program import METRIC, SIGN, Program
from ..sdp.run import Run
from ..sdp.sdp import Sdp
from .dual import DualRounder, Weights, holds, signed, upper_of
from .faces import Ending, common_kernel, dual_face, tightened, vanishing_vectors, with_null
from .subspaces import NotFound

T = TypeVar("T")
TOLERANCES = (2.0, 0.5, 0.1, 1e-2, 1e-4, 1e-8, 1e-14, 1e-30)  # the coarser the rounding, the simpler the numbers


@dataclass
class Lemmas:
    """What is known to hold with equality. `tight` has the multipliers that show it, `proved` the vanishing vectors."""

    proved: list[Lemma] = field(default_factory=list)
    tight: list[Weights] = field(default_factory=list)
    contradiction: Upper | None = None


def settle(sdp: Sdp, effort: Effort, numbers: Field, read: Callable[[Ending], T]) -> T:
    """Solves a cone in rising precision until `read` can make its ending exact."""
    run = Run(sdp, effort, balanced=True)
    for goal, la in effort.levels(first=1e-11):
        before = run.best
        if run.advance(goal, la).best is before and la.bits > 53:
            continue
        try:
            with run.sdp.la.context():
                return read(Ending(run, numbers))
        except NotFound:
            continue
    raise NotFound


def without_symmetries(sdp: Sdp, numbers: Field) -> Sdp:
    try:
        kernel = common_kernel(sdp, numbers)
    except NotFound:
        return sdp
    return sdp.on(with_null(sdp.program, kernel)) if kernel else sdp


def exact_duals(ending: Ending) -> Iterator[tuple[Sdp, Weights]]:
    """Multipliers on the face where the run ends, simplest first."""
    face = dual_face(ending.sdp, ending.squares_kernel(), ending.ranges(dual=True))
    y = ending.points[0].multipliers[face.rows]
    if any(key not in face.sdp.columns for key in face.sdp.program.objective):
        return
    rounder = DualRounder(face.sdp, y)
    if rounder.equations.is_consistent:
        is_unique = face.sdp.m == len(rounder.equations.pivots)
        # On a cone, the coarsest rounding would give zero.
        for tolerance in TOLERANCES[not face.sdp.program.objective :][: 1 if is_unique else None]:
            if tolerance > 2.0**-ending.sdp.la.bits:
                yield face.sdp, rounder.round(y, tolerance)


def reduce_primal(sdp: Sdp, effort: Effort, numbers: Field, lemmas: Lemmas) -> Program | None:
    """The program after one more lemma, or None if there is none to be had."""
    program, statement = sdp.program, sdp.program.statement

    def read(ending: Ending) -> Program | None:
        cone = ending.sdp
        ranges, kernel = ending.ranges(dual=True), ending.squares_kernel()
        weighted = {
            k: block for k, block in enumerate(cone.program.blocks) if not block.equality and ranges.get(k) != {}
        }
        if not weighted and len(kernel) == cone.n:
            return None
        for face, weights in exact_duals(ending):
            if not all(block.size > 1 or is_positive(weights.scalar(block.key)) for block in weighted.values()):
                continue
            if any(block.key[0] == SIGN for block in weighted.values()):
                lemmas.contradiction = upper_of(face, weights, lemmas.tight)
                if lemmas.contradiction:
                    return None
                continue
            vanishing = vanishing_vectors(face.program.null, statement.free)
            for power in (0, 1, 2, 4, 8, 16, 32):
                scaled = Weights().plus(weights, fmpq(16) ** power)
                for mended in signed(statement, scaled, lemmas.tight):
                    lemma = Lemma(vanishing, Proof(mended.multipliers(), [], face.program.null))
                    if holds(statement, lemma.goal(), lemma.proof):
                        lemmas.proved += [lemma] if vanishing else []
                        lemmas.tight.append(mended)
                        return after(lemma, ranges, weighted)
        raise NotFound

    def after(lemma: Lemma, ranges: dict[int, dict[int, Terms]], weighted: Collection[int]) -> Program:
        metrics = [block for block in program.blocks if block.key[0] == METRIC]
        others = [block for block in program.blocks if block.key[0] != METRIC]
        slack = {k: complement(ranges[k], range(len(others[k].matrix))) if k in ranges else {} for k in weighted}
        return Program(lemma.applied(statement), metrics + tightened(others, slack), program.objective)

    return settle(Sdp(program.homogeneous(), sdp.sizes, sdp.la), effort, numbers, read)


@dataclass(frozen=True)
class Recession:
    """A direction along which the objective does not fall, and the program once it is taken to be infinitely long.

    That program is None if the objective rises along it: then no multipliers prove any bound.
    """

    ending: Ending
    beyond: Sdp | None


def reduce_dual(sdp: Sdp, effort: Effort, numbers: Field) -> Recession | None:
    """The next direction of recession, or None if there is none, and so the dual has an interior."""

    def read(ending: Ending) -> Recession | None:
        slack, kernel = ending.ranges(dual=False), ending.gram_range()
        if len(sdp.program.blocks) not in slack:
            return Recession(ending, None)
        ranges = {
            k: complement(slack[k], range(len(block.matrix))) if k in slack else {}
            for k, block in enumerate(sdp.program.blocks)
            if not block.equality and slack.get(k) != {}
        }
        if not (ranges or kernel):
            return None
        return Recession(ending, dual_face(sdp.at(ending.sdp.la), kernel, ranges).sdp.at(sdp.la))

    return settle(Sdp(sdp.program.recession(), sdp.sizes, sdp.la), effort, numbers, read)
