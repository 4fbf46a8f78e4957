"""Rounds of adding rows. Any subset of the inequalities between samples gives a valid bound, and few often suffice."""

from dataclasses import replace

from ...proof.flat import placements
from ...sdp.arithmetic import Doubles
from ...sdp.newton import costs, step_cost
from .. import policy
from ..trace import Stage
from .solves import Solves


def solve_with_enough_rows(solves: Solves, goal: float) -> None:
    if _cost_of_all_rows(solves) < policy.CHEAP_STEP:
        solves.add(solves.missing())
    solves.solve(goal)
    reason = _add_violated_rows(solves, goal)
    solves.trace.record(Stage.ROWS, f"{len(solves.keys)} constraints are in, and {reason}")


def _add_violated_rows(solves: Solves, goal: float) -> str:
    """Says why no more are added. A value that no longer moves is a heuristic: it may leave the bound loose."""
    has_fallen = False
    for done in range(policy.MOST_ROUNDS):
        before, error = (None, 0.0) if solves.seems_unbounded else (solves.value, solves.error)
        keys = solves.violated(solves.first.tried[-1] if before is None else solves.first.best, 2**done)
        if solves.lemmas.contradiction or not keys:
            return "no other is violated"
        if before is not None and abs(before) < policy.SAME_VALUE * error:
            return "the value is too near zero to judge the others"
        _remember_centres(solves)
        if solves.run is solves.first and not solves.effort.solver and _is_reached_on_a_line(solves):
            return "an instance on a line reaches the value"
        # A degenerate program, or a value that keeps falling, is a sign that many rows are needed.
        is_plain = solves.run is solves.first and not (solves.seems_unbounded or solves.lemmas.tight)
        if _cost_of_all_rows(solves) < policy.FAIR_STEP:
            solves.add(solves.missing() if done or not is_plain else keys)
        elif is_plain and has_fallen:
            _trade_rows(solves)
        else:
            solves.add(keys)
        solves.solve(goal)
        if before is not None and not solves.seems_unbounded and abs(before - solves.value) <= error + solves.error:
            return "the value no longer moves"
        has_fallen = done == 0 and before is not None and solves.value < policy.STEEP_FALL * before
    return "the rounds are used up"


def _trade_rows(solves: Solves) -> None:
    """Trades the rows that matter least for violated ones, in rough solves, while the value falls."""
    always = set(solves.pool.first())
    for _ in range(policy.MOST_ROUNDS):
        point, before, blocks = solves.first.best, solves.value, solves.program.blocks
        keys = solves.violated(point, policy.TRADED_ROWS)
        weight = dict(zip(blocks, (point.y / (point.slacks + 1e-300))[solves.sdp.starts[:-1]]))
        wanted = set(sorted(weight, key=weight.__getitem__)[-policy.KEPT_ROWS * solves.sdp.n :])
        blocks = [block for block in blocks if block in wanted or block.key in always or block.key not in solves.keys]
        solves.program = replace(solves.program, blocks=blocks)
        solves.keys &= {block.key for block in blocks}
        solves.add(keys)
        solves.solve_unreduced(policy.TRADING_GOAL)
        if not solves.first.dual_interior or solves.value > before * (1 - 2 * policy.TRADING_GOAL):
            return


def _is_reached_on_a_line(solves: Solves) -> bool:
    """A worst case of dimension one shows that no row can lower the value, at a fraction of a solve's cost."""
    least = solves.value - solves.error - policy.SAME_ON_A_LINE * abs(solves.value)
    return bool(placements(solves.sdp, solves.pool, solves.first.best, 1, least=least)[1])


def _cost_of_all_rows(solves: Solves) -> float:
    statement, pool, blocks = solves.statement, solves.pool, solves.program.blocks
    rows = pool.size - sum(key[0] in pool.lazy for key in solves.keys) + len(solves.program.rows())
    by_rows, by_entries = costs(rows, 2 * rows, len(statement.free), len(statement.scalars), 53)
    return min(by_rows, by_entries) if all(block.size == 1 for block in blocks) else by_rows


def _remember_centres(solves: Solves) -> None:
    """A point that satisfies all rows stays useful after rows are added, if the last run has none."""
    if not (solves.centres or solves.chain):
        solves.centres = [point for point in solves.run.primal_interior[:4] if not solves.violated(point)]


def complete_rows(solves: Solves, goal: float, la: Doubles) -> bool:
    """For a witness: adds rows until the solution satisfies all the others, if that is affordable."""
    for done in range(policy.MOST_ROUNDS):
        keys = solves.violated((solves.first if solves.chain else solves.run).best, 2 ** (done + 1))
        if not keys:
            return True
        cost = policy.STEPS_OF_A_SOLVE * step_cost(solves.sdp, 53)
        cost += la.bits / 12 * step_cost(solves.sdp, la.bits) if la.is_multi else 0
        if not solves.effort.affords((1 + len(keys) / solves.sdp.m) ** 2 * cost):
            break
        solves.add(keys)
        solves.solve(max(goal, policy.FINE_GOAL))
        solves.run.advance(goal, la)
    return False
