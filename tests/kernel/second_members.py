"""The second checker's named members, by "Named members" in docs/format.md and docs/classes.md.

A condition for all u is tested as a form in the coordinates of u, whose matrix is found by polarisation.
"""

from second_classes import curvature
from second_numbers import Q, need


class Member:
    def __init__(self, entry, weights, number):
        self.kind, self.weights, self.blocks = entry["kind"], weights, entry.get("blocks")
        self.axes = [[Q(int(i == j)) for j in range(len(weights))] for i in range(len(weights))]
        need(weights and min(weights) > 0)
        if self.kind == "partition":
            need(sorted(sum(self.blocks, [])) == [*range(len(weights))])
            return
        self.matrix = [[*map(number, row)] for row in entry["matrix"]]
        self.offset = [*map(number, entry["offset"])]
        self.constant = number(entry["constant"]) if self.kind == "quadratic" else None
        need({len(self.matrix), len(self.offset), *map(len, self.matrix)} == {len(weights)})

    def dot(self, u, v):
        return sum(w * a * b for w, a, b in zip(self.weights, u, v))

    def linear(self, u):
        return [sum(m * a for m, a in zip(row, u)) for row in self.matrix]

    def sample(self, x):
        """The vectors of its sample at x, and the value."""
        if self.kind == "partition":
            return [x, *([a * int(axis in block) for axis, a in enumerate(x)] for block in self.blocks)], None
        image = self.linear(x)
        value = None if self.kind == "affine" else self.dot(x, image) / 2 + self.dot(self.offset, x) + self.constant
        return [x, [a + b for a, b in zip(image, self.offset)]], value

    def is_adjoint_of(self, other):
        pairs = [(u, v) for u in self.axes for v in self.axes]
        return all(self.dot(u, self.linear(v)) == self.dot(other.linear(u), v) for u, v in pairs)

    def polarised(self, condition, block=None):
        """The matrix of condition(|u|^2, <u, Mu>, |Mu|^2)."""

        def at(u):
            image = self.linear(u)
            return condition(self.dot(u, u), self.dot(u, image), self.dot(image, image))

        axes = self.axes if block is None else [self.axes[axis] for axis in block]
        return [[(at([a + b for a, b in zip(u, v)]) - at(u) - at(v)) / 2 for v in axes] for u in axes]

    def matrices(self, f, members):
        """Those that are positive semidefinite if it is in the class of f."""
        kind, L, mu = f.kind, getattr(f, "L", None), getattr(f, "mu", None)
        if kind == "BlockPartition":
            need(self.kind == "partition" and len(self.blocks) == f.d)
            return
        is_operator = "Operator" in kind or kind == "Transpose"
        need(self.kind == ("affine" if is_operator else "quadratic") and getattr(f, "v", None) is None)
        need(kind != "UserDefined" and not kind.endswith(("LipschitzFunction", "IndicatorFunction", "SupportFunction")))
        need(self.is_adjoint_of(self) or (is_operator and kind != "SymmetricLinearOperator"))
        need(not any(b != 0 for b in self.offset) or not ("Linear" in kind or kind == "Transpose"))
        if kind == "Transpose":
            need(f.of.name in members and self.is_adjoint_of(members[f.of.name]))
        low, high, norm = _bounds(f, is_operator, mu, L)
        if low is not None:
            yield self.polarised(lambda uu, um, mm: um - low * uu)
        if high is not None:
            yield self.polarised(lambda uu, um, mm: high * uu - um)
        if norm is not None:
            yield self.polarised(lambda uu, um, mm: norm * norm * uu - mm)
        if hasattr(f, "beta") or hasattr(f, "rho"):
            yield self.polarised(lambda uu, um, mm: um + (f.rho if hasattr(f, "rho") else -f.beta) * mm)
        if "Lojasiewicz" in kind:
            yield self.polarised(lambda uu, um, mm: mm - mu * um)
        if kind.startswith("BlockSmooth"):
            need(f.partition.name in members)
            for limit, block in zip(L, members[f.partition.name].blocks, strict=True):
                yield self.polarised(lambda uu, um, mm, limit=limit: limit * uu - um, block)


def _bounds(f, is_operator, mu, L):
    """The least and the largest <u, Mu>, and the largest |Mu|, on unit vectors."""
    if f.kind == "ConvexQGFunction" or "Lojasiewicz" in f.kind:
        return 0, L, None
    if f.kind == "SymmetricLinearOperator":
        return mu, L, None
    if f.kind == "SkewSymmetricLinearOperator":
        return 0, 0, L
    if is_operator or f.kind == "RsiEbFunction":
        return 0 if f.kind == "MonotoneOperator" else mu, None, 1 if f.kind == "NonexpansiveOperator" else L
    return *curvature(f), None
