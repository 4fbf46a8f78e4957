"""Lower bounds: exact vectors and values that satisfy every constraint."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import TYPE_CHECKING, Any

from flint import arb_mat

from . import layers, limits
from .certificate import Content
from .classes import Function
from .errors import InputError, Rejected, Undecided, require
from .forms import Form, Matrix, Terms, Vec, combine
from .linalg import ball_coordinates, ball_rows, charge_product, is_semidefinite, squares_of, stacked
from .numbers import Number, ball, is_nonnegative, is_parametric, is_positive, is_zero, total
from .precision import cached, working_precision
from .roles import is_convex, is_inclusion
from .schema import Vocabulary, citation, listed, optional, record, whole
from .statement import Key, Rule, Statement
from .steps import Step

if TYPE_CHECKING:
    from .members import Member, Members

_BITS = 512  # for the balls that settle most signs


@dataclass(frozen=True)
class Witness:
    """Coordinates of the free vectors on orthogonal axes whose squared lengths are `weights`, and the scalars' values.

    Every metric is at least `bound`. With `growing`, the bound is t, and all holds for each large enough t.
    `members` says what some of the functions are, by their indices.
    """

    bound: Number
    weights: Sequence[Number]
    vectors: Mapping[int, Sequence[Number]]
    scalars: Sequence[Number]
    auxiliary: Mapping[Key, Sequence[Number]] = field(default_factory=dict)
    growing: bool = False
    members: Mapping[int, Member] = field(default_factory=dict)


def read_witness(value: Any, words: Vocabulary) -> Witness:
    def bound(entry: Any) -> Number:
        if entry != "inf":
            return words.number(entry)
        if any(map(is_parametric, words.constants.values())):
            raise InputError("a growing witness cannot be given over a range")
        layers.note("formulas", "algebraic numbers", "ranges")
        from .parser import bind
        from .ranges import Eventually

        bind(words.constants, "t", Eventually().t)
        return words.constants["t"]

    def member(entry: Any) -> Member:
        layers.note("members")
        from .members import read_member

        return read_member(entry, words)

    auxiliary = record(
        lambda rule, at, values: ((rule, at), values), rule=citation, at=listed(whole), values=words.numbers
    )
    return record(
        lambda **parts: Witness(**parts, growing=value["bound"] == "inf"),
        bound=bound,
        weights=words.numbers,
        vectors=words.vectors.to(words.numbers),
        scalars=lambda entry: list(words.scalars.to(words.number)(entry).values()),
        auxiliary=optional(lambda entries: dict(listed(auxiliary)(entries))),
        members=optional(words.since(2, words.functions.to(member))),
    )(value)


class Instance:
    """A statement's vectors and scalars with a witness's values."""

    def __init__(self, statement: Statement, witness: Witness) -> None:
        self.statement, self.witness = statement, witness
        complete = witness.vectors.keys() == set(statement.free) and len(witness.scalars) == len(statement.scalars)
        require(complete, "the witness does not give each free vector and each scalar")
        require(all(len(u) == len(witness.weights) for u in witness.vectors.values()), "coordinates are missing")
        require(all(map(is_nonnegative, witness.weights)), "an axis has a weight that is not known to be nonnegative")
        self._free = {index: dict(enumerate(u)) for index, u in witness.vectors.items()}

    @cached
    def coordinates(self) -> dict[int, Terms]:
        return self.statement.forward(self._free)

    @cached
    def members(self) -> Members | None:
        """The named members, once they are known to be in their classes and to give their functions' samples."""
        if not self.witness.members:
            return None
        from .members import Members

        members = Members(self.statement, self.witness.members, self.witness.weights)
        members.check()
        members.check_samples(self.coordinates, self.witness.scalars)
        return members

    @cached
    def unnamed(self) -> list[Function]:
        """The functions that are known only by their classes' rules."""
        named = self.members.named if self.members else {}
        return [function for k, function in enumerate(self.statement.functions) if k not in named]

    @cached
    def _balls(self) -> arb_mat | None:
        """Enclosures of all inner products, which settle most signs at a small cost."""
        statement, witness, size = self.statement, self.witness, len(self.witness.weights)
        numbers = [*witness.weights, *witness.scalars, *(x for u in witness.vectors.values() for x in u)]
        if any(map(is_parametric, [*numbers, *(c for row in statement.definitions.values() for c in row.values())])):
            return None
        if max(size, len(statement.vectors)) ** 2 > limits.ENTRIES:
            return None
        axes = {k: k for k in range(size)}
        with working_precision(_BITS + 2 * min(len(statement.free), 1000)):
            lines = ball_coordinates(statement, self._free, axes)
        with working_precision(_BITS):
            charge_product(len(lines), 2 * size + 50, len(lines) + size)
            points = stacked([lines[index] for index in range(len(lines))], size)
            metric = ball_rows([{k: weight} for k, weight in enumerate(witness.weights)], axes)
            return points * metric * points.transpose()

    def inner(self, u: Vec, v: Vec) -> Number:
        left = combine(u.terms, self.coordinates)
        right = left if u is v else combine(v.terms, self.coordinates)
        return total(self.witness.weights[axis] * left[axis] * right[axis] for axis in left.keys() & right.keys())

    def value(self, form: Form, auxiliary: Sequence[Number] = ()) -> Number:
        require(all(-key <= len(auxiliary) for key in form.scalars), "the witness lacks an auxiliary value")
        scalars = (c * (self.witness.scalars[k] if k >= 0 else auxiliary[-1 - k]) for k, c in form.scalars.items())
        return total(chain([form.constant], scalars, (c * self.inner(u, v) for c, u, v in form.products)))

    def _clear_sign(self, form: Form) -> int:
        """The sign where the balls show it, and otherwise 0."""
        if (gram := self._balls) is None:
            return 0
        scalars = self.witness.scalars
        try:
            with working_precision(_BITS):
                value = ball(form.constant) + sum(ball(c) * ball(scalars[k]) for k, c in form.scalars.items())
                for c, u, v in form.products:
                    limits.spend(20 + 6 * len(u.terms) * len(v.terms))
                    right = [(j, ball(b)) for j, b in v.terms.items()]
                    rows = [ball(a) * sum([b * gram[i, j] for j, b in right]) for i, a in u.terms.items()]
                    value += ball(c) * sum(rows)
        except Undecided:  # the form has a parameter
            return 0
        return int(value > 0) - int(value < 0)

    def is_nonnegative(self, form: Form) -> bool:
        return sign > 0 if (sign := self._clear_sign(form)) else is_nonnegative(self.value(form))

    def is_positive(self, form: Form) -> bool:
        return sign > 0 if (sign := self._clear_sign(form)) else is_positive(self.value(form))

    def vanishes(self, u: Vec) -> bool:
        return is_zero(self.inner(u, u))

    def satisfies(self, rule: Rule, at: tuple[int, ...]) -> bool:
        family = self.statement.families[rule]
        matrix: Matrix = family.matrix(at)
        if len(matrix) > 1:
            auxiliary = self.witness.auxiliary.get((rule, at), ())
            return is_semidefinite([[self.value(form, auxiliary) for form in row] for row in matrix])
        return is_zero(self.value(matrix[0][0])) if family.equality else self.is_nonnegative(matrix[0][0])

    def violations(self) -> Iterator[Key]:
        unnamed = {function.name for function in self.unnamed}
        for rule, family in self.statement.families.items():
            if rule.source != "class" or rule.owner in unnamed:
                yield from ((rule, at) for at in family.choices() if not self.satisfies(rule, at))

    def is_single_valued(self, function: Function) -> bool:
        limits.spend(100 * len(function.samples) ** 2)
        return all(
            self.is_positive((a.x - b.x).squared())
            or (self.vanishes(a.g - b.g) and (a.value is None or is_zero(self.value(a.f - b.f))))
            for a, b in combinations(function.samples, 2)
        )

    def spans(self, directions: Sequence[Vec], u: Vec) -> bool:
        vectors = [*directions, u]
        limits.hold(len(vectors) ** 2)
        squares = squares_of([[self.inner(a, b) for b in vectors] for a in vectors])
        return squares is not None and all(pivot < len(directions) for pivot, _, _ in squares)

    def scalars_outside(self, function: Function) -> set[int | None]:
        """The scalars that the statement uses other than as this function's values."""
        statement = self.statement
        forms = [*statement.metrics, *(form for h in statement.hypotheses for row in h.matrix for form in row)]
        values = {a.value for other in statement.functions if other is not function for a in other.samples}
        return values | {key for form in forms for key in form.scalars}

    def can_take(self, step: Step) -> bool:
        """Whether a run of the method can take this step, whose condition holds here."""
        statement = self.statement
        if step.kind == "stationary" or (step.kind == "argmin" and is_inclusion(step, statement)):
            return True
        convex = is_convex(step, statement) or bool(self.members and self.members.is_convex(step))
        return convex and (step.kind == "argmin" or self.spans(step.directions, step.move(statement)))

    def is_realisable(self) -> bool:
        """Whether members of the classes and a run of the method have these values, in some dimension."""
        return all(map(self.can_take, self.statement.steps)) and all(
            function.kind.realises(function, self) and (not function.single_valued or self.is_single_valued(function))
            for function in self.unnamed
        )


def check_witness(statement: Statement, witness: Witness) -> bool:
    """Returns only if the witness is feasible and reaches its bound; says whether it is realisable."""
    instance = Instance(statement, witness)
    for rule, at in instance.violations():
        raise Rejected(f"the witness breaks {str(rule)!a}" + (f" at samples {list(at)}" if at else ""))
    reached = all(instance.is_nonnegative(metric - Form(constant=witness.bound)) for metric in statement.metrics)
    require(reached, "the witness does not reach its bound")
    return instance.is_realisable()


def check_instances(content: Content) -> bool:
    """Returns only if the counterexample and the witnesses hold; says whether there is a realisable witness."""
    if relaxed := content.relaxation:
        require(content.witness is not None and not relaxed.growing, "a relaxation is finite, and beside a witness")
        check_witness(content.statement, relaxed)
    if example := content.counterexample:
        refutes = content.claim is not None and not example.growing and is_positive(example.bound - content.claim)
        real = refutes and check_witness(content.statement, example)
        require(real, "the counterexample is not real, or not above the claim")
    return content.witness is not None and check_witness(content.statement, content.witness)
