"""What a script does to PEPit's objects has the effect that it has in PEPit, or is refused by name."""

import threading
import warnings

import PEPit
import PEPit.functions
import PEPit.primitive_steps
import pytest
from sdp_comparison import built, differences

from certify.kernel.errors import InputError
from certify.model.algebra import Point, null_point
from certify.model.build import Model
from certify.run.runner import run

HEAD = """\
import copy
import numpy as np
import PEPit
from PEPit import PEP, BlockPartition, Constraint, Expression, Function, Point, PSDMatrix
from PEPit.functions import *
from PEPit.operators import *
from PEPit.primitive_steps import *
"""
START = """
problem = PEP()
f, h = problem.declare_function(SmoothConvexFunction, L=1), problem.declare_function(ConvexFunction)
F = f + 2 * h
xs, x0 = F.stationary_point(), problem.set_initial_point()
problem.set_initial_condition((x0 - xs) ** 2 <= 1)
x, s, hx = proximal_step(x0 - f.gradient(x0), h, 2)
problem.set_performance_metric(F(x) - F(xs))
"""
SEARCH = "y, gy, fy = exact_linesearch_step(x, f, [s, x0 - x]); problem.set_performance_metric(fy - f(xs))\n"
LINEAR = "M = LinearOperator(2); problem.add_constraint(M.T.gradient(M.gradient(x)) * M.T.gradient(x0) <= 1)\n"
BLOCKS = """P = problem.declare_block_partition(3); b = BlockSmoothConvexFunctionCheap(P, [1, 2, 3])
problem.add_constraint(b(x0) - b(x0 - P.get_block(b.gradient(x0), 1)) <= P.get_block(1 * x, 0) * P.get_block(1 * x, 0))
"""
GROWTH = "q = ConvexQGFunction(1); q.stationary_point(); q.stationary_point(); problem.add_constraint(q(x) <= q(x0))\n"
PREPARE = "problem._prepare_constraints(0)\n"
EDITS = {
    "none": "",
    "a sum's sample": "F.list_of_points.clear(); problem.add_constraint(F(x) <= 3 + F(x0))",
    "a term's sample": "del f.list_of_points[0]",
    "appended to a sum": "F.list_of_points.append((x0, s, hx)); problem.add_constraint(F(x0) <= 1)",
    "gradients of sums": "problem.add_constraint(F.gradient(x0) * F.gradient(x0) + (h - f).gradient(x + s) ** 2 <= 1)",
    "smooth sums": "G = f + SmoothFunction(3) / 3; problem.add_constraint(G.gradient(x0) * G.gradient(1 * x0) <= G(s))",
    "a step on a sum": "problem.add_constraint(proximal_step(x, F, 0.5)[2] <= F(exact_linesearch_step(x, F, [s])[0]))",
    "a sum's weights": "F.decomposition_dict[f] = 3; problem.add_constraint(F(x0) <= 1)",
    "a sum's constraints": "F.add_constraint(s**2 <= 1); F.add_psd_matrix([[s**2, hx], [hx, 1]])",
    "two values at a point": "r = RsiEbFunction(0.1, 1); r(x); r.add_point((x, xs, Expression()))",
    "a function struck off": "Function.list_of_functions.remove(h)",
    "a line search": SEARCH,
    "a condition by its name": SEARCH
    + "for c in f.list_of_constraints: c.activated = c.name != 'exact_linesearch(None)_to_new_x_from_None'",
    "mirror steps": "y = bregman_proximal_step(s, f, h, 0.5)[0]; bregman_gradient_step(s, y, F, 2)",
    "its condition removed": SEARCH + "f.list_of_constraints.pop(1)",
    "its condition deactivated": SEARCH + "f.list_of_constraints[0].deactivate()",
    "its condition changed": SEARCH + "f.list_of_constraints[2].expression = gy * x0",
    "its sample removed": SEARCH + "f.list_of_points.pop()",
    "a transpose": LINEAR + "del M.T.list_of_points[0]",
    "its own transpose": LINEAR + "M.T = M",
    "another transpose": LINEAR + "M.T = MonotoneOperator(); M.T.gradient(x); M.T.gradient(s)",
    "a class's matrix": LINEAR + PREPARE + "M.list_of_class_psd[1].deactivate()",
    "an entry of it": LINEAR + PREPARE + "M.list_of_class_psd[0].matrix_of_expressions[0, 0] += 1",
    "an entry of a matrix": "T = problem.add_psd_matrix([[hx, 0], [0, 1]]); T.matrix_of_expressions[1, 1] = s**2",
    "a matrix removed": "problem.add_psd_matrix([[hx, 0], [0, 1]]); problem.list_of_psd = []",
    "blocks": BLOCKS + "P.add_constraint(s**2 <= 1); del P.list_of_constraints[0]",
    "a block forgotten": BLOCKS + "P.blocks_dict.popitem()",
    "blocks by hand": BLOCKS + "P.blocks_dict[s] = [x, x0, xs]",
    "orthogonality": BLOCKS + PREPARE + "P.list_of_constraints[4].deactivate()",
    "a minimiser forgotten": GROWTH + "q.list_of_stationary_points.pop()",
    "all minimisers forgotten": GROWTH + "q.list_of_stationary_points = []",
    "a minimiser's sample": GROWTH + "del q.list_of_points[0]",
    "a constraint by its number": "h.add_constraint(s**2 <= 1); c = s**2 >= 2; h.add_constraint(s**2 <= 3)\n"
    "h.list_of_constraints = [c for c in h.list_of_constraints if c.get_name() != 'Constraint 3']",
    "prepared again": PREPARE + "f.list_of_class_constraints[0].deactivate()\n" + PREPARE,
    "a prepared list": PREPARE
    + "problem._list_of_prepared_constraints = problem._list_of_prepared_constraints[:-2] + [hx <= 1]",
    "a class constraint too early": "f.list_of_class_constraints.append(hx <= 1)",
    "a copy of the problem": "problem = copy.copy(problem); problem.list_of_constraints = [(x0 - xs) ** 2 <= 4]",
    "a copy of a constraint": "c = copy.copy(problem.list_of_constraints[0]); c.expression += hx; h.add_constraint(c)",
    "a copy of a function": "problem.add_constraint(copy.copy(f)(s) <= 1)",
    "an instance's method": "f.set_smoothness_convexity_constraint_i_j = h.set_convexity_constraint_i_j",
}
BEFORE = {
    "a subclass of PEP": """
class PEP(PEP):
    def add_constraint(self, constraint, name=None):
        super().add_constraint(constraint.expression <= 3, name)
    def _prepare_constraints(self, verbose=1):
        super()._prepare_constraints(verbose)
        self._list_of_prepared_constraints[3].deactivate()
""",
    "an oracle of one's own": """
class SmoothConvexFunction(SmoothConvexFunction):
    def oracle(self, point):
        g, value = super().oracle(point)
        return g + point / 4, value
""",
    "a patched add_point": """
plain = Function.add_point
Function.add_point = lambda self, triplet: plain(self, (triplet[0], triplet[1] * 3, triplet[2]))
""",
    "a patched writer": """
plain = Function.add_constraints_from_two_lists_of_points
Function.add_constraints_from_two_lists_of_points = lambda self, **given: plain(self, **given, symmetry=True)
""",
    "a patched step": """
plain = PEPit.primitive_steps.proximal_step
PEPit.primitive_steps.proximal_step = lambda x0, f, gamma: plain(x0, f, gamma / 3)
from PEPit.primitive_steps import proximal_step
""",
}


