"""Each class's inequalities hold on real members, fail on others, and are those of docs/classes.md."""

import json
from fractions import Fraction as F

import members as m
import numpy as np
import pytest
import second
from flint import fmpq
from forge import certificate, checked, member, witness
from hypothesis import given, settings
from hypothesis import strategies as st

from certify.kernel.classes import CLASSES, Kind
from certify.kernel.errors import InputError, Rejected
from certify.kernel.forms import Expanded
from certify.kernel.ranges import Facts
from certify.kernel.reader import read
from certify.kernel.witness import Instance

TURN = m.rotation(F(1))
BLOCKS = [np.array([1, 0]), np.array([0, 1])]


def family(kind, L, share):
    """(parameters, members), at the scale L. `share` sets the second parameter, from 0 to its largest value."""
    mu, inside = share * L, max(share, F(1, 9)) * L
    orthogonal = m.rotations.map(lambda R: m.linear(L * R)) | m.symmetric(-L, L).map(m.linear)
    monotone = m.affine_in(m.monotone_nonexpansive, 0, L) | m.support(L).map(lambda f: lambda x: f(x)[:1])
    lojasiewicz = m.curved(inside, L) | m.directions.map(lambda u: m.quadratic(L * np.outer(u, u)))
    kind = kind.removesuffix("Cheap").removesuffix("Expensive")
    return {
        "ConvexFunction": ({}, m.lipschitz_convex(L) | m.curved(0, L)),
        "StronglyConvexFunction": ({"mu": mu}, m.lipschitz_convex(L).map(lambda f: m.plus_square(f, mu))),
        "SmoothConvexFunction": ({"L": L}, m.curved(0, L)),
        "SmoothStronglyConvexFunction": ({"mu": 2 * mu - L, "L": L}, m.curved(2 * mu - L, L)),
        "SmoothFunction": ({"L": L}, m.curved(-L, L)),
        "SmoothConvexLipschitzFunction": ({"L": L, "M": mu}, st.just(m.huber(0, L, share))),
        "ConvexLipschitzFunction": ({"M": L}, m.lipschitz_convex(L)),
        "ConvexSupportFunction": ({"M": L}, m.support(L)),
        "ConvexQGFunction": ({"L": L}, m.curved(L / 3, L) | st.just(squared_maximum(L))),
        "RsiEbFunction": ({"mu": mu, "L": L}, m.curved(mu, L)),
        "SmoothStronglyConvexQuadraticFunction": ({"mu": mu, "L": L}, m.symmetric(mu, L).map(m.quadratic)),
        "SmoothQuadraticLojasiewiczFunction": ({"mu": inside, "L": L}, lojasiewicz),
        "BlockSmoothConvexFunction": ({"L": [str(L), str(9 * L)], "partition": "P"}, block_smooth(L)),
        "MonotoneOperator": ({}, monotone),
        "StronglyMonotoneOperator": ({"mu": mu}, monotone.map(lambda T: lambda x: (T(x)[0] + mu * x,))),
        "CocoerciveOperator": ({"beta": 1 / L}, m.affine_in(m.firmly_nonexpansive, 0, L)),
        "NegativelyComonotoneOperator": ({"rho": 1 / L}, monotone | st.just(m.linear(-L * m.EYE))),
        "LipschitzOperator": ({"L": L}, m.affine_in(m.nonexpansive, 0, L)),
        "NonexpansiveOperator": ({"v": "zero"}, m.affine_in(m.nonexpansive, 0, 1)),
        "LipschitzStronglyMonotoneOperator": ({"mu": mu, "L": L}, m.affine_in(m.monotone_nonexpansive, mu, L - mu)),
        "CocoerciveStronglyMonotoneOperator": (
            {"mu": mu, "beta": 1 / L},
            m.affine_in(m.nonexpansive, (L + mu) / 2, (L - mu) / 2),
        ),
        "LinearOperator": ({"L": L}, orthogonal),
        "SkewSymmetricLinearOperator": ({"L": L}, m.shares.map(lambda s: m.linear(s * L * TURN))),
        "SymmetricLinearOperator": ({"mu": -mu, "L": L}, m.symmetric(-mu, L).map(m.linear)),
    }[kind]


