"""An exported proof says what the kernel proved, reads back as true, and compiles inside the margins."""

import hashlib
import html
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from flint import fmpq
from latex_tools import ALLOWED, Reading, compiled, displays, in_article

import certify
from certify import functions, operators, primitive_steps
from certify.export.symbols import Symbols, as_maths
from certify.kernel.classes import UserDefined
from certify.kernel.numbers import is_zero
from certify.proof.writer import write
from certify.result import Certificate

EXAMPLES = json.loads((Path(__file__).parent / "data" / "pepit_examples.json").read_text(encoding="utf-8"))
HOSTILE = [
    r"\input{x}",
    "100% $a_b$ #1 & {~^",
    "<script>alert(1)</script> `x` [a](b) |",
    "élan Ångström straße 点 точка",
    r"\end{document}^^5c" * 9,
]


def started(kind=functions.SmoothConvexFunction, names=(None, None, None), **parameters):
    problem = certify.PEP()
    f = problem.declare_function(kind, name=names[0], **parameters)
    xs, x = f.stationary_point(name=names[1]), problem.set_initial_point(names[2])
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    return problem, f, xs, x


def proved(problem, metric, **options):
    problem.set_performance_metric(metric)
    return certify.prove(problem, **options)


def named(names):
    problem, f, xs, x = started(names=names, L=1)
    for name in names[3:]:
        x = (x - f.gradient(x)).named(name)
    return proved(problem, f(x) - f(xs))


def infeasible():
    problem, f, xs, x = started(L=1)
    problem.add_constraint(f(x) - f(xs) >= 1)
    return proved(problem, f(x) - f(xs))


def unbounded():
    problem, f, xs, x = started(functions.ConvexFunction)
    return proved(problem, f(x) - f(xs))


def with_lemma():
    problem, f, xs, x = started(L=1)
    d = problem.set_initial_point("d")
    problem.add_constraint((d - f.gradient(x)) ** 2 <= 0)
    return proved(problem, f(x - d) - f(xs))


def with_matrix():
    problem, f, xs, x = started(L=1)
    e = certify.Expression()
    problem.add_psd_matrix([[(x - xs) ** 2, e], [e, f.gradient(x) ** 2]])
    return proved(problem, e)


def quadratic():
    problem, f, xs, x = started(functions.SmoothStronglyConvexQuadraticFunction, mu=0.5, L=1)
    return proved(problem, (x - f.gradient(x) - xs) ** 2)


def resolvent():
    problem, a, xs, x = started(operators.StronglyMonotoneOperator, mu=1)
    return proved(problem, (primitive_steps.proximal_step(x, a, 2)[0] - xs) ** 2)


def relaxed():
    problem, a, xs, x = started(operators.LipschitzStronglyMonotoneOperatorCheap, mu=0.5, L=1)
    with mock.patch("certify.search.members.with_named_members", lambda content, *_: content):
        return proved(problem, (x - a.gradient(x) / 2 - xs) ** 2)


def nonconvex():
    problem, f, xs, x = started(functions.SmoothFunction, L=1)
    return proved(problem, f(x) - f(xs))


def line_search():
    problem, f, xs, x = started(functions.SmoothStronglyConvexFunction, mu=0.5, L=1)
    return proved(problem, f(primitive_steps.exact_linesearch_step(x, f, [f.gradient(x)])[0]) - f(xs))


def restricted_secant():
    problem, f, xs, x = started(functions.RsiEbFunction, mu=0.5, L=1)
    return proved(problem, (x - f.gradient(x) / 2 - xs) ** 2)


def contraction(gamma):
    return certify.prove("gradient-descent-contraction", mu=0.1, L=1, gamma=gamma, n=1)


