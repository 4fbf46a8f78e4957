"""A program's theorem is printed in its own symbols, and says what the kernel unrolled."""

import ast
import json
import random
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import pytest
from flint import fmpq

import certify
from certify.export.notation import Notation
from certify.export.setting import Setting
from certify.kernel.certificate import Content, Upper
from certify.kernel.decimals import enclosure, rounded
from certify.kernel.errors import CertifyError
from certify.kernel.paper import describe
from certify.kernel.parser import parse
from certify.kernel.reader import class_named
from certify.kernel.spelling import Spelling
from certify.kernel.unroll import unroll
from certify.proof.writer import write
from certify.search.outcome import Options
from certify.search.point import search

START = """f = SmoothConvexFunction(L=1)
x_star = solution(f)
x[0] = vector()
assume(norm2(x[0] - x_star) <= 1)
"""
DESCENT = f"""n = 2
{START}for k in through(0, n - 1):
  x[k+1] = x[k] - grad(f, x[k])
metric(f(x[n]) - f(x_star))
"""
EVERYTHING = """L = 2
n = 3
h = [1, 3/2, 2, 1]
f = SmoothStronglyConvexFunction(mu=1/10, L=L)
g = ConvexLipschitzFunction(M=2, choices=1)
C = ConvexIndicatorFunction(D=3)
A = StronglyMonotoneOperator(mu=1)
x_star = solution(f + C)
x[0] = vector()
e = scalar()
C(x[0])
A(x[0])
assume(norm2(x[0] - x_star) <= 1)
semidefinite([e], [1, f(x[0])])
for k in through(0, n - 1):
  s[k] = subgradient(g, x[k])
  u[k] = prox(C, 1/L, x[k] - h[k]*grad(f, x[k]))
  v[k] = argmin(C, -s[k])
  w[k] = prox(A, 2, u[k])
  if k < 1:
    x[k+1] = search(f, w[k], s[k], v[k])
  else:
    x[k+1] = sum(i, 0, k, u[i])/(k + 1) - 2*(v[k] - w[k])
  assume(inner(s[k], v[k]) == e)
  if 1 <= k:
    metric(f(x[k]) - f(x_star))
sample(A, x[n], x[0] - x[1])
metric(e)
"""
RATE = """gamma = 1/2
A = CocoerciveStronglyMonotoneOperatorCheap(mu=1, beta=1)
x_star = solution(A)
x = vector()
y = x - gamma*A(x)
V = norm2(x - x_star)
potential(V)
becomes(x, y)
becomes(x_star, x_star)
becomes(A(x_star), A(x_star))
"""


def content_of(text):
    statement, program = unroll(text.splitlines(), {}, class_named)
    return Content(statement, upper=Upper(fmpq(1), [], None), program=program)


def unproved(content):
    """What the printing asks of a theorem, so that no proof is needed to try it."""
    findings = {"verdict": None, "is_trivially_tight": False, "status": "bounded", "realisable": False}
    return SimpleNamespace(content=content, upper=content.upper.bound, **findings)


def stated(text):
    return "\n".join(describe(unproved(content_of(text))))


def typeset(text):
    content = content_of(text)
    return repr(Setting(unproved(content), Notation(content)).paragraph())


def proved(text, **options):
    content = content_of(text)
    claim = content.program.claim
    found = search(content.statement, claim and claim[1], Options(**options)).content
    return certify.Certificate(write(replace(found, program=content.program)))


