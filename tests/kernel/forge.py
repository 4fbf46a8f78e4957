"""Certificates written by hand, as the JSON of docs/format.md."""

import json
import re
from fractions import Fraction
from pathlib import Path

import certify.functions
import certify.operators  # noqa: F401 - with these two, every class is in CLASSES
from certify.kernel.check import check

FIXTURES = Path(__file__).parent / "certificates"


def fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))


def checked(document):
    return check(json.dumps(document))


def terms(coefficients):
    """From a name, or from a mapping of names to numbers."""
    return {coefficients: "1"} if isinstance(coefficients, str) else {k: str(c) for k, c in coefficients.items()}


def square(u, weight=1):
    return {"weight": str(weight), "left": terms(u)}


def inner(u, v, weight=1):
    return square(u, weight) | {"right": terms(v)}


def form(*products, constant=0, **scalars):
    return {"products": list(products), "scalars": terms(scalars), "constant": str(constant)}


def member(kind, samples, name="f", single_valued=False, **parameters):
    given = {k: v if v is None or isinstance(v, list) else str(v) for k, v in parameters.items()}
    rows = [sample.split() for sample in samples]
    return {"name": name, "class": kind, "parameters": given, "samples": rows, "single_valued": single_valued}


def step(kind, *cited, **rest):
    """Each of `cited` is (weight, function, sample)."""
    return {"kind": kind, "terms": [{"weight": str(w), "function": f, "sample": k} for w, f, k in cited], **rest}


def proof(*multipliers, squares=(), **null):
    """Each multiplier is (rule, at, weight), and each square (weight, vector)."""
    return {
        "multipliers": [
            {"rule": rule, "at": at, "weight": weight if isinstance(weight, list) else str(weight)}
            for rule, at, weight in multipliers
        ],
        "squares": [{"weight": str(weight), "vector": terms(u)} for weight, u in squares],
        **null,
    }


def upper(bound, *multipliers, weights=("1",), **rest):
    return {"bound": str(bound), "weights": list(weights), "proof": proof(*multipliers, **rest)}


def witness(bound, vectors, weights=None, **scalars):
    """A vector is a list of coordinates, or a number in one dimension."""
    rows = {name: [*map(str, u if isinstance(u, (list, tuple)) else [u])] for name, u in vectors.items()}
    weights = weights or ["1"] * max(map(len, rows.values()), default=0)
    return {"bound": str(bound), "weights": weights, "vectors": rows, "scalars": terms(scalars)}


def certificate(free="", defined=None, scalars="", functions=(), steps=(), given=(), metric=None, **evidence):
    """`given` holds hypotheses, or forms that are nonnegative."""
    vectors = [{"name": name} for name in free.split()]
    vectors += [{"name": name, "equals": terms(u)} for name, u in (defined or {}).items()]
    statement = {
        "vectors": vectors,
        "scalars": scalars.split(),
        "functions": list(functions),
        "steps": list(steps),
        "hypotheses": [h if len(h) == 1 else {"nonnegative": h} for h in given],
        "metrics": [metric or form()],
    }
    return {"format": "pep-certify", "version": 1, "statement": statement, **evidence}


def program(text, **evidence):
    """Lines may also be separated by semicolons."""
    return {"format": "pep-certify", "version": 2, "program": re.split("\n|; ", text), **evidence}


def about_number(text, **more):
    """The theorem 0 <= text, which holds if and only if the number is nonnegative."""
    return certificate(upper=upper(text), **more)


def huber_run(n, unit=Fraction(1)):
    """Gradient descent's worst case, 1/(4n + 2) in units of unit^2, as a witness alone."""
    slope = unit / (2 * n + 1)
    steps = {f"x{k + 1}": {f"x{k}": 1, f"g{k}": -1} for k in range(n)}
    values = {f"f{k}": slope * (unit - k * slope) - slope**2 / 2 for k in range(n + 1)}
    return certificate(
        "s x0 " + " ".join(f"g{k}" for k in range(n + 1)),
        {"zero": {}, **steps},
        "fs " + " ".join(values),
        [member("SmoothConvexFunction", ["s zero fs", *(f"x{k} g{k} f{k}" for k in range(n + 1))], L=1)],
        given=[form(square({"x0": 1, "s": -1}, -1), constant=unit**2)],
        metric=form(**{f"f{n}": 1, "fs": -1}),
        witness=witness(
            unit**2 / (4 * n + 2), {"s": 0, "x0": unit} | {f"g{k}": slope for k in range(n + 1)}, fs=0, **values
        ),
    )
