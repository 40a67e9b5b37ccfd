"""The writes that `std:origins` would stop in the τ-bench logs, with ids as the named arguments."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from rig import ROOT, SHARED, belay

LOGS = [
    ("Airline, set a", "airline", "conversations-a.jsonl"),
    ("Airline, set b", "airline", "conversations-b.jsonl"),
    ("Retail", "retail", "conversations.jsonl"),
]


def stopped(folder: Path, name: str, log: Path) -> Counter[tuple[bool, bool]]:
    """Counts writes by whether the benchmark passed their conversation, and whether they stop."""
    source = (ROOT / "examples" / name / f"{name}.agent").read_text(encoding="utf-8")
    (folder / "a.agent").write_text(
        re.sub(r"policy .*", 'policy "std:origins", "policies"', source), encoding="utf-8"
    )
    (folder / "policies").mkdir(exist_ok=True)
    settings = folder / "policies" / "data.json"
    settings.write_text('{"std": {"origins": {"arguments": []}}}', encoding="utf-8")
    (agent,) = json.loads(belay(folder, "build", "a.agent"))["agents"]
    # The benchmark does not count a handover among its writes.
    writes = {
        action["name"]: [param["field"]["name"] for param in action["params"]]
        for action in agent["actions"]
        if action["effect"] != "read" and action["name"] != "transfer_to_human_agents"
    }
    ids = sorted({name for names in writes.values() for name in names if re.search("_ids?$", name)})
    settings.write_text(json.dumps({"std": {"origins": {"arguments": ids}}}), encoding="utf-8")
    conversations = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    passed = {
        each["id"]: each["reward"] == 1 for each in conversations if each["reward"] is not None
    }
    calls = map(
        json.loads, belay(folder, "audit", "a.agent", str(log), "--format=json").splitlines()
    )
    return Counter(
        (passed[call["conversation"]], "unknown_origin" in call["rules"])
        for call in calls
        if call["action"] in writes and call["conversation"] in passed
    )


def share(counts: Counter[tuple[bool, bool]], has_passed: bool) -> str:
    total = counts[has_passed, True] + counts[has_passed, False]
    return f"{counts[has_passed, True]} of {total} ({counts[has_passed, True] / total:.1%})"


def main() -> None:
    print("| Log | Stopped, where it passed | Stopped, where it failed |\n|---|---|---|")
    everything: Counter[tuple[bool, bool]] = Counter()
    for title, name, log in LOGS:
        with tempfile.TemporaryDirectory() as folder:
            counts = stopped(Path(folder), name, SHARED / "tau" / name / log)
        everything += counts
        print(f"| {title} | {share(counts, True)} | {share(counts, False)} |")
    print(f"| All | {share(everything, True)} | {share(everything, False)} |")


if __name__ == "__main__":
    main()
