"""The search for certificates whose numbers are functions of parameters, over a range (docs/ranges.md).

test the claim at points -> face at a generic point -> proof and witness on it -> else any proof of the claim
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from ...kernel import limits
from ...kernel.certificate import Content, Upper
from ...kernel.errors import InputError, Undecided
from ...kernel.numbers import ZERO, Number, is_nonnegative
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...numbers import values
from ...numbers.conditions import comparisons
from ...numbers.recognise import NotFound
from ...proof.primal import realisable
from ...sdp.arithmetic import repeatably
from ...sdp.effort import Effort
from .. import policy
from ..floor import floor_problem, prove_floor
from ..outcome import BUILT_IN, Options, Outcome
from ..point import advice, require_solver
from ..trace import Stage, Trace
from .domain import Build, Domain
from .face import Face, FaceFinder
from .lower import witnesses
from .points import RangePoint
from .refute import refutation
from .supplied import Supplied, checked
from .upper import Duals, candidates

T = TypeVar("T")


def prove_over(
    build: Build,
    conditions: Sequence[str],
    options: Options,
    symbols: Sequence[str] = (),
    multipliers: Supplied | None = None,
) -> Outcome:
    """`build` gives the statement and its claim for values of the names in the conditions, and of `symbols`."""
    require_solver(options)
    parsed = comparisons(conditions)
    names = list(dict.fromkeys([*values.mentioned(list(conditions)), *symbols]))
    with limits.budget(policy.RANGE_WORK):
        domain = Domain(build, names, parsed, ())
    return _RangeSearch(domain, options, multipliers).outcome()


class _RangeSearch:
    def __init__(self, domain: Domain, options: Options, multipliers: Supplied | None) -> None:
        self.domain, self.options, self.multipliers = domain, options, multipliers
        self.trace, self.notes = Trace(options), list[str]()
        self.effort = Effort(options.progress, 0, options.named_solver)
        self.suspects: list[RangePoint] = []  # where the claim may be false
        self.branches: list[RangePoint] = []  # where the optimum has another face than at a generic point
        self.open_signs: list[str] = []  # that stopped a proof, though no sample speaks against them
        self.witness: Witness | None = None

    def outcome(self) -> Outcome:
        size, solver = len(self.domain.at(self.domain.samples[0])[0].free), self.effort.solver or BUILT_IN
        tests = policy.CLAIM_TESTS if size <= policy.SMALL else policy.CLAIM_TESTS_IF_LARGER
        if refuted := self._refutation((self.domain.region.plain() + self.domain.samples)[:tests], suspected=False):
            return refuted
        if size > (most := policy.MOST_VECTORS_ON_A_RANGE):
            note = f"a proof over a range is searched for up to {most} free vectors, and this problem has {size}"
            return Outcome(None, None, solver, [f"{note}: take fewer steps"])
        self.options.progress("building the problem with symbols")
        self.domain = self.domain.without_roots()
        statement, claim = self._symbolic()
        self.suspects += self.domain.doubtful_points()
        upper = (
            self._supplied(statement, claim, self.multipliers) if self.multipliers else self._upper(statement, claim)
        )
        if not _is_within(upper, claim):
            if claim is not None and self.witness:
                is_nonnegative(claim - self.witness.bound)  # where this is in doubt, the claim may be false
            if refuted := self._refutation(self.domain.doubtful_points() + self.suspects, suspected=True):
                return refuted
        floor = prove_floor(statement, self._floor_upper, self.trace, self.notes) if upper else None
        content = Content(statement, (), upper, floor, self.witness, claim)
        if upper and not (self.witness or self.options.upper_only):
            why = self.trace.reason(Stage.WITNESS, Stage.FACE) or "the worst case has no one formula on this range"
            self.notes.append(f"no lower bound was proved: {why}; narrow the range, or fix some parameters")
        if_undecided = f"the claim is not known to lie above the upper bound: {self._advice(claim)}" if upper else ""
        self.options.progress(Stage.SIGNS.value)
        found = self.domain.with_evidence(content) if upper or self.witness else None
        return Outcome(found, None, solver, self.notes + advice.on_solver(self.effort), if_undecided)

    def _refutation(self, points: Sequence[RangePoint], suspected: bool) -> Outcome | None:
        return refutation(self.domain, points, self.trace, suspected) if self.multipliers is None else None

    def _symbolic(self) -> tuple[Statement, Number | None]:
        try:
            statement, claim = self.domain.symbolic()
            statement.families  # noqa: B018 - the classes divide too
            return statement, claim
        except Undecided as error:
            doubts = list(self.domain.evidence.doubts)
            remedy = f"\nNarrow or split the range so that {doubts[-1]:.200} is never zero." if doubts else ""
            raise InputError(f"{error}{remedy}") from None

    @contextmanager
    def _stage(self, stage: Stage, point: RangePoint) -> Iterator[Callable[[str], None]]:
        """Inside, a sign that is not asked for in earnest is the one at this point, so that guesses can divide."""
        with (
            self.trace.stage(stage) as report,
            limits.budget(policy.RANGE_WORK),
            repeatably(),
            self.domain.evidence.guessing(point),
        ):
            yield report

    def _first(self, stage: Stage, attempts: Iterator[Callable[[], T]]) -> T | None:
        """The first attempt that succeeds. Each failure adds the points at which its signs went wrong as samples."""
        for attempt in attempts:
            try:
                return attempt()
            except NotFound as failure:
                self.trace.fail(stage, str(failure))
            doubts = list(self.domain.evidence.doubts)
            self.suspects += (points := self.domain.doubtful_points())
            self.open_signs += [] if points else doubts[-1:]
            self.domain.samples[:0] = points
        return None

    def _supplied(self, statement: Statement, claim: Number | None, multipliers: Supplied) -> Upper | None:
        try:
            upper = checked(self.domain, statement, claim, multipliers)
        except NotFound as reason:
            self.notes.append(str(reason))
            return None
        if not self.options.upper_only:
            self._on_faces(statement, claim, wants_proof=False)
        return upper

    def _upper(self, statement: Statement, claim: Number | None) -> Upper | None:
        domain = self.domain
        upper, whole = self._on_faces(statement, claim, wants_proof=True)
        if claim is not None and whole and not _is_within(upper, claim):
            with self._stage(Stage.CLAIM, domain.generic) as report:
                domain.samples += domain.region.spread(policy.MORE_SAMPLES)
                for duals in candidates(domain, whole, claim):
                    if found := self._first(Stage.CLAIM, duals.proofs()):
                        report(f"one from {len(found.proof.multipliers)} constraints")
                        return found
                if duals.choices and (point := duals.choices.empty_at(domain.samples)):
                    self.suspects.append(point)
                    raise NotFound(f"no multipliers prove the claim at {domain.spelt(point)}")
        if not upper:
            self.notes.append(self._advice(claim))
        return upper

    def _advice(self, claim: Number | None) -> str:
        if self.branches:
            remedy = "split the range" + (", or give a claim that holds on all of it" if claim is None else "")
            return f"the worst case seems to take another form at {self.domain.spelt(self.branches[0])}: {remedy}"
        if self.open_signs:
            sign = f"the sign of {self.open_signs[0]:.200} was not proved"
            return f"{sign}: give the range as bounds on one parameter after another, or leave out its boundary"
        why = self.trace.reason(Stage.FACE, Stage.EXACT_UPPER, Stage.CLAIM) or "no short multipliers fit all samples"
        return (
            f"no proof with rational functions of the parameters was found ({why}): "
            "fix some parameters, narrow the range, or give a simple claim or the multipliers"
        )

    def _on_faces(
        self, statement: Statement, claim: Number | None, wants_proof: bool
    ) -> tuple[Upper | None, Face | None]:
        """The optimal proof if there is one, and the whole program."""
        domain, upper, whole = self.domain, None, None
        bases = [domain.generic]
        for base in bases:
            face, sample = None, domain.at(base)[0]
            with self._stage(Stage.EXACT_UPPER, base):
                finder = FaceFinder(statement, sample, base, claim)
                whole = finder.whole
                face, upper, branch = self._optimal(finder, wants_proof)
                if branch:
                    self.trace.fail(Stage.EXACT_UPPER, f"this face is not optimal at {domain.spelt(branch)}")
                    self.branches.append(branch)
                    self.suspects.append(branch)
                    if len(bases) < policy.MOST_GENERIC_POINTS and (other := domain.region.generic(branch)):
                        bases.append(other)
            if face and not self.options.upper_only and (upper or not self.witness):
                self._find_witness(face, base)
            if upper:
                self.trace.record(Stage.EXACT_UPPER, f"one from {len(upper.proof.multipliers)} constraints")
                break
        return upper, whole

    def _optimal(self, finder: FaceFinder, wants_proof: bool) -> tuple[Face | None, Upper | None, RangePoint | None]:
        """A face that is optimal at the finder's point; the proof on it; or else a sample at which it has none."""
        with self.effort.at_most(policy.RANGE_SOLVE):
            for face in finder.faces(self.effort, self.trace):
                choices = None
                for duals in candidates(self.domain, face):
                    if duals.choices and not duals.choices.empty_at([finder.point]):
                        choices = duals.choices
                        if not wants_proof:
                            return face, None, None
                        if upper := self._first(Stage.EXACT_UPPER, duals.proofs()):
                            return face, upper, None
                if choices:
                    return face, None, choices.empty_at(self.domain.samples)
        return None, None, None

    def _find_witness(self, face: Face, base: RangePoint) -> None:
        with self._stage(Stage.WITNESS, base) as report:
            attempts = witnesses(self.domain, face)
            while found := self._first(Stage.WITNESS, attempts):
                self.witness = found
                report(f"one in {len(found.weights)} dimensions")
                with self.domain.evidence.guessing(None):
                    if realisable(face.program.statement, found):
                        return

    def _floor_upper(self, problem: Statement) -> Upper | None:
        base = self.domain.generic
        sample = floor_problem(self.domain.at(base)[0])
        with self._stage(Stage.FLOOR, base):
            finder = FaceFinder(problem, sample, base, None)
            upper = self._optimal(finder, wants_proof=True)[1]
            return upper or self._first(Stage.FLOOR, Duals(self.domain, finder.whole, ZERO).proofs())
        return None


def _is_within(upper: Upper | None, claim: Number | None) -> bool:
    return bool(upper and upper.bound is not None and (claim is None or is_nonnegative(claim - upper.bound)))
