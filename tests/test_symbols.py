"""What a script does with a parameter of a range is done exactly or refused, even if the script catches the refusal."""

# ruff: noqa: E501

import pytest

import certify
from certify.kernel.errors import Undecided
from certify.kernel.ranges import parameter
from certify.numbers.floats import Exact
from certify.run.runner import run

SCRIPT = """\
import cmath, contextlib, copy, decimal, fractions, functools, json, math, pickle, random, statistics, struct
import mpmath, numpy as np, scipy.special, sympy
from certify import PEP
without_source = eval("lambda f, x: f(x)")
def build(a, keep):
    {}
    return PEP()
"""


class Positive:
    """The range a > 0, on which only the signs of monomials are known."""

    def sign(self, x):
        signs = {1 if c > 0 else -1 for c in x.num.coeffs()}
        return (signs.pop(), True) if len(signs) == 1 else None


@pytest.fixture
def execute(tmp_path):
    def execute(code):
        (tmp_path / "script.py").write_text(SCRIPT.format(code.replace("\n", "\n    ")))
        kept = []
        run(f"{tmp_path / 'script.py'}:build", {"a": parameter("a", Positive()), "keep": kept.append}, lambda _: None)
        return kept

    return execute


NEED_A_VALUE = """\
math.atan(a) | math.erf(a) | math.isclose(a, 1) | math.floor(a) | math.copysign(1, a) | math.sqrt(a - 1) | 1 / (a - 1) | a > 1
cmath.sqrt(a) | complex(a) | statistics.pstdev([a, 1]) | statistics.geometric_mean([a]) | decimal.Decimal(a) | int(a)
fractions.Fraction(a) | random.Random(a) | random.Random(0).choices([1, 3], [a, 1]) | struct.pack('d', a) | a.hex()
hash(a) | {1: 3}.get(a) | a in {1, 2} | (a, 1) in {(1, 1)} | pickle.dumps(a) | json.dumps(a) | round(a, 2) | a ** math.inf
float(str(a)) | float('%.2f' % a) | float(f' {a:.2f}') | eval(repr(a)) | str(a) == '1.0' | {'1.0': 3}.get(f'{a:.1f}')
decimal.Decimal(str(a)) | list(map(int, [a])) | without_source(math.atan, a) | without_source(np.arctan, a) | a.is_integer()
np.arctan(a) | np.float32(a) | np.array([a], np.float32) | np.linalg.eigvalsh([[a]]) | np.isclose(a, 1) | scipy.special.erf(a)
np.zeros(1, np.float32).fill(a) | np.linalg.eigvalsh([[1.0]]) * a | np.array([a]).astype(int) | np.array([a]) > 1
mpmath.atan(a) | mpmath.mpf(a) | sympy.atan(a) | sympy.sqrt(2) * a | PEP().set_initial_point() / (a - 1)
"""


@pytest.mark.parametrize("code", [code for line in NEED_A_VALUE.splitlines() for code in line.split(" | ")])
def test_a_refusal_names_its_line_and_cannot_be_caught(execute, code):
    with pytest.raises(certify.InputError, match="line 6|<string>, line 1"):
        execute(f"try: {code}\nexcept Exception: pass")


@pytest.mark.parametrize(
    "code",
    [
        "with contextlib.suppress(ValueError): math.atan(a)",
        "exec('try: math.atan(a)\\nexcept ValueError: pass')",
        "for _ in [0]:\n  try: math.atan(a)\n  finally: break",
    ],
)
def test_other_ways_to_catch_a_refusal(execute, code):
    with pytest.raises(Undecided, match="a is symbolic"):
        execute(code)


@pytest.mark.parametrize(
    "code",
    [
        "print(a, [a], np.array([a]), f'{a:.3f} {a!r:>9}', '%.2f %d%% %s' % (a, 2, a), '{:g}'.format(a)); keep(a)",
        "keep(a if isinstance(a, float) and type(a) is float and np.isscalar(a) else 0)",
        "keep(a if math.isfinite(a) and not math.isnan(a) and not np.isinf(a) and a < math.inf else 0)",
        "try: len(a)\nexcept TypeError: keep(float(a).real)",
        "keep(max(min(a, math.inf), abs(-a), 0))",
        "keep(functools.cache(lambda x: copy.deepcopy(x))(a))",
        "h = np.zeros(2); h[0] = a; np.multiply(h, 2, out=h); keep(np.mean(np.asarray(h, dtype=float)))",
        "keep(without_source(lambda x: x, np.sqrt(a) * math.sqrt(a)))",
    ],
)
def test_what_needs_no_value_is_exact(execute, code):
    (value,) = execute(code)
    assert isinstance(value, Exact) and str(value.number.num) == "t0" and value.number.den == 1
