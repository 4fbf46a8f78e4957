"""`%load_ext certify` in a real IPython kernel."""

import nbclient
import nbformat
import pytest

CELLS = {
    "before": """
import numpy as np
from math import sqrt
from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

def descend(step):
    problem = PEP()
    f = problem.declare_function(SmoothConvexFunction, L=1)
    best, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - best) ** 2 <= 1)
    problem.set_performance_metric(f(x - step / 3 * f.gradient(x)) - f(best))
    return problem
""",
    "load": "%load_ext certify",
    "build": "problem = descend(np.linspace(0, 1, 8)[2])",
    "solve": "tau = problem.solve(verbose=0)",
    "go on": "print(type(tau).__name__, f'{tau:.6f}', sqrt(2) ** 2 == 2, problem.residual.ndim == 2)",
    "rounded": "import math\ndescend(math.erf(1)).solve();",
    "define": "def third():\n    return descend(1).solve(), 3 / 10",
    "prove": "import certify\nprint(certify.prove(third).verdict)",
    "pools": """
from concurrent.futures import ThreadPoolExecutor
from joblib import Parallel, delayed
ThreadPoolExecutor().submit(lambda: descend(1).solve()).result()
Parallel(2)([delayed(lambda: descend(3).solve())()]);
""",
    "reset": "%reset -f",
    "example": """
from PEPit.examples.unconstrained_convex_minimization import wc_gradient_descent
print("%.6f %.6f" % wc_gradient_descent(L=3, gamma=1 / 3, n=2, verbose=-1))
""",
    "unload": "%unload_ext certify",
    "after": "from PEPit import PEP\nprint(0.1 + 0.2, PEP.__module__)",
}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS.values()])
    nbclient.NotebookClient(notebook, timeout=120).execute(cwd=tmp_path_factory.mktemp("notebook"))
    return {name: "\n".join(map(text_of, cell.outputs)) for name, cell in zip(CELLS, notebook.cells)}


def text_of(output):
    if output.output_type == "error":
        return f"{output.ename}: {output.evalue}"
    return output.text if output.output_type == "stream" else output.data["text/plain"]


def test_every_result_can_be_displayed(shown):
    assert [text for text in shown.values() if "Error" in text] == []


def test_a_solve_shows_the_exact_bound_even_for_names_from_before_the_extension(shown):
    assert "21/50" in shown["solve"]


def test_the_notebook_goes_on_with_a_float(shown):
    assert shown["go on"].split() == ["float", "0.420000", "True", "True"]


def test_a_rounded_number_is_listed(shown):
    assert "0.8427007929497149" in shown["rounded"] and "0.8427" not in shown["solve"]


def test_a_function_of_a_cell_is_a_target(shown):
    assert shown["prove"].split()[-1] == "tight"


def test_solves_in_threads_and_workers_are_shown(shown):
    assert "3/10" in shown["pools"] and "1/6" in shown["pools"]


def test_pepits_examples_are_proved_from_a_cell(shown):
    assert "3/10" in shown["example"] and shown["example"].split()[-2:] == ["0.300000", "0.300000"]


def test_unloading_gives_floats_and_pepit_back(shown):
    assert shown["after"].split() == ["0.30000000000000004", "PEPit.pep"]
