"""PEPit's modules, as a run sees them."""

import ast
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from ..loader import Session, code_of
from .facade import REPLACED


def fill(session: Session, module: ModuleType, spec: ModuleSpec) -> None:
    source, variables = Path(str(spec.origin)).read_bytes(), vars(module)
    variables |= REPLACED.get(spec.name, {})
    if spec.submodule_search_locations is not None:
        _fill_lazily(session, module, ast.parse(source))
    elif spec.name not in REPLACED:
        session.execute(module, code_of(source, str(spec.origin)))
        if spec.name.startswith(("PEPit.functions.", "PEPit.operators.")):
            classes = [c for c in variables.values() if isinstance(c, type) and c.__module__ == spec.name]
            session.stock |= {cls: dict(vars(cls)) for cls in classes}


def _fill_lazily(session: Session, package: ModuleType, tree: ast.Module) -> None:
    """PEPit's packages import all that they hold, CVXPY included. Here each name waits until it is used."""
    homes = {
        alias.name: resolve_name("." * node.level + str(node.module), package.__name__)
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def attribute(name: str) -> Any:
        if name in homes:
            return getattr(session.load(homes[name]), name)
        if name.startswith("__") or not session.find(f"{package.__name__}.{name}"):
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")
        return session.load(f"{package.__name__}.{name}")

    vars(package).update(__getattr__=attribute, __all__=list(homes))
