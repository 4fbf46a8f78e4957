"""The arithmetic of a script stays exact, and what cannot is marked as rounded."""

import math

import numpy as np
import pytest

from certify.kernel.numbers import is_zero
from certify.numbers.convert import exact, noting_rounded
from certify.numbers.floats import Exact, Rounded
from certify.run.runner import run

HEADER = """\
import copy, functools, json, math, operator, statistics
from fractions import Fraction
from math import pi, sqrt, log2
import numpy as np
from numpy import linspace
from certify import PEP
def report(keep):
    keep(value())
    return PEP()
def value():
"""


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(code):
        *statements, last = code.split("; ")
        lines = [line for statement in (*statements, f"return {last}") for line in statement.splitlines()]
        (tmp_path / "script.py").write_text(HEADER + "".join(f"    {line}\n" for line in lines))
        kept = []
        run(f"{tmp_path / 'script.py'}:report", {"keep": kept.append}, lambda problem: None)
        return kept[0]

    return evaluate


EXACT = {
    "0.1 + 0.2": "3/10",
    "0.1234567890123456 * 1": "0.1234567890123456",
    "1 / 7 - 1e-20": "1/7 - 10^-20",
    "3 ** -2": "1/9",
    "pow(3, -2) + operator.truediv(1, 7)": "16/63",
    "2 ** 0.5 * 8 ** (1 / 3)": "2*sqrt(2)",
    "(1 + sqrt(1 + 4 * ((1 + sqrt(5)) / 2) ** 2)) / 2": "(1 + sqrt(7 + 2*sqrt(5)))/2",
    "x = 1; x /= 3; x **= 2; x -= 1; x": "-8/9",
    "x = [1, 2]; x[-1] /= 7; x[1]": "2/7",
    "class C: a = 1; C.a /= 7; C.a": "1/7",
    "float(1 / 7) + float('0.1') + np.float64(1) / 7": "2/7 + 1/10",
    "Fraction(1, 7) * 0.1 + Fraction(2) ** Fraction(1, 2)": "1/70 + sqrt(2)",
    "7.5 // 2 + 7.5 % (2 / 3)": "3 + 1/6",
    "max(1 / 3, 0.3) + min(sqrt(2), 1.5) + abs(-1 / 7)": "1/3 + sqrt(2) + 1/7",
    "round(2 / 3, 2)": "0.67",
    "math.cos(pi / 4) + np.sin(np.pi / 6) + math.log(math.e)": "sqrt(2)/2 + 3/2",
    "math.exp(1 / 3) * np.log(3)": "exp(1/3)*log(3)",
    "log2(8) + np.log10(1000) + math.log(1 / 9, 3)": "4",
    "1 / np.inf + 1 / 3": "1/3",
    "sum(map(sqrt, [2, 8])) + math.fsum([1 / 7]) + math.prod([1 / 3, 3])": "3*sqrt(2) + 8/7",
    "statistics.mean([sqrt(2), 0]) + math.hypot(1, 1)": "3*sqrt(2)/2",
    "copy.deepcopy([1 / 7])[0] + json.loads('0.1') / 3": "1/7 + 1/30",
    "linspace(0, 1, 8)[1] + np.linspace(0, 1, 7, endpoint=False)[1]": "2/7",
    "np.arange(0.1, 0.4, 0.1).sum() + (np.arange(3) / 7)[1]": "6/10 + 1/7",
    "np.logspace(-1, 0, 3)[1] + np.geomspace(1, 2, 3)[1]": "sqrt(1/10) + sqrt(2)",
    "h = np.zeros(3); h[0] = 1; h[1:] += 1 / 7; h /= 3; np.cumsum(h)[-1]": "3/7",
    "h = np.empty((2, 2)); h[:] = 1; (np.sqrt(2 * h) @ np.ones(2))[0]": "2*sqrt(2)",
    "(np.eye(2) / 7).dot([1, 2])[1] + np.dot([1 / 3, 1], [1, 1])": "2/7 + 4/3",
    "np.mean([1, 2, 4]) + np.array([1, 1, 2]).mean() + np.mean(np.ones((3, 2)) / 7, axis=0)[0]": "11/3 + 1/7",
    "np.average([1, 2], weights=[1, 6])": "13/7",
    "np.array([1, 2], dtype=float)[0] / 7 + np.array([1 / 7]).astype(float)[0]": "2/7",
    "np.full(2, 1 / 7)[0] + np.ones_like(np.array([0.5]))[0] / 7 + np.full_like(np.zeros(1), 1 / 7)[0]": "3/7",
    "np.sqrt(np.arange(3))[2] + np.sqrt([2, 3])[1] + np.power(2, 1 / 2)": "2*sqrt(2) + sqrt(3)",
    "(np.arange(1, 4) ** -1.0)[2] + (0.1 * np.arange(4))[3] + np.divide(1, 7)": "1/3 + 3/10 + 1/7",
    "np.max([1 / 7, 0.1]) + np.maximum(1 / 7, 0) + np.abs(-1 / 7) + np.clip(1 / 7, 0, 1)": "4/7",
    "np.concatenate([np.zeros(1), [1 / 7]])[1] + np.append(np.ones(1), 1 / 7)[1] + np.diag([1 / 7, 1])[0, 0]": "3/7",
    "np.where(np.arange(2) > 0, 1 / 7, 0)[1] + np.prod([1 / 7, 2])": "3/7",
    "np.linalg.norm([1, 1]) + np.linalg.inv([[2, 1], [1, 4]])[0, 0]": "sqrt(2) + 4/7",
    "np.linalg.solve(np.array([[0, 7.0], [1, 1]]), [1, 1])[0]": "6/7",
    "np.linalg.solve([[sqrt(2), 1], [1, sqrt(2)]], np.eye(2))[1, 1]": "sqrt(2)",
    "np.linalg.matrix_power(np.eye(2) / 7, 2)[0, 0] + np.add.reduce([1 / 7, 1])": "1/49 + 8/7",
    "np.vectorize(lambda k: 1 / k)([7])[0] + np.floor(sqrt(2)) / 7 + np.round(1 / 3, 1)": "2/7 + 3/10",
    "import sympy; float(sympy.sqrt(2) * (1 / 7))": "sqrt(2)/7",
}


