"""Small programs do the same to exact arrays as NumPy does to floats: values, shapes, types, errors and writes."""

# ruff: noqa: E501

import math
import pickle
import warnings

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

from certify.numbers.floats import Exact
from certify.run.loader import code_of, new_session

# Eighths are exact as floats too, so that both sides take the same branches.
START = """\
a = np.array([0.5, 2.0, -1.25]); b = np.ones(3) * 1.5; m = np.arange(9.0).reshape(3, 3) / 8 + np.eye(3)
k = np.array([2, 0, 1]); s = np.zeros(3, np.float32); f = np.linalg.eigvalsh(np.diag([1.0, 2.0, 4.0]))
items = [0.25, 3.0, 1.5]; r = None
"""
VECTORS = ["a", "b", "m[0]", "m[:, 1]", "a[::-1]", "k", "s", "f"]
# X and Y stand for vectors.
SOURCES = """\
np.asarray(X) | np.asarray(X, dtype=float) | np.asarray(X, float) | np.asanyarray(X) | np.ascontiguousarray(X)
np.array(X) | np.array(X, copy=False) | np.array(X, float, copy=None) | np.array(X, copy=None, ndmin=2)[0]
X.astype(float) | X.astype(float, copy=False) | X.astype(int) | X.astype(float, 'K', 'unsafe', True, False)
X.real | np.real(X) | X.view() | X.view(float) | X.T | X.copy() | X.ravel() | X.flatten() | X.conj() | np.require(X, float)
np.flip(X) | np.rot90(m)[0] | np.moveaxis(m, 0, 1)[2] | np.hsplit(m, 3)[1][:, 0] | np.einsum('ii->i', m) | m.diagonal()
np.nan_to_num(X, copy=False) | np.nan_to_num(X) | np.trim_zeros(np.append(X, 1))[-3:] | np.atleast_1d(X) | +X | -X | abs(X)
np.broadcast_arrays(X, Y)[1] | np.lib.stride_tricks.sliding_window_view(m.ravel(), 3, writeable=True)[2]
X + Y | X * 0.5 | 2 - X | X / 4 | X ** 2 | X // 0.5 | X % 2 | X @ m | m.dot(X) | items * X | np.maximum(X, 1) | X.clip(0, 1)
np.where(X > 1, Y, 0) | np.sort(X) | np.cumsum(X) | np.roll(X, 1) | np.diag(np.diag(X), 1).repeat(2)[:3] | np.pad(X, 1)[:3]
np.sum(m, 0) | m.mean(axis=0) | np.mean(m, 1) | np.average(m, axis=0, weights=abs(X) + 1) | np.average(m, 0, m * m + 1)
np.linalg.norm(m, axis=0) | np.linalg.norm(m, 1, 0) | np.linalg.norm(m, 2, axis=1) | np.median(m, axis=0) | m.std(0)
np.add.reduce(m) | np.add.reduce(m, 1) | np.multiply.accumulate(X) | np.subtract.outer(X, Y)[1] | np.maximum.reduce(m, axis=0)
np.add.reduceat(X, [0, 1, 1]) | np.add.reduce(m, 0, float) | np.sum(m, axis=0, where=m > 0.5, initial=0.5) | m.sum(0, int)
np.zeros_like(X) | np.full_like(X, 2.5) | np.full(3, X[0]) | np.zeros(3, dtype=X.dtype) | np.full(3, 2.5, int) | np.round(X)
np.array([X[0], Y[1], 1]) | np.array([np.asarray(X[0]), 1, 2]) | np.array(items) | np.fromiter(X, float) | np.block([[0.5, 1, 2], [X]])[0]
np.vectorize(lambda x: x if x > 1 else 0)(X) | np.vectorize(abs, otypes=[float])(X) | np.apply_along_axis(np.sum, 0, m)
np.linspace(-1, 2, 3, dtype=int) | np.linspace(X[0], 2, 3) | np.square(X) | np.sign(X) | np.floor(X) | np.float_power(X, 2)
np.concatenate([X[:1], k[:2]]) | np.hstack([0.5, X[:2]]) | np.insert(X[:2], 0, 3) | np.interp(X, [0, 4], [0, 8])
"""
STATEMENTS = """\
X[0] = 3 | X[1:] = Y[:2] | X[...] = 2.5 | X[k] = items | X[X > 1] = 1 | X[0] = np.array(2.5) | X[0] = Y[:2] | X[1] = Y[2]
X[0] = np.True_ | X[0] = '2' | X[0] = None | r = X * [np.True_, False, 1] | X[:2] = Y | X[0] += 1 | X[1:] *= 0.5 | X.flat[1] = 4 | X.flat = 2 | X.real[0] = 3 | X.real = Y
v = X; v += Y | v = X; v /= 2 | v = X; v *= 1.5 | v = X; v -= m[:1] | v = X; v **= 2 | m @= np.eye(3) * 2
np.multiply(X, 3, out=Y) | np.add(X, 0.5, Y) | np.add(X, Y, out=(X,), where=k > 0) | np.negative(X, out=X) | np.rint(X, Y)
np.add(k, k, out=X) | np.clip(X, 0, 1, out=Y) | X.clip(0, 1, Y) | np.cumsum(X, out=Y) | np.sum(m, 0, None, X) | np.copysign(X, -1, Y)
np.mean(m * 3, axis=0, out=X) | m.mean(0, out=X) | np.round(X, 0, Y) | np.dot(m, b, out=a) | np.matmul(m, X, out=Y) | np.take(X, k, out=Y)
np.add.at(X, [0, 0], 0.5) | np.negative.at(X, [1]) | np.add.reduce(m, 0, out=X) | np.add.accumulate(X, 0, None, Y) | np.greater(X, 1, out=Y)
np.put(X, [0], [3]) | X.put(1, 0.75) | np.place(X, k > 0, [1, 2.5]) | np.putmask(X, k > 0, Y) | np.copyto(X, Y) | np.copyto(X, 2, where=k > 0)
X.fill(2) | X.fill(0.75) | X.sort() | X.partition(1) | np.fill_diagonal(m, X) | np.put_along_axis(X, k[:1], 3.5, 0) | X.__setitem__(0, 1.5)
np.random.default_rng(0).shuffle(X) | np.random.default_rng(0).shuffle(items) | r = np.random.default_rng(0).choice(X, 2)
np.random.default_rng(0).permuted(X, out=X) | np.apply_along_axis(lambda row: row.fill(2) or 0, 0, m) | np.median(X, overwrite_input=True)
for x in np.nditer(X, op_flags=['readwrite']): x[...] = 2 * x | p = np.ma.array(X); X[0] = 7; r = p[0]; p[1] = 5
r = scipy.linalg.blas.dscal(2.0, X).sum() | scipy.linalg.blas.daxpy(X, Y) | p = np.asmatrix(m); p[0, 0] = 3; r = (p * p).sum()
r = X.dtype == float | r = getattr(X, 'dtype', None) == float | r = np.issubdtype(X.dtype, np.floating) | r = X.max(), X.argmin(), X.tolist(), X.any() | r = isinstance(X[0].item(), float)
r = np.average(m, weights=X) | r = np.mean(m, axis=0, keepdims=True) | r = np.linalg.norm(m, keepdims=True) | r = np.sum(X[:0]) + 0.5
r = np.array([X, [1.0]]) | r = np.array(X[0]) + 1 | r = np.linspace(0, 1, 1, retstep=True) | r = X * 1j | r = np.arange(2.0, 0)
r = np.append(X, np.nan); r = r.max(), np.maximum(r, 1), np.sort(r[::-1]) | r = X / 0 | r = (-abs(X) - 1) ** 0.5 | r = np.unique(m, axis=0)
p = np.array([1.5, 2], dtype=object); p[1] = None; p.astype(float, copy=False)[0] = 3; r = p[0], p[1] is None
np.asarray(X, dtype=object)[0] = 3 | p = np.zeros(2, object); p[0] = 0.5; p[1] = [1]; r = p[1]
r = np.block([[X[0], 0.5], [1, 2.0]]) | r = np.linalg.matrix_power(np.eye(2) * 2, -1) | r = np.linalg.solve(np.ones((3, 3)), X) | r = np.ma.sum(X) | r = np.linalg.solve(np.eye(3), X)
"""


