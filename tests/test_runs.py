"""What a script does is done, or refused by name: given values, threads, processes, notebooks and errors."""

import hashlib
import json
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pytest

import certify
from certify.model.build import Model
from certify.run import processes
from certify.run.loader import session
from certify.run.runner import run
from certify.search import point

SCRIPTS = Path(__file__).parent / "scripts"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(SCRIPTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def script(text, name="s.py"):
    """`wc(gamma, n=2, L=1)` solves gradient descent, and the text starts at line 2."""
    Path(name).write_text("from gdlib import wc\n" + dedent(text).lstrip("\n") + "\n", encoding="utf-8")
    return name


def steps(target, **given):
    """The last step length of each problem. Nothing is solved: `solve()` gives that length."""
    found = []

    def step(problem):
        statement = Model(problem).statement
        before, after = statement.functions[0].samples[-2:]
        found.append(-statement.definitions[after.vectors[0]][before.vectors[1]])
        return float(found[-1])

    run(target, given, step)
    return " ".join(map(str, found))


def uppers(ended):
    return [record["upper"] for record in ended.records]


@pytest.mark.parametrize(
    "change, line",
    [
        ("gamma = 2", 3),
        ("gamma += 1", 3),
        ("for gamma in (3, 2): pass", 3),
        ("import contextlib\nwith contextlib.nullcontext(2) as gamma: pass", 4),
        ("try:\n    gamma = 2\nfinally: pass", 4),
        ("print(gamma := 2)", 3),
        ("a, (gamma, b) = 1, (2, 3)", 3),
        ("from math import e as gamma", 3),
        ("from math import *", 3),
        ("def gamma(): pass", 3),
        ("def tune():\n    global gamma\n    gamma = 2\ntune()", 5),
        ("globals()['gam' + 'ma'] = 2", 3),
        ("exec('gamma = 2')", 3),
        ("del gamma\ngamma = 2", 4),
        ("a = gamma = 2", 3),
        ("match 2:\n    case gamma: pass", 4),
        ("old = gamma\ngamma = 2\nh = gamma\ngamma = old", 4),
    ],
)
def test_a_given_value_that_the_script_changes_is_refused_with_the_line(change, line):
    with pytest.raises(certify.InputError, match=f"s.py, line {line}: gamma was given a value"):
        steps(script(f"gamma = 1\n{change}\nwc(1 if callable(gamma) else gamma)"), gamma=3)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("for gamma in [2]: h = gamma\ngamma = 1\nwc(h * gamma)", "line 2: gamma is used before"),
        ("gamma = 1\nwc(gamma := gamma + 1)", "gamma was given"),
        ("gamma = 1\ndef main():\n    gamma = 2\n    wc(gamma)\nmain()", "never reads"),
        ("gamma = 1\nif __name__ == '__main__':\n    import s\n    wc(s.gamma + 0 * gamma)", "imported as s"),
        ("h = gamma = 1\nwc(h)", "never reads"),
        ("if False: gamma = 1\nwc(1) or gamma", "did not reach"),
        (
            "import argparse\np = argparse.ArgumentParser(); p.add_argument('--gamma', default=1)\n"
            "args = p.parse_args()\ngamma = args.gamma\nprint(gamma)\nwc(args.gamma)",
            "line 7: the script's option gamma",
        ),
    ],
)
def test_a_given_value_that_the_problem_would_not_use_is_refused(text, cause):
    with pytest.raises(certify.InputError, match=cause):
        steps(script(text), gamma=3)


@pytest.mark.parametrize(
    "text",
    [
        "from math import *\ngamma = 1\nwc(gamma)",
        "gamma: float = 1\ngamma = float(gamma)\nwc(gamma)",
        "gamma = 1\nwc(gamma)\nfor gamma in (1, 2): pass",
        "gamma = 1\nif gamma < 0: gamma = 2\nh = gamma\ndel gamma\nwc(h)",
        "import sys\ntry: gamma = float(sys.argv[1])\nexcept IndexError: gamma = 1\nwc(gamma)",
        "with open(__file__) as file: gamma, n = 1, 2\nwc(gamma, n)",
        "gamma = 1\ndef f(gamma):\n    'doc'\n    gamma = gamma / 2\n    return gamma\n"
        "assert f.__doc__\nwc(f(gamma) + f(gamma))",
        "import argparse\ngamma = 1\np = argparse.ArgumentParser(); p.add_argument('--gamma', default=gamma)\n"
        "gamma = p.parse_args().gamma\nwc(gamma)",
    ],
)
def test_a_given_value_that_stays_is_used(text):
    assert steps(script(text), gamma=3) == "3"


