"""The proof of an export is short, is in the program's symbols, and still reads back as true."""

import re
from dataclasses import replace
from functools import cache

import pytest
from flint import fmpq
from latex_tools import compiled, displays
from program_reading import proof_reading
from test_export import READABLE, proved, started

import certify
from certify import export, functions, operators
from certify.export.patterns import formula_for
from certify.kernel.constants import sqrt
from certify.kernel.reader import class_named
from certify.kernel.unroll import unroll
from certify.proof.writer import write
from certify.result import Certificate
from certify.search.outcome import Options
from certify.search.point import search


def extragradient(L, gamma, n):
    problem = certify.PEP()
    A = problem.declare_function(operators.LipschitzStronglyMonotoneOperatorCheap, mu=0, L=L)
    xs, x = A.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    for _ in range(n):
        y = x - gamma * A.gradient(x)
        x = x - gamma * A.gradient(y)
    problem.set_performance_metric(A.gradient(x) ** 2)
    return problem


def one_use():
    problem = certify.PEP()
    K = problem.declare_function(operators.LinearOperator, L=2, name="K")
    x, y = problem.set_initial_point("x"), problem.set_initial_point("y")
    problem.set_initial_condition((x - 3 * y) ** 2 <= 1)
    return proved(problem, (K.gradient(x) - 3 * K.gradient(y)) ** 2)


def linear(kind, **parameters):
    problem = certify.PEP()
    K, x = problem.declare_function(kind, **parameters), problem.set_initial_point()
    problem.set_initial_condition(x**2 <= 1)
    for _ in range(2):
        x = x - (K.T.gradient(K.gradient(x)) / 4 if kind is operators.LinearOperator else K.gradient(x) / 2)
    return proved(problem, K.gradient(x) ** 2)


def quadratic():
    problem, f, xs, x = started(functions.SmoothStronglyConvexQuadraticFunction, mu=0.5, L=1)
    for _ in range(2):
        x = x - f.gradient(x)
    return proved(problem, f(x) - f(xs))


def from_lines(text):
    statement, program = unroll(text.strip().splitlines(), {}, class_named)
    content = search(statement, program.claim and program.claim[1], Options()).content
    return Certificate(write(replace(content, program=program)))


CONTRACTION = """
mu = 1/10
L = 1
rho = 1 - sqrt(mu/L)/7
f = SmoothStronglyConvexFunction(mu=mu, L=L)
x_star = solution(f)
x[0] = vector()
assume(norm2(x[0] - x_star) <= 1)
x[1] = x[0] - (1 - rho)/mu*grad(f, x[0])
metric(norm2(x[1] - x_star))
claim(rho^2)
"""
CASES = {
    "ten steps": lambda: certify.prove("gradient-descent", L=1, gamma=1, n=10),
    "proximal": lambda: certify.prove("proximal-point", gamma=1, n=10),
    "halpern": lambda: certify.prove("halpern", n=8),
    "subgradient": lambda: certify.prove("subgradient", M=1, n=8),
    "geometric": lambda: certify.prove("gradient-descent-contraction", mu=0.1, L=1, gamma=1, n=6),
    "sequence": lambda: certify.prove("optimized-gradient", L=1, n=3, exact=True),
    "rounded": lambda: certify.prove("optimized-gradient", L=1, n=3, upper_only=True),
    "large": lambda: certify.prove("gradient-descent", L=1, gamma=1.7, n=16, upper_only=True),
    "loose": lambda: certify.prove(extragradient, "4/3", L=1, gamma=0.5, n=3),
    "one use": one_use,
    "transpose": lambda: linear(operators.LinearOperator, L=2),
    "skew": lambda: linear(operators.SkewSymmetricLinearOperator, L=1),
    "symmetric": lambda: linear(operators.SymmetricLinearOperator, mu=1, L=3),
    "two steps on a quadratic": quadratic,
}
POINT = {"mu": fmpq(3, 7), "L": fmpq(11, 5), "gamma": fmpq(2, 13)}


