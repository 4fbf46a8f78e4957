"""The command `certify`. Each subcommand imports what it needs, so that `check` starts quickly."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from ..export import files, report
from ..kernel.errors import CertifyError, InputError, Rejected, TooLarge
from ..kernel.numbers import ONE, is_parametric, is_positive, is_zero
from ..numbers.text import printable
from ..result import Certificate, Result, check
from .arguments import parse_arguments

if TYPE_CHECKING:
    from ..kernel.check import Theorem
    from ..run.sweeps.table import Table

PROVED, FALSE, BAD_INPUT, UNDECIDED, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 3, 130, 141


def run(words: Sequence[str]) -> int:
    """Runs a command line, and gives its exit code."""
    commands = {
        "prove": _prove,
        "check": _check,
        "export": _export,
        "lyapunov": _lyapunov,
        "sweep": _sweep,
        "list": _list,
    }
    try:
        arguments = parse_arguments(words)
        code = commands[arguments.command](arguments)
        sys.stdout.flush()
        return code
    except CertifyError as error:
        _tell(str(error))
        return FALSE if isinstance(error, Rejected) else BAD_INPUT
    except MemoryError:
        _tell("there is not enough memory for this input: try a smaller one")
        return BAD_INPUT
    except KeyboardInterrupt:
        _tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes it again as it exits
        return PIPE_CLOSED
    except Exception:
        import traceback

        # Left to Python, the exit code would be 1, which says that the claim is false.
        _tell(f"this is a fault in certify, and nothing was decided; please report it\n{traceback.format_exc()}")
        return UNDECIDED


def main() -> int:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    return run(sys.argv[1:])


def _tell(message: str) -> None:
    print("certify: " + printable(message, keep="\n"), file=sys.stderr)


@contextmanager
def _scripts_print_to_stderr() -> Iterator[None]:
    """Also what compiled code and child processes write."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)


def _prepare(arguments: argparse.Namespace) -> None:
    """Finds out before a long solve what would keep its answer from being saved."""
    paths = [path for path in (arguments.output, arguments.plot) if path is not None]
    for path in paths:
        files.require_writable(path)
    script = arguments.target.rsplit(".py", 1)[0] + ".py"
    if len({os.path.realpath(path) for path in (*paths, script)}) <= len(paths):
        raise InputError("the script, -o and --plot must be different files")
    if arguments.plot is not None:
        from ..export.files import require_format

        require_format(arguments.plot)


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in ("claim", "solver", "exact", "upper_only", "digits", "parameters")}


def _prove(arguments: argparse.Namespace) -> int:
    from ..api import prove

    _prepare(arguments)
    with _scripts_print_to_stderr():
        multipliers = dict(text.rpartition("=")[::2] for text in arguments.multiplier) or None
        results = prove(arguments.target, where=arguments.where, multipliers=multipliers, **_settings(arguments)).all
    _deliver(results, arguments)
    return _worst([_exit_code(result, arguments) for result in results])


def _lyapunov(arguments: argparse.Namespace) -> int:
    from ..api import lyapunov

    _prepare(arguments)
    with _scripts_print_to_stderr():
        results = lyapunov(arguments.target, solver=arguments.solver, parameters=arguments.parameters).all
    _deliver(results, arguments)
    return UNDECIDED if any(result.status == "unknown" for result in results) else PROVED


def _deliver(results: Sequence[Result], arguments: argparse.Namespace) -> None:
    for number, result in enumerate(results, 1):
        if arguments.json:
            print(json.dumps(result.to_dict()))
            continue
        print(f"Problem {number} of {len(results)}: {result}" if len(results) > 1 else result)
        if result.theorem and arguments.command == "lyapunov":
            _show("theorem", str, result.theorem)
        if result.theorem and result.verdict == "false":
            from ..export import counterexample_table

            _show("counterexample", counterexample_table, result.theorem)
    sys.stdout.flush()
    if arguments.output is not None:
        for result, path in zip(results, files.numbered(arguments.output, len(results))):
            if result.certificate:
                result.certificate.save(path)
            else:
                _tell(f"nothing was proved, so {path} was not written")
    if arguments.plot is not None:
        for result, path in zip(results, files.numbered(arguments.plot, len(results))):
            _plot(result, path)


def _show(what: str, written: Callable[[Theorem], str], theorem: Theorem) -> None:
    """What is too long to print is still proved, and still saved."""
    try:
        print("\n" + printable(written(theorem), keep="\n"))
    except TooLarge as error:
        _tell(f"the {what} is too large to print: {error}")