def test_a_function_may_change_its_parameter_and_not_discard_it():
    for body in ("gamma = 2", "for gamma in [2]: pass", "n, gamma = 1, 2; lambda: gamma"):
        with pytest.raises(certify.InputError, match="line 3: gamma was given"):
            steps(script(f"def f(gamma):\n    {body}\n    wc(gamma)") + ":f", gamma=3)
    script("def f(gamma, auto=False):\n    if auto: gamma = 1\n    gamma = gamma / 2\n    wc(gamma)")
    assert steps("s.py:f", gamma=3) == "3/2"


@pytest.mark.parametrize(
    "own, given, step, expected",
    [
        ("np.ones(3)", "[1, 1/3]", "(2 * h)[-1]", "2/3"),
        ("np.array([1, 2])", "[1, 1/3]", "(h + h)[-1]", "2/3"),
        ("np.ones(2)", "[1, 2]", "np.full(2, 1.5, dtype=h.dtype)[0] * h[1]", "3"),
        ("np.eye(2)", "[[1, 2], [3, 1/3]]", "(2 * h)[1, 1]", "2/3"),
        ("[np.ones(2)]", "[[1, 2], [3, 1/3]]", "(2 * h[1])[-1]", "2/3"),
        ("(1, 0.5)", "[2, 3]", "(h + (1,))[len(range(h[0])) - 1]", "3"),
        ("0.5", "1", "np.full_like(np.full(2, h), 1.5)[0]", "3/2"),
    ],
)
def test_a_given_value_has_the_kind_of_what_it_replaces(own, given, step, expected):
    script(f"import numpy as np\nh = {own}\nif __name__ == '__main__': wc({step})\ndef f(h={own}): wc({step})")
    assert steps("s.py", h=given) == steps("s.py:f", h=given) == expected


def test_an_array_or_a_tuple_from_python_stays_one():
    script("def f(h): wc((2 * h)[-1])\ndef g(h): wc((h + (2,))[-1] * h[0])")
    assert (steps("s.py:f", h=np.array([1, 1.5])), steps("s.py:g", h=(3,))) == ("3", "6")


@pytest.mark.parametrize("own, given", [("{1, 2}", "[3]"), ("True", "no"), ("enum.Enum('E', 'a b').a", "b")])
def test_a_value_that_cannot_have_that_kind_is_refused(own, given):
    with pytest.raises(certify.InputError, match="cannot be made one"):
        steps(script(f"import enum\nh = {own}\nwc(1 if h else 2)"), h=given)


@pytest.mark.parametrize(
    "text, target, cause",
    [
        ("def f(gamma=1):\n    print('gamma', gamma)\n    gamma = 1\n    wc(gamma)", "s.py:f", "line 4: gamma was"),
        ("def f(gamma):\n    print(f'{gamma}')\n    for gamma in (1, 2): wc(gamma)", "s.py:f", "line 4: gamma was"),
        ("def f(gamma=1):\n    def g(gamma): wc(gamma)\n    [g(gamma) for gamma in [1]]", "s.py:f", "never reads"),
        ("def f(gamma=1):\n    gamma, n = 1, gamma\n    wc(gamma, n)", "s.py:f", "line 3: gamma was"),
        ("def f(gamma=1): wc(1)", "s.py:f", "never reads 'gamma'"),
        ("def f(gamme=1, **others): wc(gamme)", "s.py:f", "never reads 'gamma' .did you mean gamme"),
        ("gamma = 1\ndef f(gamma=1): wc(gamma)\nprint(gamma); f()", "s.py", "only prints"),
    ],
)
def test_a_value_that_is_only_shown_is_refused(text, target, cause):
    script(text)
    with pytest.raises(certify.InputError, match=cause):
        steps(target, gamma=3)


