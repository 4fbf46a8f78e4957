"""Files that are built to take the checker's time or memory.

`python tests/kernel/hostile.py [NAME ...]` checks each in a process of its own under a cap on memory, and prints what
that took. QUICK and MALFORMED ones are refused at once; COSTLY ones run until the limit on work stops them.
"""

import json
import random
import subprocess
import sys
import time
from fractions import Fraction

from forge import about_number, certificate, form, huber_run, member, program, proof, square, upper, witness

from certify.kernel.check import check
from certify.kernel.errors import CertifyError

PRIMES = [p for p in range(2, 400) if all(p % q for q in range(2, p))]


def chain(first, rule, length):
    """A theorem about the last of many constants, each made from the one before."""
    constants = [["c0", first], *([f"c{k + 1}", rule.format(c=f"c{k}", k=k)] for k in range(length))]
    return about_number(f"c{length}", constants=constants)


def over(parameters, text):
    names = parameters.split()
    facts = [{"given": [low, "<", name]} for name in names for low in "01"]
    return about_number(text, range={"point": dict.fromkeys(names, "2"), "roots": [], "facts": facts})


def names(letter, count):
    return [f"{letter}{k}" for k in range(count)]


def growing_vectors(factor, length):
    defined = {f"x{k + 1}": {f"x{k}": factor} for k in range(length)}
    return certificate("x0", defined, metric=form(square(f"x{length}")), upper=upper(1))


def many_samples(count, kind="ConvexFunction", sample="x x v", **parameters):
    functions = [member(kind, [sample] * count, **parameters)]
    return certificate("x", None, "v", functions, witness=witness(0, {"x": 1}, v=0))


def wide_square(count):
    free = names("x", count)
    return certificate(" ".join(free), metric=form(square(dict.fromkeys(free, 1))), upper=upper(1))


def many_wide_squares(count, width):
    free = names("x", count)
    squares = [(1, dict.fromkeys(random.Random(k).sample(free, width), "1/3")) for k in range(40)]
    return certificate(" ".join(free), upper=upper(1, squares=squares))


def dense_rest(count):
    free = names("x", count)
    metric = form(*(square({a: 1, b: 1}, -1) for a, b in zip(free, free[1:])))
    return certificate(" ".join(free), metric=metric, upper=upper(0, null={}))


def singular_multiplier(size):
    draw = random.Random(0)
    rows = [[draw.randrange(10**6) for _ in range(size - 1)] for _ in range(size)]
    weight = [[str(sum(map(int.__mul__, a, b))) for b in rows] for a in rows]
    return certificate(given=[form()], upper=upper(0, ("hypothesis 0", [], weight)))


def long_witness(vectors, axes):
    defined = dict.fromkeys(names("y", vectors), "x")
    return certificate("x", defined, metric=form(square("y0")), witness=witness(0, {"x": ["1/3"] * axes}))


def many_lemmas(count):
    return certificate(
        " ".join(names("x", 20_000)), upper=upper(0), lemmas=[{"vanishing": {}, "proof": proof()}] * count
    )


def many_partitions(count):
    functions = [member("BlockPartition", [], name, d=100) for name in names("P", count)]
    return certificate(functions=functions, upper=upper(0))


def many_transposes(count):
    functions = [member("LinearOperator", [], name, L=1) for name in names("A", count)]
    functions += [member("Transpose", [], f"T{k}", of=f"A{k}") for k in range(count)]
    return certificate(functions=functions, upper=upper(0))


def many_weights(count):
    document = certificate(upper=upper(0, weights=[f"1/{10**30 + k}" for k in range(count)]))
    document["statement"]["metrics"] = [{}] * count
    return document


def long_theorem(count):
    given = [{"nonnegative": {"constant": "c"}}] * count
    return certificate(given=given, constants=[["c", "3^10000*7^10000*11^10000"]], upper=upper(0))


def hidden_zero(count):
    """Zero, as (sum of roots)^2 less its expansion in other roots."""
    primes = PRIMES[:count]
    expansion = " - ".join(f"2*sqrt({p * q})" for p in primes for q in primes if p < q)
    return f"({' + '.join(f'sqrt({p})' for p in primes)})^2 - {sum(primes)} - {expansion}"


def close_roots(degree, bits):
    """Mignotte's polynomial x^degree - 2 (a x - 1)^2."""
    a = 2**bits + 1
    return f"rootof(1, 1, {'0, ' * (degree - 3)}{-2 * a * a}, {4 * a}, -2)"


