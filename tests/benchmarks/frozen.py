"""The status, verdict and width of many problems, beside the table in tests/data/frozen.json, which may only improve.

    python tests/benchmarks/frozen.py [WORD ...]            # compares the cases whose names have one of the words
    python tests/benchmarks/frozen.py --write [WORD ...]    # also keeps the new rows, if none is worse

The width is the relative distance between the proved bounds.
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sympy

import certify

TESTS = Path(__file__).parents[1]
DATA = TESTS / "data"
TABLE = DATA / "frozen.json"
SEED, RANDOM_PROBLEMS = "frozen", 60
ENOUGH = 1e-9  # the default search stops narrowing here, so a smaller width is luck
STATUS_RANKS = {"error": 0, "unknown": 1, "bounded": 2, "tight": 3, "unbounded": 3, "infeasible": 3}
VERDICT_RANKS = {None: 0, "undecided": 0, "holds": 1, "tight": 2, "loose": 2, "false": 2}


def cases(folder):
    """The arguments of `certify.prove` for each case, by name. The random scripts are written to the folder."""
    found = {}
    for kind, file in (("example", "pepit_examples"), ("hard", "hard_cases"), ("range", "range_theorems")):
        for k, entry in enumerate(json.loads((DATA / f"{file}.json").read_text(encoding="utf-8"))):
            target = entry["target"]
            found[f"{kind} {k:02} {target.rpartition(':')[2]}"] = {
                "target": str(DATA / target) if ".py:" in target else target,
                "parameters": entry["args"],
                "where": entry.get("where", ()),
                "claim": entry.get("claim"),
            }
    subprocess.run([sys.executable, TESTS / "random_problems.py", SEED, str(RANDOM_PROBLEMS), folder], check=True)
    return found | {f"random {script.stem}": {"target": str(script)} for script in sorted(Path(folder).glob("*.py"))}


def measure(arguments):
    """A row of the table, and the result that it describes."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            result = certify.prove(**arguments, verbose=-1)
    except certify.InputError:
        return {"status": "error", "verdict": None, "width": None}, None
    return {"status": result.status, "verdict": result.verdict, "width": width(result)}, result


def width(result):
    if result.status == "tight":
        return 0.0
    if result.status != "bounded" or result.where:
        return None
    upper, lower = result.upper, result.lower if result.relaxation_lower is None else result.relaxation_lower
    if lower is None:
        return None
    upper, lower = sympy.N(upper, 60), sympy.N(lower, 60)
    return float(f"{float(abs(upper - lower) / (abs(upper) or 1)):.1e}") if abs(upper - lower) > 1e-50 else 0.0


def is_worse(new, old):
    if STATUS_RANKS[new["status"]] < STATUS_RANKS[old["status"]]:
        return True
    if VERDICT_RANKS[new["verdict"]] < VERDICT_RANKS[old["verdict"]]:
        return True
    if old["width"] is None or STATUS_RANKS[new["status"]] == 3:
        return False
    allowed = max(ENOUGH, 2 * old["width"]) if old["width"] else 0.0
    return new["width"] is None or new["width"] > allowed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--certificates", type=Path, help="a folder in which to save each certificate")
    options = parser.parse_args()
    table, worse = json.loads(TABLE.read_text(encoding="utf-8")) if TABLE.exists() else {}, []
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in cases(folder).items():
            if options.words and not any(word in name for word in options.words):
                continue
            start = time.process_time()
            row, result = measure(arguments)
            old = table.get(name, row)
            remark = f"WORSE than {old}" if is_worse(row, old) else f"better than {old}" if is_worse(old, row) else ""
            print(f"{name:70} {time.process_time() - start:6.1f} s ", *row.values(), remark, flush=True)
            worse += [name] * is_worse(row, old)
            table[name] = row
            if options.certificates and result and result.certificate:
                result.certificate.save(options.certificates / f"{name.replace(' ', '_')}.json")
    if options.write and not worse:
        rows = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(table.items()))
        TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    print(f"{len(worse)} worse")
    return bool(worse)


if __name__ == "__main__":
    sys.exit(main())
