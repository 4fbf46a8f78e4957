"""`check --against` says whether a certificate is about the problem that a target solves."""

import pytest

import certify

DESCENT = "gradient-descent L=1 gamma=1 n=3"
RANGE = ["gradient-descent-contraction", "n=1", "gamma=1/L"]
SCRIPT = """
from PEPit import PEP
from PEPit.functions import SmoothConvexFunction

radius = 1
problem = PEP()
loss = problem.declare_function(SmoothConvexFunction, L=1)
w = problem.set_initial_point()
best = loss.stationary_point()
problem.set_initial_condition((w - best) ** 2 <= radius)
for _ in range(3):
    w = w - loss.gradient(w)
problem.set_performance_metric(loss(w) - loss(best))
print(problem.solve())
"""


@pytest.mark.parametrize(
    ("target", "difference"),
    [
        (DESCENT, None),
        ("gradient-descent L=1 gamma=1 n=4", "samples is [5] against [6]"),
        ("gradient-descent L=1 gamma=1+1e-40 n=3", "the sample of f at x_1 differs"),
        ("gradient-descent L=2 gamma=1 n=3", "parameter L of f differs"),
        ("proximal-point gamma=1 n=3", "against"),
        ("mine.py", None),
        ("mine.py radius=2", "hypothesis"),
    ],
)
def test_at_a_point(command, tmp_path, target, difference):
    (tmp_path / "mine.py").write_text(SCRIPT)
    command(f"prove {DESCENT} -o saved.json")
    ended = command(f"check saved.json --json --against {target}")
    assert (ended.code, ended.record["matches"]) == ((1, False) if difference else (0, True))
    assert not difference or difference in ended.record["difference"]


def test_over_a_range(command):
    command("prove", *RANGE, "--for", "0 < mu < L", "-o", "saved.json")

    def against(*words):
        return command("check saved.json --against", *words)

    assert against(*RANGE, "--for", "L > mu", "--for", "2*mu > 0").code == 0
    for words, difference in [
        ([*RANGE, "--for", "0 <= mu < L"], "the certificate assumes 0 < mu"),
        ([*RANGE, "--for", "0 < mu < L/2"], "the target assumes"),
        ([*RANGE[:2], "gamma=1/(2*L)", "--for", "0 < mu < L"], "differs"),
        ([*RANGE, "mu=1", "L=2"], "is for a range"),
    ]:
        ended = against(*words)
        assert ended.code == 1 and difference in ended.out.splitlines()[-1]


def test_a_refutation_is_about_a_range_that_holds_its_point(command):
    assert command("prove", *RANGE, "--for", "0 < mu < L", "--claim", "1/100", "-o", "saved.json").code == 1
    assert command("check saved.json --against", *RANGE, "--for", "0 < mu < L").code == 0
    assert command("check saved.json --against", *RANGE, "--for", "0 < mu < L/10^6").code == 1


def test_a_rate_is_about_the_step_that_it_was_found_for(command):
    command("lyapunov gradient-descent mu=0.1 L=1 gamma=1 -o saved.json")
    assert command("check saved.json --against gradient-descent mu=0.1 L=1 gamma=1").code == 0
    assert command("check saved.json --against gradient-descent mu=0.1 L=1 gamma=0.9").code == 1


def test_a_plain_statement_with_a_linear_minimisation(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        SCRIPT.replace("loss.gradient(w)", "linear_optimization_step(loss.gradient(w), loss)[0]").replace(
            "radius = 1", "from PEPit.primitive_steps import linear_optimization_step\nradius = 1"
        )
    )
    certify.prove("mine.py", readable=False).certificate.save("saved.json")
    assert command("check saved.json --against mine.py").code == 0


def test_a_target_that_cannot_run_is_bad_input(command):
    command(f"prove {DESCENT} -o saved.json")
    assert command("check saved.json --against missing.py").code == 2
    assert command("check saved.json --for", "0 < L").code == 2
