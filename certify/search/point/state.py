"""The state of a search on one statement: its program, the runs on it, and the best bounds so far."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...kernel.certificate import Upper
from ...kernel.errors import CertifyError
from ...kernel.numbers import ZERO, Number, is_zero
from ...kernel.printer import Printer
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...numbers.convert import enclosure
from ...numbers.recognise import Field
from ...proof.faces import Ending
from ...proof.flat import placements
from ...proof.lifting import directions_of, lifted_witness
from ...proof.members import linear_witnesses
from ...proof.nearby import upper_near, witness_near
from ...proof.optimum import exact_upper, exact_witness, optimal_set, recognise_value
from ...proof.primal import accepted
from ...proof.reduction import Lemmas, Recession, reduce_dual, reduce_primal, without_symmetries
from ...proof.subspaces import NotFound
from ...sdp.arithmetic import DOUBLES, Doubles
from ...sdp.effort import Effort
from ...sdp.interior import Iterate
from ...sdp.newton import costs, step_cost
from ...sdp.program import Key, constraints, program_of
from ...sdp.rows import Pool
from ...sdp.run import Run
from ...sdp.scaling import natural_sizes
from ...sdp.sdp import Sdp

_MOST_REDUCTIONS = 8
_MOST_ROUNDS = 14
_CHEAP_STEP = 0.006  # modelled seconds, below which choosing rows does not pay
_FAIR_STEP = 0.1  # and below which all rows are better than many rounds
_ROUGH = 0.03
_LONGEST_VALUE = 5000  # characters; a longer one is an accident of rounding, or of no use
_REDUCTION = 2.0  # modelled seconds for a reduction, while the search may yet do without it


class Search:
    """`first` is the run on the program itself, and `run` the one on the end of `chain`, whose dual has an interior."""

    def __init__(
        self, statement: Statement, keys: Sequence[Key], pool: Pool | None, effort: Effort, numbers: Field
    ) -> None:
        self.statement, self.pool, self.effort, self.numbers = statement, pool, effort, numbers
        self.program = program_of(statement, keys)
        self.sizes = natural_sizes(self.program)
        self.keys = set(keys)
        self.centres: list[Iterate] = []
        self.lemmas, self.start = Lemmas(), 1
        self.upper: Upper | None = None
        self.witness: Witness | None = None
        self.has_exact_upper = self.has_exact_witness = False

    def solve(self, goal: float) -> None:
        """Solves in doubles, reducing the program where it has no interior."""
        for _ in range(_MOST_REDUCTIONS):
            self.sdp = without_symmetries(Sdp(self.program, self.sizes, DOUBLES), self.numbers)
            self.run = self.first = self._first_run(goal)
            reduced = None
            if self._needs_lemma(goal):
                with suppress(NotFound), self.effort.at_most(_REDUCTION):
                    reduced = reduce_primal(self.sdp, self.effort, self.numbers, self.lemmas)
            if reduced is None:
                break
            self.program = reduced
        self.chain: list[Recession] = []
        self.bounded_run = Run(self.sdp, self.effort, balanced=True)
        if not self.lemmas.contradiction and not self.first.has_dual_interior:
            with self.effort.at_most(_REDUCTION + 200 * step_cost(self.sdp, 53)):
                self.reduce_dual(goal)

    def _first_run(self, goal: float) -> Run:
        """A run that never gets going may have started far below the solution's size."""
        run = Run(self.sdp, self.effort, size=self.start, hasty=True).advance(goal, floor=1e-15)
        if run.best.mu > 1e-3 * self.start**2 and self.start == 1:
            larger = Run(self.sdp, self.effort, size=100, hasty=True).advance(goal, floor=1e-15)
            if larger.has_dual_interior:
                self.start = 100
                return larger
        return run

    def _needs_lemma(self, goal: float) -> bool:
        if any(point.is_primal_interior for point in self.first.tried):
            return False
        # Without a primal interior the multipliers grow. If they have not, a rough upper bound is at hand as it is.
        have_grown = abs(self.first.best.y).max() > max(5 * self.sdp.m, self.sdp.n**2)
        return bool(goal < 1e-8 or self.first.accuracy() > 3 * goal or have_grown)

    def reduce_dual(self, goal: float) -> None:
        face, self.chain = self.sdp, []
        try:
            while len(self.chain) < _MOST_REDUCTIONS and (link := reduce_dual(face, self.effort, self.numbers)):
                self.chain.append(link)
                if link.beyond is None:
                    return
                face = link.beyond
                self.run = Run(face, self.effort, hasty=True).advance(goal, floor=1e-15)
                if self.run.has_dual_interior:
                    return
        except NotFound:
            self.do_without_reduction(goal)
            return
        # There is an interior, so it is thin, or the solution is far larger than the start.
        for size in (1e2, 1e4, 1e8):
            self.run = Run(face, self.effort, size=size).advance(goal, floor=1e-15)
            if self.run.has_dual_interior or self.run.best.error < 1e-12:
                return

    def do_without_reduction(self, goal: float) -> None:
        """A balanced run converges without an interior, which leaves the exact optimum within reach."""
        self.chain, self.run = [], self.bounded_run.advance(goal, floor=1e-15)

    @property
    def unbounded(self) -> bool:
        return bool(self.chain) and self.chain[-1].beyond is None

    @property
    def value(self) -> float:
        return self.run.best.value * self.run.sdp.objective_size

    @property
    def margin(self) -> float:
        return self.run.best.error * self.run.sdp.objective_size

    def add(self, keys: Sequence[Key]) -> None:
        self.keys.update(keys)
        blocks = [*self.program.blocks, *constraints(self.statement, keys)]
        self.program = replace(self.program, blocks=blocks)

    def violated(self, point: Iterate, each: int) -> list[Key]:
        with point.sdp.la.context():
            return self.pool.violated(point.sdp, point.gram, point.F, self.keys, each) if self.pool else []

    def missing(self) -> list[Key]:
        return self.pool.rest(self.keys) if self.pool else []

    def solve_with_enough_rows(self, goal: float) -> None:
        """Adds the rows that the solution violates, until there are none or the value no longer moves."""
        if self._cost_of_all_rows() < _CHEAP_STEP:
            self.add(self.missing())
        self.solve(goal)
        has_fallen = False
        for done in range(_MOST_ROUNDS):
            before, margin = (None, 0.0) if self.unbounded else (self.value, self.margin)
            keys = self.violated(self.first.tried[-1] if self.unbounded else self.first.best, 2**done)
            if self.lemmas.contradiction or not keys or (before is not None and abs(before) < 10 * margin):
                return
            self._remember_centre()
            if self.run is self.first and self._is_reached_on_a_line():
                return
            # A degenerate program, or a value that keeps falling, is a sign that many rows are needed.
            is_plain = self.run is self.first and not (self.unbounded or self.lemmas.tight)
            if (done > 0 or not is_plain) and self._cost_of_all_rows() < _FAIR_STEP:
                keys = self.missing()
            if is_plain and has_fallen and self._cost_of_all_rows() >= _FAIR_STEP:
                self._scout()
            else:
                self.add(keys)
            self.solve(goal)
            has_fallen = done == 0 and before is not None and self.value < 0.8 * before
            if before is not None and not self.unbounded and abs(before - self.value) <= margin + self.margin:
                return

    def _solve_roughly(self) -> None:
        self.sdp = without_symmetries(Sdp(self.program, self.sizes, DOUBLES), self.numbers)
        self.run = self.first = Run(self.sdp, self.effort, size=self.start, hasty=True).advance(_ROUGH)

    def _scout(self) -> None:
        """Trades the rows that matter least for violated ones, in rough solves, while the value falls."""
        kept = set(self.pool.first() if self.pool else ())
        for _ in range(_MOST_ROUNDS):
            point, before = self.first.best, self.value
            keys = self.violated(point, 3)
            weight = dict(zip(self.program.blocks, (point.y / (point.slacks + 1e-300))[self.sdp.starts[:-1]]))
            wanted = set(sorted(weight, key=weight.__getitem__)[-7 * self.sdp.n :])
            blocks = [b for b in self.program.blocks if b in wanted or b.key in kept or b.key not in self.keys]
            self.program = replace(self.program, blocks=blocks)
            self.keys &= {block.key for block in blocks}
            self.add(keys)
            self._solve_roughly()
            if not self.first.has_dual_interior or self.value > before * (1 - 2 * _ROUGH):
                return

    def _is_reached_on_a_line(self) -> bool:
        """A worst case of dimension one shows that no row can lower the value, at a fraction of a solve's cost."""
        sdp, found = placements(self.sdp, self.pool, self.first.best, 1) if self.pool else (self.sdp, [])
        return bool(found) and self.value - found[-1].value * sdp.objective_size <= self.margin + 4e-7 * abs(self.value)

    def _cost_of_all_rows(self) -> float:
        missing = self.pool.size - sum(key[0] in self.pool.lazy for key in self.keys) if self.pool else 0
        m = missing + sum(len(block.places()) for block in self.program.blocks)
        by_rows, by_entries = costs(m, 2 * m, len(self.statement.free), len(self.statement.scalars), 53)
        return min(by_rows, by_entries) if all(block.size == 1 for block in self.program.blocks) else by_rows

    def complete_rows(self, goal: float, la: Doubles) -> bool:
        """Adds rows until the primal solution satisfies all the others too, if that is affordable."""
        for done in range(_MOST_ROUNDS):
            keys = self.violated((self.first if self.chain else self.run).best, 2 ** (done + 1))
            if not keys:
                return True
            steps = 30 * step_cost(self.sdp, 53) + (la.bits > 53) * la.bits / 12 * step_cost(self.sdp, la.bits)
            if not self.effort.affords((1 + len(keys) / self.sdp.m) ** 2 * steps):
                return False
            self.add(keys)
            self.solve(max(goal, 1e-11))
            self.run.advance(goal, la, floor=goal**2)
        return False

    def _remember_centre(self) -> None:
        """A point that satisfies all rows stays useful after rows are added, if the last run has none."""
        interior = [point for point in self.run.tried if point.is_primal_interior and not self.chain][:4]
        self.centres = self.centres or [point for point in interior if not self.violated(point, 1)]

    def round_upper(self) -> None:
        interior = [point for point in self.run.path if point.is_dual_interior]
        centre = interior[len(interior) // 3] if interior else None
        with suppress(CertifyError), self.run.sdp.la.context(), self.effort.exactly(30):
            for point in self._candidates(interior):
                if upper := upper_near(point.multipliers, point, centre, self.lemmas.tight):
                    self.offer_upper(upper)
                    return

    def try_linear_members(self, target: float) -> None:
        smallest = max(min(abs(self.run.best.value), 1.0), 1e-200) ** 0.5
        with suppress(CertifyError), self.effort.exactly(self.size):
            margin = max(min(target, 1e-10) / 1e5, 1e-100)
            witnesses = linear_witnesses(self.statement, self.sizes, margin, smallest)
            useful = [w for w in witnesses[:2] if w.bound > 0]
            if witness := accepted(self.statement, useful):
                self.offer_witness(witness)

    def round_witness(self) -> None:
        interior = [point for point in self.run.tried if point.is_primal_interior]
        if not self.chain:
            interior = [p for p in interior[:: 1 + len(interior) // 8] + interior[-2:] if not self.violated(p, 1)]
            interior = interior or [p for p in self.centres if p.sdp.program.axes == self.sdp.program.axes]
        centre = interior[len(interior) // 3] if interior else None
        with suppress(NotFound, CertifyError), self.run.sdp.la.context(), self.effort.exactly(self.size):
            directions = directions_of(self.chain, self.effort, self.numbers)
            for point in self._candidates(interior):
                if self.chain:
                    witness = lifted_witness(self.statement, self.sdp, directions, point, centre)
                else:
                    witness = witness_near(self.statement, point, centre, self.pool if self.missing() else None)
                if witness:
                    self.offer_witness(witness)
                    return

    @property
    def size(self) -> float:
        """Roughly the seconds that checking a witness takes."""
        return (self.pool.size if self.pool else 0) * 1e-4

    def _candidates(self, interior: Sequence[Iterate]) -> Iterator[Iterate]:
        """The best iterate, unless one that needs no blending is nearly as good. Then safer ones."""
        best = min(interior, key=lambda point: point.error, default=self.run.best)
        first = best if best.error <= 10 * self.run.best.error else self.run.best
        return iter(dict.fromkeys([first, self.run.earlier(100), best, *interior[len(interior) // 2 :][:1]]))

    def round_upper_exactly(self) -> None:
        with suppress(NotFound, CertifyError), self.run.sdp.la.context(), self.effort.exactly():
            ending = Ending(self.run, self.numbers)
            recognise_value(ending)
            upper = exact_upper(ending, self.lemmas.tight)
            if upper and self._is_optimal(upper.bound) and len(Printer()(upper.bound or ZERO)) < _LONGEST_VALUE:
                self.has_exact_upper = self.offer_upper(upper)

    def confirm_exact_upper(self) -> None:
        """More digits can show that a bound which looked exact is only near the optimum."""
        self.has_exact_upper = bool(self.has_exact_upper and self.upper and self._is_optimal(self.upper.bound))

    def round_witness_exactly(self, upper: Upper) -> None:
        """An exact proof leaves so few axes that all the rows can be used."""
        with suppress(NotFound, CertifyError):
            with self.effort.exactly():
                blocks = [*self.program.blocks, *constraints(self.statement, self.missing())]
                cone = Sdp(optimal_set(replace(self.sdp.program, blocks=blocks), upper), self.sizes, DOUBLES)
            if self.effort.affords(15 * step_cost(cone, 53)):
                self.has_exact_witness = self.offer_witness(
                    exact_witness(self.statement, cone, self.effort, self.numbers)
                )

    def _is_optimal(self, bound: Number | None) -> bool:
        """Whether the bound is the run's limit, for all that its digits can tell."""
        sdp, point = self.run.sdp, self.run.best
        with sdp.la.context():
            gap = enclosure(bound or ZERO, sdp.la.bits) / sdp.objective_size - (sdp.b * point.y).sum()
        return bool(abs(float(gap)) <= 10 * point.error + abs(point.value) * 2.0 ** (4 - sdp.la.bits))

    def offer_upper(self, upper: Upper) -> bool:
        if better := not (self.upper and _gap(upper.bound, self.upper.bound) > 0):
            self.upper = upper
        return better

    def offer_witness(self, witness: Witness) -> bool:
        if better := not (self.witness and _gap(self.witness.bound, witness.bound) > 0):
            self.witness = witness
        return better

    @property
    def is_settled(self) -> bool:
        both = self.has_exact_upper and self.has_exact_witness
        return bool(both and self.upper and self.witness and is_zero((self.upper.bound or ZERO) - self.witness.bound))

    def width(self, against_witness: bool) -> float:
        """The relative distance from the upper bound to the witness, or else to what the solver says."""
        if not self.upper or (against_witness and not self.witness):
            return float("inf")
        size = abs(_gap(self.upper.bound, ZERO)) or self.sdp.objective_size
        if against_witness and self.witness:
            return _gap(self.upper.bound, self.witness.bound) / size
        with self.run.sdp.la.context():
            solved = (self.run.sdp.b * self.run.best.y).sum() * self.run.sdp.objective_size
            above = float(enclosure(self.upper.bound or ZERO, self.run.sdp.la.bits) - solved)
        return 0.0 if self.has_exact_upper else (max(above, 0.0) + self.margin) / size


def _gap(high: Number | None, low: Number | None) -> float:
    return float(enclosure((high if high is not None else ZERO) - (low if low is not None else ZERO)))