@pytest.mark.parametrize(
    "body, note",
    [
        ("gamma = gamma / 2; gamma = int(gamma); wc(gamma)", ""),
        ("print(wc(gamma))", ""),
        ("if gamma is None: gamma = 1\n    gamma /= 2; wc(gamma)", ""),
        ("if gamma > 5: gamma = 1\n    wc(gamma)", ""),
        ("[gamma for gamma in 'ab']; wc(gamma)", ""),
        ("if gamma > 2: gamma = 1\n    wc(gamma)", "the given gamma was replaced: line 3 assigns it another value"),
        ("print(gamma); wc(1)", "f does not compute with gamma, so it is not in the problem"),
        ("wc(1)", "f does not compute with gamma, so it is not in the problem"),
    ],
)
def test_a_value_that_may_not_be_in_the_problem_has_a_note(body, note):
    notes = []
    run(script(f"def f(gamma):\n    {body}") + ":f", {"gamma": 3}, lambda _: notes.extend(session().notes()))
    assert "".join(notes) == note


def test_a_value_may_serve_only_another_value():
    assert steps(script("def f(gamma, L=1): wc(gamma)") + ":f", gamma="1/L", L=4) == "1/4"


def test_an_error_that_pepit_raises_too_may_be_caught():
    text = "import PEPit\nPEPit.PEP()\nfor x in PEPit.Point(), PEPit.Expression():\n    try: x.eval()\n"
    assert steps(script(text + "    except ValueError: wc(2)")) == "2 2"


def test_python_may_be_asked_for_its_version():
    assert steps(script("import subprocess, sys\nsubprocess.run([sys.executable, '--version'])\nwc(2)")) == "2"


def test_a_given_list_may_be_converted_and_not_changed():
    assert steps(script("import numpy\nh = [1]\nh = numpy.array(h)\nwc(h[-1])"), h="[1, 1/3]") == "1/3"
    for change in ("h[0] = 2", "h.append(1)", "h.reverse()"):
        with pytest.raises(certify.InputError, match="line 3: h was given"):
            steps(script(f"h = [1]\n{change}\nwc(h[-1])"), h="[1, 1/3]")


def test_a_second_assignment_is_refused_at_a_point_and_over_a_range(command):
    for ended in (command("prove override_twice.py gamma=3"), command("prove override_twice.py --for 0<gamma<1")):
        assert (ended.code, ended.out) == (2, "") and "override_twice.py, line 5" in ended.err


def test_a_value_may_use_the_targets_own():
    text = "import math\nk = 2\nn = k + 1\nL = math.sqrt(n + 1)\ngamma = 1\nwc(gamma, n)"
    assert steps(script(text), gamma="1/L") == "1/2"
    script("def f(gamma, L=4, mode='L'):\n    assert mode == 'L'\n    wc(gamma)")
    assert steps("s.py:f", gamma="1/4", mode="L") == steps("s.py:f", gamma="1/L") == steps("s:f", gamma="1/L") == "1/4"
    assert steps("s.py:f", γ="1/5") == steps(script("γ = 1\nwc(γ)"), gamma="1/5") == "1/5"


def test_a_claim_does_not_use_a_value_that_the_script_changes(command):
    ended = command("prove", script("n = 1\nglobals()['n'] = 2\nwc(1, n)"), "--claim", "1/(4*n+2)")
    assert (ended.code, ended.out) == (2, "") and "line 3" in ended.err


def test_a_result_shows_only_the_values_that_were_in_force():
    script("wc(1, 1)\nn = 1\nwc(1, n)\ndef f(n): wc(1, n)")
    assert [result.parameters for result in certify.prove("s.py", n=2, upper_only=True).all] == [{}, {"n": "2"}]
    assert [result.parameters for result in certify.prove("s.py:f", n=2, upper_only=True).all] == [{}, {}, {"n": "2"}]