READABLE = {
    "descent": lambda: certify.prove("gradient-descent", L=1, gamma=1, n=3),
    "momentum": lambda: certify.wc_robust_momentum(0.1, 1, 0.2),
    "refuted": lambda: certify.prove("gradient-descent", "1/(4*n*gamma + 2)", L=1, gamma=1.9, n=2),
    "composite": lambda: certify.prove("proximal-gradient", mu=0.1, L=1, gamma=1, n=1),
    "metrics": lambda: certify.prove("subgradient", M=1, n=2),
    "lyapunov": lambda: certify.lyapunov("gradient-descent", mu=0.1, L=1, gamma=1),
    "range": lambda: certify.prove("gradient-descent-contraction", n=1, where=["0 < mu < L", "0 < gamma <= 1/L"]),
    "cubic": lambda: contraction("rootof(0, 1, 0, 1, -1)"),
    "transcendental": lambda: contraction("pi/4 + log(2)/9"),
    "digits": lambda: contraction(f"{7**120}/{7**120 + 3**150}"),
    "hostile": lambda: named(HOSTILE),
    "long names": lambda: named(["Wobble", "WWWWW_*", "Wmmm_{t+1}", "W" * 12 + "_" + "M" * 10, "alpha_beta''"]),
    "look-alikes": lambda: named(["I", "u", "x_1", "x1", "x_{1}"]),
    "infeasible": infeasible,
    "lemma": with_lemma,
    "matrix": with_matrix,
    "quadratic": quadratic,
    "resolvent": resolvent,
    "relaxed": relaxed,
    "nonconvex": nonconvex,
    "line search": line_search,
    "restricted secant": restricted_secant,
}
OTHERS = {
    "unbounded": unbounded,
    "at a point": lambda: certify.prove("gradient-descent", "1/(4*gamma + 2)", L=1, n=1, where="0 < gamma < 2"),
    "50 steps": lambda: certify.prove("gradient-descent", L=1, gamma=1, n=50, upper_only=True),
    "nested roots": lambda: certify.prove("optimized-gradient", L=1, n=20, upper_only=True),
}
IN_RANGE = {r"\mu": fmpq(3, 7), "L": fmpq(11, 5), r"\gamma": fmpq(2, 13)}


def written_out():
    """Statements stay lists of vectors, as they do where no program is found. test_export_proofs.py has programs."""
    return mock.patch("certify.run.stating.programs_of", lambda origin: [])


@cache
def certificate(case):
    with written_out():
        return (READABLE | OTHERS)[case]().certificate


def latex(case):
    return certificate(case).to_latex()


def changed(case, **parts):
    return Certificate(write(replace(certificate(case).theorem.content, **parts)))


@pytest.mark.parametrize("case", READABLE)
@pytest.mark.parametrize("fragment", [False, True])
def test_the_identities_read_back_as_true(case, fragment):
    assert Reading(certificate(case).to_latex(fragment), IN_RANGE if case == "range" else {}).is_true()


@pytest.mark.parametrize("case", ["descent", "refuted", "composite", "range", "digits", "lemma", "matrix", "hostile"])
def test_the_identity_is_about_the_bound_that_the_theorem_states(case):
    reading = Reading(latex(case), IN_RANGE if case == "range" else {})
    metric, bound = reading.conclusion.split(r" \le ")
    assert is_zero(reading.identities()[-1][0] - reading(bound) + reading(metric))
    upper = certificate(case).theorem.upper
    assert is_zero(reading(bound) - ((1 - fmpq(3, 7) * fmpq(2, 13)) ** 2 if case == "range" else upper))


@pytest.mark.parametrize("case", ["descent", "momentum"])
def test_reading_back_notices_any_wrong_fraction_in_the_proof(case):
    text = latex(case)
    start = text.index(r"\begin{proof}")
    stop = text.rindex("No term on the right")
    places = [match.end() for match in re.finditer(r"\\tfrac{\d+", text) if start < match.start() < stop]
    assert len(places) > 4
    assert [k for k in places if Reading(text[:k] + "1" + text[k:]).is_true()] == []


def test_a_matrix_inequality_with_unknowns_of_its_own_reads_back(tmp_path):
    problem, f, xs, x = started(functions.SmoothQuadraticLojasiewiczFunctionExpensive, mu=0.5, L=1)
    with written_out():
        text = proved(problem, f(x - f.gradient(x) / 2) - f(xs), upper_only=True).certificate.to_latex(full=True)
    assert "for some real $a_{1}" in text and Reading(text).is_true()
    assert compiled(text, tmp_path) >= 1


def test_a_refutation_at_one_point_of_a_range_speaks_of_that_point_only():
    theorem = certificate("at a point").theorem
    ((words, rows), *_), gamma = displays(latex("at a point")), theorem.content.range.point["gamma"]
    assert words.endswith("Consider only the parameters") and "Fix any" not in latex("at a point")
    assert Reading("")(rows[0].removeprefix(r"\gamma = ")) == fmpq(gamma)


