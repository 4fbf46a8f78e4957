"""A statement's program in floating point, reduced until it has an interior."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from flint import fmpq

from ...kernel.numbers import Number
from ...kernel.statement import Key, Statement
from ...numbers.convert import enclosure
from ...numbers.recognise import Field, NotFound
from ...proof.reduction import Lemmas, Recession, reduce_dual, reduce_primal, without_symmetries
from ...sdp.arithmetic import DOUBLES
from ...sdp.effort import Effort
from ...sdp.interior import Iterate
from ...sdp.newton import step_cost
from ...sdp.program import constraints, data_of, program_of
from ...sdp.rows import Pool
from ...sdp.run import Aim, Run, start_run
from ...sdp.scaling import grown_sizes, natural_sizes
from ...sdp.sdp import Sdp
from .. import policy
from ..outcome import Options
from ..trace import Stage, Trace


class Solves:
    """The rows that `keys` names, out of the pool's, and the runs on them.

    `first` is the run on the program itself. If its dual has no interior, `chain` holds the directions of recession,
    and `run` is on the program that is left beyond them. Otherwise `run` is `first`.
    """

    def __init__(self, pool: Pool, keys: Sequence[Key], effort: Effort, numbers: Field, trace: Trace) -> None:
        self.pool, self.statement, self.effort, self.numbers, self.trace = pool, pool.statement, effort, numbers, trace
        self.program, self.keys = program_of(self.statement, keys), set(keys)
        self.sizes, self.start_size, self.is_rescaled = natural_sizes(self.program), 1.0, False
        self.lemmas = Lemmas()
        self.chain: list[Recession] = []
        self.centres: list[Iterate] = []  # strictly feasible for every row of the pool

    def solve(self, goal: float) -> None:
        """Solves in doubles, and reduces the program where it has no interior."""
        for _ in range(policy.MOST_REDUCTIONS):
            self.solve_unreduced(goal)
            if not (self._needs_lemma(goal) and self._add_lemma()):
                break
        if not (self.lemmas.contradiction or self.first.dual_interior):
            with self.effort.at_most(policy.EXTRAS + policy.RECESSION_STEPS * step_cost(self.sdp, 53)):
                self.reduce_dual(goal)

    def solve_unreduced(self, goal: float) -> None:
        self.sdp = Sdp(self.program, self.sizes, DOUBLES)
        with self.trace.stage(Stage.SYMMETRIES):
            self.sdp = without_symmetries(self.sdp, self.numbers)
        run = self._run(self.sdp, Aim.PROBE, goal, self.start_size)
        if self.start_size == 1 and run.best.mu > policy.STUCK_GAP:
            larger = self._run(self.sdp, Aim.PROBE, goal, policy.START_SIZES[0])
            if larger.dual_interior:
                run, self.start_size = larger, larger.size
        self.run = self.first = run
        self.balanced, self.chain = start_run(self.sdp, self.effort, Aim.BALANCED), []

    def _run(self, sdp: Sdp, aim: Aim, goal: float, size: float = 1.0) -> Run:
        run = start_run(sdp, self.effort, aim, size).advance(goal)
        self.trace.record(Stage.SOLVE, f"value {run.best.value * sdp.objective_size:.9g} from {run}")
        return run

    def _needs_lemma(self, goal: float) -> bool:
        # Without a primal interior the multipliers grow. If they have not, a rough upper bound is at hand as it is.
        have_grown = abs(self.first.best.y).max() > max(5 * self.sdp.m, self.sdp.n**2)
        is_rough = goal >= policy.ROUGH_GOAL and self.first.accuracy() <= 3 * goal
        return bool(have_grown or not is_rough) and not self.first.primal_interior

    def _add_lemma(self) -> bool:
        with self.trace.stage(Stage.LEMMA) as report, self.effort.at_most(policy.EXTRAS):
            if reduced := reduce_primal(self.sdp, self.effort, self.numbers, self.lemmas):
                report(f"some inequalities are tight, and {len(reduced.axes)} vectors stay free")
                self.program = reduced
                return True
            report("the conditions contradict each other" if self.lemmas.contradiction else "none is needed")
        return False

    def reduce_dual(self, goal: float) -> None:
        with self.trace.stage(Stage.RECESSION) as report:
            self._follow_recessions(goal)
            report("the metric grows along one" if self.seems_unbounded else f"{len(self.chain)} found")
            return
        self.do_without_reduction(goal)

    def _follow_recessions(self, goal: float) -> None:
        face, self.chain = self.sdp, []
        while len(self.chain) < policy.MOST_REDUCTIONS and (link := reduce_dual(face, self.effort, self.numbers)):
            self.chain.append(link)
            if link.beyond is None:
                return
            face = link.beyond
            self.run = self._run(face, Aim.PROBE, goal)
            if self.run.dual_interior:
                return
        # There is an interior, so it is thin, or the solution is far larger than the start.
        for size in policy.START_SIZES:
            self.run = self._run(face, Aim.INTERIOR, goal, size)
            if self.run.dual_interior or self.run.best.error < policy.FINE_GOAL / 10:
                return

    def do_without_reduction(self, goal: float) -> None:
        """A balanced run converges without an interior, which leaves the exact optimum within reach."""
        self.chain, self.run = [], self.balanced.advance(goal)

    def rescale(self) -> None:
        """A method that diverges has a solution far larger than its data. Each stalled run shows more of it."""
        sdp, run = self.sdp, self.balanced.advance(policy.ROUGH_GOAL)
        for done in range(policy.MOST_RESCALINGS):
            if done and run.accuracy() < policy.RESOLVED:
                self.sizes, self.start_size, self.is_rescaled = grown_sizes(run.best), 1.0, True
                return
            if np.diagonal(run.tried[-1].gram).max(initial=0.0) < policy.GROWN or sdp.has_free_objective:
                raise NotFound("the solution does not seem larger than the data")
            sdp = Sdp(sdp.program, grown_sizes(run.tried[-1]), DOUBLES)
            run = self._run(sdp, Aim.BALANCED, policy.ROUGH_GOAL)
        raise NotFound("the solution keeps growing")

    @property
    def seems_unbounded(self) -> bool:
        return bool(self.chain) and self.chain[-1].beyond is None

    @property
    def is_lost(self) -> bool:
        """Whether the run is going nowhere, and not for lack of digits."""
        return self.run.accuracy() > policy.LOST and self.run.best.mu > policy.LOST_GAP

    @property
    def value(self) -> float:
        return self.run.best.value * self.run.sdp.objective_size

    @property
    def error(self) -> float:
        return self.run.best.error * self.run.sdp.objective_size

    def excess(self, x: Number) -> float:
        """How far x lies above the value, taken with all of the run's digits."""
        sdp = self.run.sdp
        with sdp.la.context():
            return float(enclosure(x, sdp.la.bits) - (sdp.b * self.run.best.y).sum() * sdp.objective_size)

    def is_value(self, x: Number) -> bool:
        """Whether x is the run's limit, for all that its digits can tell."""
        rounding = abs(self.value) * 2.0 ** (4 - self.run.sdp.la.bits)
        return abs(self.excess(x)) <= policy.SAME_VALUE * self.error + rounding

    def whole_primal(self) -> Iterate:
        """The best iterate that has all of the program's axes."""
        return self.balanced.advance(policy.ROUGH_GOAL / 10, floor=1e-12).best if self.chain else self.run.best

    def iterates_to_round(self, interior: Sequence[Iterate]) -> Iterator[Iterate]:
        """The best iterate, unless one that needs no blending is nearly as good. Then safer ones."""
        best = min(interior, key=lambda point: point.error, default=self.run.best)
        first = best if best.error <= policy.SAME_VALUE * self.run.best.error else self.run.best
        return iter(dict.fromkeys([first, self.run.earlier(100), best, *interior[len(interior) // 2 :][:1]]))

    def add(self, keys: Sequence[Key]) -> None:
        self.keys.update(keys)
        self.program = replace(self.program, blocks=[*self.program.blocks, *constraints(self.statement, keys)])

    def missing(self) -> list[Key]:
        return self.pool.rest(self.keys)

    def violated(self, point: Iterate, each: int = 1) -> list[Key]:
        with point.sdp.la.context():
            return self.pool.violated(point.sdp, point.gram, point.F, self.keys, each)


def field_of(statement: Statement, options: Options) -> Field:
    data = list(data_of(statement))
    DOUBLES.numbers(
        x for x in data if isinstance(x, fmpq)
    )  # refuses what is too large, such as an L that is only inverted
    if options.named_solver:
        from ...numbers.by_sympy import SymPyField

        return SymPyField(data)
    return Field(data)
