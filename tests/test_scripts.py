"""PEPit code builds the statement that it means, whatever form it comes in. Nothing is solved here."""

import builtins
import functools
import importlib
import math
import subprocess
import sys
import warnings
from textwrap import dedent

import numpy as np
import PEPit
import pytest
from flint import fmpq
from PEPit.functions import SmoothConvexFunction

from certify.kernel import functions, operators
from certify.kernel.classes import CLASSES, UserDefined
from certify.kernel.errors import InputError, Undecided
from certify.kernel.numbers import is_zero
from certify.kernel.ranges import Condition, Facts, Range, enter
from certify.model.build import Model
from certify.numbers.convert import exact
from certify.run.runner import run

START = """\
from PEPit import *
from PEPit.functions import *
from PEPit.operators import *
problem = PEP()
x = problem.set_initial_point()
"""
STEP = """
problem.set_performance_metric(f(x - step * f.gradient(x)) - f(x))
problem.solve()
"""
FLAT = START + "f = problem.declare_function(SmoothConvexFunction, L=1)\n{}" + STEP


def build(target, **parameters):
    statements = []
    finished = run(target, parameters, lambda problem: statements.append(Model(problem).statement) or 0.5)
    return statements, finished


def step_of(target, **parameters):
    """The length of the last gradient step."""
    statement = build(target, **parameters)[0][-1]
    before, after = statement.functions[0].samples[-2:]
    return -statement.definitions[after.vectors[0]][before.vectors[1]]


def takes_step(length, target, **parameters):
    return is_zero(step_of(target, **parameters) - exact(length))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="script.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return name

    return write


def descend(step, kind=SmoothConvexFunction):
    problem = PEPit.PEP()
    f, x = problem.declare_function(kind, L=1), problem.set_initial_point()
    problem.set_performance_metric(f(x - step * f.gradient(x)) - f(x) + PEPit.null_point**2)
    return problem.solve(), 1 / (4 * step + 2)


@functools.cache
def silver(k):
    return 1 + (1 + np.sqrt(2)) ** (k - 1)


class Schedule:
    def __init__(self, n):
        self.step = 1 / math.sqrt(n)

    def __call__(self):
        return descend(self.halved())

    def halved(self):
        return self.step * 2**-0.5

    @property
    def third(self):
        return self.step / 3

    @functools.cached_property
    def seventh(self):
        return self.step / 7


METHODS = {"short": lambda: descend(1 / 7)}


def test_a_function_in_a_container_and_a_property_run_exactly():
    assert takes_step("1/7", lambda: METHODS["short"]()) and takes_step("1/7", lambda: METHODS.get("short")())
    assert takes_step("1/(3*sqrt(2))", lambda: descend(Schedule(2).third))
    assert takes_step("1/(7*sqrt(2))", lambda: descend(Schedule(2).seventh))


def test_functions_of_every_kind_run_exactly():
    n = 3

    def nested():
        return descend(1 / math.sqrt(n))

    first, second = lambda: descend(2 ** (1 / 2)), lambda: descend(2 ** (1 / 3))
    assert takes_step("1/sqrt(3)", nested)
    assert takes_step("sqrt(2)", first) and takes_step("2^(1/3)", second)
    assert takes_step("1/7", functools.partial(descend, kind=SmoothConvexFunction), step=fmpq(1, 7))
    assert type(silver(2)) is np.float64 and takes_step("2 + sqrt(2)", lambda: descend(silver(2)))
    assert takes_step("1/sqrt(6)", lambda: Schedule(3)())


def test_a_function_shares_its_variables_with_the_caller():
    calls = 0

    def counted():
        nonlocal calls
        calls += 1
        return descend(1)

    build(counted)
    assert calls == 1


def test_a_function_without_source_gets_exact_arguments():
    variables = {"np": np, "PEPit": PEPit}
    body = START.split("\n", 3)[3].replace("PEP", "PEPit.PEP")
    body += "f = problem.declare_function(PEPit.functions.ConvexFunction)\nstep = np.sqrt(step) / 3" + STEP
    exec("def method(step):\n" + "".join(f"    {line}\n" for line in body.splitlines()), variables)
    assert takes_step("sqrt(2)/3", variables["method"], step=fmpq(2))


