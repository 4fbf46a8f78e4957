"""A theorem in plain text. Unless it has a program (paper.py), every definition, sample and hypothesis is listed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING

from .certificate import Content
from .check import Theorem
from .forms import Form, Hypothesis, Terms, Vec
from .numbers import Number, Symbolic
from .outline import Outline, Sentence
from .rules import Sample
from .steps import Step
from .text import charged, escaped, quoted, signed_sum, wrapped

if TYPE_CHECKING:
    from .printer import Printer
    from .spelling import Spelling


class PlainNumerals:
    """Numbers as the file's grammar spells them. `taken` are the names that no constant may get."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = taken
        self._printer: Printer | None = None

    def __call__(self, x: Number) -> str:
        if not isinstance(x, Symbolic):
            return charged(str(x))
        from .printer import Printer

        self._printer = self._printer or Printer(self._taken)
        return escaped(self._printer(x))

    def constants(self) -> list[str]:
        return [escaped(f"{name} = {value}") for name, value in self._printer.constants] if self._printer else []

    def bound(self, x: Number, up: bool) -> str:
        return self(x)

    def factor(self, x: Number) -> str:
        text = self(x)
        return f"({text})" if " " in text or text[0] == "-" else text

    def weighted(self, terms: Iterable[tuple[Number, str]]) -> str:
        def term(c: Number, name: str) -> tuple[bool, str]:
            negative = not isinstance(c, Symbolic) and c < 0
            size = self.factor(-c if negative else c)
            return negative, charged(name if size == "1" and name else f"{size} {name}".strip())

        signed = [term(c, name) for c, name in terms if isinstance(c, Symbolic) or c != 0]
        return signed_sum(sorted(signed, key=lambda pair: pair[0]))


class PlainText:
    """A notation for `Outline`."""

    at_most, at_least = "<=", ">="

    def __init__(self, content: Content, spelling: Spelling | None = None) -> None:
        self.statement = statement = content.statement
        taken = set(content.parameters())
        stems = {name.partition("_")[0] for name in taken}
        V, k = (next(letter * n for n in count(1) if letter * n not in stems) for letter in "Vk")
        self.k, self.V, self.next_V, self.first_V = k, f"{V}_{k}", f"{V}_{{{k}+1}}", f"{V}_0"
        taken |= {V, k, self.V, self.next_V, self.first_V} if statement.recurrence else set()
        if spelling and statement.recurrence:
            self.V, self.next_V = spelling.potentials()

        def shown(name: str) -> str:
            """The names that a program makes, such as f'(x_1), are what they look like."""
            return name if content.program and name[-1] in ")}" else quoted(name, taken)

        self.vectors: Mapping[int, str] = dict(enumerate(map(shown, statement.vectors)))
        self.scalars: Mapping[int, str] = dict(enumerate(map(shown, statement.scalars)))
        self.functions: Sequence[str] = [shown(function.name) for function in statement.functions]
        own = [*self.vectors.values(), *self.scalars.values(), *self.functions]
        self.number = PlainNumerals([*own, *taken, *(spelling.names.all if spelling else ())])

    def spelt(self, text: str) -> str:
        return charged(escaped(" ".join(text.split())))

    def parameter(self, name: str) -> str:
        return escaped(name)

    def inline(self, formula: str) -> str:
        return formula

    def smallest(self, formulas: Sequence[str]) -> str:
        return f"min({', '.join(formulas)})"

    def decay(self, rate: Number) -> str:
        return f"{self.V} <= ({self.number(rate)})^{self.k} {self.first_V}"

    def combination(self, terms: Terms) -> str:
        return self.number.weighted((c, self.vectors[index]) for index, c in terms.items())

    def form(self, form: Form) -> str:
        def product(u: Vec, v: Vec) -> str:
            left, right = self.combination(u.terms), self.combination(v.terms)
            return f"|{left}|^2" if left == right else f"<{left}, {right}>"

        scalars = [(c, self.scalars[index]) for index, c in form.scalars.items()]
        return self.number.weighted([*scalars, *((c, product(u, v)) for c, u, v in form.products), (form.constant, "")])

    def sample(self, function: int, sample: Sample) -> Iterator[str]:
        name, (x, *rest) = self.functions[function], (self.vectors[index] for index in sample.vectors)
        if sample.value is None:
            yield charged(f"{name} takes {x} to {', '.join(rest)}")
        else:
            yield charged(
                f"{rest[0]} is a (sub)gradient of {name} at {x}, and {self.scalars[sample.value]} = {name}({x})"
            )

    def hypothesis(self, hypothesis: Hypothesis) -> str:
        if len(hypothesis.matrix) > 1:
            rows = "; ".join(", ".join(map(self.form, row)) for row in hypothesis.matrix)
            return f"[{rows}] is positive semidefinite"
        form = hypothesis.matrix[0][0]
        left = self.form(-Form(form.products, form.scalars))
        return f"{left} {'=' if hypothesis.equality else '<='} {self.number(form.constant)}"

    def condition(self, step: Step) -> str:
        samples = [(weight, self.statement.functions[function].samples[k]) for weight, function, k in step.terms]
        g = self.number.weighted((weight, self.vectors[sample.vectors[1]]) for weight, sample in samples)
        move = f"{self.vectors[step.point(self.statement)]} - ({self.combination((step.start or Vec({})).terms)})"
        directions = [self.combination(direction.terms) for direction in step.directions]
        if step.kind == "line search":
            return f"{g} is orthogonal to {', '.join([move, *directions])}"
        pull = self.number.weighted([(step.pull, f"({move})")])
        return f"{g}{'' if pull == '0' else f' + {pull}'} = {' + '.join(directions) or 0}"