def looping(start, line, last):
    return program(f"{start}; for k in through(0, {last}):;   {line}; metric(0)", upper=upper(0))


def formula(text):
    return program(f"metric({text})", upper=upper(0))


def nested_blocks(depth):
    return program("".join(f"{' ' * k}if 0 < 1:\n" for k in range(depth)) + " " * depth + "metric(0)", upper=upper(0))


QUICK = {
    "long program": lambda: formula("1" * 1_000_000),
    "signs in a program": lambda: formula("-" * 100_000 + "1"),
    "powers in a program": lambda: formula("1^" * 100_000 + "1"),
    "calls in a program": lambda: formula("abs(" * 150 + "1" + ")" * 150),
    "long sum in a program": lambda: formula("1+" * 100_000 + "1"),
    "chain of branches": lambda: program("if 1 < 0:;  a = 0; " + "elif 1 < 0:;  a = 0; " * 5000 + "metric(0)"),
    "long loop": lambda: looping("a = 0", "b[k] = k", 10**7),
    "long sum over k": lambda: formula("sum(k, -10^7, 10^7, k)"),
    "squarings in a loop": lambda: looping("a[0] = 3", "a[k + 1] = a[k]^2", 100),
    "growing constant of a form": lambda: looping("e = scalar(); V[0] = e - e + 1", "V[k + 1] = 10^9999*V[k]", 10**5),
    "long name of an image": lambda: program(
        f"A = MonotoneOperator(); x = vector(); metric(norm2({'A(' * 90}x{')' * 90}))"
    ),
    "tower of powers": lambda: about_number("10**10**10"),
    "huge decimal exponent": lambda: about_number("1e999999999999"),
    "long integer": lambda: about_number("9" * 1_000_000),
    "tower of exponentials": lambda: about_number("exp(exp(exp(exp(1))))"),
    "brackets in a number": lambda: about_number("(" * 100_000 + "1" + ")" * 100_000),
    "signs in a number": lambda: about_number("-" * 100_000 + "1"),
    "roots in a number": lambda: about_number("sqrt(" * 100_000 + "2" + ")" * 100_000),
    "brackets in the file": lambda: "[" * 100_000 + "]" * 100_000,
    "many items": lambda: "[" + "[]," * 3_000_000 + "[]]",
    "many accents": lambda: about_number("e" + "\u0301\u0316" * 100_000),
    "accents in a key": lambda: {"e" + "\u0301\u0316" * 100_000: 0},
    "squarings": lambda: chain("3", "{c}*{c}", 100),
    "squarings of a root": lambda: chain("1 + sqrt(2)", "{c}*{c}", 100),
    "squarings of a parameter": lambda: over("a", "(a^10000)^10000"),
    "growing vectors": lambda: growing_vectors("10^10000", 1000),
    "root of a long fraction": lambda: about_number("(1/(10^10000 + 1))^(1/61)"),
    "long polynomial": lambda: over("a b c d e f", "(a + b + c + d + e + f + 1)^100"),
    "many parameters": lambda: over(" ".join(names("a", 101)), " + ".join(names("a", 101))),
    "hard factorisation": lambda: over("a", "a^10000 - 1"),
    "rootof of high degree": lambda: about_number(close_roots(65, 1)),
    "rootof with long coefficients": lambda: about_number(close_roots(64, 2000)),
    "many vectors": lambda: wide_square(20_001),
    "many samples": lambda: many_samples(10_000),
    "large inequality": lambda: many_samples(5000, "LinearOperator", "x x", L=1),
    "wide square": lambda: wide_square(20_000),
    "dense rest": lambda: dense_rest(2001),
}
MALFORMED = {
    "long line that ends badly": lambda: formula("ab1 " * 200_000 + "?"),
    "long number that ends badly": lambda: formula("1" * 900_000 + "."),
    "brackets in a program": lambda: formula("(" * 100_000 + "1" + ")" * 100_000),
    "nested blocks": lambda: nested_blocks(1000),
    "endless loop": lambda: looping("a = 0", "b[k] = k", "10^100"),
}
COSTLY = {
    "doubling form": lambda: looping("x = vector(); V[0] = norm2(x)", "V[k + 1] = V[k] + V[k]", 100),
    "scaled forms": lambda: looping("x = vector(); V = sum(j, 1, 10000, norm2(x))", "W[k] = 2*V", 10**5),
    "long sum of forms": lambda: program("x = vector(); metric(sum(k, 1, 10^6, norm2(x)))", upper=upper(0)),
    "wide definitions": lambda: program(
        "for k in through(1, 9999):;  x[k] = vector(); for k in through(1, 9999):;  y[k] = sum(j, 1, k, x[j])"
    ),
    "nested loops": lambda: looping("a = 0", "b[k] = sum(j, 1, 10^5, 0)", 10**5),
    "many scalars": lambda: looping("a = 0", "e[k] = scalar()", 10**6),
    "many functions": lambda: looping("a = 0", "f[k] = ConvexFunction()", 10**6 // 2),
    "many points": lambda: looping("a = 0", "x[k] = vector()", 10**5),
    "roots in a loop": lambda: looping("t[0] = 1", "t[k + 1] = (1 + sqrt(1 + 4*t[k]^2))/2", 10**5),
    "root of a long integer": lambda: about_number("sqrt((10^10000 + 7)^6 + 2) - 10^10000*10^10000*10^10000*2"),
    "tower of roots": lambda: chain("2", "sqrt({k} + {c})", 90_000),
    "tower of roots, cancelled": lambda: chain("2", "sqrt({k} + {c})*sqrt(2 + {c}) - {c}", 90_000),
    "tower of roots of a parameter": lambda: (
        over("a", "c90^9") | {"constants": chain("a", "sqrt(a + {c})", 90)["constants"]}
    ),
    "squarings of pi": lambda: chain("pi", "{c}*{c} + 1", 90_000),
    "hidden zero": lambda: about_number(hidden_zero(12)),
    "filling quotient": lambda: over("a b c", "(a^99 - 1)*(b^99 - 1)*(c^99 - 1)/((a - 1)*(b - 1)*(c - 1))"),
    "overfilling quotient": lambda: over("a b", "(a^4999 - 1)*(b^4999 - 1)/((a - 1)*(b - 1))"),
    "factorisation": lambda: over("a b c", "a^120*b^120*c^120 - 1"),
    "many factorisations": lambda: over("a b", "a^240 - b^240"),
    "root of a sparse polynomial": lambda: over("a b c", "sqrt((a^4000*b + b^4000*c + c^3999*a)^2)"),
    "close roots": lambda: about_number(close_roots(64, 127)),
    "close roots at high precision": lambda: about_number(
        f"{close_roots(64, 127)} - {close_roots(64, 127).replace('(1', '(2')}"
    ),
    "close roots of a cubic": lambda: about_number(close_roots(3, 2700)),
    "inverse in a large field": lambda: about_number(f"1/(1 + {close_roots(32, 250)})^31"),
    "samples": lambda: many_samples(2500),
    "inequality": lambda: many_samples(700, "LinearOperator", "x x", L=1),
    "squares": lambda: many_wide_squares(20_000, 1000),
    "rest": lambda: dense_rest(1500),
    "singular multiplier": lambda: singular_multiplier(400),
    "long witness": lambda: long_witness(19_000, 100_000),
    "wide witness": lambda: long_witness(3000, 3000),
    "lemmas": lambda: many_lemmas(100_000),
    "partitions": lambda: many_partitions(100_000),
    "transposes": lambda: many_transposes(100_000),
    "weights": lambda: many_weights(500_000),
    "long theorem": lambda: long_theorem(500_000),
    "items": lambda: "[" + "{}," * 2_400_000 + "{}]",
    "honest: 500 steps": lambda: huber_run(500),
    "honest: 500 steps, 100 digits": lambda: huber_run(500, Fraction(10**100 - 1, 10**100 + 3)),
}


def text_of(build):
    document = build()
    return document if isinstance(document, str) else json.dumps(document)


def _measure(name):
    import resource  # Windows has none

    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (400, 400))
    text, start = text_of((QUICK | MALFORMED | COSTLY)[name]), time.process_time()
    try:
        outcome = f"accepted, {len(str(check(text)))} characters"
    except CertifyError as error:
        outcome = f"{type(error).__name__}: {str(error)[:90]}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{name:32}{time.process_time() - start:7.1f} s{peak:6} MB  {outcome}")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        _measure(sys.argv[1])
    else:
        for name in sys.argv[1:] or QUICK | MALFORMED | COSTLY:
            if subprocess.run([sys.executable, __file__, name]).returncode:
                print(f"{name:32} FAILED", flush=True)