def test_every_kind_of_line_is_printed():
    assert stated(EVERYTHING).splitlines() == [
        "Let L = 2, n = 3, (h_0, ..., h_3) = (1, 3/2, 2, 1).",
        "In any dimension, suppose that f is L-smooth and (1/10)-strongly convex;",
        "  g is convex and 2-Lipschitz, with one fixed choice of its oracle at each point;",
        "  C is the indicator of a closed convex set of diameter at most 3; A is a maximal 1-strongly monotone "
        "operator;",
        "  x_star is a minimiser of f + C; x_0 is any vector; e is any real number.",
        "Assume that C(x_0) is finite; x_0 is in the domain of A; |x_0 - x_star|^2 <= 1;",
        "  the symmetric matrix with the lower triangle [e; 1, f(x_0)] is positive semidefinite.",
        "For k = 0, ..., n - 1:",
        "  s_k is a subgradient of g at x_k",
        "  u_k = prox_{C/L}(x_k - h_k grad f(x_k))",
        "  v_k is a minimiser of (C + <s_k, .>)",
        "  w_k is in (Id + 2 A)^(-1)(u_k)",
        "  x_{k+1} is a minimiser of f on w_k + span(s_k, v_k) if k < 1",
        "  x_{k+1} = sum(u_i for i = 0, ..., k)/(k + 1) - 2 (v_k - w_k) if k >= 1",
        "  assume that <s_k, v_k> = e",
        "Assume that x_0 - x_1 is in A(x_n).",
        "Then min(min_{k = 0, ..., n - 1; k >= 1} (f(x_k) - f(x_star)), e) <= 1.",
        "A function is evaluated only where it has a subgradient. Where an oracle has a fixed choice, every line "
        "and every optimality condition uses",
        "    it.",
    ]


def mutants(text):
    """Each line dropped, and each word, number, sign and pair of brackets changed."""
    lines = text.splitlines()
    yield from ("\n".join(lines[:k] + lines[k + 1 :]) for k in range(len(lines)))
    swaps = {"+": "-", "-": "+", "*": "/", "/": "*", "<": "<=", "<=": "==", "==": "<=", "f": "g", "g": "f", "C": "A"}
    swaps |= {"k": "0", "i": "k", "n": "L", "u": "v", "v": "w", "w": "s", "s": "u", "x_star": "x[0]", "A": "g"}
    for found in re.finditer(r"\w+|[<=]=?|\S", text):
        if other := str(int(found[0]) + 1) if found[0].isdigit() else swaps.get(found[0]):
            yield text[: found.start()] + other + text[found.end() :]
    for found in re.finditer(r"(?<!\w)\(([^()]*)\)|, choices=1", text):
        yield text[: found.start()] + (found[1] or "") + text[found.end() :]


@pytest.mark.parametrize("printed", [stated, typeset])
def test_different_statements_never_print_alike(printed):
    meanings = {}
    for text in [EVERYTHING, *mutants(EVERYTHING)]:
        try:
            content = content_of(text)
        except CertifyError:
            continue
        meaning = json.loads(write(replace(content, program=None, upper=None)))["statement"]
        assert meanings.setdefault(printed(text), meaning) == meaning, text
    assert len(meanings) > 80


def random_formula(generator, depth):
    if not depth or generator.random() < 0.15:
        return generator.choice(["a", "b", "t[1]", "t[n - 1]", "2", "3", "0.5", "1e-1"])
    left, right = (random_formula(generator, depth - 1) for _ in range(2))
    power = generator.choice(["2", "n", "-1", "n - 1", "t[0]"])
    return generator.choice([f"({left}){sign}({right})" for sign in "+-*/*/"] + [f"-({left})", f"({left})^({power})"])


