"""A document as Markdown, with formulas between dollar signs as Jupyter and GitHub show them."""

import unicodedata

from ..kernel.check import Theorem
from ..kernel.text import escaped
from . import layout
from .compose import compose
from .document import Display, Paragraph, Piece, Table, Verbatim

_WIDTH = 440


def to_markdown(theorem: Theorem, certificate: str | bytes, full: bool = False) -> str:
    document = compose(theorem, certificate, full)
    sections = [("Theorem", [document.theorem]), ("Proof", document.proof)]
    sections += [(title, [note]) for title, note in document.notes]
    text = "\n\n".join(f"**{title}.** " + "\n\n".join(map(_paragraph, body)) for title, body in sections)
    # GitHub refuses the first command, and takes the second for an escaped comma.
    return text.replace(r"\operatorname", r"\mathrm").replace(r"\,", r"\thinspace ") + "\n"


def _paragraph(paragraph: Paragraph) -> str:
    blocks = "".join(map(_piece, paragraph)).split("\n\n")
    return "\n\n".join(block.strip() for block in blocks if block)


def _piece(piece: Piece) -> str:
    if isinstance(piece, Verbatim):
        return f"{_verbatim(piece.text)}{piece.end} "
    if isinstance(piece, Display):
        lines = layout.lines(piece, _WIDTH)
        body = " \\\\\n".join(lines)
        body = body if layout.is_single(lines) else f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
        return f"\n\n$$\n{body}\n$$\n\n"
    if isinstance(piece, Table):
        head, *rows = (" | ".join(cell and f"${cell}$" for cell in row) for row in (piece.head, *piece.rows))
        return "\n\n" + "\n".join(f"| {row} |" for row in (head, " | ".join(["---"] * len(piece.head)), *rows)) + "\n\n"
    return piece + " "


def _verbatim(text: str) -> str:
    """A name that could mislead is also given escaped, and only so if it could hide or turn the line round."""
    if escaped(text) == text or not all(map(_is_visible, text)):
        return _code(escaped(text))
    return f"{_code(text)} ({_code(escaped(text))})"


def _is_visible(c: str) -> bool:
    return c.isascii() or (
        c.isalpha() and unicodedata.bidirectional(c) == "L" and "FILLER" not in unicodedata.name(c, "")
    )


def _code(text: str) -> str:
    # Entities are inert in Markdown and HTML, and MathJax does not look inside <code>.
    return "<code>" + "".join(c if c.isalnum() or c == " " else f"&#{ord(c)};" for c in text) + "</code>"
