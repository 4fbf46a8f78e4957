"""A document as LaTeX. The text is ASCII, and needs only the fonts that every installation has."""

import unicodedata
from collections.abc import Iterator

from ..kernel.check import Theorem
from . import layout
from .compose import compose
from .document import Display, Paragraph, Piece, Table, Verbatim

PACKAGES = "amsmath,amssymb,amsthm,booktabs"
# A fragment fits the text of a plain article at 10, 11 or 12 points.
_DOCUMENT_WIDTH, _FRAGMENT_WIDTH = 476, 322
_MOST_LINES = 60  # TeX holds a whole alignment in memory
_UNBROKEN = 24  # characters of a name or a command
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0308\u030a\u030c\u0327", "`'^~=u\"rvc"))
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O"}


def to_latex(theorem: Theorem, certificate: str | bytes, fragment: bool = False, full: bool = False) -> str:
    """A whole document, or with `fragment` a piece to input into one. With `full`, no proof is summarised."""
    document, room = compose(theorem, certificate, full), _FRAGMENT_WIDTH if fragment else _DOCUMENT_WIDTH

    def text(paragraph: Paragraph) -> str:
        return "\n".join(_piece(piece, room) for piece in paragraph)

    body = [
        r"\begingroup\allowdisplaybreaks\sloppy\setlength{\jot}{4pt}\renewcommand{\arraystretch}{1.4}",
        "\\begin{theorem}\n" + text(document.theorem) + "\n\\end{theorem}\n",
        "\\begin{proof}\n" + "\n\n".join(map(text, document.proof)) + "\n\\end{proof}\n",
        *(f"{{\\small\\noindent\\textbf{{{title}.}}\n{text(note)}\\par}}\n" for title, note in document.notes),
        r"\endgroup",
    ]
    if fragment:
        head = [
            f"% Needs \\usepackage{{{PACKAGES}}}",
            r"\ifcsname theorem\endcsname\else\newtheorem{theorem}{Theorem}\fi",
        ]
        return "\n".join([*head, *body, ""])
    head = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,margin=20mm]{geometry}",
        f"\\usepackage{{{PACKAGES}}}",
        r"\newtheorem*{theorem}{Theorem}",
        r"\begin{document}",
    ]
    return "\n".join([*head, *body, r"\end{document}", ""])


def _piece(piece: Piece, room: float) -> str:
    if isinstance(piece, Verbatim):
        return _verbatim(piece.text) + piece.end
    if isinstance(piece, Display):
        return "\n".join(_display(layout.lines(piece, room)))
    return _table(piece) if isinstance(piece, Table) else piece


def _display(lines: list[str]) -> Iterator[str]:
    if layout.is_single(lines):
        yield f"\\[\n  {lines[0]}\n\\]"
        return
    for start in range(0, len(lines), _MOST_LINES):
        yield "\\begin{align*}\n  " + " \\\\\n  ".join(lines[start : start + _MOST_LINES]) + "\n\\end{align*}"


def _table(table: Table) -> str:
    head, *rows = (" & ".join(cell and f"${cell}$" for cell in row) + r" \\" for row in (table.head, *table.rows))
    opening = rf"\begin{{center}}\begin{{tabular}}{{l{'c' * (len(table.head) - 1)}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}\end{center}"])


def _verbatim(text: str) -> str:
    characters = [*map(_character, unicodedata.normalize("NFC", text))]
    step = len(text) if text.isascii() and 0 < len(text) <= _UNBROKEN else 16 if text.isascii() else 4
    groups = ("".join(characters[k : k + step]) for k in range(0, len(characters), step))
    return r"\texttt{" + "\\allowbreak%\n".join(f"{{{group}}}" for group in groups) + "}"


def _character(c: str) -> str:
    """A character that TeX can only print. One that the standard fonts lack is shown by its code point."""
    if c.isascii():
        return c if c.isalnum() else "\\ " if c == " " else f"{{\\symbol{{{ord(c)}}}}}"
    parts = unicodedata.normalize("NFD", c)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{\\{_LETTERS[c]}}}" if c in _LETTERS else f"[U+{ord(c):04X}]"
