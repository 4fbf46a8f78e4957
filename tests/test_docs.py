"""The manual's examples run, and its links lead somewhere.

A page's blocks run in order in an empty directory, and its Python blocks share their names. A Python block that opens
with `# name.py` is saved under that name. A command must exit with 0, or as its comment `# exits with N` says. A `text`
block right after a `sh` block is what that prints. Of a line that sets up an environment, only the `certify` command at
its end is run here; .ci/run runs the whole line.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "proofs" / "README.md"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
# These install, test or time the checkout itself, or need a cluster.
NOT_EXAMPLES = re.compile(r"^(pip|pytest|git|dask|\.ci/run)\b|\b(tests|proofs)/|--scheduler")
SET_UP = re.compile(r"^python3 -m venv \.venv && .* && \.venv/bin/|^\.venv/bin/", re.MULTILINE)


def name(page):
    return page.relative_to(ROOT).as_posix()


def run_commands(block, expected):
    printed = ""
    for line in SET_UP.sub("", block.replace("\\\n", "")).splitlines():
        words = shlex.split(line, comments=True)
        if not words or NOT_EXAMPLES.search(line) or (words[0] == "pdflatex" and not shutil.which("pdflatex")):
            continue
        assert words[0] in ("certify", "pdflatex"), f"neither an example nor a known kind of command: {line}"
        start = [sys.executable, "-m"] if words[0] == "certify" else []
        ended = subprocess.run([*start, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        code = re.search(r"# exits with (\d+)", line)
        assert ended.returncode == (int(code[1]) if code else 0), f"{line}\n{ended.stdout}{ended.stderr}"
        printed += ended.stdout
    assert not expected or printed == expected, f"{block}printed\n{printed}"


def blocks(page):
    return [found for found in FENCE.findall(page.read_text(encoding="utf-8")) if found[0] in ("python", "sh")]


def as_python(language, block, expected):
    if language == "sh":
        return f"run_commands({block!r}, {expected!r})\n"
    if saved := re.match(r"# (\w+\.py)\n", block):
        return f"Path({saved[1]!r}).write_text({block!r}, encoding='utf-8')\n"
    return block


def run_examples(page, folder):
    program = "from test_docs import Path, run_commands\n" + "".join(as_python(*block) for block in blocks(page))
    (folder / "page.py").write_text(program, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "PYTHONUTF8": "1"}
    words = [sys.executable, "page.py"]
    ended = subprocess.run(words, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path):
    run_examples(page, tmp_path)


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], path


def test_the_readme_links_every_page():
    assert {name(page) for page in PAGES} - {path for path, _ in links(ROOT / "README.md")} == {"README.md"}
