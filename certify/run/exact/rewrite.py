"""Rewrites a syntax tree so that its literals, arithmetic, names and calls go through `runtime`."""

from __future__ import annotations

import ast
import re
from types import CodeType
from typing import Any

HOOK = "__certify__"
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.MatMult: "matmul",
}
_DECIMAL = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_KEPT_AS_WRITTEN = ("annotation", "returns", "pattern", "type_params")


class Rewriter(ast.NodeTransformer):
    """The new tree finds the runtime under the global name HOOK, or as the constant HOOK that `compiled` replaces."""

    def __init__(self, by_name: bool, source: str = "") -> None:
        self.by_name, self.lines = by_name, source.encode().split(b"\n")

    def _hook(self, name: str, at: Any, *args: ast.expr) -> ast.Call:
        place = {key: getattr(at, key, 0) for key in ("lineno", "col_offset", "end_lineno", "end_col_offset")}
        start: Any = place | {"end_lineno": place["lineno"], "end_col_offset": place["col_offset"]}
        runtime = ast.Name(HOOK, ast.Load(), **start) if self.by_name else ast.Constant(HOOK, **start)
        return ast.Call(ast.Attribute(runtime, name, ast.Load(), **start), list(args), [], **place)

    def generic_visit(self, node: ast.AST) -> Any:
        for field, value in ast.iter_fields(node):
            if field not in _KEPT_AS_WRITTEN:
                if isinstance(value, list):
                    value[:] = [self.visit(item) if isinstance(item, ast.AST) else item for item in value]
                elif isinstance(value, ast.AST):
                    setattr(node, field, self.visit(value))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not isinstance(node.value, float):
            return node
        # The source may have more digits than the float. IPython gives only the tree.
        line = b"".join(self.lines[node.lineno - 1 : node.lineno])
        typed = line[node.col_offset : node.end_col_offset].decode(errors="replace").replace("_", "")
        text = typed if _DECIMAL.fullmatch(typed) and float(typed) == node.value else repr(node.value)
        return self._hook("literal", node, ast.copy_location(ast.Constant(text), node))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._hook("see", node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            if node.attr in ("flat", "real") and isinstance(node.ctx, ast.Store):
                node.value = self._hook("storing", node, node.value)
            return node
        if node.attr.startswith("__") and node.attr != "__class__":  # in a class, only the compiler knows its full name
            return self._hook("see", node, node)
        return self._hook("attribute", node, node.value, ast.copy_location(ast.Constant(node.attr), node))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = self._hook("storing", node, node.value)
        return self._hook("see", node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_Try(self, node: ast.Try | ast.TryStar | ast.With) -> ast.stmt:
        """What a block raises is looked at before the script can catch it."""
        self.generic_visit(node)
        watch = ast.withitem(self._hook("Watching", node))
        node.body = [ast.copy_location(ast.With([watch], node.body), node)]
        return node

    visit_TryStar = visit_With = visit_Try

    def visit_Call(self, node: ast.Call) -> ast.expr:
        runs_text = isinstance(node.func, ast.Name) and node.func.id in ("eval", "exec")
        is_seen = isinstance(node.func, (ast.Name, ast.Attribute, ast.Subscript))
        self.generic_visit(node)
        if runs_text and node.args and not isinstance(node.args[0], ast.Starred):
            node.args[0] = self._hook("source", node, node.args[0])
        node.func = self._hook("callee", node.func, node.func if is_seen else self._hook("see", node.func, node.func))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return self._hook(name, node, node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        name, target = _OPERATORS.get(type(node.op)), node.target
        if name and isinstance(target, ast.Name):
            current = ast.copy_location(ast.Name(target.id, ast.Load()), target)
            return ast.copy_location(ast.Assign([target], self._hook("i" + name, node, current, node.value)), node)
        if name and not isinstance(target, ast.Name):
            target.value = self._hook("Updating", target, target.value)
        return node


def compiled(tree: ast.Module, source: str, filename: str) -> CodeType:
    """The rewritten code. It needs nothing in its globals, so a function can keep those that it has."""
    from . import runtime

    def linked(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return constant.replace(co_consts=tuple(map(linked, constant.co_consts)))
        return runtime if isinstance(constant, str) and constant == HOOK else constant

    code: CodeType = linked(compile(Rewriter(False, source).visit(tree), filename, "exec", dont_inherit=True))
    return code
