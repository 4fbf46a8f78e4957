"""The command `certify`. Each subcommand imports what it needs, so that `check` starts quickly."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from ..export import files, report
from ..export.report import printable
from ..kernel.errors import CertifyError, InputError, Rejected
from ..kernel.numbers import ONE, is_parametric, is_positive, is_zero
from ..result import Certificate, Result
from .arguments import parse_arguments
from .checking import check_files
from .output import BAD_INPUT, FALSE, INTERRUPTED, PIPE_CLOSED, PROVED, UNDECIDED, Output, scripts_print_to_stderr, tell

if TYPE_CHECKING:
    from ..run.sweeps.table import SweepTable

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's 700, collecting takes a tenth of a short command


def run(words: Sequence[str]) -> int:
    """Runs a command line, and gives its exit code."""
    commands = {
        "prove": _prove,
        "check": check_files,
        "export": _export,
        "lyapunov": _prove,
        "sweep": _sweep,
        "list": _list,
    }
    try:
        arguments = parse_arguments(words)
        code = commands[arguments.command](arguments)
        sys.stdout.flush()
        return code
    except CertifyError as error:
        tell(str(error))
        return FALSE if isinstance(error, Rejected) else BAD_INPUT
    except MemoryError:
        tell("there is not enough memory for this input: try a smaller one")
        return BAD_INPUT
    except KeyboardInterrupt:
        tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes it again as it exits
        return PIPE_CLOSED
    except Exception:
        import traceback

        # Left to Python, the exit code would be 1, which says that the claim is false.
        tell(f"this is a fault in certify, and nothing was decided; please report it\n{traceback.format_exc()}")
        return UNDECIDED


def main() -> int:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return run(sys.argv[1:])


def _prepare(arguments: argparse.Namespace, script: str | None) -> None:
    """Finds out before a long solve what would keep its answer from being saved."""
    paths = [path for path in (arguments.output, arguments.plot) if path is not None]
    for path in paths:
        files.require_writable(path)
        files.require_no_source(path, [script] if script else [])
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("-o and --plot must be different files")
    if arguments.plot is not None:
        files.require_format(arguments.plot)


def _prove(arguments: argparse.Namespace) -> int:
    """Also `lyapunov`."""
    from ..run import proving
    from ..run.attempt import Request, options_of
    from ..run.loader import session
    from ..run.targets import target_of

    is_lyapunov = arguments.command == "lyapunov"
    target = target_of(arguments.target, arguments.argv, "iteration" if is_lyapunov else "problem")
    _prepare(arguments, target.file)
    output = Output(arguments)
    request = Request(
        target,
        arguments.parameters,
        arguments.claim,
        options_of(arguments.solver, arguments.exact, arguments.upper_only, arguments.digits),
        arguments.where,
        arguments.multipliers or None,
        verbose=2 * arguments.verbose,
        listener=output,
        is_lyapunov=is_lyapunov,
    )

    def exit_code(has_failed: bool) -> int:
        codes = [_exit_code(result, arguments) for result in output.results]
        if has_failed or not codes:
            return FALSE if FALSE in codes else BAD_INPUT
        return PIPE_CLOSED if output.is_pipe_closed else _worst(codes)

    def leave(code: int) -> None:
        """A script that leaves at once does not choose the exit code."""
        if os.getpid() == process:
            output.close()
            code = exit_code(bool(code or session().failures))
        leave_at_once(code)

    process, leave_at_once = os.getpid(), os._exit
    os._exit = leave  # type: ignore[assignment]
    try:
        with closing(output), scripts_print_to_stderr() as output.descriptor:
            proving.prove(request)
    except InputError as error:
        tell(str(error))
        return exit_code(has_failed=True)
    finally:
        os._exit = leave_at_once
    return exit_code(has_failed=False)


def _exit_code(result: Result, arguments: argparse.Namespace) -> int:
    if arguments.claim is not None and result.claimed:  # a script's call of `lyapunov` has no claim
        return _verdict_code(result.verdict)
    theorem = result.theorem
    if theorem is None or theorem.status == "unknown" or report.point(theorem):
        return UNDECIDED
    upper, reached, digits = theorem.upper, theorem.reached, arguments.digits
    if upper is None or (reached is not None and is_zero(upper - reached)):
        return PROVED
    if arguments.exact:
        tell("the exact value was asked for, and was not proved")
        return UNDECIDED
    if not digits or arguments.upper_only or is_parametric(upper):
        return PROVED
    if reached is None or is_positive((upper - reached) * 10 ** (digits - 1) - max(ONE, abs(upper))):
        tell(f"{digits} digits were asked for, and the bounds are further apart")
        return UNDECIDED
    return PROVED


def _verdict_code(verdict: str | None) -> int:
    return FALSE if verdict == "false" else PROVED if verdict in ("tight", "loose", "holds") else UNDECIDED


def _worst(codes: Sequence[int]) -> int:
    return FALSE if FALSE in codes else max(codes)


def _export(arguments: argparse.Namespace) -> int:
    output = arguments.output
    suffix = ".tex" if output is None else os.path.splitext(output)[1].lower()
    if suffix not in (".tex", ".md"):
        raise InputError(f"cannot tell the format of {output}: end its name in .tex or .md")
    if output is not None:
        files.require_writable(output)
        files.require_no_source(output, [arguments.file])
    certificate, full = Certificate.load(arguments.file), arguments.full
    text = certificate.to_latex(arguments.fragment, full) if suffix == ".tex" else certificate.to_markdown(full)
    if output is None:
        sys.stdout.write(text)
    else:
        files.write(output, text)
    return PROVED


def _sweep(arguments: argparse.Namespace) -> int:
    from ..run.sweeps import Sweep
    from ..run.targets import target_of

    _prepare(arguments, target_of(arguments.target).file)
    settings = {key: getattr(arguments, key) for key in ("claim", "solver", "exact", "upper_only", "digits")}
    job = Sweep(arguments.target, arguments.parameters, output=arguments.output, argv=arguments.argv, **settings)
    try:
        with scripts_print_to_stderr():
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


def _tally(table: SweepTable, path: str) -> str:
    statuses = [row["status"] for row in table]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    return printable(f"{path}: {counts}") + "\n"


def _list(arguments: argparse.Namespace) -> int:
    from .. import methods
    from ..methods.signatures import usage

    for name in methods.NAMES:
        module = methods.module(name)
        summary, _, rest = (module.__doc__ or "").strip().partition("\n\n")
        bounds, _, source = rest.partition("\nSource: ")
        print(
            f"{name} {usage(methods.Builder(name).parameters)}", summary, bounds, " ".join(source.split()), sep="\n    "
        )
        if hasattr(module, "iteration"):
            print(f"    For `certify lyapunov`: {usage(methods.Builder(name, 'iteration').parameters)}")
    return PROVED
