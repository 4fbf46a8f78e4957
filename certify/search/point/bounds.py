"""The best bounds so far, and the stages that round a solve to better ones."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ...kernel.certificate import Upper
from ...kernel.numbers import ZERO, Number, is_zero
from ...kernel.printer import Printer
from ...kernel.witness import Witness
from ...numbers.convert import to_float
from ...numbers.recognise import NotFound, first_found
from ...proof.faces import Ending
from ...proof.flat import flat_witness, placements
from ...proof.lifting import directions_of, lifted_witness
from ...proof.members import linear_witnesses
from ...proof.nearby import upper_near, witness_near
from ...proof.optimum import exact_upper, exact_witness, optimal_set
from ...proof.primal import accepted
from ...sdp.arithmetic import DOUBLES
from ...sdp.interior import Iterate
from ...sdp.newton import step_cost
from ...sdp.program import constraints
from ...sdp.sdp import Sdp
from .. import policy
from ..trace import Stage
from .solves import Solves


class Bounds:
    """An upper bound is `exact` if the solve's digits cannot tell it from the optimum. Only a witness proves that."""

    def __init__(self, solves: Solves) -> None:
        self.solves, self.effort, self.numbers, self.trace = solves, solves.effort, solves.numbers, solves.trace
        self.upper: Upper | None = None
        self.witness: Witness | None = None
        self.has_exact_upper = self.has_exact_witness = False

    @property
    def high(self) -> Number:
        """The upper bound, once there is one."""
        return ZERO if self.upper is None or self.upper.bound is None else self.upper.bound

    @property
    def is_settled(self) -> bool:
        both = self.has_exact_upper and self.has_exact_witness
        return bool(both and self.witness and is_zero(self.high - self.witness.bound))

    def width(self) -> float:
        """The relative distance from the upper bound to the witness."""
        return self._relative(to_float(self.high - self.witness.bound)) if self.upper and self.witness else math.inf

    def upper_width(self) -> float:
        """The relative distance from the upper bound to the lowest value that the solve leaves possible."""
        if not self.upper:
            return math.inf
        return (
            0.0 if self.has_exact_upper else self._relative(max(self.solves.excess(self.high), 0) + self.solves.error)
        )

    def _relative(self, distance: float) -> float:
        return distance / (abs(to_float(self.high)) or self.solves.sdp.objective_size)

    def _offer_upper(self, stage: Stage, upper: Upper) -> bool:
        if is_better := not self.upper or to_float(upper.bound - self.high) <= 0:
            self.upper = upper
        self.trace.record(stage, f"{to_float(upper.bound):.15g}, from {len(upper.proof.multipliers)} constraints")
        return is_better

    def _offer_witness(self, stage: Stage, witness: Witness) -> bool:
        if is_better := not self.witness or to_float(self.witness.bound - witness.bound) <= 0:
            self.witness = witness
        self.trace.record(stage, f"{to_float(witness.bound):.15g}, in {len(witness.weights)} dimensions")
        return is_better

    def round_upper(self) -> None:
        solves, interior = self.solves, self.solves.run.dual_interior

        def near(point: Iterate) -> Upper:
            return upper_near(point, _centre(interior), solves.lemmas.tight, self.numbers)

        with self.trace.stage(Stage.UPPER), solves.run.sdp.la.context(), self.effort.exactly(policy.CHECKING_UPPER):
            self._offer_upper(Stage.UPPER, first_found(near, solves.iterates_to_round(interior), ""))

    def round_upper_exactly(self) -> None:
        solves = self.solves
        with self.trace.stage(Stage.EXACT_UPPER), solves.run.sdp.la.context(), self.effort.exactly():
            upper = exact_upper(Ending(solves.run, self.numbers), solves.lemmas.tight)
            if not solves.is_value(upper.bound):
                raise NotFound("the face that the solve shows does not have the optimal value")
            if len(Printer()(upper.bound)) >= policy.LONGEST_VALUE:
                raise NotFound(f"the exact value would have more than {policy.LONGEST_VALUE} characters")
            self.has_exact_upper = self._offer_upper(Stage.EXACT_UPPER, upper)

    def confirm_exact_upper(self) -> None:
        """More digits can show that a bound which looked exact is only near the optimum."""
        self.has_exact_upper = self.has_exact_upper and self.solves.is_value(self.high)

    def round_witness(self) -> None:
        solves, chain = self.solves, self.solves.chain
        interior = solves.run.primal_interior
        if not chain:
            some = interior[:: 1 + len(interior) // 8] + interior[-2:]  # testing one against all rows is dear
            interior = [point for point in some if not solves.violated(point)]
            interior = interior or [p for p in solves.centres if p.sdp.program.axes == solves.sdp.program.axes]

        def near(point: Iterate) -> Witness:
            if chain:
                return lifted_witness(solves.statement, solves.sdp, directions, point, _centre(interior), self.numbers)
            pool = solves.pool if solves.missing() else None
            return witness_near(solves.statement, point, _centre(interior), pool, self.numbers)

        with self.trace.stage(Stage.WITNESS), solves.run.sdp.la.context(), self.effort.exactly(self._checking):
            directions = directions_of(chain, self.effort, self.numbers)
            self._offer_witness(Stage.WITNESS, first_found(near, solves.iterates_to_round(interior), ""))

    def round_witness_exactly(self, upper: Upper) -> None:
        """An exact proof leaves so few axes that all the rows can be used."""
        solves = self.solves
        with self.trace.stage(Stage.EXACT_WITNESS):
            with self.effort.exactly():
                blocks = [*solves.program.blocks, *constraints(solves.statement, solves.missing())]
                cone = Sdp(optimal_set(replace(solves.sdp.program, blocks=blocks), upper), solves.sizes, DOUBLES)
            if not self.effort.affords(policy.STEPS_OF_A_SOLVE / 2 * step_cost(cone, 53)):
                raise NotFound("the allowance of work ran out")
            witness = exact_witness(solves.statement, cone, self.effort, self.numbers)
            self.has_exact_witness = self._offer_witness(Stage.EXACT_WITNESS, witness)

    def try_linear_members(self, width: float) -> None:
        solves = self.solves
        shortest = max(min(abs(solves.run.best.value), 1.0), 1e-200) ** 0.5  # of the vectors that the metric sees
        margin = max(min(width, policy.DEFAULT_WIDTH / 5) * policy.MEMBERS_MARGIN, 1e-100)
        with self.trace.stage(Stage.MEMBERS), self.effort.exactly(self._checking):
            found = linear_witnesses(solves.statement, solves.sizes, margin, shortest, self.numbers)
            self._offer_witness(Stage.MEMBERS, accepted(solves.statement, [w for w in found[:2] if w.bound > 0]))

    def try_a_line(self) -> None:
        solves = self.solves
        with self.trace.stage(Stage.FLAT_WITNESS):
            sdp, found = placements(solves.sdp, solves.pool, solves.first.best, 1)
            self._offer_witness(Stage.FLAT_WITNESS, flat_witness(solves.statement, sdp, found, self.numbers))

    @property
    def _checking(self) -> float:
        return self.solves.pool.size * policy.CHECKING_A_PAIR


def _centre(interior: Sequence[Iterate]) -> Iterate | None:
    """An early one has the most room, and a later one costs the bound less."""
    return interior[len(interior) // 3] if interior else None