def test_a_function_whose_file_was_edited_runs_as_it_was_imported(write, monkeypatch, tmp_path):
    write("def method(descend):\n    return descend(2)\n", "edited.py")
    monkeypatch.syspath_prepend(tmp_path)
    method = importlib.import_module("edited").method
    del sys.modules["edited"]
    write("def method(descend):\n    return descend(3)\n", "edited.py")
    assert takes_step(2, lambda: method(descend))


def test_the_closed_form_is_exact_only_if_it_stayed_so():
    finished = build(descend, step=fmpq(1, 3))[1]
    assert (finished.closed_form, finished.theoretical_tau, finished.rounded) == (fmpq(3, 10), 0.3, {})
    finished = build(lambda: descend(math.erf(1)))[1]
    assert finished.closed_form is None
    assert finished.theoretical_tau == 1 / (4 * math.erf(1) + 2)
    assert finished.rounded == {math.erf(1): exact(repr(math.erf(1)))}


def test_a_rounded_parameter_of_a_class_is_listed(write):
    script = write(
        "import math\n" + FLAT.format("f.L = math.erf(1); step = 1; unused = math.erf(2) / 3") + "x / unused"
    )
    assert list(build(script)[1].rounded) == [math.erf(1)]


def test_helper_modules_and_packages_run_exactly(write):
    write("from .steps import STEP", "tools/__init__.py")
    write("import plain\nSTEP = plain.Root(2).value / 3", "tools/steps.py")
    write(
        """\
        from __future__ import annotations
        import dataclasses
        @dataclasses.dataclass
        class Root:
            of: float
            value = property(lambda self: self.of ** 0.5)
        """,
        "plain.py",
    )
    write("def method():\n" + "".join(f"    {line}\n" for line in ["import script"]), "spread/out.py")
    script = write(FLAT.format("import tools.steps; from tools import *; step = STEP + tools.steps.STEP"))
    assert takes_step("2*sqrt(2)/3", script)
    assert takes_step("2*sqrt(2)/3", "spread.out:method")
    assert not {"tools", "plain", "script", "spread"} & sys.modules.keys()


def test_a_script_runs_as_a_program(write):
    text = "\ufeff# Größe\r\nimport argparse, sys\r\n" + FLAT.format(
        "parser = argparse.ArgumentParser(); parser.add_argument('--γ', default=0.1)\n"
        "if __name__ == '__main__': step = len('é') * parser.parse_args().γ / 3.00000000000000000001"
    )
    assert takes_step("0.1/3.00000000000000000001", write((text + "sys.exit(0)").encode()))


def test_a_parameter_overrides_the_assignment_in_a_flat_script(write):
    script = write(FLAT.format("if __name__ == '__main__':\n    n, size = 3, 1\nstep = size / n"))
    assert takes_step("1/7", script, n=7)
    with pytest.raises(InputError, match="assigns no 'sise'.*did you mean size"):
        build(script, sise=1)


def test_our_own_api_runs_exactly_and_may_return_its_problem(write):
    write("""\
        import certify
        def method(n):
            problem = certify.PEP()
            f, x = problem.declare_function(certify.functions.ConvexFunction), certify.Point("x")
            problem.set_performance_metric(f(x - n ** -0.5 * f.gradient(x)))
            problem.closed_form = 1 / n
            return problem
        """)
    assert takes_step("1/sqrt(3)", "script.py:method", n=3)
    assert build("script.py:method", n=3)[1].closed_form == fmpq(1, 3)


ARGUMENTS = {"L": "2", "mu": "1 / 3", "M": "3", "beta": "1 / 7", "rho": "1 / 9", "D": "5"}
STOCK = [
    name for name in (*PEPit.functions.__all__, *importlib.import_module("PEPit.operators").__all__) if name in CLASSES
]