@pytest.mark.parametrize("juxtaposition_binds_tighter", [False, True])
def test_a_formula_has_its_value_however_a_product_beside_a_stroke_is_read(juxtaposition_binds_tighter):
    def value(node):
        match node:
            case ast.BinOp(ast.BinOp(a, ast.Div(), b), ast.MatMult(), c) if juxtaposition_binds_tighter:
                return value(a) / (value(b) * value(c))
            case ast.BinOp(a, sign, b):
                a, b = value(a), value(b)
                results = {ast.Add: a.__add__, ast.Sub: a.__sub__, ast.Div: a.__truediv__, ast.Pow: a.__pow__}
                return results.get(type(sign), a.__mul__)(b)
            case ast.UnaryOp(_, a):
                return -value(a)
            case ast.Tuple([a]):
                return value(a)
            case ast.Name(name):
                return Fraction(names[name])
        return Fraction(str(node.value))

    generator, names, tried = random.Random(0), {"a": 5, "b": 7, "n": 3, "t_0": 2, "t_1": 11, "t_2": 13}, 0
    for _ in range(300):
        try:
            content = content_of(
                f"a = 5\nb = 7\nn = 3\nt = [2, 11, 13]\nmetric(0)\nclaim({random_formula(generator, 4)})"
            )
        except CertifyError:  # a division by zero
            continue
        formula, exact = content.program.claim
        text = Spelling(content)(formula).replace("t_{n-1}", "t_2").replace("^", "**")
        python = re.sub(r"(?<=[\w)]) (?=[\w(])", " @ ", text).replace(")", ",)")  # a tuple keeps its brackets
        assert str(value(ast.parse(python, mode="eval").body)) == str(exact), text
        tried += 1
    assert tried > 250


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("h = SmoothFunction(L=1)\ny = solution(h)", "y is a stationary point of h"),
        ("y = solution(-f)", "y is a stationary point of -f"),
        ("B = MonotoneOperator()\ny = solution(f + B)", "y is a zero of f + B"),
        ("B = MonotoneOperator()\ny = solution(f + B)", "a function stands for its (sub)gradients"),
        ("h = SmoothFunction(L=1)\ny = prox(h, 1/2, x[0])", "y = prox_{h/2}(x_0)"),
        ("h = SmoothFunction(L=1)\ny = prox(h, 2, x[0])", "(x_0 - y)/2 = grad h(y)"),
        ("h = SmoothFunction(L=1)\ny = argmin(h, x[0])", "x_0 = grad h(y)"),
        ("h = ConvexFunction()\ny = search(h, x[0], x_star)", "h'(y) is orthogonal to y - x_0, x_star"),
        ("h = ConvexFunction()\ny = grad(h, x[0])", "h'(.) is any one (sub)gradient"),
        ("h = UserDefined()\ny = subgradient(h, x[0])", "y is a (sub)gradient of h at x_0"),
        ("h = ConvexFunction()\nC = ConvexFunction()\ny = solution(h + C)", "the sum of subgradients of its terms"),
        ("for i in through(0, 2):\n  h[i] = SmoothFunction(L=i + 1)", "h_i is differentiable and (i + 1)-smooth"),
        ("for i in through(0, 2):\n  assume(f(x[0]) <= i)", "For i = 0, ..., 2:\n  assume that f(x_0) <= i"),
        ("for i in through(0, 2):\n  for j in through(0, i):\n    a[i, j] = i", "a_{i,j} = i for j = 0, ..., i"),
        ("Id = MonotoneOperator()\ny = prox(Id, 1, x[0])", "y is in (Id + 'Id')^(-1)(x_0)"),
        ("for a_b in through(1, 3):\n  x[a_b] = x[0]", "x_{a_b} = x_0"),
    ],
)
def test_the_words_follow_the_classes_and_the_names(lines, words):
    assert words in stated(f"{START}{lines}\nmetric(0)")


@pytest.mark.parametrize(
    "dead",
    [
        "if 1 < 0:\n  assume(nonsense(1, 2) <= 0)",
        "for k in through(1, 0):\n  assume(f(x[0]) <= 0)",
        "if 0 < 1:\n  if 1 == 2:\n    metric(7)",
    ],
)
def test_a_line_that_never_ran_is_not_printed(dead):
    assert stated(f"{START}{dead}\nmetric(0)") == stated(f"{START}metric(0)")


def test_a_claim_is_a_bound_only_if_it_is_proved():
    tight, loose, false = (str(proved(DESCENT + f"claim(1/({c}*n + 2))").theorem) for c in (4, 3, 5))
    assert "Then f(x_n) - f(x_star) <= 1/(4 n + 2) = 1/10 = 0.1.\nThere is" in tight
    assert "<= 1/(3 n + 2) = 1/8 = 0.125.\nMore sharply, f(x_n) - f(x_star) <= 1/10 = 0.1." in loose
    undecided = str(proved(DESCENT + "claim(1/(5*n + 2))", upper_only=True).theorem)
    for text, verdict in ((false, "false"), (undecided, "undecided")):
        assert [line for line in text.splitlines() if "5 n" in line] == [
            f"The claim that the worst case is at most 1/(5 n + 2) = 1/12 = 0.08333333...: {verdict}."
        ]


def test_a_long_bound_is_rounded_outwards():
    content, bound = content_of(DESCENT), fmpq(7**50, 3 * 7**50 + 1)
    content = replace(content, upper=Upper(bound, [], None), witness=SimpleNamespace(bound=bound, growing=False))
    text = "\n".join(describe(unproved(content)))
    assert "<= 0.3333334.\n" in text and ">= 0.3333333;" in text and "the file has its exact value" in text