@pytest.fixture
def script(tmp_path):
    """Writes a script, and afterwards undoes what it has patched in the real PEPit."""
    owners = [PEPit.Function, PEPit.primitive_steps]
    saved = [(owner, name, value) for owner in owners for name, value in vars(owner).items() if callable(value)]

    def write(after, before=""):
        (tmp_path / "script.py").write_text(HEAD + before + START + after + "\n")
        return tmp_path / "script.py"

    with warnings.catch_warnings(action="ignore"):
        yield write
    for owner, name, value in saved:
        setattr(owner, name, value)


@pytest.mark.parametrize("name", [*EDITS, *BEFORE])
def test_an_edit_has_the_effect_that_it_has_in_pepit(script, name):
    assert differences(script(EDITS.get(name, ""), BEFORE.get(name, ""))) == ([], [])


def test_a_patch_ends_with_its_run(script):
    built(script("", BEFORE["a patched writer"]))
    assert not built(script(""))[1].statement.hypotheses[1:]


@pytest.mark.parametrize(
    ("edit", "steps", "hypotheses"),
    [
        ("a line search", ["stationary", "argmin", "line search"], 1),
        ("a term's sample", ["argmin"], 1),
        ("its condition removed", ["stationary", "argmin"], 3),
        ("its sample removed", ["stationary", "argmin"], 4),
    ],
)
def test_the_statement_has_only_the_steps_that_remain(script, edit, steps, hypotheses):
    statement = built(script(EDITS[edit]))[1].statement
    assert ([step.kind for step in statement.steps], len(statement.hypotheses)) == (steps, hypotheses)


