"""Scripts from end to end: the bounds that are proved, and what a script reads back after `solve`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import PEPit
import pytest
import sympy
from PEPit.functions import SmoothConvexFunction, SmoothStronglyConvexFunction

import certify

SCRIPTS = Path(__file__).parent / "scripts"
VALUES = {
    "array_of_steps.py": ["3/10"],
    "grid_of_steps.py": ["9409/10000", "8281/10000", "289/400", "121/100"],
    "star_convex.py": ["2/3"],
    "mixed_points.py": ["25/72"],
    "potential.py": ["0"],
    "resolvent.py": ["4/9"],
    "one_point.py": ["0"],
    "low_dimension.py": ["81/625"],
    "sdp_matrices.py": ["1"],
    "wrapper_status.py": ["1/6"],
}


@pytest.mark.parametrize("name", VALUES)
def test_a_script_proves_its_true_value(name):
    results = certify.prove(SCRIPTS / name, verbose=-1).all
    assert len(results) == len(VALUES[name])
    for result, value in zip(results, map(sympy.Rational, VALUES[name])):
        assert value <= result.verified_tau <= value + (value or 1) / sympy.Integer(10**6)
        assert not result.rounded


def test_weights_from_a_file_give_the_bound_of_the_method():
    result = certify.prove(SCRIPTS / "loaded_weights.py", verbose=-1, upper_only=True)
    assert float(result.verified_tau) == pytest.approx(0.06610689944)
    assert sum(sympy.Rational(result.rounded[w]) for w in (1.281753525125321, -0.28175352512532087)) == 1


@pytest.mark.parametrize("name", ["steep.py", "drop_sample.py", "dropped_inequalities.py"])
def test_no_finite_bound_gives_no_number(name, capsys):
    result = certify.prove(SCRIPTS / name, verbose=-1)
    assert result.verified_tau in (None, sympy.oo) and result.status in ("unbounded", "unknown")
    assert "None" in "".join(capsys.readouterr())


def contraction(seen):
    problem = PEPit.PEP()
    f = problem.declare_function(SmoothStronglyConvexFunction, mu=0.1, L=1, name="f")
    x, y = problem.set_initial_point("x"), problem.set_initial_point("y")
    problem.set_initial_condition(start := (x - y) ** 2 <= 1)
    problem.set_performance_metric(gap := (x - f.gradient(x) - y + f.gradient(y)) ** 2)
    seen["tau"] = problem.solve(verbose=0, solver="CLARABEL")
    seen["read"] = [start.eval_dual(), gap.eval(), np.linalg.norm((x - y).eval())]
    seen["duals"] = f.get_class_constraints_duals()
    seen["names"] = [constraint.get_name() for constraint in problem._list_of_prepared_constraints]
    seen["sizes"] = [PEPit.Point.counter, x.eval().shape, problem.G_value.shape, problem.F_value.shape]
    seen["residual"] = problem.residual


def test_a_script_reads_back_what_pepit_gives():
    ours, theirs = {}, {}
    certify.prove(lambda: contraction(ours), verbose=-1)
    contraction(theirs)
    assert type(ours["tau"]) is float and ours["tau"] == pytest.approx(0.81)
    assert ours["read"] == pytest.approx(theirs["read"], abs=1e-5)
    assert (ours["names"], ours["sizes"]) == (theirs["names"], theirs["sizes"])
    assert ours["residual"] == pytest.approx(theirs["residual"], abs=1e-3)
    ((name, table),) = theirs["duals"].items()
    assert list(ours["duals"][name].columns) == list(table.columns) == ["x", "y"]
    assert ours["duals"][name].to_numpy() == pytest.approx(table.to_numpy(), abs=1e-3)


def test_the_least_of_several_metrics_shares_one_unit_of_weight_and_is_interpolated():
    seen = {}

    def method():
        problem = PEPit.PEP()
        f = problem.declare_function(SmoothConvexFunction, L=1)
        best, x = f.stationary_point(), problem.set_initial_point()
        problem.set_initial_condition((x - best) ** 2 <= 1)
        for point in (x, x - f.gradient(x)):
            problem.set_performance_metric(f(point) - f(best))
        problem.solve(dimension_reduction_heuristic="trace")
        seen["weights"] = [constraint.eval_dual() for constraint in problem._list_of_prepared_constraints[:2]]
        seen["gap"] = f.get_interpolator()(x.eval()) - f(x).eval()

    certify.prove(method, verbose=-1)
    assert seen["weights"] == pytest.approx([0, 1], abs=1e-5)
    assert abs(seen["gap"]) < 1e-2


def test_the_command_shows_the_users_line_and_exits_2(tmp_path):
    (tmp_path / "broken.py").write_text("from PEPit import PEP\nPEP().set_initial_pont()\n")
    done = subprocess.run([sys.executable, "-m", "certify", "prove", "broken.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"line 2" in done.stderr and b"PEP().set_initial_pont()" in done.stderr and b"Traceback" not in done.stderr


def test_a_script_that_solves_nothing_is_refused(tmp_path):
    (tmp_path / "idle.py").write_text("x = 1\n")
    with pytest.raises(certify.InputError, match="solved no problem"):
        certify.prove(tmp_path / "idle.py")
