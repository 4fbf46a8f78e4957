"""A theorem in plain text. Every definition, sample and hypothesis that it rests on is listed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from .classes import Kind
from .forms import Form, Terms, Vec
from .numbers import Number
from .printer import Printer
from .ranges import Condition
from .reals import Real
from .statement import Function, Hypothesis, Statement
from .steps import Step
from .text import charged, quoted, signed_sum

if TYPE_CHECKING:
    from .check import Theorem


def describe(theorem: Theorem) -> str:
    span = theorem.content.range
    text = Wording(theorem.content.statement, [*span.point, *(root[0] for root in span.roots)] if span else [])
    lines = [*text.setting(), *text.conclusions(theorem)]
    if span:
        conditions = [f"{name} = ({factor})*{root}^2 with {root} > 0" for name, factor, root in span.roots]
        conditions += [
            f"{c.left} {'<' if c.strict else '<='} {c.right}" for c in span.facts if isinstance(c, Condition)
        ]
        point = ", ".join(f"{name} = {value}" for name, value in span.point.items())
        opening = f"At {point}, where" if span.only_at_point else f"For all {', '.join(span.point)} with"
        lines.insert(0, " ".join(f"{opening} {', '.join(conditions)}:".split()))
    if text.number.constants:
        lines += ["The constants are", *(f"  {name} = {value}" for name, value in text.number.constants)]
    return "\n".join(lines)


class Wording:
    def __init__(self, statement: Statement, parameters: Iterable[str] = ()) -> None:
        self.statement, taken = statement, set(parameters)
        self.V, self.k = (
            next(name for name in (letter * n for n in count(1)) if not taken & {name, f"{name}_0"}) for letter in "Vk"
        )
        self.taken = taken | ({self.V, f"{self.V}_0", f"{self.V}_{self.k}", self.k} if statement.recurrence else set())
        self.vectors, self.scalars, self.functions = (
            [quoted(name, self.taken) for name in names]
            for names in (statement.vectors, statement.scalars, [function.name for function in statement.functions])
        )
        self.number = Printer([*self.vectors, *self.scalars, *self.functions, *taken])

    def factor(self, x: Number) -> str:
        text = self.number(x)
        return f"({text})" if " " in text or text[0] == "-" else text

    def weighted(self, terms: Iterable[tuple[Number, str]]) -> str:
        def term(c: Number, name: str) -> tuple[bool, str]:
            negative = not isinstance(c, Real) and c < 0
            size = self.factor(-c if negative else c)
            return negative, charged(name if size == "1" and name else f"{size} {name}".strip())

        signed = [term(c, name) for c, name in terms if isinstance(c, Real) or c != 0]
        return signed_sum(sorted(signed, key=lambda pair: pair[0]))

    def combination(self, terms: Terms) -> str:
        return self.weighted((c, self.vectors[index]) for index, c in terms.items())

    def form(self, form: Form) -> str:
        def product(u: Vec, v: Vec) -> str:
            left, right = self.combination(u.terms), self.combination(v.terms)
            return f"|{left}|^2" if left == right else f"<{left}, {right}>"

        scalars = [(c, self.scalars[index]) for index, c in form.scalars.items()]
        return self.weighted([*scalars, *((c, product(u, v)) for c, u, v in form.products), (form.constant, "")])

    def hypothesis(self, hypothesis: Hypothesis) -> str:
        if len(hypothesis.matrix) > 1:
            rows = "; ".join(", ".join(map(self.form, row)) for row in hypothesis.matrix)
            return f"[{rows}] is positive semidefinite"
        form = hypothesis.matrix[0][0]
        left = self.form(-Form(form.products, form.scalars))
        return f"{left} {'=' if hypothesis.equality else '<='} {self.number(form.constant)}"

    def membership(self, function: Function) -> str:
        def shown(kind: Kind, value: Any) -> str:
            if kind is Kind.NUMBERS:
                return f"[{', '.join(map(self.number, value))}]"
            names = {Kind.VECTOR: self.vectors, Kind.FUNCTION: self.functions}
            return names[kind][value] if kind in names else self.factor(value)

        values = {name: shown(kind, value) for name, kind, value in function.kind.arguments() if value is not None}
        choice = ", with one fixed choice of its oracle at each point" if function.single_valued else ""
        return f"{quoted(function.name, self.taken)} is {function.kind.wording().format(**values)}{choice}"

    def samples(self, function: Function) -> Iterator[str]:
        name = quoted(function.name, self.taken)
        for sample in function.samples:
            x, *rest = (self.vectors[index] for index in sample.vectors)
            if sample.value is not None:
                yield f"{rest[0]} is a (sub)gradient of {name} at {x}, and {self.scalars[sample.value]} = {name}({x})"
            else:
                yield f"{name} takes {x} to {', '.join(rest)}"

    def step(self, step: Step) -> str:
        statement = self.statement
        x, start = self.vectors[step.point(statement)], self.combination((step.start or Vec({})).terms)
        total = self.weighted((weight, self.functions[function]) for weight, function, _ in step.terms)
        samples = [(weight, statement.functions[function].samples[k]) for weight, function, k in step.terms]
        g = self.weighted((weight, self.vectors[sample.vectors[1]]) for weight, sample in samples)
        directions = [self.combination(direction.terms) for direction in step.directions]
        if step.kind == "line search":
            normals = ", ".join([f"{x} - ({start})", *directions])
            return f"{x} is a line search step on {total}: {g} is orthogonal to {normals}"
        if step.kind == "stationary":
            role = "a zero" if step.is_inclusion(statement) else "a stationary point"
            return f"{x} is {'a minimiser' if step.is_convex(statement) else role} of {total}: {g} = 0"
        pull = self.weighted([(step.pull, f"({x} - ({start}))")])
        role = "a resolvent" if step.is_inclusion(statement) else "a minimisation"
        return (
            f"{x} is {role} step on {total}: {g}{'' if pull == '0' else f' + {pull}'} = {' + '.join(directions) or 0}"
        )

    def setting(self) -> Iterator[str]:
        statement = self.statement
        free = ", ".join(self.vectors[index] for index in statement.free)
        reals = f" and reals {', '.join(self.scalars)}" if self.scalars else ""
        yield f"In any dimension, take {f'vectors {free}' if free else 'no free vector'}{reals}"
        yield "such that"
        yield from (f"  {self.membership(function)}" for function in statement.functions)
        yield from (f"  {self.vectors[k]} = {self.combination(terms)}" for k, terms in statement.definitions.items())
        yield from (charged(f"  {line}") for function in statement.functions for line in self.samples(function))
        yield from (f"  {self.step(step)}" for step in statement.steps)
        if recurrence := statement.recurrence:
            before, after = (
                ", ".join([*(self.vectors[k] for k in vectors), *(self.scalars[k] for k in scalars)])
                for vectors, scalars in (
                    (recurrence.vectors, recurrence.scalars),
                    (recurrence.vectors.values(), recurrence.scalars.values()),
                )
            )
            yield f"One step takes the state ({before}) to ({after})."
            yield f"Let {self.V} = {self.form(recurrence.potential)}, and let {self.V}' be {self.V} in the next state."
        else:
            yield from (f"  {self.hypothesis(hypothesis)}" for hypothesis in statement.hypotheses)

    def conclusions(self, theorem: Theorem) -> Iterator[str]:
        content, recurrence, V, k = theorem.content, self.statement.recurrence, self.V, self.k
        given = f"{V} <= 1 and " if recurrence else ""
        metrics: Sequence[str] = [self.form(metric) for metric in self.statement.metrics]
        metric = f"{V}'" if recurrence else metrics[0] if len(metrics) == 1 else f"min({', '.join(metrics)})"
        if theorem.upper is not None and recurrence:
            rate = self.factor(theorem.upper)
            yield f"Then {V}' <= {rate} {V} in every state from which the step is taken,"
            yield f"so {V}_{k} <= ({self.number(theorem.upper)})^{k} {V}_0 along every run."
        elif theorem.upper is not None:
            yield f"Then {metric} <= {self.number(theorem.upper)}."
        elif content.upper:
            yield "These conditions contradict each other."
        if content.floor and recurrence and recurrence.floor:
            yield f"In every state from which the step is taken, {V} >= {self.form(recurrence.floor)}."
        if content.witness:
            value = "as large as one likes" if theorem.reached is None else f">= {self.number(theorem.reached)}"
            if theorem.realisable:
                yield f"There is an instance with {given}{metric} {value}."
            else:
                yield f"The classes' inequalities allow {given}{metric} {value}; no real instance is known to do so."
        if content.counterexample:
            yield f"There is an instance with {given}{metric} >= {self.number(content.counterexample.bound)}."
        if content.claim is not None:
            yield f"The claim that the worst case is at most {self.number(content.claim)}: {theorem.verdict}."
