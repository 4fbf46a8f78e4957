"""A table never holds rows of two models."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from test_sweep_workers import MODEL

import certify

FILES = {
    "model.py": MODEL,
    "steps/__init__.py": "",
    "steps/deep.py": "FACTOR = 1\n",
    "steps/lazy.py": "from .deep import FACTOR\n",
    "by_name.py": "FACTOR = 1\n",
    "data.txt": "1\n",
    "unrelated.py": "FACTOR = 1\n",
    "script.py": """
import importlib, os
from model import proximal

def method(n):
    from steps.lazy import FACTOR
    with open("log.txt", "a+") as log, open("data.txt") as data:
        log.write(f"{n} ")
        gamma = FACTOR * int(data.read()) * importlib.import_module("by_name").FACTOR
    if n == 2 and os.path.exists("edit"):
        os.system("echo FACTOR = 22 > steps/deep.py")
    return proximal(gamma * int(os.environ.get("STRETCH", 1)), n)
""",
}


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Sweeps a small project in this process, which spares the start of a worker."""
    (tmp_path / "a" / "steps").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a")
    for name, text in FILES.items():
        Path(name).write_text(text)

    def run(count, target="script.py:method"):
        with ThreadPoolExecutor(1) as executor:
            table = certify.sweep(target, n=range(1, count + 1), output="t.csv", executor=executor, verbose=-1)
        return [row["upper"] or row["note"] for row in table]

    return run


@pytest.mark.parametrize("target", ["script.py:method", "script:method"])
@pytest.mark.parametrize("edited", ["script.py", "model.py", "steps/deep.py", "by_name.py", "data.txt"])
def test_an_edit_of_anything_that_was_read_is_refused_by_name(sweep, target, edited):
    assert sweep(1, target) == ["1/4"]
    saved = Path("t.csv").read_bytes()
    Path(edited).write_text(FILES[edited].replace("1", "22"))
    with pytest.raises(certify.InputError, match=f"{Path(edited).name} changed"):
        sweep(2, target)
    assert Path("t.csv").read_bytes() == saved


@pytest.mark.parametrize("listing", ["glob.glob('w/*.txt')", "os.listdir('w')", "[*pathlib.Path('w').rglob('*.txt')]"])
def test_a_new_file_in_a_listed_folder_counts(sweep, listing):
    Path("w").mkdir()
    Path("steps/deep.py").write_text(f"import glob, os, pathlib\nFACTOR = 1 + len({listing})")
    sweep(1)
    assert sweep(2) == ["1/4", "1/8"]
    Path("w/new.txt").touch()
    with pytest.raises(certify.InputError, match=r"w.*\*.* changed"):
        sweep(3)


@pytest.mark.parametrize(
    "code, name",
    [
        ("FACTOR = 2 if os.path.exists('new.py') else 1", "new.py"),
        ("FACTOR = 2 if pathlib.Path('new.py').is_file() else 1", "new.py"),
        ("try: from new import FACTOR\nexcept ImportError: FACTOR = 1", "new.py"),
        ("try: from .new import FACTOR\nexcept ImportError: FACTOR = 1", "steps/new.py"),
        ("FACTOR = len([f for _, _, fs in os.walk('.') for f in fs if f == 'new.py']) + 1", "new.py"),
        ("p = pathlib.Path('unrelated.py'); exec(text := p.read_text()); p.write_text(text + ' ')", "unrelated.py"),
        ("with open('unrelated.py', 'r+') as file: exec(file.read()); file.write(' ')", "unrelated.py"),
    ],
)
def test_a_file_that_was_absent_or_is_written_back_counts(sweep, code, name):
    Path("steps/deep.py").write_text(f"import os, pathlib\n{code}")
    sweep(1)
    assert sweep(2) == ["1/4", "1/8"]
    saved = Path("t.csv").read_bytes()
    Path(name).write_text("FACTOR = 2")
    with pytest.raises(certify.InputError, match="changed, and a saved result"):
        sweep(3)
    assert Path("t.csv").read_bytes() == saved


def test_a_script_may_list_its_own_output(sweep):
    text = "import os\nFACTOR = 1\nos.makedirs('o', exist_ok=True)\nopen(f\"o/{len(os.listdir('o'))}\", 'w').close()"
    Path("steps/deep.py").write_text(text)
    assert sweep(2) == ["1/4", "1/8"] and Path("log.txt").read_text() == "1 2 "
    assert sweep(3) == ["1/4", "1/8", "1/12"]


