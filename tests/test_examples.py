"""PEPit's own examples, run from the installed package, and the inputs on which PEPit is wrong."""

import json
from pathlib import Path

import pytest
import sympy

import certify

DATA = Path(__file__).parent / "data"
EXAMPLES = json.loads((DATA / "pepit_examples.json").read_text(encoding="utf-8"))
HARD = json.loads((DATA / "hard_cases.json").read_text(encoding="utf-8"))


def name_of(entry):
    return entry["target"].removeprefix("PEPit.examples.").split(":")[0]


# Their classes' inequalities are only necessary, and no quadratic attains the bound.
RELAXATIONS = {
    "nonconvex_optimization.gradient_descent_quadratic_lojasiewicz_naive",
    "nonconvex_optimization.gradient_descent_quadratic_lojasiewicz_intermediate",
}
# Their optima lie in fields of high degree, which the default effort does not reach.
HIGH_DEGREE = {
    "unconstrained_convex_minimization.optimized_gradient",
    "low_dimensional_worst_cases_scenarios.optimized_gradient",
    "unconstrained_convex_minimization.optimized_gradient_for_gradient",
    "unconstrained_convex_minimization.gradient_descent_lc",
    "unconstrained_convex_minimization.gradient_descent_silver_stepsize_strongly_convex",
}


def proved(entry, tmp_path, **options):
    result = certify.prove(entry["target"], parameters=entry["args"], verbose=-1, **options)
    result.certificate.save(tmp_path / "certificate.json")
    assert certify.check(tmp_path / "certificate.json").status == result.status
    return result


def reference(entry):
    return entry["closed_form"] if entry["relation"] == "tight" else entry["clarabel"]


@pytest.mark.parametrize("entry", [e for e in EXAMPLES if e["clarabel_accurate"]][::4], ids=name_of)
def test_upper_bound_agrees_with_the_reference(entry, tmp_path):
    upper = float(proved(entry, tmp_path, upper_only=True).upper)
    assert upper == pytest.approx(reference(entry), rel=1e-6, abs=1e-6 * (reference(entry) == 0))


@pytest.mark.slow
@pytest.mark.parametrize("entry", EXAMPLES, ids=name_of)
def test_example_is_enclosed(entry, tmp_path):
    result = proved(entry, tmp_path)
    lower = result.lower if result.relaxation_lower is None else result.relaxation_lower
    assert 0 <= sympy.N(result.upper - lower, 30, chop=1e-200) <= 1e-9 * abs(float(result.upper))
    if entry["relation"] == "tight" or entry["clarabel_accurate"]:
        assert float(result.upper) == pytest.approx(reference(entry), rel=1e-6)
    if entry["true_value"]:
        assert result.upper == sympy.Rational(entry["true_value"])
    if entry["relation"] == "tight" and name_of(entry) not in HIGH_DEGREE:
        assert result.status == ("bounded" if name_of(entry) in RELAXATIONS else "tight")


@pytest.mark.parametrize(
    "entry", [pytest.param(e, marks=[pytest.mark.slow] * (int(e["args"].get("n", 0)) > 10)) for e in HARD], ids=name_of
)
def test_hard_case_gets_its_true_value(entry, tmp_path):
    result = proved(entry, tmp_path)
    if entry["true_value"] == "unbounded":
        assert result.status == "unbounded"
    else:
        assert 0 <= sympy.N(result.upper / sympy.sympify(entry["true_value"]) - 1, 30, chop=1e-25) < 1e-9


@pytest.mark.parametrize(
    "module, parameters",
    [
        ("composite_convex_minimization.improved_interior_algorithm", {"L": 1, "mu": 1, "c": 1, "lam": 1, "n": 3}),
        ("fixed_point_problems.inconsistent_halpern_iteration", {"n": 6}),
    ],
)
def test_a_supremum_that_is_hard_to_attain_is_enclosed(module, parameters):
    result = certify.prove(f"PEPit.examples.{module}:wc_{module.split('.')[1]}", parameters=parameters, verbose=-1)
    assert 0 <= sympy.N(1 - result.lower / result.upper, 30, chop=1e-200) < 1e-9


def test_the_rate_in_the_docstring_of_triple_momentum_is_false():
    target = "PEPit.examples.unconstrained_convex_minimization.triple_momentum:wc_triple_momentum"
    result = certify.prove(target, claim="(1 - sqrt(mu/L))^(2*(n + 1)) * L * (L/mu) / 2", mu="0.1", L=1, n=4)
    assert result.verdict == "false"
