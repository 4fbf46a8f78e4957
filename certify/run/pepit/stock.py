"""Tells PEPit 0.5.1's own code from an edited copy of it, and from what a script has patched."""

from __future__ import annotations

import ast
import functools
import hashlib
from collections.abc import Iterator
from typing import Any

from ...kernel.classes import CLASSES, Class
from ...kernel.syntax import python_tree

# Two for each file but the examples: of its bytes, and of its syntax tree.
# tests/test_pepit_copies.py computes them again.
DIGESTS = """
c1134f095c dc5402d15f 93cd5506d6 f6b1ffc927 d8817aaedc 9fb3fefb34 8509b38837 68f8eb15c1 614e86e5e5 108ef510e4 25533fb453
019b89b32b 55d16266d3 cf4b402c98 1f85e68e8c 0572cb0d27 c7bb3a587d 761a37ed66 8e0bcf9cc8 04ea990e5d 65ce656e47 4cbd2a17f8
ec90247913 c866571c30 3e1b432d19 25b9137ee4 d5aafe05dc d8e44897c4 bf0e808037 edb0efccaf 509aee1cb7 2b4ad946c4 e81f506a52
2a3175b0db 41a5d53f39 75e133098c d33e1fc4c0 b9004d49cb 06ac174df2 94fae7622b 38d5c53763 c58ffb527c 37d575cb62 0878e0cab0
dabd55b51e f59fdf649c 3edfc0c4e7 ebdd3f101f 598ceb13f5 591578fbff f07c2e0f4e 753f0c9bb3 d1bb3f3204 e4b9fc97fa c56775d4ad
799552372d a2df1a1b97 877c0d848c 0141bbcb94 217dd12081 b9f16baeb7 652a617cb2 c7c9d42e05 eb724785e6 d428e81583 188e9ce10d
1d41dd40d7 8faac83a7c 5cc70c5b97 af7f1f7cfb 985e38cf4b 08cd144c7e 7694c238a2 3aa5ce6ecb d13d8d5c98 4c0da2ce78 b579e995c9
d6f250650a f86a43b3b7 18a1e4ffe3 5dd801d4cc e18fcbf6f6 4ef2c29756 7f3564f9c7 4a5b440d92 47fcf2cc9a 7da28c3b0a 6468755ec4
85cc15c88a 45ef680f7d 43435f9cac a9d71be4d7 32ebf5dd71 e3aa8f7874 935410c220 c077628b07 fc53d9c6c0 7564962ad1 ea7bd22f92
d59867d0d9 48b9c8320b 946ffbbf09 901d8b5ccf 3b357bbc2f aac6525c7d 3876b9b7a0 33866fb03d 53439e39a3 35947c45af fe5a0e3fee
645f8091fb 788493c055 76a24f5adb df6d08dc7b b4e55d14c7 73c178ffa4 eb321bf719 ba91b15429
""".split()  # noqa: SIM905
# What goes into a class's inequalities, besides the class's own methods.
_WRITERS = (
    "set_class_constraints",
    "add_constraints_from_one_list_of_points",
    "add_constraints_from_two_lists_of_points",
)


def _digest(path: str, content: bytes) -> str:
    return hashlib.sha256(path.encode() + b"\0" + content).hexdigest()[:10]


def _outline(node: Any) -> Iterator[str]:
    """The tree without docstrings, and without the empty fields that versions of Python add."""
    if isinstance(node, list):
        for item in node:
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant)):
                yield from _outline(item)
    elif isinstance(node, ast.AST):
        yield f"{type(node).__name__}("
        for name, value in sorted(ast.iter_fields(node)):
            if value is not None and value != []:
                yield from (f"{name}=", *_outline(value))
        yield ")"
    else:
        yield f"{node!a},"


def digests(module: str, source: bytes) -> Iterator[str]:
    """The first is quick. The second holds whatever the comments, docstrings and line endings are."""
    yield _digest(module, source)
    yield _digest(module, "".join(_outline(python_tree(source))).encode())


@functools.lru_cache(maxsize=256)
def is_stock(module: str, source: bytes) -> bool:
    return any(digest in DIGESTS for digest in digests(module, source))


def remember(cls: Any) -> None:
    """Marks a class as PEPit's own, with the attributes that it has now."""
    cls._as_loaded = dict(vars(cls))


def is_unpatched(function: Any, *but: str) -> bool:
    """Whether the function still has the methods that wrote its class's inequalities when it was loaded."""
    cls = type(function)
    now = {name: vars(cls)[name] for name in vars(cls).keys() - {"_as_loaded", "__slotnames__"}}  # `copy` adds those
    in_base = any(name in vars(cls._base) for name in _WRITERS)
    in_class = cls is not cls._base and now != vars(cls).get("_as_loaded")
    in_instance = any(callable(getattr(cls, name, None)) for name in vars(function).keys() - {*but})
    return not (in_base or in_class or in_instance)


def stock_class(function: Any) -> type[Class] | None:
    """The kernel's class of the same name, for one of PEPit's that is neither edited nor patched."""
    cls = type(function)
    return CLASSES[cls.__name__] if "_as_loaded" in vars(cls) and is_unpatched(function) else None
