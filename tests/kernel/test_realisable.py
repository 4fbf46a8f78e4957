"""A witness of the inequalities is a lower bound only if a real function and a real run have its values."""

import pytest
from forge import certificate, checked, form, inner, member, square, step, witness

ZERO = {"zero": {}}


def is_real(document):
    theorem = checked(document | {"claim": "-1"})
    real = theorem.lower is not None
    assert (theorem.relaxation_lower is None, theorem.verdict) == (real, "false" if real else "undecided")
    assert ("in some dimension" in str(theorem), "no real instance" in str(theorem)) == (real, not real)
    return real


def one_function(kind, rows, names=None, steps=(), given=(), others=(), **parameters):
    """`rows` are (x, g[, value]). The first has the gradient zero, by definition, if its g is None."""
    vectors, values, samples = {}, {}, []
    for k, (x, g, *value) in enumerate(rows):
        vectors |= {f"x{k}": x} | ({} if g is None else {f"g{k}": g})
        name = names[k] if names else f"f{k}"
        values |= dict(zip([name], value))
        samples.append(f"x{k} {'zero' if g is None else f'g{k}'} {name if value else ''}")
    functions = [member(kind, samples, **parameters), *others]
    evidence = witness(0, vectors, **values)
    return certificate(" ".join(vectors), ZERO, " ".join(values), functions, steps, given, witness=evidence)


@pytest.mark.parametrize(
    ("kind", "row", "parameters"),
    [
        ("SmoothQuadraticLojasiewiczFunctionCheap", (0, None, 0), {"mu": 1, "L": 2, "alpha": None}),
        ("SmoothQuadraticLojasiewiczFunctionExpensive", (0, None, 0), {"mu": 1, "L": 2}),
        ("LipschitzStronglyMonotoneOperatorCheap", (1, 1), {"mu": 1, "L": 2}),
        ("LipschitzStronglyMonotoneOperatorExpensive", (1, 1), {"mu": 1, "L": 2}),
        ("CocoerciveStronglyMonotoneOperatorCheap", (1, 1), {"mu": 1, "beta": 1}),
        ("CocoerciveStronglyMonotoneOperatorExpensive", (1, 1), {"mu": 1, "beta": 1}),
        ("UserDefined", (1, 1, 1), {}),
        ("LinearOperator", (0, 1), {"L": "inf"}),
        ("SymmetricLinearOperator", (0, 1), {"mu": 0, "L": "inf"}),
        ("SmoothStronglyConvexQuadraticFunction", (0, None, 0), {"mu": 0, "L": "inf"}),
    ],
)
def test_inequalities_that_are_only_necessary_give_no_lower_bound(kind, row, parameters):
    assert not is_real(one_function(kind, [row], **parameters))


@pytest.mark.parametrize("kind", ["BlockSmoothConvexFunctionCheap", "BlockSmoothConvexFunctionExpensive"])
def test_block_smoothness_gives_no_lower_bound(kind):
    functions = [member("BlockPartition", [], "P", d=2), member(kind, [], partition="P", L=["1", "2"])]
    assert not is_real(certificate(functions=functions, witness=witness(0, {})))


def line_search(kind, end, **parameters):
    """From (1, 1) along its gradient (1, 0), to a point where the gradient is zero."""
    rows = [([1, 1], [1, 0], "1/2"), (end, [0, 0], 0)]
    return one_function(
        kind, rows, steps=[step("line search", (1, "f", 1), start={"x0": "1"}, directions=[{"g0": "1"}])], **parameters
    )


def test_a_line_search_stays_in_the_span_and_needs_convexity():
    assert is_real(line_search("SmoothConvexFunction", [0, 1], L=1))
    assert not is_real(line_search("SmoothConvexFunction", [0, 0], L=1))
    assert not is_real(line_search("SmoothFunction", [0, 1], L=1))


