"""`%load_ext certify`: later cells run with exact numbers, and each solve shows what was proved."""

from __future__ import annotations

from typing import Any

from ..model.problem import PEP, active_solve
from . import watch
from .attempt import Request
from .exact import runtime
from .exact.rewrite import HOOK, Rewriter
from .loader import session
from .proving import prove
from .targets import target_of


def _solve(problem: PEP) -> float | None:
    from IPython.display import display

    (result,) = prove(Request(target_of(problem)))
    display(result)
    return result.pepit_tau


class _Cells(Rewriter):
    def __init__(self, shell: Any) -> None:
        super().__init__(by_name=True)
        self.shell = shell

    def visit_Module(self, node: Any) -> Any:
        # Both are set again for each cell: `%reset` clears the one, and a kernel may give each cell a new context.
        self.shell.push({HOOK: runtime}, interactive=False)
        active_solve.set(_solve)
        session().array_work = 0
        session().background.unfinished.clear()
        return self.generic_visit(node)


def load(ipython: Any) -> None:
    unload(ipython)
    session().namespaces.append(ipython.user_module)
    watch.install(session())
    ipython.ast_transformers.append(_Cells(ipython))


def unload(ipython: Any) -> None:
    """Functions that were defined meanwhile still need the name HOOK, so it stays."""
    ipython.ast_transformers[:] = [t for t in ipython.ast_transformers if not isinstance(t, _Cells)]
    active_solve.set(None)
    session().cleanup.close()
