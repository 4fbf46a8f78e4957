"""What the points of a sweep were made from, with digests: the evidence that two rows are about one model.

A source is a file that a point read, an installed package that its code imports ("import NAME"), or an environment
variable that its code names ("$NAME"). Python announces each file that it opens, so modules at any depth, however they
are imported, and data are all found in one way.

Other sources may be part of the model or only the script's own output: a folder that it listed ("PATH/*"), whether a
path exists ("PATH?"), a file that it read and wrote back. Their digests start with MAYBE. When one of these changes,
only doing the point again can tell.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from typing import Any

from ..loader import MISSING_MODULE, is_library

Digests = dict[str, str]

MISSING, NOT_INSTALLED, CHANGED = "missing", "not installed", "changed"
MAYBE = "~"
_IMPORTED = re.compile(r"\b(?:from|import)[ \t]+(\w+)|, *(\w+)(?= *(?:,|as |$))", re.MULTILINE)
_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv)[(\[]\s*["'](\w+)""")
# These are large, and their version does not decide which model a script builds.
_GENERAL = {"cloudpickle", "cvxpy", "matplotlib", "mpmath", "numpy", "pandas", "scipy", "sympy"}
_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.listdir", "os.scandir", "sqlite3.connect", MISSING_MODULE}
_OF_THE_SYSTEM = ("/proc/", "/sys/", "/etc/", "/usr/share/")
_stat = os.stat


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def described(source: str) -> str:
    if source.startswith("$"):
        return f"the environment variable {source[1:]}"
    return source.replace("import ", "the package ", 1) if source.startswith("import ") else source.rstrip("?")


def digest(source: str, folder: str = "") -> str:
    """As the source is now. A relative path starts from `folder`."""
    if source.startswith("$"):
        return short_hash(repr(os.environ.get(source[1:])).encode())
    if not source.startswith("import "):
        path = os.path.normpath(os.path.join(folder, source))
        if source.endswith("?"):
            return "there" if os.path.exists(os.path.join(folder, source[:-1])) else MISSING
        if source.endswith("*"):
            with suppress(OSError):
                return short_hash(repr(sorted({*os.listdir(os.path.dirname(path))} - {"__pycache__"})).encode())
        return _file_digest(path, _state(path))
    name = source.removeprefix("import ")
    with suppress(ValueError):  # a module that was made in memory
        spec = find_spec(name)
        if spec and spec.origin and (name == "PEPit" or is_library(spec.origin)):
            # Not its version: a copy may be edited under one number.
            paths = sorted(map(str, Path(spec.origin).parent.rglob("*.py"))) if spec.parent else [spec.origin]
            return short_hash("".join(map(digest, paths)).encode())
    return NOT_INSTALLED


def named_in(code: str) -> set[str]:
    """The packages and environment variables that this code may use."""
    lines = [line for line in code.splitlines() if "import" in line]
    names = (
        {first or later for first, later in _IMPORTED.findall("\n".join(lines))} - _GENERAL - sys.stdlib_module_names
    )
    packages = {f"import {name}" for name in names if name.isidentifier()}
    return packages | {f"${name}" for name in _VARIABLE.findall(code)}


def _state(path: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = _stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


@functools.lru_cache(maxsize=4096)
def _file_digest(path: str, state: tuple[int, ...] | None) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return MISSING


class _Listener:
    """Python cannot remove an audit hook, so a process has one, which is idle between points."""

    def __init__(self) -> None:
        self.read: dict[str, Any] | None = None  # the state of each file when it was first opened
        self.written: set[str] = set()
        sys.addaudithook(self.hear)

    def hear(self, event: str, arguments: Any) -> None:
        if event not in _EVENTS or (read := self.read) is None or isinstance(arguments[0], int):
            return
        if event == MISSING_MODULE:
            name, folders = arguments
            places = [os.path.abspath(os.path.join(folder, name)) for folder in folders]
            read |= {place + ending: None for place in places for ending in ("?", ".py?")}
            return
        path = os.path.abspath(os.fsdecode(arguments[1 if event == "os.rename" else 0] or os.curdir))
        if event in ("os.listdir", "os.scandir"):
            if "importlib" not in sys._getframe(1).f_code.co_filename:  # which is looking for a module
                read[os.path.join(path, "*")] = None
            return
        flags = {"open": arguments[-1], "sqlite3.connect": os.O_RDWR}.get(event, os.O_CREAT)
        if flags & (os.O_CREAT | os.O_WRONLY | os.O_RDWR):
            self.written.add(path)
        with suppress(ValueError):  # it is no compiled module
            path = source_from_cache(path) if path.endswith(".pyc") else path
        if not flags & (os.O_CREAT | os.O_WRONLY):
            read.setdefault(path, _state(path))

    def stat(self, path: Any, *args: Any, **options: Any) -> os.stat_result:
        """For `os.stat`, which Python does not announce, and through which code asks whether a path exists."""
        if self.read is not None and isinstance(path, (str, os.PathLike)):
            self.read[os.path.abspath(os.fsdecode(path)) + "?"] = None
        return _stat(path, *args, **options)


_listener = functools.cache(_Listener)


@contextmanager
def recording() -> Iterator[tuple[Digests, set[str]]]:
    """Afterwards has the user's files and folders that were looked at, and the paths that were written."""
    listener, found = _listener(), Digests()
    listener.read, listener.written = read, written = dict[str, Any](), set[str]()
    os.stat = listener.stat
    try:
        yield found, written
    finally:
        listener.read, os.stat = None, _stat
        for source, state in read.items():
            path = source.rstrip("?")
            is_plain = (state is None or os.path.isfile(path)) and not path.startswith(_OF_THE_SYSTEM)
            if not is_plain or path in sys.path or is_library(path) or (path != source and path in read):
                continue
            if state is None or path in written:
                found[source] = MAYBE + digest(source)
            else:
                found[source] = digest(source) if _state(path) == state else CHANGED