def test_the_printed_inequality_is_the_one_of_the_literature():
    reading = Reading(latex("momentum"))
    x, y, gx, gy, fx, fy = map(reading, ["a", "b", r"\nabla f(a)", r"\nabla f(b)", "f(a)", "f(b)"])
    mu = fmpq(1, 10)
    squares = (gx - gy) ** 2 + mu * (x - y) ** 2 - 2 * mu * (gx - gy) * (x - y)
    assert reading("I(a, b)") == fx - fy - gy * (x - y) - squares / (2 * (1 - mu))


@pytest.mark.parametrize("case", READABLE | OTHERS)
def test_a_document_and_a_fragment_compile_inside_the_margins(case, tmp_path):
    assert compiled(latex(case), tmp_path) >= 1
    assert compiled(in_article(certificate(case).to_latex(fragment=True)), tmp_path) >= 1


def test_fragments_share_a_paper_with_each_other_and_with_its_own_theorems(tmp_path):
    fragments = certificate("descent").to_latex(True) + certificate("momentum").to_latex(True)
    assert r"\documentclass" not in fragments
    assert compiled(in_article(r"\newtheorem{theorem}{Satz}" + "\n" + fragments, "10pt"), tmp_path) >= 2


def test_only_the_allowed_packages_are_used():
    used = ",".join(re.findall(r"\\usepackage(?:\[.*?\])?{(.*?)}", latex("hostile"))).split(",")
    assert set(used) <= set(ALLOWED.split(","))


def main_identity(case):
    return next(rows[0] for words, rows in displays(latex(case)) if words.endswith("shows that")).split(" = ")[1]


def test_robust_momentum_is_one_page_with_two_inequalities_and_one_square(tmp_path):
    identity = main_identity("momentum")
    assert (identity.count("I("), identity.count(r"\lVert")) == (2, 1)
    assert r"\lVert y_{1} - x_{\star} - 10 \nabla f(y_{1}) \rVert^{2}" in identity
    assert compiled(latex("momentum"), tmp_path) == 1


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_gradient_descent_uses_at_most_2n_plus_1_inequalities(n):
    text = certify.prove("gradient-descent", L=1, gamma=1, n=n).certificate.to_latex()
    (identity,) = next(rows for words, rows in displays(text) if words.endswith("shows that"))
    assert 0 < identity.count("I(") <= 2 * n + 1


def test_three_gradient_steps_need_no_denominator_of_more_than_three_digits():
    assert max(map(len, re.findall(r"frac{\d+}{(\d+)}", latex("descent")))) <= 3


def test_only_a_recurrence_has_a_rate_and_its_theorem_ends_with_it():
    theorem = latex("momentum").partition(r"\end{theorem}")[0]
    assert theorem.endswith("a linear rate of $\\tau$.\n") and r"V_{k} \le \tau^{k} V_{0}" in theorem
    assert r"V_{k} \ge c_{5} \lVert z_{1} - x_{\star} \rVert^{2}" in theorem
    assert "rate" not in latex("composite")


def stored(name):
    return Certificate.load(Path(__file__).parent / "kernel" / "certificates" / "misleading" / f"{name}.json")


def test_a_floor_is_not_claimed_for_the_last_state_of_a_run():
    # Here the floor fails in the state after a step, from which no further step can be taken.
    for text in (stored("floor_last_state").to_latex(), stored("floor_last_state").to_markdown()):
        sentences = [part for part in re.split(r"\.\s", text) if r"V_{k} \ge" in part or "on $V_{k}$ is" in part]
        assert len(sentences) == 2 and all("step is taken" in sentence for sentence in sentences)


def test_a_floor_is_stated_without_a_rate():
    assert r"V_{k} \ge c_{5}" in changed("momentum", upper=None, claim=None).to_latex().partition(r"\end{theorem}")[0]


def test_an_invisible_parameter_gets_a_symbol_and_its_name_is_spelt_out():
    exported = stored("invisible_parameter")
    for text, name in ((exported.to_latex(), "[U+1160]"), (exported.to_markdown(), "&#92;u1160")):
        assert text.isascii() and name in text and r"\hat{p}_{1} \lVert \nabla f(x) \rVert^{2} \le c" in text