def test_a_file_that_appears_in_the_middle_stops_the_sweep(sweep):
    Path("edit").touch()
    Path("script.py").write_text(FILES["script.py"].replace("steps/deep.py", "new.py"))
    Path("steps/deep.py").write_text("try: from new import FACTOR\nexcept ImportError: FACTOR = 1")
    with pytest.raises(certify.InputError, match="new.py changed"):
        sweep(3)
    assert Path("t.csv").read_text().count("tight") == 1


def test_an_added_column_is_named_as_the_cause(sweep):
    sweep(1)
    Path("t.csv").write_text(Path("t.csv").read_text().replace("\n", ",mine\n"))
    with pytest.raises(certify.InputError, match="columns added"):
        sweep(2)


def test_an_array_stays_one_in_a_sweep(sweep):
    Path("h.py").write_text("from model import proximal\ndef f(h, k): return proximal((2 * h)[-1] * (2 * k)[-1], 1)")
    with ThreadPoolExecutor(1) as executor:
        table = certify.sweep("h.py:f", {"h": np.array([[1, 2]])}, k=np.ones(1), executor=executor, verbose=-1)
    assert table[0]["upper"] == "1/32"


def test_a_variable_of_the_environment_counts(sweep, monkeypatch):
    sweep(1)
    monkeypatch.setenv("STRETCH", "2")
    with pytest.raises(certify.InputError, match="variable STRETCH changed"):
        sweep(2)


def test_an_installed_package_counts(sweep, monkeypatch, tmp_path):
    (installed := tmp_path / "site-packages" / "constants_of_a_lab").mkdir(parents=True)
    monkeypatch.syspath_prepend(installed.parent)
    (installed / "__init__.py").write_text("FACTOR = 1")
    Path("steps/deep.py").write_text("from constants_of_a_lab import FACTOR")
    assert sweep(1) == ["1/4"]
    (installed / "__init__.py").write_text("FACTOR = 22")
    with pytest.raises(certify.InputError, match="package constants_of_a_lab changed"):
        sweep(2)


def test_other_edits_and_a_move_of_the_project_change_nothing(sweep, monkeypatch, tmp_path):
    sweep(1)
    Path("unrelated.py").write_text("FACTOR = 22")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path("a").rename("b"))
    assert sweep(2) == ["1/4", "1/8"]
    assert Path("log.txt").read_text() == "1 2 "


def test_an_edit_in_the_middle_stops_the_sweep_and_keeps_what_came_before(sweep):
    Path("edit").touch()
    with pytest.raises(certify.InputError, match="deep.py changed during the sweep"):
        sweep(3)
    assert Path("t.csv").read_text().count("tight") == 1


def test_a_table_without_a_record_of_its_sources_is_left_alone(sweep):
    released = (
        "n,status,claim,upper,lower,relaxation_lower,upper_decimal,lower_decimal,pepit_tau,theoretical_tau,solver,"
        "note,target,setup\n1,tight,,1/4,1/4,,0.25,0.25,0.25,,structured,,script.py:method,s0123456789abcde\n"
    )
    Path("t.csv").write_text(released)
    with pytest.raises(certify.InputError, match="another version of certify"):
        sweep(2)
    assert Path("t.csv").read_text() == released


def test_a_point_whose_rows_were_not_all_saved_is_done_again(sweep):
    Path("two.py").write_text("from model import proximal\nn = 1\nproximal(1, n).solve()\nproximal(2, n).solve()\n")
    sweep(1, "two.py")
    Path("t.csv").write_text("".join(Path("t.csv").read_text().splitlines(keepends=True)[:-1]))
    assert sweep(1, "two.py") == ["1/4", "1/8"]


def test_the_table_stays_in_the_first_folder_and_is_never_a_source(sweep):
    Path("moves.py").write_text("import os, model\nn = 1\nos.chdir('steps')\nmodel.proximal(1, n).solve()\n")
    assert sweep(2, "moves.py") == ["1/4", "1/8"]
    assert Path("t.csv").exists() and not Path("steps/t.csv").exists()
    for source in ("steps/__init__.py", "data.txt"):
        with pytest.raises(certify.InputError, match="choose another file"):
            certify.sweep("script.py:method", n=range(1, 2), output=source)
        assert Path(source).read_text() == FILES[source]
