"""Fuzzes the checker: `python tests/fuzz/fuzz_check.py -max_total_time=240` (needs `pip install atheris`).

An input picks a certificate of tests/kernel and edits its tree or its bytes. Only a refusal may be raised.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris
import flint  # noqa: F401 - loaded first, to keep it out of the instrumented modules

with atheris.instrument_imports(include=["certify"]):
    from certify.kernel import functions, operators, printer, ranges, recurrence, witness  # noqa: F401 - every layer
    from certify.kernel.check import check
    from certify.kernel.classes import CLASSES
    from certify.kernel.errors import InputError, Rejected

SEEDS = [path.read_bytes() for path in sorted((Path(__file__).parents[1] / "kernel" / "certificates").glob("*.json"))]
WORDS = [*CLASSES, "inf", "-inf", "0", "-1", "t", "1/t", "sqrt(2)", "pi", "argmin", "stationary", "line search"]
ODD = [None, True, -1, 0, 1, 2, 0.5, [], {}, [[]], ""]


def slots(value):
    if isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def edited(choices):
    seed = choices.PickValueInList(SEEDS)
    if choices.ConsumeIntInRange(0, 7) == 0:
        start = choices.ConsumeIntInRange(0, len(seed))
        return seed[:start] + choices.ConsumeBytes(8) + seed[start + choices.ConsumeIntInRange(0, 8) :]
    document = json.loads(seed)
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        found = list(slots(document))
        (parent, key), (source, at) = choices.PickValueInList(found), choices.PickValueInList(found)
        other, how = json.loads(json.dumps(source[at])), choices.ConsumeIntInRange(0, 5)
        if how == 0:
            del parent[key]
        elif how == 1 and isinstance(parent, list):
            parent.insert(key, other)
        elif how == 1:
            parent[str(at)] = other
        elif how == 2:
            parent[key] = choices.ConsumeUnicode(choices.ConsumeIntInRange(1, 16))
        else:
            parent[key] = (
                other if how == 3 else json.loads(json.dumps(choices.PickValueInList(ODD if how == 4 else WORDS)))
            )
    return json.dumps(document)


def run(data):
    text = edited(atheris.FuzzedDataProvider(data))
    with suppress(InputError, Rejected):
        str(check(text))


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-timeout=30", "-max_len=96"], run)
    atheris.Fuzz()
