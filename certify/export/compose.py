"""A checked theorem as a document. It says what the kernel proved, and no more."""

from collections.abc import Iterator
from hashlib import sha256

from ..kernel.check import Theorem
from ..kernel.witness import Witness
from . import argument, instance
from .document import Document, Paragraph, Verbatim, inline
from .files import as_bytes
from .notation import Notation
from .setting import Setting


def compose(theorem: Theorem, certificate: str | bytes) -> Document:
    """The fullest document that is small enough to read. Each try starts afresh, so that no name is left unused."""
    content, notation = theorem.content, Notation(theorem.content)
    statement, parts = Setting(theorem, notation).paragraph(), argument.readable_parts(content)
    proof = [argument.Argument(content, notation, parts).paragraph()] if parts else []
    if not parts or argument.size(proof[0]) > argument.MOST_FORMULAS:
        notation = Notation(content)
        statement = Setting(theorem, notation).paragraph()
        proof = [argument.summary(content, notation)] if parts != [] else []
    proof += [_witness(theorem, notation, witness) for witness in (content.witness, content.counterexample) if witness]
    return Document([statement], proof, list(_notes(notation, sha256(as_bytes(certificate)).hexdigest())))


def _title(theorem: Theorem, witness: Witness) -> str:
    if witness is theorem.content.counterexample:
        return "The counterexample"
    if not theorem.realisable:
        return "The solution of the inequalities"
    name = {"tight": "A worst-case instance", "unbounded": "The family of instances"}.get(
        theorem.status, "The instance"
    )
    return name + ", which refutes the claim," * (theorem.verdict == "false" and not theorem.content.counterexample)


def _witness(theorem: Theorem, notation: Notation, witness: Witness) -> Paragraph:
    name, shown = _title(theorem, witness), instance.Shown(theorem, witness)
    t = notation.parameter("t") if witness.growing else ""
    checked = "satisfy every hypothesis and every inequality of the classes" + (t and f" for every large enough ${t}$")
    checked += ", and members of the classes interpolate them." if shown.is_real and notation.samples else "."
    if shown.without_values:
        names = inline(notation.functions[k] for k in shown.without_values)
        checked += (
            f" That leaves out the values of {names}: nothing uses those in the certificate, and they are arbitrary."
        )
    checked += t and f" Its metric is then at least ${t}$."
    # Rounded data are worth a table only where the instance is the point: a worst case or a counterexample.
    matters = witness is theorem.content.counterexample or (
        theorem.status == "tight" and not notation.statement.recurrence
    )
    for rounded in (False, True) if matters else (False,):
        fits = instance.tables(Notation(theorem.content), shown, rounded)  # a try, with names of its own
        if fits and (found := instance.tables(notation, shown, rounded)):
            data = "These numbers are rounded. The exact ones are in the certificate, and" if rounded else "These data"
            return [f"{name} lies in {found[0]}:", *found[1], f"{data} {checked}"]
    return [f"{name} is in the certificate, as its exact data are too long to print. They {checked}"]


def _notes(notation: Notation, digest: str) -> Iterator[tuple[str, Paragraph]]:
    if renamed := notation.symbols.renamed:
        yield "Names", [piece for symbol, name in renamed for piece in (f"${symbol}$ stands for", Verbatim(name, "."))]
    command: Paragraph = ["Verified in exact arithmetic by", Verbatim("certify check")]
    yield "Certificate", [*command, "from the file whose SHA-256 is", Verbatim(digest, ".")]