@pytest.mark.parametrize("name", STOCK)
def test_each_of_pepits_classes_is_the_kernels_and_a_subclass_is_not(write, name):
    assert len(STOCK) == 29
    fields = CLASSES[name].__dataclass_fields__
    given = {key: text for key, text in ARGUMENTS.items() if key in fields}
    if "partition" in fields:
        given = {"partition": "problem.declare_block_partition(d=2)", "L": "[1 / 3, 2]"}
    arguments = ", ".join(f"{key}={text}" for key, text in given.items())
    (statement,), _ = build(write(START + f"f = {name}({arguments})\nstep = 1" + STEP))
    kind = statement.functions[-1].kind
    with warnings.catch_warnings(record=True, action="always") as warned:
        (own,), _ = build(write(START + f"class Own({name}): pass\nf = Own({arguments})\nstep = 1" + STEP))
    assert own.functions[-1].kind == UserDefined() and own.hypotheses
    assert bool(warned) == name.endswith("OperatorExpensive")
    assert type(kind) is CLASSES[name] and not statement.hypotheses
    if "partition" in fields:
        assert (fmpq(1, 3), 2) == kind.L
    else:
        assert {key: getattr(kind, key) for key in given} == {key: exact(text) for key, text in given.items()}


def test_attributes_reach_the_kernel(write):
    script = write(
        START
        + dedent("""
        M, A = LinearOperator(2), problem.declare_function(NonexpansiveOperator)
        A.v = Point(is_leaf=False, decomposition_dict={x: 1 / 3}, name="v")
        problem.set_performance_metric(M.T.gradient(M.gradient(x)) * A.gradient(x))
        problem.solve()
        """)
    )
    (statement,), _ = build(script)
    v = statement.vectors.index("v")
    expected = [operators.LinearOperator(fmpq(2)), operators.Transpose(0), operators.NonexpansiveOperator(v)]
    assert [function.kind for function in statement.functions] == expected
    assert statement.definitions[v] == {0: fmpq(1, 3)}


class Flatter(SmoothConvexFunction):
    def add_class_constraints(self):
        super().add_class_constraints()
        self.add_constraints_from_one_list_of_points(self.list_of_points, "flat", lambda x, g, f: g**2 <= 2**0.5)


def test_a_subclass_states_its_inequalities_as_hypotheses():
    (statement,), finished = build(lambda: descend(1, Flatter))
    assert statement.functions[0].kind == UserDefined()
    assert len(statement.hypotheses) == 2 + 2 and not finished.rounded
    assert is_zero(statement.hypotheses[-1].matrix[0][0].constant - exact("sqrt(2)"))


def test_a_patched_class_is_the_users_own_for_that_run_only(write):
    patched = write(FLAT.format("step = 1; SmoothConvexFunction.add_class_constraints = lambda self: None"))
    assert build(patched)[0][0].functions[0].kind == UserDefined()
    assert build(write(FLAT.format("step = 1")))[0][0].functions[0].kind == functions.SmoothConvexFunction(fmpq(1))


def test_a_deactivated_inequality_is_left_out_and_the_others_are_kept(write):
    again = """
first = f.tables_of_constraints["smoothness_convexity"].iloc[0, 1]
first.deactivate()
problem.solve()
f.gradient(2 * x)
problem.solve()
for constraint in problem._list_of_prepared_constraints:
    constraint.activate()
problem.solve()
"""
    statements, _ = build(write(FLAT.format("step = 1") + again))
    found = [(type(s.functions[0].kind).__name__, len(s.hypotheses)) for s in statements]
    assert found == [("SmoothConvexFunction", 0), ("UserDefined", 1), ("UserDefined", 5), ("SmoothConvexFunction", 0)]


@pytest.mark.parametrize("kind", ["Lipschitz", "Cocoercive"])
def test_the_unsound_classes_cannot_be_edited(write, kind):
    text = START + f"f = {kind}StronglyMonotoneOperatorExpensive(0.2, 4)\nstep = 1" + STEP
    with pytest.raises(InputError, match="exclude members"):
        build(write(text + "f.list_of_class_psd[0].deactivate()\nproblem.solve()"))


