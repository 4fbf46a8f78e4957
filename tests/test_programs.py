"""Programs that are read from the source, each compared with the statement that the run built."""

import ast
import json
import re
import textwrap
from pathlib import Path

import pytest

import certify
from certify import methods
from certify.kernel.errors import InputError
from certify.kernel.numbers import is_zero
from certify.kernel.reader import class_named
from certify.kernel.unroll import unroll
from certify.model.build import Model
from certify.numbers import values
from certify.numbers.recognise import NotFound
from certify.proof.matching import match
from certify.run import runner
from certify.run.programs import capture, programs_of
from certify.run.targets import target_of

DATA = Path(__file__).parent / "data"
THEOREMS = {
    node.name: [argument.arg for argument in node.args.args]
    for node in ast.parse((DATA / "theorems.py").read_text()).body
    if isinstance(node, ast.FunctionDef) and node.name != "start"
}
VALUES = dict.fromkeys(("mu", "q"), "1/10") | dict.fromkeys(("beta", "delta", "lam"), "1/5")
VALUES |= {"L": 2, "M": 2, "A": 2, "D": 1, "L1": 1, "c": 1, "k": 3, "gamma": "1/3", "theta": "3/2", "alpha": "1/4"}
IMPORTS = """import math
import numpy as np
from PEPit import PEP, null_point
from PEPit.functions import *
from PEPit.operators import *
from PEPit.primitive_steps import *
"""
START = """problem = PEP()
f = problem.declare_function(SmoothConvexFunction, L=1)
xs, x = f.stationary_point(), problem.set_initial_point()
problem.set_initial_condition((x - xs) ** 2 <= 1)
"""
END = "problem.set_performance_metric(f(x) - f(xs))\nproblem.solve()\n"


def solves_of(target, parameters):
    """Each solve's statement and origin, and the closed form."""
    found, target = [], target_of(target)

    def solve(problem):
        found.append((Model(problem).statement, capture(problem, target, run.parameters, run.session)))
        return 1.0

    run = runner.Execution(target, values.resolve(target.completed(parameters)), solve)
    run.execute()
    return found, run.closed_form


def first_match(statement, origin):
    for lines in programs_of(origin):
        try:
            unrolled, program = unroll(lines, {}, class_named)
            match(statement, unrolled)
        except (NotFound, InputError):
            continue
        return program
    raise NotFound("no candidate is the statement")


def program_of(target, **parameters):
    return first_match(*solves_of(target, parameters)[0][-1])


def lines_of(script, folder, **parameters):
    (folder / "script.py").write_text(IMPORTS + script, encoding="utf-8")
    return program_of(folder / "script.py", **parameters).lines


def has_loop(lines):
    return any(line.startswith("for ") for line in lines)


def require_one_text(target, names):
    """For every n, the text is short and the same, and its claim is the closed form."""
    texts = set()
    for n in (1, 3, 7) if "n" in names else (None,):
        (solved,), closed_form = solves_of(target, {name: (VALUES | {"n": n})[name] for name in names})
        program = first_match(*solved)
        assert has_loop(program.lines) == (n is not None)
        assert len(program.lines) <= 26 and max(map(len, program.lines)) <= 130
        assert closed_form is None or is_zero(program.claim[1] - closed_form)
        texts.add(tuple(line for line in program.lines if line != f"n = {n}"))
    return texts


@pytest.mark.parametrize("name", THEOREMS)
def test_a_theorem_has_one_short_text(name):
    assert len(require_one_text(f"{DATA / 'theorems.py'}:{name}", THEOREMS[name])) == 1


@pytest.mark.parametrize("name", [name for name in methods.NAMES if "n" in methods.Builder(name).parameters])
def test_a_method_has_one_short_text(name):
    builder = methods.Builder(name)
    names = [key for key in builder.parameters if key not in builder.defaults] or ["L", "gamma", "n"]
    assert len(require_one_text(name, names)) == 1


