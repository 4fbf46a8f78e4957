"""The classes of the second checker, copied from the formulas in docs/classes.md."""

from itertools import permutations
from types import SimpleNamespace


def sq(u):
    return u @ u


def gap(a, b):
    return a.f - b.f - b.g @ (a.x - b.x)


def interpolation(mu, L):
    if L is None or mu == L:
        return lambda a, b: gap(a, b) - mu * sq(a.x - b.x) / 2
    return lambda a, b: gap(a, b) - sq(a.g - b.g) / (2 * L) - mu * L / (2 * (L - mu)) * sq(a.x - b.x - (a.g - b.g) / L)


def curvature(f):
    L = getattr(f, "L", None)
    if f.kind == "SmoothFunction" or "Lojasiewicz" in f.kind:
        return (None, None) if L is None else (-L, L)
    if "Convex" in f.kind:
        return getattr(f, "mu", 0), L if f.kind.startswith("Smooth") else None
    return None, None


def rules(f, auxiliary):
    """(name, the samples that each place runs over, the rule, whether it is an equality)."""
    for key in ("L", "M", "D", "R", "beta"):
        given = getattr(f, key, None)
        if given is not None and f.kind not in ("SymmetricLinearOperator", "SmoothStronglyConvexQuadraticFunction"):
            f.need(min(given if isinstance(given, list) else [given]) >= 0)
    if getattr(f, "mu", None) is not None and getattr(f, "L", None) is not None:
        f.need(f.mu <= f.L)
    operator = "Operator" in f.kind or f.kind == "Transpose"
    for name, over, rule, *equality in (_operator if operator else _function)(f, auxiliary):
        yield name, [f.samples] * over if isinstance(over, int) else over, rule, bool(equality)


def _function(f, auxiliary):
    kind, (mu, L) = f.kind, curvature(f)
    stationary = {k: a for k, a in f.samples.items() if a.flat}
    if any(word in kind for word in ("QG", "RsiEb", "Quadratic")):
        f.need(stationary)
        first, s = min(stationary.items())
    if getattr(f, "M", None) is not None:
        yield "lipschitz", 1, lambda a: f.M * f.M - sq(a.g)
    if kind == "ConvexSupportFunction":
        yield "value", 1, lambda a: a.f - a.g @ a.x, "= 0"
        yield "support", 2, lambda a, b: (a.g - b.g) @ a.x
    elif kind == "ConvexIndicatorFunction":
        yield from _indicator(f)
    elif kind == "RsiEbFunction":
        yield "restricted secant", [stationary, f.samples], lambda s, a: a.g @ (a.x - s.x) - f.mu * sq(a.x - s.x)
        if f.L is not None:
            yield "error bound", [stationary, f.samples], lambda s, a: f.L * f.L * sq(a.x - s.x) - sq(a.g)
    elif kind == "SmoothStronglyConvexQuadraticFunction":
        rest = {k: a for k, a in f.samples.items() if k != first}
        yield "value", [rest], lambda a: a.f - s.f - a.g @ (a.x - s.x) / 2, "= 0"
        yield from _symmetric({k: SimpleNamespace(x=a.x - s.x, g=a.g) for k, a in rest.items()}, mu, L)
    elif kind == "BlockPartition":
        yield from _partition(f)
    elif kind.startswith("BlockSmooth"):
        yield from _block_smooth(f, auxiliary(0))
    elif mu is not None:
        yield "interpolation", 2, interpolation(mu, L)
        if mu == L:
            yield "affine gradient", 2, lambda a, b: -sq(a.g - b.g - mu * (a.x - b.x))
    if kind == "ConvexQGFunction":
        weight = 0 if f.L is None else 1 / (2 * f.L)
        yield "quadratic growth", [stationary, f.samples], lambda s, a: gap(s, a) - weight * sq(a.g)
    if "Lojasiewicz" in kind:
        yield from _lojasiewicz(f, stationary, s, auxiliary(0), auxiliary(1))