@pytest.mark.parametrize("code", EXACT)
def test_arithmetic_is_exact(evaluate, code):
    value = evaluate(code)
    assert type(value) is Exact
    assert is_zero(value.number - exact(EXACT[code]))


AS_IN_PYTHON = {
    "f'{1 / 3:.3f} {sqrt(2)} {1 / 4!r}' + ' %.2e %d %s' % (1 / 3, 7 / 2, 0.1)": f"0.333 {2**0.5} 0.25 3.33e-01 3 0.1",
    "[round(2.5), round(7 / 2), int(-7 / 2), math.floor(-sqrt(2)), math.ceil(0.1 * 30)]": [2, 4, -3, -2, 3],
    "[isinstance(1 / 3, float), log2(8).is_integer(), log2(7).is_integer(), 1 / 3 < np.inf]": [True, True, False, True],
    "[{0.5: 'a'}[1 / 2], {2: 'b'}[4 / 2], json.dumps([1 / 4])]": ["a", "b", "[0.25]"],
    "[0.1 + 0.2 == 0.3, sqrt(2) ** 2 == 2, sqrt(2) > 1.4142135623730950488, math.log(4) == 2 * math.log(2)]": [True]
    * 4,
    "x = y = [1]; x += [2]; [y, 'a' * 2, 7 // 2, 2 ** 70, (1 + 2j) * 0.5]": [[1, 2], "aa", 3, 2**70, 0.5 + 1j],
    "[np.zeros(2, dtype=int).dtype.kind, np.arange(3).dtype.kind, np.linspace(1, 5, 3, dtype=int).tolist()]": [
        "i",
        "i",
        [1, 3, 5],
    ],
    "h = np.linspace(0, 1, 3); [h[h > 0.4].tolist(), int(np.argmax(h)), np.isnan(h).any(), np.allclose(h, h)]": [
        [0.5, 1],
        2,
        False,
        True,
    ],
    "h = np.zeros(2); h[0] = np.nan; [np.isnan(h).tolist(), np.nanmax(h), str(np.ones(2) / 4)]": [
        [True, False],
        0,
        "[0.25 0.25]",
    ],
    "[type(1 / 3) is float, np.array(object=[1]).tolist(), np.linspace(0, 1, 2, axis=0).tolist()]": [True, [1], [0, 1]],
    "match 0.5:\n  case 0.5: x = 'matched'; x": "matched",
    "try: 1 / 0.0\nexcept ZeroDivisionError: x = 'raised'; x": "raised",
    "try: sqrt(-1)\nexcept ValueError: x = 'raised'; x": "raised",
    "with np.errstate(all='ignore'): x = (1 / np.zeros(1))[0], np.isnan(np.sqrt(-1.0)); x": (math.inf, True),
    "np.random.seed(0); [np.random.randint(9), np.random.default_rng(0).permutation(3).tolist()]": [
        np.random.RandomState(0).randint(9),
        np.random.default_rng(0).permutation(3).tolist(),
    ],
}


