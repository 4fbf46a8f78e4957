"""A witness as a table of points, gradients and values."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal, localcontext
from functools import partial
from itertools import count
from typing import TypeAlias

from ..kernel.certificate import Content
from ..kernel.check import Theorem
from ..kernel.constants import sqrt
from ..kernel.describe import PlainText
from ..kernel.errors import InputError
from ..kernel.members import Affine
from ..kernel.numbers import ONE, ZERO, Number, inverse, is_parametric, is_zero
from ..kernel.printer import Printer
from ..kernel.reals import Real
from ..kernel.spelling import Spelling
from ..kernel.statement import Statement
from ..kernel.text import escaped
from ..kernel.witness import Instance, Witness
from ..numbers.convert import sympy_text, to_decimal
from ..numbers.text import is_too_long
from .document import Display, Paragraph, Table, counted, inline
from .layout import width
from .notation import Notation, named_metrics
from .numerals import NEAREST, bracketed, decimal_formula, decimal_text
from .report import in_parameters, point

MOST_ROWS, MOST_AXES, MOST_CHARACTERS, MOST_WIDTH, MOST_CONSTANTS = 24, 4, 48, 335, 1200
_DIGITS, _TEXT_AXES = 6, 8
Rows: TypeAlias = Iterator[list[str]]


def without_values(statement: Statement) -> list[int]:
    """The functions for which a realisable witness has a member's gradients, but not its values."""
    return [k for k, f in enumerate(statement.functions) if f.samples and not f.kind.constrains_values]


class Coordinates:
    """Every vector of a witness, on axes that are orthogonal and whose squared lengths are `weights`.

    Axes that nothing uses are left out, and weights with simple roots are taken into the coordinates.
    """

    def __init__(self, statement: Statement, witness: Witness, is_real: bool) -> None:
        self.statement, self.witness, self.is_real = statement, witness, is_real
        values, hidden = Instance(statement, witness).coordinates, without_values(statement) if is_real else []
        self.has_values = [f.kind.has_values and k not in hidden for k, f in enumerate(statement.functions)]
        used = {k for u in witness.vectors.values() for k, x in enumerate(u) if not is_zero(x)}
        used |= set(range(len(witness.weights))) if witness.members else set()  # a member acts on all the axes
        axes = [(k, weight) for k, weight in enumerate(witness.weights) if k in used and not is_zero(weight)]
        lengths = {k: sqrt(weight) for k, weight in axes} if all(_has_simple_root(w) for _, w in axes) else {}
        self.weights = [ONE if k in lengths else weight for k, weight in axes] or [ONE]
        self.vectors = {
            index: [lengths.get(k, ONE) * u.get(k, ZERO) for k, _ in axes] or [ZERO] for index, u in values.items()
        }
        scales = [lengths.get(k, ONE) for k, _ in axes]
        self.members = {k: _rescaled(m, scales) for k, m in witness.members.items() if isinstance(m, Affine)}
        unreal = {a.value for k in hidden if k not in witness.members for a in statement.functions[k].samples}
        self.scalars = [k for k in range(len(witness.scalars)) if k not in unreal]
        self.is_orthonormal = len(lengths) == len(axes)
        self.is_parametric = any(is_parametric(x) for u in (self.weights, *self.vectors.values()) for x in u)
        samples = [sample for function in statement.functions for sample in function.samples]
        self.other_vectors = sorted(set(values) - {index for sample in samples for index in sample.vectors})
        self.other_scalars = sorted(set(range(len(witness.scalars))) - {sample.value for sample in samples})

    def rows(self, k: int, names: Mapping[int, str], vector: Callable[..., str], number: Callable[..., str]) -> Rows:
        """A row for each sample of a function: the name of its point, its vectors, and its value."""
        for a in self.statement.functions[k].samples:
            value = [number(self.witness.scalars[a.value])] if a.value is not None and self.has_values[k] else []
            yield [names[a.vectors[0]], *(vector(self.vectors[index]) for index in a.vectors), *value]


def _rescaled(member: Affine, scales: Sequence[Number]) -> Affine:
    """The same map, where each coordinate is multiplied by its scale."""
    matrix = [[a * x * inverse(b) for x, b in zip(row, scales)] for row, a in zip(member.matrix, scales)]
    return Affine(matrix, [a * x for a, x in zip(scales, member.offset)], member.constant)


def growing_name(content: Content) -> str:
    """The parameter of a family of instances is t, unless the theorem has a t, a t_k or a t(x) of its own."""
    statement, named = content.statement, content.program.values if content.program else {}
    names = [*statement.vectors, *statement.scalars, *(function.name for function in statement.functions), *named]
    words = {word for name in names for word in re.findall(r"[^\W\d_]+", name)}
    return next(name for k in count(1) for letter in "tsrT" if (name := letter * k) not in words)