def _indicator(f):
    yield "value", 1, lambda a: a.f, "= 0"
    yield "normal cone", 2, lambda a, b: b.g @ (b.x - a.x)
    if f.D is not None:
        yield "diameter", 2, lambda a, b: f.D * f.D - sq(a.x - b.x)
    if f.R is not None:
        yield "radius", 1, lambda a: f.R * f.R - sq(a.x - f.center)


def _partition(f):
    f.need(not any(sum(a.v[2:], a.v[1]) - a.x for a in f.samples.values()))
    for j, k in permutations(range(1, int(f.d.a) + 1), 2):
        if j < k:
            yield f"blocks {j} and {k}", 2, lambda a, b, j=j, k=k: a.v[j] @ b.v[k], "= 0"


def _symmetric(samples, mu, L):
    def entry(a, b):
        return (a.g - mu * a.x) @ (b.x if L is None else L * b.x - b.g)

    yield "symmetry", [samples, samples], lambda a, b: a.g @ b.x - b.g @ a.x, "= 0"
    if values := samples.values():
        yield "spectrum", 0, lambda: [[(entry(a, b) + entry(b, a)) / 2 for b in values] for a in values]


def _lojasiewicz(f, stationary, s, p, q):
    mu, L, alpha = f.mu, f.L, getattr(f, "alpha", None)

    def parts(a, b):
        below, above = a.f - s.f - sq(a.g) / (2 * L), b.f - s.f + sq(b.g) / (2 * L)
        return interpolation(-L, L)(a, b), (L + mu) * below, (L - mu) * above

    def cheap(a, b):
        S, B, A = parts(a, b)
        return S - alpha / ((1 - alpha) * (2 * mu - (L + mu) * alpha)) * ((1 - alpha) * (1 - alpha) * B - A)

    def expensive(a, b):
        (S, B, A), r = parts(a, b), mu / (2 * L + mu)
        corner, side = A - B + (L - 2 * mu) * S - 4 * r * p, p - r * q + (L + mu) / 2 * S + B
        return [[corner, side, 0, 0], [side, q - B, 0, 0], [0, 0, (2 * L + mu) * S, p], [0, 0, p, q]]

    yield "lojasiewicz", [f.samples, stationary], lambda a, s: sq(a.g) / (2 * mu) - a.f + s.f
    yield "descent", [f.samples, stationary], lambda a, s: a.f - s.f - sq(a.g) / (2 * L)
    if f.kind.endswith("Expensive") or alpha is not None:
        yield "strengthened", 2, cheap if alpha is not None else expensive


def _block_smooth(f, p):
    blocks = {a.names[0]: a.v[1:] for a in f.partition.samples.values()}

    def spread(a, b, m):
        return sq(blocks[a.names[1]][m] - blocks[b.names[1]][m]) / (2 * f.L[m])

    def mixture(a, b, c, m, n):
        B, C = gap(a, b) - spread(a, b, m), gap(a, c) - spread(a, c, m)
        side = (B + C + spread(b, c, m) - spread(b, c, n)) / 2 - p
        return [[B, side, 0], [side, C, 0], [0, 0, p]]

    for m in range(len(f.L)):
        yield f"block {m + 1}", 2, lambda a, b, m=m: gap(a, b) - spread(a, b, m)
    for m, n in permutations(range(len(f.L)), 2) if f.kind.endswith("Expensive") else ():
        yield f"blocks {m + 1} and {n + 1}", 3, lambda a, b, c, m=m, n=n: mixture(a, b, c, m, n)


