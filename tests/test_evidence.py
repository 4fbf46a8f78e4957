"""A result's multipliers, squares and witness add up in SymPy."""

import pickle

import pytest
import sympy
from test_export import READABLE
from test_export_proofs import certificate

import certify


def residual(identity):
    def term(key, weight):
        product = weight * identity.inequalities[key]
        return product.trace() if product.is_Matrix else product

    right = sum(term(*item) for item in identity.multipliers.items()) + sum(w * u**2 for w, u in identity.squares)
    return sympy.simplify(sympy.expand((identity.left - right - identity.constant).subs(identity.definitions)))


@pytest.mark.parametrize(
    "case", ["descent", "momentum", "composite", "metrics", "range", "infeasible", "lemma", "matrix", "quadratic"]
)
def test_the_parts_add_up_to_the_identity(case):
    result = READABLE[case]()
    assert result.multipliers and residual(result.proof) == 0
    assert (result.floor_proof is not None) == (case == "momentum")
    assert all(weight.is_positive for weight, _ in result.squares if weight.is_number)


def test_the_multipliers_and_squares_prove_gradient_descent_with_the_textbook_inequality():
    result = certify.prove("gradient-descent", L=1, gamma=1, n=2, upper_only=True)  # whose squares are left implicit
    assert result.theorem.content.upper.proof.null is not None
    names = ("x_star", "x_0", "x_1", "x_2")
    x, g, f = ({name: sympy.Symbol(form.format(name)) for name in names} for form in ("{}", "f'({})", "f({})"))
    total = sum(weight * u**2 for weight, u in result.squares) + result.proof.constant
    for (rule, *points), weight in result.multipliers.items():
        assert weight > 0
        if rule == "hypothesis 0":
            total += weight * (1 - (x["x_0"] - x["x_star"]) ** 2)
        else:
            a, b = points
            total += weight * (f[a] - f[b] - g[b] * (x[a] - x[b]) - (g[a] - g[b]) ** 2 / 2)
    steps = [(x["x_2"], x["x_1"] - g["x_1"]), (x["x_1"], x["x_0"] - g["x_0"]), (g["x_star"], 0)]
    assert sympy.expand((result.upper - f["x_2"] + f["x_star"] - total).subs(steps)) == 0


def test_over_a_range_the_weights_are_in_the_users_symbols():
    L = sympy.Symbol("L", positive=True)
    result = certify.prove("gradient-descent", L=L, gamma=1 / L, n=1)
    assert result.multipliers["hypothesis 0",] == L / 6 == result.upper
    witness = result.witness
    assert sympy.simplify(witness["f(x_1)"] - witness["f(x_star)"]) == L / 6


def test_a_short_proof_is_of_the_claim():
    result = certify.Result("extragradient", {}, certificate("loose"), "structured")
    assert result.upper < result.short_proof.bound <= sympy.Rational(4, 3) and residual(result.short_proof) == 0


def test_the_witness_is_on_orthonormal_axes_and_attains_the_bound():
    result = certify.prove("halpern", n=3)
    witness = result.witness
    (name,) = (name for name in witness.vectors if name.endswith("(x_3)"))
    assert sympy.simplify((witness["x_3"] - witness[name]).norm() ** 2) == result.lower == witness.bound
    assert sympy.simplify((witness["x_0"] - witness["x_star"]).norm()) == 1 and result.counterexample is None


def test_a_counterexample_exceeds_the_claim():
    example = READABLE["refuted"]().counterexample
    assert example["f(x_2)"] - example["f(x_star)"] >= example.bound > sympy.Rational(5, 86)
    assert example["x_1"] == example["x_0"] - sympy.Rational(19, 10) * example["f'(x_0)"]


def test_a_result_pickles_after_its_evidence_was_read():
    result = READABLE["descent"]()
    multipliers, witness = result.multipliers, result.witness
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.multipliers, copy.witness) == (multipliers, witness)


def test_there_is_no_evidence_that_the_certificate_does_not_hold():
    assert certify.prove("gradient-descent", L=1, gamma=1, n=1, upper_only=True).witness is None
    empty = certify.Result("nothing", {}, None, "none")
    assert (empty.multipliers, empty.squares, empty.witness, empty.counterexample) == (None,) * 4