@pytest.mark.parametrize("code", AS_IN_PYTHON)
def test_exact_numbers_behave_as_floats(evaluate, code):
    assert evaluate(code) == AS_IN_PYTHON[code]


NUMERICS = {
    "x = 1.0\nfor _ in range(200): x = (x + 2 / x) / 2; x": math.sqrt(2),
    "x = 1.0\nfor _ in range(5000): x = math.cos(x); x": 0.7390851332151607,
    "sum(1 / k ** 2 for k in range(1, 30000)) + 1 / 29999.5": math.pi**2 / 6,
    "from scipy.optimize import brentq; brentq(lambda x: x ** 3 - 2.0, 0, 7 / 3) / 2": 2 ** (1 / 3) / 2,
    "from scipy import optimize; optimize.fsolve(lambda x: [x[0] ** 2 - 1 / 3], np.ones(1))[0] * 1": 3**-0.5,
    "import scipy.optimize as o; o.minimize(lambda x: np.sum((x - pi) ** 2), np.zeros(2)).x[0] * 1": math.pi,
    "import scipy.linalg; scipy.linalg.eigvalsh(np.array([[1.0, 1], [1, 0]]))[1] + 0": (1 + 5**0.5) / 2,
    "np.linalg.eigvalsh(np.ones((2, 2)) / 7)[1] * math.gamma(1 / 2)": 2 / 7 * math.pi**0.5,
    "x = np.linspace(0, 1, 400); a, b = np.meshgrid(x, x); np.sqrt(a * b + 2).max() * 1": math.sqrt(3),
    "a = np.eye(200) / 3; (a @ a).sum() * 1": 200 / 9,
    "np.random.seed(1); np.random.rand(2)[0] / 3": np.random.RandomState(1).rand() / 3,
}


@pytest.mark.parametrize("code", NUMERICS)
def test_numerics_go_on_in_floats_and_count_as_rounded(evaluate, code):
    value = evaluate(code)
    assert type(value) is Rounded
    assert value == pytest.approx(NUMERICS[code], rel=1e-6)


def test_weights_made_from_a_rounded_number_add_up_to_one(evaluate):
    a, b = evaluate("a = math.erf(1); a / 3, 1 - a / 3")
    with noting_rounded() as rounded:
        assert exact(a) + exact(b) == 1
    assert rounded == {math.erf(1): exact(repr(math.erf(1)))}


def test_plots_and_tables_take_exact_numbers(evaluate):
    code = (
        "import matplotlib.figure, pandas as pd, io; axes = matplotlib.figure.Figure().subplots(); "
        "x = np.linspace(0.1, 1, 4); axes.imshow(np.eye(2) / 3); line, = axes.semilogy(x, 1 / x, lw=0.5); "
        "axes.figure.savefig(io.BytesIO()); table = pd.DataFrame({'x': x}); "
        "line.get_xdata().tolist(), str((table.x * (1 / 2)).dtype)"
    )
    assert evaluate(code) == ([0.1, 0.4, 0.7, 1.0], "float64")


