"""What version 0.1.0 made and documented still works.

`certificates/` has files that it wrote, and `checked.json` what its `certify check --json` said of each. `manual/` has
the examples of its manual, without the wording that they printed, and `statements/` more files, for `--against`.
None of these is ever made again or edited.
"""

import json
from pathlib import Path

import pytest
from test_docs import run_examples

from certify import Certificate

HERE = Path(__file__).parent
CHECKED = json.loads((HERE / "checked.json").read_text(encoding="utf-8"))


def test_every_certificate_has_its_record():
    assert {path.stem for path in (HERE / "certificates").iterdir()} == CHECKED.keys()


@pytest.mark.parametrize("name", CHECKED)
def test_a_format_1_certificate_proves_what_it_did(command, name):
    ended = command("check --json", HERE / "certificates" / f"{name}.json")
    found = ended.record | {"exit": ended.code}
    assert {key: found[key] for key in CHECKED[name]} == CHECKED[name]


@pytest.mark.parametrize("name", CHECKED)
def test_a_format_1_certificate_exports(name):
    certificate = Certificate.load(HERE / "certificates" / f"{name}.json")
    assert certificate.to_latex().endswith("\\end{document}\n")
    assert "Proof" in certificate.to_markdown()


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted((HERE / "manual").iterdir()), ids=lambda page: page.stem)
def test_the_examples_of_the_released_manual_run(page, tmp_path):
    run_examples(page, tmp_path)


EXAMPLES = json.loads((HERE.parent / "data" / "pepit_examples.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("index", [40, 53, 86])
def test_a_format_1_certificate_is_still_about_its_example(command, index):
    """These had a subgradient that nothing used, or their free vectors in another order."""
    target, pairs = EXAMPLES[index]["target"], [f"{key}={value}" for key, value in EXAMPLES[index]["args"].items()]
    assert command("check", HERE / "statements" / f"example_{index}.json", "--against", target, *pairs).code == 0
