"""A file loads the layers that it needs and no others, and the manual lists them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from forge import about_number, certificate, checked, fixture, form, huber_run, member, program, upper, witness
from test_forgeries import shrinking

from certify.kernel import layers

ROOT = Path(__file__).parents[2]
ROWS = re.findall(
    r"^\| ([a-z ]+) \| ([\d,]+) \| (.*?) \|", (ROOT / "docs" / "trust.md").read_text(encoding="utf-8"), re.M
)
MODULES = {layer: set(re.findall(r"`(\w+)`", cell)) for layer, _, cell in ROWS}
SCRIPT = """
import json, sys
from certify.kernel.check import check
theorem = check(sys.stdin.read())
checking = [name for name in sys.modules if name.startswith("certify.")]
str(theorem)
print(json.dumps([theorem.layers, checking, [name for name in sys.modules if name.startswith("certify.")]]))
"""


def only(document, *parts):
    return {key: document[key] for key in ("format", "version", "statement", *parts)}


CASES = {
    "rational bound": (about_number("2/3"), []),
    "rest": (only(fixture("gradient_descent"), "upper"), ["matrices"]),
    "powers and decimals": (about_number("2^-3 + 1e-6"), ["formulas"]),
    "root": (about_number("sqrt(2)"), ["formulas", "algebraic numbers"]),
    "rational root": (about_number("4^(1/2)"), ["formulas", "algebraic numbers"]),
    "witness": (huber_run(2), ["matrices", "witnesses"]),
    "range": (fixture("misleading/invisible_parameter"), ["formulas", "algebraic numbers", "ranges"]),
    "rate": (only(shrinking(), "upper"), ["operators", "loops"]),
    "floor": (fixture("misleading/floor_last_state"), ["functions", "loops"]),
    "program": (program("a = 2/3; metric(a)", upper=upper(1)), ["formulas", "loops", "programs"]),
    "member": (
        fixture("programs/rotation"),
        ["matrices", "formulas", "operators", "witnesses", "members", "loops", "programs"],
    ),
    "operator": (certificate(functions=[member("MonotoneOperator", [])], upper=upper(0)), ["operators"]),
    "unbounded": (
        certificate(scalars="v", metric=form(v=1), witness=witness("inf", {}, v="t")),
        ["matrices", "formulas", "algebraic numbers", "witnesses", "ranges"],
    ),
}


def test_the_manual_puts_each_module_in_a_layer():
    assert tuple(MODULES) == (*layers.LAYERS, "printing")
    assert set.union(*MODULES.values()) == {path.stem for path in Path(layers.__file__).parent.glob("[a-z]*.py")}


@pytest.mark.parametrize(("layer", "stated"), [row[:2] for row in ROWS])
def test_the_manual_gives_the_size_of_each_layer(layer, stated):
    folder = Path(layers.__file__).parent
    lines = sum((folder / f"{module}.py").read_bytes().count(b"\n") for module in MODULES[layer])
    assert int(stated.replace(",", "")) == pytest.approx(lines, rel=0.02, abs=10)


@pytest.mark.parametrize("case", CASES)
def test_a_fresh_process_loads_only_the_layers_that_the_theorem_names(case):
    document, needed = CASES[case]
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT], input=json.dumps(document), capture_output=True, text=True, check=True
    )
    named, checking, printing = json.loads(ended.stdout)
    assert named == ["core", *needed]
    for loaded, used in ((checking, named), (printing, [*named, "printing"])):
        allowed = {f"certify.kernel.{module}" for layer in used for module in MODULES[layer]}
        assert set(loaded) <= {"certify.kernel", *allowed}


def test_the_layers_are_those_of_the_file_whatever_was_checked_before():
    for document, needed in [*CASES.values()] * 2:
        assert checked(document).layers == ("core", *needed)