def test_numbers_that_only_seem_equal_are_listed():
    with noting_rounded() as rounded:
        assert Exact("log(4)") == Exact("2*log(2)")
    assert list(rounded) == [math.log(4)]


def test_a_float32_counts_as_rounded(evaluate):
    third, half = evaluate("h = np.zeros(2, np.float32); h[:] = 1 / 3, 1 / 2; float(h[0]), float(h[1])")
    assert (type(third), type(half)) == (Rounded, Exact)
    tenth = evaluate("float(np.float32(0.1))")
    assert (type(tenth), tenth) == (Rounded, float(np.float32(0.1)))


def test_numpys_booleans_and_scalars_keep_arithmetic_exact(evaluate):
    code = "g = np.ones(1)[0] / 7; (g > 0) / 3 + (g > 0) * g + g.astype(float) + (g + [1])[0] + sum(map(float, [g]))"
    assert evaluate(code).number == exact("4/3 + 4/7")


@pytest.mark.parametrize(
    ("code", "answer", "listed"),
    [
        ("int(0.3 / 0.1)", 3, {0.3 / 0.1: "3"}),
        ("math.ceil(0.1 * 3 * 10)", 3, {0.1 * 3 * 10: "3"}),
        ("len(np.arange(1, 1.3, 0.1))", 3, {(1.3 - 1) / 0.1: "3"}),
        ("0.3 // 0.1", 3, {2.0: "3"}),
        ("0.3 % 0.1", 0, {0.3 % 0.1: "0"}),
        ("round(2.675, 2)", 2.68, {2.67: "2.68"}),
        ("0.1 + 0.2 <= 0.3", True, {0.1 + 0.2: "0.3"}),
        ("np.linspace(0, 1, 11)[3] == 0.3", True, {0.1 * 3: "0.3"}),
        ("sqrt(2) ** 2 > 2", False, {math.sqrt(2) ** 2: "2"}),
        ("(0.3 / 0.1).is_integer()", True, {0.3 / 0.1: "3"}),
        ("int(0.35 / 0.1) + round(0.3 / 0.1) + (0.1 + 0.2 < 1) + (np.linspace(0, 0.9, 4)[3] == 0.9)", 8, {}),
    ],
)
def test_an_answer_that_floats_would_not_give_is_listed(tmp_path, code, answer, listed):
    (tmp_path / "script.py").write_text(f"{HEADER}    return {code}\n")
    kept = []
    found = run(f"{tmp_path / 'script.py'}:report", {"keep": kept.append}, lambda problem: None).rounded
    assert (kept, found) == ([answer], {value: exact(text) for value, text in listed.items()})


def test_libraries_that_look_up_types_get_plain_floats(evaluate):
    pytest.importorskip("yaml"), pytest.importorskip("click")
    assert evaluate("import yaml; yaml.safe_dump({'g': [0.5]}) + yaml.dump([0.25])") == "g:\n- 0.5\n- 0.25\n"
    command = "click.command()(click.option('--g', default=0.5)(lambda g: g / 7))"
    assert float(evaluate(f"import click; {command}([], standalone_mode=False)")) == 0.5 / 7


def test_the_floor_of_a_large_irrational_number_is_exact():
    assert math.floor(Exact("sqrt(2) * 10^200")) == math.isqrt(2 * 10**400)


def test_a_function_without_source_shares_its_variables(evaluate):
    source = "n = 0\\ndef count():\\n global n\\n n += 1\\ndef read(): return n"
    code = f"v = {{}}; exec('{source}', v); count, read = v['count'], v['read']; read(); count(); read(), v['n']"
    assert evaluate(code) == (1, 1)


def test_an_array_may_hold_expressions_beside_numbers(evaluate):
    code = "x = PEP().set_initial_point(); m = np.array([[0.5, x * x], [1, 1]]); m[1, 0] = e = x * x; m[1, 0] is e"
    assert evaluate(code)
