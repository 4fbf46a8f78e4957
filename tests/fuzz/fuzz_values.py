"""Fuzzes the parsers of numbers and values: `python tests/fuzz/fuzz_values.py -max_total_time=240`.

It needs `pip install atheris`. A byte from 128 up stands for a word. Only a refusal may be raised.
"""

import sys
from contextlib import suppress

import atheris
import flint  # noqa: F401 - loaded first, to keep it out of the instrumented modules

with atheris.instrument_imports(include=["certify"]):
    from certify.kernel import limits
    from certify.kernel.errors import InputError
    from certify.kernel.numbers import sign
    from certify.kernel.parser import parse
    from certify.kernel.printer import Printer
    from certify.kernel.ranges import Eventually
    from certify.numbers import values

SPELT = """sqrt( exp( log( cos( sin( rootof(0,1,0, max( min( abs( ( ) ) ) [ ] , + - * / ^ ^2 ^(1/3) ^(1/2) ^-1 1 2 3 10
1/2 1e-9 9999 pi t L inf None sqrt(2) sqrt(3) sqrt(6) (1+sqrt(5)) (t-1) sqrt(t) \u00e9 \u0301 \u00b2"""
WORDS = SPELT.split()


def run(data):
    text = "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)
    with suppress(InputError), limits.budget(limits.WORK // 100):
        x = parse(text, {"t": Eventually().t, "L": parse("sqrt(7)")})
        sign(x)
        Printer()(x)
    with suppress(InputError):
        values.resolve({"L": "sqrt(7)", "value": text})


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-timeout=30", "-max_len=40"], run)
    atheris.Fuzz()
