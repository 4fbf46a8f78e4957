"""The text of a statement's program (docs/format.md). It is a small part of Python's syntax, and is never executed."""

import ast
import re
from collections.abc import Sequence
from threading import RLock

from . import limits
from .errors import InputError, TooLarge

_LETTERS = "A-Za-z_αβγδεζηθκλμξρστφχψω"
_DECIMAL = re.compile(rf"(?<![{_LETTERS}0-9])[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?")
_SYMBOL = r"[-+/^<=()\[\]]|\*(?!\*)|,(?! *[)\]])"
_LINE = re.compile(rf"(?: *+(?:[{_LETTERS}][{_LETTERS}0-9]*+|{_DECIMAL.pattern}(?! *+[\w.])|{_SYMBOL}))++ *+:? *")
_NODES = (
    *(ast.Assign, ast.Expr, ast.For, ast.If, ast.Name, ast.Subscript, ast.Tuple, ast.List, ast.Call, ast.keyword),
    *(ast.Load, ast.Store, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UnaryOp, ast.USub),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Eq),
)
_PARSING = RLock()  # Python 3.11.7 keeps one count of the parser's depth for all threads


def python_tree(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    with _PARSING:
        return ast.parse(source, filename)


def parse_program(lines: Sequence[str]) -> list[ast.stmt]:
    """Each decimal becomes a constant that holds its text, so that Python's floats play no part."""
    limits.at_most(sum(map(len, lines)), limits.PROGRAM_LENGTH, "the number of characters in a program")
    for line in lines:
        if not _LINE.fullmatch(line) or sum(map(line.count, "([")) != sum(map(line.count, ")]")):
            raise InputError(f"{line[:80]!a} is not a line of a program")
    try:
        body = python_tree(_DECIMAL.sub(r'"\g<0>"', "\n".join(lines).replace("^", "**"))).body
    except SyntaxError as error:
        raise InputError(f"line {error.lineno} of the program cannot be read: {error.msg}") from None
    except (RecursionError, MemoryError):  # the second, too, is the parser's word for that
        raise TooLarge("the program is nested too deeply") from None
    nodes: list[tuple[ast.AST, int]] = [(line, 0) for line in body]
    for node, depth in nodes:
        limits.at_most(depth, limits.NESTING, "the nesting of a program")
        if not (type(node.value) is str if isinstance(node, ast.Constant) else isinstance(node, _NODES)):
            raise InputError(f"a program has no {type(node).__name__}")
        nodes += [(part, depth + 1) for part in ast.iter_child_nodes(node)]
    names = {node.id for node, _ in nodes if isinstance(node, ast.Name)}
    sequences = {getattr(node.value, "id", None) for node, _ in nodes if isinstance(node, ast.Subscript)}
    for stem, _, index in (name.rpartition("_") for name in sorted(names)):
        if stem in sequences and index in names:
            raise InputError(f"the name {stem[:40]}_{index[:40]} would be printed like a term of a sequence")
    return body


def indexed(stem: str, indices: Sequence[object]) -> str:
    """x_3, x_k, x_{k + 1} or x_{1, 2}. With numbers for its indices, that is the name of what it stands for."""
    text = ", ".join(map(str, indices))
    return f"{stem}_{text}" if text.isalnum() else f"{stem}_{{{text}}}"
