"""Members for the solver's own witness, where an operator is sampled at two points, as in a contraction factor.

Let the answers differ by a u + r where the points differ by u, with r orthogonal to u. The matrix
a I + (r u' - u r') / |u|^2 does the same. It is a multiple of a rotation on the plane of u and r, and a I elsewhere, so
it is as monotone, as cocoercive and as short on every vector as it is on u.
"""

from dataclasses import replace

from ...kernel.classes import Function
from ...kernel.forms import Vec, combine
from ...kernel.members import Affine, Member
from ...kernel.numbers import ZERO, Number, inverse, is_zero
from ...kernel.statement import Statement
from ...kernel.witness import Instance, Witness
from ...proof.primal import realisable
from .. import policy
from .shapes import is_interpolable


def with_fitted_operators(statement: Statement, witness: Witness) -> Witness | None:
    """The same witness, if such members make it real."""
    lacking = {k: function for k, function in enumerate(statement.functions) if not is_interpolable(function.kind)}
    operators = {k: f for k, f in lacking.items() if not f.kind.has_values and 0 < len(f.samples) <= 2}
    axes = [k for k, weight in enumerate(witness.weights) if not is_zero(weight)]
    if not operators or witness.growing or len(axes) > policy.SMALL:
        return None
    vectors = {index: [u[k] for k in axes] for index, u in witness.vectors.items()}
    witness = replace(witness, weights=[witness.weights[k] for k in axes], vectors=vectors)
    instance = Instance(statement, witness)
    members: dict[int, Member] = {k: _fitted(function, instance) for k, function in operators.items()}
    witness = replace(witness, members=members)
    return witness if realisable(statement, witness) else None


def _fitted(function: Function, instance: Instance) -> Affine:
    weights, first, last = instance.witness.weights, function.samples[0], function.samples[-1]
    axes = range(len(weights))

    def listed(v: Vec) -> list[Number]:
        terms = combine(v.terms, instance.coordinates)
        return [terms.get(axis, ZERO) for axis in axes]

    move, change = last.x - first.x, last.g - first.g
    scale = ZERO if instance.vanishes(move) else inverse(instance.inner(move, move))
    a = getattr(function.kind, "mu", ZERO) if is_zero(scale) else instance.inner(move, change) * scale
    u, r = listed(move), listed(change - a * move)
    matrix = [[a if i == j else (r[i] * u[j] - u[i] * r[j]) * weights[j] * scale for j in axes] for i in axes]
    (image,) = Affine(matrix, [ZERO for _ in axes]).answers(listed(first.x))
    return Affine(matrix, [g - entry for g, entry in zip(listed(first.g), image)])
