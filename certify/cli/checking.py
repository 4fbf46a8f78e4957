"""The command `certify check`."""

import argparse
import json
from textwrap import fill

from ..export import report
from ..export.report import printable
from ..kernel.check import Theorem
from ..kernel.errors import CertifyError, Rejected
from ..kernel.text import WIDTH
from ..result import check
from .output import BAD_INPUT, FALSE, PROVED, scripts_print_to_stderr, tell


def check_files(arguments: argparse.Namespace) -> int:
    return max([_check_one(path, arguments) for path in arguments.files])


def _check_one(path: str, arguments: argparse.Namespace) -> int:
    try:
        theorem = check(path)
        text, fields = str(theorem), report.fields(theorem) if arguments.json else {}
    except CertifyError as error:
        return _refuse(path, error, arguments.json)
    difference = None if arguments.against is None else _difference(theorem, arguments)
    layers = [*theorem.layers, "printing"]
    if arguments.json:
        compared = {} if arguments.against is None else {"matches": not difference, "difference": difference}
        print(json.dumps(fields | {"file": path, "theorem": text, "layers": layers} | compared))
    else:
        status = "the inequality holds" if theorem.is_trivially_tight else theorem.status
        print(printable(f"{path}: verified, {status}"), printable(text, keep="\n"), sep="\n")
        print(fill(f"Layers of the kernel used: {', '.join(layers)}.", WIDTH, subsequent_indent="    "))
        if difference:
            print(printable(f"This is not the problem of {arguments.against}: {difference}."))
        elif arguments.against is not None:
            print(printable(f"This is the problem of {arguments.against}."))
    return FALSE if difference else PROVED


def _refuse(path: str, error: CertifyError, as_json: bool) -> int:
    rejected = isinstance(error, Rejected)
    if as_json:
        print(json.dumps(report.fields(None) | {"status": "rejected", "file": path, "reason": str(error)}))
    elif rejected:
        print(printable(f"{path}: rejected: {error}"))
    if not rejected:
        tell(printable(str(error) if path in str(error) else f"{path}: {error}"))
    return FALSE if rejected else BAD_INPUT


def _difference(theorem: Theorem, arguments: argparse.Namespace) -> str | None:
    from ..run.against import first_difference
    from ..run.attempt import Request
    from ..run.targets import target_of

    request = Request(target_of(arguments.against, arguments.argv), arguments.parameters, where=arguments.where)
    with scripts_print_to_stderr():
        return first_difference(theorem.content, request)
