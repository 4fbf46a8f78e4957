"""An edited copy of PEPit is the user's own code."""

import ast
import shutil
from pathlib import Path

import PEPit
import pytest
from sdp_comparison import built

from certify.kernel.errors import InputError
from certify.run.pepit import stock

ROOT = Path(PEPit.__file__).parent
SCRIPT = """\
from PEPit import PEP
from PEPit.functions import *
from PEPit.primitive_steps import proximal_step
problem = PEP()
f = problem.declare_function({})
problem.set_performance_metric(proximal_step(problem.set_initial_point(), f, 1)[2] - f(f.stationary_point()))
"""


@pytest.fixture
def with_copy(tmp_path):
    """Builds the script beside a copy of PEPit in which these files are changed."""
    shutil.copytree(ROOT, tmp_path / "PEPit", ignore=shutil.ignore_patterns("examples", "__pycache__"))

    def build(changes, declared="ConvexFunction"):
        for name, change in changes.items():
            path = tmp_path / "PEPit" / name
            path.write_bytes(change(path.read_text() if path.exists() else "").encode())
        (tmp_path / "script.py").write_text(SCRIPT.format(declared))
        statement = built(tmp_path / "script.py")[1].statement
        return type(statement.functions[0].kind).__name__, [step.kind for step in statement.steps], statement

    return build


def test_the_digests_are_those_of_pepits_files():
    found = []
    for path in sorted(ROOT.rglob("*.py")):
        parts = path.relative_to(ROOT.parent).with_suffix("").parts
        if "examples" not in parts:
            found += stock.digests(".".join(parts).removesuffix(".__init__"), path.read_bytes())
    assert found == stock.DIGESTS


def test_comments_docstrings_and_line_endings_change_nothing(with_copy):
    def restyle(text):
        return ("# ours\n" + ast.unparse(ast.parse(text.replace("Args:", "Arguments:")))).replace("\n", "\r\n")

    files = ["pep.py", "functions/convex_function.py", "primitive_steps/proximal_step.py"]
    assert with_copy(dict.fromkeys(files, restyle))[:2] == ("ConvexFunction", ["argmin", "stationary"])


def test_an_edited_class_states_its_own_inequalities(with_copy):
    kind, _, statement = with_copy(
        {"functions/convex_function.py": lambda text: text.replace("fi - fj", "fi + 7 - fj")}
    )
    assert kind == "UserDefined" and [h.matrix[0][0].constant for h in statement.hypotheses] == [7, 7]


def test_an_edited_step_runs_as_written(with_copy):
    edit = {"primitive_steps/proximal_step.py": lambda text: text.replace("x0 - gamma * gx", "x0 - 3 * gamma * gx")}
    kind, steps, statement = with_copy(edit)
    assert (kind, steps) == ("ConvexFunction", ["stationary"]) and statement.definitions[2] == {0: 1, 1: -3}


def test_a_new_class_works(with_copy):
    source = (ROOT / "functions/convex_function.py").read_text().replace("ConvexFunction", "Mine")
    edit = {
        "functions/mine.py": lambda _: source,
        "functions/__init__.py": lambda text: text + "\nfrom .mine import Mine as Ours\n__all__ += ['Ours']\n",
    }
    assert with_copy(edit, "Ours")[0] == "UserDefined"
    assert with_copy({})[0] == "ConvexFunction"


@pytest.mark.parametrize("name", ["function.py", "wrappers/cvxpy_wrapper.py", "tools/dict_operations.py"])
def test_an_edit_of_the_core_is_refused_by_name(with_copy, name):
    with pytest.raises(InputError, match=Path(name).name):
        with_copy({name: lambda text: text + "\nEDITED = True\n"})
