"""The stages of the search: their trace, their reasons, and the route through a named solver."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import certify
from certify import PEP, functions, operators
from certify.kernel.numbers import ZERO, inverse
from certify.numbers.by_sympy import SymPyField
from certify.numbers.convert import enclosure, exact, rational
from certify.sdp import interior
from certify.search import policy
from certify.search.point import bounds
from certify.search.ranges import upper
from certify.search.trace import Stage

ROOT = Path(__file__).parents[1]
EXAMPLES = json.loads((ROOT / "tests/data/pepit_examples.json").read_text(encoding="utf-8"))
DESCENT = {"L": 1, "gamma": 1, "n": 2}


def one_step(condition=lambda distance: distance <= 1, metric=lambda value, least: value - least):
    problem = PEP()
    f = problem.declare_function(functions.SmoothConvexFunction, L=1)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition(condition((x - xs) ** 2))
    problem.set_performance_metric(metric(f(x - f.gradient(x)), f(xs)))
    return problem


@pytest.fixture
def own_steps(monkeypatch):
    """Grows by one for each step of the built-in solver."""
    steps, step = [], interior._step
    monkeypatch.setattr(interior, "_step", lambda *arguments: steps.append(1) or step(*arguments))
    return steps


def test_the_trace_names_each_stage_and_what_it_found(command):
    lines = command("prove gradient-descent L=1 gamma=1 n=2 -v").err.splitlines()
    assert {line.partition(": ")[0] for line in lines} <= {stage.value for stage in Stage}
    assert any(line.startswith("exact upper bound: 0.1, ") for line in lines)
    assert "digits: the bounds are as good as the options ask" in lines


def test_the_manual_describes_every_stage():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    assert [stage for stage in Stage if f"| {stage.value} |" not in page] == []


@pytest.mark.parametrize("fault", [lambda *_: 1 / 0, lambda *_: inverse(ZERO)], ids=["python", "kernel"])
@pytest.mark.parametrize(
    "module, name, words",
    [
        (bounds, "exact_upper", ["gamma=1"]),
        (bounds, "exact_witness", ["gamma=1"]),
        (upper, "squares", ["--for", "0 < gamma <= 1"]),
    ],
)
def test_a_bug_in_a_stage_surfaces(command, monkeypatch, module, name, words, fault):
    monkeypatch.setattr(module, name, fault)
    ended = command("prove gradient-descent L=1 n=1", *words)
    assert (ended.code, ended.out) == (3, "")
    assert "a fault in certify" in ended.err and "division by zero" in ended.err


def test_an_open_claim_gives_its_reason_and_a_remedy():
    result = certify.prove("gradient-descent", L=1, gamma="pi/4", n=2, claim="1/(2*pi + 2)", upper_only=True)
    assert result.verdict == "undecided" and "leave out --upper-only" in result.notes[-1]


def test_a_value_that_is_not_exact_says_what_stopped_it(monkeypatch):
    monkeypatch.setattr(policy, "LONGEST_VALUE", 2)
    result = certify.prove("gradient-descent", **DESCENT)
    assert result.verdict == "undecided"
    assert "more than 2 characters" in result.notes[-1] and "--exact" in result.notes[-1]


def test_a_missing_lower_bound_gives_its_reason(monkeypatch):
    monkeypatch.setattr("certify.proof.primal.realisable", lambda statement, witness: None)
    monkeypatch.setattr("certify.search.members.realisable", lambda statement, witness: None)
    result = certify.prove("gradient-descent", **DESCENT)
    assert (result.status, result.lower) == ("bounded", None)
    assert result.notes[0].startswith("no lower bound was proved: no exact instance") and "--digits" in result.notes[0]


@pytest.mark.parametrize("solver", ["auto", "clarabel"])
@pytest.mark.parametrize("metric", [lambda value, least: value, lambda value, least: value - 0.999 * least])
def test_a_free_function_value_is_unbounded(metric, solver):
    result = certify.prove(one_step(metric=metric), solver=solver)
    assert (result.status, result.pepit_tau) == ("unbounded", None)


def test_an_unbounded_relaxation_is_not_called_unbounded():
    problem = PEP()
    A = problem.declare_function(operators.LinearOperator, L=float("inf"))  # it has no rules
    x = problem.set_initial_point()
    problem.set_performance_metric((A.gradient(2 * x) - 2 * A.gradient(x)) ** 2)
    result = certify.prove(problem)
    assert (result.status, result.pepit_tau) == ("unknown", None)
    assert result.notes[0].startswith("the relaxation is unbounded")


@pytest.mark.parametrize(
    "name, parameters, value",
    [
        ("gradient-descent", {"L": 1, "gamma": 10, "n": 6}, sympy.Rational(9**12, 2)),
        ("gradient-descent", {"L": 1, "gamma": 1000, "n": 5}, sympy.Rational(999**10, 2)),
    ],
)
def test_a_method_that_diverges_gets_its_value(name, parameters, value):
    result = certify.prove(name, verbose=-1, **parameters)
    assert (result.status, result.upper) == ("tight", value)


def test_a_composite_method_that_diverges_is_enclosed():
    result = certify.prove("proximal-gradient", L=10, mu=1, gamma=0.5, n=10, verbose=-1)
    assert result.lower <= 4**20 <= result.upper < result.lower * (1 + 1e-9)


@pytest.mark.parametrize("L", ["1e200", "1e-200", "10^5000"])
def test_sizes_past_doubles_are_refused(L):
    with pytest.raises(certify.InputError, match="1e150"):
        certify.prove("gradient-descent", L=L, gamma="1/L", n=1)


@pytest.mark.parametrize("solver", ["clarabel", "scs"])
def test_the_dual_of_an_equality_has_its_sign(solver):
    problem = one_step(condition=lambda distance: distance == 1)
    result = certify.prove(problem, solver=solver)
    assert (result.upper, result.pepit_tau) == (sympy.Rational(1, 6), pytest.approx(1 / 6, rel=1e-6))
    assert problem.conditions[0].eval_dual() == pytest.approx(1 / 6, rel=1e-6)


def test_clarabel_and_sympy_alone_prove_the_main_theorem(own_steps, monkeypatch):
    asked, fraction = [], SymPyField.fraction
    monkeypatch.setattr(SymPyField, "fraction", lambda *arguments: asked.append(1) or fraction(*arguments))
    result = certify.wc_robust_momentum(0.1, 1, 0.2, solver="clarabel")
    assert (result.status, result.solver, result.notes, own_steps) == ("tight", "clarabel", [], [])
    assert asked


def test_the_result_says_when_the_built_in_solver_adds_digits(own_steps):
    result = certify.prove("gradient-descent", L=1, gamma="pi/4", n=1, digits=30, solver="clarabel")
    assert own_steps and any("built-in solver took" in note for note in result.notes)
    assert 0 < result.upper - result.lower < 1e-30


def test_mpmath_recognises_a_root():
    x = exact("(3 + sqrt(7))/11")
    assert SymPyField([]).find_or_extend(rational(enclosure(x)), exact("1e-15")) == x
    assert SymPyField([]).find_or_extend(rational(enclosure(exact("pi"))), exact("1e-15")) is None


def test_an_error_of_mosek_during_a_solve_is_caught(monkeypatch):
    import cvxpy
    import mosek

    def fail(*arguments, **options):
        raise mosek.Error(mosek.rescode.err_license_expired, "the licence has expired")

    monkeypatch.setattr("certify.sdp.external.require_solver", lambda name: None)
    monkeypatch.setattr(cvxpy.Problem, "solve", fail)
    result = certify.prove("gradient-descent", solver="mosek", **DESCENT)
    assert (result.status, result.solver) == ("tight", "structured")
    assert "mosek gave no solution" in result.notes[0] and "built-in solver did all the work" in result.notes[0]


@pytest.mark.slow
def test_clarabel_alone_bounds_at_least_90_examples(own_steps):
    alone = 0
    for entry in EXAMPLES:
        own_steps.clear()
        result = certify.prove(
            entry["target"], parameters=entry["args"], solver="clarabel", upper_only=True, verbose=-1
        )
        assert result.upper is not None
        assert bool(own_steps) == any("built-in" in note for note in result.notes)
        alone += not own_steps
    assert alone >= 90


def test_the_exact_value_is_given_up_early_where_the_data_rule_it_out(monkeypatch):
    def most_bits():
        problem, bits = PEP(), []
        f = problem.declare_function(functions.SmoothConvexFunction, L=1)
        xs, x = f.stationary_point(), problem.set_initial_point()
        problem.set_initial_condition((x - xs) ** 2 <= 1)
        for k in range(4):
            x = x - Fraction(10**15 + 7**k, 10**15 + 37) * f.gradient(x)
        problem.set_performance_metric(f(x) - f(xs))
        monkeypatch.setattr(bounds.Bounds, "round_upper_exactly", lambda self: bits.append(self.solves.run.sdp.la.bits))
        assert certify.prove(problem, readable=False, verbose=-1).status == "bounded"
        return max(bits)

    early = most_bits()
    monkeypatch.setattr(policy, "MOST_LONG_NUMBERS", 4)
    assert early == 512 < most_bits()