def test_nesterov_reads_like_a_paper():
    assert program_of(f"{DATA / 'theorems.py'}:nesterov", L=1, n=20).lines == [
        "L = 1",
        "n = 20",
        "f = SmoothConvexFunction(L=L)",
        "x_star = solution(f)",
        "x[0] = vector()",
        "assume(norm2(x[0] - x_star) <= 1)",
        "t[0] = 1",
        "y[0] = x[0]",
        "for k in through(0, n - 1):",
        "  x[k + 1] = y[k] - grad(f, y[k])/L",
        "  t[k + 1] = (1 + sqrt(4*t[k]^2 + 1))/2",
        "  y[k + 1] = x[k + 1] + (t[k] - 1)/t[k + 1]*(x[k + 1] - x[k])",
        "metric(f(x[n]) - f(x_star))",
        "claim(L/(2*t[n - 1]^2))",
    ]


def contraction(mu, L):
    problem, gamma = certify.PEP(), 2 / (L + mu)
    f = problem.declare_function(certify.functions.SmoothStronglyConvexFunction, mu=mu, L=L)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_lyapunov_function((x - xs) ** 2 + f.gradient(x) ** 2, [x], [x - gamma * f.gradient(x)])
    return problem


def test_a_recurrence_lists_its_state():
    lines = program_of(contraction, mu=1, L=3).lines
    assert "gamma = 2/(L + mu)" in lines
    assert sum(line.startswith("becomes(") for line in lines) == 6


def test_a_built_problem_is_read_from_its_callers(tmp_path):
    script = tmp_path / "built.py"
    script.write_text(
        "from certify import PEP\nfrom certify.functions import *\n"
        + START
        + "for k in range(3):\n    x = x - f.gradient(x)\n"
        + END.replace("problem.solve()", "found = solves_of(problem, {})[0]")
    )
    variables = {"solves_of": solves_of}
    exec(compile(script.read_text(), script, "exec"), variables)  # noqa: S102
    assert "  x[k + 1] = x[k] - grad(f, x[k])" in first_match(*variables["found"][0]).lines


def test_a_symbolic_parameter_is_used_and_not_defined(monkeypatch):
    found, execute = [], runner.Execution.execute

    def capturing(run):
        def solve(problem, answer=run.solve):
            found.append(next(programs_of(capture(problem, run.target, run.parameters, run.session))))
            return answer(problem)

        run.solve = solve
        execute(run)

    monkeypatch.setattr(runner.Execution, "execute", capturing)
    certify.prove("proximal-gradient", L=1, gamma=1, n=1, where="0 < mu < 1", upper_only=True)
    symbolic = [lines for lines in found if not any(line.startswith("mu =") for line in lines)]
    assert "f = SmoothStronglyConvexFunction(mu=mu, L=L)" in symbolic[0]
    assert symbolic[0][-1] == "claim((1 - gamma*mu)^(2*n))"


def test_a_given_value_replaces_that_of_the_script(tmp_path):
    script = "n = 2\ngamma = 1 / n\n" + START + "for _ in range(n):\n    x -= gamma * f.gradient(x)\n" + END
    assert lines_of(script, tmp_path, n=3)[:2] == ["n = 3", "gamma = 1/n"]


def test_the_code_is_not_run_again(tmp_path, capsys):
    script = "def step():\n    print('called')\n    return 1\n" + START + "x = x - step() * f.gradient(x)\n" + END
    assert "x[1] = x[0] - grad(f, x[0])" in lines_of(script, tmp_path)
    assert capsys.readouterr().out.count("called") == 1


@pytest.mark.parametrize(
    "loop",
    [
        "for k in range(3):\n    x = x - (1.5 if k & 1 else 2.5) * f.gradient(x)\n",
        "for k in range(9):\n    if k == 3:\n        break\n    x = x - f.gradient(x)\n",
        "k = 1\nwhile k < 8:\n    x, k = x - f.gradient(x) / k, 2 * k\n",
    ],
)
def test_a_loop_that_cannot_be_kept_is_written_out(loop, tmp_path):
    lines = lines_of(START + loop + END, tmp_path)
    assert not has_loop(lines) and lines[-1] == "metric(f(x[3]) - f(x_star))"


