"""Workers get the caller's functions as they are in memory, and end with the sweep."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import certify

# After n steps of length gamma, the worst case is 1 / (4 n gamma).
MODEL = """
import functools, threading
import certify
from certify.functions import ConvexFunction
from certify.primitive_steps import proximal_step

SCALE, LOCK, UNUSED = 1, threading.Lock(), (k for k in range(3))

def proximal(gamma, n=1):
    problem = certify.PEP()
    f = problem.declare_function(ConvexFunction)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    for _ in range(n):
        x, _, value = proximal_step(x, f, SCALE * gamma)
    problem.set_performance_metric(value - f(xs))
    return problem
"""
DRIVER = """
import dataclasses, functools, os, sys, threading, time
import xml.dom.minidom
import certify, model, numpy

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: os._exit(7))
threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
print("started")
model.SCALE = 2
numpy.random.seed(0)
ROOT, WORDS = certify.sqrt(2), {"a", "b", "c", "d"}

@functools.cache
def third(k):
    return 1 / 3 if k == 0 else third(k - 1)

@dataclasses.dataclass
class Step:
    length: int
    def halved(self):
        return self.length / 2

def counter():
    count = 0
    def add():
        nonlocal count
        count += 1
    return add, lambda: count

add, count = counter()
STEP = Step(int(sys.argv[1]))

def target(case):
    import model as again
    add()
    if case == 5:
        again.SCALE = 5
    lengths = [third(2), ROOT, STEP.halved(), count(), len(WORDS) * bool(xml.dom.minidom.Node), 1]
    lengths.append(int(numpy.random.randint(1000)))  # 684 with this seed
    with model.LOCK:
        return model.proximal(lengths[case])

for row in certify.sweep(target, case=range(int(sys.argv[2])), jobs=1, output="t.csv", verbose=-1):
    print(row["upper"], row["note"], sep="")
"""


def test_an_unguarded_script_sweeps_its_own_functions_exactly_and_resumes(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "driver.py").write_text(DRIVER)

    def run(*words):
        return subprocess.run([sys.executable, "driver.py", *words], cwd=tmp_path, capture_output=True, text=True)

    expected = ["started", "3/8", "sqrt(2)/16", "1/12", "1/8", "1/32", "1/20", "1/5472"]
    assert run("3", "2").stdout.split() == expected[:3]
    assert run("3", "7").stdout.split() == expected
    assert "choose another file" in run("5", "7").stderr


def test_a_notebooks_function_stays_exact(tmp_path, monkeypatch):
    cell = MODEL + "def target(n):\n    return proximal(1 / 3 + 0.1, n)\n"
    program = (
        "from IPython.core.interactiveshell import InteractiveShell\n"
        "shell = InteractiveShell.instance()\n"
        f"shell.run_cell({cell!r})\n"
        """shell.run_cell("(row,) = certify.sweep(target, n=range(1, 2)); print(row['upper'], row['note'])")\n"""
    )
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert ended.stdout.split() == ["15/26"]


def test_a_target_that_cannot_travel_is_refused_with_a_way_out():
    lengths = (1 for _ in range(9))

    def method(n):
        return certify.methods.Builder("proximal-point")({"gamma": next(lengths), "n": n})

    with pytest.raises(certify.InputError, match="cannot be sent to worker processes.*generator.*ThreadPoolExecutor"):
        certify.sweep(method, n=range(1, 2))
    with ThreadPoolExecutor(1) as executor:
        assert certify.sweep(method, n=range(1, 2), executor=executor)[0]["upper"] == "1/4"


BUSY = """
import multiprocessing, os, subprocess
n = 1
subprocess.Popen(["sleep", "100"])
open("started", "w").close()
if os.path.exists("crash"):
    manager = multiprocessing.get_context("fork").Manager()  # a fork of the worker, which outlives it
    os._exit(5)
pow(3, n << 10**7, 10**3000 + 1)  # one long call, during which no other thread runs
"""


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("ending", ["kill", "terminate", "crash"])
def test_workers_and_their_children_end_with_the_sweep(process, tmp_path, ending):
    (tmp_path / "busy.py").write_text(BUSY)
    if ending == "crash":
        (tmp_path / "crash").touch()
    parent = process("sweep busy.py n=1:1:1")
    while parent.poll() is None and not (tmp_path / "started").exists():
        time.sleep(0.02)
    if ending != "crash":
        getattr(parent, ending)()
    # They all hold the parent's standard error open, so this returns only when the last has ended.
    printed = "".join(parent.communicate(timeout=60))
    assert (tmp_path / "started").exists() and ("code 5" in printed) == (ending == "crash")