WORK = """
import asyncio, atexit, dataclasses, multiprocessing, pickle, random, threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
gamma, seen = 1, []
@dataclasses.dataclass
class Plan:
    steps: list
def start(value):
    global gamma
    gamma = value
def own(_=None):
    return wc(gamma)
def last(plan):
    plan.steps.append(plan.steps[-1] + 1)
    seen.append(plan)
    return wc(plan.steps[-1])
class Job(multiprocessing.Process):
    def run(self):
        start(5), own()
if __name__ == "__main__":
"""
PARALLEL = {
    "thread": ("threading.Timer(0.05, wc, [2]).start()", "2"),
    "executor": ("pool = ThreadPoolExecutor(1); pool.submit(wc, 2); pool.submit(wc, 3)", "2 3"),
    "asyncio": ("asyncio.run(asyncio.to_thread(wc, 2))", "2"),
    "exit": ("atexit.register(wc, 2); wc(3)", "3 2"),
    "pickle": ("last(pickle.loads(pickle.dumps(Plan([1]))))", "2"),
    "exact": ("assert list(ProcessPoolExecutor(2).map(wc, [0.5, 1 / 7], chunksize=2)) == [0.5, 1 / 7]", "1/2 1/7"),
    "initializer": ("ProcessPoolExecutor(1, initializer=start, initargs=(2,)).submit(own).result(); own()", "2 1"),
    "arguments": ("p = Plan([1]); multiprocessing.Pool(2).map(last, [p, p], 1); assert not seen; last(p)", "2 2 2"),
    "fork": ("gamma = 2; pool = multiprocessing.get_context('fork').Pool(); gamma = 3; pool.apply(own)", "2"),
    "spawn": ("gamma = 2; multiprocessing.get_context('spawn').Pool().apply(own); own()", "1 2"),
    "lives": ("multiprocessing.Pool(1, maxtasksperchild=1).map(lambda _: start(gamma + 1) or own(), 'ab', 1)", "2 2"),
    "callbacks": (
        "with multiprocessing.Pool() as pool:\n"
        "    [pool.apply_async(wc, (g,), callback=lambda x: seen.append(x)) for g in (2, 3)]\n"
        "    assert seen == [2, 3] and pool.starmap(wc, [(4, 1)]) == [4] and list(pool.imap(wc, [5])) == [5]",
        "2 3 4 5",
    ),
    "process": (
        "queue = multiprocessing.Queue(); p = multiprocessing.Process(target=lambda: queue.put(wc(2)))\n"
        "p.start(); assert queue.get() == 2; p.join(); assert p.exitcode == 0 and not p.is_alive()\n"
        "(job := Job()).start(); job.join(); own()",
        "2 5 1",
    ),
    "closure": (
        "def main(h):\n    for _ in 'ab': multiprocessing.Process(target=lambda: last(h)).start()\nmain(Plan([1]))",
        "2 2",
    ),
    "pipe": (
        "ours, its = multiprocessing.Pipe()\n"
        "(p := multiprocessing.Process(target=lambda: (ours.close(), its.send(wc(2))))).start()\n"
        "assert ours.recv() == 2; p.join(); p.close()",
        "2",
    ),
    "seed": (
        "random.seed(1); first = random.random(); random.seed(1)\n"
        "multiprocessing.Pool().apply(lambda: wc(2) + random.random()); assert random.random() == first",
        "2",
    ),
    "joblib": (
        "from joblib import Parallel, delayed; p = Plan([1])\n"
        "assert Parallel(2)(delayed(last)(p) for _ in 'ab') == [2, 2]\n"
        "Parallel(2, prefer='threads')([delayed(last)(p)]); assert p.steps == [1, 2]",
        "2 2 2",
    ),
    "importlib": ("import importlib; importlib.import_module('threads_partly')", "1 1/2 19/10"),
}


@pytest.mark.parametrize("name", PARALLEL)
def test_every_solve_is_seen_and_workers_share_nothing(name):
    code, expected = PARALLEL[name]
    if name == "fork" and sys.platform == "win32":
        pytest.skip("Windows cannot fork")
    assert steps(script(WORK + indent(code, "    "))) == expected


def test_threads_do_not_mix_their_problems():
    text = """
        import threading
        from PEPit import PEP
        from PEPit.functions import SmoothConvexFunction
        both = threading.Barrier(2)
        def solve(step):
            problem = PEP()
            both.wait()
            f, x = SmoothConvexFunction(1), problem.set_initial_point()
            problem.set_performance_metric(f(x - step * f.gradient(x)))
            problem.solve()
        [threading.Thread(target=solve, args=(step,)).start() for step in (2, 3)]
    """
    assert sorted(steps(script(text)).split()) == ["2", "3"]


