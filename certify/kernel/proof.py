"""Upper bounds: an expression is nonpositive because its negative is a sum of constraints and squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from . import layers, limits
from .errors import Rejected, require
from .forms import Expanded, Form, Terms, Vec, combine, vector, weighted_sum
from .numbers import ONE, Number, is_nonnegative, is_zero
from .statement import Rule, Statement


@dataclass(frozen=True)
class Multiplier:
    """The weight of one constraint: a symmetric matrix of the constraint's size."""

    rule: Rule
    at: tuple[int, ...]
    weight: Sequence[Sequence[Number]]


@dataclass(frozen=True)
class Proof:
    """-goal = constraints with their multipliers + weighted squares + a rest + a nonnegative constant.

    Without `null` there is no rest. With it, the rest is a quadratic form in the free vectors that vanishes along each
    direction "key + its combination of the other free vectors" and is positive definite on those others.
    """

    multipliers: Sequence[Multiplier]
    squares: Sequence[tuple[Number, Vec]] = field(default_factory=list)
    null: Mapping[int, Terms] | None = None


@dataclass(frozen=True)
class Lemma:
    """Each key, a free vector, equals its combination of the others, as the squared differences add up to <= 0."""

    vanishing: Mapping[int, Terms]
    proof: Proof

    def goal(self) -> Form:
        return weighted_sum((ONE, (vector(index) - Vec(terms)).squared()) for index, terms in self.vanishing.items())

    def applied(self, statement: Statement) -> Statement:
        """The statement with these vectors no longer free. Its constraints stay those of the original."""
        _require_echelon(statement, self.vanishing)
        reduced = replace(statement, definitions={**self.vanishing, **statement.definitions})
        vars(reduced)["families"] = statement.families
        return reduced


def check_proof(statement: Statement, goal: Form, proof: Proof) -> None:
    """Returns only if goal <= 0 wherever the statement's constraints hold."""
    for multiplier in proof.multipliers:
        _check_multiplier(statement, multiplier)
    require(
        all(is_nonnegative(weight) for weight, _ in proof.squares), "a square's weight is not known to be nonnegative"
    )
    rest = remainder(statement, goal, proof)
    require(all(map(is_zero, rest.scalars.values())), "the function values do not cancel")
    require(is_nonnegative(rest.constant), "the constants do not add up to the bound")
    null = {index: {} for index in statement.free} if proof.null is None else proof.null
    _require_echelon(statement, null)
    require(
        all(is_zero(x) for row in along(statement, rest, null).values() for x in row.values()),
        "the inner products do not cancel",
    )
    if axes := [index for index in statement.free if index not in null]:
        layers.note("matrices")
        from .linalg import is_definite_on

        require(is_definite_on(statement, rest.gram, axes), "the rest is not positive definite")


def _check_multiplier(statement: Statement, multiplier: Multiplier) -> None:
    family, weight, cited = statement.families.get(multiplier.rule), multiplier.weight, str(multiplier.rule)
    if family is None or len(multiplier.at) != len(family.over):
        raise Rejected(f"the proof cites {cited[:300]!a}, which is not a constraint of the statement")
    require(all(k in over for k, over in zip(multiplier.at, family.over)), "the proof cites a missing sample")
    require(all(len(row) == len(weight) for row in weight), "a multiplier is not square")
    if len(weight) == 1:
        signed = family.equality or is_nonnegative(weight[0][0])
    else:
        layers.note("matrices")
        from .linalg import is_semidefinite, is_symmetric

        require(is_symmetric(weight), "a multiplier is not symmetric")
        signed = is_semidefinite(weight)
    require(signed, f"a multiplier of {cited!a} is not known to be nonnegative")


def remainder(statement: Statement, goal: Form, proof: Proof) -> Expanded:
    """-goal, less the weighted constraints and squares."""
    rest = Expanded([(-ONE, goal), *((-weight, u.squared()) for weight, u in proof.squares)])
    for multiplier in proof.multipliers:
        matrix = statement.families[multiplier.rule].matrix(multiplier.at)
        require(len(matrix) == len(multiplier.weight), "a multiplier does not have its constraint's size")
        for weights, forms in zip(multiplier.weight, matrix):
            for weight, form in zip(weights, forms):
                rest.add(-weight, form)
        if len(matrix) > 1:
            auxiliary = [rest.scalars.pop(key) for key in list(rest.scalars) if key < 0]
            require(all(map(is_zero, auxiliary)), "a constraint's auxiliary variables do not cancel")
    return rest


def along(statement: Statement, rest: Expanded, null: Mapping[int, Terms]) -> dict[int, Terms]:
    """The matrix of `rest` in the free vectors, times the directions of `null`."""
    directions: dict[int, Terms] = {index: {index: ONE} for index in null}
    for index, others in null.items():
        for other, value in others.items():
            directions.setdefault(other, {})[index] = value
    values = statement.forward(directions)
    rows, entries = {}, 0
    for index, row in rest.gram.items():
        rows[index] = combine(row, values)
        limits.hold(entries := entries + len(rows[index]))
    return statement.backward(rows)


def _require_echelon(statement: Statement, rows: Mapping[int, Terms]) -> None:
    free = set(statement.free)
    others = {index for row in rows.values() for index in row}
    require(
        rows.keys() <= free and others <= free - rows.keys(), "directions are not in echelon form on the free vectors"
    )
