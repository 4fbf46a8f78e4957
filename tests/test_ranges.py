"""Theorems over ranges of parameters, from the search to the kernel."""

import json
from pathlib import Path

import pytest
import sympy
from sympy import Rational, sqrt

import certify
from certify.functions import SmoothConvexFunction
from certify.kernel.errors import InputError, Rejected
from certify.numbers.convert import to_sympy

mu, L, lam, alpha, gamma, s = sympy.symbols("mu L lam alpha gamma s")
CURVATURE, SHORT, LONG = "0 < mu < L", "0 < gamma <= 2/(L + mu)", "2/(L + mu) <= gamma <= 2/L"
CONTRACTION = "gradient-descent-contraction"
EXAMPLES = "PEPit.examples."


def same(a, b):
    positive = sympy.Dummy(positive=True)
    return sympy.cancel(sympy.sympify(a - b).subs(mu, L * s**2).subs(s, positive)) == 0


def assert_tight(result, bound):
    theorem = certify.check(result.certificate)
    assert (theorem.status, theorem.verdict, theorem.content.range.only_at_point) == ("tight", "tight", False)
    assert same(result.upper, bound)
    assert same(sympy.sympify(result.to_dict()["upper"], {"gamma": gamma}), bound)


@pytest.fixture(scope="module")
def contraction():
    return certify.prove(CONTRACTION, where=[CURVATURE, SHORT], n=1)


def test_robust_momentum_has_the_known_proof_for_all_parameters():
    result = certify.prove("robust-momentum", where=[CURVATURE, "0 <= lam <= 1"])
    rho = lam * (1 - mu / L) + (1 - lam) * (1 - sqrt(mu / L))
    assert_tight(result, rho**2)
    content, rho, low = result.theorem.content, lam * (1 - s**2) + (1 - lam) * (1 - s), L * s**2
    statement, proof = content.statement, content.upper.proof
    assert list(content.range.roots) == [("mu", "L", "s")]
    weights = {m.at: to_sympy(m.weight[0][0]) for m in proof.multipliers}
    assert weights.keys() == {(1, 2), (0, 2)}
    assert same(weights[1, 2], (L - low) * rho**2) and same(weights[0, 2], (L - low) * (1 - rho**2))
    ((weight, vector),) = proof.squares
    assert same(to_sympy(weight), (1 + rho) * (1 - (1 - rho) ** 2 / s**2) / (2 * rho))
    named = {statement.vectors[index]: to_sympy(c) for index, c in vector.terms.items()}
    assert named == {"f'(y_1)": 1, "y_1": -low, "x_star": low}
    assert content.floor is not None


def test_short_gradient_step_contracts_by_the_smallest_curvature(contraction):
    assert_tight(contraction, (1 - gamma * mu) ** 2)


def test_long_gradient_step_contracts_by_the_largest_curvature():
    assert_tight(certify.prove(CONTRACTION, where=[CURVATURE, LONG], n=1), (1 - gamma * L) ** 2)


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("target", ["proximal-point", EXAMPLES + "unconstrained_convex_minimization:wc_proximal_point"])
def test_proximal_point_for_every_step(target, n):
    assert_tight(certify.prove(target, where="gamma > 0", n=n), 1 / (4 * gamma * n))


def potential(L, k):
    problem = certify.PEP()
    f = problem.declare_function(SmoothConvexFunction, L=L)
    xs, x = f.stationary_point(), problem.set_initial_point()
    before, after = (j * (f(y) - f(xs)) + L / 2 * (y - xs) ** 2 for j, y in [(k, x), (k + 1, x - f.gradient(x) / L)])
    problem.set_performance_metric(after - before)
    return problem


def test_potential_does_not_grow_at_any_k():
    assert_tight(certify.prove(potential, claim=0, where=["L > 0", "k >= 0"]), 0)


@pytest.mark.parametrize(
    ("target", "where", "given", "bound"),
    [
        ("tutorials:wc_gradient_descent_contraction", [CURVATURE, SHORT], {"n": 2}, (1 - gamma * mu) ** 4),
        ("potential_functions:wc_gradient_descent_lyapunov_1", ["L > 0", "n >= 0"], {"gamma": "1/L"}, 0),
        ("potential_functions:wc_accelerated_gradient_method", ["L > 0", "lam >= 0"], {"gamma": "1/L"}, 0),
        (
            "unconstrained_convex_minimization:wc_gradient_exact_line_search",
            [CURVATURE],
            {"n": 1},
            (1 - 2 * mu / (L + mu)) ** 2,
        ),
        (
            "composite_convex_minimization:wc_douglas_rachford_splitting_contraction",
            [CURVATURE, "alpha > 0", "alpha^2*mu*L <= 1"],
            {"n": 1, "theta": 1},
            1 / (1 + alpha * mu) ** 2,
        ),
    ],
)
def test_unchanged_pepit_functions(target, where, given, bound):
    assert_tight(certify.prove(EXAMPLES + target, where=where, **given), bound)


