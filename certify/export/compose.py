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
    return Document(statement, proof, list(_notes(notation, sha256(as_bytes(certificate)).hexdigest())))


def _title(theorem: Theorem) -> str:
    if not theorem.realisable:
        return "The solution of the inequalities"
    names = {"tight": "A worst-case instance", "unbounded": "The family of instances"}
    refutes = theorem.verdict == "false" and not theorem.content.counterexample
    return names.get(theorem.status, "The instance") + ", which refutes the claim," * refutes


def _witness(theorem: Theorem, notation: Notation, witness: Witness) -> Paragraph:
    is_example = witness is theorem.content.counterexample
    name, real = ("The counterexample", True) if is_example else (_title(theorem), theorem.realisable)
    t = notation.parameter("t") if witness.growing else ""
    checked = "satisfy every hypothesis and every inequality of the classes" + (t and f" for every large enough ${t}$")
    checked += ", and members of the classes interpolate them" if real and notation.samples else ""
    if real and (hidden := [notation.functions[k] for k in instance.without_values(notation.statement)]):
        checked += f", apart from the certificate's values of {inline(hidden)}, on which nothing depends"
    checked += f". Its metric is then at least ${t}$." if t else "."
    # Rounded data are worth a table only where the instance is the point: a worst case or a counterexample.
    matters = is_example or (theorem.status == "tight" and not notation.statement.recurrence)
    for rounded in (False, True) if matters else (False,):
        fits = instance.tables(Notation(theorem.content), witness, real, rounded)  # a try, with names of its own
        if fits and (found := instance.tables(notation, witness, real, rounded)):
            data = "These numbers are rounded. The exact ones are in the certificate, and" if rounded else "These data"
            return [f"{name} lies in {found[0]}:", *found[1], f"{data} {checked}"]
    return [f"{name} is in the certificate, as its exact data are too long to print. They {checked}"]


def _notes(notation: Notation, digest: str) -> Iterator[tuple[str, Paragraph]]:
    if renamed := notation.symbols.renamed:
        yield "Names", [piece for symbol, name in renamed for piece in (f"${symbol}$ stands for", Verbatim(name, "."))]
    command: Paragraph = ["Verified in exact arithmetic by", Verbatim("certify check")]
    yield "Certificate", [*command, "from the file whose SHA-256 is", Verbatim(digest, ".")]