def squared_maximum(L):
    """L/2 |x|_inf^2, which is not smooth."""

    def oracle(x):
        block = BLOCKS[int(abs(x[1]) > abs(x[0]))]
        return L * block * x, L * (block @ x) ** 2 / 2

    return oracle


def block_smooth(L):
    def stretched(f):
        return lambda x: (np.array([1, 3]) * f(np.array([1, 3]) * x)[0], f(np.array([1, 3]) * x)[1])

    return st.one_of(
        m.shares.map(lambda s: m.quadratic(L * np.array([[1, 3 * s], [3 * s, 9]]))),
        st.sampled_from([1, -1]).map(lambda s: stretched(lambda x: ridge(L, np.array([1, s]), x))),
    )


def ridge(L, u, x):
    return L * max(u @ x, 0) * u, L * max(u @ x, 0) ** 2 / 2


def sampled(kind, parameters, answers):
    """A certificate whose witness is these samples (point, gradient[, value]). A zero gradient is declared so."""
    vectors, values, samples, splits = {}, {}, [], []
    for k, (x, g, *value) in enumerate(answers):
        vectors |= {f"x{k}": list(x)} | ({f"g{k}": list(g)} if k else {})
        values |= {f"f{k}": v for v in value}
        samples.append(f"x{k} {f'g{k}' if k or g.any() else 'zero'} {f'f{k}' if value else ''}")
    if answers[0][1].any():
        vectors["g0"] = list(answers[0][1])
    defined, functions = {"zero": {}}, []
    if kind.startswith("BlockSmooth"):
        for k, (sample, answer) in enumerate(zip(samples, answers)):
            vectors[f"a{k}"], g = list(BLOCKS[0] * answer[1]), sample.split()[1]
            defined[f"b{k}"] = {g: 1, f"a{k}": -1}
            splits.append(f"{g} a{k} b{k}")
        functions.append(member("BlockPartition", splits, "P", d=2))
    if kind == "SmoothQuadraticLojasiewiczFunctionCheap":
        parameters = {"alpha": parameters["mu"] / (2 * parameters["L"] + parameters["mu"])} | parameters
    functions.append(member(kind, samples, **parameters))
    return certificate(" ".join(vectors), defined, " ".join(values), functions, witness=witness(0, vectors, **values))


def with_auxiliary_values(document):
    """The document, with values from a numerical solver for each matrix that needs them, and the least eigenvalue."""
    import clarabel
    from scipy.sparse import csc_matrix

    content, found, margin = read(json.dumps(document), Facts()), [], np.inf
    instance, options = Instance(content.statement, content.witness), clarabel.DefaultSettings()
    options.verbose = False
    for name, constraints in content.statement.families.items():
        for at in constraints.choices():
            matrix = constraints.matrix(at)
            if not (count := -min([0, *(key for row in matrix for form in row for key in form.scalars)])):
                continue
            size = len(matrix)
            cells = [(matrix[i][j], 1 if i == j else 2**0.5, i == j) for j in range(size) for i in range(j + 1)]
            fixed = np.array([float(instance.value(form, [fmpq(0)] * count)) * w for form, w, _ in cells])
            slopes = [
                [-float(f.scalars.get(-1 - k, 0)) * w for k in range(count)] + [diagonal] for f, w, diagonal in cells
            ]
            scale, cost = max(abs(fixed)) or 1, np.array([0.0] * count + [-1.0])
            problem = (cost, csc_matrix(slopes), fixed / scale, [clarabel.PSDTriangleConeT(size)], options)
            *values, least = clarabel.DefaultSolver(csc_matrix((count + 1,) * 2), *problem).solve().x
            found.append({"rule": str(name), "at": list(at), "values": [str(F(v * scale)) for v in values]})
            margin = min(margin, least)
    return document | {"witness": document["witness"] | {"auxiliary": found}}, margin


