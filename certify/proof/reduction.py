"""Facial reduction: from a program to one whose primal has an interior, and to one whose dual has.

Rounding needs room. If the constraints force a vector to vanish or an inequality to be tight, the primal has none: a
lemma proves that, and it is substituted. If some direction is unbounded at no cost, the dual has none: the multipliers
are restricted to fit. Both are read from the solution of a cone, a program with no constants and no objective.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from flint import fmpq

from ..kernel.certificate import Upper
from ..kernel.numbers import is_positive
from ..kernel.proof import Lemma, Proof
from ..numbers.recognise import Field, NotFound, first_found
from ..sdp.effort import Effort
from ..sdp.program import METRIC, SIGN, Program
from ..sdp.run import Aim, start_run
from ..sdp.sdp import Sdp
from .faces import Ending, common_kernel, dual_face, opposite, tightened, vanishing_vectors, with_null
from .multipliers import DualRounder, Weights, proof_of, upper_of

T = TypeVar("T")
TOLERANCES = [2.0, 0.5, 0.1, 1e-2, 1e-4, 1e-8, 1e-14, 1e-30]  # the coarser the rounding, the simpler the numbers
_LEMMA_SCALES = [fmpq(16) ** power for power in (0, 1, 2, 4, 8, 16, 32)]  # its squares must outweigh its goal
_NO_ROUNDING = "the optimal face has no rounding at this precision"


@dataclass
class Lemmas:
    """What is known to hold with equality. `tight` has the multipliers that show it, `proved` the vanishing vectors."""

    proved: list[Lemma] = field(default_factory=list)
    tight: list[Weights] = field(default_factory=list)
    contradiction: Upper | None = None


def settle(sdp: Sdp, effort: Effort, numbers: Field, read: Callable[[Ending], T]) -> T:
    """Solves a cone in rising precision until `read` can make its ending exact."""
    run, reason = start_run(sdp, effort, Aim.BALANCED), ""
    for goal, la in effort.levels():
        before = run.best
        if run.advance(goal, la).best is before and la.is_multi:
            continue
        try:
            with run.sdp.la.context():
                return read(Ending(run, numbers))
        except NotFound as failure:
            reason = str(failure)
    raise NotFound(f"{reason} ({run})")


def without_symmetries(sdp: Sdp, numbers: Field) -> Sdp:
    kernel = {} if sdp.has_free_objective else common_kernel(sdp, numbers, sdp.program)
    return sdp.on(with_null(sdp.program, kernel)) if kernel else sdp


def exact_duals(ending: Ending) -> tuple[Program, Iterator[Weights]]:
    """The face where the run ends, and multipliers on it, simplest first."""
    face = dual_face(ending.sdp, ending.squares_kernel(), ending.ranges(dual=True))
    program = face.sdp.program
    if any(key not in face.sdp.columns for key in program.objective):
        raise NotFound("the face that the solve shows has no metric left")
    rounder = DualRounder(face.sdp, ending.points[0].multipliers[face.rows], ending.field)
    tolerances = TOLERANCES if program.objective else TOLERANCES[1:]  # on a cone, the coarsest would give zero
    if face.sdp.m == len(rounder.equations.pivots):
        tolerances = tolerances[:1]  # the multipliers are unique
    return program, (rounder.round(tolerance) for tolerance in tolerances if tolerance > 2.0**-ending.sdp.la.bits)


def reduce_primal(sdp: Sdp, effort: Effort, numbers: Field, lemmas: Lemmas) -> Program | None:
    """The program after one more lemma, or None if there is none to be had."""
    program, statement = sdp.program, sdp.program.statement
    metrics = [block for block in program.blocks if block.key[0] == METRIC]

    def read(ending: Ending) -> Program | None:
        blocks = ending.sdp.program.blocks
        slacks = opposite(blocks, ending.ranges(dual=True))
        if not slacks and len(ending.squares_kernel()) == ending.sdp.n:
            return None
        face, roundings = exact_duals(ending)
        scalars = [blocks[k].key for k in slacks if blocks[k].size == 1]
        roundings = (weights for weights in roundings if all(is_positive(weights.scalar(key)) for key in scalars))
        if (SIGN, ()) in scalars:
            lemmas.contradiction = first_found(lambda w: upper_of(face, w, lemmas.tight), roundings, _NO_ROUNDING)
            return None
        scaled = (Weights().plus(weights, scale) for weights in roundings for scale in _LEMMA_SCALES)
        lemma = first_found(lambda weights: prove_lemma(face, weights), scaled, _NO_ROUNDING)
        others = [block for block in program.blocks if block.key[0] != METRIC]
        return Program(lemma.applied(statement), metrics + tightened(others, slacks), program.objective)

    def prove_lemma(face: Program, weights: Weights) -> Lemma:
        vanishing, rest = vanishing_vectors(face.null, statement.free), Proof([], [], face.null)
        lemma = Lemma(vanishing, proof_of(statement, Lemma(vanishing, rest).goal(), weights, rest, lemmas.tight))
        lemmas.proved += [lemma] if vanishing else []
        lemmas.tight.append(Weights.of_proof(lemma.proof))
        return lemma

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
        slacks, kernel = ending.ranges(dual=False), ending.gram_range()
        if len(sdp.program.blocks) not in slacks:  # the cone's last block, which says that the objective does not fall
            return Recession(ending, None)
        ranges = opposite(sdp.program.blocks, slacks)
        if not (ranges or kernel):
            return None
        return Recession(ending, dual_face(sdp.at(ending.sdp.la), kernel, ranges).sdp.at(sdp.la))

    return settle(Sdp(sdp.program.recession(), sdp.sizes, sdp.la), effort, numbers, read)
