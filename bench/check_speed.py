"""Times `belay check` on large agents, beside `opa check`: python3 bench/check_speed.py

It needs a release build of `belay`, and `opa`, on the PATH.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
RULES_IN_A_FILE = 100


def action(index: int) -> str:
    """Each needs the fact of the one before, so the goal rests on them all."""
    effect = "write" if index % 4 == 3 else "read"
    needs = f"requires f{index - 1}.total >= 0; " if index else ""
    return f"""  fact f{index}: Record
  /// Handles ledger{index} for desk{index}.
  action a{index}(id: string, amount{index}: number(0..), how: "card" | "cash") -> Record {{
    tags #t{index // 10}; effect {effect}; {needs}via http s POST "/{index}"; provides f{index} = result
  }}
"""


def rule(index: int) -> str:
    """Most are for one action, and the rest for a tag, an argument or every action."""
    guard = f'input.action.name == "a{index}"'
    guard = {0: f'"t{index // 10}" in input.action.tags', 2: "true"}.get(index % 10, guard)
    fact = f'input.facts.f{index - 1}.state == "open"' if index else "true"
    test = f"input.args.amount{index} > data.limit\n\t{fact}"
    if index % 20 == 4:
        guard, test = 'input.action.effect != "read"', f'input.args.id == "{index}"'
    return f"""
deny contains {{"rule": "r{index}", "message": "No"}} if {{
\t{guard}
\t{test}
\tnot lib.is_manager
}}
"""


def write(folder: Path, size: int) -> None:
    head = """belay 1
type Record = { total: number, state: "open" | "shut" }
agent big {
  policy "policies"
"""
    goal = f'  goal "All" {{ done: known(f{size - 1}) }}\n}}\n'
    (folder / "big.agent").write_text(head + "".join(map(action, range(size))) + goal)
    policies = folder / "policies"
    policies.mkdir()
    (policies / "data.json").write_text('{"limit": 100}')
    library = 'package lib\n\nis_manager if "manager" in input.principal.roles\n'
    (policies / "lib.rego").write_text(library)
    for start in range(0, size, RULES_IN_A_FILE):
        rules = "".join(map(rule, range(start, start + RULES_IN_A_FILE)))
        (policies / f"r{start}.rego").write_text("package belay.call\n\nimport data.lib\n" + rules)


def measure(folder: Path, *command: str) -> str:
    times, memory = [], 0
    for _ in range(RUNS):
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
        times.append(time.perf_counter() - start)
        memory = max(memory, usage.ru_maxrss // 1024)
        if status != 0:
            sys.exit(f"{command} found a fault in {folder}")
    return f"{statistics.median(times):.2f} s, {memory} MB"


def main() -> None:
    print("| Actions and rules | `belay check` | `opa check --strict` |\n|---|---|---|")
    for size in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(folder, size)
            ours = measure(folder, "belay", "check", "--deny-warnings", "--quiet")
            # OPA's memory grows much faster than the rules, and the larger set can fill a machine.
            theirs = (
                measure(folder, "opa", "check", "--strict", "policies") if size == 1_000 else "–"
            )
            print(f"| {size:,} | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    main()