PUBLIC = sorted(CLASSES.keys() - {"UserDefined", "Transpose", "BlockPartition"})
EXPENSIVE = [kind for kind in PUBLIC if kind.endswith("Expensive")]
PLAIN = [kind for kind in PUBLIC if kind not in (*EXPENSIVE, "ConvexIndicatorFunction")]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def test_there_are_29_classes():
    assert len(PUBLIC) == 29


@pytest.mark.parametrize("kind", PLAIN)
@examples(20)
@given(st.data(), m.scales, m.shares, st.lists(m.polar, min_size=3, max_size=3))
def test_members_satisfy_the_inequalities(kind, data, L, share, points):
    parameters, members = family(kind, L, share)
    oracle = data.draw(members)
    assert checked(sampled(kind, parameters, [(x, *oracle(x)) for x in [m.ORIGIN, *points]])).reached == 0


@examples(30)
@given(m.scales, m.scales, st.booleans(), st.lists(m.polar, min_size=4, max_size=4))
def test_balls_and_boxes_satisfy_the_indicators_inequalities(size, push, is_ball, points):
    project = m.on_ball(F(1)) if is_ball else m.on_box
    answers = [(size * project(x), push * (x - project(x)), 0) for x in points]
    radius = size if is_ball else size * F(1415, 1000)
    parameters = {"D": 2 * size if is_ball else radius * F(3, 2), "R": radius, "center": "zero"}
    assert checked(sampled("ConvexIndicatorFunction", parameters, answers)).lower == 0


@examples(20)
@given(m.scales, m.rotations, m.symmetric(F(0), F(1)), st.lists(m.points, min_size=4, max_size=4))
def test_a_matrix_and_its_transpose_satisfy_the_inequalities(L, R, S, points):
    def document(A, B):
        images = [A @ points[0], A @ points[1], B @ points[2], B @ points[3]]
        vectors = {f"{letter}{k}": list(u) for letter, us in (("x", points), ("y", images)) for k, u in enumerate(us)}
        maps = [member("LinearOperator", ["x0 y0", "x1 y1"], "A", L=L), member("Transpose", ["x2 y2", "x3 y3"], of="A")]
        return certificate(" ".join(vectors), functions=maps, witness=witness(0, vectors))

    assert checked(document(L * R @ S, L * S @ R.T)).lower == 0
    if points[0] @ R.T @ points[2]:
        with pytest.raises(Rejected, match="adjoint"):
            checked(document(L * R, -L * R.T))


@pytest.mark.parametrize("kind", EXPENSIVE)
@examples(12)
@given(st.data(), m.scales, m.shares, st.lists(m.polar, min_size=2, max_size=2))
def test_members_satisfy_the_matrix_inequalities_numerically(kind, data, L, share, points):
    """Members on the boundary leave no room to round the auxiliary values. test_derivations.py has exact proofs."""
    parameters, members = family(kind, L, share)
    oracle = data.draw(members)
    document = sampled(kind, parameters, [(x, *oracle(x)) for x in [m.ORIGIN, *points]])
    assert with_auxiliary_values(document)[1] > -1e-6


FAN_POINTS = [m.ORIGIN, np.array([F(0), F(-8)]), np.array([F(-2), F(1)])]


