"""Reads back the proof of a theorem that is stated as a program.

The steps come from the kernel's unrolling, and only the symbols of their names from the exporter.
"""

from latex_tools import Reading

from certify.export.notation import Notation
from certify.kernel.formulas import is_number
from certify.kernel.parser import parse
from certify.kernel.printer import Printer


def proof_reading(certificate, text, point=None):
    """`point` gives the parameters of a range."""
    content = certificate.theorem.content
    statement, notation, reading = content.statement, Notation(content), Reading(text)
    if not content.program:
        reading.given |= {notation.parameter(name): x for name, x in (point or {}).items()}
        return reading

    def at_point(x):
        return parse(Printer()(x), point) if point else x

    def number(x):
        reading.given[name := rf"\mathrm{{number}}_{{{len(reading.given)}}}"] = at_point(x)
        return name

    def combination(terms, names=notation.vectors):
        return " + ".join(f"{number(c)} {names[k]}" for k, c in terms.items()) or "0"

    def form(x):
        products = (f"{number(c)} ({combination(u.terms)}) ({combination(v.terms)})" for c, u, v in x.products)
        return " + ".join([number(x.constant), combination(x.scalars, notation.scalars), *products])

    values = content.program.values
    reading.given |= {notation.typeset.name(name): at_point(x) for name, x in values.items() if is_number(x)}
    known = {notation.vectors[k]: combination(terms) for k, terms in statement.definitions.items()}
    for k, sample in notation.samples:
        name, x = notation.functions[k], notation.point(sample)
        for answer in (
            (rf"\nabla {name}", rf"\tilde{{\nabla}} {name}")
            if sample.value is not None
            else (name, rf"\tilde{{{name}}}")
        ):
            if (own := notation.vectors[sample.vectors[1]]) != f"{answer}({x})":
                known.setdefault(f"{answer}({x})", own)
    if statement.recurrence:
        known |= {notation.V: form(statement.recurrence.potential), notation.next_V: form(statement.metrics[0])}
    for rule, name in notation.matrices.items():
        matrix = statement.families[rule].matrix(())
        known |= {f"{name}[{i},{j}]": form(x) for i, row in enumerate(matrix, 1) for j, x in enumerate(row, 1)}
    reading.definitions = {
        " ".join(name.replace(r"\,", "").split()): x for name, x in known.items()
    } | reading.definitions
    return reading
