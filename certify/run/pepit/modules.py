"""PEPit's modules, as a run sees them. The core is ours; all else is loaded from its source, edited or not."""

import ast
import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from ...kernel.errors import InputError
from ...kernel.syntax import python_tree
from ..loader import Session, code_of
from .facade import core, interpolator
from .steps import STEPS
from .stock import is_stock, remember

CORE = ("pep", "point", "expression", "constraint", "function", "psd_matrix", "block_partition")
# In PEPit these too decide which problem is solved. Here they play no part in that.
BYPASSED = (
    "wrapper",
    "wrappers.cvxpy_wrapper",
    "wrappers.mosek_wrapper",
    "tools.dict_operations",
    "tools.expressions_to_matrices",
)


def fill(session: Session, module: ModuleType, spec: ModuleSpec) -> None:
    if spec.origin is None:
        return  # a folder without __init__.py
    source, variables = Path(spec.origin).read_bytes(), vars(module)
    parent, _, name = spec.name.rpartition(".")
    is_package = spec.submodule_search_locations is not None
    if spec.name == "PEPit":
        _require_stock_core(Path(spec.origin).parent)
        variables["_core"] = core()
    is_example = spec.name.startswith("PEPit.examples")
    is_pepits = not is_example and is_stock(spec.name, source)
    if is_pepits:
        _require_unpatched(spec)
    if session.is_users(spec.name, spec.origin) or not (is_pepits or is_example):
        session.note_source(spec.origin, source)
    if parent == "PEPit" and name in CORE:
        variables |= session.modules["PEPit"]._core
    elif is_pepits and name in STEPS:
        variables[name] = STEPS[name]
    elif is_package and (is_pepits or is_example) and name != "wrappers":  # that one does more than import
        _fill_lazily(session, module, _imports(source))
    else:
        session.execute(module, code_of(source, spec.origin))
    if spec.name == "PEPit.interpolators":
        variables["SmoothStronglyConvexInterpolator"] = interpolator
    if is_pepits and parent in ("PEPit.functions", "PEPit.operators"):
        for cls in [c for c in variables.values() if isinstance(c, type) and c.__module__ == spec.name]:
            remember(cls)
    if parent == "PEPit.primitive_steps" and name in variables:
        vars(session.modules[parent]).setdefault(name, variables[name])  # the step, and not its module


def _require_stock_core(folder: Path) -> None:
    for name in (*CORE, *BYPASSED):
        path = folder.joinpath(*name.split(".")).with_suffix(".py")
        if not (path.is_file() and is_stock(f"PEPit.{name}", path.read_bytes())):
            raise InputError(
                f"{path} is not that of PEPit 0.5.1, and certify replaces this module, so the difference would be "
                "lost: use 0.5.1's file. Classes and steps may be edited"
            )


def _require_unpatched(spec: ModuleSpec) -> None:
    """A run loads PEPit afresh, so it would not see what the calling program has patched in its own copy."""
    for cls in vars(sys.modules.get(spec.name, ModuleType(""))).values():
        for name, method in vars(cls).items() if isinstance(cls, type) and cls.__module__ == spec.name else ():
            home = getattr(getattr(method, "__func__", method), "__globals__", {}).get("__name__", spec.name)
            if home != spec.name and not home.startswith("certify."):  # a run guards the real `solve`
                raise InputError(f"{cls.__name__}.{name} was patched before the run: patch it inside, or subclass it")


@functools.lru_cache(maxsize=64)
def _imports(source: bytes) -> Sequence[ast.ImportFrom]:
    return [node for node in python_tree(source).body if isinstance(node, ast.ImportFrom)]


def _fill_lazily(session: Session, package: ModuleType, imports: Sequence[ast.ImportFrom]) -> None:
    """PEPit's packages import all that they hold, CVXPY included. Here each name waits until it is used."""
    homes = {
        alias.asname or alias.name: (resolve_name("." * node.level + (node.module or ""), package.__name__), alias.name)
        for node in imports
        for alias in node.names
    }

    def attribute(name: str) -> Any:
        if name in homes and homes[name][0] != package.__name__:
            return getattr(session.load(homes[name][0]), homes[name][1])
        if name.startswith("__") or not session.find(f"{package.__name__}.{name}"):
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")
        return session.load(f"{package.__name__}.{name}")

    vars(package).update(__getattr__=attribute, __all__=list(homes))
