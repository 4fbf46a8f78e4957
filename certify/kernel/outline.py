"""What a theorem assumes and what it concludes, in any notation.

The text that `check` prints and the exported documents are both laid out from this outline. The conclusions are worded
here and nowhere else.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .certificate import Content
from .check import Theorem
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

    def plain(self) -> str:
        if not self.formula:
            return self.opening
        return f"{self.opening} {self.formula}" + (
            f" {self.ending}" if self.ending else "." * (self.formula[-1] != ".")
        )


class Bound(NamedTuple):
    """What the metric is at most. For a rate, also what follows along a run, and perhaps the rate's value."""

    formula: str
    decay: str = ""
    value: str = ""


def wording(kind: Class) -> str:
    absent = [f"{{{name}}}" for name, _, value in kind.arguments() if value is None]
    return next(text for text in kind.wordings if not any(name in text for name in absent))


def membership(function: Function, shown: Callable[[str, Kind, Any], str]) -> str:
    """What completes "f is ...". `shown` prints a parameter of the class, from its name, its kind and its value."""
    template, choice = wording(function.kind), function.single_valued and not function.kind.is_continuous()
    named = [(name, kind, value) for name, kind, value in function.kind.arguments() if f"{{{name}}}" in template]
    parts = {name: shown(name, kind, value) for name, kind, value in named}
    if parts.get("mu") in ("0", "$0$"):
        template = template.replace("{mu}-strongly ", "")
    text = template.format(**parts)
    return text + ", with one fixed choice of its oracle at each point" * choice


@dataclass(frozen=True)
class Outline:
    """The outline of a statement that lists everything. `paper.ProgramOutline` is that of a program."""

    theorem: Theorem
    notation: Notation

    @property
    def content(self) -> Content:
        return self.theorem.content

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
        notation = self.notation

        def shown(kind: Kind, value: Any) -> str:
            if kind is Kind.NUMBERS:
                return f"[{', '.join(map(notation.number, value))}]"
            if kind is Kind.VECTOR:
                return notation.vectors[value]
            return notation.functions[value] if kind is Kind.FUNCTION else notation.number.factor(value)

        return membership(function, lambda _, kind, value: notation.inline(shown(kind, value)))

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

    def floor(self) -> str:
        recurrence = self.content.statement.recurrence
        return self.notation.form(recurrence.floor) if recurrence and recurrence.floor else ""

    def bounds(self, bound: Number) -> Iterator[Bound]:
        """The upper bounds to state, the weakest first."""
        notation = self.notation
        shown = notation.number.bound(bound, up=True)
        if self.content.statement.recurrence:
            yield Bound(notation.number.weighted([(bound, notation.V)]), notation.decay(bound))
        else:
            yield Bound(shown)

    def reached(self, x: Number) -> str:
        """x, or a number below it."""
        return self.notation.number.bound(x, up=False)

    def is_shown_exactly(self, x: Number) -> bool:
        return True

    def conclusions(self, metric: str) -> list[Sentence]:
        """`metric` is the formula that `metric()` gave, or a name for it."""
        return [*self._upper(metric), *map(Sentence, self._lower(metric))]

    def _upper(self, metric: str) -> Iterator[Sentence]:
        notation, upper = self.notation, self.content.upper
        stepping = "every state from which the step is taken,"
        if upper and upper.bound is None:
            yield Sentence("These conditions contradict each other.")
        elif upper and upper.bound is not None:
            for opening, bound in zip(("Then", "More sharply,"), self.bounds(upper.bound)):
                yield Sentence(
                    opening, f"{metric} {notation.at_most} {bound.formula}", bound.decay and f"in {stepping}"
                )
                if bound.decay:
                    value = bound.value and f", where {notation.inline(bound.value)}"
                    end = "" if bound.value.endswith(("...", "dots")) else "."
                    yield Sentence(f"so {notation.inline(bound.decay)} along every run{value}{end}")
        if self.content.floor:
            yield Sentence(f"In {stepping} {notation.inline(f'{notation.V} {notation.at_least} {self.floor()}')}.")

    def _lower(self, metric: str) -> Iterator[str]:
        notation, witness, example = self.notation, self.content.witness, self.content.counterexample
        upper, is_rate = self.content.upper, self.content.statement.recurrence is not None
        given = f"{notation.inline(f'{notation.V} {notation.at_most} 1')} and " if is_rate else ""

        def reaching(x: Number) -> str:
            return given + notation.inline(f"{metric} {notation.at_least} {self.reached(x)}")

        def where(found: Any) -> str:
            named = [
                f"{notation.inline(notation.functions[k])} is {m.noun(found.weights)}" for k, m in found.members.items()
            ]
            return f"in which {' and '.join(named)}" if named else "in some dimension"

        if witness and witness.growing:
            value = f"{given}{notation.inline(metric)} as large as one likes"
            if self.theorem.realisable:
                yield f"There are instances with {value} {where(witness)}, so no finite bound holds."
            else:
                yield f"The classes' inequalities allow {value}; {_NOT_REAL}."
                yield "So only the relaxation is shown to be unbounded: these inequalities prove no finite bound."
        elif witness and not self.theorem.realisable:
            yield f"The classes' inequalities allow {reaching(witness.bound)}; {_NOT_REAL}."
        elif self.theorem.is_trivially_tight:
            yield "So the inequality holds. It is an equality if everything is zero, which does not make it sharp."
        elif self.theorem.status == "tight" and witness and upper and upper.bound is not None:
            whose = " for this potential" if is_rate else ""
            does = (
                f"with {reaching(upper.bound)}"
                if self.is_shown_exactly(upper.bound)
                else "that attains the exact bound"
            )
            yield f"There is an instance {does} {where(witness)}, so this bound is tight{whose}."
        elif witness:
            yield f"There is an instance with {reaching(witness.bound)} {where(witness)}."
        if relaxed := self.content.relaxation:
            yield f"The classes' inequalities allow {reaching(relaxed.bound)}."
        if example:
            yield f"There is an instance with {reaching(example.bound)} {where(example)}."