@pytest.mark.parametrize(
    ("kind", "parameters", "weight", "pull", "real"),
    [
        ("SmoothFunction", {"L": 2}, 1, 2, True),
        ("SmoothFunction", {"L": 2}, 1, "2 - 1e-30", False),
        ("SmoothFunction", {"L": "inf"}, 1, 2, False),
        ("SmoothConvexFunction", {"L": 2}, -1, 2, True),
        ("SmoothConvexFunction", {"L": 2}, -1, 1, False),
        ("ConvexFunction", {}, -1, 2, False),
        ("LipschitzOperator", {"L": 2}, 1, 1, True),
    ],
)
def test_a_proximal_step_needs_a_convex_subproblem(kind, parameters, weight, pull, real):
    proximal = step("argmin", (weight, "f", 0), start={"x0": "1"}, directions=[], pull=str(pull))
    row = (1, None) if "Operator" in kind else (1, None, 0)
    assert is_real(one_function(kind, [row], steps=[proximal], **parameters)) == real


def test_a_quadratic_is_convex_enough_by_its_lowest_eigenvalue():
    proximal = step("argmin", (1, "f", 0), start={"x0": "1"}, directions=[], pull="1")
    kind = "SmoothStronglyConvexQuadraticFunction"
    assert [is_real(one_function(kind, [(1, None, 0)], steps=[proximal], mu=mu, L=1)) for mu in (-1, -2)] == [
        True,
        False,
    ]


def test_each_minimiser_of_a_function_of_quadratic_growth_meets_the_inequalities():
    assert is_real(one_function("ConvexQGFunction", [(0, None, 0), (2, 2, 2)], L=1))
    assert not is_real(one_function("ConvexQGFunction", [(0, None, 0), (2, 0, 0), (3, 2, 1)], L=1))


def test_a_kink_at_the_minimum_value_is_no_quadratic_growth():
    """f(1) = f(0) makes 1 a minimiser, where such a function has no subgradient but 0."""
    assert not is_real(one_function("ConvexQGFunction", [(0, None, 0), (1, 1, 0)], L=1))
    assert is_real(one_function("ConvexQGFunction", [(0, None, 0), (1, 1, 0)], L="inf"))


def test_restricted_secant_inequalities_say_nothing_about_values():
    rows, parameters = [(0, None, 0), (1, 1, 0)], {"mu": 1, "L": 2}
    assert is_real(one_function("RsiEbFunction", rows, **parameters))
    assert not is_real(one_function("RsiEbFunction", rows, given=[form(f0=1, f1=-1)], **parameters))
    assert not is_real(one_function("RsiEbFunction", rows, names=["v", "v"], **parameters))
    sharing = member("ConvexFunction", ["x0 zero f0", "x0 zero f1"], "h")
    assert not is_real(one_function("RsiEbFunction", rows, others=[sharing], **parameters))
    assert not is_real(one_function("RsiEbFunction", rows, mu=1, L=1))


@pytest.mark.parametrize(
    ("kind", "rows", "parameters"),
    [("ConvexFunction", [(0, 1, 0), (0, -1, 0)], {}), ("MonotoneOperator", [(0, 1), (0, -1)], {})],
)
def test_a_single_valued_oracle_gives_equal_answers_at_equal_points(kind, rows, parameters):
    assert is_real(one_function(kind, rows, **parameters))
    assert not is_real(one_function(kind, rows, single_valued=True, **parameters))
    assert is_real(one_function(kind, rows[:1] * 2, single_valued=True, **parameters))


def test_a_differentiable_function_has_one_value_at_each_point():
    assert not is_real(one_function("SmoothFunction", [(0, 1, 0), (0, 1, 1)], L="inf"))
    assert is_real(one_function("SmoothFunction", [(0, 1, 0), (1, 5, 1)], L="inf"))


def test_a_displacement_vector_is_attained():
    assert is_real(one_function("NonexpansiveOperator", [(1, None)], v="x0"))
    assert not is_real(one_function("NonexpansiveOperator", [(1, -1)], v="x0"))


def test_inner_products_use_the_axes_weights():
    evidence = witness(-1, {"x": [1, 1], "y": [1, -1]}, ["2", "3"])
    assert (
        checked(certificate("x y", given=[{"zero": form(square("x"), inner("x", "y", 5))}], witness=evidence)).lower
        == -1
    )
