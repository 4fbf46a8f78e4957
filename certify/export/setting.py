"""The kernel's outline of a theorem, laid out as in a paper."""

import re
from collections.abc import Iterator, Sequence

from ..kernel.check import Theorem
from ..kernel.forms import Form
from ..kernel.narration import LET, SUPPOSE
from ..kernel.numbers import ONE, Number, inverse, is_positive, is_zero
from ..kernel.outline import Outline
from ..kernel.paper import ProgramOutline
from ..kernel.roles import curvature, is_convex, is_inclusion
from ..kernel.steps import Step
from .document import Display, Paragraph, Piece, inline, listed
from .layout import width
from .notation import Notation
from .numerals import bracketed

_INLINE, _INLINE_METRIC, _SUBSCRIPT = 130, 150, 100  # widths
_MOST_INLINE = 8  # formulas in a sentence
_VERDICTS = {
    "loose": "is therefore true, but not tight.",
    "holds": "is therefore true. Whether it is tight is left open.",
    "false": "is therefore false.",
    "undecided": "is neither proved nor refuted.",
}


def _stated(opening: str, rows: Sequence[str], end: str = ".") -> Paragraph:
    if len(rows) == 1 and width(rows[0]) < _INLINE:
        return [f"{opening} ${rows[0]}${end}"]
    return [opening, Display(rows, end)] if rows else []


def _fits_inline(row: str) -> bool:
    return width(row) < _INLINE and not re.search(r"\\frac|\\sum|\\begin|\\quad", row)


