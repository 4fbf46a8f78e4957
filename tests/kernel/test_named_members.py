"""A named member makes a witness real only if it is in its class, and gives every sample of its function."""

import json
import random
from fractions import Fraction as F

import numpy as np
import pytest
from forge import certificate, checked, form, member, square, step, witness

from certify.kernel.classes import CLASSES
from certify.kernel.errors import InputError, Rejected
from certify.proof.writer import write

ZERO = {"zero": {}}
TURN = [[0, -1], [1, 0]]


def affine(matrix, offset=None, constant=None):
    parts = {"matrix": [[*map(str, row)] for row in matrix], "offset": [*map(str, offset or [0] * len(matrix))]}
    return parts | ({"kind": "affine"} if constant is None else {"kind": "quadratic", "constant": str(constant)})


def naming(document, **members):
    return document | {"version": 2, "witness": document["witness"] | {"members": members}}


def is_real(document):
    try:
        return checked(document).lower is not None
    except Rejected:
        return False


def belongs(kind, matrix, weights=None, offset=None, **parameters):
    """With one sample, at the origin."""
    has_values, size = CLASSES[kind].has_values, len(matrix)
    samples = [] if offset else ["zero zero v" if has_values else "zero zero"]
    evidence = witness(0, {}, [*map(str, weights or [1] * size)], v=0)
    document = certificate("", ZERO, "v", [member(kind, samples, **parameters)], witness=evidence)
    return is_real(naming(document, f=affine(matrix, offset, 0 if has_values else None)))


def spectrum(A):
    return np.linalg.eigvalsh((A + A.T) / 2)


def within(A, low, high):
    return np.allclose(A, A.T) and low - 1e-9 <= spectrum(A)[0] and spectrum(A)[-1] <= high + 1e-9


def monotone(A, mu=0):
    return spectrum(A)[0] >= mu - 1e-9


def short(A, L):
    return np.linalg.norm(A, 2) <= L + 1e-9


def lojasiewicz(A):
    return within(A, 0, 2) and all(abs(x) < 1e-9 or x >= 1 - 1e-9 for x in spectrum(A))


def cocoercive(A, beta):
    return short(2 * beta * A - np.eye(2), 1)


# On orthonormal axes, by eigenvalues and norms.
DEFINITIONS = {
    "ConvexFunction": ({}, lambda A: within(A, 0, np.inf)),
    "StronglyConvexFunction": ({"mu": -1}, lambda A: within(A, -1, np.inf)),
    "SmoothConvexFunction": ({"L": 2}, lambda A: within(A, 0, 2)),
    "SmoothStronglyConvexFunction": ({"mu": 1, "L": 2}, lambda A: within(A, 1, 2)),
    "SmoothFunction": ({"L": 1}, lambda A: within(A, -1, 1)),
    "SmoothStronglyConvexQuadraticFunction": ({"mu": 1, "L": "inf"}, lambda A: within(A, 1, np.inf)),
    "ConvexQGFunction": ({"L": 2}, lambda A: within(A, 0, 2)),
    "RsiEbFunction": ({"mu": 1, "L": 2}, lambda A: within(A, 1, 2)),
    "SmoothQuadraticLojasiewiczFunctionCheap": ({"mu": 1, "L": 2, "alpha": None}, lojasiewicz),
    "SmoothQuadraticLojasiewiczFunctionExpensive": ({"mu": 1, "L": 2}, lojasiewicz),
    "MonotoneOperator": ({}, monotone),
    "StronglyMonotoneOperator": ({"mu": 1}, lambda A: monotone(A, 1)),
    "CocoerciveOperator": ({"beta": "1/2"}, lambda A: cocoercive(A, 0.5)),
    "NegativelyComonotoneOperator": ({"rho": 1}, lambda A: np.linalg.norm(2 * A + np.eye(2), -2) >= 1 - 1e-9),
    "LipschitzOperator": ({"L": 2}, lambda A: short(A, 2)),
    "NonexpansiveOperator": ({"v": None}, lambda A: short(A, 1)),
    "LinearOperator": ({"L": 2}, lambda A: short(A, 2)),
    "SkewSymmetricLinearOperator": ({"L": 1}, lambda A: np.allclose(A, -A.T) and short(A, 1)),
    "SymmetricLinearOperator": ({"mu": -2, "L": 1}, lambda A: within(A, -2, 1)),
}
for grade in ("Cheap", "Expensive"):
    DEFINITIONS |= {
        f"LipschitzStronglyMonotoneOperator{grade}": ({"mu": 1, "L": 2}, lambda A: monotone(A, 1) and short(A, 2)),
        f"CocoerciveStronglyMonotoneOperator{grade}": (
            {"mu": "1/2", "beta": "1/2"},
            lambda A: monotone(A, 0.5) and cocoercive(A, 0.5),
        ),
    }
