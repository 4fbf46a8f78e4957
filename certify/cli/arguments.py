"""The grammar of the command line."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from ..kernel.errors import InputError

_TARGET = "a method that `certify list` shows, script.py, script.py:function or package.module:function"
_VALUE = "a parameter, exact as typed: 0.1, 1/3, sqrt(2), 2^-3, [1, 2], inf, None, True or a word"
_CODES = "exit codes: 0 proved, 1 false or rejected, 2 bad input, 3 not decided"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:300]} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any, **also_unused: Any) -> None:
        from importlib.metadata import version

        print(f"certify {version('pep-certify')}")
        parser.exit()


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Options and name=value pairs may come in any order. The pairs end up in `parameters`."""
    top, commands = _grammar()
    if not words or words[0] not in commands:
        top.parse_args(words)
        top.error("the command comes first")
    arguments = commands[words[0]].parse_intermixed_args(_joined(words[1:]))
    arguments.command, arguments.parameters = words[0], {}
    for pair in getattr(arguments, "pairs", ()):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (equals and name.isidentifier()):
            raise InputError(f"expected name=value, found {pair[:60]!r}: put quotes around a value with spaces")
        if name in arguments.parameters:
            raise InputError(f"{name[:40]} is given twice: keep one value")
        arguments.parameters[name] = value
    return arguments


def _joined(words: Sequence[str]) -> list[str]:
    """Lets a claim or a condition begin with a minus sign."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--claim", "--for") and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _grammar() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(
        prog="certify", description="Exactly checked worst-case bounds for first-order methods.", epilog=_CODES
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = top.add_subparsers(metavar="COMMAND", required=True)
    commands = {
        name: subparsers.add_parser(name, help=purpose, description=purpose, epilog=_CODES, allow_abbrev=False)
        for name, purpose in {
            "prove": "bound the worst case of a method, with a checked proof",
            "check": "check certificates, and print the theorems that they prove",
            "export": "write a certificate's proof as LaTeX or Markdown",
            "lyapunov": "search for the Lyapunov function with the best linear rate",
            "sweep": "prove a bound at each point of a grid of parameters",
            "list": "show the methods of the catalogue",
        }.items()
    }
    prove, check, export, lyapunov, sweep, _ = commands.values()
    for command in (prove, lyapunov, sweep):
        command.add_argument("target", metavar="TARGET", help=_TARGET)
        axis = "; START:STOP:COUNT makes an axis of the grid" if command is sweep else ""
        command.add_argument("pairs", metavar="name=value", nargs="*", default=[], help=_VALUE + axis)
        command.add_argument("--solver", metavar="NAME", help="auto (the default), structured, clarabel, scs or mosek")
    for command in (prove, sweep):
        command.add_argument("--claim", metavar="EXPR", help="a bound to judge, which may use the parameters")
        effort = command.add_mutually_exclusive_group()
        effort.add_argument("--exact", action="store_true", help="insist on the exact value")
        effort.add_argument("--upper-only", action="store_true", help="stop at the upper bound")
        command.add_argument("--digits", metavar="N", type=int, help="narrow the bounds to N digits")
    prove.add_argument(
        "--for", dest="where", metavar="CONDITION", action="append", default=[], help='prove it for all "0 < mu < L"'
    )
    prove.add_argument(
        "--multiplier", metavar="NAME=EXPR", action="append", default=[], help="with --for, a multiplier to check"
    )
    prove.add_argument("--plot", metavar="FILE", help="draw the worst-case instance")
    lyapunov.set_defaults(plot=None)
    for command in (prove, lyapunov):
        command.add_argument("-o", "--output", metavar="FILE", help="save the certificate")
    for command in (prove, lyapunov, check):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    check.add_argument("files", metavar="FILE", nargs="+", help="a certificate")
    export.add_argument("file", metavar="FILE", help="a certificate")
    export.add_argument("-o", "--output", metavar="FILE", help="proof.tex or proof.md; without it, print the LaTeX")
    export.add_argument("--fragment", action="store_true", help="a piece to \\input, not a whole document")
    workers = sweep.add_mutually_exclusive_group()
    workers.add_argument("--jobs", metavar="N", type=int, help="the number of processes; by default one for each core")
    workers.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster")
    sweep.add_argument("-o", "--output", metavar="FILE", help="save the table as CSV, or resume from it")
    sweep.add_argument("--plot", metavar="FILE", help="draw the bounds against the closed form")
    return top, commands