def test_an_unbounded_relaxation_is_stated_as_that():
    content = certificate("unbounded").theorem.content
    loose = [replace(f, kind=UserDefined()) for f in content.statement.functions]
    text = changed("unbounded", statement=replace(content.statement, functions=loose)).to_latex()
    assert "only the relaxation is shown to be unbounded" in text
    assert not re.search("no finite bound holds|family of instances|interpolate", text)


def test_a_proximal_point_that_may_not_be_the_only_one_is_not_called_the_prox():
    content = certificate("composite").theorem.content
    f, h = content.statement.functions
    weak = replace(content.statement, functions=[f, replace(h, kind=functions.StronglyConvexFunction(mu=fmpq(-1)))])
    text = changed("composite", statement=weak, upper=None, claim=None).to_latex()
    assert "prox" not in text and r"x_{1} \in \operatorname{argmin}" in text


def test_a_floor_that_was_not_proved_is_not_stated():
    text = changed("momentum", floor=None).to_latex()
    assert r"V_{k} \ge" not in text and "lower bound" not in text


@pytest.mark.parametrize(
    ("case", "role"), [("descent", "minimiser"), ("nonconvex", "stationary point"), ("resolvent", "zero")]
)
def test_a_point_is_a_minimiser_only_where_the_class_makes_it_one(case, role):
    assert re.findall(r"\$x_{\\star}\$ is a (.*?) of", latex(case)) == [role]
    assert ("minimiser" in latex(case)) == (role == "minimiser")


def test_a_sample_that_the_proof_does_not_use_is_still_listed():
    problem, f, xs, x = started(L=1)
    box = problem.declare_function(functions.ConvexIndicatorFunction, name="C")
    box(x)
    with written_out():
        text = proved(problem, f(x) - f(xs)).certificate.to_latex()
    assert "$C$ be the indicator of a closed convex set." in text
    assert r"\in \partial C(x_{0})" in text and "of $C$ at $x_{0}$" in text


def test_a_witness_of_a_relaxation_is_not_called_an_instance():
    text = latex("relaxed")
    assert "no real instance is known" in text
    assert not re.search("tight|worst-case instance|interpolate", text)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            "descent",
            r"instance with $f(x_{3}) - f(x_{\star}) \ge \frac{1}{14}$ in some dimension, so this bound is tight",
        ),
        ("refuted", r"The claimed bound $\frac{5}{86}$ is therefore false"),
        ("infeasible", "These conditions contradict each other"),
        ("unbounded", "no finite bound holds"),
        ("unbounded", "for every large enough $t$"),
        ("lemma", "each square on the left vanishes"),
        ("metrics", r"\min"),
        ("matrix", "Assume that the symmetric matrix $H_{1}$ is positive semidefinite"),
        ("line search", r"\langle \nabla f(x_{1}), \nabla f(x_{0}) \rangle = 0"),
        ("composite", r"x_{1} = \operatorname{prox}_{h}(x_{0} - \nabla f(x_{0}))"),
        ("range", r"0 < \mu < L"),
        ("range", r"\le (1 - \gamma \mu)^{2}"),
    ],
)
def test_each_kind_of_theorem_is_stated(case, words):
    assert words in latex(case)


def test_a_witness_alone_claims_no_upper_bound():
    text = changed("descent", upper=None, claim=None).to_latex()
    assert r"f(x_{3}) - f(x_{\star}) \ge \frac{1}{14}" in text
    assert "Then" not in text and "tight" not in text


@pytest.mark.parametrize(
    ("claim", "witness", "words"),
    [
        ("1/13", True, "true, but not tight"),
        ("1/14", False, "left open"),
        ("1/15", False, "neither proved nor refuted"),
    ],
)
def test_a_claim_gets_the_kernels_verdict(claim, witness, words):
    assert words in changed("descent", claim=fmpq(claim), **({} if witness else {"witness": None})).to_latex()


def test_the_table_of_the_instance_holds_the_witness():
    content = certificate("descent").theorem.content
    rows = re.findall(r"^\$x_.*?\$ & \$.*?\$ & \$.*?\$ & \$(.*?)\$", latex("descent"), re.M)
    assert [*map(Reading(""), rows)] == [
        content.witness.scalars[a.value] for a in content.statement.functions[0].samples
    ]