@cache
def certificate(case):
    if case == "momentum over a range":
        return certify.prove("robust-momentum", lam=0.2, L=1, where="0 < mu < 1", upper_only=True).certificate
    return from_lines(CONTRACTION) if case == "named root" else (READABLE | CASES)[case]().certificate


def proof(case, full=False):
    return certificate(case).to_latex(full=full).partition(r"\begin{proof}")[2]


def identity(case):
    return next(rows[0] for words, rows in displays(proof(case)) if words.endswith("shows that"))


@pytest.mark.parametrize("case", [case for case in (*READABLE, *CASES, "named root") if case != "large"])
def test_the_proof_of_a_program_reads_back_as_true(case):
    exported = certificate(case)
    for text in {exported.to_latex(), exported.to_latex(full=True)}:
        assert proof_reading(exported, text, POINT if case == "range" else None).is_true()


@pytest.mark.parametrize("case", ["ten steps", "geometric", "sequence", "rounded", "loose", "transpose"])
def test_these_proofs_compile_to_one_page(case, tmp_path):
    assert compiled(certificate(case).to_latex(), tmp_path) == 1


@pytest.mark.parametrize(
    ("case", "formula"),
    [
        ("ten steps", r"\sum_{k=0}^{n-1} \frac{k + 1}{20 - k} I(x_{k}, x_{k+1})"),
        ("ten steps", r"\lVert \frac{1}{21 - k} (x_{k} - x_{\star}) - \nabla f(x_{k}) \rVert^{2}"),
        ("proximal", r"\frac{k}{20 - k} I(x_{k}, x_{k+1})"),
        ("halpern", r"\sum_{k=0}^{n-1} \frac{2 (k + 1) (k + 2)}{81} I(x_{k}, x_{k+1})"),
        ("subgradient", r"\tfrac{1}{9} \sum_{k=0}^{n} (f(x_{k}) - f(x_{\star}))"),
        ("geometric", r"(\tfrac{81}{100} )^{5-k}"),
        ("sequence", r"\frac{2}{\theta_{n}^{2}} \sum_{k=0}^{n-1} \theta_{k}^{2} I(x_{k}, x_{k+1})"),
        ("named root", r"\frac{2 \rho (1 - \rho)}{\mu} I(x_{\star}, x_{0})"),
        ("named root", r"\rho^{2} (1 - \lVert x_{0} - x_{\star} \rVert^{2})"),
    ],
)
def test_weights_follow_formulas(case, formula):
    assert formula in identity(case)


@pytest.mark.parametrize(
    ("case", "right", "wrong"),
    [
        ("ten steps", "{n-1}", "{n-2}"),
        ("ten steps", "20 - k", "22 - k"),
        ("sequence", r"\theta_{k}^{2}", r"\theta_{k+1}^{2}"),
        ("one use", "N(3 y -", "N(3 y +"),
        ("rounded", r"\approx 0.03", r"\approx 0.04"),
    ],
)
def test_reading_back_notices_a_wrong_formula(case, right, wrong):
    head, mark, tail = certificate(case).to_latex().partition("By the steps" if case == "rounded" else r"\begin{proof}")
    assert right in tail
    assert not proof_reading(certificate(case), head + mark + tail.replace(right, wrong, 1)).is_true()


def test_a_formula_has_to_fit_each_number_and_to_explain_them():
    values = [fmpq(k + 1, 20 - k) for k in range(8)]
    assert formula_for(values, 0, {}) is not None
    assert formula_for([*values[:-1], values[-1] + fmpq(1, 10**20)], 0, {}) is None
    assert formula_for(values[:4], 0, {}) is None  # three coefficients for four numbers
    roots = {k: sqrt(fmpq(k + 2)) for k in range(4)}
    assert formula_for([3 * x for x in roots.values()], 0, {"t": roots}).constant == 3
    assert formula_for([*(3 * roots[k] for k in range(3)), roots[3]], 0, {"t": roots}) is None