def simplest(theorem: Theorem) -> tuple[str, Coordinates]:
    """The counterexample, or else the witness, and what to call it."""
    content = theorem.content
    if (witness := content.counterexample or content.witness) is None:
        raise InputError("this certificate holds no instance: prove the problem again without --upper-only")
    real = bool(content.counterexample) or theorem.realisable
    title = "Counterexample" if theorem.verdict == "false" else "Instance" if real else "Solution of the relaxation"
    return title, Coordinates(content.statement, witness, real)


def _has_simple_root(x: Number) -> bool:
    return not isinstance(x, Real) and (x.height_bits() <= 10 or (x.p * x.q).is_square())


def _space(notation: Notation, found: Coordinates, is_orthonormal: bool) -> str:
    space = r"$\mathbb{R}" + (f"^{{{len(found.weights)}}}$" if found.weights[1:] else "$")
    axes = "orthogonal axes of squared lengths" if found.weights[1:] else "an axis of squared length"
    return space if is_orthonormal else f"{space}, on {axes} {inline(map(notation.number, found.weights))}"


def listing(notation: Notation, witness: Witness, is_real: bool) -> tuple[str, Paragraph]:
    """Where a witness of any size lies, then its free vectors and its values. The steps give the other vectors."""
    statement, found = notation.statement, Coordinates(notation.statement, witness, is_real)
    space, rows = _space(notation, found, found.is_orthonormal), []
    for k in statement.free:
        entries = ", ".join(map(notation.number, found.vectors[k]))
        rows.append(f"{notation.vectors[k]} = {bracketed(entries) if found.weights[1:] else entries}")
    rows += [f"{notation.scalars[k]} = {notation.number(witness.scalars[k])}" for k in found.scalars]
    return space, [
        *([Display(rows)] if rows else []),
        *_named_members(notation, found),
        *notation.number.definitions("The constants are"),
    ]


def _named_members(notation: Notation, found: Coordinates) -> Paragraph:
    def matrix(rows: Sequence[Sequence[Number]]) -> str:
        body = r" \\ ".join(" & ".join(map(notation.number, row)) for row in rows)
        return rf"{{\begin{{pmatrix}} {body} \end{{pmatrix}}}}" if found.weights[1:] else body

    pieces = Paragraph()
    for k, member in found.members.items():
        linear = "matrix" if found.weights[1:] else "slope"
        slope, answer = (linear, "image") if member.constant is None else ("Hessian", "gradient")
        parts = f"the {slope} ${matrix(member.matrix)}$"
        if not all(map(is_zero, member.offset)):
            parts += f" and the {answer} ${matrix([member.offset])}$ at zero"
        pieces.append(f"Here ${notation.functions[k]}$ is {member.noun(found.weights)}, with {parts}.")
    return pieces


def tables(notation: Notation, witness: Witness, is_real: bool, rounded: bool) -> tuple[str, Paragraph] | None:
    """Where the witness lies, then its numbers, exact or `rounded`. None if that is too much to read."""
    statement, printer = notation.statement, Printer()
    numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
    if len(notation.samples) > MOST_ROWS:
        return None
    if any(is_parametric(x) if rounded else len(printer(x)) > 3 * MOST_CHARACTERS for x in numbers):
        return None
    found = Coordinates(statement, witness, is_real)
    if len(found.weights) > MOST_AXES or (rounded and found.is_parametric):
        return None

    def cell(values: Sequence[Number], weights: Sequence[Number] = (ONE,)) -> str:
        mark = rounded and not all(map(is_zero, values))
        entries = (decimal_formula(_length(x, w), 3) for x, w in zip(values, weights))
        text = ", ".join(entries if mark else map(notation.number, values))
        return r"\approx " * mark + (bracketed(text) if values[1:] else text)

    vector = partial(cell, weights=found.weights)
    space = _space(notation, found, found.is_orthonormal or rounded)
    pieces = Paragraph()
    for k, function in enumerate(statement.functions):
        name, rows = notation.functions[k], list(found.rows(k, notation.vectors, vector, lambda x: cell([x])))
        default = r"\text{subgradient}" if function.kind.has_values else rf"\text{{image in }} {name}(\cdot)"
        answers = notation.answers(k, r"\cdot") or [default]
        head = ["", r"\text{point}", *answers, *[rf"{name}(\cdot)"] * found.has_values[k]]
        if sum(max(map(width, column)) + 12 for column in zip(head, *rows)) > MOST_WIDTH:
            return None
        pieces += [Table(head, rows)] if rows else []
    others = [f"{notation.vectors[k]} = {vector(found.vectors[k])}" for k in found.other_vectors if k in statement.free]
    others += [f"{notation.scalars[k]} = {cell([witness.scalars[k]])}" for k in found.other_scalars]
    pieces += ["Besides,", Display([row.replace(r"= \approx", r"\approx") for row in others])] if others else []
    pieces += [] if rounded else _named_members(notation, found)
    # Beside a rate, an instance shows only that this potential can do no better: it earns no constants of its own.
    if sum(map(width, notation.number.pending)) > (0 if statement.recurrence else MOST_CONSTANTS):
        return None
    return space, pieces + notation.number.definitions("The constants are")


