"""Plants single faults in the examples and counts who notices: python3 bench/lint_study.py

It needs `belay` on the PATH and, unless --alone is given, `opa` and `regal`. It fails if
`belay check` catches less than 95%.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faults import STAGES, Fault, faults

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
KINDS = ["field", "fact", "action", "enum value", "wrong type", "wrong stage"]
KINDS += ["removed provider", "removed guard"]
QUIET = {**os.environ, "REGAL_DISABLE_VERSION_CHECK": "true"}

# A tool gives what it has to say about a copy of an example. It catches a fault by saying more.
Tool = Callable[[Path], Counter[str]]


def run(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, env=QUIET, capture_output=True, text=True, check=False
    )


def belay(folder: Path) -> Counter[str]:
    found = json.loads(run(folder, "belay", "check", "--format", "json").stdout)
    return Counter(each["code"] for each in found["diagnostics"])


def opa(folder: Path, *more: str) -> Counter[str]:
    failed = run(folder, "opa", "check", "--strict", *more, "policies").returncode != 0
    return Counter(error=int(failed))


def opa_with_schemas(folder: Path) -> Counter[str]:
    """OPA takes one schema for all files, so several stages get the one for any stage."""
    text = "".join(file.read_text(encoding="utf-8") for file in folder.glob("policies/*.rego"))
    stages = set(re.findall(r"^package belay\.(\w+)", text, re.MULTILINE)).intersection(STAGES)
    return opa(folder, "--schema", f"schemas/{stages.pop() if len(stages) == 1 else 'input'}.json")


def regal(folder: Path) -> Counter[str]:
    """Its rules on style, such as the length of a line, say nothing of a fault."""
    done = run(folder, "regal", "lint", "--format", "json", "policies")
    if done.returncode not in (0, 2, 3):
        return Counter(error=1)
    found = json.loads(done.stdout)["violations"]
    return Counter(each["title"] for each in found if each["category"] in ("bugs", "imports"))


def study(example: Path, seed: int, tools: dict[str, Tool]) -> list[tuple[Fault, set[str]]]:
    with tempfile.TemporaryDirectory() as scratch:
        clean = shutil.copytree(example, Path(scratch) / "clean")
        run(clean, "belay", "schema", "-o", "schemas").check_returncode()
        has_rego = (clean / "policies").exists()
        usual = {name: tool(clean) for name, tool in tools.items() if has_rego or tool is belay}
        if any(+said for name, said in usual.items() if name != "Regal"):
            sys.exit(f"{example.name} is not clean to begin with: {usual}")

        def plant(fault: Fault) -> tuple[Fault, set[str]]:
            copy = shutil.copytree(clean, Path(tempfile.mkdtemp(dir=scratch)) / "copy")
            (copy / fault.file.relative_to(example)).write_text(fault.text, encoding="utf-8")
            asked = [name for name in usual if fault.file.suffix == ".rego" or name == "Belay"]
            return fault, {name for name in asked if tools[name](copy) - usual[name]}

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(plant, faults(example, random.Random(f"{seed} {example.name}"))))


def row(label: str, results: list[tuple[Fault, set[str]]], peers: list[str]) -> str:
    in_rego = [caught for fault, caught in results if fault.file.suffix == ".rego"]
    caught = sum("Belay" in caught for _, caught in results)
    cells = [label, len(results), f"{caught} ({caught / len(results):.1%})", len(in_rego)]
    cells += [sum(name in each for each in in_rego) if in_rego else "–" for name in peers]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--alone", action="store_true", help="leave out OPA and Regal")
    args = parser.parse_args()
    tools: dict[str, Tool] = {"Belay": belay}
    if not args.alone:
        tools |= {"OPA": opa, "OPA with schemas": opa_with_schemas, "Regal": regal}
    examples = sorted({agent.parent for agent in EXAMPLES.glob("*/*.agent")})
    results = [each for example in examples for each in study(example, args.seed, tools)]
    missed = [fault for fault, caught in results if "Belay" not in caught]
    for fault in missed:
        print(f"missed ({fault.kind}) {fault.what}", file=sys.stderr)
    print("| Fault | Planted | Belay | Of those, in Rego | " + " | ".join(tools) + " |")
    print("|---" * (4 + len(tools)) + "|")
    for kind in KINDS:
        print(row(kind, [each for each in results if each[0].kind == kind], list(tools)))
    print(row("all", results, list(tools)))
    if len(missed) > 0.05 * len(results):
        sys.exit("belay check caught less than 95%")


if __name__ == "__main__":
    main()
