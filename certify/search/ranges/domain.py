"""A range with its points, its evidence and the problem over it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...kernel.certificate import Content
from ...kernel.check import check, check_content
from ...kernel.errors import CertifyError, InputError, Undecided
from ...kernel.numbers import Number, is_positive
from ...kernel.parser import parse
from ...kernel.ranges import Condition, Facts, Range, enter, parameter
from ...kernel.reader import read
from ...kernel.reals import Real
from ...kernel.statement import Statement
from ...numbers.convert import sympy_text
from ...numbers.values import about
from ...proof.writer import write
from .evidence import Evidence
from .points import RangePoint, Region, all_atoms, simple

Problem = tuple[Statement, Number | None]  # with its claim
Build = Callable[[dict[str, Number]], Problem]
Roots = Sequence[tuple[str, str, str]]
_SAMPLES = 14


class _Credulous:
    """Lets conditions be read before anything is known. The evidence reads them again."""

    def sign(self, x: Real) -> tuple[int, bool]:
        return 1, True


class Domain:
    """The user's `parameters` are functions of the `variables`, which differ from them by the `roots`."""

    def __init__(self, build: Build, parameters: Sequence[str], conditions: Sequence[Condition], roots: Roots) -> None:
        self.build, self.parameters, self.conditions, self.roots = build, parameters, conditions, roots
        replaced = {name for name, _, _ in roots}
        self.variables = [name for name in (*parameters, *(root for _, _, root in roots)) if name not in replaced]
        scope = _Credulous()
        names: dict[str, Number] = {name: parameter(name, scope) for name in self.variables}
        for name, factor, root in roots:
            names[name] = parse(factor, names) * names[root] ** 2
        gaps = [(names[root], True) for _, _, root in roots] + [(_gap(c, names), c.strict) for c in conditions]
        self.region = Region(self.variables, gaps)
        if (point := self.region.find(simple)) is None:
            if self.region.find(simple, thin=True):
                raise InputError("the range's conditions amount to an equation: give one of its parameters a value")
            raise InputError("the range is empty: no values of the parameters satisfy all of its conditions")
        self.samples = [point, *self.region.spread(_SAMPLES)]
        self.generic = self.region.generic() or point
        self.span = Range({name: str(x) for name, x in point.values.items()}, roots, conditions)
        self.evidence = Evidence(self.samples)
        self.names = enter(replace(self.span, facts=()), self.evidence)
        self._assume()

    def _assume(self) -> None:
        """A condition has to wait for those that give the signs of its divisors."""
        for _, _, root in self.roots:
            self.evidence.assume(self.names[root], None)
        waiting = list(self.conditions)
        while waiting:
            for condition in waiting:
                with suppress(Undecided):
                    self.evidence.assume(_gap(condition, self.names), condition)
                    waiting.remove(condition)
                    break
            else:
                raise InputError(
                    f"{_spelt(waiting[0])!r} divides by, or takes the root of, a number whose sign the other "
                    "conditions do not settle: add a condition that does"
                )

    def values(self, point: RangePoint) -> dict[str, Number]:
        return {name: point(self.names[name]) for name in self.parameters}

    def spelt(self, point: RangePoint) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values(point).items())

    def at(self, point: RangePoint) -> Problem:
        try:
            return self.build(self.values(point))
        except InputError as error:
            raise type(error)(f"{error} (in the range, at {self.spelt(point):.200})") from None

    def symbolic(self) -> Problem:
        return self.build({name: self.names[name] for name in self.parameters})

    def only_at(self, point: RangePoint) -> Range:
        span = Range({name: str(x) for name, x in self.values(point).items()}, (), self.conditions, True)
        enter(span, Facts())
        return span

    def doubtful_points(self) -> list[RangePoint]:
        """For each sign that was not found, points at which it differs."""
        found: list[RangePoint] = []
        while self.evidence.doubts:
            _, doubt = self.evidence.doubts.popitem()
            sides = {point(doubt) > 0: point for point in reversed([*self.region.across(doubt, self.samples[:6])])}
            found += sides.values() if len(sides) > 1 else ()
        return found

    def with_evidence(self, content: Content) -> Content:
        """Asks once all that the kernel will ask. Then drops the evidence without which the theorem stays the same."""
        with suppress(CertifyError):  # the kernel will say so itself
            check_content(read(write(replace(content, range=self.span)), self.evidence))
            for bound in (content.upper and content.upper.bound, content.witness and content.witness.bound):
                if content.claim is not None and bound is not None:
                    is_positive(content.claim - bound)

        def with_facts(facts: Sequence[Any]) -> Content:
            return replace(content, range=replace(self.span, facts=facts))

        def conclusion(facts: Sequence[Any]) -> Any:
            with suppress(CertifyError):
                theorem = check(write(with_facts(facts)))
                return theorem.status, theorem.verdict, theorem.realisable

        entries = list(self.evidence.entries)
        wanted = conclusion(entries)
        for size in (16, 4, 1) if wanted else ():
            for k in reversed(range(0, len(entries), size)):
                fewer = [e for j, e in enumerate(entries) if isinstance(e, Condition) or not k <= j < k + size]
                entries = fewer if len(fewer) < len(entries) and conclusion(fewer) == wanted else entries
        return with_facts(entries)

    def without_roots(self) -> Domain:
        """The same range after substitutions such as mu = L s^2, for the square roots of monomials in the problem."""
        with self.evidence.guessing(self.generic):
            data = [self.symbolic(), [_gap(condition, self.names) for condition in self.conditions]]
        fresh = next(
            name for name in (*"stuvw", *(f"s{k}" for k in range(len(self.names) + 1))) if name not in self.names
        )
        for atom in all_atoms(data):
            inside = atom.args[0] if atom.kind == "root" and atom.degree == 2 else None
            if not (isinstance(inside, Real) and inside.scope and len(inside.num) == 1):
                continue
            names = [name for own in inside.atoms if (name := own.parameter)]
            open_names = [name for name in self.parameters if name in names]
            if len(names) == len(inside.atoms) and open_names and self.evidence.sign(inside) == (1, True):
                name = min(open_names, key=lambda name: abs(self.generic.values[name]))
                factor = sympy_text(inside / self.names[name]).replace("**", "^")
                roots = [(name, factor, fresh), *self.roots]
                with suppress(InputError):
                    return Domain(self.build, self.parameters, self.conditions, roots).without_roots()
        return self


def _spelt(condition: Condition) -> str:
    return f"{condition.left} {'<' if condition.strict else '<='} {condition.right}"[:80]


def _gap(condition: Condition, names: Mapping[str, Number]) -> Number:
    with about("the range"):
        return parse(condition.right, names) - parse(condition.left, names)
