"""The search for certificates whose numbers are functions of parameters, over a range (docs/ranges.md)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ...kernel import limits
from ...kernel.certificate import Content, Upper
from ...kernel.errors import InputError, Undecided
from ...kernel.numbers import ZERO, Number, is_nonnegative
from ...kernel.proof import Proof
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...numbers import values
from ...numbers.conditions import comparisons
from ...proof.subspaces import NotFound
from ..outcome import Options, Outcome
from .face import Face, FaceFinder
from .lower import witnesses
from .points import Point
from .refute import refutation
from .setting import Build, Setting
from .supplied import checked
from .upper import Duals, candidates

T = TypeVar("T")
SOLVER = "structured"
_WORK = 60_000_000  # for each stage, in the kernel's units
_MOST_BASES, _MOST_AXES = 2, 30


def prove_over(
    build: Build, conditions: Sequence[str], options: Options, symbols: Sequence[str] = (), multipliers: Any = None
) -> Outcome:
    """`build` gives the statement and its claim for values of the names in the conditions, and of `symbols`."""
    parsed = comparisons(conditions)
    names = list(dict.fromkeys([*values.mentioned(list(conditions)), *symbols]))
    with limits.budget(_WORK):
        setting = Setting(build, names, parsed, ())
    with np.errstate(all="ignore"):
        return _Prover(setting, options).outcome(multipliers)


class _Prover:
    def __init__(self, setting: Setting, options: Options) -> None:
        self.setting, self.options = setting, options
        self.notes: list[str] = []
        self.suspects: list[Point] = []
        self.open_signs: list[str] = []  # that stopped a proof, though no sample speaks against them
        self.witness: Witness | None = None

    def outcome(self, multipliers: Any) -> Outcome:
        options = self.options
        size = len(self.setting.at(self.setting.samples[0])[0].free)
        samples = (self.setting.region.plain() + self.setting.samples)[: 10 if size <= 12 else 3]
        if multipliers is None and (refuted := refutation(self.setting, samples, options, suspected=False)):
            return refuted
        if size > _MOST_AXES:
            note = f"a proof over a range is searched for up to {_MOST_AXES} free vectors, and this problem has {size}"
            return Outcome(None, None, SOLVER, [note])
        options.progress("building the problem with symbols")
        self.setting = self.setting.without_roots()
        statement, claim = self._symbolic()
        self.suspects += self.setting.doubtful_points()
        upper = self._upper(statement, claim) if multipliers is None else self._supplied(statement, claim, multipliers)
        if not self._is_within(upper, claim):
            if claim is not None and self.witness:
                is_nonnegative(claim - self.witness.bound)  # where this is in doubt, the claim may be false
            self.suspects = self.setting.doubtful_points() + self.suspects
            if multipliers is None and (refuted := refutation(self.setting, self.suspects, options, suspected=True)):
                return refuted
        content = Content(statement, (), upper, self._floor(statement) if upper else None, self.witness, claim)
        if options.solver not in ("auto", SOLVER):
            self.notes.append(f"a search over a range needs the built-in solver: {options.solver} was not used")
        options.progress("gathering the evidence for the signs")
        return Outcome(self.setting.with_evidence(content) if upper or self.witness else None, None, SOLVER, self.notes)

    def _symbolic(self) -> tuple[Statement, Number | None]:
        try:
            statement, claim = self.setting.symbolic()
            statement.families  # noqa: B018 - the classes divide too
            return statement, claim
        except Undecided as error:
            doubts = list(self.setting.evidence.doubts)
            remedy = f"\nNarrow or split the range so that {doubts[-1]:.200} is never zero." if doubts else ""
            raise InputError(f"{error}{remedy}") from None

    @staticmethod
    def _is_within(upper: Upper | None, claim: Number | None) -> bool:
        return bool(upper and upper.bound is not None and (claim is None or is_nonnegative(claim - upper.bound)))

    @contextmanager
    def _stage(self, step: str, point: Point) -> Iterator[None]:
        self.options.progress(step)
        # A guess may divide by zero, or by a number too deep to decide. That only ends the stage.
        failures = NotFound, InputError, ArithmeticError
        with suppress(*failures), limits.budget(_WORK), self.setting.evidence.guessing(point):
            yield

    def _first(self, attempts: Iterator[T | None]) -> T | None:
        """The first attempt that succeeds. Each failure adds the points at which its signs went wrong as samples."""
        for found in attempts:
            if found:
                return found
            doubts = list(self.setting.evidence.doubts)
            self.suspects += (points := self.setting.doubtful_points())
            self.open_signs += [] if points else doubts[-1:]
            self.setting.samples[:0] = points
        return None

    def _supplied(self, statement: Statement, claim: Number | None, multipliers: Any) -> Upper | None:
        try:
            upper = checked(self.setting, statement, claim, multipliers)
        except NotFound as reason:
            self.notes.append(str(reason))
            return None
        if not self.options.upper_only:
            self._on_faces(statement, claim, wants_proof=False)
        return upper

    def _upper(self, statement: Statement, claim: Number | None) -> Upper | None:
        upper, whole, branches = self._on_faces(statement, claim, wants_proof=True)
        if claim is not None and whole and not self._is_within(upper, claim):
            with self._stage("searching for a proof of the claim", self.setting.generic):
                self.setting.samples += self.setting.region.spread(10)
                for duals in candidates(self.setting, whole, claim):
                    if found := self._first(duals.proofs()):
                        return found
                self.suspects += filter(None, [duals.family.empty_at(self.setting.samples)] if duals.family else [])
        if not upper:
            self.notes.append(self._advice(branches, claim))
        return upper

    def _advice(self, branches: Sequence[Point], claim: Number | None) -> str:
        if branches:
            advice = "split the range" + (", or give a claim that holds on all of it" if claim is None else "")
            return f"the worst case seems to take another form at {self.setting.spelt(branches[0])}: {advice}"
        if self.open_signs:
            sign = f"the sign of {self.open_signs[0]:.200} was not proved"
            return f"{sign}: give the range as bounds on one parameter after another, or leave out its boundary"
        return (
            "no proof with rational functions of the parameters was found: "
            "fix some parameters, narrow the range, or give a simple claim or the multipliers"
        )

    def _on_faces(
        self, statement: Statement, claim: Number | None, wants_proof: bool
    ) -> tuple[Upper | None, Face | None, list[Point]]:
        """The optimal proof if there is one, the whole program, and the samples at which a face is not optimal."""
        setting, upper, whole, branches = self.setting, None, None, list[Point]()
        bases = [setting.generic]
        for base in bases:
            face = None
            with self._stage("solving at a generic point", base):
                finder = FaceFinder(statement, setting.at(base)[0], base, claim)
                whole = finder.whole
                face, upper, branch = self._optimal(finder, wants_proof)
                if branch:
                    branches.append(branch)
                    self.suspects.append(branch)
                    bases += filter(None, [setting.region.generic(branch)] * (len(bases) < _MOST_BASES))
            if face and not self.options.upper_only and (upper or not self.witness):
                with self._stage("searching for a worst case", base):
                    self._find_witness(face)
            if upper:
                break
        return upper, whole, branches

    def _optimal(self, finder: FaceFinder, wants_proof: bool) -> tuple[Face | None, Upper | None, Point | None]:
        for face in finder.faces(self.options.progress):
            family = None
            for duals in candidates(self.setting, face):
                if duals.family and not duals.family.empty_at([finder.point]):
                    self.options.progress("searching for multipliers")
                    family, upper = duals.family, self._first(duals.proofs()) if wants_proof else None
                    if upper or not wants_proof:
                        return face, upper, None
            if family:
                return face, None, family.empty_at(self.setting.samples)
        return None, None, None

    def _find_witness(self, face: Face) -> None:
        attempts = witnesses(self.setting, face)
        while found := self._first(attempts):
            self.witness, is_real = found
            if is_real:
                return

    def _floor(self, statement: Statement) -> Proof | None:
        if not (statement.recurrence and statement.recurrence.floor):
            return None

        def about_floor(whole: Statement) -> Statement:
            recurrence: Any = whole.recurrence
            return replace(whole, hypotheses=[], metrics=[recurrence.floor - recurrence.potential], recurrence=None)

        base = self.setting.generic
        with self._stage("proving the floor", base):
            finder = FaceFinder(about_floor(statement), about_floor(self.setting.at(base)[0]), base, None)
            if upper := self._optimal(finder, True)[1] or self._first(Duals(self.setting, finder.whole, ZERO).proofs()):
                return upper.proof
        self.notes.append("the potential was not proved to lie above its floor")
        return None