def test_worst_case_that_no_named_vector_describes():
    result = certify.prove("gradient-descent", where=["L > 0", "0 < gamma <= 1/L"], n=4)
    assert_tight(result, L / (16 * gamma * L + 2))


def test_closed_range_on_which_weights_vanish():
    assert_tight(certify.prove(CONTRACTION, where=["0 <= mu < L", "0 <= gamma <= 1/L"], n=2), (1 - gamma * mu) ** 4)


@pytest.mark.slow
def test_irrational_constant_beside_a_parameter():
    result = certify.prove("robust-momentum", where="0 <= lam <= 1", mu=0.1, L=1)
    assert result.verdict == "tight"
    assert sympy.expand(result.upper - (lam * Rational(9, 10) + (1 - lam) * (1 - 1 / sqrt(10))) ** 2) == 0


def test_sympy_symbols_bring_their_assumptions():
    step = sympy.Symbol("gamma", positive=True)
    assert certify.prove("proximal-point", gamma=step, n=2).upper == 1 / (8 * step)
    assert certify.prove("proximal-point", where=[step > 0, step < 3], gamma=step, n=2).where == [
        "gamma < 3",
        "0 < gamma",
    ]


def test_claim_above_the_optimum_is_loose():
    result = certify.prove("gradient-descent", "1/(2*gamma*n)", where=["L > 0", "0 < gamma <= 1/L"], n=2)
    assert (result.status, result.verdict) == ("tight", "loose")


@pytest.mark.parametrize(
    ("claim", "n"), [("1", 1), ("(1 - gamma*mu)^2 + (1 - gamma*L)^2", 1), ("(1 - gamma*mu*(2 - gamma*L))^2", 2)]
)
def test_claim_holds_across_two_branches_of_the_optimum(claim, n):
    result = certify.prove(CONTRACTION, claim, where=[CURVATURE, "0 < gamma < 2/L"], n=n)
    assert (result.status, result.verdict) == ("bounded", "holds")


def test_optimum_with_two_branches_is_unknown_with_advice():
    result = certify.prove(CONTRACTION, where=[CURVATURE, "0 < gamma < 2/L"], n=1)
    assert (result.status, result.upper, result.verdict) == ("unknown", None, "undecided")
    assert "split the range" in result.notes[0]


@pytest.mark.parametrize("steps", ["0 < gamma < 2/L", "0 < gamma < (2 + 1e-9)/(L + mu)"])
def test_claim_that_fails_somewhere_is_false_at_exact_values(command, steps):
    ended = command(
        f"prove {CONTRACTION} n=1 --json -o false.json --claim (1-gamma*mu)^2", "--for", CURVATURE, "--for", steps
    )
    assert (ended.code, ended.record["claim"], ended.record["upper"]) == (1, "false", None)
    at = {sympy.Symbol(name): Rational(value) for name, value in ended.record["at"].items()}
    assert 0 < at[mu] < at[L] and at[gamma] > 2 / (at[L] + at[mu])
    assert sympy.sympify(ended.record["lower"]) > ((1 - gamma * mu) ** 2).subs(at)
    checked = command("check false.json --json")
    assert (checked.code, checked.record["claim"], checked.record["at"]) == (0, "false", ended.record["at"])


def forged(result, change):
    document = json.loads(result.certificate.text)
    change(document)
    return certify.Certificate(json.dumps(document))


def widen(document):
    """The identity still holds, but the square's weight is negative on the sliver that this adds."""
    (condition,) = (f["given"] for f in document["range"]["facts"] if f.get("given", [""])[0] == "gamma")
    condition[2] = "(2 + 1e-30)/(L + mu)"
    document["range"]["facts"] = [f for f in document["range"]["facts"] if "gamma" not in str(f.get("sum"))]


def test_weight_that_is_negative_on_a_sliver_is_rejected(contraction):
    with pytest.raises(Rejected, match="not known to be nonnegative"):
        certify.check(forged(contraction, widen))


@pytest.mark.parametrize(
    "evidence", [[], [{"sum": ["(gamma - 1)^2", "-1e-40"]}], [{"sum": ["(gamma - 1)^2", "1e-40"]}]]
)
def test_multiplier_that_is_negative_on_a_sliver_is_rejected(evidence):
    result = certify.prove("proximal-point", where="gamma > 0", n=1)

    def split(constant):
        def change(document):
            multipliers = document["upper"]["proof"]["multipliers"]
            share = f"((gamma - 1)^2 + {constant})/((gamma - 1)^2 + 1)"
            last, weight = multipliers[-1], multipliers[-1]["weight"]
            multipliers[-1:] = [last | {"weight": f"({weight})*{part}"} for part in (share, f"(1 - {share})")]
            document["range"]["facts"] += [{"sum": ["(gamma - 1)^2", "1"]}, *evidence]

        return change

    with pytest.raises(Rejected, match="not known to be nonnegative"):
        certify.check(forged(result, split("-1e-40")))
    if evidence == [{"sum": ["(gamma - 1)^2", "1e-40"]}]:
        assert certify.check(forged(result, split("1e-40"))).status == "tight"


