import csv
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import certify
from certify.run.sweeps.table import cell

PROXIMAL = "sweep proximal-point gamma=1"
SCRIPT = """
import os, time
import certify
from certify.functions import ConvexFunction
from certify.primitive_steps import proximal_step

def method(n, trouble=None):
    with open("calls", "a") as log:
        log.write(f"{n} ")
    if trouble == "faults" and n == 2:
        raise ValueError("=HYPERLINK(1)\\n\\x1b[2J")
    if trouble == "faults" and n == 3:
        os._exit(9)
    if n == 3 and os.path.exists("wait"):
        time.sleep(60)
    problem = certify.PEP()
    f = problem.declare_function(ConvexFunction)
    xs, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - xs) ** 2 <= 1)
    for _ in range(n):
        x, _, value = proximal_step(x, f, 1)
    problem.set_performance_metric(value - f(xs))
    return problem
"""
BOUNDS = ["1/4", "1/8", "1/12", "1/16"]


@pytest.fixture
def script(tmp_path):
    (tmp_path / "s.py").write_text(SCRIPT)


def column(text, name):
    return [row[name] for row in csv.DictReader(text.splitlines())]


def test_each_point_of_the_grid_has_a_certified_row(command):
    ended = command("sweep gradient-descent L=1:2:2 gamma=1/(2*L) n=1:3:3 --jobs 2")
    assert ended.code == 0 and "6/6" in ended.err and list(Path().iterdir()) == []
    assert column(ended.out, "n") == ["1", "2", "3"] * 2
    assert column(ended.out, "upper") == ["1/4", "1/6", "1/8", "1/2", "1/3", "1/4"]
    assert set(column(ended.out, "claim")) == {"tight"}


def test_claim_is_judged_at_each_point_and_the_plot_is_drawn(command):
    ended = command(f"{PROXIMAL} n=[1,2,3] --claim 1/(2*n+4) -o t.csv --plot t.png")
    assert (ended.code, ended.out) == (1, "t.csv: 3 tight\n")
    assert column(Path("t.csv").read_text(), "claim") == ["false", "tight", "loose"]
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")


def test_a_failing_or_crashing_point_does_not_end_the_sweep(command, script):
    ended = command("sweep s.py:method n=1:4:4 trouble=faults --jobs 1")
    assert (ended.code, column(ended.out, "upper")) == (3, ["1/4", "", "", "1/16"])
    notes = column(ended.out, "note")
    assert "HYPERLINK" in notes[1] and "code 9" in notes[2] and "\x1b" not in ended.out


@pytest.mark.parametrize("stop, code", [(signal.SIGINT, 130), (9, -9)])
def test_interrupted_sweep_resumes_with_nothing_lost(command, process, script, stop, code):
    Path("wait").touch()
    line = "sweep s.py:method n=1:4:4 --jobs 1 -o t.csv"
    child = process(line, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while child.poll() is None and not (Path("t.csv").exists() and Path("t.csv").read_text().count("\n") == 3):
        time.sleep(0.02)
    os.killpg(child.pid, stop)
    assert "Traceback" not in child.communicate()[1] and child.returncode == code
    Path("wait").unlink()
    Path("calls").unlink()
    with open("t.csv", "a") as file:
        file.write("3,tight,,1/1")
    assert command(line).code == 0
    assert Path("calls").read_text() == "3 4 "
    assert column(Path("t.csv").read_text(), "upper") == BOUNDS


def test_rows_of_an_earlier_grid_stay(command):
    command(f"{PROXIMAL} n=3:4:2 -o t.csv")
    assert command("sweep proximal-point n=1:3:3 gamma=1.0 -o t.csv").out == "t.csv: 3 tight\n"
    assert column(Path("t.csv").read_text(), "upper") == BOUNDS


def test_rows_of_another_sweep_are_neither_mixed_in_nor_destroyed(command, script):
    command(f"{PROXIMAL} n=1:1:1 -o t.csv")
    command("sweep s.py:method n=1:1:1 -o s.csv")
    Path("s.py").write_text(SCRIPT.replace("f, 1)", "f, 2)"))
    Path("other.csv").write_text("a,b\n")
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    for line in (
        "sweep proximal-point gamma=2 n=1:2:2 -o t.csv",
        f"{PROXIMAL} n=1:2:2 --upper-only -o t.csv",
        "sweep halpern n=1:2:2 -o t.csv",
        "sweep s.py:method n=1:2:2 -o s.csv",
        f"{PROXIMAL} n=1:2:2 -o other.csv",
    ):
        ended = command(line)
        assert ended.code == 2 and "choose another file" in ended.err
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    "line, cause",
    [
        (f"{PROXIMAL} n=1", "START:STOP:COUNT"),
        (f"{PROXIMAL} n=1:2", "START:STOP:COUNT"),
        (f"{PROXIMAL} n=1:2:10**9", "COUNT"),
        (f"{PROXIMAL} m=1:2:2", "no parameter 'm'"),
        (f"{PROXIMAL} n=1:2:2 --jobs 0", "jobs"),
        (f"{PROXIMAL} n=1:2:2 --claim 1/m", "'m'"),
        ("sweep proximal-point gamma=-1 n=1:2:2", "every point failed"),
        ("sweep missing.py n=1:2:2", "missing.py"),
    ],
)
def test_bad_sweep_exits_2(command, line, cause):
    ended = command(line)
    assert ended.code == 2 and cause in ended.err


def test_python_form_takes_a_local_function_or_any_executor():
    def local(n):
        return certify.methods.Builder("proximal-point")({"gamma": 1, "n": n})

    assert [row["upper"] for row in certify.sweep(local, n=range(1, 3), jobs=1)] == BOUNDS[:2]
    with ThreadPoolExecutor(2) as executor:
        table = certify.sweep("proximal-point", {"n": [1, 2, 3, 4]}, gamma=1, executor=executor)
    assert [row["upper"] for row in table] == BOUNDS


def test_dask_cluster_does_the_work(command):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        ended = command(f"{PROXIMAL} n=1:4:4 --scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 4
    assert (ended.code, column(ended.out, "upper")) == (0, BOUNDS)


def test_cells_cannot_be_formulas_but_negative_numbers_stay():
    assert [cell(text) for text in ("=1+1", "@a", "+a", "-cmd|x", "\t=a")] == [
        "'=1+1",
        "'@a",
        "'+a",
        "'-cmd|x",
        "\\t=a",
    ]
    assert cell("-1/2 + sqrt(2)") == "-1/2 + sqrt(2)"


def test_every_problem_of_a_script_has_a_row_and_a_false_claim_counts(command, script):
    Path("two.py").write_text("from s import method\nn = 1\nmethod(n).solve()\nmethod(2 * n).solve()\n")
    ended = command("sweep two.py n=1:1:1 --claim 1/(8*n)")
    assert (ended.code, column(ended.out, "claim")) == (1, ["false", "tight"])
    assert column(ended.out, "problem") == ["1 of 2", "2 of 2"]


def test_an_error_keeps_the_results_before_it(command, script):
    Path("late.py").write_text("from s import method\nn = 1\nmethod(n).solve()\nopen('no/such', 'w')\n")
    assert command("sweep late.py n=1:1:1 -o t.csv").code == 3
    assert column(Path("t.csv").read_text(), "status") == ["tight", "error"]
