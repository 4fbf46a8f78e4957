"""How a statement's vectors, values and expressions are written."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator, Mapping, Sequence

from ..kernel.certificate import Content
from ..kernel.classes import UserDefined
from ..kernel.errors import InputError
from ..kernel.forms import Form, Hypothesis, Terms, Vec
from ..kernel.functions import BlockPartition
from ..kernel.numbers import ONE, ZERO, Number, is_nonnegative, is_zero
from ..kernel.operators import Transpose
from ..kernel.parser import parse
from ..kernel.precision import cached
from ..kernel.ranges import Facts, enter, parameter
from ..kernel.rules import Sample
from ..kernel.statement import Rule
from .document import Display, Paragraph
from .layout import width
from .numerals import Numerals, bracketed
from .symbols import Symbols
from .typesetting import Typesetting

_MATRIX_WIDTH = 230


def matrix_rows(name: str, entries: Sequence[Sequence[str]]) -> list[str]:
    """A symmetric matrix, or if that is too wide each entry of its upper triangle."""
    if len(entries) <= 6 and sum(max(map(width, column)) + 10 for column in entries) <= _MATRIX_WIDTH:
        body = r" \\ ".join(" & ".join(row) for row in entries)
        return [rf"{name} := {{\begin{{pmatrix}} {body} \end{{pmatrix}}}}"]
    size = len(entries)
    return [f"{name}[{i + 1},{j + 1}] := {entries[i][j]}" for i in range(size) for j in range(i, size)]


def named_metrics(content: Content) -> dict[int, ast.expr]:
    """By their indices, the metrics that a program writes in names alone, such as V[k + 1] - V[k]."""
    formulas = []
    for line in content.program.body if content.program else ():
        match line:
            case ast.Expr(ast.Call(ast.Name("metric"), [formula])):
                formulas.append(formula)
    if len(formulas) != len(content.statement.metrics):  # some are inside loops or branches
        return {}
    return {k: x for k, x in enumerate(formulas) if not any(isinstance(node, ast.Call) for node in ast.walk(x))}


class Notation:
    """LaTeX's notation for the kernel's `Outline`.

    An answer of an oracle is written f(x), grad f(x) or A(x) where that says which it is, and else by its name. Those
    of the first kind are `implicit`. `matrices` holds the symbols of the hypotheses that are matrices. For a program,
    `typeset(formula)` sets one of its formulas, and `typeset.name(name)` one of its names.
    """

    at_most, at_least = r"\le", r"\ge"

    def __init__(self, content: Content) -> None:
        self.statement = statement = content.statement
        self.span = content.range
        names = [function.name for function in statement.functions]
        self.typeset = typeset = Typesetting(content) if content.program else None
        every = [*names, *statement.vectors, *statement.scalars]
        self.symbols = symbols = typeset.symbols if typeset else Symbols(content.parameters(), every)
        self.number = Numerals(symbols)
        self.functions: Sequence[str] = [self._symbol(name, "f") for name in names]
        self.samples = [(k, a) for k, function in enumerate(statement.functions) for a in function.samples]
        vectors, scalars = self._answers_named()
        for own, given, letter in ((vectors, statement.vectors, "x"), (scalars, statement.scalars, "e")):
            own |= {k: self._symbol(name, letter) for k, name in enumerate(given) if k not in own}
        self.vectors: Mapping[int, str] = vectors
        self.scalars: Mapping[int, str] = scalars
        self.dimension = symbols.fresh("d", "n", "N")
        self.matrices = {
            Rule("hypothesis", k): symbols.numbered("H") for k, h in enumerate(statement.hypotheses) if h.matrix[1:]
        }
        self.V = self.next_V = self.first_V = self.k = ""
        if statement.recurrence and typeset:
            V, self.k = map(typeset.name, typeset.potential)
            self.V, self.next_V = typeset.potentials()
            self.first_V = typeset.indexed(V, ["0"])
        elif statement.recurrence:
            self.k = k = symbols.fresh("k", "j", "m", r"\ell")
            stems = ("V", "W", r"\mathcal{V}")  # no name is written as the last
            terms = ([f"{V}_{{{index}}}" for index in (k, f"{k} + 1", 0)] + [V, f"{V}_{{{k}+1}}"] for V in stems)
            self.V, self.next_V, self.first_V, *_ = next(own for own in terms if all(map(symbols.take, own)))
        self._zero = {index for index, terms in statement.definitions.items() if not terms}

    def _symbol(self, name: str, letter: str) -> str:
        if not self.typeset:
            return self.symbols.of(name, letter)
        for step in self.statement.steps if name.startswith("sum'(") else ():  # the subgradient that a step takes
            if name == f"sum'({(x := self.statement.vectors[step.point(self.statement)])})":
                total = self.number.weighted((weight, self.functions[k]) for weight, k, _ in step.terms)
                return self.typeset.fill("one subgradient", bracketed(total), self.typeset.symbol(x))
        return self.typeset.symbol(name)

    def _answers_named(self) -> tuple[dict[int, str], dict[int, str]]:
        """The symbols of the sampled points, and of the vectors and scalars that are written as answers at them."""
        statement, vectors, scalars = self.statement, dict[int, str](), dict[int, str]()
        # Partitions come last, as what they split is most often a gradient.
        splits = [pair for pair in self.samples if isinstance(statement.functions[pair[0]].kind, BlockPartition)]
        calls = [pair for pair in self.samples if not isinstance(statement.functions[pair[0]].kind, BlockPartition)]
        points = {a.vectors[0] for _, a in calls}
        self.gradients = {index for _, a in self.samples for index in a.vectors[1:]} - points
        self.implicit: set[str] = set()
        for k, sample in calls + splits:
            if (at := sample.vectors[0]) not in vectors:
                vectors[at] = self._symbol(statement.vectors[at], "x")
            for index, answer in zip(sample.vectors[1:], self.answers(k, vectors[at])):
                if index not in vectors and index not in points and self.symbols.take(answer):
                    vectors[index] = answer
                    self.implicit.add(answer)
            value = self.value(k, vectors[at])
            if sample.value is not None and sample.value not in scalars and value and self.symbols.take(value):
                scalars[sample.value] = value
                self.implicit.add(value)
        return vectors, scalars

    def parameter(self, name: str) -> str:
        return self.symbols.parameter(name)

    def inline(self, formula: str) -> str:
        return f"${formula}$"

    def smallest(self, formulas: Sequence[str]) -> str:
        return r"\min" + bracketed(", ".join(formulas))

    def decayed(self, rate: Number) -> str:
        factor = self.number.factor(rate)
        base = bracketed(self.number(rate)) if " " in factor or "{" in factor else factor
        return f"{base}^{{{self.k}}} {self.first_V}"

    def decay(self, rate: Number) -> str:
        return rf"{self.V} \le {self.decayed(rate)}"

    @cached
    def _values(self) -> tuple[dict[str, Number], dict[str, Number]]:
        """The range's names: with those that its roots define kept as symbols, and with these written out."""
        facts, span = Facts(), self.span
        values = enter(span, facts) if span else {}
        roots = span.roots if span and not span.only_at_point else ()
        return values | {name: parameter(name, facts) for name, _, _ in roots}, values

    def spelt(self, text: str) -> str:
        symbolic, written_out = self._values
        try:
            return self.number(parse(text, symbolic))
        except InputError:  # a divisor or a radicand whose sign is known only through the roots
            return self.number(parse(text, written_out))

    def sample(self, function: int, sample: Sample) -> Iterator[str]:
        """What a sample says that its notation does not."""
        kind = self.statement.functions[function].kind
        x, *given = (self.vectors[index] for index in sample.vectors)
        name, value = self.functions[function], self.value(function, x)
        if isinstance(kind, UserDefined) and sample.value is not None:
            yield rf"({given[0]}, {self.scalars[sample.value]}) \in \operatorname{{oracle}}_{{{name}}}({x})"
        elif answers := self.answers(function, x):
            yield from (f"{answer} = {own}" for answer, own in zip(answers, given) if answer != own)
        else:
            yield given[0] + (r" \in \partial " if kind.has_values else r" \in ") + f"{name}({x})"
        if value and sample.value is not None and value != self.scalars[sample.value]:
            yield f"{value} = {self.scalars[sample.value]}"

    def answers(self, function: int, x: str) -> list[str]:
        """The vectors that the oracle gives at x, if the class leaves it no choice."""
        name, kind = self.functions[function], self.statement.functions[function].kind
        if isinstance(kind, BlockPartition):
            return [f"{{{name}}}_{{{k}}}({x})" for k in range(1, kind.sample_size())]
        base = self.statement.functions[kind.of].kind if isinstance(kind, Transpose) else kind
        return [(r"\nabla " if kind.has_values else "") + f"{name}({x})"] if base.is_continuous() else []

    def value(self, function: int, x: str) -> str | None:
        kind = self.statement.functions[function].kind
        return f"{self.functions[function]}({x})" if kind.has_values and not isinstance(kind, UserDefined) else None

    def point(self, sample: Sample) -> str:
        return self.vectors[sample.vectors[0]]

    def combination(self, terms: Terms, vectors: Mapping[int, str] | None = None) -> str:
        kept = {k: c for k, c in terms.items() if k not in self._zero}
        return self.number.weighted(self._paired(kept, vectors or self.vectors, self.gradients))

    def _paired(self, terms: Terms, names: Mapping[int, str], gradients: Container[int]) -> list[tuple[Number, str]]:
        """The terms, with c u - c v as c (u - v), and for points (1 + c) u - c v as u + c (u - v)."""
        left = {k: c for k, c in terms.items() if not is_zero(c)}
        parts: list[tuple[Number, str]] = []
        while left:
            c = left.pop(k := next(iter(left)))
            alike = [] if is_zero(c * c - 1) else [j for j in left if (j in gradients) == (k in gradients)]
            opposite = [j for j in alike if is_zero(c + left[j])]
            affine = [j for j in alike if k not in gradients and is_zero(c + left[j] - 1)]
            if opposite:
                pair = {k: c, opposite[0]: left.pop(opposite[0])}
                parts.append((pair[max(pair)], f"({names[max(pair)]} - {names[min(pair)]})"))
            elif affine and (is_nonnegative(-c) or is_nonnegative(-left[affine[0]])):
                pair = {k: c, affine[0]: left.pop(affine[0])}
                old, new = pair if is_nonnegative(-c) else reversed(pair)
                parts += [(ONE, names[new]), (-pair[old], f"({names[new]} - {names[old]})")]
            else:
                parts.append((c, names[k]))
        return parts

    def square(self, u: Vec) -> str:
        """A squared norm with its points first, the latest of them in front."""
        order = sorted(u.terms, key=lambda k: (k in self.gradients, k if k in self.gradients else -k))
        sign = -1 if is_nonnegative(-u.terms[order[0]]) else 1
        u = Vec({k: sign * u.terms[k] for k in order})
        return self.product(u, u)

    def product(self, u: Vec, v: Vec, vectors: Mapping[int, str] | None = None) -> str:
        """An inner product or a squared norm, or nothing if a factor is zero."""
        left, right = self.combination(u.terms, vectors), self.combination(v.terms, vectors)
        if "0" in (left, right):
            return ""
        if left == right:
            return bracketed(left, r"\lVert", r"\rVert") + "^{2}"
        return bracketed(f"{left}, {right}", r"\langle", r"\rangle")

    def form(
        self, form: Form, vectors: Mapping[int, str] | None = None, scalars: Mapping[int, str] | None = None
    ) -> str:
        names = scalars or self.scalars
        values = sorted(self._paired(form.scalars, names, names), key=lambda term: is_nonnegative(-term[0]))
        products: dict[str, Number] = {}
        for c, u, v in form.products:
            if text := self.product(u, v, vectors):
                products[text] = products.get(text, ZERO) + c
        terms, constant = [*values, *((c, text) for text, c in products.items())], [(form.constant, "")]
        return self.number.weighted(constant + terms if is_nonnegative(form.constant) else terms + constant)

    def factor(self, form: Form) -> str:
        """A form, in brackets unless it is a single norm, inner product or value."""
        weights = [*form.scalars.values(), *(c for c, _, _ in form.products)]
        single = len(weights) == 1 and is_zero(weights[0] - 1) and is_zero(form.constant)
        return self.form(form) if single else bracketed(self.form(form))

    def semidefinite(self, opening: str, rule: Rule) -> Paragraph:
        """A hypothesis that is a matrix, with its symbol."""
        name, matrix = self.matrices[rule], self.statement.families[rule].matrix(())
        rows = matrix_rows(name, [[*map(self.form, row)] for row in matrix])
        return [f"{opening} the symmetric matrix ${name}$ is positive semidefinite, where", Display(rows)]

    def hypothesis(self, hypothesis: Hypothesis) -> str:
        """A scalar hypothesis, with its constant on the right."""
        form = hypothesis.matrix[0][0]
        rest = Form(form.products, form.scalars)
        below, above = (self.form(side).startswith("-") for side in (-rest, rest))
        turned = below or not (above or is_nonnegative(form.constant))
        relation = "=" if hypothesis.equality else r"\ge" if turned else r"\le"
        sign = ONE if turned else -ONE
        return f"{self.form(sign * rest)} {relation} {self.number(-sign * form.constant)}"