def test_a_notebook_is_read(tmp_path):
    cells = [IMPORTS, "%matplotlib inline\n" + START, "for k in range(3):\n    x = x - f.gradient(x)", END]
    notebook = tmp_path / "descent.ipynb"
    notebook.write_text(json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}))
    assert has_loop(program_of(notebook).lines)


def test_a_list_that_a_library_changed_is_taken_from_the_run(tmp_path):
    script = "h = np.ones(2)\nnp.multiply(h, 3, out=h)\n" + START + "for a in h:\n    x = x - a * f.gradient(x)\n" + END
    assert "h = [3, 3]" in lines_of(script, tmp_path)


def test_the_reason_names_the_line(tmp_path):
    with pytest.raises(NotFound, match=r"script.py, line 11: .*@.* is not read"):
        lines_of(START + "x = np.ones(2) @ [x, f.gradient(x)]\n" + END, tmp_path)


def test_names_do_not_clash(tmp_path):
    script = "grad, k, x_k = 1, 2, 3\n" + START + "for _ in range(k):\n    x = x - grad / x_k * f.gradient(x)\n" + END
    assert "  x[j + 1] = x[j] - grad_b/x_k_b*grad(f, x[j])" in lines_of(script, tmp_path)


# Scripts in many styles, each after a line with its name.
STYLES = dict(re.findall(r"(?ms)^#= (\w+)\n(.*?)(?=^#= |\Z)", (DATA / "styles.txt").read_text()))


@pytest.mark.parametrize("style", STYLES)
def test_a_style_keeps_its_loop(style, tmp_path):
    (tmp_path / "script.py").write_text(IMPORTS + STYLES[style])
    solves, _ = solves_of(tmp_path / "script.py", {})
    assert solves and all(has_loop(first_match(*solved).lines) for solved in solves)


@pytest.mark.filterwarnings("ignore:Silver")
def test_the_examples_of_pepit():
    """Three have a partition, and one sets a parameter of its class after the samples that define it."""
    failed = []
    for example in json.loads((DATA / "pepit_examples.json").read_text()):
        try:
            program_of(example["target"], **example["args"])
        except NotFound:
            failed.append(example["target"].partition(":wc_")[2])
    assert set(failed) <= {
        "cyclic_coordinate_descent",
        "randomized_coordinate_descent_smooth_convex",
        "randomized_coordinate_descent_smooth_strongly_convex",
        "inconsistent_halpern_iteration",
    }


def stated(target, claim=None, **parameters):
    """The lines of the program that the kernel accepted, if there is one."""
    result = certify.prove(target, claim, upper_only=True, **parameters)
    assert not any("fault" in note for note in result.notes)
    return (program := result.theorem.content.program) and program.lines


def stated_script(script, folder):
    (folder / "script.py").write_text(IMPORTS + script, encoding="utf-8")
    return stated(folder / "script.py")


def test_robust_momentum_has_its_formulas():
    lines = stated("robust-momentum", mu=0.1, L=1, lam=0.2)
    assert {"kappa = L/mu", "beta = kappa*rho^3/(kappa - 1)", "y[0] = x[0] + gamma*(x[0] - x[-1])"} <= {*lines}


@pytest.mark.parametrize(
    ("name", "parameters", "k"),
    [("nesterov_potential", {"k": 3, "c": 1}, 3), ("strongly_convex_potential", {"A": 2, "q": "1/10"}, 0)],
)
def test_a_potential_has_indices(name, parameters, k):
    lines = program_of(f"{DATA / 'theorems.py'}:{name}", **parameters).lines
    assert f"k = {k}" in lines and lines[-1] == "metric(V[k + 1] - V[k])"
    names = [line.partition(" = ")[0] for line in lines[-8:-1]]
    assert names == ["x[k]", "z[k]", "y[k]", "x[k + 1]", "z[k + 1]", "V[k]", "V[k + 1]"]


