"""Proves the examples, then removes or weakens each of their guards: python3 bench/proofs.py

It needs `belay` and `z3` on the PATH. A fault is caught if a line that was proved no longer is. It
fails if an example is not proved, if a refutation does not fail as a test, or if `belay test`
breaks a line that `belay prove` has proved.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faults import Fault, Source, in_agent

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
LOOSER = {"<=": "<= 1 +", "<": "<=", "==": "!=", ">": "> 1 +"}
OUTCOMES = ["refuted", "unknown", "does not compile", "still proved"]


def belay(folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["belay", *words], cwd=folder, capture_output=True, text=True, check=False
    )


def claims(folder: Path, *words: str) -> list[dict[str, Any]]:
    done = belay(folder, "prove", "--format", "json", *words)
    return list(json.loads(done.stdout)["results"]) if done.returncode in (0, 1) else []


def planted(example: Path, weakens: bool) -> Iterator[Fault]:
    """The removed guards are those of `lint_study.py`, here with the example's tests left in."""
    for file in sorted(example.glob("*.agent")):
        text, mark, tests = file.read_text(encoding="utf-8").partition("\ntest ")
        source = Source(file, text, random.Random(1))
        faults = [fault for fault in in_agent(source) if fault.kind == "removed guard"]
        guards = re.finditer(r"^ *(?:requires|hard) .*", source.code, re.MULTILINE)
        for guard in guards if weakens else []:
            for found in re.compile(r" (<=|<|==) ").finditer(source.code, *guard.span()):
                faults.append(source.swap("weakened guard", found.span(1), LOOSER[found[1]]))
        for fault in faults:
            yield Fault(fault.kind, file, fault.text + mark + tests, fault.what)
    for file in sorted(example.glob("policies/*.rego")) if weakens else []:
        source = Source(file, file.read_text(encoding="utf-8"), random.Random(1))
        for found in re.finditer(r"input\.args\.\w+\)? (>) ", source.code):
            yield source.swap("weakened guard", found.span(1), LOOSER[found[1]])


def outcome(example: Path, fault: Fault, runs: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(example, Path(scratch) / "copy")
        (copy / fault.file.relative_to(example)).write_text(fault.text, encoding="utf-8")
        found = claims(copy, "-k", "")
        refuted = [claim for claim in found if claim["result"] == "refuted"]
        for claim in refuted[:1]:
            with (copy / claim["file"]).open("a", encoding="utf-8") as file:
                file.write("\n" + claim["counterexample"])
            if belay(copy, "test", "-k", "is refuted").returncode != 1:
                sys.exit(f"the refutation of {fault.what} does not fail as a test")
            return "refuted"
        if not found:
            return "does not compile"
        if any(claim["result"] == "unknown" for claim in found):
            return "unknown"
        for test in {claim["test"] for claim in found}:
            if belay(copy, "test", "-k", test, "--runs", str(runs)).returncode != 0:
                sys.exit(f"{test!r} is proved with {fault.what}, and the search breaks it")
        return "still proved"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="to check what is still proved")
    parser.add_argument("--removed", action="store_true", help="leave out the weakened guards")
    args = parser.parse_args()
    files = sorted(EXAMPLES.glob("*/*.agent"))
    writes = re.compile("effect (write|irreversible)")
    examples = sorted({file.parent for file in files if writes.search(file.read_text("utf-8"))})
    print("| Example | Lines proved | Seconds |\n|---|---|---|")
    for example in examples:
        started = time.monotonic()
        found = claims(example)
        if {claim["result"] for claim in found} != {"proved"}:
            sys.exit(f"{example.name} is not proved: {found}")
        print(f"| {example.name} | {len(found)} | {time.monotonic() - started:.1f} |", flush=True)

    counts: Counter[tuple[str, str]] = Counter()
    for example in examples:
        for fault in planted(example, not args.removed):
            result = outcome(example, fault, args.runs)
            counts[fault.kind, result] += 1
            print(f"{result}: {fault.what}", file=sys.stderr, flush=True)
    print("\n| Fault | " + " | ".join(OUTCOMES) + " |\n" + "|---" * (1 + len(OUTCOMES)) + "|")
    for kind in sorted({kind for kind, _ in counts}):
        print(f"| {kind} | " + " | ".join(str(counts[kind, each]) for each in OUTCOMES) + " |")


if __name__ == "__main__":
    main()