def test_sums_and_lists_look_as_in_pepit(write):
    script = write(
        START
        + dedent("""
        import copy
        def look(keep):
            f, h = ConvexFunction(), SmoothConvexFunction(1, name="h")
            total = f + h / 3
            best = total.stationary_point()
            f.list_of_points.append((x, x, Expression()))
            problem.set_performance_metric(f(x))
            problem.solve()
            keep([
                isinstance(total, Function) and not total.get_is_leaf(),
                total.decomposition_dict == {f: 1, h: 1 / 3},
                [sample[0] for sample in total.list_of_stationary_points] == [best],
                [sample[0] for sample in f.list_of_points] == [best, copy.deepcopy(x)],
                ((x - best / 3) * x + 1).decomposition_dict == {(x, x): 1, (best, x): -1 / 3, 1: 1},
                Constraint(x**2, "equality").equality_or_inequality == "equality",
            ])
        """)
    )
    seen = []
    build(f"{script}:look", keep=seen.extend)
    assert seen == [True] * 6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("step = 1 / (x - x).missing", "AttributeError"),
        ("step = 1 / 0", "ZeroDivisionError"),
        ("step = = 1", "SyntaxError"),
        ("import not_a_module", "No module named 'not_a_module'"),
        ("from PEPit.functions import Nothing", "cannot import name 'Nothing'"),
        ("problem.add_constraint(1 <= 2)", "expected a constraint"),
        ("problem.solve()", "no metric"),
        ("raise SystemExit('giving up')", "giving up"),
    ],
)
def test_an_error_shows_the_users_line(write, line, cause):
    with pytest.raises(InputError) as raised:
        build(write(FLAT.format(line)))
    assert all(part in str(raised.value) for part in ("script.py, line 7", line, cause))


def test_an_error_in_a_helper_shows_the_helpers_line(write):
    write("def step():\n    return [][0]\n", "helper.py")
    with pytest.raises(InputError, match=r"helper.py, line 2: IndexError.*\n +return \[\]\[0\]"):
        build(write(FLAT.format("import helper; step = helper.step()")))


@pytest.mark.parametrize(
    ("target", "parameters", "message"),
    [
        ("absent.py", {}, "no file absent.py"),
        ("absent.module:method", {}, "No module named 'absent'"),
        ("script.py:methd", {}, "no function 'methd' .did you mean method"),
        ("script.py:method", {}, "needs a value for gamma"),
        ("script.py:method", {"gama": 1}, "no parameter 'gama' .did you mean gamma"),
        ("a b:c", {}, "is not script.py"),
    ],
)
def test_a_bad_target_is_named(write, target, parameters, message):
    write("def method(gamma, n=1): pass")
    with pytest.raises(InputError, match=message):
        build(target, **parameters)


def test_a_fault_of_the_solver_is_not_blamed_on_the_script():
    with pytest.raises(KeyError):
        run(descend, {"step": 1}, lambda problem: {}["fault"])


def test_nothing_stays_patched(write):
    def state():
        modules = [builtins, math, np, PEPit, PEPit.PEP, PEPit.Point, SmoothConvexFunction]
        return [{k: id(v) for k, v in vars(m).items()} for m in modules], [*sys.path], [*sys.argv], [*sys.meta_path]

    before = state()
    build(descend, step=1)
    with pytest.raises(InputError):
        build(write(FLAT.format("import sys; sys.path.append('x'); sys.argv.append('y'); step = None")))
    assert state() == before


def test_an_example_loads_neither_pandas_nor_cvxpy():
    code = """if True:
        import sys
        from certify.run.runner import run
        target = "PEPit.examples.unconstrained_convex_minimization:wc_gradient_descent"
        print(run(target, {"L": 1, "gamma": 1, "n": 50}, lambda problem: 0.5).closed_form)
        print({"pandas", "cvxpy", "PEPit"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1/202", "set()"]


def test_a_symbolic_parameter_stays_symbolic_and_a_branch_needs_the_whole_range():
    span = Range({"step": "1/2"}, [], [Condition("0", True, "step"), Condition("step", True, "1"), ["step", "1"]])
    step = enter(span, Facts())["step"]

    def method(step, threshold):
        assert f"{step:.3f}" == "step" and step != np.inf
        return descend(np.sqrt(np.array([step]) / 2)[0] ** 2 if step < threshold else 0)

    assert takes_step(step / 2, method, step=step, threshold=1)
    finished = build(method, step=step, threshold=1)[1]
    assert is_zero(finished.closed_form * (2 * step + 2) - 1) and finished.theoretical_tau is None
    assert build(lambda step: (descend(1)[0], step * math.erf(1)), step=step)[1].closed_form is None
    with pytest.raises(Undecided, match="(?s)whole range.*step < threshold"):
        build(method, step=step, threshold=fmpq(1, 2))