def test_an_inequality_has_the_programs_symbols():
    assert r"\frac{1}{2 L} \lVert \nabla f(u) - \nabla f(v) \rVert^{2}" in proof("ten steps")
    assert r"(L - \mu)" in proof("named root")


def test_the_proof_of_robust_momentum_shows_no_root():
    assert r"\rho^{2} V_{k}" in identity("momentum over a range")
    assert r"\rho^{2} V_{k}" in identity("momentum") and r"\sqrt" not in proof("momentum")


def test_a_loose_claim_is_proved_by_its_short_proof_with_short_numbers():
    text = certificate("loose").to_latex().partition("SHA-256")[0]
    assert identity("loose").startswith(r"\tfrac{4}{3} - ") and r"a bound $\approx 0.5616$" in text
    assert re.findall(r"\d{6}", text) == []
    assert proof("loose", full=True).count("No term on the right is negative") == 2


def test_only_a_large_proof_is_summarised():
    assert "too large to print" in proof("large") and "too large to print" not in proof("rounded")
    assert "too long to print" in proof("halpern") and "too long to print" not in proof("halpern", full=True)


@pytest.mark.slow
def test_a_large_proof_is_printed_in_full():
    exported = certificate("large")
    assert proof_reading(exported, exported.to_latex(full=True)).is_true()
    assert "too large to print" not in exported.to_markdown(full=True)


def test_one_use_of_a_norm_is_written_as_that():
    assert r"N(u) := 4 \lVert u \rVert^{2} - \lVert K(u) \rVert^{2} \ge 0" in proof("one use")
    assert identity("one use").count("N(") == 1


@pytest.mark.parametrize("case", ["one use", "transpose", "skew", "symmetric", "two steps on a quadratic"])
def test_a_linear_rule_needs_no_matrix(case):
    assert "N(" in identity(case) and not re.search("pmatrix|semidefinite", proof(case).partition("No term")[0])


def test_a_family_of_counterexamples_does_not_take_the_name_of_a_parameter():
    def unbounded(t):
        problem, f, xs, x = started(functions.ConvexFunction)
        x = x - t * f.gradient(x)
        problem.set_performance_metric(f(x) - f(xs))
        return problem

    result = certify.prove(unbounded, t=0.5)
    table, text = export.counterexample_table(result.theorem), result.certificate.to_latex(full=True)
    assert "large enough s:" in table and not re.search(r"\bt\b", table)
    assert "large enough $s$" in text and not re.search(r"\bt\b", text.partition(r"\begin{proof}")[2])


def test_a_matrix_that_a_program_assumes_is_defined_in_the_proof():
    text = "x = vector()\nt = scalar()\nassume(norm2(x) <= 1)\nsemidefinite([norm2(x)], [t, 1])\nmetric(t)"
    before, found, _ = from_lines(text).to_latex().partition(r"\operatorname{tr}(\Lambda_{1} H_{1})")
    assert found and "H_{1} :=" in before


POTENTIAL = """\
k = 3
f = SmoothConvexFunction(L=1)
x_star = solution(f)
x[k] = vector()
x[k + 1] = x[k] - {step}*grad(f, x[k])
V[k] = k*(f(x[k]) - f(x_star)) + norm2(x[k] - x_star)/2
V[k + 1] = (k + 1)*(f(x[k + 1]) - f(x_star)) + norm2(x[k + 1] - x_star)/2
metric(V[k + 1] - V[k])
claim(0)"""


def test_an_identity_keeps_the_names_of_the_potentials():
    assert "-(V_{k + 1} - V_{k})" in from_lines(POTENTIAL.format(step=1)).to_latex().partition("Expanding")[2]


def test_a_false_potential_has_one_small_counterexample():
    theorem = from_lines(POTENTIAL.format(step=3)).theorem
    table = export.counterexample_table(theorem)
    assert theorem.status == "unbounded" and table.startswith("Counterexample in one dimension:")
    assert "Here V_{k+1} - V_k = " in table and not re.search(r"\d{5}", table)
