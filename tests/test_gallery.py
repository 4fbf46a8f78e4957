"""Every file of the gallery is checked, and is what the exporter makes of its certificate."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from latex_tools import compiled
from program_reading import proof_reading

from certify import Certificate, methods
from certify.kernel.parser import parse

GALLERY = Path(__file__).parent.parent / "proofs"
MAKE = runpy.run_path(str(GALLERY / "make.py"))
NAMES = list(MAKE["ENTRIES"])


def stored(name, directory=GALLERY):
    return Certificate.load(directory / f"{name}.json")


def test_the_gallery_has_every_method_and_no_stray_file():
    assert set(methods.NAMES) < set(NAMES)
    expected = {"README.md", "make.py", *(f"{name}.{suffix}" for name in NAMES for suffix in ("json", "tex"))}
    assert {path.name for path in GALLERY.iterdir() if path.is_file()} == expected


def test_the_index_says_what_the_certificates_prove():
    assert (GALLERY / "README.md").read_text() == MAKE["index"]()


def test_the_gallery_has_a_refutation_a_range_and_a_rate():
    assert [name for name in NAMES if stored(name).theorem.verdict == "false"] == ["refuted-claim"]
    assert not stored("range-of-steps").theorem.content.range.only_at_point
    assert stored("lyapunov-search").theorem.content.statement.recurrence


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_proof_is_the_export_of_its_certificate_and_reads_back_as_true(name):
    text, span = (GALLERY / f"{name}.tex").read_text(), stored(name).theorem.content.range
    assert text == stored(name).to_latex(), "run python proofs/make.py"
    point = {key: parse(value) for key, value in span.point.items()} if span else None
    assert proof_reading(stored(name), text, point).is_true()


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_proof_compiles_on_at_most_three_pages(name, tmp_path):
    assert compiled((GALLERY / f"{name}.tex").read_text(), tmp_path) <= 3


@pytest.mark.slow
def test_one_command_makes_the_gallery_again(tmp_path):
    subprocess.run([sys.executable, shutil.copy(GALLERY / "make.py", tmp_path)], check=True, capture_output=True)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in GALLERY.iterdir() if path.is_file()}
    for name in NAMES:
        new, old = stored(name, tmp_path).theorem, stored(name).theorem
        assert (name, new.status, new.verdict) == (name, old.status, old.verdict)