@pytest.mark.parametrize("text", ["1/3", "-2/3", "sqrt(2)*1e-9", "-pi*1e20", "0.99999999", "1234567", "10^7", "1e-5"])
def test_decimals_lie_on_their_side_and_near(text):
    low, high = enclosure(x := parse(text))
    below, above = (parse("{}e{}".format(*rounded(end, up))) for end, up in ((low, False), (high, True)))
    assert below <= x <= above and above - below <= abs(x) / 10**6
    assert len(Decimal(rounded(low, False)[0]).as_tuple().digits) <= 8


def test_a_rate_is_stated_exactly_whatever_is_claimed():
    # Where a potential is negative, V_{k+1} <= r V_k does not give the same with a larger r.
    text = str(proved(RATE + "claim(1 - gamma)").theorem)
    assert "V_k = |x - x_star|^2" in text and "takes the state (x, x_star) to (y, x_star)" in text
    assert "Then V_{k+1} <= (1/4) V_k" in text and "(1 - gamma) V_k" not in text
    content = replace(content_of(RATE), upper=Upper(fmpq(7**50, 3 * 7**50 + 1), [], None))
    assert "V_k <= r^k V_0 along every run, where r = 0.3333333..." in "\n".join(describe(unproved(content)))


def test_a_bound_that_the_zero_instance_attains_is_not_called_tight():
    decrease = START + "y = x[0] - grad(f, x[0])\nmetric(f(y) - f(x[0]))\nclaim(0)"
    theorem = proved(decrease).theorem
    assert (theorem.status, theorem.verdict) == ("tight", "tight")
    assert "the inequality holds" in str(theorem) and "tight" not in str(theorem)
    # Here the zero instance is not allowed, so that equality is news.
    assert "this bound is tight" in str(proved(decrease.replace("<= 1", "== 1")).theorem)


def test_names_that_look_alike_get_different_symbols():
    names = ["x0", "xs", "lam", "lmbda", "λ", "x_old", "x_bar", "eps", "epsilon", "a_b_c", "d", "_"]
    content = content_of(
        START + "".join(f"{name} = vector()\n" for name in names) + "c[0] = 1\nx1[0] = 2*x0\nmetric(0)"
    )
    notation = Notation(content)
    symbols = dict(zip(content.statement.vectors, (notation.vectors[k] for k in range(len(notation.vectors)))))
    assert len({*symbols.values(), notation.dimension}) == len(symbols) + 1
    assert [symbols[name] for name in ("x_0", "x0", "x1_0", "x_bar", "f'(x_star)")] == [
        *("x_{0}", r"\mathrm{x0}", "x^{(1)}_{0}", r"\bar{x}", r"\nabla f(x_{\star})")
    ]
    assert notation.symbols.numbered("c") == r"\bar{c}_{1}"  # c_1 would pass for a term of the sequence c


def test_a_point_that_only_a_condition_defines_is_introduced():
    text = "f = SmoothFunction(L=1)\nx = vector()\ny = prox(f, 3, x)\nz = argmin(f, x)\nmetric(f(y) - f(z))"
    assert "y satisfies (x - y)/3 = grad f(y); z satisfies x = grad f(z)." in " ".join(stated(text).split())
    assert "$y$ satisfies $" in typeset(text)


def test_conditions_and_classes_are_worded_as_in_a_paper():
    text = """\
A = StronglyMonotoneOperator(mu=0)
f = SmoothStronglyConvexFunction(mu=0, L=1)
x = vector()
for k in through(0, 3):
  if 0 < abs(k - 1):
    if k < 3:
      y[k] = x - k*A(x)
  if 0 < abs(k):
    z[k] = k*x
  else:
    w[k] = x
metric(f(x))"""
    assert "A is a maximal monotone operator; f is 1-smooth and convex;" in stated(text)
    assert all(end in stated(text) for end in ("if k != 1 and k < 3\n", "k x if k != 0\n", "w_k = x if k = 0\n"))
    assert "strongly" not in typeset(text) and r"k \\ne 1 \\text{ and } k < 3" in typeset(text)
