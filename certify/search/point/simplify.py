"""Evidence for people: few inequalities, the squares written out, and a counterexample with short numbers."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import islice

from ...kernel.certificate import Content, Upper
from ...kernel.forms import Form, constant, vector, weighted_sum
from ...kernel.numbers import Number, is_nonnegative, is_positive
from ...kernel.proof import Proof
from ...kernel.reals import Real
from ...kernel.statement import Key, Statement
from ...kernel.witness import Witness
from ...numbers.convert import rational, to_float
from ...numbers.recognise import NotFound
from ...proof.counterexample import counterexample, witness_length
from ...proof.natural import remoteness
from ...proof.short import face_of, grid_proofs, vertex_proofs
from ...proof.squares import Squares, rank_one_terms, reading_length, text_length, with_squares
from ...sdp.interior import Iterate
from ...sdp.newton import step_cost
from ...sdp.program import SIGN, Block
from ...sdp.run import Aim, start_run
from ...sdp.sdp import Sdp
from .. import policy
from ..trace import Stage, Trace
from .bounds import Bounds
from .solves import Solves


def with_short_proofs(content: Content, bounds: Bounds) -> Content:
    solves, effort, upper = bounds.solves, bounds.effort, content.upper
    if not upper or solves.sdp.n > (policy.LARGE if bounds.has_exact_upper else policy.VERY_SMALL):
        return content
    with bounds.trace.stage(Stage.SHORT_PROOF) as report:
        used = {(multiplier.rule, multiplier.at) for multiplier in upper.proof.multipliers}
        used |= {key for key in solves.keys if not key[1] and solves.statement.recurrence}  # V <= 1 is never cited
        with effort.at_most(policy.EXTRAS / 2):
            fewer = fewest_rows(solves, used, lambda sdp: _keeps_value(solves, sdp))
        if len(fewer) < len(used) and not solves.lemmas.tight:
            with effort.at_most(policy.EXTRAS):
                upper = _same_bound(bounds, fewer) or upper
        report(f"{len(upper.proof.multipliers)} constraints")
        statement, lemmas = content.statement, []
        for lemma in content.lemmas:
            lemmas.append(replace(lemma, proof=_written_out(statement, lemma.goal(), lemma.proof)))
            statement = lemma.applied(statement)
        content = replace(content, lemmas=lemmas, upper=upper)
        if bounds.has_exact_upper or (solves.sdp.n <= policy.TINY and solves.numbers.holds_data):
            with effort.at_most(0), effort.exactly():
                proof = _written_out(statement, upper.goal(statement), upper.proof)
            content = replace(content, upper=replace(upper, proof=proof))
    if bounds.has_exact_upper and content.upper and _may_be_simpler(solves, content.upper.proof):
        content = replace(content, upper=_with_simple_weights(solves, content.upper, upper))
    return content


def _with_simple_weights(solves: Solves, upper: Upper, implicit: Upper) -> Upper:
    """Where many proofs are optimal, the solver ends amid them. Simple ones lie at the corners, or on a coarse grid.

    `implicit` is the same proof before its squares were written out.
    """
    statement, effort = solves.sdp.program.statement, solves.effort
    with solves.trace.stage(Stage.SIMPLE_WEIGHTS) as report, effort.at_most(0), effort.exactly():
        found = [upper, *vertex_proofs(solves.sdp, upper.bound, upper.proof)]
        found += islice(grid_proofs(*face_of(solves.sdp, implicit), policy.GRIDS, [upper.bound]), policy.GRIDS_TRIED)
        found = [each for each in found if _squares_length(each.proof) <= _squares_length(upper.proof)]
        costs = [reading_cost(statement, each.proof) for each in found]
        report(f"{min(costs) / costs[0]:.0%} of the length")
        return found[costs.index(min(costs))]
    return upper


def _may_be_simpler(solves: Solves, proof: Proof) -> bool:
    """A proof whose numbers are short already is not worth a search, nor is one with many or nested roots."""
    numbers = [x for multiplier in proof.multipliers for row in multiplier.weight for x in row]
    numbers += [x for weight, u in proof.squares for x in (weight, *u.terms.values())]
    is_plain = all(len(m.weight) == 1 for m in proof.multipliers) and _are_below(numbers, policy.SHORT_BITS)
    is_small = solves.sdp.n <= policy.MOST_FOR_SHORT_PROOF and len(solves.numbers.basis) <= policy.SIMPLE_DEGREE
    return is_small and solves.numbers.holds_data and proof.null is None and not (is_plain or solves.lemmas.tight)


def _are_below(numbers: Iterable[Number], bits: int) -> bool:
    return all(not isinstance(x, Real) and x.height_bits() < bits for x in numbers)


def reading_cost(statement: Statement, proof: Proof) -> int:
    uses = Squares()
    for weight in (multiplier.weight for multiplier in proof.multipliers):
        uses += rank_one_terms(weight) if len(weight) > 1 else [(weight[0][0], {})]
    length = policy.INEQUALITY_LENGTH * len(uses)
    if proof.null is not None:  # the reader is left a matrix to factor
        length += policy.ENTRY_LENGTH * (len(statement.free) - len(proof.null)) ** 2
    return reading_length([*uses, *((c, u.terms) for c, u in proof.squares)], length) or 1


def _squares_length(proof: Proof) -> int:
    return text_length([(c, u.terms) for c, u in proof.squares])


def _written_out(statement: Statement, goal: Form, proof: Proof) -> Proof:
    explicit = with_squares(statement, goal, proof)
    return explicit if _squares_length(explicit) < policy.LONGEST_SQUARES else proof


def fewest_rows(solves: Solves, used: Collection[Key], suffices: Callable[[Sdp], bool]) -> list[Key]:
    """Drops rows for as long as the others suffice: whole kinds of them first, then one at a time."""
    sdp, statement = solves.sdp, solves.statement
    blocks = [block for block in sdp.program.blocks if block.key in used or block.key[0] not in statement.families]
    keys = [key for key in dict.fromkeys(block.key for block in blocks) if key in used]
    kinds: dict[tuple[float, str], list[Key]] = {}
    for key in (key for key in keys if key[1]):
        kinds.setdefault((remoteness(statement, key), str(key[0])), []).append(key)
    groups = [kinds[kind] for kind in sorted(kinds, reverse=True)]
    dropped: set[Key] = set()
    for group in (*groups, *([key] for kind in groups if len(kind) > 1 for key in kind)):
        if not dropped.issuperset(group) and solves.effort.affords(policy.STEPS_OF_A_TRIAL * step_cost(sdp, 53)):
            smaller = sdp.changed(blocks=[block for block in blocks if block.key not in dropped.union(group)])
            if suffices(smaller):
                dropped.update(group)
    return [key for key in keys if key not in dropped]


def _keeps_value(solves: Solves, sdp: Sdp) -> bool:
    """Most trials fail, so a rough solve comes first."""
    value, run = solves.value / sdp.objective_size, start_run(sdp, solves.effort, Aim.TRIAL)
    size = abs(value) or policy.SIZE_OF_ZERO
    slack = policy.ROUGH_GOAL * size
    for error in (size * goal for goal in policy.TRIAL_GOALS):
        best = run.advance(error / size, floor=error).best
        if best.error > 2 * error or abs(best.value - value) > 2 * policy.SAME_VALUE * best.error + slack:
            return False
    return abs(best.value - value) < 2 * slack


def _same_bound(bounds: Bounds, keys: list[Key]) -> Upper | None:
    """A proof from these rows alone, if it is no worse."""
    whole, quiet = bounds.solves, Trace(replace(bounds.trace.options, trace=lambda text: None))
    solves = Solves(whole.pool, keys, whole.effort, whole.numbers, quiet)
    solves.sizes = whole.sizes if whole.is_rescaled else solves.sizes
    solves.solve(policy.FINE_GOAL)
    small = Bounds(solves)
    for goal, la in whole.effort.levels() if not (solves.seems_unbounded or solves.lemmas.proved) else ():
        solves.run.advance(goal, la)
        small.round_upper_exactly() if bounds.has_exact_upper else small.round_upper()
        if small.upper and is_nonnegative(bounds.high - small.high):
            return small.upper
        if small.has_exact_upper or la.bits > max(whole.run.sdp.la.bits, policy.SHORT_PROOF_BITS):
            break
    return None


def simple_counterexample(solves: Solves, witness: Witness | None, claim: Number | None) -> Witness | None:
    """One that is simpler than the witness. Any single instance is simpler than a growing family."""
    if claim is None or not witness or not (witness.growing or is_positive(witness.bound - claim)):
        return None
    if not all(function.kind.sufficient for function in solves.statement.functions):
        return None  # no instance of their inequalities is known to be real
    numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
    is_short = not witness.growing and _are_below(numbers, policy.SHORT_BITS)
    most = min(
        policy.MOST_DIMENSIONS_IF_LARGER if solves.sdp.n > policy.SMALL else policy.MOST_DIMENSIONS,
        len(witness.weights) - is_short,
    )
    with solves.trace.stage(Stage.COUNTEREXAMPLE) as report:
        found = counterexample(solves.statement, solves.pool, _nearby_instance(solves, claim), claim, most)
        is_shorter = witness.growing or witness_length(solves.statement, found) < witness_length(
            solves.statement, witness
        )
        if len(found.weights) == len(witness.weights) and not is_shorter:
            raise NotFound("no instance above the claim is simpler than the worst case")
        report(f"one in {len(found.weights)} dimensions")
        return found
    return None


def _nearby_instance(solves: Solves, claim: Number) -> Iterate:
    """Along a direction of recession a search drifts to huge numbers. So it is held in a ball that passes the claim."""
    sdp = solves.sdp
    spread = weighted_sum((1 / rational(x) ** 2, vector(k).squared()) for k, x in zip(sdp.program.axes, sdp.axis_sizes))
    level, sizes = to_float(claim), policy.UNBOUNDED_BALL_SIZES if solves.seems_unbounded else policy.BALL_SIZES
    room = policy.ROOM_ABOVE_CLAIM * max(abs(level), sdp.objective_size)
    for size in sizes if solves.chain and sdp.n <= policy.LARGE else ():
        ball = Block.whole((SIGN, ()), [[constant(rational(size * sdp.n)) - spread]])
        run = start_run(sdp.changed(blocks=[*sdp.program.blocks, ball]), solves.effort, Aim.BALANCED)
        value = run.advance(policy.ROUGH_GOAL).best.value * run.sdp.objective_size
        if value > (level + room if solves.seems_unbounded else (level + solves.value) / 2):
            return run.best
    if solves.seems_unbounded:
        raise NotFound("no instance of moderate size is above the claim")
    return solves.whole_primal()
