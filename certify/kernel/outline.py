"""What a theorem assumes and what it concludes, in any notation.

The text that `check` prints and the exported documents are both laid out from this outline. The conclusions are worded
here and nowhere else.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .certificate import Content
from .classes import Class, Function, Kind
from .forms import Form, Terms
from .numbers import Number
from .roles import is_convex, is_inclusion
from .rules import Sample
from .steps import Step

_NOT_REAL = "no real instance is known to have those values"


class Numerals(Protocol):
    def __call__(self, x: Number) -> str: ...
    def factor(self, x: Number) -> str: ...
    def bound(self, x: Number, up: bool) -> str: ...
    def weighted(self, terms: Iterable[tuple[Number, str]]) -> str: ...


class Notation(Protocol):
    """How formulas are written. `inline` sets one among words, and `spelt` takes a number as the file spells it."""

    vectors: Mapping[int, str]
    scalars: Mapping[int, str]
    functions: Sequence[str]
    at_most: str
    at_least: str
    V: str
    next_V: str

    @property
    def number(self) -> Numerals: ...
    def parameter(self, name: str) -> str: ...
    def spelt(self, text: str) -> str: ...
    def inline(self, formula: str) -> str: ...
    def combination(self, terms: Terms) -> str: ...
    def form(self, form: Form) -> str: ...
    def smallest(self, formulas: Sequence[str]) -> str: ...
    def decay(self, rate: Number) -> str: ...
    def sample(self, function: int, sample: Sample) -> Iterable[str]: ...


class Sentence(NamedTuple):
    """Words, and perhaps a formula that deserves a line of its own, and the words after it."""

    opening: str
    formula: str = ""
    ending: str = ""


def wording(kind: Class) -> str:
    absent = [f"{{{name}}}" for name, _, value in kind.arguments() if value is None]
    return next(text for text in kind.wordings if not any(name in text for name in absent))


@dataclass(frozen=True)
class Outline:
    content: Content
    realisable: bool
    status: str
    notation: Notation

    def point(self) -> list[str]:
        """The parameters' values, if the theorem speaks of one point alone."""
        span, notation = self.content.range, self.notation
        point = span.point if span and span.only_at_point else {}
        return [f"{notation.parameter(name)} = {notation.spelt(value)}" for name, value in point.items()]

    def roots(self) -> Iterator[str]:
        notation = self.notation
        for name, factor, root in self.content.range.roots if self.content.range else ():
            yield f"{notation.parameter(name)} = {notation.spelt(f'({factor})*{root}^2')}"
            yield f"{notation.parameter(root)} > 0"

    def conditions(self) -> list[str]:
        """The conditions of the range, chained as in 0 < mu < L."""
        notation, rows, previous = self.notation, list[str](), None
        for left, strict, right in self.content.range.conditions() if self.content.range else ():
            start = rows.pop() if left == previous else notation.spelt(left)
            rows.append(f"{start} {'<' if strict else notation.at_most} {notation.spelt(right)}")
            previous = right
        return rows

    def membership(self, function: Function) -> str:
        """What completes "f is ..."."""
        notation = self.notation

        def shown(kind: Kind, value: Any) -> str:
            if kind is Kind.NUMBERS:
                return f"[{', '.join(map(notation.number, value))}]"
            if kind is Kind.VECTOR:
                return notation.vectors[value]
            return notation.functions[value] if kind is Kind.FUNCTION else notation.number.factor(value)

        template, choice = wording(function.kind), function.single_valued and not function.kind.is_continuous()
        named = [(name, kind, value) for name, kind, value in function.kind.arguments() if f"{{{name}}}" in template]
        text = template.format(**{name: notation.inline(shown(kind, value)) for name, kind, value in named})
        return text + ", with one fixed choice of its oracle at each point" * choice

    def relations(self) -> Iterator[str]:
        """Every definition and every sample."""
        statement, notation = self.content.statement, self.notation
        for index, terms in statement.definitions.items():
            yield f"{notation.vectors[index]} = {notation.combination(terms)}"
        for k, function in enumerate(statement.functions):
            for sample in function.samples:
                yield from notation.sample(k, sample)

    def role(self, step: Step) -> str:
        """What the step makes of its point. That is a minimiser only where the classes say so."""
        statement, notation = self.content.statement, self.notation
        if step.kind == "line search":
            role = "line search step on"
        elif is_inclusion(step, statement):
            role = "zero of" if step.kind == "stationary" else "resolvent step on"
        elif step.kind == "stationary":
            role = "minimiser of" if is_convex(step, statement) else "stationary point of"
        else:
            role = "minimisation step on" if is_convex(step, statement) else "stationary point of a subproblem in"
        total = notation.number.weighted((weight, notation.functions[k]) for weight, k, _ in step.terms)
        return f"{notation.inline(notation.vectors[step.point(statement)])} is a {role} {notation.inline(total)}"

    def state(self) -> Iterator[tuple[str, str]]:
        """Each part of a recurrence's state, with what it becomes."""
        if recurrence := self.content.statement.recurrence:
            for names, moves in (
                (self.notation.vectors, recurrence.vectors),
                (self.notation.scalars, recurrence.scalars),
            ):
                yield from ((names[index], names[image]) for index, image in moves.items())

    def metric(self) -> str:
        if self.content.statement.recurrence:
            return self.notation.next_V
        first, *others = map(self.notation.form, self.content.statement.metrics)
        return self.notation.smallest([first, *others]) if others else first

    def conclusions(self, metric: str) -> list[Sentence]:
        """`metric` is the formula that `metric()` gave, or a name for it."""
        return [*self._upper(metric), *map(Sentence, self._lower(metric))]

    def _upper(self, metric: str) -> Iterator[Sentence]:
        notation, upper, recurrence = self.notation, self.content.upper, self.content.statement.recurrence
        stepping = "every state from which the step is taken,"
        if upper and upper.bound is None:
            yield Sentence("These conditions contradict each other.")
        elif upper and upper.bound is not None:
            bound = notation.number.bound(upper.bound, up=True)
            if recurrence:
                decrease = f"{metric} {notation.at_most} {notation.number.weighted([(upper.bound, notation.V)])}"
                yield Sentence("Then", decrease, f"in {stepping}")
                yield Sentence(f"so {notation.inline(notation.decay(upper.bound))} along every run.")
            else:
                yield Sentence("Then", f"{metric} {notation.at_most} {bound}")
        if self.content.floor and recurrence and recurrence.floor:
            floor = f"{notation.V} {notation.at_least} {notation.form(recurrence.floor)}"
            yield Sentence(f"In {stepping} {notation.inline(floor)}.")

    def _lower(self, metric: str) -> Iterator[str]:
        notation, witness, example = self.notation, self.content.witness, self.content.counterexample
        upper, is_rate = self.content.upper, self.content.statement.recurrence is not None
        given = f"{notation.inline(f'{notation.V} {notation.at_most} 1')} and " if is_rate else ""

        def reaching(x: Number) -> str:
            return given + notation.inline(f"{metric} {notation.at_least} {notation.number.bound(x, up=False)}")

        def where(found: Any) -> str:
            named = [
                f"{notation.inline(notation.functions[k])} is {m.noun(found.weights)}" for k, m in found.members.items()
            ]
            return f"in which {' and '.join(named)}" if named else "in some dimension"

        if witness and witness.growing:
            value = f"{given}{notation.inline(metric)} as large as one likes"
            if self.realisable:
                yield f"There are instances with {value} {where(witness)}, so no finite bound holds."
            else:
                yield f"The classes' inequalities allow {value}; {_NOT_REAL}."
                yield "So only the relaxation is shown to be unbounded: these inequalities prove no finite bound."
        elif witness and not self.realisable:
            yield f"The classes' inequalities allow {reaching(witness.bound)}; {_NOT_REAL}."
        elif self.status == "tight" and witness and upper and upper.bound is not None:
            whose = " for this potential" if is_rate else ""
            yield f"There is an instance with {reaching(upper.bound)} {where(witness)}, so this bound is tight{whose}."
        elif witness:
            yield f"There is an instance with {reaching(witness.bound)} {where(witness)}."
        if relaxed := self.content.relaxation:
            yield f"The classes' inequalities allow {reaching(relaxed.bound)}."
        if example:
            yield f"There is an instance with {reaching(example.bound)} {where(example)}."
