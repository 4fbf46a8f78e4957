import pytest
import sympy

import certify
from certify import methods
from certify.kernel.numbers import is_zero
from certify.kernel.ranges import Condition, Facts, Range, enter
from certify.model.build import Model
from certify.numbers import values
from certify.numbers.convert import to_sympy

TIGHT, ABOVE = ("tight",), ("tight", "holds", "loose")
# The method, its closed form, and the verdicts that the literature allows.
CASES = [
    ("robust-momentum mu=1/4 L=1 lam=0", "1/4", TIGHT),
    ("gradient-descent L=3 gamma=1/3 n=3", "3/14", TIGHT),
    ("gradient-descent L=1 gamma=3/2 n=2", "1/14", TIGHT),
    ("gradient-descent L=1 gamma=1.9 n=2", "6561/20000", TIGHT),
    ("gradient-descent L=1 gamma=3 n=2", "8", TIGHT),
    ("gradient-descent L=2 mu=1 gamma=1/2 n=2", "1/31", TIGHT),
    ("gradient-descent L=1 mu=1/2 gamma=3/2 n=2", "1/32", TIGHT),
    ("gradient-descent L=1 mu=1 gamma=1/2 n=1", "1/8", TIGHT),
    ("gradient-descent steps=[1/2,1,1/4]", "1/9", TIGHT),
    ("gradient-descent L=2 steps=[3/4,3/4]", "1/7", TIGHT),
    ("gradient-descent-contraction L=1 mu=0.1 gamma=1 n=2", "6561/10000", TIGHT),
    ("gradient-descent-contraction L=1 mu=0.1 gamma=2.1 n=1", "121/100", TIGHT),
    ("silver-steps L=2 n=3", "2/(1 + sqrt(4*(1 + sqrt(2))**4 - 3))", ("loose",)),
    ("heavy-ball mu=0.1 L=1 alpha=1/2 beta=sqrt(19/40) n=2", "361/400", ABOVE),
    ("fast-gradient L=1 n=2", "2/(1 + sqrt(5))**2", ("loose",)),
    ("optimized-gradient L=3 n=1", "3/8", TIGHT),
    ("optimized-gradient L=1 n=2", "2/(1 + sqrt(13 + 4*sqrt(5)))**2", ("tight", "holds")),
    ("triple-momentum mu=1/4 L=1 n=2", "1/8", ABOVE),
    ("item mu=1/4 L=1 n=1", "9/25", TIGHT),
    ("proximal-point gamma=3 n=4", "1/48", TIGHT),
    ("proximal-gradient L=1 mu=0.1 gamma=1 n=2", "6561/10000", TIGHT),
    ("fista L=1 n=2", "2/(1 + sqrt(5))**2", ABOVE),
    ("douglas-rachford L=1 mu=0.1 alpha=3 theta=1 n=1", "100/169", TIGHT),
    ("douglas-rachford L=1 mu=0.1 alpha=3 theta=3/2 n=1", "289/676", TIGHT),
    ("halpern n=3", "1/4", TIGHT),
    ("subgradient M=2 n=3", "1", TIGHT),
    ("subgradient M=1 n=2 gamma=1", "2/3", ABOVE),
]


def parsed(line):
    name, *pairs = line.split()
    return name, dict(pair.split("=") for pair in pairs)


def built(line, known=None):
    name, given = parsed(line)
    return methods.Builder(name)(values.resolve(given, known))


def test_every_method_has_a_case_and_a_source():
    assert {line.split()[0] for line, _, _ in CASES} == set(methods.NAMES)
    assert all("\nSource: " in methods.module(name).__doc__ for name in methods.NAMES)


@pytest.mark.parametrize("line, closed_form, verdicts", CASES)
def test_closed_form_is_proved(line, closed_form, verdicts):
    assert is_zero(built(line).closed_form - values.number(closed_form, {}))
    name, given = parsed(line)
    assert certify.prove(name, **given).verdict in verdicts