@pytest.mark.parametrize("L", [F(1, 1000), F(1), F(2500)])
@pytest.mark.parametrize("kind", EXPENSIVE)
def test_inner_members_satisfy_the_matrix_inequalities_exactly(kind, L):
    parameters, oracle = {
        "Lips": ({"mu": 0, "L": L}, lambda x: (L * m.fan(x),)),
        "Coco": ({"mu": L / 2, "beta": 1 / L}, lambda x: (L * (x + m.fan(x)) / 2,)),
        "Smoo": ({"mu": L / 5, "L": L}, m.kinked(np.array([1, 0]), L / 4, L * F(9, 10))),
        "Bloc": ({"L": [str(2 * L), str(3 * L)], "partition": "P"}, m.quadratic(L * np.array([[1, 1], [1, 2]]))),
    }[kind[:4]]
    points = [m.ORIGIN, *FAN_POINTS[1:]]
    document, _ = with_auxiliary_values(sampled(kind, parameters, [(x, *oracle(x)) for x in points]))
    assert checked(document).relaxation_lower == 0
    assert second.summary(document)[3] == 0
    document["witness"]["auxiliary"].pop()
    with pytest.raises(Rejected, match="lacks an auxiliary value"):
        checked(document)


def test_pepits_matrix_excludes_a_monotone_nonexpansive_map():
    for _, J in m.SECTORS:
        assert second.rank((m.EYE - J.T @ J).tolist()) == second.rank((J + J.T).tolist()) == 2
    c, a, b = ((x, m.fan(x)) for x in FAN_POINTS)

    def P(u, v):
        return 2 * (u[1] - v[1]) @ (u[0] - v[0])

    def Q(u, v):
        return (u[0] - v[0]) @ (u[0] - v[0]) - (u[1] - v[1]) @ (u[1] - v[1])

    # PEPit's matrix implies that this is nonnegative for all y, s, t > 0. Members owe that only where s = y t.
    y, s, t = 17, F(1, 3), F(1, 2)
    assert (1 + y) * P(b, c) + (1 + F(1, y)) * P(a, c) - P(a, b) + (s + t) * Q(a, b) + Q(a, c) / s + Q(b, c) / t < 0


def outsiders(kind, L):
    """Oracles just outside the class that `family(kind, L, 1/2)` gives, each with a rule that it breaks."""
    more, less, X = L * F(1001, 1000), L * F(499, 1000), m.EYE
    concave, steep, flat = m.quadratic(-X * L / 1000), m.quadratic(more * X), m.quadratic(less * X)
    big, weak, backward = m.linear(more * X), m.linear(less * X), m.linear(L * TURN - X * L / 1000)
    return {
        "ConvexFunction": [(concave, "interpolation")],
        "StronglyConvexFunction": [(flat, "interpolation")],
        "SmoothConvexFunction": [(concave, "interpolation"), (steep, "interpolation")],
        "SmoothStronglyConvexFunction": [(concave, "interpolation"), (steep, "interpolation")],
        "SmoothFunction": [(steep, "interpolation"), (m.quadratic(-more * X), "interpolation")],
        "SmoothConvexLipschitzFunction": [(m.huber(0, L, F(501, 1000)), "lipschitz"), (steep, "interpolation")],
        "ConvexLipschitzFunction": [(m.norm(more, m.ORIGIN), "lipschitz"), (concave, "interpolation")],
        "ConvexSupportFunction": [
            (m.norm(more, m.ORIGIN), "lipschitz"),
            (m.norm(-L, m.ORIGIN), "support"),
            (flat, "value"),
        ],
        "ConvexQGFunction": [(steep, "quadratic growth"), (concave, "interpolation")],
        "RsiEbFunction": [(steep, "error bound"), (flat, "restricted secant")],
        "SmoothStronglyConvexQuadraticFunction": [
            (steep, "spectrum"),
            (flat, "spectrum"),
            (m.huber(L / 2, L, F(1, 2)), "value"),
            (m.quadratic(L * (X * F(3, 4) + TURN / 1000)), "symmetry"),
        ],
        "SmoothQuadraticLojasiewiczFunction": [(steep, "descent"), (flat, "lojasiewicz")],
        "BlockSmoothConvexFunction": [(steep, "block 1"), (m.quadratic(np.diag([L, 9 * more])), "block 2")],
        "MonotoneOperator": [(backward, "monotonicity")],
        "StronglyMonotoneOperator": [(weak, "monotonicity")],
        "CocoerciveOperator": [(big, "cocoercivity"), (m.linear(TURN * L / 1000), "cocoercivity")],
        "NegativelyComonotoneOperator": [(m.linear(-X * L * F(999, 1000)), "comonotonicity")],
        "LipschitzOperator": [(big, "lipschitz")],
        "NonexpansiveOperator": [(m.linear(TURN * F(1001, 1000)), "lipschitz")],
        "LipschitzStronglyMonotoneOperator": [(big, "lipschitz"), (weak, "monotonicity")],
        "CocoerciveStronglyMonotoneOperator": [(big, "cocoercivity"), (weak, "monotonicity")],
        "LinearOperator": [(big, "norm"), (lambda x: (L * abs(x) / 10,), "norm")],
        "SkewSymmetricLinearOperator": [
            (m.linear(more * TURN), "norm"),
            (weak, "orthogonality"),
            (lambda x: (L * x[0] * (TURN @ x) / 100,), "antisymmetry"),
        ],
        "SymmetricLinearOperator": [(big, "spectrum"), (m.linear(X * (less - L)), "spectrum"), (backward, "symmetry")],
    }[kind.removesuffix("Cheap").removesuffix("Expensive")]


