"""The trusted code. It imports only the standard library and python-flint, and only `check` makes a `Theorem`.

It comes in layers (docs/trust.md). The core imports a module of another layer only where a file turns out to need it,
and there it calls `layers.note`.
"""
