"""Exactly checked worst-case bounds for first-order optimisation methods.

Each name is loaded when it is first used, so that checking a certificate stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import functions as functions
    from . import operators as operators
    from . import primitive_steps as primitive_steps
    from .api import lyapunov as lyapunov
    from .api import prove as prove
    from .api import sqrt as sqrt
    from .api import wc_robust_momentum as wc_robust_momentum
    from .kernel.check import Theorem as Theorem
    from .kernel.errors import CertifyError as CertifyError
    from .kernel.errors import InputError as InputError
    from .kernel.errors import Rejected as Rejected
    from .methods.iteration import Iteration as Iteration
    from .model.algebra import Constraint as Constraint
    from .model.algebra import Expression as Expression
    from .model.algebra import Point as Point
    from .model.algebra import PSDMatrix as PSDMatrix
    from .model.algebra import null_expression as null_expression
    from .model.algebra import null_point as null_point
    from .model.function import BlockPartition as BlockPartition
    from .model.function import Function as Function
    from .model.problem import PEP as PEP
    from .result import Certificate as Certificate
    from .result import Result as Result
    from .result import check as check
    from .run.sweeps import sweep as sweep

_NAMES = {
    "api": "lyapunov prove sqrt wc_robust_momentum",
    "kernel.check": "Theorem",
    "kernel.errors": "CertifyError InputError Rejected",
    "methods.iteration": "Iteration",
    "model.algebra": "Constraint Expression Point PSDMatrix null_expression null_point",
    "model.function": "BlockPartition Function",
    "model.problem": "PEP",
    "result": "Certificate Result check",
    "run.sweeps": "sweep",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
_MODULES = ("functions", "operators", "primitive_steps")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pep-certify")
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)


def load_ipython_extension(shell: Any) -> None:
    from .run.notebook import load

    load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .run.notebook import unload

    unload(shell)