@pytest.mark.parametrize(
    "code, cause",
    [
        ("import os; os.fork()", "os.fork"),
        ("import subprocess, sys; subprocess.run([sys.executable, 'late_error.py'])", "another Python program"),
        ("import os; os.system('python3 late_error.py')", "another Python program"),
        ("import os; os.system('ls *.py | xargs -n1 ./launch > log.py')", "another Python program"),
        ("import os; os.system('python3 -V && python3 late_error.py --version')", "another Python program"),
        ("import runpy; runpy.run_path('override_twice.py')", "PEPit itself"),
        ("import threading; threading.Timer(0, wc, [[]]).start()", "TypeError"),
        ("import multiprocessing as m; m.Process(target=m.Event().wait, args=(2,)).start()", "a worker waits"),
        ("import certify; certify.sqrt(-1)", "negative"),
        ("\n    import certify, contextlib\n    with contextlib.suppress(ValueError): certify.sqrt(-1)", "negative"),
        ("import _thread; _thread.start_new_thread(wc, ())", "_thread"),
        ("import mpi4py", "mpi4py would solve"),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_what_cannot_be_seen_is_refused_even_if_the_script_catches_it(code, cause, monkeypatch):
    monkeypatch.setattr(processes, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(certify.InputError, match=cause):
        steps(script(f"wc(1)\ntry: {code}\nexcept Exception: pass"))


@pytest.mark.skipif(sys.platform == "win32", reason="cp")
def test_a_program_that_only_handles_a_python_file_is_run():
    assert steps(script("import subprocess\nsubprocess.run(['cp', 's.py', 'copy.py'])\nwc(2)")) == "2"
    assert Path("copy.py").exists()


IN_THREADS = "from concurrent.futures import ThreadPoolExecutor\n{}\nlist(ThreadPoolExecutor(2).map(work, 'ab'))"


def test_a_thread_waits_for_a_module_that_another_is_loading():
    Path("slow.py").write_text("import time\nSTEP = 1\ntime.sleep(0.1)\nSTEP = 2")
    assert steps(script(IN_THREADS.format("def work(_):\n    from slow import STEP\n    wc(STEP)"))) == "2 2"


def test_threads_may_import_modules_that_import_each_other():
    Path("meeting.py").write_text("import threading\nboth = threading.Barrier(2)")
    for name, other in ("ab", "ba"):
        Path(f"{name}.py").write_text(f"import meeting\nmeeting.both.wait(30)\nimport {other}\nSTEP = 2")
    assert steps(script(IN_THREADS.format("def work(name): wc(__import__(name).STEP)"))) == "2 2"


def test_a_package_may_wait_for_threads_that_import_its_modules():
    Path("pack").mkdir()
    Path("pack/part.py").write_text("from gdlib import wc")
    Path("pack/__init__.py").write_text(IN_THREADS.format("def work(_):\n    from .part import wc\n    wc(3)"))
    assert steps(script("import pack")) == "3 3"


def test_a_false_claim_in_a_thread_sets_the_exit_code(command):
    ended = command("prove threads_partly.py --claim 0.2 --json")
    assert (ended.code, uppers(ended)) == (1, ["1/10", "1/6", "6561/20000"])


def test_a_pool_of_spawned_processes(command):
    ended = command("prove worker_pool.py --json")
    assert (ended.code, uppers(ended)) == (0, ["1/6", "1/10"])


def test_a_range_has_the_problems_of_a_thread_pool_in_order(command):
    text = "import concurrent.futures as c\nL = 1\nlist(c.ThreadPoolExecutor(2).map(lambda n: wc(1, n, L), [2, 1]))"
    assert uppers(command("prove --json --upper-only --for L>0", script(text))) == ["L/10", "L/6"]


def test_a_range_refuses_a_problem_that_depends_on_a_solve(command):
    ended = command("prove --for L>0", script("L = 1\nwc(wc(1, 1, L), 1, L)"))
    assert (ended.code, ended.out) == (2, "") and "what solve() returns" in ended.err


def test_a_range_refuses_a_branch_whose_failure_is_caught(command):
    text = "L = 1\ntry: n = 1 if L > 1 else 2\nexcept ValueError: n = 1\nwc(1, n, L)"
    ended = command("prove --json --for 0<L<1000", script(text))
    assert ended.code != 0 and "L/6" not in uppers(ended)


@pytest.mark.parametrize("error, code", [(certify.InputError, 2), (IndexError, 3)])
def test_a_failed_solve_that_is_caught_still_shows(command, monkeypatch, error, code):
    def search(statement, claim, options, search=point.search):
        if statement.functions[0].kind.L > 2:
            raise error("too steep")
        return search(statement, claim, options)

    monkeypatch.setattr(point, "search", search)
    ended = command("prove swallow.py --json")
    assert (ended.code, uppers(ended)) == (code, ["1/10", "1/5"]) and "too steep" in ended.err


def test_a_call_of_prove_in_a_script_is_reported_and_judged(command):
    text = "import certify\nwc(1, 1)\nassert certify.prove('gradient-descent', L=3, gamma='1/L', n=1).upper == 1 / 2"
    ended = command("prove --json --claim 1/6", script(text.replace("1 / 2", "__import__('sympy').S.Half")))
    assert (ended.code, uppers(ended)) == (1, ["1/6", "1/2"])


def test_a_call_of_lyapunov_in_a_script_is_reported(command):
    script("import certify\ncertify.lyapunov('gradient-descent', mu=0.1, L=1, gamma=1)")
    alone = uppers(command("lyapunov gradient-descent mu=0.1 L=1 gamma=1 --json"))
    assert uppers(command("prove s.py --json")) == uppers(command("lyapunov s.py --json")) == alone != []


def test_a_result_has_the_notes_on_its_values(command):
    script("def f(L, R):\n    print(R)\n    wc(1, 1, L)")
    for values in ("L=1", "--for L>0"):
        assert "does not compute with R" in command(f"prove s.py:f R=2 {values} --upper-only").out


def test_a_call_of_prove_in_a_script_keeps_its_options():
    text = """
        import certify
        for options in ({"upper_only": True}, {"claim": "1/9"}, {}):
            certify.prove(certify.methods.Builder("halpern")({"n": 1}), **options)
    """
    found = [(result.status, result.verdict) for result in certify.prove(script(text)).all]
    assert found == [("bounded", "undecided"), ("tight", "false"), ("tight", "tight")]


def test_solve_returns_none_for_an_unbounded_problem(command):
    ended = command("prove free_value.py --json")
    assert ended.record["status"] == "unbounded" and "no finite bound" in ended.err


def test_a_script_gets_its_own_arguments(command):
    assert uppers(command("prove script_options.py --json -- --steps 2")) == ["1/10"]
    assert str(certify.prove("script_options.py", argv=["--steps", 1]).upper) == "1/6"
    assert "only a script" in command("prove halpern n=1 -- --steps 2").err


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    Path("n.ipynb").write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title"}, *cells]}))
    return "n.ipynb"


def test_a_notebook_is_a_target():
    notebook(
        "%load_ext certify\n%matplotlib inline\n!pip install PEPit",
        "!pip3 install a\n!{sys.executable} -m pip install a\nlen?\n??len\nif False:\n    !git clone a",
        "get_ipython().run_line_magic('matplotlib', 'inline')",
        "from gdlib import wc\ngamma = 0.1\ntext = '''\n%run x'''\nk = (7\n% 4)",
        "%%time\nassert '%run' in text\ndisplay(wc(gamma))",
        "def f(h):\n    %time wc(h * k)",
    )
    assert (steps("n.ipynb"), steps("n.ipynb", gamma=2), steps("n.ipynb:f", h=2)) == ("1/10", "2", "1/10 6")


@pytest.mark.parametrize(
    "cell, cause",
    [
        ("%run other.py", "cannot run %run"),
        ("!ls", "cannot run !ls"),
        ("get_ipython().run_cell('')", "cannot run get_ipython"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_notebooks_error_names_the_cell(cell, cause):
    with pytest.raises(certify.InputError, match=f"cell 2, line 2: .*{cause}"):
        steps(notebook("a = 1", "b = 2\n" + cell))


def test_results_before_an_error_are_printed_saved_and_carried(command):
    ended = command("prove late_error.py --json -o out.json")
    assert (ended.code, uppers(ended)) == (2, ["1/6", "1/10", "1/14"])
    assert uppers(command("check --json out-1.json out-2.json out-3.json")) == uppers(ended)
    with pytest.raises(KeyboardInterrupt) as raised:
        certify.prove(script("def f():\n    wc(1, 1)\n    raise KeyboardInterrupt\n    return") + ":f")
    assert [str(result.upper) for result in raised.value.results] == ["1/6"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_kill_leaves_even_the_result_that_waits_for_a_closed_form(process):
    script("import os\ndef f():\n    wc(1, 1), wc(1, 2)\n    return os.kill(os.getpid(), 9)")
    out = process("prove s.py:f --json -o out.json").communicate()[0]
    assert [json.loads(line)["upper"] for line in out.splitlines()] == ["1/6", "1/10"]
    assert certify.check("out-2.json").status == "tight"


def test_leaving_at_once_does_not_hide_a_false_claim(process):
    child = process(f"prove {script('import os; wc(1, 1); os._exit(0)')} --claim 0.1 --json")
    assert (json.loads(child.communicate()[0])["claim"], child.returncode) == ("false", 1)


def test_a_closed_pipe_leaves_every_file(process):
    reader, writer = os.pipe()
    os.close(reader)
    child = process(f"prove {script('wc(1, 1), wc(1, 2)')} -o out.json", stdout=writer)
    os.close(writer)
    assert child.wait() == 141 and Path("out-1.json").exists() and Path("out-2.json").exists()


def test_files_go_where_the_command_started_and_an_older_one_stays(command, tmp_path):
    Path("out.json").write_text("older")
    command("prove --upper-only -o out.json", script("import os; os.mkdir('a'); os.chdir('a'); wc(1, 1), wc(1, 2)"))
    assert (Path.cwd(), Path("out.json").read_text(), os.listdir("a")) == (tmp_path, "older", [])
    assert Path("out-1.json").exists() and Path("out-2.json").exists()


def test_no_source_is_overwritten(command):
    source, name = Path("gdlib.py").read_bytes(), script("wc(1, 1), wc(1, 2)")
    Path("link-2.json").symlink_to("gdlib.py")
    for output in ("gdlib.py", "link.json"):
        assert "is a source" in command("prove --upper-only -o", output, name).err
    assert Path("gdlib.py").read_bytes() == source
    Path("proof.md").write_bytes(certificate := Path("link.json").read_bytes())
    assert command("export proof.md -o ./proof.md").code == 2 and Path("proof.md").read_bytes() == certificate


def test_a_result_names_the_sources_that_ran():
    found = certify.prove(script("wc(1, 1)"), upper_only=True).sources
    files = [Path(name).resolve() for name in ("s.py", "gdlib.py")]
    assert found == {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def test_concurrent_calls_give_the_serial_results():
    text = """
        import os, sys, time
        os.chdir(os.path.dirname(__file__))
        time.sleep(0.02)
        import count
        wc(1, count.N, int(sys.argv[1]) * int(open("L.txt").read()))
    """
    for k in (1, 2, 3):
        Path(str(k)).mkdir()
        shutil.copy("gdlib.py", str(k))
        Path(f"{k}/count.py").write_text(f"N = {k}")
        Path(f"{k}/L.txt").write_text(str(k))
        script(text, f"{k}/s.py")
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda k: str(certify.prove(f"{k}/s.py", argv=[k], readable=False).upper), (1, 2, 3))
        assert list(found) == ["1/6", "2/5", "9/14"]


def test_a_targets_own_threads_may_call_prove():
    with ThreadPoolExecutor(1) as older:
        older.submit(threading.get_ident).result()

        def target():
            older.submit(certify.prove, "gdlib.py:wc", n=1).result()

        assert str(certify.prove(target).upper) == "1/6"


def test_the_trace_is_printed_and_kept(command, monkeypatch):
    def search(statement, claim, options, search=point.search):
        options.trace("a stage: why it stopped")
        return search(statement, claim, options)

    monkeypatch.setattr(point, "search", search)
    assert "a stage: why it stopped\n" in command("prove halpern n=1 -v").err
    assert "a stage" not in command("prove halpern n=1").err
    assert certify.prove("halpern", n=1).trace[0] == "a stage: why it stopped"
