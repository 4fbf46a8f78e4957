"""A checked theorem as a document. It says what the kernel proved, and no more."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from flint import fmpq

from ..kernel.check import Theorem, check
from ..kernel.numbers import is_parametric
from ..kernel.witness import Witness
from ..proof.writer import write
from . import argument, instance
from .document import Document, Paragraph, Verbatim, inline
from .files import as_bytes
from .notation import Notation
from .numerals import approximately
from .setting import Setting

_SHORT_BOUND, _BOUND_DIGITS = 7, 4  # characters of a fraction that is shown exactly, and digits of one that is not


def compose(theorem: Theorem, certificate: str | bytes, full: bool = False) -> Document:
    """The fullest document that is small enough to read. With `full`, nothing is left to the certificate."""
    shown = theorem if full else _as_claimed(theorem)
    notation, statement, proof = _stated_and_proved(shown, full, shown is theorem)
    witnesses = (None if shown.is_trivially_tight else shown.content.witness, shown.content.counterexample)
    proof += [_witness(shown, notation, witness, full) for witness in witnesses if witness]
    notes = [] if shown is theorem else [("Best bound", _best_bound(theorem, notation))]
    return Document(statement, proof, [*notes, *_notes(notation, sha256(as_bytes(certificate)).hexdigest())])


def _stated_and_proved(theorem: Theorem, full: bool, is_whole: bool) -> tuple[Notation, Paragraph, list[Paragraph]]:
    """Each try starts afresh, so that no name is left unused."""
    content = theorem.content
    for parts, room in argument.versions(content, full):
        statement = Setting(theorem, notation := Notation(content), is_whole).paragraph()
        proof = [argument.Argument(content, notation, parts, full).paragraph()] if parts else []
        if sum(map(argument.size, proof)) <= room:
            return notation, statement, proof
    statement = Setting(theorem, notation := Notation(content), is_whole).paragraph()
    return notation, statement, [argument.summary(content, notation)]


def _as_claimed(theorem: Theorem) -> Theorem:
    """The theorem whose bound is the claim, if that has a short proof. The kernel checks it like any other."""
    content = theorem.content
    if not (short := content.short_proof):
        return theorem
    upper = short if content.statement.recurrence else replace(short, bound=content.claim)
    return check(write(replace(content, upper=upper, short_proof=None, witness=None, relaxation=None)))


def _best_bound(theorem: Theorem, notation: Notation) -> Paragraph:
    if (bound := theorem.upper) is None:
        return ["The certificate also proves that the conditions contradict each other."]
    if is_parametric(bound) or (isinstance(bound, fmpq) and len(str(bound)) <= _SHORT_BOUND):
        best = f"the bound ${notation.number(bound)}$"
    else:
        best = rf"a bound $\approx {approximately(bound, _BOUND_DIGITS, up=True)}$"
    attained = ", and an instance attains it" * (theorem.status == "tight" and not theorem.is_trivially_tight)
    text = f"The certificate also proves {best}{attained}. That proof is longer, and is printed by"
    return [text, Verbatim("certify export --full", "."), *notation.number.definitions()]


def _title(theorem: Theorem) -> str:
    if not theorem.realisable:
        return "The solution of the inequalities"
    names = {"tight": "A worst-case instance", "unbounded": "The family of instances"}
    refutes = theorem.verdict == "false" and not theorem.content.counterexample
    return names.get(theorem.status, "The instance") + ", which refutes the claim," * refutes


def _witness(theorem: Theorem, notation: Notation, witness: Witness, full: bool) -> Paragraph:
    is_example = witness is theorem.content.counterexample
    name, real = ("The counterexample", True) if is_example else (_title(theorem), theorem.realisable)
    if t := instance.growing_name(theorem.content) if witness.growing else "":
        notation.symbols.write_as("t", t)
    checked = "satisfy every hypothesis and every inequality of the classes" + (t and f" for every large enough ${t}$")
    checked += ", and members of the classes interpolate them" if real and notation.samples else ""
    if real and (hidden := [notation.functions[k] for k in instance.without_values(notation.statement)]):
        checked += f", apart from the certificate's values of {inline(hidden)}, on which nothing depends"
    checked += f". Its metric is then at least ${t}$." if t else "."
    # Rounded data are worth a table only where the instance is the point: a worst case or a counterexample.
    matters = is_example or (theorem.status == "tight" and not notation.statement.recurrence)
    for rounded in (False, True) if matters and not full else (False,):
        fits = instance.tables(Notation(theorem.content), witness, real, rounded)  # a try, with names of its own
        if fits and (found := instance.tables(notation, witness, real, rounded)):
            data = "These numbers are rounded. The exact ones are in the certificate, and" if rounded else "These data"
            return [f"{name} lies in {found[0]}:", *found[1], f"{data} {checked}"]
    if full:
        space, rows = instance.listing(notation, witness, real)
        return [f"{name} lies in {space}:", *rows, f"These data {checked}"]
    return [f"{name} is in the certificate, as its exact data are too long to print. They {checked}"]


def _notes(notation: Notation, digest: str) -> Iterator[tuple[str, Paragraph]]:
    if renamed := notation.symbols.renamed:
        yield "Names", [piece for symbol, name in renamed for piece in (f"${symbol}$ stands for", Verbatim(name, "."))]
    command: Paragraph = ["Verified in exact arithmetic by", Verbatim("certify check")]
    yield "Certificate", [*command, "from the file whose SHA-256 is", Verbatim(digest, ".")]