# Here X and Y stand for single numbers, and the types of the results count too.
SCALARS = """\
a[2] | m[0, 1] * 0 | 0.5 | 0.0 | -2.0 | 2 | k[1] | f[1] | items[0] | a.sum() | np.sqrt(0.25) | math.sqrt(4.0) | np.float64(2)
float(a[0]) | a.tolist()[0] | a[1].item() | max(a) | np.max(items) | np.mean(k) | np.dot(a, b) | (a @ b) | [*np.linspace(0, 1, 2)][0]
np.linalg.norm(a[:1]) | (a / 0)[0] | math.inf | (a[0] > 0) | np.zeros(2)[0] | np.abs(-0.5) | np.maximum(0.5, 1) | np.round(0.75, 1)
np.diag(a)[0, 1] | np.where(k > 0, 0.5, 1)[0] | math.fsum(a) | sum(a) | np.array([0.5])[0] | (f[0] / 3 * 1.5) | np.append(a, 0.5)[3]
a.astype(object)[0] | round(f[2] ** 0.25, 1)
"""
ON_SCALARS = """\
X | X + Y | X - Y | X * Y | X / Y | X // Y | X % Y | X ** Y | divmod(X, Y) | 1 / X | X ** 0.5 | abs(X) | round(X * 1.0, 1) | min(X, Y)
X < Y | X == Y | ~(X > 0.75) | (X > 0) + (Y > 0) | (X > 0).all() | (X > 0) * 0.5 | X + [0.25, 1] | (1, 2) / X | X * [1.0] | X < [0, 1]
isinstance(X, np.floating) | isinstance(X, np.generic) | isinstance(X, float) | type(X) is float | X.__class__ is np.float64
[t is float for t in map(type, [X, Y])] | hasattr(X, 'dtype') | hasattr(X, 'item') | hasattr(X, '__call__') | X.shape | X.ndim | X.dtype == float | X.T | X.real
X.astype(float) | X.astype(int) | X.item() | X.tolist() | X.copy() | X.sum() | X.reshape(1) | X.clip(0, 1) | X.round(1) | X.flatten()
float(X) | np.float64(X) | np.add(X * 1.0, Y) | math.fabs(X) | pickle.loads(pickle.dumps(X)) | np.isnan(X) | np.sign(X * 1.0)
"""


