"""The text of a statement's program (docs/format.md). It is a small part of Python's syntax, and is never executed."""

import ast
import re
from collections.abc import Sequence

from . import limits
from .errors import InputError

_LETTERS = "A-Za-z_αβγδεζηθκλμξρστφχψω"
_LINE = re.compile(rf"[{_LETTERS}0-9 ()\[\],.:+\-*/^<=>]+")
_DECIMAL = re.compile(rf"(?<![{_LETTERS}0-9.])[0-9]+(\.[0-9]+)?(e-?[0-9]+)?")
_NODES = (
    *(ast.Module, ast.Assign, ast.Expr, ast.For, ast.If),
    *(ast.Name, ast.Subscript, ast.Tuple, ast.List, ast.Constant, ast.Call, ast.keyword, ast.Load, ast.Store),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UnaryOp, ast.USub),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Eq),
)


def parse_program(lines: Sequence[str]) -> list[ast.stmt]:
    """Each decimal becomes a constant that holds its text, so that Python's floats play no part."""
    limits.at_most(sum(map(len, lines)), limits.PROGRAM_LENGTH, "the number of characters in a program")
    for line in lines:
        if not _LINE.fullmatch(line):
            raise InputError(f"the line {line[:80]!a} is empty, or has a character that no formula has")
    source = _DECIMAL.sub(r'"\g<0>"', "\n".join(lines).replace("^", "**"))
    try:
        tree = ast.parse(source)
    except (SyntaxError, MemoryError) as error:  # the second is the parser's word for nesting that is too deep
        raise InputError(f"the program cannot be read: {error}") from None
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        if not isinstance(node, _NODES) or (isinstance(node, ast.Constant) and type(node.value) is not str):
            raise InputError(f"a program has no {type(node).__name__}")
        match node:
            case ast.Subscript(ast.Name(stem), ast.Name(index)) if f"{stem}_{index}" in names:
                raise InputError(f"{stem[:40]}[{index[:40]}] would be printed like another name")
    return tree.body


def indexed(stem: str, indices: Sequence[object]) -> str:
    """x_3, x_k, x_{k + 1} or x_{1, 2}. With numbers for its indices, that is the name of what it stands for."""
    text = ", ".join(map(str, indices))
    return f"{stem}_{text}" if text.isalnum() else f"{stem}_{{{text}}}"
