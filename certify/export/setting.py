"""The hypotheses of a theorem. Every definition, sample and condition that it rests on is listed."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..kernel.classes import Kind, UserDefined
from ..kernel.errors import InputError
from ..kernel.numbers import ONE, Number, inverse, is_positive, is_zero
from ..kernel.parser import parse
from ..kernel.ranges import Condition, Facts, Range, enter, parameter
from ..kernel.statement import Function, Sample
from ..kernel.steps import Step
from .document import Display, Paragraph, inline, listed
from .layout import width
from .notation import Notation
from .numerals import bracketed

_MATRIX_WIDTH = 230


def matrix_rows(name: str, entries: Sequence[Sequence[str]]) -> list[str]:
    """A symmetric matrix, or if that is too wide each entry of its upper triangle."""
    if len(entries) <= 6 and sum(max(map(width, column)) + 10 for column in entries) <= _MATRIX_WIDTH:
        body = r" \\ ".join(" & ".join(row) for row in entries)
        return [rf"{name} := {{\begin{{pmatrix}} {body} \end{{pmatrix}}}}"]
    size = len(entries)
    return [f"{name}[{i + 1},{j + 1}] := {entries[i][j]}" for i in range(size) for j in range(i, size)]


def _stated(opening: str, rows: Sequence[str], end: str = ".") -> Paragraph:
    if len(rows) == 1 and width(rows[0]) < 130:
        return [f"{opening} ${rows[0]}${end}"]
    return [opening, Display(rows, end)] if rows else []


class Setting:
    """`matrices` holds the symbols of the hypotheses that are matrices."""

    def __init__(self, notation: Notation, span: Range | None) -> None:
        self.notation, self.statement, self.span = notation, notation.statement, span
        self.matrices = {
            f"hypothesis {k}": notation.symbols.numbered("H")
            for k, hypothesis in enumerate(self.statement.hypotheses)
            if len(hypothesis.matrix) > 1
        }

    def paragraph(self) -> Paragraph:
        return [
            *(self._range(self.span) if self.span else []),
            *self._objects(),
            *self._relations(),
            *self._steps(),
            *([] if self.statement.recurrence else self._hypotheses()),
        ]

    def _range(self, span: Range) -> Paragraph:
        number, symbol, facts = self.notation.number, self.notation.symbols.parameter, Facts()
        values = enter(span, facts)
        if span.only_at_point:
            return ["Consider only the parameters", Display([f"{symbol(k)} = {number(x)}" for k, x in values.items()])]
        own = values | {name: parameter(name, facts) for name, _, _ in span.roots}

        def side(text: str) -> str:
            try:
                return number(parse(text, own))
            except InputError:  # a divisor or a radicand whose sign is known only through the roots
                return number(parse(text, values))

        rows: list[str] = []
        previous = None
        for c in (fact for fact in span.facts if isinstance(fact, Condition)):
            relation = "<" if c.strict else r"\le"
            rows.append(f"{rows.pop() if c.left == previous else side(c.left)} {relation} {side(c.right)}")
            previous = c.right
        for name, _, root in span.roots:
            rows += [f"{symbol(name)} = {number(values[name])}", f"{symbol(root)} > 0"]
        opening = f"Fix any real {inline(map(symbol, values))}"
        return [f"{opening} with", Display(rows)] if rows else [f"{opening}."]

    def _objects(self) -> Iterator[str]:
        notation, statement = self.notation, self.statement
        space = rf"$\mathbb{{R}}^{{{notation.dimension}}}$"
        members = [self._membership(function) for function in statement.functions]
        yield f"On {space}, in any dimension, " + (
            f"let {'; let '.join(members)}." if members else "take what follows."
        )
        vectors = [notation.vectors[k] for k in statement.free if k not in notation.implicit_vectors]
        reals = [notation.scalars[k] for k in range(len(statement.scalars)) if k not in notation.implicit_scalars]
        groups = [(vectors, "be a vector", "be vectors"), (reals, "be a real number", "be real numbers")]
        if free := [f"{inline(names)} {many if names[1:] else one}" for names, one, many in groups if names]:
            yield f"Let {', and let '.join(free)}."

    def _membership(self, function: Function) -> str:
        notation, wording = self.notation, function.kind.wording()

        def shown(kind: Any, value: Any) -> str:
            if kind is Kind.NUMBERS:
                return inline(map(notation.number, value))
            names: Any = {Kind.VECTOR: notation.vectors, Kind.FUNCTION: notation.functions}.get(kind)
            return f"${names[value] if names else notation.number.factor(value)}$"

        values = {
            name: shown(kind, value) for name, kind, value in function.kind.arguments() if f"{{{name}}}" in wording
        }
        fixed = function.single_valued and not function.kind.is_continuous()
        choice = ", with one fixed choice of its oracle at each point" if fixed else ""
        return f"${notation.name(function)}$ be {wording.format(**values)}{choice}"

    def _relations(self) -> Paragraph:
        notation, statement = self.notation, self.statement
        rows = [f"{notation.vectors[k]} = {notation.combination(terms)}" for k, terms in statement.definitions.items()]
        rows += [row for k, sample in notation.samples for row in self._sample(k, sample)]
        roles = [self._role(step) for step in statement.steps if step.kind == "stationary"]
        found = _stated("Suppose that", rows, "," if roles else ".")
        if roles:
            found.append(f"{'so' if rows else 'Suppose'} that {listed(roles)}.")
        sampled = [
            f"of ${notation.name(function)}$ at {inline(dict.fromkeys(map(notation.point, function.samples)))}"
            for function in statement.functions
            if function.samples
        ]
        return [*found, f"The samples are those {'; '.join(sampled)}."] if sampled else found

    def _sample(self, function: int, sample: Sample) -> Iterator[str]:
        """What a sample says that its notation does not."""
        notation, kind = self.notation, self.statement.functions[function].kind
        x, *given = (notation.vectors[index] for index in sample.vectors)
        name, value = notation.functions[function], notation.value(function, x)
        if isinstance(kind, UserDefined) and sample.value is not None:
            yield rf"({given[0]}, {notation.scalars[sample.value]}) \in \operatorname{{oracle}}_{{{name}}}({x})"
        elif answers := notation.answers(function, x):
            yield from (f"{answer} = {own}" for answer, own in zip(answers, given) if answer != own)
        else:
            yield given[0] + (r" \in \partial " if kind.has_values else r" \in ") + f"{name}({x})"
        if value and sample.value is not None and value != notation.scalars[sample.value]:
            yield f"{value} = {notation.scalars[sample.value]}"

    def _steps(self) -> Paragraph:
        """What the relations above amount to. A line search also adds conditions, which come with the hypotheses."""
        unknown, steps = self.notation.symbols.fresh("z", r"\xi", r"\zeta"), self.statement.steps
        rows = [row for step in steps if step.kind == "argmin" and (row := self._subproblem(step, unknown))]
        return ["The implicit steps are thus", Display(rows)] if rows else []

    def _role(self, step: Step) -> str:
        statement = self.statement
        other = "zero" if step.is_inclusion(statement) else "stationary point"
        role, x = "minimiser" if step.is_convex(statement) else other, self.notation.vectors[step.point(statement)]
        return f"${x}$ is a {role} of ${self.notation.sum_of_functions(term[:2] for term in step.terms)}$"

    def _subproblem(self, step: Step, z: str) -> str | None:
        notation, statement = self.notation, self.statement
        x, start = notation.vectors[step.point(statement)], notation.combination(step.start.terms if step.start else {})
        if is_positive(step.pull) and not step.directions:
            scaled = notation.sum_of_functions((weight * inverse(step.pull), k) for weight, k, _ in step.terms)
            if step.is_inclusion(statement):
                return rf"{x} \in (\operatorname{{Id}} + {scaled})^{{-1}}{bracketed(start)}".replace("+ -", "- ")
            if step.is_convex(statement) and width(scaled) < 100:
                return rf"{x} = \operatorname{{prox}}_{{{scaled}}}{bracketed(start)}"
        if not step.is_convex(statement):
            return None
        terms: list[tuple[Number, str]] = [(weight, f"{notation.functions[k]}({z})") for weight, k, _ in step.terms]
        if not is_zero(step.pull):
            terms.append((step.pull / 2, rf"\lVert {z} - {bracketed(start) if ' ' in start else start} \rVert^{{2}}"))
        terms += [(-ONE, rf"\langle {notation.combination(u.terms)}, {z} \rangle") for u in step.directions]
        return rf"{x} \in \operatorname{{argmin}}_{{{z}}} {bracketed(notation.number.weighted(terms))}"

    def _hypotheses(self) -> Paragraph:
        notation, statement, found = self.notation, self.statement, Paragraph()
        if rows := [f"{notation.form(form)} = 0" for step in statement.steps for form in step.equalities(statement)]:
            found += ["Assume the conditions of an exact line search,", Display(rows)]
        found += _stated("Assume that", [notation.hypothesis(h) for h in statement.hypotheses if len(h.matrix) == 1])
        for rule, name in self.matrices.items():
            entries = [[*map(notation.form, row)] for row in statement.families[rule].matrix(())]
            found += [f"Assume that the symmetric matrix ${name}$ is positive semidefinite, where"]
            found += [Display(matrix_rows(name, entries))]
        return found