def listed(text):
    return [item for line in text.splitlines() for item in line.split(" | ")]


TEMPLATES = [*listed(STATEMENTS), *(f"b = {source}; b[1] = 6.5" for source in listed(SOURCES))]


def filled(template, x, y):
    return template.replace("X", x).replace("Y", y)


def described(value):
    if isinstance(value, (list, tuple)):
        return [described(item) for item in value]
    if isinstance(value, np.ndarray):
        is_floats = value.dtype == object and all(isinstance(x, float) for x in value.flat)
        return [str(value.shape), "float64" if is_floats else str(value.dtype), described(value.ravel().tolist())]
    return str(value) if value is None else f"{complex(value) + 0:.5g}"


def outcome(statements, compiler):
    """After each statement: its error, and all variables."""
    variables, steps = {"np": np, "scipy": scipy}, []
    with warnings.catch_warnings(action="ignore"), new_session():
        for statement in [START, *statements]:
            try:
                exec(compiler(statement), variables)
                error = None
            except (TypeError, ValueError, IndexError, ZeroDivisionError) as raised:
                error = "refused" if isinstance(raised, (TypeError, ValueError)) else type(raised)
            steps.append({"error": error} | {x: described(variables[x]) for x in (*"abmksfr", "items")})
    return steps


def exactly(statement):
    return code_of(statement.encode(), "<test>")


def assert_same(statements):
    assert outcome(statements, exactly) == outcome(statements, str), statements


@pytest.mark.parametrize(("x", "y"), [("a", "b"), ("m[:, 1]", "m[0]"), ("k", "a"), ("a[::-1]", "s"), ("f", "a")])
def test_each_statement_does_what_numpy_does(x, y):
    statements = [filled(template, x, y) for template in TEMPLATES]
    assert [text for text in statements if outcome([text], exactly) != outcome([text], str)] == []


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.builds(filled, *map(st.sampled_from, (TEMPLATES, VECTORS, VECTORS))), min_size=2, max_size=5))
def test_programs_do_what_numpy_does(statements):
    assert_same(statements)


def on_scalars(template, x, y, compiler):
    variables = {"np": np, "math": math, "pickle": pickle}
    with warnings.catch_warnings(action="ignore"), new_session():
        exec(compiler(START), variables)
        try:
            exec(compiler(f"r = {filled(template, f'({x})', f'({y})')}; kind = type(r)"), variables)
        except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
            return isinstance(error, ArithmeticError)
    return variables["kind"], described(variables["r"])


@pytest.mark.parametrize(
    ("templates", "numbers"), [("X | 1 / X", SCALARS), (ON_SCALARS, "a[2] | np.zeros(1)[0] | 0.5")]
)
def test_each_number_is_numpys_or_pythons(templates, numbers):
    cases = [(template, x, "0.0") for template in listed(templates) for x in listed(numbers)]
    assert [case for case in cases if on_scalars(*case, exactly) != on_scalars(*case, str)] == []


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.tuples(*(st.sampled_from(listed(text)) for text in (ON_SCALARS, SCALARS, SCALARS))))
def test_scalars_do_what_numpy_does(case):
    assert on_scalars(*case, exactly) == on_scalars(*case, str)


@pytest.mark.parametrize(
    "statement",
    [
        "np.divide(h, 7, out=h)",
        "np.divide(h, 7, h, where=h > 0)",
        "np.divide.at(h, [0], 7)",
        "np.put(h, 0, 1 / 7)",
        "np.copyto(h, 1 / 7)",
        "h.fill(1 / 7)",
        "h[0] = np.array(1 / 7)",
        "np.asarray(h, dtype=float)[0] /= 7",
        "np.real(h)[0] /= 7",
        "h /= 7; np.nan_to_num(h, copy=False)",
        "h[0] = np.average(np.eye(2), axis=0, weights=[1, 6])[0]",
    ],
)
def test_writes_stay_exact(statement):
    variables = {"np": np}
    exec(exactly(f"h = np.ones(2); {statement}; is_exact = h[0] * 7 == 1"), variables)
    assert type(variables["h"][0]) is Exact and variables["is_exact"]
