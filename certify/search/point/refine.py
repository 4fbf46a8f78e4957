"""Rounds at one accuracy after another, until the options are met or the allowance of work is used up."""

from flint import fmpq

from ...kernel.certificate import Upper
from ...kernel.numbers import Number
from ...sdp.arithmetic import Doubles
from ...sdp.program import data_of
from .. import policy
from ..outcome import Options
from ..trace import Stage
from .bounds import Bounds
from .rows import complete_rows


class Refinement:
    def __init__(self, bounds: Bounds, claim: Number | None, options: Options, goals: policy.Goals) -> None:
        self.bounds, self.claim, self.options, self.goals = bounds, claim, options, goals
        self.solves, self.effort, self.trace = bounds.solves, bounds.effort, bounds.trace
        self.start = self.effort.spent
        self.is_poor = False  # whether doubles have failed to give the upper bound
        self.matched: Upper | None = None  # the last proof for which an exact witness was sought

    def run(self) -> None:
        for goal, la in self.effort.levels(self.goals.first_accuracy):
            if la.is_multi and (obstacle := self._obstacle_to_more_digits()):
                return self.trace.fail(Stage.DIGITS, obstacle)
            self.effort.allowed = self.start + self._allowance()
            self._advance(goal, la)
            is_resolved = self.solves.run.accuracy() < policy.RESOLVED
            self._improve_upper(goal, la, is_resolved)
            if not self.options.upper_only and (is_resolved or self.bounds.has_exact_upper):
                self._improve_witness(goal, la)
            if self._is_done():
                return self.trace.record(Stage.DIGITS, "the bounds are as good as the options ask")
        return self.trace.fail(Stage.DIGITS, f"the solve ended with {self.solves.run}")

    def _obstacle_to_more_digits(self) -> str | None:
        if self.solves.is_lost:
            return f"the solve does not converge ({self.solves.run})"
        if self.solves.sdp.n > policy.LARGE and not (self.goals.insists or self.is_poor):
            return f"by default, a problem with more than {policy.LARGE} free vectors is solved only in doubles"
        return None

    def _allowance(self) -> float:
        bounds, options, wanted = self.bounds, self.options, self.goals.width
        is_wide = (bounds.upper_width() if options.upper_only else bounds.width()) > wanted
        if self.goals.insists and is_wide:
            return policy.INSISTED
        if options.exact or (self.is_poor and bounds.upper_width() > wanted):
            return policy.NEEDED
        return policy.WANTED if is_wide and self.solves.sdp.n <= policy.LARGE else policy.EXTRAS

    def _advance(self, goal: float, la: Doubles) -> None:
        """The digits that the width needs have its allowance. Further ones, which cost the most, are an extra."""
        run, needed = self.solves.run, self.goals.width / policy.ROUNDING_ROOM
        if not la.is_multi or self.options.exact or not goal < needed < run.accuracy():
            run.advance(goal, la)
        elif run.advance(needed, la, floor=goal**2).sdp.n <= policy.LARGE:
            with self.effort.at_most(self.start + policy.EXTRAS - self.effort.spent):
                run.advance(goal, la)
        self.trace.record(Stage.DIGITS, str(run))

    def _improve_upper(self, goal: float, la: Doubles, is_resolved: bool) -> None:
        bounds, solves = self.bounds, self.solves
        bounds.confirm_exact_upper()
        # For an upper bound alone, the exact value is only a way out when doubles do not give a nearby one.
        is_enough = self.options.upper_only and is_resolved and not la.is_multi
        if not (bounds.has_exact_upper or is_enough) and self._seeks_exact_value():
            bounds.round_upper_exactly()
        if self._wants_better_upper() and (is_resolved or not la.is_multi or goal < policy.ZERO_GOAL):
            bounds.round_upper()
            if not bounds.upper and is_resolved and solves.run is solves.balanced:
                solves.reduce_dual(self.goals.first_accuracy)  # again, with this larger allowance
                solves.run.advance(goal, la)
                bounds.round_upper()
        self.is_poor |= goal < policy.ROUGH_GOAL and bounds.upper_width() > policy.POOR_WIDTH

    def _improve_witness(self, goal: float, la: Doubles) -> None:
        bounds, solves, size = self.bounds, self.solves, self.solves.sdp.n
        if bounds.has_exact_upper and bounds.upper and bounds.upper is not self.matched:
            self.matched = bounds.upper
            with self.effort.at_most(policy.NEEDED if self.options.exact else policy.EXTRAS):
                bounds.round_witness_exactly(bounds.upper)
        if size > policy.SMALL and not bounds.witness:
            bounds.try_linear_members(self.goals.width)
        is_first = goal == self.goals.first_accuracy
        if (
            size > policy.LARGE
            and is_first
            and bounds.width() > policy.POOR_WIDTH
            and solves.violated(solves.first.best)
        ):
            bounds.try_a_line()
        if not self._wants_better_witness():
            return
        if size > policy.HUGE and not self.goals.insists and bounds.width() < policy.POOR_WIDTH:
            is_complete = not solves.violated(solves.first.best)
        elif not (is_complete := complete_rows(solves, goal, la)):
            self.trace.fail(Stage.ROWS, "the allowance of work does not cover all the rows that a witness needs")
        # With rows still violated, an earlier iterate may give a rough witness.
        if is_complete or bounds.width() > policy.USELESS_WIDTH:
            bounds.round_witness()

    def _is_done(self) -> bool:
        if self.options.upper_only:
            return not self._wants_better_upper()
        is_exact_enough = self.bounds.has_exact_upper or not self._seeks_exact_value() or self._is_value_too_long()
        return self.bounds.is_settled or (is_exact_enough and not self._wants_better_witness())

    def _is_value_too_long(self) -> bool:
        """Whether a short value would have shown by now, and one that is made of the data could not be recognised."""
        solves = self.solves
        is_claimed = self.claim is not None and solves.is_value(self.claim)
        if self.options.exact or is_claimed or solves.run.accuracy() > policy.SHORT_VALUE_GOAL:
            return False
        long = {abs(x) for x in data_of(solves.statement) if isinstance(x, fmpq) and x.height_bits() > policy.LONG_BITS}
        return len(long) > policy.MOST_LONG_NUMBERS or not solves.numbers.holds_data

    def _seeks_exact_value(self) -> bool:
        if self.options.exact:
            return True
        run, numbers = self.solves.run, self.solves.numbers
        if run.sdp.n > policy.HUGE and run.sdp.la.is_multi and run.dual_interior:
            return False
        return self.solves.sdp.n <= (policy.MOST_FOR_EXACT_VALUE if numbers.holds_data else policy.SMALL)

    def _wants_better_upper(self) -> bool:
        bounds = self.bounds
        return not bounds.has_exact_upper and (bounds.upper_width() > self.goals.width or self._may_pass(bounds.high))

    def _wants_better_witness(self) -> bool:
        bounds, witness = self.bounds, self.bounds.witness
        if witness is None:
            return True
        return not bounds.has_exact_witness and (bounds.width() > self.goals.width or self._may_pass(witness.bound))

    def _may_pass(self, bound: Number) -> bool:
        """Whether the claim lies between this bound and the value, so that more digits would decide it."""
        if self.claim is None or self.options.upper_only or self.solves.is_value(self.claim):
            return False
        return self.solves.excess(bound) / self.solves.excess(self.claim) >= 1
