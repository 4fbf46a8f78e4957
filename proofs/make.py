"""Makes the gallery again: `python proofs/make.py [NAME ...]`. Without a name, every entry is solved."""

import shlex
import sys
from pathlib import Path

from certify import Certificate, cli
from certify.export import files, report

HERE = Path(__file__).parent
ENTRIES = {
    "robust-momentum": "prove robust-momentum mu=0.1 L=1 lam=0.2",
    "gradient-descent": "prove gradient-descent L=1 gamma=1 n=3",
    "gradient-descent-contraction": "prove gradient-descent-contraction mu=0.1 L=1 gamma=1 n=2",
    "silver-steps": "prove silver-steps L=1 n=3 --exact",
    "heavy-ball": "prove heavy-ball mu=1/4 L=1 alpha=1 beta=1/4 n=2",
    "fast-gradient": "prove fast-gradient L=1 n=3 --exact",
    "optimized-gradient": "prove optimized-gradient L=1 n=2 --exact",
    "triple-momentum": "prove triple-momentum mu=1/4 L=1 n=2",
    "item": "prove item mu=1/4 L=1 n=2",
    "proximal-point": "prove proximal-point gamma=1 n=3",
    "proximal-gradient": "prove proximal-gradient mu=0.1 L=1 gamma=1 n=2",
    "fista": "prove fista L=1 n=3 --exact",
    "douglas-rachford": "prove douglas-rachford mu=0.1 L=1 alpha=1 theta=1 n=1",
    "halpern": "prove halpern n=3",
    "subgradient": "prove subgradient M=1 n=3",
    "refuted-claim": "prove gradient-descent L=1 gamma=1.9 n=3 --claim '1/(4*n*gamma + 2)'",
    "range-of-steps": "prove gradient-descent-contraction n=1 --for '0 < mu < L' --for '0 < gamma <= 2/(L + mu)'",
    "lyapunov-search": "lyapunov heavy-ball mu=0.1 L=1 alpha=1 beta=1/4",
}
OPENING = """\
# Gallery

A certificate and its LaTeX for each method of the catalogue, and for a refuted claim, a range of parameters and a
Lyapunov function that was searched for. `certify check proofs/*.json` checks them all, and `python proofs/make.py`
makes them again. [docs/export.md](../docs/export.md) explains the documents.

| certificate | proof | `certify ...` | status | upper bound | claim or closed form |
| --- | --- | --- | --- | --- | --- |
"""


def index() -> str:
    rows = []
    for name, command in ENTRIES.items():
        found = report.fields(Certificate.load(HERE / f"{name}.json").theorem)
        links = f"[{name}]({name}.json) | [LaTeX]({name}.tex)"
        bound = f"`{found['upper']}`" if len(found["upper"]) <= 60 else "in the proof"
        rows.append(f"| {links} | `{command}` | {found['status']} | {bound} | {found['claim'] or ''} |\n")
    return OPENING + "".join(rows)


def main(names: list[str]) -> None:
    if unknown := set(names) - ENTRIES.keys():
        sys.exit(f"there is no entry {min(unknown)}: choose from {', '.join(ENTRIES)}")
    for name in names or ENTRIES:
        path, words = HERE / f"{name}.json", shlex.split(ENTRIES[name])
        if cli.run([*words, "-o", str(path)]) != (cli.FALSE if "--claim" in words else cli.PROVED):
            sys.exit(f"{name} was not proved")
        files.write(path.with_suffix(".tex"), Certificate.load(path).to_latex())
    files.write(HERE / "README.md", index())


if __name__ == "__main__":
    main(sys.argv[1:])