def counterexample_table(theorem: Theorem) -> str:
    """The counterexample, or else the witness, as plain text. A number that is too long is rounded, and marked."""
    content = theorem.content
    (title, found), names = simplest(theorem), PlainText(content, Spelling(content) if content.program else None)
    statement, witness, t = found.statement, found.witness, growing_name(theorem.content)

    def number(x: Number) -> str:
        if is_parametric(x):
            text = sympy_text(x)
            return escaped(re.sub(r"\bt\b", t, text) if witness.growing else in_parameters(theorem, text))
        if not is_too_long(x) and len(text := sympy_text(x)) <= MOST_CHARACTERS // min(len(found.weights), 2):
            return text
        return _rounded(_length(x))

    # Where the axes' lengths would be rounded anyway, plain coordinates are easier to read.
    rounded = not found.is_parametric and any(number(weight).startswith("~") for weight in found.weights)

    def coordinate(x: Number, weight: Number) -> str:
        return _rounded(_length(x, weight)) if rounded and not is_zero(x) else number(x)

    def vector(values: Sequence[Number]) -> str:
        entries = [*map(coordinate, values[:_TEXT_AXES], found.weights), *["..."] * (len(values) > _TEXT_AXES)]
        return f"({', '.join(entries)})" if entries[1:] else entries[0]

    where = "".join(escaped(f", {name} = {value}") for name, value in (point(theorem) or {}).items())
    lines = [f"{title} in {counted(len(found.weights), 'dimension')}{where}"]
    lines[0] += f", for every large enough {t}:" if witness.growing else ":"
    for k, function in enumerate(statement.functions):
        answers = ["gradient" if function.kind.has_values else "image"] * (function.kind.sample_size() - 1)
        head = [names.functions[k], "point", *answers, *["value"] * found.has_values[k]]
        lines += _aligned([head, *found.rows(k, names.vectors, vector, number)]) if function.samples else []
    lines += [f"  {names.vectors[k]} = {vector(found.vectors[k])}" for k in found.other_vectors]
    lines += [f"  {names.scalars[k]} = {number(witness.scalars[k])}" for k in found.other_scalars]
    for k, member in () if rounded else found.members.items():
        rows = ", ".join(map(vector, member.matrix))
        parts = f"the slope {rows}" if len(member.matrix) == 1 else f"the matrix with rows {rows}"
        parts += f" and the offset {vector(member.offset)}" if not all(map(is_zero, member.offset)) else ""
        whose = "with" if member.constant is None else "whose gradient has"
        lines.append(f"{names.functions[k]} is {member.noun(found.weights)}, {whose} {parts}.")
    if not (found.is_orthonormal or rounded):
        lines.append(f"The axes are orthogonal, and their squared lengths are {vector(found.weights)}.")
    lines.append(_outcome(theorem, witness, names, number))
    if any("~" in line or "..." in line for line in lines):
        lines.append("A number after ~ is rounded. The certificate holds all the exact values.")
    return "\n".join(lines)


def _length(x: Number, weight: Number = ONE) -> Decimal:
    """A coordinate on an axis of this weight, as a decimal on an axis of length 1."""
    if is_zero(x):
        return Decimal(0)
    with localcontext(NEAREST):
        return to_decimal(x, 2 * _DIGITS, up=False) * abs(to_decimal(weight, 2 * _DIGITS, up=False)).sqrt()


def _rounded(x: Decimal) -> str:
    return "~" + decimal_text(x, _DIGITS)


def _outcome(theorem: Theorem, witness: Witness, names: PlainText, number: Callable[[Number], str]) -> str:
    statement, claim = theorem.content.statement, theorem.content.claim
    metric, value = names.form(statement.metrics[0]), Instance(statement, witness).value(statement.metrics[0])
    if statement.recurrence:
        metric = f"{names.V} <= 1 and {names.next_V}"
    elif named := named_metrics(theorem.content).get(0):
        metric = Spelling(theorem.content)(named)
    elif names.number.constants() or len(metric) > 2 * MOST_CHARACTERS:
        metric = "the metric"
    reached = (
        f"every metric is at least {number(witness.bound)}" if statement.metrics[1:] else f"{metric} = {number(value)}"
    )
    above = f", which is above the claim {number(claim)}" if claim is not None and theorem.verdict == "false" else ""
    return f"Here {reached}{above}."


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ("  " + "   ".join(cell.ljust(size) for cell, size in zip(row, widths)).rstrip() for row in rows)
