import hashlib
import json
import re
import signal
import time
from pathlib import Path

import pytest
import sympy

from certify.kernel.check import Theorem
from certify.kernel.errors import TooLarge
from certify.run import progress
from certify.search import point as prover
from certify.search.outcome import Outcome

DESCENT = "prove gradient-descent L=1 gamma=1 n=3"
SCRIPT = """
import os
from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

def descent(n, radius=1):
    problem = PEP()
    f = problem.declare_function(SmoothConvexFunction, L=1)
    xs, x = f.stationary_point(), problem.set_initial_point()
    if radius is not None:
        problem.set_initial_condition((x - xs) ** 2 <= radius)
    for _ in range(n):
        x = x - f.gradient(x)
    problem.set_performance_metric(f(x) - f(xs))
    print("from Python")
    os.write(1, b"from below")
    return problem.solve(), 1 / (4 * n + 3)

if __name__ == "__main__":
    descent(1)
    descent(2)
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "s.py").write_text(SCRIPT)


@pytest.fixture
def saved(robust_momentum, tmp_path):
    robust_momentum.certificate.save(path := tmp_path / "rmm.json")
    return path


def test_json_has_the_documented_keys_and_nothing_is_written(command):
    ended = command(DESCENT, "--json")
    expected = {"status": "tight", "upper": "1/14", "lower": "1/14", "relaxation_lower": None, "claim": "tight"}
    assert ended.code == 0 and expected.items() <= ended.record.items()
    assert ended.record["theoretical_tau"] == 1 / 14 == pytest.approx(ended.record["pepit_tau"], rel=1e-6)
    assert ended.record["solver"] in ("structured", "clarabel")
    assert list(Path().iterdir()) == []


def test_options_and_pairs_come_in_any_order(command):
    ended = command("prove --json gradient-descent gamma=1/L --claim -1/2 L=2 --solver clarabel n=1")
    assert (ended.code, ended.record["claim"], ended.record["solver"]) == (1, "false", "clarabel")
    assert ended.record["parameters"] == {"gamma": "1/2", "L": "2", "n": "1", "mu": "0"}


def test_a_pair_may_have_spaces_and_a_greek_name(command):
    record = command("prove gradient-descent L = 2 γ= 1/L n =1 μ = 0 --upper-only --json").record
    assert record["parameters"] == {"L": "2", "gamma": "1/2", "n": "1", "mu": "0"}


def test_check_says_which_layers_it_used(command, saved, robust_momentum):
    layers = [*robust_momentum.theorem.layers, "printing"]
    assert "core" in layers and command("check rmm.json --json").record["layers"] == layers
    assert ", ".join(layers) in command("check rmm.json").out


def test_decimals_are_rounded_outwards(command):
    out = command(DESCENT, "--digits", 18).out
    assert re.search(r"upper +0.071428571428571428572\n +lower +0.071428571428571428571\n", out)


def test_upper_only_has_no_lower_bound(command):
    record = command(DESCENT, "--upper-only", "--json").record
    assert (record["status"], record["lower"]) == ("bounded", None)
    assert 0 <= 14 * sympy.Rational(record["upper"]) - 1 < 1e-6


def test_same_input_gives_the_same_bytes(command, process):
    command(DESCENT, "-o", "a.json")
    process(f"{DESCENT} -o b.json").communicate()
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()


def test_several_problems_give_numbered_files_and_the_script_prints_to_stderr(command, script):
    ended = command("prove s.py --json -o out.json")
    assert (ended.code, [record["upper"] for record in ended.records]) == (0, ["1/6", "1/10"])
    assert ended.err.count("from Python") == ended.err.count("from below") == 2
    assert [record["upper"] for record in command("check out-1.json out-2.json --json").records] == ["1/6", "1/10"]
    assert not Path("out.json").exists()


def test_false_closed_form_is_reported_but_only_a_claim_sets_the_exit_code(command, script):
    ended = command("prove s.py:descent n=1 --json -o c.json")
    assert (ended.code, ended.record["claim"], ended.record["theoretical_tau"]) == (0, "false", 1 / 7)
    assert command("check c.json --json").record["claim"] == "false"
    ended = command("prove s.py:descent n=1 --json --claim 1/(4*n+2)")
    assert (ended.code, ended.record["claim"], ended.record["theoretical_tau"]) == (0, "tight", 1 / 7)


@pytest.mark.parametrize(
    "words, status, verdict, code",
    [
        ("radius=None", "unbounded", "false", 0),
        ("radius=None --claim 1e9", "unbounded", "false", 1),
        ("radius=-1", "infeasible", "undecided", 0),
        ("radius=-1 --claim 1", "infeasible", "undecided", 3),
    ],
)
def test_unbounded_and_infeasible_count_as_proved(command, script, words, status, verdict, code):
    ended = command(f"prove s.py:descent n=1 --json {words}")
    assert (ended.code, ended.record["status"], ended.record["claim"]) == (code, status, verdict)
    assert ended.record["upper"] is None


@pytest.mark.parametrize("claim", [(), ("--claim", "1")])
def test_no_proof_exits_3_and_writes_nothing(command, monkeypatch, claim):
    monkeypatch.setattr(prover, "search", lambda *arguments: Outcome(None, None, "structured"))
    ended = command(DESCENT, "--json", "-o", "c.json", *claim)
    assert (ended.code, ended.record["status"], ended.record["claim"]) == (3, "unknown", "undecided")
    assert ended.record["pepit_tau"] is None and not Path("c.json").exists()


def test_a_fault_of_the_search_is_not_taken_for_a_refutation(command, monkeypatch):
    monkeypatch.setattr(prover, "search", lambda *arguments: 1 / 0)
    ended = command(DESCENT, "--claim", "1")
    assert (ended.code, ended.out) == (3, "") and "ZeroDivisionError" in ended.err


@pytest.mark.parametrize("option", ["--exact", "--digits 30"])
def test_accuracy_that_was_asked_for_and_not_reached_exits_3(command, monkeypatch, option):
    search = prover.search
    monkeypatch.setattr(prover, "search", lambda s, claim, options: search(s, claim, type(options)(upper_only=True)))
    ended = command(f"{DESCENT} --json {option}")
    assert (ended.code, ended.record["status"]) == (3, "bounded")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "COMMAND"),
        ("proof", "invalid choice"),
        ("prove", "TARGET"),
        ("prove gradient-decent", "did you mean gradient-descent?"),
        ("prove missing.py", "missing.py"),
        ("prove halpern 3", "name=value"),
        ("prove halpern n=1 n=2", "twice"),
        ("prove halpern n=", "not a number"),
        ("prove halpern n=10**9", "whole number from 1 to"),
        ("prove halpern n=2.5", "whole number"),
        ("prove halpern n=True", "finite number"),
        ("prove halpern n=10**10**10", "past the limit"),
        ("prove halpern n=1/0", "division by zero"),
        ("prove halpern n=[1,2", "not closed"),
        pytest.param("prove halpern n=" + "(" * 100_000, "past the limit", id="round brackets"),
        pytest.param("prove halpern n=" + "[" * 100_000, "past the limit", id="square brackets"),
        pytest.param("prove halpern n=" + "max(" * 100_000, "past the limit", id="calls"),
        ("prove halpern n=1 --claim 1/m", "the claim: '1/m' is not a number"),
        ("prove halpern n=1 --claim 1 --claim 2", "--claim is given twice"),
        ("prove halpern n=1 -o a.json --output b.json", "--output is given twice"),
        ("prove halpern n=1 --solver scs --solver auto", "--solver is given twice"),
        ("prove halpern n=1 --digits 3 --digits 4", "--digits is given twice"),
        ("prove halpern n=1 --plot a.png --plot b.png", "--plot is given twice"),
        ("prove halpern n=1 --multiplier a=1 --multiplier a=2", "a is given twice"),
        ("prove gradient-descent-contraction mu=0 μ=0", "given twice"),
        ("prove halpern n=1 --claim nan", "the claim"),
        ("prove halpern n=1 --solver gurobi", "gurobi"),
        ("prove halpern n=1 --digits 0", "digits"),
        ("prove halpern n=1 --exact --upper-only", "not allowed"),
        ("prove halpern n=1 --plot picture.xyz", "format"),
        ("prove gradient-descent L=1 gamma=1", "L, gamma and n"),
        ("prove gradient-descent steps=1", "list"),
        ("prove gradient-descent L=1 mu=2 gamma=1 n=1", "mu <= L"),
        ("lyapunov halpern", "fixed coefficients"),
        ("check missing.json", "cannot read missing.json"),
        ("export missing.json -o proof.doc", ".tex or .md"),
    ],
)
def test_bad_input_gets_one_short_message(command, line, cause):
    ended = command(line)
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert cause in ended.err and len(ended.err) < 400


def test_unwritable_output_is_reported_before_the_solve(command, monkeypatch, script):
    monkeypatch.delattr(prover, "search")
    assert "cannot write nowhere/c.json" in command(DESCENT, "-o", "nowhere/c.json").err
    assert command("prove s.py -o s.py").code == 2 and Path("s.py").read_text() == SCRIPT


def test_check_prints_the_theorem_and_loads_no_heavy_library(process, saved, robust_momentum):
    for option in ("", "--json"):
        child = process(f"check rmm.json {option}", python=("-X", "importtime"))
        out, err = child.communicate()
        assert child.returncode == 0
        assert str(robust_momentum.theorem) in (json.loads(out)["theorem"] if option else out)
        assert "flint" in err and not re.search(r"numpy|scipy|sympy|cvxpy|clarabel|mpmath|certify\.model", err)


def test_prove_loads_neither_sympy_nor_cvxpy(process):
    child = process("prove robust-momentum mu=0.1 L=1 lam=0.2", python=("-X", "importtime"))
    err = child.communicate()[1]
    assert child.returncode == 0 and "numpy" in err and not re.search("sympy|cvxpy", err)


def test_check_reports_each_file(command, saved):
    text = saved.read_text()
    Path("forged.json").write_text(text.replace('"bound": "2561/2500', '"bound": "2560/2500', 1))
    Path("cut.json").write_text(text[:200])
    Path("windows.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    ended = command("check forged.json rmm.json windows.json --json")
    assert (ended.code, [record["status"] for record in ended.records]) == (1, ["rejected", "tight", "tight"])
    assert not any(isinstance(value, float) for record in ended.records for value in record.values())
    ended = command("check cut.json forged.json rmm.json")
    assert ended.code == 2 and "cut.json: the file is cut short" in ended.err
    assert "forged.json: rejected" in ended.out and "rmm.json: verified" in ended.out


def test_control_characters_do_not_reach_the_terminal(command, saved):
    saved.rename(name := "a\x1b[2J\nb.json")
    assert command("check", name).out.startswith("a\\x1b[2J\\nb.json: verified")
    assert "\x1b" not in command("check", "\x1b[2J.json").err


def test_progress_shows_only_for_long_work(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 3600)
    with progress.progress("quick"):
        pass
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    with progress.progress("one long step"):
        for _ in range(3000):
            if err := capsys.readouterr().err:
                break
            time.sleep(0.01)
    assert "one long step" in err


def test_ctrl_c_exits_130_and_keeps_the_older_file(process, tmp_path):
    (tmp_path / "slow.py").write_text("import time\nprint('ready', flush=True)\ntime.sleep(60)\n")
    (tmp_path / "c.json").write_text("old")
    child = process("prove slow.py -o c.json", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert child.stderr.readline() == "ready\n"
    child.send_signal(signal.SIGINT)
    assert (child.communicate(), child.returncode) == (("", "certify: interrupted\n"), 130)
    assert (tmp_path / "c.json").read_text() == "old"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_proof_cites_the_hash_of_the_file_as_it_is(command, robust_momentum, encoding):
    Path("c.json").write_text(robust_momentum.certificate.text, encoding=encoding)
    assert command("check c.json --json").record["status"] == "tight"
    assert command("export c.json -o proof.md").code == 0
    assert hashlib.sha256(Path("c.json").read_bytes()).hexdigest() in Path("proof.md").read_text("utf-8")


def test_a_claim_sees_a_functions_defaults_and_a_scripts_numbers(command):
    Path("f.py").write_text(SCRIPT)
    for given, upper in (("", "1/10"), ("radius=2", "1/5")):
        record = command(f"prove f.py:descent n=2 {given} --json --claim radius/(4*n+2)").record
        assert (record["claim"], record["upper"]) == ("tight", upper)
    assert command("sweep f.py:descent n=1:2:2 --jobs 1 --claim radius/(4*n+2)").code == 0
    Path("s.py").write_text(SCRIPT + "k, d = 2, 0.1\nr = d**2\ntwice = 1\ntwice = 2\ndescent(k, r)")
    record = command("prove s.py --json --claim r/(4*k+2)").records[-1]
    assert (record["claim"], record["upper"]) == ("tight", "1/1000")
    assert command("prove s.py --claim twice").code == 2


def test_a_script_with_endless_steps_is_refused(command):
    Path("f.py").write_text(SCRIPT)
    ended = command("prove f.py:descent n=10**9")
    assert ended.code == 2 and "oracle calls is past the limit" in ended.err


def test_a_theorem_too_large_to_print_is_still_saved(command, monkeypatch):
    def refuse(theorem):
        raise TooLarge("past the limit")

    monkeypatch.setattr(Theorem, "__str__", refuse)
    ended = command("lyapunov gradient-descent mu=0.1 L=1 gamma=1 -o c.json")
    assert ended.code == 0 and "too large to print" in ended.err and Path("c.json").exists()
    ended = command("check c.json")
    assert ended.code == 2 and ended.err == "certify: c.json: past the limit\n"
