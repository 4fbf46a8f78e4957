"""The theorems of real methods, as `check` and the exports state them."""

import re
from types import SimpleNamespace

import pytest
from flint import fmpq
from latex_tools import compiled
from test_programs import DATA, THEOREMS, VALUES, program_of

import certify
from certify import methods
from certify.kernel.certificate import Content, Upper
from certify.kernel.paper import describe
from certify.kernel.reader import class_named
from certify.kernel.unroll import unroll

MOST_LINES, WIDTH = 35, 140
TARGETS = {f"{DATA / 'theorems.py'}:{name}": names for name, names in THEOREMS.items()}
for name in methods.NAMES:
    builder = methods.Builder(name)
    TARGETS[name] = [key for key in builder.parameters if key not in builder.defaults] or ["L", "gamma", "n"]


def arguments(target, n):
    return {name: (VALUES | {"n": n})[name] for name in TARGETS[target]}


def require_short(lines, most=MOST_LINES):
    assert len(lines) <= most and max(map(len, lines)) <= WIDTH
    assert not re.search(r"\d{13}", "\n".join(lines))


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.rpartition("/")[2])
def test_fifty_steps_are_stated_in_few_lines_whatever_was_proved(target):
    """The evidence is made up, and is the kind that takes most words: long bounds, a loose claim, three instances."""
    statement, program = unroll(program_of(target, **arguments(target, 50)).lines, {}, class_named)
    bound = fmpq(7**90, 3 * 7**90 + 1)
    instance = SimpleNamespace(bound=bound, growing=False, members={})
    parts = dict.fromkeys(("witness", "counterexample", "relaxation"), instance) | {"floor": statement.recurrence}
    content = Content(statement, upper=Upper(bound, [], None), claim=bound, program=program, **parts)
    verdicts = {"status": "bounded", "verdict": "loose", "verdict_in_words": "loose", "is_trivially_tight": False}
    lines = list(describe(SimpleNamespace(content=content, realisable=True, **verdicts)))
    require_short(lines, MOST_LINES - 3)  # the command adds a heading and the layers


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.rpartition("/")[2])
def test_check_prints_few_lines(target, command):
    certify.prove(target, parameters=arguments(target, 3)).certificate.save("c.json")
    require_short(command("check c.json").out.splitlines())


def test_the_main_job_shows_its_constants_as_formulas(robust_momentum, command):
    robust_momentum.certificate.save("c.json")
    text = command("check c.json").out
    require_short(text.splitlines())
    for formula in (
        "kappa = L/mu",
        "rho = lam (1 - 1/kappa) + (1 - lam) (1 - sqrt(mu/L))",
        "alpha = kappa (1 - rho)^2 (1 + rho)/L",
        "beta = kappa rho^3/(kappa - 1)",
        "gamma = rho^3/((kappa - 1) (1 - rho)^2 (1 + rho))",
        "<= rho^2 V_",
    ):
        assert formula in text
    assert "tends to zero at a linear rate" in robust_momentum.certificate.to_latex()


def test_the_optimized_gradient_method_reads_as_in_its_paper(tmp_path):
    certificate = certify.prove(f"{DATA / 'theorems.py'}:optimized_gradient", L=1, n=2).certificate
    text, latex = str(certificate.theorem), certificate.to_latex()
    assert "For k = 0, ..., n - 1:\n  y_k = x_k - grad f(x_k)/L\n" in text
    assert "Then f(x_n) - f(x_star) <= L/(2 theta_n^2) = 0.06189418...\n" in text
    for document in (latex, certificate.to_markdown()):
        assert r"\frac{1}{L} \nabla f(x_{k})" in document and r"\begin{cases}" in document
        assert r"f(x_{n}) - f(x_{\star}) \le \frac{L}{2 \theta_{n}^{2}} = 0.06189418\ldots" in document
    assert compiled(latex, tmp_path) >= 1


def test_a_weak_potential_holds_and_is_called_tight_only_by_the_status(command):
    result = certify.prove(f"{DATA / 'theorems.py'}:nesterov_potential", "0", k=3, c="1/1000")
    result.certificate.save("c.json")
    assert result.status == command("check c.json --json").record["status"] == "tight"
    for text in (repr(result), command("check c.json").out, result.certificate.to_latex()):
        assert "the inequality holds" in text and not re.search("tight|worst-case instance", text)
