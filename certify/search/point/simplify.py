"""Evidence for people: few inequalities, the squares written out, and a counterexample with short numbers."""

from collections.abc import Collection
from dataclasses import replace

from ...kernel.certificate import Content, Upper
from ...kernel.forms import Form
from ...kernel.numbers import Number, is_nonnegative, is_positive
from ...kernel.proof import Proof
from ...kernel.reals import Real
from ...kernel.statement import Key, Statement
from ...kernel.witness import Witness
from ...proof.flat import counterexample
from ...proof.natural import remoteness
from ...proof.squares import text_length, with_squares
from ...sdp.newton import step_cost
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
            fewer = _fewest_rows(solves, used)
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
    return content


def _written_out(statement: Statement, goal: Form, proof: Proof) -> Proof:
    explicit = with_squares(statement, goal, proof)
    return explicit if text_length([(c, u.terms) for c, u in explicit.squares]) < policy.LONGEST_SQUARES else proof


def _fewest_rows(solves: Solves, used: Collection[Key]) -> list[Key]:
    """Drops rows for as long as the optimal value stays: whole kinds of them first, then one at a time."""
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
            if _keeps_value(solves, smaller):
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


def simple_counterexample(bounds: Bounds, claim: Number | None) -> Witness | None:
    solves, witness = bounds.solves, bounds.witness
    if claim is None or not witness or not is_positive(witness.bound - claim):
        return None
    numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
    is_short = all(not isinstance(x, Real) and x.height_bits() < policy.SHORT_BITS for x in numbers)
    most = min(policy.MOST_DIMENSIONS, len(witness.weights) - is_short)
    with bounds.trace.stage(Stage.COUNTEREXAMPLE) as report:
        found = counterexample(
            solves.statement, solves.sdp, solves.pool, solves.whole_primal(), claim, most, solves.numbers
        )
        report(f"one in {len(found.weights)} dimensions")
        return found
    return None
