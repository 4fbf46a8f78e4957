"""From a statement to a certificate's content: what to look for, and how hard."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ...kernel import limits
from ...kernel.certificate import Content, Upper
from ...kernel.errors import CertifyError
from ...kernel.numbers import ZERO, Number, is_nonnegative, is_positive
from ...kernel.proof import Proof
from ...kernel.reals import Real
from ...kernel.statement import Statement
from ...kernel.witness import Witness
from ...numbers.convert import enclosure
from ...numbers.recognise import Field
from ...proof.flat import counterexample, flat_witness, placements
from ...proof.lifting import growing_witness
from ...proof.nearby import upper_near
from ...proof.readable import fewest_rows, keys_of, with_squares
from ...proof.subspaces import NotFound
from ...sdp import external
from ...sdp.answer import Floats, floats_of
from ...sdp.arithmetic import Doubles
from ...sdp.effort import Effort
from ...sdp.interior import Iterate
from ...sdp.program import Key
from ...sdp.rows import Pool
from ..outcome import Options, Outcome
from .state import Search

MOST_AXES, MOST_ROWS = 1100, 6000
# Axes, past which a witness is first guessed, extras are cut short, and six digits will do for a witness.
_SMALL, _LARGE, _HUGE = 12, 36, 48
# Modelled seconds: for extras, for the default width, for a bound that is still poor, and for what the user insists on.
_EXTRAS, _WANTED, _NEEDED, _INSISTED = 2.0, 10.0, 40.0, 240.0


def search(statement: Statement, claim: Number | None, options: Options) -> Outcome:
    """The best evidence that the options ask for. It is unchecked: only the kernel's `check` makes it a theorem."""
    if options.solver not in ("auto", "structured"):
        external.require_solver(options.solver)
    limits.at_most(len(statement.free), MOST_AXES, "the number of free vectors in a problem to solve")
    pool = Pool(statement)
    for rows in accumulate(pool.fixed_rows()):
        limits.at_most(rows, MOST_ROWS, "the number of rows that the solver cannot leave out")
    # Several threads are slower at these sizes, and would make the rounding depend on their number.
    with _threads().limit(limits=1), np.errstate(all="ignore"):
        return _Prover(statement, claim, options, pool).outcome()


@cache
def _threads() -> Any:
    import_module("scipy.linalg")  # the controller sees only the libraries that are loaded
    return ThreadpoolController()


def _data(statement: Statement) -> Iterator[Number]:
    yield from (c for terms in statement.definitions.values() for c in terms.values())
    for function in statement.functions:
        for value in (getattr(function.kind, field.name) for field in fields(function.kind)):
            yield from (x for x in (value if isinstance(value, tuple) else [value]) if isinstance(x, Real))
    for form in (*statement.metrics, *(form for h in statement.hypotheses for row in h.matrix for form in row)):
        yield from (form.constant, *form.scalars.values())
        yield from (x for c, u, v in form.products for x in (c, *u.terms.values(), *v.terms.values()))


