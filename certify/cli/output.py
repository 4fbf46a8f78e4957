"""Prints and saves each result as it comes, so that whatever happens next leaves it."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from ..export import files
from ..export.report import printable
from ..kernel.check import Theorem
from ..kernel.errors import TooLarge
from ..result import Result

PROVED, FALSE, BAD_INPUT, UNDECIDED, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 3, 130, 141  # the exit codes

# Prints what follows the last zero byte of its input, once that ends.
_KEEPER = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().rpartition(bytes(1))[2])"


def tell(message: str) -> None:
    with suppress(BrokenPipeError):
        print("certify: " + printable(message, keep="\n"), file=sys.stderr)


@contextmanager
def scripts_print_to_stderr() -> Iterator[int]:
    """Also what compiled code and child processes write. Gives the descriptor of the real standard output."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield original
    finally:
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)


class Output:
    """Listens to a run. A result that is not final is saved, and printed only if this process is killed."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.encoding = arguments, sys.stdout.encoding or "utf-8"
        self.results: list[Result] = []
        self.printed, self.descriptor, self.is_pipe_closed = 0, 1, False
        self.keeper: Any = None
        # A script may change the working folder.
        self.path, self.plot = (path and os.path.abspath(path) for path in (arguments.output, arguments.plot))
        self.saved = files.Series(self.path) if self.path and not files.is_special(self.path) else None

    def __call__(self, result: Result, is_final: bool) -> None:
        self.results[self.printed :] = [result]
        self.printed += is_final
        try:
            if self.saved:
                contents = [each.certificate.data if each.certificate else None for each in self.results]
                self.saved.write(contents, result.sources)
        finally:
            text = self._text(result, len(self.results)).encode(self.encoding, "backslashreplace")
            self._keep(b"" if is_final else text)
            self._print(text if is_final else b"")

    def _print(self, text: bytes) -> None:
        try:
            with open(self.descriptor, "wb", closefd=False) as stream:
                stream.write(text)
        except BrokenPipeError:
            self.is_pipe_closed = True
            if not (self.path or self.plot):  # else the remaining results are still wanted
                raise

    def _keep(self, text: bytes) -> None:
        """A killed process can print nothing, so another one holds the text."""
        if text and not self.keeper:
            program = [sys.executable, "-ISc", _KEEPER]
            streams: Any = {"stdin": subprocess.PIPE, "stdout": self.descriptor, "stderr": subprocess.DEVNULL}
            self.keeper = subprocess.Popen(program, start_new_session=True, **streams)
        if self.keeper:
            self.keeper.stdin.write(bytes(1) + text)
            self.keeper.stdin.flush()

    def _text(self, result: Result, number: int) -> str:
        if self.arguments.json:
            return json.dumps(result.to_dict()) + "\n"
        text = f"Problem {number}: {result}\n" if number > 1 else f"{result}\n"
        if result.theorem and self.arguments.command == "lyapunov":
            text += _section("theorem", str, result.theorem)
        if result.theorem and result.verdict == "false":
            from ..export import counterexample_table

            text += _section("counterexample", counterexample_table, result.theorem)
        return text

    def close(self) -> None:
        """Writes what cannot be written twice, or needs the number of results."""
        if self.keeper:
            self.keeper.communicate()
        count = len(self.results)
        for result, path in zip(self.results, files.numbered(self.path, count) if self.path else ()):
            if not result.certificate:
                tell(f"nothing was proved, so {path} was not written")
            elif not self.saved:
                result.certificate.save(path)
        for result, path in zip(self.results, files.numbered(self.plot, count) if self.plot else ()):
            if result.theorem and result.theorem.content.witness:
                from ..export import plot_instance

                files.require_no_source(path, result.sources)
                with files.replacing(path) as draft:
                    plot_instance(result.theorem, draft)
            else:
                tell(f"there is no worst-case instance to draw, so {path} was not written")


def _section(what: str, written: Callable[[Theorem], str], theorem: Theorem) -> str:
    """What is too long to print is still proved, and still saved."""
    try:
        return "\n" + printable(written(theorem), keep="\n") + "\n"
    except TooLarge as error:
        tell(f"the {what} is too large to print: {error}")
        return ""
