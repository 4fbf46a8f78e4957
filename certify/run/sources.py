"""Users' source files: scripts as they are, and notebooks as the script that their cells make."""

from __future__ import annotations

import ast
import json
import linecache
import re
from collections.abc import Callable
from importlib.util import decode_source
from typing import Any, NoReturn

from ..kernel.errors import InputError
from ..kernel.syntax import python_tree

SUFFIXES = (".py", ".ipynb")
_CELL = "# certify: cell "
_CANNOT_RUN = "certify cannot run {}: write it in Python"
_MAGIC = re.compile(r"(\s*)((?!%%)[%!?].*|[\w.*]+\?\??\s*$)")
# These set up Jupyter or its display, or only show something, and have no bearing on a problem.
_SETUP = re.compile(
    r"%(matplotlib|(re)?load_ext|autoreload|config|precision|xmode|watermark|pinfo2?|whos?|pwd)\b|\?|[\w.*]+\?"
    r"|[%!] *(\S+ -m )?(uv )?(pip[\d.]*|(conda|mamba)(?! run))\b|!\S+ (--version|-V)\s*$"
)
_PROSE_CELL = re.compile(r"\s*%%(markdown|html|latex|svg|javascript|js)\b")
_PLAIN_CELL = re.compile(r"\A(\s*)%%(time|capture)[ \t]*$", re.MULTILINE)


def text_of(data: bytes, filename: str) -> str:
    """The Python in a file."""
    if not filename.endswith(".ipynb"):
        return decode_source(data)
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(data)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{filename} is not a notebook in Jupyter's format 4") from None
    text = "".join(f"{_CELL}{k}\n{_python(cell, f'{filename}, cell {k}')}\n" for k, cell in enumerate(cells, 1))
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    return text


def _python(cell: str, place: str) -> str:
    """A cell without IPython's syntax. A line is a magic only where Python cannot read it, so not in a string."""
    if _PROSE_CELL.match(cell):
        return ""
    lines = _PLAIN_CELL.sub(r"\1", cell).split("\n")
    while True:
        try:
            python_tree(text := "\n".join(lines))
            return text
        except SyntaxError as error:
            number = min(error.lineno or 1, len(lines))
            if not (magic := _MAGIC.match(lines[number - 1])):
                first = "".join(lines[number - 1].split()[:1])
                cause = _CANNOT_RUN.format(first) if first.startswith("%%") else f"SyntaxError: {error.msg}"
                raise InputError(f"{place}, line {number}: {cause}") from None
        indent, command = magic.groups()
        timed = command.removeprefix("%time ")
        lines[number - 1] = indent + (timed.strip() if timed != command else f"get_ipython().magic({command!r})")


class Shell:
    """What `get_ipython()` gives in a notebook that is a target. A command is refused only if it is reached."""

    def __init__(self, refuse: Callable[[str], NoReturn]) -> None:
        self.refuse = refuse

    def magic(self, command: str) -> None:
        if not (_SETUP.match(command) or _SETUP.match("%" + command)):
            self.refuse(_CANNOT_RUN.format(command.split()[0]))

    def run_line_magic(self, name: str, line: str = "") -> None:
        self.magic(f"%{name} {line}")

    def system(self, command: str) -> None:
        self.magic(f"!{command}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self.refuse(_CANNOT_RUN.format(f"get_ipython().{name}"))


def at_line(filename: str, line: int, message: str) -> str:
    """A message about a line, with the line's text below it."""
    linecache.checkcache(filename)
    lines, place = linecache.getlines(filename)[:line], f"line {line}"
    if filename.endswith(".ipynb") and (starts := [k for k, text in enumerate(lines, 1) if text.startswith(_CELL)]):
        place = f"cell {len(starts)}, line {line - starts[-1]}"
    return f"{filename}, {place}: {message}\n    {linecache.getline(filename, line).strip()}".rstrip()


def inserted(code: str, at: ast.stmt) -> ast.stmt:
    """A statement of ours, for a user's syntax tree."""
    return ast.increment_lineno(python_tree(code), at.lineno - 1).body[0]