@pytest.mark.parametrize(
    ("divisor", "is_pole"), [("(gamma*L - 1/2)", True), ("(gamma*L - 1/2)^2", True), ("(L - mu)", False)]
)
def test_pole_inside_the_range_is_rejected_even_if_it_cancels(contraction, divisor, is_pole):
    def change(document):
        multiplier = document["upper"]["proof"]["multipliers"][-1]
        multiplier["weight"] = f"({multiplier['weight']})*{divisor}/{divisor}"

    if is_pole:
        with pytest.raises(Rejected, match="divisor"):
            certify.check(forged(contraction, change))
    else:
        assert certify.check(forged(contraction, change)).status == "tight"


def test_range_without_its_point_is_rejected(contraction):
    with pytest.raises(Rejected, match="its own point"):
        certify.check(forged(contraction, lambda d: d["range"]["facts"].append({"given": ["L", "<", "mu"]})))


def test_every_piece_of_evidence_is_needed(contraction):
    facts = json.loads(contraction.certificate.text)["range"]["facts"]
    places = [place for place, fact in enumerate(facts) if "sum" in fact]
    assert places
    for place in places:
        with pytest.raises((Rejected, InputError)):
            certify.check(forged(contraction, lambda d, place=place: d["range"]["facts"].pop(place)))


def with_multipliers(first, second):
    multipliers = {("x_0", "y_0"): first, "interpolation of f at y_0, x_0": second}
    return certify.prove(CONTRACTION, where=[CURVATURE, SHORT], multipliers=multipliers, n=1)


def test_supplied_multipliers_are_checked():
    weight = 2 * gamma * (1 - gamma * mu)
    result = with_multipliers(weight, "2*gamma*(1 - gamma*mu)")
    assert_tight(result, (1 - gamma * mu) ** 2)
    cited = [m for m in result.theorem.content.upper.proof.multipliers if m.at]
    assert [same(to_sympy(m.weight[0][0]), weight) for m in cited] == [True, True]
    ((_, square),) = result.theorem.content.upper.proof.squares
    assert len(square.terms) == 4


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [("gamma", "2*gamma", "do not cancel"), ("gamma", "gamma", "sum of squares"), ("gamma - 1", "1", "nonnegative")],
)
def test_wrong_multipliers_are_not_mended(first, second, reason):
    result = with_multipliers(first, second)
    assert (result.status, result.verdict, result.certificate) == ("unknown", "undecided", None)
    assert reason in result.notes[0]


def test_multipliers_on_the_command_line(command):
    line = "prove proximal-point n=1 --for gamma>0 --json --multiplier"
    assert command(line, "x_*, x_1=1").record["claim"] == "tight"
    ended = command(line, "x_7, x_1=1")
    assert ended.code == 2 and "interpolation of f at x_star, x_1" in ended.err


@pytest.mark.parametrize(
    "text", ["0 < gamma ≤ ∞", "oo > gamma > 0", "2 >= gamma > 0", "gamma > 0, gamma < pi and gamma^2 > 2"]
)
def test_conditions_as_people_write_them(text):
    assert_tight(certify.prove("proximal-point", where=text, n=1), 1 / (4 * gamma))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 < gamma < 1", "range is empty"),
        ("gamma^2 < -1", "range is empty"),
        ("1 <= gamma <= 1", "amount to an equation"),
        ("gamma == 1", "is an equation"),
        ("gamma != 1", "a range takes"),
        ("gamma", "not a condition"),
        ("0 < gamma <", "not a condition"),
        ("0 < gamma +", "ends too early"),
        ("0 < gama", "no parameter 'gama'"),
        ("1/gamma < 2", "divides by"),
        ("gamma < 1", "needs gamma > 0.*at gamma = "),
        ("gamma >= 0", "gamma is never zero"),
    ],
)
def test_bad_range_is_named(text, message):
    with pytest.raises(InputError, match=message):
        certify.prove("proximal-point", where=text, n=1)


def test_branch_on_a_symbol_is_decided_on_the_whole_range_or_refused():
    def branching(L, k):
        return potential(L, k if k > 1 else 1)

    assert certify.prove(branching, 0, where=["L > 0", "k > 2"]).verdict == "tight"
    with pytest.raises(InputError, match="whole range"):
        certify.prove(branching, 0, where=["L > 0", "k > 0"])


def test_a_results_multipliers_can_be_supplied_again():
    target = f"{Path(__file__).parent / 'data' / 'theorems.py'}:nesterov_potential"
    asked = {"where": ["k >= 0"], "c": 1, "claim": 0, "upper_only": True}
    multipliers = certify.prove(target, **asked).multipliers
    assert any("x_star" in key for key in multipliers)
    assert certify.prove(target, multipliers=multipliers, **asked).verdict == "holds"
    assert (
        certify.prove(target, multipliers={key: 2 * x for key, x in multipliers.items()}, **asked).status == "unknown"
    )