def _plot(result: Result, path: str) -> None:
    from ..export import plot_instance

    if result.theorem and result.theorem.content.witness:
        with files.replacing(path) as draft:
            plot_instance(result.theorem, draft)
    else:
        _tell(f"there is no worst-case instance to draw, so {path} was not written")


def _exit_code(result: Result, arguments: argparse.Namespace) -> int:
    if arguments.claim is not None:
        return _verdict_code(result.verdict)
    theorem = result.theorem
    if theorem is None or theorem.status == "unknown" or report.point(theorem):
        return UNDECIDED
    upper, reached, digits = theorem.upper, theorem.reached, arguments.digits
    if upper is None or (reached is not None and is_zero(upper - reached)):
        return PROVED
    if arguments.exact:
        _tell("the exact value was asked for, and was not proved")
        return UNDECIDED
    if not digits or arguments.upper_only or is_parametric(upper):
        return PROVED
    if reached is None or is_positive((upper - reached) * 10 ** (digits - 1) - max(ONE, abs(upper))):
        _tell(f"{digits} digits were asked for, and the bounds are further apart")
        return UNDECIDED
    return PROVED


def _verdict_code(verdict: str | None) -> int:
    return FALSE if verdict == "false" else PROVED if verdict in ("tight", "loose", "holds") else UNDECIDED


def _worst(codes: Sequence[int]) -> int:
    return FALSE if FALSE in codes else max(codes)


def _check(arguments: argparse.Namespace) -> int:
    return max([_check_one(path, arguments.json) for path in arguments.files])


def _check_one(path: str, as_json: bool) -> int:
    try:
        theorem = check(path)
        text = str(theorem)
        record = report.fields(theorem) | {"file": path, "theorem": text} if as_json else {}
    except CertifyError as error:
        rejected = isinstance(error, Rejected)
        if as_json:
            print(json.dumps(report.fields(None) | {"status": "rejected", "file": path, "reason": str(error)}))
        elif rejected:
            print(printable(f"{path}: rejected: {error}"))
        if not rejected:
            _tell(printable(str(error) if path in str(error) else f"{path}: {error}"))
        return FALSE if rejected else BAD_INPUT
    if as_json:
        print(json.dumps(record))
    else:
        print(printable(f"{path}: verified, {theorem.status}"), printable(text, keep="\n"), sep="\n")
    return PROVED


def _export(arguments: argparse.Namespace) -> int:
    output = arguments.output
    suffix = ".tex" if output is None else os.path.splitext(output)[1].lower()
    if suffix not in (".tex", ".md"):
        raise InputError(f"cannot tell the format of {output}: end its name in .tex or .md")
    if output is not None:
        files.require_writable(output)
    certificate = Certificate.load(arguments.file)
    text = certificate.to_latex(arguments.fragment) if suffix == ".tex" else certificate.to_markdown()
    if output is None:
        sys.stdout.write(text)
    else:
        files.write(output, text)
    return PROVED


def _sweep(arguments: argparse.Namespace) -> int:
    from ..run.sweeps import Sweep

    _prepare(arguments)
    job = Sweep(arguments.target, output=arguments.output, **_settings(arguments))
    try:
        with _scripts_print_to_stderr():
            job.run(jobs=arguments.jobs, scheduler=arguments.scheduler)
    finally:
        table = job.table()
        if table:
            sys.stdout.write(table.to_csv() if arguments.output is None else _tally(table, arguments.output))
    if all(row["status"] == "error" for row in table):
        raise InputError(f"every point failed: {table[0]['note']}")
    if arguments.plot is not None:
        table.plot(arguments.plot)
    if arguments.claim is not None:
        return _worst([_verdict_code(row["claim"]) for row in table])
    return UNDECIDED if any(row["status"] in ("unknown", "error") for row in table) else PROVED


def _tally(table: Table, path: str) -> str:
    statuses = [row["status"] for row in table]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    return printable(f"{path}: {counts}") + "\n"


def _list(arguments: argparse.Namespace) -> int:
    from .. import methods

    for name in methods.NAMES:
        module = methods.module(name)
        summary, _, rest = (module.__doc__ or "").strip().partition("\n\n")
        bounds, _, source = rest.partition("\nSource: ")
        print(f"{name} {methods.Builder(name).usage()}", summary, bounds, " ".join(source.split()), sep="\n    ")
        if hasattr(module, "iteration"):
            print(f"    For `certify lyapunov`: {methods.Builder(name, 'iteration').usage()}")
    return PROVED