PROBES = [np.array(x) * F(1) for x in [(0, 0), (1, 0), (0, 2), (-3, 4)]]


@pytest.mark.parametrize("L", [F(1, 10**6), F(2500)])
@pytest.mark.parametrize("kind", PLAIN + EXPENSIVE)
def test_non_members_are_rejected(kind, L):
    for oracle, rule in outsiders(kind, L):
        with pytest.raises(Rejected, match=f"breaks '{rule} of f'"):
            checked(sampled(kind, family(kind, L, F(1, 2))[0], [(x, *oracle(x)) for x in PROBES]))


@pytest.mark.parametrize(
    ("x", "g", "value", "rule"),
    [(1, 0, 1, "value"), (1, -1, 0, "normal cone"), (4, 0, 0, "diameter"), (3, 0, 0, "radius")],
)
def test_what_is_no_indicator_is_rejected(x, g, value, rule):
    answers = [(m.ORIGIN, m.ORIGIN, 0), (x * BLOCKS[0], g * BLOCKS[0], value)]
    with pytest.raises(Rejected, match=f"breaks '{rule} of f'"):
        checked(sampled("ConvexIndicatorFunction", {"D": 3, "R": 2, "center": "zero"}, answers))


def expanded(form, statement):
    """A form of the kernel, as the second checker would hold it."""
    total, basis, result = Expanded([(fmpq(1), form)]), statement.basis(), second.Sum()

    def vector(terms):
        return second.Sum({statement.vectors[k]: second.Q(F(str(c))) for k, c in terms.items()})

    for i, row in total.gram.items():
        result += sum(F(str(c)) * (vector(basis[i]) @ vector(basis[j])) for j, c in row.items())
    for k, c in total.scalars.items():
        result += F(str(c)) * second.unit(statement.scalars[k] if k >= 0 else ("auxiliary", -1 - k))
    return result + F(str(total.constant))


def variations(kind):
    if kind == "ConvexIndicatorFunction":
        return [{"D": 3, "R": 2, "center": "x1"}, {"D": "inf", "R": "inf", "center": None}]
    usual = [family(kind, F(7), share)[0] for share in (F(1, 3), F(1))]
    limits = [parameter.name for parameter in CLASSES[kind].parameters() if parameter.kind is Kind.LIMIT]
    special = {"NonexpansiveOperator": {"v": None}, "SmoothQuadraticLojasiewiczFunctionCheap": {"alpha": None}}
    special["CocoerciveStronglyMonotoneOperatorExpensive"] = {"beta": 0}
    changes = [*({name: "inf"} for name in limits), special.get(kind, {})]
    return usual + [usual[0] | change for change in changes if change]