class _Prover:
    def __init__(self, statement: Statement, claim: Number | None, options: Options, pool: Pool) -> None:
        self.statement, self.claim, self.options, self.pool = statement, claim, options, pool
        self.effort = Effort(options.progress, _NEEDED)
        self.numbers = Field(_data(statement))
        self.found = Search(statement, pool.first(), pool, self.effort, self.numbers)
        self.target = 10.0 ** -(options.digits + 1) if options.digits else 5e-7 if options.upper_only else 5e-10
        self.first_goal = 1e-7 if options.upper_only or len(statement.free) > _LARGE else 1e-11
        self.insists = bool(options.exact or options.digits)
        self.matched: Upper | None = None  # the last proof for which an exact witness was sought
        self.solver, self.notes = "structured", list[str]()

    def outcome(self) -> Outcome:
        found, options = self.found, self.options
        found.solve_with_enough_rows(self.first_goal)
        if found.unbounded and (witness := self._growing_witness()):
            return Outcome(Content(self.statement, witness=witness, claim=self.claim), None, self.solver)
        content = Content(self.statement, found.lemmas.proved, found.lemmas.contradiction, claim=self.claim)
        if content.upper:
            return Outcome(content, None, self.solver)
        outside = self._use_external() if options.solver not in ("auto", "structured") else None
        if not (outside is not None and options.upper_only and found.width(False) < 2 * self.target):
            self._refine()
            if outside is not None:
                self.notes.append(f"{self.solver} gave pepit_tau, and the built-in solver refined the bounds")
        content = replace(content, lemmas=found.lemmas.proved, upper=found.upper, witness=found.witness)
        if options.readable and not options.upper_only:
            content = replace(self._readable(content), counterexample=self._counterexample())
        if not content.upper:
            self.notes.append("no upper bound passed the check: the problem may be unbounded, or too ill conditioned")
        elif not (content.witness or options.upper_only or self.insists):
            self.notes.append("no lower bound was found with the default effort: asking for digits tries harder")
        content = replace(content, floor=self._floor())
        return Outcome(
            content if content.upper or content.witness else None, self._floats(outside), self.solver, self.notes
        )

    def _growing_witness(self) -> Witness | None:
        found = self.found
        if 0 < len(rest := found.missing()) < MOST_ROWS // 4:
            found.add(rest)
            found.solve(self.first_goal)
        with suppress(NotFound, CertifyError), self.effort.at_most(_WANTED), self.effort.exactly():
            if found.unbounded and (
                witness := growing_witness(self.statement, found.sdp, found.chain, self.effort, self.numbers)
            ):
                return witness
        if found.unbounded:
            self.notes.append("the problem seems unbounded, but no proof of that was found")
            found.do_without_reduction(self.first_goal)
        return None

    def _use_external(self) -> float | None:
        """The other solver's value. Its multipliers are rounded, with an interior point of ours to blend in."""
        found, name = self.found, self.options.solver
        self.effort.progress(f"solving with {name}")
        if (y := external.multipliers(found.run.sdp, name)) is None:
            self.notes.append(f"{name} found no solution, so the built-in solver was used")
            return None
        self.solver, point = name, replace(found.run.best, y=y)
        interior = [point for point in found.run.path if point.is_dual_interior]
        centre = interior[len(interior) // 3] if interior else None
        if upper := upper_near(point.multipliers, found.run.best, centre, found.lemmas.tight):
            found.offer_upper(upper)
        return point.value * point.sdp.objective_size

    def _refine(self) -> None:
        """Rounds at one accuracy after another, until the options are met or the allowance is used up."""
        found, options, start = self.found, self.options, self.effort.spent
        is_poor = False
        for goal, la in self.effort.levels(self.first_goal):
            if la.bits > 53 and found.run.accuracy() > 1e-2 and found.run.best.mu > 1e-5:
                return  # the run is going nowhere, and not for lack of digits
            if la.bits > 53 and found.sdp.n > _LARGE and not (self.insists or is_poor):
                return
            self.effort.allowed = start + self._allowance(is_poor)
            self._advance(goal, la, start)
            found.confirm_exact_upper()
            is_resolved = found.run.accuracy() < 1e-3
            if (
                not found.has_exact_upper
                and self._seeks_exact()
                and (not options.upper_only or not is_resolved or la.bits > 53)
            ):
                self.effort.progress("looking for the exact value")
                found.round_upper_exactly()
            if self._wants_narrower(False) and (is_resolved or la.bits == 53 or goal < 1e-40):
                found.round_upper()
                if not found.upper and is_resolved and found.run is found.bounded_run:
                    found.reduce_dual(self.first_goal)
                    found.run.advance(goal, la, floor=goal**2)
                    found.round_upper()
            is_poor |= goal < 1e-8 and found.width(False) > 1e-6
            if not options.upper_only and (is_resolved or found.has_exact_upper):
                self._find_witness(goal, la)
            narrow = not self._wants_narrower(not options.upper_only)
            if found.is_settled or (
                narrow and (options.upper_only or found.has_exact_upper or not self._seeks_exact())
            ):
                return

    def _advance(self, goal: float, la: Doubles, start: float) -> None:
        """The digits that the width needs have its allowance. Further ones, which cost the most, are an extra."""
        run, effort, needed = self.found.run, self.effort, self.target / 50
        if la.bits == 53:
            run.advance(goal, la, floor=1e-15)
        elif self.options.exact or not goal < needed < run.accuracy():
            run.advance(goal, la, floor=goal**2)
        elif run.advance(needed, la, floor=goal**2).sdp.n <= _LARGE:
            with effort.at_most(start + _EXTRAS - effort.spent):
                run.advance(goal, la, floor=goal**2)

    def _find_witness(self, goal: float, la: Doubles) -> None:
        found = self.found
        if found.has_exact_upper and found.upper and found.upper is not self.matched:
            self.matched = found.upper
            self.effort.progress("looking for an exact worst case")
            with self.effort.at_most(_NEEDED if self.options.exact else _EXTRAS):
                found.round_witness_exactly(found.upper)
        if found.sdp.n > _SMALL and not found.witness:
            found.try_linear_members(self.target)
        may_be_flat = found.sdp.n > _LARGE and goal == self.first_goal and found.width(True) > 1e-6
        if may_be_flat and found.violated(found.first.best, 1):
            self.effort.progress("looking for a worst case of dimension one")
            if witness := flat_witness(self.statement, *placements(found.sdp, self.pool, found.first.best, 1)):
                found.offer_witness(witness)
        if not self._wants_narrower(True):
            return
        if found.sdp.n > _HUGE and not self.insists and found.width(True) < 1e-6:
            is_complete = not found.violated(found.first.best, 1)
        else:
            is_complete = found.complete_rows(goal, la)
        # With rows still violated, an earlier iterate may give a rough witness.
        if is_complete or found.width(True) > 1e-3:
            found.round_witness()

    def _seeks_exact(self) -> bool:
        run = self.found.run
        if run.sdp.n > _HUGE and run.sdp.la.bits > 53 and run.has_dual_interior:
            return self.options.exact
        return self.found.sdp.n <= (70 if self.numbers.holds_data else 12) or self.options.exact

    def _wants_narrower(self, with_witness: bool) -> bool:
        """More digits are for the target, or for a claim that they can tell from the value."""
        found, claim = self.found, self.claim
        if found.has_exact_witness if with_witness else found.has_exact_upper:
            return False
        if found.width(with_witness) > self.target or not found.upper:
            return True
        if claim is None or self.options.upper_only or found.upper.bound is None:
            return False
        bound = found.witness.bound if with_witness and found.witness else found.upper.bound
        with found.run.sdp.la.context():
            value = (found.run.sdp.b * found.run.best.y).sum() * found.run.sdp.objective_size
            to_claim, to_bound = (float(enclosure(x, found.run.sdp.la.bits) - value) for x in (claim, bound))
        return (
            abs(to_claim) > 10 * found.margin + abs(found.value) * 2.0 ** (4 - found.run.sdp.la.bits)
            and to_bound / to_claim >= 1
        )

    def _allowance(self, is_poor: bool) -> float:
        options, found = self.options, self.found
        is_wide = found.width(not options.upper_only) > self.target
        if options.digits and is_wide or options.exact:
            return _INSISTED if is_wide else _NEEDED
        if is_poor and found.width(False) > self.target:
            return _NEEDED
        return _WANTED if is_wide and found.sdp.n <= _LARGE else _EXTRAS

    def _readable(self, content: Content) -> Content:
        found, upper = self.found, content.upper
        if not upper or found.sdp.n > (_LARGE if found.has_exact_upper else 8):
            return content
        self.effort.progress("simplifying the proof")
        self.effort.allowed = self.effort.spent + _EXTRAS / 2
        used = keys_of([upper.proof]) | {key for key in found.keys if not key[1] and self.statement.recurrence}
        fewer = fewest_rows(found.sdp, used, found.value, self.effort)
        if len(fewer) < len(used) and not found.lemmas.tight:
            self.effort.allowed = self.effort.spent + _EXTRAS
            upper = self._same_bound(fewer, upper) or upper
        statement, lemmas = self.statement, []
        for lemma in content.lemmas:
            lemmas.append(replace(lemma, proof=with_squares(statement, lemma.goal(), lemma.proof)))
            statement = lemma.applied(statement)
        if found.has_exact_upper or (found.sdp.n <= 5 and self.numbers.holds_data):
            with suppress(CertifyError), self.effort.at_most(0), self.effort.exactly():
                upper = replace(upper, proof=with_squares(statement, upper.goal(statement), upper.proof))
        return replace(content, lemmas=lemmas, upper=upper)

    def _same_bound(self, keys: list[Key], upper: Upper) -> Upper | None:
        small = Search(self.statement, keys, None, self.effort, self.numbers)
        small.solve(1e-11)
        for goal, la in self.effort.levels(1e-11) if not (small.unbounded or small.lemmas.proved) else ():
            small.run.advance(goal, la, floor=goal**2)
            small.round_upper_exactly() if self.found.has_exact_upper else small.round_upper()
            if small.upper and is_nonnegative((upper.bound or ZERO) - (small.upper.bound or ZERO)):
                return small.upper
            if small.has_exact_upper or la.bits > max(self.found.run.sdp.la.bits, 400):
                break
        return None

    def _counterexample(self) -> Witness | None:
        found, claim = self.found, self.claim
        if claim is None or not found.witness or not is_positive(found.witness.bound - claim):
            return None
        self.effort.progress("looking for a simple counterexample")
        witness = found.witness
        numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
        is_short = all(not isinstance(x, Real) and x.height_bits() < 14 for x in numbers)
        most = min(3, len(witness.weights) - is_short)
        return counterexample(self.statement, found.sdp, self.pool, self._primal(), claim, most)

    def _floor(self) -> Proof | None:
        recurrence = self.statement.recurrence
        if not (recurrence and recurrence.floor and self.found.upper):
            return None
        metric = recurrence.floor - recurrence.potential
        problem = replace(self.statement, hypotheses=[], metrics=[metric], recurrence=None)
        prover = _Prover(problem, None, Options(upper_only=True, progress=self.options.progress), Pool(problem))
        content = prover.outcome().content
        if content and content.upper and not content.lemmas and not is_positive(content.upper.bound or ZERO):
            upper = prover._readable(content).upper or content.upper
            return upper.proof
        self.notes.append("the potential was not proved to lie above its floor")
        return None

    def _primal(self) -> Iterate:
        """The best iterate that has all of the program's axes."""
        found = self.found
        return found.bounded_run.advance(1e-8, floor=1e-12).best if found.chain else found.run.best

    def _floats(self, outside: float | None) -> Floats | None:
        found = self.found
        if not found.upper and found.run.accuracy() > 1e-3:
            return None
        floats = floats_of(self.statement, self._primal(), found.run.best)
        return floats if outside is None else replace(floats, value=outside)