def _operator(f, auxiliary):
    kind, values = f.kind, f.samples.values()
    L, mu = 1 if kind == "NonexpansiveOperator" else getattr(f, "L", None), getattr(f, "mu", 0)
    beta = -f.rho if hasattr(f, "rho") else getattr(f, "beta", None)

    def monotonicity(a, b):
        return (a.g - b.g) @ (a.x - b.x) - mu * sq(a.x - b.x)

    def cocoercivity(a, b):
        return (a.g - b.g) @ (a.x - b.x) - beta * sq(a.g - b.g)

    def lipschitz(a, b):
        return L * L * sq(a.x - b.x) - sq(a.g - b.g)

    if kind == "SymmetricLinearOperator":
        yield from _symmetric(f.samples, mu, L)
        return
    if kind == "Transpose":
        yield "adjoint", [f.of.samples, f.samples], lambda a, b: a.g @ b.x - a.x @ b.g, "= 0"
        L = f.of.L
    if kind == "SkewSymmetricLinearOperator":
        yield "orthogonality", 1, lambda a: a.g @ a.x, "= 0"
        yield "antisymmetry", 2, lambda a, b: a.g @ b.x + b.g @ a.x, "= 0"
    if "Linear" in kind or kind == "Transpose":
        if L is not None and values:
            yield "norm", 0, lambda: [[L * L * (a.x @ b.x) - a.g @ b.g for b in values] for a in values]
        return
    if "Monotone" in kind:
        yield "monotonicity", 2, monotonicity
    if beta is not None:
        yield "comonotonicity" if hasattr(f, "rho") else "cocoercivity", 2, cocoercivity
    if L is not None:
        yield "lipschitz", 2, lipschitz
    if getattr(f, "v", None) is not None:
        yield "displacement", 1, lambda a: f.v @ (a.x - a.g - f.v)
    if kind.endswith("Expensive") and L is not None and L > 0:
        yield from _extensions(lipschitz, lambda a, b: 2 * L * monotonicity(a, b), 2 * mu / L, auxiliary)
    if kind.endswith("Expensive") and beta is not None and beta > 0:
        yield from _extensions(monotonicity, cocoercivity, 4 * mu * beta - 2, auxiliary)


def _extensions(one, other, coupling, auxiliary):
    p1, p2, p3, p4, p5, p6, p7 = map(auxiliary, range(7))

    def matrix(P, Q, a, b, c):
        m = P(b, c) + P(a, c) - P(a, b) - coupling * Q(a, b) - 2 * (p1 + p2 + p7)
        return [
            [Q(a, b), p1, p3, 0, 0, 0, 0, 0, 0],
            [p1, Q(b, c), 0, p4, 0, 0, 0, 0, 0],
            [p3, 0, Q(a, c), p2, 0, 0, 0, 0, 0],
            [0, p4, p2, Q(a, b), 0, 0, 0, 0, 0],
            [0, 0, 0, 0, P(b, c), p5, 0, 0, 0],
            [0, 0, 0, 0, p5, m, p6, 0, 0],
            [0, 0, 0, 0, 0, p6, P(a, c), 0, 0],
            [0, 0, 0, 0, 0, 0, 0, -2 * (p4 + p5), p7],
            [0, 0, 0, 0, 0, 0, 0, p7, -2 * (p3 + p6)],
        ]

    yield "first extension", 3, lambda *at: matrix(one, other, *at)
    yield "second extension", 3, lambda *at: matrix(other, one, *at)


def is_realised(f, value, same, single_valued):
    samples = f.samples.values()
    if f.kind.endswith(("Cheap", "Expensive")) or f.kind == "UserDefined":
        return False
    if f.kind == "RsiEbFunction":
        raise NotImplementedError("the second checker does not track which values a statement uses")
    if "Linear" in f.kind or "Quadratic" in f.kind:
        return f.L is not None
    if f.kind == "SmoothFunction":
        return f.L is not None or single_valued
    if f.kind == "NonexpansiveOperator":
        return f.v is None or any(same(a.x - a.g, f.v) for a in samples)
    if f.kind == "ConvexQGFunction" and f.L is not None:
        lowest = [s for s in samples if all(value(a.f - s.f) >= 0 for a in samples)]
        return all(value(gap(s, a) - sq(a.g) / (2 * f.L)) >= 0 for s in lowest for a in samples)
    return True