def test_the_next_state_is_the_later_one_whatever_the_sign(tmp_path):
    script = START + "V = lambda x: (x - xs) ** 2\nu = x - f.gradient(x)\n"
    lines = lines_of(script + END.replace("f(x) - f(xs)", "V(x) - V(u)"), tmp_path)
    assert "x[k + 1] = x[k] - grad(f, x[k])" in lines and lines[-1] == "metric(V[k] - V[k + 1])"


def test_two_steps_are_not_called_one(tmp_path):
    script = START + "before = (x - xs) ** 2\n" + "x = x - f.gradient(x)\n" * 2 + "after = (x - xs) ** 2\n"
    lines = lines_of(script + END.replace("f(x) - f(xs)", "after - before"), tmp_path)
    assert "after = norm2(x[2] - x_star)" in lines


@pytest.mark.parametrize(
    ("start", "following", "line"),
    [
        ("'w_1'", "f'w_{k + 2}'", "  w[k + 2] = w[k + 1] - grad(f, w[k + 1])"),
        (r"r'\theta_0'", r"r'\theta_{%d}' % (k + 1)", "  theta[k + 1] = theta[k] - grad(f, theta[k])"),
        ("'anchor'", "None", "x[0] = anchor"),
        ("'x_{start}'", "None", "x[0] = x_start"),
        ("'x_{0,1}'", "None", None),
        ("'first point'", "None", None),
        ("'$x_0$'", "None", None),
        ("None", "['x_5', 'x_7'][k]", "x[7] = x[5] - grad(f, x[5])"),
    ],
)
def test_a_set_name_is_kept_or_the_statement_stays_plain(start, following, line, tmp_path):
    loop = f"for k in range(2):\n    x = x - f.gradient(x)\n    x.set_name({following})\n"
    lines = stated_script(f"{START}x.set_name({start})\n{loop}{END}", tmp_path)
    assert line in lines if line else lines is None


def test_typed_formulas_stay_formulas():
    lines = stated("gradient-descent", "L/(4n L gamma + 2)", L=2, n=2, gamma="1/(L sqrt(n+1))")
    assert "gamma = 1/(L*sqrt(n + 1))" in lines and lines[-1] == "claim(L/(4*n*L*gamma + 2))"


def test_reading_is_bounded(tmp_path):
    script = "total = 0\nfor i in range(10**5):\n    total += 1\n" + START
    lines = lines_of(script + "for k in range(2):\n    x = x - 10**5 / total * f.gradient(x)\n" + END, tmp_path)
    assert lines[0] == "total = 100000" and sum(line.startswith("for ") for line in lines) == 1


@pytest.mark.parametrize(
    ("formula", "value"), [("mod(7, 3)", 1), ("mod(-1, 3)", 2), ("mod(1, 0)", None), ("mod(1/2, 2)", None)]
)
def test_mod_takes_whole_numbers(formula, value):
    lines = ["x = vector()", "metric(norm2(x))", f"claim({formula})"]
    if value is None:
        with pytest.raises(InputError):
            unroll(lines, {}, class_named)
    else:
        assert unroll(lines, {}, class_named)[1].claim[1] == value


@pytest.mark.parametrize(
    ("step", "metric"),
    [
        ("x1 = x - f.gradient(x)\n", "V(1, x1) - V(0, x)"),
        ("x1 = x\nfor _ in range(1):\n    x1 = x1 - f.gradient(x1)\n", "V(1, x1) - V(0, x)"),
    ],
)
def test_a_potential_takes_the_indices_of_its_points(step, metric, tmp_path):
    script = START + "def V(k, x):\n    return k * (f(x) - f(xs)) + (x - xs) ** 2\n" + step
    assert lines_of(script + END.replace("f(x) - f(xs)", metric), tmp_path)[-1] == "metric(V[1] - V[0])"


def test_earlier_cells_are_read(tmp_path):
    cells = ["from certify import PEP\nfrom certify.functions import *\n" + START, "a typing error"]
    cells += ["for k in range(3):\n    x = x - f.gradient(x)\n" + END.replace("problem.solve()", "")]
    cells += ["found = [solves_of(problem, {})[0] for _ in range(1)]"]
    (last := tmp_path / "cell.py").write_text(cells[-1])
    variables = {"solves_of": solves_of, "_ih": cells}
    exec(cells[0] + cells[2], variables)  # noqa: S102
    exec(compile(cells[-1], last, "exec"), variables)  # noqa: S102
    assert has_loop(first_match(*variables["found"][0][0]).lines)


