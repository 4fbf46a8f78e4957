"""The grammar of the command line."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from ..kernel.errors import InputError

_TARGET = (
    "a method that `certify list` shows, script.py, notebook.ipynb, script.py:function or package.module:function; "
    "a script's own arguments follow `--`"
)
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


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        if option and getattr(namespace, self.dest) is not None:
            parser.error(f"{option} is given twice: keep one")
        setattr(namespace, self.dest, value)


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    """Options and name=value pairs may come in any order. Adds `parameters`, `multipliers` and a script's `argv`."""
    top, commands = _grammar()
    if not words or words[0] not in commands:
        top.parse_args(words)
        top.error("the command comes first")
    has_script = words[0] in ("prove", "lyapunov", "sweep") or any(word.startswith("--against") for word in words)
    end = words.index("--") if has_script and "--" in words else len(words)
    arguments = commands[words[0]].parse_intermixed_args(_joined(words[1:end]))
    arguments.command, arguments.argv = words[0], list(words[end + 1 :])
    arguments.parameters = {}
    if arguments.command == "check":
        _separate_pairs(arguments)
    for pair in getattr(arguments, "pairs", ()):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (equals and name.isidentifier()):
            raise InputError(f"expected name=value, found {pair[:60]!r}: put quotes around a value with spaces")
        _add(arguments.parameters, name, value)
    arguments.multipliers = {}
    for pair in getattr(arguments, "multiplier", ()):
        name, _, value = (part.strip() for part in pair.rpartition("="))
        _add(arguments.multipliers, name, value)
    return arguments


def _separate_pairs(arguments: argparse.Namespace) -> None:
    """With --against, a word such as L=1 is a parameter, not a file."""
    if arguments.against is not None:
        arguments.pairs = [word for word in arguments.files if "=" in word and not os.path.isfile(word)]
        arguments.files = [word for word in arguments.files if word not in arguments.pairs]
    elif arguments.where:
        raise InputError("--for gives the range of a target: name the target with --against")
    if not arguments.files:
        raise InputError("check needs a certificate's file")


def _add(pairs: dict[str, str], name: str, value: str) -> None:
    if name in pairs:
        raise InputError(f"{name[:40]} is given twice: keep one value")
    pairs[name] = value


def _joined(words: Sequence[str]) -> list[str]:
    """Lets a claim or a condition begin with a minus sign, and a pair have spaces around its equals sign."""
    joined: list[str] = []
    for word in words:
        last = joined[-1] if joined and not word.startswith("--") else ""
        is_value = last.endswith("=") and "=" not in word and word not in ("-o", "-v")
        if last in ("--claim", "--for"):
            joined[-1] += f"={word}"
        elif last.rstrip("=").isidentifier() and (word.startswith("=") or is_value):
            joined[-1] += word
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
    for command in commands.values():
        command.register("action", None, _Once)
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
    for command in (prove, check):
        command.add_argument(
            "--for", dest="where", metavar="CONDITION", action="append", default=[], help='for all "0 < mu < L"'
        )
    prove.add_argument(
        "--multiplier", metavar="NAME=EXPR", action="append", default=[], help="with --for, a multiplier to check"
    )
    prove.add_argument("--plot", metavar="FILE", help="draw the worst-case instance")
    lyapunov.set_defaults(plot=None, claim=None, exact=False, upper_only=False, digits=None, where=[])
    for command in (prove, lyapunov):
        command.add_argument("-o", "--output", metavar="FILE", help="save the certificate")
        command.add_argument("-v", "--verbose", action="store_true", help="print the search's trace on standard error")
    for command in (prove, lyapunov, check):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    check.add_argument("files", metavar="FILE", nargs="+", help="a certificate")
    check.add_argument(
        "--against", metavar="TARGET", help="run this target, with any name=value, and compare its problem with FILE's"
    )
    export.add_argument("file", metavar="FILE", help="a certificate")
    export.add_argument("-o", "--output", metavar="FILE", help="proof.tex or proof.md; without it, print the LaTeX")
    export.add_argument("--fragment", action="store_true", help="a piece to \\input, not a whole document")
    export.add_argument("--full", action="store_true", help="print every proof and instance, however long")
    workers = sweep.add_mutually_exclusive_group()
    workers.add_argument("--jobs", metavar="N", type=int, help="the number of processes; by default one for each core")
    workers.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster")
    sweep.add_argument("-o", "--output", metavar="FILE", help="save the table as CSV, or resume from it")
    sweep.add_argument("--plot", metavar="FILE", help="draw the bounds against the closed form")
    return top, commands