@pytest.mark.parametrize(
    "line",
    [
        "gradient-descent steps=[1,3/2]",
        "gradient-descent mu=0.1 steps=[1,1/2]",
        "gradient-descent L=1 gamma=-1 n=1",
        "silver-steps L=1 n=4",
        "heavy-ball mu=1 L=25 alpha=1/9 beta=4/9 n=2",
        "heavy-ball mu=0.1 L=1 alpha=1/2 beta=0.7 n=2",
        "douglas-rachford L=1 alpha=1 theta=1 n=2",
        "douglas-rachford L=1 mu=0.1 alpha=1 theta=3 n=2",
    ],
)
def test_no_closed_form_outside_its_range(line):
    assert built(line).closed_form is None


@pytest.mark.parametrize(
    "line, example",
    [
        ("heavy-ball mu=0.1 L=1 alpha=1/2 beta=1/2 n=3", "heavy_ball_momentum"),
        ("fast-gradient L=2 mu=0 n=4", "accelerated_gradient_convex"),
        ("triple-momentum mu=0.1 L=2 n=3", "triple_momentum"),
        ("item mu=0.1 L=2 n=3", "information_theoretic"),
        ("fista L=2 mu=0 n=4", "accelerated_proximal_gradient"),
        ("douglas-rachford L=1 alpha=1 theta=1 n=3", "douglas_rachford_splitting"),
    ],
)
def test_method_is_the_problem_of_pepits_example(line, example):
    name, given = parsed(line)
    group = "composite" if name in ("fista", "douglas-rachford") else "unconstrained"
    theirs = certify.prove(f"PEPit.examples.{group}_convex_minimization:wc_{example}", upper_only=True, **given)
    assert float(certify.prove(name, upper_only=True, **given)) == pytest.approx(float(theirs), rel=2e-6)


@pytest.mark.parametrize(
    "problem, claim, verdict, code",
    [
        ("gradient-descent L=1 gamma=1 n=3", "1/14", "tight", 0),
        ("gradient-descent L=1 gamma=1 n=3", "1/14 + 1e-30", "loose", 0),
        ("gradient-descent L=1 gamma=1 n=3", "1/14 - 1e-30", "false", 1),
        ("gradient-descent L=1 gamma=1.9 n=3", "1/(4*n*gamma + 2)", "false", 1),
        ("gradient-descent L=1 gamma=1.9 n=3", "(1 - gamma)^(2*n)/2", "tight", 0),
        ("gradient-descent L=1 gamma=1 n=30", "1/122", "tight", 0),
        ("gradient-descent L=1 steps=[sqrt(2),2,sqrt(2)]", "1/(1 + sqrt(4*(1 + sqrt(2))^4 - 3))", "loose", 0),
        ("gradient-descent L=1 steps=[sqrt(2),2,sqrt(2)]", "1/(10 + 8*sqrt(2))", "tight", 0),
        ("triple-momentum mu=0.1 L=1 n=4", "(1 - sqrt(mu/L))^(2*(n + 1))*L*(L/mu)/2", "false", 1),
    ],
)
def test_claim_gets_its_verdict_and_check_derives_it_again(command, problem, claim, verdict, code):
    ended = command(f"prove {problem} --json -o c.json --claim", claim)
    assert (ended.code, ended.record["claim"]) == (code, verdict)
    checked = command("check c.json --json")
    assert checked.code == 0
    assert all(checked.record[key] == ended.record[key] for key in ("status", "upper", "lower", "claim"))


def over(point, *conditions):
    facts = [Condition(left, sign == "<", right) for left, sign, right in map(str.split, conditions)]
    return enter(Range(point, [], facts), Facts())


def test_closed_form_is_symbolic_where_the_range_decides_it():
    line = "gradient-descent-contraction L=L mu=mu gamma=gamma n=1"
    point, basic = {"mu": "1", "L": "2", "gamma": "1/2"}, ("0 < mu", "0 < L", "mu < L", "0 < L+mu", "0 < gamma")
    short = built(line, over(point, *basic, "gamma*(L+mu) <= 2")).closed_form
    assert sympy.factor(to_sympy(short)) == (sympy.Symbol("gamma") * sympy.Symbol("mu") - 1) ** 2
    either = built(line, over(point, *basic))
    assert either.closed_form is None
    assert len(Model(either).statement.metrics) == 1


def test_list_shows_each_method_with_its_parameters(command):
    ended = command("list")
    assert ended.code == 0
    assert [line.split()[0] for line in ended.out.splitlines() if line[0] != " "] == list(methods.NAMES)
    assert "robust-momentum mu L lam\n" in ended.out