DESCENT = START + "for k in range(n):\n    x = x - h * f.gradient(x)\n" + END


def function_with(signature, first_line):
    return f"def descent({signature}):\n" + textwrap.indent(f"{first_line}\n{DESCENT}", "    ")


@pytest.mark.parametrize(
    "script",
    [f"h, n = 1, 2\n{DESCENT}h = 0.5\n{DESCENT}", function_with("h, n=2", "") + "descent(1)\ndescent(0.5)\n"],
    ids=["flat", "calls"],
)
def test_a_later_problem_leaves_the_program_alone(script, tmp_path):
    (tmp_path / "script.py").write_text(IMPORTS + script)
    first, second = (first_match(*solved).lines for solved in solves_of(tmp_path / "script.py", {})[0])
    assert "h = 1" in first and "h = 0.5" in second


@pytest.mark.parametrize(
    ("signature", "change", "expected"),
    [
        ("h=3, L=2, n=2", "h = min(h, 1 / L)", {"h = 3", "h_b = min(h, 1/L)"}),
        ("h=1, L=2, n=2", "h /= L", {"h = 1", "h_b = h/L"}),
        ("h=None, L=2, n=2", "if h is None: h = 1 / L", {"h = 1/L"}),
        ("h=1, n=2", "n = n + 1", {"n = 2", "n_b = n + 1"}),
        ("L=2, n=2", "h = 1; h = h / L", {"h = 1/L"}),
        ("n=2", "h = round(3.2); h = min(h, 0.5)", {"h = 0.5"}),
    ],
)
def test_a_reassigned_variable_shows_only_values_that_it_had(signature, change, expected, tmp_path):
    (tmp_path / "script.py").write_text(IMPORTS + function_with(signature, change))
    assert expected <= {*program_of(f"{tmp_path / 'script.py'}:descent").lines}


def test_a_reassigned_argument_is_read_from_the_caller(tmp_path):
    script = function_with("h=5, L=2, n=2", "h = min(h, 1 / L)") + "step = 3\ndescent(step)\n"
    assert {"step = 3", "h = min(step, 1/2)"} <= {*lines_of(script, tmp_path)}


@pytest.mark.parametrize("items", ["({})", "[{}]", "tuple({})"])
def test_unpacked_items_have_their_own_names(items, tmp_path):
    points = items.format("problem.set_initial_point() for _ in range(2)")
    loop = f"u, v = {points}\nfor k in range(2):\n    x = x - f.gradient(x) + u - v\n"
    assert "  x[k + 1] = x[k] - grad(f, x[k]) + u - v" in lines_of(START + loop + END, tmp_path)


def test_a_potential_takes_the_index_of_its_weights(tmp_path):
    script = START + "k = 1e5\nV = lambda k, x: k * (f(x) - f(xs)) + (x - xs) ** 2\nx1 = x - f.gradient(x)\n"
    lines = lines_of(script + END.replace("f(x) - f(xs)", "V(k + 1, x1) - V(k, x)"), tmp_path)
    assert lines[-1] == "metric(V[k + 1] - V[k])"


def test_a_variable_keeps_what_a_library_gave(tmp_path):
    loop = "h = np.linspace(1, 2, 3)\nfor a, b in zip(h, [1, 2, 3]):\n    x = x - a / b * f.gradient(x)\n"
    assert "h = [1, 1.5, 2]" in lines_of(START + loop + END, tmp_path)


def test_a_decimal_keeps_the_digits_that_a_float_drops(tmp_path):
    lines = lines_of(START + "x = x - 1.612_345_678_901_234_567 * f.gradient(x)\n" + END, tmp_path)
    assert "x[1] = x[0] - 1.612345678901234567*grad(f, x[0])" in lines
