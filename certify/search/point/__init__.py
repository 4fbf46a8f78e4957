"""The search at one point: from a statement with numbers to a certificate's content, stage by stage.

    solve, with enough rows -> growing instance, or rescale -> refine the bounds -> simplify -> floor
    -> named members -> loose claim

`../policy.py` holds every threshold, and docs/architecture.md explains the stages.
"""

from dataclasses import replace
from itertools import accumulate

from ...kernel import limits
from ...kernel.certificate import Content, Upper
from ...kernel.numbers import Number
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...proof.lifting import growing_witness
from ...proof.primal import is_real
from ...sdp.answer import Floats, floats_of
from ...sdp.arithmetic import repeatably
from ...sdp.effort import Effort
from ...sdp.rows import Pool
from .. import policy
from ..floor import prove_floor
from ..outcome import BUILT_IN, Options, Outcome
from ..trace import Stage, Trace
from . import advice
from .bounds import Bounds
from .loose import short_proof
from .refine import Refinement
from .rows import solve_with_enough_rows
from .simplify import simple_counterexample, with_short_proofs
from .solves import Solves, field_of


def search(statement: Statement, claim: Number | None, options: Options) -> Outcome:
    """The best evidence that the options ask for. It is unchecked: only the kernel's `check` makes it a theorem."""
    require_solver(options)
    limits.at_most(len(statement.free), policy.MOST_VECTORS, "the number of free vectors in a problem to solve")
    pool = Pool(statement)
    for rows in accumulate(pool.fixed_rows()):
        limits.at_most(rows, policy.MOST_ROWS, "the number of rows that the solver cannot leave out")
    with repeatably():
        attempt = _Search(pool, claim, options)
        outcome = attempt.outcome()
    if options.named_solver and attempt.has_failed:
        note = f"the built-in solver did all the work, as {options.solver} led to no proof ({attempt.solves.first})"
        outcome = search(statement, claim, replace(options, solver=BUILT_IN))
        return replace(outcome, notes=[note, *outcome.notes])
    return outcome


def require_solver(options: Options) -> None:
    if options.named_solver:
        from ...sdp import external

        external.require_solver(options.named_solver)


class _Search:
    def __init__(self, pool: Pool, claim: Number | None, options: Options) -> None:
        self.statement, self.claim, self.options = pool.statement, claim, options
        self.goals, self.trace = policy.Goals.of(options, len(self.statement.free)), Trace(options)
        self.effort = Effort(options.progress, policy.NEEDED, options.named_solver)
        self.solves = Solves(pool, pool.first(), self.effort, field_of(self.statement, options), self.trace)
        self.bounds, self.notes = Bounds(self.solves), list[str]()
        self.has_failed = False

    def outcome(self) -> Outcome:
        solves, options = self.solves, self.options
        # A named solver's doubles often give an upper bound without the reductions that would need more digits.
        self.effort.stays_in_doubles = bool(options.named_solver and options.upper_only)
        solve_with_enough_rows(solves, self.goals.first_accuracy)
        self.effort.stays_in_doubles = False
        if solves.seems_unbounded and (witness := self._growing_witness()):
            content = self._with_members(Content(self.statement, witness=witness, claim=self.claim))
            if not is_real(self.statement, content.witness):
                self.notes.append(advice.UNBOUNDED_RELAXATION)
            elif options.readable and not (options.upper_only or content.counterexample):
                content = replace(content, counterexample=simple_counterexample(solves, content.witness, self.claim))
            return self._finished(content)
        if solves.lemmas.contradiction:
            return self._finished(
                Content(self.statement, solves.lemmas.proved, solves.lemmas.contradiction, claim=self.claim)
            )
        if solves.seems_unbounded or solves.is_lost or not solves.run.dual_interior:
            self._rescale()
        Refinement(self.bounds, self.claim, options, self.goals).run()
        content, self.has_failed = self._with_members(self._content()), self.bounds.upper_width() > policy.USELESS_WIDTH
        self.bounds.witness = self.bounds.witness or content.witness
        self.notes += advice.on_missing_bounds(self.bounds, options)
        return self._finished(content if content.upper or content.witness else None, self._floats())

    def _growing_witness(self) -> Witness | None:
        solves, goal = self.solves, self.goals.first_accuracy
        if 0 < len(rest := solves.missing()) < policy.MOST_ROWS // 4:
            solves.add(rest)
            solves.solve(goal)
        if solves.seems_unbounded:
            with self.trace.stage(Stage.GROWTH) as report, self.effort.at_most(policy.WANTED), self.effort.exactly():
                witness = growing_witness(self.statement, solves.sdp, solves.chain, self.effort, solves.numbers)
                report("the metric grows without bound")
                return witness
        return None

    def _rescale(self) -> None:
        solves, goal = self.solves, self.goals.first_accuracy
        with self.trace.stage(Stage.RESCALE) as report:
            solves.rescale()
            report("the solution is far larger than the data")
            self.trace.failures.pop(Stage.GROWTH, None)
            solve_with_enough_rows(solves, goal)
        if solves.seems_unbounded:
            solves.do_without_reduction(goal)

    def _content(self) -> Content:
        bounds, options = self.bounds, self.options
        content = Content(self.statement, self.solves.lemmas.proved, bounds.upper, None, bounds.witness, self.claim)
        if options.readable and not options.upper_only:
            content = with_short_proofs(content, bounds)
            content = replace(content, counterexample=simple_counterexample(self.solves, bounds.witness, self.claim))
        if not content.upper:
            return content
        return replace(content, floor=prove_floor(self.statement, self._short_upper, self.trace, self.notes))

    def _with_members(self, content: Content) -> Content:
        if self.options.upper_only:
            return content
        from ..members import is_witness_real, with_named_members

        # Among deeply nested roots an exact run is too long to be worth it, if there is a real witness already.
        if not self.solves.numbers.holds_data and is_witness_real(content):
            return content
        return with_named_members(content, self.solves.sizes, self.trace)

    def _short_upper(self, problem: Statement) -> Upper | None:
        inner = _Search(Pool(problem), None, replace(self.options, upper_only=True, exact=False, digits=None))
        content = inner.outcome().content
        upper = with_short_proofs(content, inner.bounds).upper if content and not content.lemmas else None
        self.effort.own_steps += inner.effort.own_steps
        return upper

    def _floats(self) -> Floats | None:
        """None unless the value is known to be finite, or the solve converged to it with feasible multipliers."""
        run = self.solves.run
        has_converged = run.accuracy() < policy.RESOLVED and Stage.GROWTH not in self.trace.failures
        if not (self.bounds.upper or has_converged):
            return None
        floats = floats_of(self.statement, self.solves.whole_primal(), run.best)
        return (
            replace(floats, value=run.best_in_doubles.value * run.sdp.objective_size) if self.effort.solver else floats
        )

    def _finished(self, content: Content | None, floats: Floats | None = None) -> Outcome:
        notes = self.notes + advice.on_solver(self.effort)
        if_undecided = advice.on_open_claim(self.bounds, self.options)
        content = content and replace(content, short_proof=short_proof(content, self.claim, self.options))
        return Outcome(content, floats, self.effort.solver or BUILT_IN, notes, if_undecided)