def test_a_large_proof_becomes_the_theorem_a_summary_and_the_hash():
    text, digest = latex("50 steps"), hashlib.sha256(certificate("50 steps").text.encode()).hexdigest()
    assert "too large to print" in text and r"x_{50} &= x_{49} - \nabla f(x_{49})" in text
    assert digest in re.sub(r"\\allowbreak%\n|[{}]", "", text) and digest in certificate("50 steps").to_markdown()
    reading = Reading(text)
    assert reading(reading.conclusion.split(r" \le ")[1]) == certificate("50 steps").theorem.upper


def test_a_decimal_is_always_marked_and_a_bound_is_rounded_to_the_safe_side():
    body = latex("nested roots").partition(r"\begin{theorem}")[2]
    assert len(re.findall(r"\d\.\d", body)) == len(re.findall(r"\\approx \d+\.\d", body)) > 0
    assert r"\approx 0.528554862886" in latex("momentum")  # the rate is 0.5285548628856...


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("x_{t+1}", "x_{t+1}"),
        ("y_1'", "y_{1}'"),
        ("xs", r"x_{\star}"),
        ("x_*", r"x_{\star}"),
        ("x12", "x_{12}"),
        ("g_y1", "g_{y_{1}}"),
        ("lam", r"\lambda"),
        ("γ_2", r"\gamma_{2}"),
        ("A^T", r"A^{\top}"),
        ("start", r"\mathrm{start}"),
        ("x_0 - x_*", None),
        (r"\alpha", None),
        ("x_{", None),
        ("x_1\n", None),
    ],
)
def test_a_name_is_mathematics_only_if_it_reads_as_one_symbol(name, formula):
    assert as_maths(name) == formula


def test_names_that_look_alike_get_different_symbols():
    names = ["x_1", "x1", "x_{1}", "xs", "x_*"]
    symbols = Symbols([], names)
    assert len({symbols.of(name, "x") for name in names}) == len(names)
    assert [name for _, name in symbols.renamed] == ["x1", "x_{1}", "x_*"]


def test_hostile_names_stay_text_in_latex():
    text = latex("hostile")
    assert r"\input" not in text and "^^" not in text and text.count(r"\end{document}") == 1
    names = re.sub(
        r"\\symbol{(\d+)}|\\allowbreak%\n|[{}]|\\(?= )",
        lambda m: chr(int(m[1])) if m[1] else "",
        text.partition("Names.")[2],
    )
    assert HOSTILE[0] in names and HOSTILE[1] in names
    assert r"\'elan" in names and "[U+70B9]" in names


def test_hostile_names_stay_text_in_markdown():
    text = certificate("hostile").to_markdown()
    assert set(re.findall(r"<(\S+?)>", text)) == {"code", "/code"} and "`" not in text and r"\input" not in text
    assert {html.unescape(code) for code in re.findall("<code>(.*?)</code>", text)} >= set(HOSTILE)


@pytest.mark.parametrize("case", ["momentum", "lemma", "quadratic", "digits"])
def test_markdown_holds_the_same_formulas_as_latex(case):
    text = certificate(case).to_markdown().replace(r"\thinspace ", r"\,").replace(r"\mathrm{tr}", r"\operatorname{tr}")
    text = re.sub(r"\$\$(.*?)\$\$", r"\\[\1\\]", re.sub(r"\\(begin|end){aligned}", "", text), flags=re.S)
    ours, theirs = (["".join(row.split()) for _, rows in displays(t) for row in rows] for t in (text, latex(case)))
    assert ours == theirs != []


def test_jupyter_shows_the_markdown(robust_momentum):
    assert robust_momentum._repr_markdown_().endswith(robust_momentum.certificate.to_markdown())


def test_the_command_writes_each_format(command):
    certificate("descent").save("c.json")
    for line, expected in [
        ("-o p.tex", latex("descent")),
        ("--fragment -o p.tex", certificate("descent").to_latex(fragment=True)),
        ("--full -o p.md", certificate("descent").to_markdown(full=True)),
        ("-o p.md", certificate("descent").to_markdown()),
    ]:
        assert command(f"export c.json {line}").code == 0
        assert Path(line.split()[-1]).read_text(encoding="utf-8") == expected


@pytest.mark.slow
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["target"].removeprefix("PEPit.examples."))
def test_the_export_of_a_pepit_example_compiles_and_reads_back(example, tmp_path):
    with written_out():
        text = certify.prove(example["target"], parameters=example["args"]).certificate.to_latex()
    assert "too large to print" in text or Reading(text).is_true()
    assert compiled(text, tmp_path) >= 1
