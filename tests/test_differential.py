"""For seeded random scripts, the SDP that the real PEPit builds and our statement agree entry by entry."""

import random

import pytest
from random_problems import FAMILIES, HEAD, dec, smooth, start_and_metric
from sdp_comparison import differences

# Each changes the array `h` of step lengths, or shows that a copy does not. {a} and {b} are random decimals.
NUMPY = [
    "h = h * {a} + np.linspace(0, {b}, len(h))",
    "h *= {a}",
    "h[::2] += {b}",
    "h = np.sqrt(h) / np.cumsum(h)[-1]",
    "h = np.minimum(h, {a})[::-1]",
    "h = np.where(h > {a} + 0.001, h, {b})",
    "h = np.tril(np.outer(h, h)).sum(axis=0) / len(h)",
    "h = np.tril(np.ones((len(h), len(h)))) @ h * {b}",
    "other = h.copy(); other[0] = {a}",
    "other = np.array(h); other *= {a}",
    "np.multiply(h, {a}, out=h)",
    "np.add(h[:1], {b}, out=h[-1:])",
    "other = np.asarray(h); other *= {a}",
    "np.copyto(h, h[::-1] * {a})",
    "np.put(h, [0, 1], [{a}, {b}])",
    "view = np.ravel(h); view[0] = {a}",
    "view = h[1:]; view *= {a}",
    "view = h.reshape(1, -1); view[0, -1] = {a}",
]
# Each comes after the method. `g` is one of its functions, and {k} a random number.
EDITS = [
    "del g.list_of_points[{k} % len(g.list_of_points)]",
    "g.list_of_points.pop()",
    "g.list_of_points.remove(g.list_of_points[{k} % len(g.list_of_points)])",
    "g.list_of_points.reverse()",
    "g.list_of_points.clear()",
    "g.list_of_points = g.list_of_points[::2]",
    "g.list_of_points[1:2] = []",
    "g.list_of_points.insert({k} % 3, (Point(), Point(), Expression()))",
    "g.list_of_points += [(Point(), Point() / 3, Expression())]",
    "x_, g_, f_ = g.list_of_points[-1]; g.list_of_points[-1] = (x_, 2 * g_, f_)",
    "x_, g_, f_ = g.list_of_points[-1]; g.list_of_points[-1] = (x_ - g_, g_, f_)",
    "g.list_of_stationary_points[:] = g.list_of_points[-1:]",
    "del g.list_of_constraints[{k} % 3 :: 2]",
    "g.list_of_constraints = []",
    "for c in g.list_of_constraints[{k} % 2 :: 3]: c.deactivate()",
    "for c in g.list_of_constraints[-1:]: c.equality_or_inequality = 'inequality'",
    "for c in g.list_of_constraints[:1]: c.expression = c.expression - 0.25",
    "g.list_of_constraints.append(g.list_of_points[0][1] ** 2 <= 3)",
    "g.list_of_class_psd.append(PSDMatrix([[g.list_of_points[0][0] ** 2, Expression()], [0.5, 1]]))",
    "problem.list_of_constraints.clear()",
    "problem.list_of_constraints[0].expression += g.list_of_points[0][0] ** 2 / 3",
    "problem.list_of_performance_metrics[0] *= 2",
    "problem.list_of_functions.remove(g)",
    "g.reuse_gradient = not g.reuse_gradient; problem.add_constraint(g.gradient(g.list_of_points[0][0]) ** 2 <= 2)",
    "if hasattr(g, 'L'): g.L = g.L * 1.5",
    "problem._prepare_constraints(0)\nfor c in g.list_of_class_constraints[{k} % 3 :: 3]: c.deactivate()",
    "problem._prepare_constraints(0)\nfor c in g.list_of_class_constraints[:2]: c.expression = c.expression - 1",
    "problem._prepare_constraints(0)\ndel problem._list_of_prepared_constraints[-1 - {k} % 2]",
]


def with_numpy(r, n):
    declaration, L, mu = smooth(r)
    changes = [line.format(a=dec(r, 0.3, 1.5), b=dec(r, 0.1, 0.9)) for line in r.sample(NUMPY, 3)]
    return [
        declaration,
        "xs = f.stationary_point(); fs = f(xs); x = x0 = problem.set_initial_point()",
        f"h = np.array({[dec(r, 0.3, 1.9) for _ in range(n + 1)]})",
        *changes,
        f"for step in h: x = x - step / {L} * f.gradient(x)",
        *start_and_metric(r, mu),
    ]


def script(seed):
    r, families = random.Random(f"differential/{seed}"), [*FAMILIES, *[with_numpy] * 5]
    lines = [
        "import numpy as np",
        "from PEPit import Point, PSDMatrix",
        *families[seed % len(families)](r, r.randint(2, 4)),
    ]
    if r.random() < 0.8:
        lines.append(f"g = problem.list_of_functions[{r.randrange(6)} % len(problem.list_of_functions)]")
        lines.append(f"g = getattr(g, 'T', g) if {r.random() < 0.5} else g")
        edit = r.choice(EDITS).format(k=r.randrange(100))
        # PEPit fails on a quadratic with no sample.
        lines += [edit] if "Quadratic" not in "".join(lines) or "clear" not in edit else []
    return HEAD + "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", [*range(25), *(pytest.param(k, marks=pytest.mark.slow) for k in range(25, 500))])
def test_pepit_and_the_statement_agree(seed, tmp_path):
    (tmp_path / "script.py").write_text(script(seed))
    assert differences(tmp_path / "script.py") == ([], []), script(seed)
