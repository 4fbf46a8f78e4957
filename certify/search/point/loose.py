"""A loose claim has slack. It is spent on a second proof, with few inequalities, small integers and few squares."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import islice

from flint import fmpq

from ...kernel.certificate import Content, Upper
from ...kernel.errors import TooLarge
from ...kernel.numbers import Number, is_nonnegative
from ...kernel.statement import Key
from ...numbers.convert import rational, to_float
from ...numbers.recognise import NotFound, simplest
from ...proof.centre import centred
from ...proof.natural import remoteness
from ...proof.short import at_vectors, grid_proofs, vertex_proofs
from ...sdp.arithmetic import DOUBLES, repeatably
from ...sdp.effort import Effort
from ...sdp.newton import step_cost
from ...sdp.program import Block, Program
from ...sdp.rows import Pool
from ...sdp.run import Aim, start_run
from ...sdp.sdp import Sdp
from .. import policy
from ..outcome import Options
from ..trace import Stage, Trace
from .simplify import fewest_rows, reading_cost
from .solves import Solves, field_of


def short_proof(content: Content, claim: Number | None, options: Options) -> Upper | None:
    """A proof of the claim with its squares written out, if one is clearly shorter than the content's best proof.

    Like that one, it is about the statement to which the content's lemmas are applied.
    """
    best = content.upper
    if claim is None or content.range or options.upper_only or not options.readable or not best or best.bound is None:
        return None
    statement = reduce(lambda reduced, lemma: lemma.applied(reduced), content.lemmas, content.statement)
    if len(statement.free) > policy.MOST_FOR_SHORT_PROOF:
        return None
    options = replace(options, solver="auto")
    effort, trace = Effort(options.progress, policy.EXTRAS), Trace(options)
    if not policy.LEAST_SLACK * abs(to_float(claim)) < to_float(claim) - to_float(best.bound):
        return None
    with repeatably(), trace.stage(Stage.LOOSE_CLAIM) as report:
        pool, keys = Pool(statement), [(multiplier.rule, multiplier.at) for multiplier in best.proof.multipliers]
        keys += [key for key in pool.rest(set(keys)) if remoteness(statement, key) < policy.REMOTE]
        if not (numbers := field_of(statement, options)).holds_data:
            raise NotFound("the data have too many roots for any square to be short")
        quiet = Trace(replace(options, trace=lambda text: None))
        solves = Solves(pool, keys, effort, numbers, quiet)
        found = [best]
        with suppress(TooLarge), effort.exactly(policy.EXTRAS):  # those that were found by then are still good
            found.extend(_proofs(solves, keys, best, claim))
        shortest = min(found, key=lambda upper: reading_cost(statement, upper.proof))
        if reading_cost(statement, shortest.proof) > policy.CLEARLY_SHORTER * reading_cost(statement, best.proof):
            raise NotFound("none is clearly shorter than the proof of the best bound")
        report(f"{len(shortest.proof.multipliers)} constraints and {len(shortest.proof.squares)} squares")
        return shortest if statement.recurrence else replace(shortest, bound=claim)
    return None


def _proofs(whole: Solves, keys: Sequence[Key], best: Upper, claim: Number) -> Iterator[Upper]:
    """Fewer rows leave less room to round, so the slack is shared between the two in several ways."""
    value, slack = to_float(best.bound), to_float(claim - best.bound)
    bound = simplest(
        rational(value + policy.NEARLY_ALL_SLACK * slack), rational(value + (1 - policy.LEAST_SLACK) * slack)
    )
    bound = claim if isinstance(claim, fmpq) and claim.height_bits() <= bound.height_bits() + 2 else bound
    whole.solve_unreduced(policy.RESOLVED)
    with suppress(NotFound):
        yield from vertex_proofs(whole.sdp, bound, best.proof)
    for share in policy.SLACK_FOR_ROWS:
        limit = value + share * slack
        with whole.effort.at_most(policy.EXTRAS / 4):
            keys = fewest_rows(whole, keys, lambda sdp: _stays_below(whole.effort, sdp, limit))  # noqa: B023
        solves = Solves(whole.pool, keys, whole.effort, whole.numbers, whole.trace)
        solves.sizes = whole.sizes
        for program in (solves.program, *_at_few_vectors(solves, best, limit)):
            solves.program = program
            with suppress(NotFound):
                yield from (upper for upper in _rounded(solves, bound) if is_nonnegative(claim - upper.bound))


def _at_few_vectors(solves: Solves, best: Upper, limit: float) -> Iterator[Program]:
    """Rounding leaves a matrix multiplier its full rank. So the matrix is used only at the vectors that are needed."""
    program, effort = solves.program, solves.effort
    matrices = [block for block in program.blocks if block.size > 1]
    others = [block for block in program.blocks if block.size == 1]
    parts = [part for block in matrices for part in at_vectors(block, best.proof, policy.VECTOR_ERRORS)]

    def suffice(some: list[Block]) -> bool:
        sdp = Sdp(replace(program, blocks=[*others, *some]), solves.sizes, DOUBLES)
        return effort.affords(policy.STEPS_OF_A_TRIAL * step_cost(sdp, 53)) and _stays_below(effort, sdp, limit)

    if parts and suffice(parts):
        groups = [parts]  # the last parts have the longest numbers, so they go first
        while groups:
            group = groups.pop()
            if suffice(rest := [part for part in parts if part not in group]):
                parts = rest
            elif half := len(group) // 2:
                groups += [group[:half], group[half:]]
        yield replace(program, blocks=[*others, *parts])


def _stays_below(effort: Effort, sdp: Sdp, limit: float) -> bool:
    run, limit = start_run(sdp, effort, Aim.TRIAL), limit / sdp.objective_size
    for error in ((abs(limit) or policy.SIZE_OF_ZERO) * goal for goal in policy.TRIAL_GOALS):
        best = run.advance(error / (abs(limit) or 1), floor=error).best
        if best.error > 2 * error or abs(best.value - limit) > policy.SAME_VALUE * best.error:
            return best.error <= 2 * error and best.value < limit
    return False


def _rounded(solves: Solves, bound: Number) -> Iterator[Upper]:
    """On the coarsest grids that will do, from the centre, and from where the solver passed the bound."""
    solves.solve_unreduced(policy.ROUGH_GOAL)
    if not solves.first.dual_interior:
        solves.reduce_dual(policy.ROUGH_GOAL)
    sdp, path = solves.run.sdp, solves.run.dual_interior
    level = to_float(bound) / sdp.objective_size
    if solves.seems_unbounded or not (below := next((point for point in path if point.value < level), None)):
        return
    starts = [replace(below, y=centred(sdp, below.y, level)).multipliers]
    if earlier := path[: path.index(below)]:
        share = (level - below.value) / (earlier[-1].value - below.value)
        starts.append(below.multipliers + (earlier[-1].multipliers - below.multipliers) * share)
    for y in starts:
        yield from islice(grid_proofs(sdp, y, policy.GRIDS, [bound, None]), policy.GRIDS_TRIED)