WITHOUT_MEMBERS = {
    "UserDefined": {},
    "ConvexLipschitzFunction": {"M": 1},
    "SmoothConvexLipschitzFunction": {"L": 1, "M": 1},
    "ConvexSupportFunction": {"M": 1},
    "ConvexIndicatorFunction": {"D": 1, "R": "inf", "center": None},
    "NonexpansiveOperator": {"v": "zero"},
}


def test_every_class_is_tried():
    others = {"BlockPartition", "BlockSmoothConvexFunctionCheap", "BlockSmoothConvexFunctionExpensive", "Transpose"}
    assert {*DEFINITIONS, *WITHOUT_MEMBERS, *others} == set(CLASSES)


@pytest.mark.parametrize("kind", DEFINITIONS)
def test_membership_is_the_definition_of_the_class(kind):
    (parameters, defined), chance, answers = DEFINITIONS[kind], random.Random(0), set()
    for _ in range(150):
        a, d = (F(chance.choice([-3, -1, 0, 0, 0, 1, 2, 2, 3, 4, 5]), 2) for _ in range(2))
        b, root = F(chance.choice([0, 1, 2, 3]), 2), chance.choice([1, 1, 3])
        c = b * chance.choice([1, 1, -1, 0, root**2])  # the last is symmetric only if the weights are forgotten
        A = np.array([[a, b], [c, d]], dtype=float)
        answers.add(answer := belongs(kind, [[a, b * root], [c / root, d]], [1, root**2], **parameters))
        assert answer == defined(A), (A, root)
    assert answers == {True, False}


@pytest.mark.parametrize("kind", WITHOUT_MEMBERS)
def test_other_classes_have_no_named_members(kind):
    assert not any(belongs(kind, [[slope]], **WITHOUT_MEMBERS[kind]) for slope in (0, 1))


def test_a_linear_operator_has_no_offset():
    assert belongs("LipschitzOperator", [[0]], offset=[1], L=1)
    assert not belongs("LinearOperator", [[0]], offset=[1], L=1)
    assert not belongs("SkewSymmetricLinearOperator", [[0]], offset=[1], L=1)
    assert not belongs("SymmetricLinearOperator", [[0]], offset=[1], mu=0, L=1)


def test_a_lojasiewicz_function_has_a_minimiser():
    assert not belongs("SmoothQuadraticLojasiewiczFunctionExpensive", [[0]], offset=[1], mu=1, L=1)


def test_an_axis_of_weight_zero_hides_nothing():
    assert belongs("LipschitzOperator", [[1, 0], [0, 1]], [1, 2], L=1)
    assert not belongs("LipschitzOperator", [[1, 0], [0, 1]], [1, 0], L=1)


def turning(g=(0, 1), matrix=TURN, **more):
    """A forward step on a monotone operator moves away from its zero."""
    operator = member("LipschitzStronglyMonotoneOperatorExpensive", ["zero zero", "x g", "x g"], "A", mu=0, L=1)
    evidence, given = witness(2, {"x": [1, 0], "g": g}), [form(square("x", -1), constant=1)]
    document = certificate("x g", ZERO, "", [operator], (), given, form(square({"x": 1, "g": -1})), witness=evidence)
    return naming(document, A=affine(matrix, **more)) | {"claim": "1"}


def test_a_rotation_refutes_a_claim():
    theorem = checked(turning())
    assert (theorem.lower, theorem.relaxation_lower, theorem.verdict) == (2, None, "false")
    assert "A is a rotation" in str(theorem) and "members" in theorem.layers
    assert json.loads(write(theorem.content))["witness"] == turning()["witness"]


@pytest.mark.parametrize(
    "forged",
    [
        turning(g=(0, -1)),
        turning(g=(0, 2), matrix=[[0, -2], [2, 0]]),
        turning(offset=[0, 1], matrix=[[0, 0], [0, 0]]),
        turning(constant=0),
        turning(matrix=[[0, -1], [1]]),
        turning(matrix=[[0, -1]], offset=[0, 0]),
        turning(offset=[0]),
        naming(turning(), A={"kind": "partition", "blocks": [[0, 1]]}),
    ],
)
def test_a_forged_member_is_rejected(forged):
    with pytest.raises(Rejected, match="member"):
        checked(forged)


@pytest.mark.parametrize(
    "malformed",
    [
        turning() | {"version": 1},
        naming(turning(), B=affine(TURN)),
        naming(turning(), A=affine(TURN) | {"kind": "rotation"}),
        naming(turning(), A=affine(TURN) | {"constant": "0"}),
    ],
)
def test_a_malformed_member_is_refused(malformed):
    with pytest.raises(InputError):
        checked(malformed)