class Setting:
    """Without `judges_claim` there is no verdict, as for a theorem whose bound is the claim itself."""

    def __init__(self, theorem: Theorem, notation: Notation, judges_claim: bool = True) -> None:
        self.judges_claim = judges_claim
        self.theorem, self.notation, self.statement = theorem, notation, notation.statement
        typeset = notation.typeset
        self.outline = ProgramOutline(theorem, notation, typeset) if typeset else Outline(theorem, notation)

    def paragraph(self) -> Paragraph:
        if isinstance(outline := self.outline, ProgramOutline):
            found = [*self._range(), *self._program(outline), *self._conclusions()]
            return [*found, *self.notation.number.definitions(), *outline.remarks(), *self._linear()]
        assumed = [*self._range(), *self._objects(), *self._relations(), *self._subproblems()]
        assumed += self._state(self.statement.recurrence.potential) if self.statement.recurrence else self._hypotheses()
        return [*assumed, *self._conclusions(), *self.notation.number.definitions(), *self._rate()]

    def _range(self) -> Paragraph:
        outline, span = self.outline, self.theorem.content.range
        if point := outline.point():
            return ["Consider only the parameters", Display([*point, *outline.roots()])]
        if not (span and span.point):
            return []
        opening = f"Fix any real {inline(map(self.notation.parameter, span.names()))}"
        rows = [*outline.conditions(), *outline.roots()]
        return [f"{opening} with", Display(rows)] if rows else [f"{opening}."]

    def _program(self, outline: ProgramOutline) -> Iterator[Piece]:
        notation = self.notation
        space = rf"On $\mathbb{{R}}^{{{notation.dimension}}}$, in any dimension, suppose that"
        for verb, rows, loop in outline.passages():
            opening = f"{loop}, {verb.lower()}" if loop else verb
            if verb == SUPPOSE:
                opening, space = (opening, space) if loop else (space or opening, "")
                yield f"{opening} {'; '.join(rows)}."
            elif len(rows) <= _MOST_INLINE and not (loop and verb == LET) and all(map(_fits_inline, rows)):
                yield f"{opening} {inline(rows)}."
            else:
                yield opening
                yield Display(rows)
        if self.statement.recurrence:
            before, after = (", ".join(pair[side] for pair in outline.state()) for side in (0, 1))
            yield "One step maps the state to the next,"
            yield Display([rf"({before}) \mapsto ({after})"], ",")
            yield f"and ${notation.next_V}$ is ${notation.V}$ in the next state."

    def _objects(self) -> Iterator[str]:
        notation, statement = self.notation, self.statement
        members = [
            f"let ${name}$ be {self.outline.membership(function)}"
            for name, function in zip(notation.functions, statement.functions)
        ]
        space = rf"$\mathbb{{R}}^{{{notation.dimension}}}$"
        yield f"On {space}, in any dimension, {'; '.join(members) or 'take what follows'}."
        vectors = [notation.vectors[k] for k in statement.free if notation.vectors[k] not in notation.implicit]
        reals = [name for _, name in sorted(notation.scalars.items()) if name not in notation.implicit]
        groups = [(vectors, "be a vector", "be vectors"), (reals, "be a real number", "be real numbers")]
        if free := [f"{inline(names)} {many if names[1:] else one}" for names, one, many in groups if names]:
            yield f"Let {', and let '.join(free)}."

    def _relations(self) -> Paragraph:
        rows = list(self.outline.relations())
        roles = [self.outline.role(step) for step in self.statement.steps if step.kind == "stationary"]
        found = _stated("Suppose that", rows, "," if roles else ".")
        if roles:
            found.append(f"{'so' if rows else 'Suppose'} that {listed(roles)}.")
        sampled = [
            f"of ${name}$ at {inline(dict.fromkeys(map(self.notation.point, function.samples)))}"
            for name, function in zip(self.notation.functions, self.statement.functions)
            if function.samples
        ]
        return [*found, f"The samples are those {'; '.join(sampled)}."] if sampled else found

    def _subproblems(self) -> Paragraph:
        """What the relations above amount to. A line search also adds conditions, which come with the hypotheses."""
        unknown, steps = self.notation.symbols.fresh("z", r"\xi", r"\zeta"), self.statement.steps
        rows = [row for step in steps if step.kind == "argmin" and (row := self._subproblem(step, unknown))]
        return ["The implicit steps are thus", Display(rows)] if rows else []

    def _subproblem(self, step: Step, z: str) -> str | None:
        notation, statement = self.notation, self.statement
        x, start = notation.vectors[step.point(statement)], notation.combination(step.start.terms if step.start else {})
        if is_positive(step.pull) and not step.directions:
            scaled = [(weight * inverse(step.pull), notation.functions[k]) for weight, k, _ in step.terms]
            if is_inclusion(step, statement):
                marks = [r"\partial " * statement.functions[k].kind.has_values for _, k, _ in step.terms]
                operators = [(weight, mark + name) for (weight, name), mark in zip(scaled, marks)]
                whole = notation.number.weighted([(ONE, r"\operatorname{Id}"), *operators])
                return rf"{x} \in ({whole})^{{-1}}{bracketed(start)}"
            # The proximal point is a single one only if the subproblem is strongly convex.
            low, total = curvature(step, statement), notation.number.weighted(scaled)
            if low is not None and is_positive(low + step.pull) and width(total) < _SUBSCRIPT:
                return rf"{x} = \operatorname{{prox}}_{{{total}}}{bracketed(start)}"
        if not is_convex(step, statement):
            return None
        terms: list[tuple[Number, str]] = [(weight, f"{notation.functions[k]}({z})") for weight, k, _ in step.terms]
        centre = bracketed(start) if " " in start or start[0] == "-" else start
        terms.append((step.pull / 2, rf"\lVert {z} - {centre} \rVert^{{2}}"))
        terms += [(-ONE, rf"\langle {notation.combination(u.terms)}, {z} \rangle") for u in step.directions]
        return rf"{x} \in \operatorname{{argmin}}_{{{z}}} {bracketed(notation.number.weighted(terms))}"

    def _hypotheses(self) -> Paragraph:
        notation, statement, found = self.notation, self.statement, Paragraph()
        if rows := [f"{notation.form(form)} = 0" for step in statement.steps for form in step.equalities(statement)]:
            found += ["Assume the conditions of an exact line search,", Display(rows)]
        found += _stated("Assume that", [notation.hypothesis(h) for h in statement.hypotheses if len(h.matrix) == 1])
        return found + [piece for rule in notation.matrices for piece in notation.semidefinite("Assume that", rule)]

    def _state(self, potential: Form) -> Paragraph:
        notation = self.notation
        pairs = [pair for pair in self.outline.state() if not set(pair) <= notation.implicit]
        before, after = (", ".join(pair[side] for pair in pairs) for side in (0, 1))
        rows = [
            f"{notation.V} := {notation.form(potential)}",
            f"{notation.next_V} := {notation.form(self.statement.metrics[0])}",
        ]
        moved = Display([rf"({before}) \mapsto ({after})"], ",")
        return ["One step maps the state to the next,", moved, "and one potential is taken in both:", Display(rows)]

    def _conclusions(self) -> Iterator[Piece]:
        notation, metric, claim = self.notation, self.outline.metric(), self.theorem.content.claim
        if width(metric) > _INLINE_METRIC:
            name = notation.symbols.fresh("E", r"\mathcal{E}")
            yield "Write"
            yield Display([f"{name} := {metric}"])
            metric = name
        for opening, formula, ending in self.outline.conclusions(metric):
            yield opening
            formula = formula.replace(r"\tfrac", r"\frac") if notation.typeset else formula
            yield from [Display([formula], "" if ending or formula.endswith("dots") else ".")] if formula else []
            yield from [ending] if ending else []
        if claim is not None and self.judges_claim and (verdict := _VERDICTS.get(self.theorem.verdict or "")):
            if isinstance(self.outline, ProgramOutline):
                bound = self.outline.claim()
            else:
                bound = notation.number.bound(claim, up=True, name=r"\bar{\tau}")
            on = rf" on ${metric}$, given ${notation.V} \le 1$," if self.statement.recurrence else ""
            is_stated = (
                self.theorem.verdict == "loose" and not on and notation.typeset and notation.typeset.program.claim
            )
            yield f"The claimed bound{', the first one above,' if is_stated else f' ${bound}${on}'} {verdict}"

    def _linear(self) -> Iterator[str]:
        rate = self.theorem.upper
        if self.statement.recurrence and rate is not None and is_positive(1 - rate) and not is_zero(rate):
            yield f"The bound on ${self.notation.V}$ tends to zero at a linear rate."

    def _rate(self) -> Iterator[str]:
        """What follows for a whole run."""
        notation, rate = self.notation, self.theorem.upper
        if rate is None or not self.statement.recurrence:
            return
        if self.theorem.content.floor:
            yield (
                f"After ${notation.k}$ steps, if a further step is taken, the lower bound on ${notation.V}$ is thus"
                f" at most ${notation.decayed(rate)}$."
            )
        if is_positive(1 - rate) and not is_zero(rate):
            yield f"The bound ${notation.decayed(rate)}$ tends to zero at a linear rate of ${notation.number(rate)}$."