@pytest.mark.parametrize(
    ("edit", "hypotheses"),
    [
        (PREPARE + "problem.add_constraint(hx <= 1)", 2),
        (PREPARE + "f.list_of_class_constraints.pop()", 1 + 5),
        (PREPARE + "f.list_of_class_constraints.append(hx <= 1)", 2),
        (PREPARE + "f.list_of_class_constraints.pop(); f(s)", 1 + 11),
        ("first, problem = problem, copy.deepcopy(problem); first.add_constraint(hx <= 1)", 1),
    ],
)
def test_a_change_after_preparing_counts(script, edit, hypotheses):
    assert len(built(script(edit))[1].statement.hypotheses) == hypotheses


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ("x.decomposition_dict[x0] = 2", "decomposition_dict"),
        ("hx.decomposition_dict = {1: 0}", "decomposition_dict"),
        ("x0.counter = 0", "counter"),
        ("Point.counter = 0", "Point.counter"),
        ("Expression.__le__ = Expression.__ge__", "Expression.__le__"),
        ("Function.list_of_functions = [f]", "list_of_functions"),
        ("PEP._solve_with_wrapper = None", "_solve_with_wrapper"),
        ("PEP.prepare = lambda self: None", "prepare"),
        ("problem.list_of_constraints[0].equality_or_inequality = 'less'", "equality_or_inequality"),
        (PREPARE + "problem.add_constraint(problem.objective <= 0.1)", "problem.objective"),
        (PREPARE + "problem._list_of_prepared_constraints[0].expression += 1", "problem.objective"),
        (PREPARE + "f.list_of_class_constraints[0].deactivate(); del f.list_of_points[0]", "cannot be carried over"),
    ],
)
def test_an_edit_that_cannot_count_is_refused_by_name(script, edit, named):
    with pytest.raises(InputError, match=named):
        built(script(edit))


def test_a_patch_that_the_run_would_not_see_is_refused(script, monkeypatch):
    monkeypatch.setattr(PEPit.functions.ConvexFunction, "add_class_constraints", lambda self: None)
    with pytest.raises(InputError, match="ConvexFunction.add_class_constraints was patched"):
        built(script(""))


def test_each_thread_builds_its_own_problem():
    barrier, sizes = threading.Barrier(2, timeout=20), []

    def build(new_problem, kind, point, count):
        problem = new_problem()
        barrier.wait()
        total = sum(kind() for _ in range(count))
        problem.set_performance_metric(total(point()))
        barrier.wait()
        sizes.append((count, point.counter, len(Model(problem).statement.functions)))
        problem.solve()

    def both():
        classes = PEPit.PEP, PEPit.functions.ConvexFunction, PEPit.Point
        threads = [threading.Thread(target=build, args=(*classes, count)) for count in (2, 3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    run(both, {}, lambda problem: 0.5)
    assert sorted(sizes) == [(2, 3, 2), (3, 4, 3)]


def test_the_origin_that_all_problems_share_takes_no_name():
    assert (null_point + 0).named("mine").name is None and Point().named("mine").name == "mine"


def test_a_worker_process_edits_its_own_copy_of_a_problem(script):
    sizes = []
    in_workers = """
import multiprocessing
def work():
    problem.add_constraint(f(s) + ConvexFunction()(s) <= 1)
    problem.solve()
problem.solve()
for _ in range(2):
    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join()
problem.solve()
"""

    def solve(problem):
        statement = Model(problem).statement
        sizes.append(([len(f.samples) for f in statement.functions], len(statement.steps)))
        return 0.5

    run(str(script(in_workers)), {}, solve)
    assert sizes == [([3, 2], 2), ([4, 2, 1], 2), ([4, 2, 1], 2), ([3, 2], 2)]