def range_heading(outline: Outline) -> str:
    if not (span := outline.content.range):
        return ""
    conditions = ", ".join([*outline.roots(), *outline.conditions()])
    if point := ", ".join(outline.point()):
        return f"At {point}{conditions and ', where '}{conditions}:"
    return f"For all {', '.join(map(escaped, span.point))}{conditions and ' with '}{conditions}:"


def describe(theorem: Theorem) -> Iterator[str]:
    for line in _lines(theorem):
        yield from wrapped(line.lstrip(), "  " * line.startswith(" "))


def _lines(theorem: Theorem) -> Iterator[str]:
    content = theorem.content
    statement, text = content.statement, PlainText(content)
    outline = Outline(theorem, text)
    if content.range:
        yield range_heading(outline)
    free = ", ".join(text.vectors[index] for index in statement.free)
    reals = f" and reals {', '.join(text.scalars.values())}" if text.scalars else ""
    yield f"In any dimension, take {f'vectors {free}' if free else 'no free vector'}{reals}"
    yield "such that"
    yield from (f"  {name} is {outline.membership(f)}" for name, f in zip(text.functions, statement.functions))
    yield from (f"  {relation}" for relation in outline.relations())
    yield from (f"  {outline.role(step)}: {text.condition(step)}" for step in statement.steps)
    if statement.recurrence:
        before, after = (", ".join(pair[side] for pair in outline.state()) for side in (0, 1))
        yield f"One step takes the state ({before}) to ({after})."
        potential = text.form(statement.recurrence.potential)
        yield f"Let {text.V} = {potential}, and let {text.next_V} be {text.V} in the next state."
    else:
        yield from (f"  {text.hypothesis(hypothesis)}" for hypothesis in statement.hypotheses)
    yield from map(Sentence.plain, outline.conclusions(outline.metric()))
    if content.claim is not None:
        yield f"The claim that the worst case is at most {text.number(content.claim)}: {theorem.verdict_in_words}."
    if constants := text.number.constants():
        yield from ["The constants are", *(f"  {constant}" for constant in constants)]