@pytest.mark.parametrize("kind", PUBLIC)
def test_the_rules_are_those_of_the_manual(kind):
    answers = [(x, x, 0) if CLASSES[kind].has_values else (x, x) for x in PROBES[:3]]
    for parameters in variations(kind):
        document = sampled(kind, parameters, answers)
        statement, manual = read(json.dumps(document), Facts()).statement, second.Problem(document["statement"])
        assert set(map(str, statement.families)) == manual.rules.keys()
        for name, constraints in statement.families.items():
            assert constraints.equality == manual.rules[str(name)][2]
            for at in list(constraints.choices())[-2:]:
                ours = [[expanded(form, statement) for form in row] for row in constraints.matrix(at)]
                assert ours == manual.matrix(str(name), at), (name, parameters)


@pytest.mark.parametrize("kind", [kind for kind in PLAIN if not any(w in kind for w in ("Loja", "RsiEb", "QG"))])
def test_a_class_is_called_continuous_only_if_one_point_has_one_gradient(kind):
    value = (0,) if CLASSES[kind].has_values else ()
    answers = [(m.ORIGIN, m.ORIGIN, *value), (m.ORIGIN, BLOCKS[0] * F(1, 1000), *value)]
    document = sampled(kind, family(kind, F(7), F(1, 2))[0], answers)
    content = read(json.dumps(document), Facts())
    broken = any(Instance(content.statement, content.witness).violations())
    assert broken == content.statement.functions[-1].kind.is_continuous()


def test_a_block_smooth_function_needs_a_partition_of_its_size():
    functions = [
        member("BlockPartition", [], "P", d=2),
        member("BlockSmoothConvexFunctionCheap", [], partition="P", L=["1"]),
    ]
    with pytest.raises(InputError, match="one block for each L"):
        checked(certificate(functions=functions, witness=witness(0, {})))


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("SmoothConvexFunction", {"L": -1}),
        ("SmoothFunction", {"L": -1}),
        ("SmoothStronglyConvexFunction", {"mu": 2, "L": 1}),
        ("SmoothStronglyConvexFunction", {"mu": -2, "L": 1}),
        ("SmoothConvexLipschitzFunction", {"L": 1, "M": -1}),
        ("ConvexLipschitzFunction", {"M": -1}),
        ("ConvexSupportFunction", {"M": -1}),
        ("ConvexIndicatorFunction", {"D": -1, "R": "inf", "center": None}),
        ("ConvexIndicatorFunction", {"D": 1, "R": 1, "center": None}),
        ("ConvexQGFunction", {"L": 0}),
        ("RsiEbFunction", {"mu": -1, "L": 1}),
        ("SmoothStronglyConvexQuadraticFunction", {"mu": 2, "L": 1}),
        ("SmoothQuadraticLojasiewiczFunctionExpensive", {"mu": 0, "L": 1}),
        ("SmoothQuadraticLojasiewiczFunctionCheap", {"mu": 1, "L": 1, "alpha": "2/3 + 1e-30"}),
        ("BlockPartition", {"d": "3/2"}),
        ("BlockPartition", {"d": 0}),
        ("CocoerciveOperator", {"beta": -1}),
        ("LipschitzOperator", {"L": -1}),
        ("LinearOperator", {"L": -1}),
        ("SymmetricLinearOperator", {"mu": 2, "L": 1}),
        ("LipschitzStronglyMonotoneOperatorExpensive", {"mu": 2, "L": 1}),
        ("CocoerciveStronglyMonotoneOperatorExpensive", {"mu": 2, "beta": 1}),
    ],
)
def test_parameters_outside_the_range_are_refused(kind, parameters):
    with pytest.raises(InputError, match=f"{kind} needs"):
        checked(certificate(functions=[member(kind, [], **parameters)], witness=witness(0, {})))