def test_a_member_excuses_no_hypothesis_and_no_other_function():
    outside = turning()
    outside["witness"]["weights"] = ["2", "2"]
    assert not is_real(outside)
    for other in (member("LipschitzOperator", ["zero zero", "x g"], "B", L="1/2"), member("UserDefined", [], "B")):
        document = turning()
        document["statement"]["functions"].append(other)
        assert not is_real(document)


def test_a_relaxation_is_checked_and_refutes_nothing():
    document = turning(g=(0, 0), matrix=[[0, 0], [0, 0]])
    document["statement"]["functions"][0]["class"] = "LipschitzStronglyMonotoneOperatorCheap"
    document["witness"]["bound"], document["relaxation"] = "1", witness(2, {"x": [1, 0], "g": [0, 1]})
    theorem = checked(document)
    assert (theorem.lower, theorem.relaxation_lower, theorem.verdict) == (1, 2, "undecided")
    assert checked(json.loads(write(theorem.content))).relaxation_lower == 2
    assert not is_real(document | {"relaxation": witness(2, {"x": [1, 0], "g": [0, 2]})})
    assert not is_real(document | {"relaxation": witness(3, {"x": [1, 0], "g": [0, 1]})})


def parabola(value=7, slope=1, steps=(), **rest):
    """On an axis of weight 2, with the minimiser -1 and the minimum 3, sampled at 1."""
    f = member("SmoothQuadraticLojasiewiczFunctionExpensive", ["s zero fs", "x g fx"], mu=1, L=5)
    evidence = witness(0, {"s": -1, "x": 1, "g": 2 * slope}, ["2"], fs=3, fx=value)
    document = certificate("s x g", ZERO, "fs fx", [f], steps, witness=evidence)
    return naming(document, f=affine([[slope]], [slope], **({"constant": 3 + slope} | rest)))


def test_a_quadratic_gives_the_values():
    assert is_real(parabola())
    assert not any(map(is_real, [parabola(value=5), parabola(constant=3), parabola(constant=None)]))


@pytest.mark.parametrize(("weight", "pull", "real"), [(1, 0, True), (-1, 1, True), (-1, "1 - 1e-30", False)])
def test_a_step_is_a_minimisation_by_the_members_own_curvature(weight, pull, real):
    proximal = step("argmin", (weight, "f", 0), start={"s": "1"}, directions=[], pull=str(pull))
    assert is_real(parabola(steps=[proximal])) == real


@pytest.mark.parametrize(("weight", "direction", "real"), [(1, "g", True), (-1, "g", False), (1, "zero", False)])
def test_a_line_search_on_a_member_is_convex_and_in_the_span(weight, direction, real):
    search = step("line search", (weight, "f", 0), start={"x": "1"}, directions=[{direction: "1"}])
    assert is_real(parabola(steps=[search])) == real


def test_a_transpose_is_named_with_its_operator_and_is_its_adjoint():
    functions = [member("LinearOperator", [], "K", L="inf"), member("Transpose", [], "T", of="K")]
    document, K = certificate(functions=functions, witness=witness(0, {}, ["1", "4"])), affine([[0, 4], [0, 0]])
    assert is_real(naming(document, K=K, T=affine([[0, 0], [1, 0]])))
    assert not is_real(naming(document, K=K, T=affine([[0, 0], [4, 0]])))
    assert not is_real(naming(document, K=K, T=affine([[0, 0], [1, 0]], [1, 0])))
    assert not is_real(naming(document, K=K)) and not is_real(naming(document, T=K))


@pytest.mark.parametrize("kind", ["BlockSmoothConvexFunctionCheap", "BlockSmoothConvexFunctionExpensive"])
def test_block_smoothness_is_measured_on_the_named_blocks(kind):
    functions = [member("BlockPartition", ["g u v"], "P", d=2), member(kind, [], partition="P", L=["1", "4"])]
    evidence = witness(0, {"u": [1, 0], "v": [0, 1]})
    document = certificate("u v", {"g": {"u": 1, "v": 1}}, functions=functions, witness=evidence)

    def is_member(matrix, blocks=([0], [1])):
        return is_real(naming(document, P={"kind": "partition", "blocks": blocks}, f=affine(matrix, constant=0)))

    assert is_member([[1, 2], [2, 4]])
    assert not any(map(is_member, [[[4, 0], [0, 1]], [[1, 3], [3, 4]], [[1, 0], [0, 5]], [[1, 1], [0, 4]]]))
    for blocks in ([[1], [0]], [[0], []], [[0], [0, 1]], [[0], [1], []], [[0], [-1]]):
        assert not is_member([[1, 0], [0, 1]], blocks)
    assert not is_real(naming(document, f=affine([[1, 0], [0, 1]], constant=0)))
