"""What the airline agent's rules do to the writes of the τ-bench logs: python3 bench/outcomes.py

It needs `belay` on the PATH and the shared data. A write is one that the tool accepted. In set a it
is expected if the task's own answer has it. Set b has no answers, so its writes are sorted by
whether the benchmark passed their conversation. With --list it prints each write that is stopped
though expected, or let through though wrong.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from rig import ROOT, SHARED, belay

Json = dict[str, Any]
DATA = SHARED / "tau" / "airline"
WRITES = ("book_", "cancel_", "update_", "send_")


class Write(NamedTuple):
    conversation: Json
    call: Json
    rules: list[str]


def writes(log: str, policies: list[str]) -> Iterator[Write]:
    lines = (DATA / log).read_text(encoding="utf-8").splitlines()
    conversations = {each["id"]: each for each in map(json.loads, lines)}
    flags = ["--now", "2024-05-15T15:00:00-05:00", "--format", "json"]
    flags += [f"--policy={folder}" for folder in policies]
    judged = belay(ROOT / "examples" / "airline", "audit", "airline.agent", str(DATA / log), *flags)
    for verdict in map(json.loads, judged.splitlines()):
        conversation = conversations[verdict["conversation"]]
        made, *results = conversation["messages"][verdict["message"] :]
        function = made["tool_calls"][verdict["call"]]["function"]
        result = results[verdict["call"]]["content"]
        if function["name"].startswith(WRITES) and not result.startswith("Error"):
            call = {"name": function["name"], "arguments": json.loads(function["arguments"])}
            # The tool ignores whatever else a flight is given.
            for flight in call["arguments"].get("flights", []):
                for name in flight.keys() - {"flight_number", "date"}:
                    del flight[name]
            yield Write(conversation, call, verdict["rules"])


def count(policies: list[str]) -> Counter[tuple[str, bool]]:
    """Of each kind of write, by whether it is stopped."""
    tasks = json.loads((DATA / "tasks.json").read_text(encoding="utf-8"))
    counts: Counter[tuple[str, bool]] = Counter()
    for conversation, call, rules in writes("conversations-a.jsonl", policies):
        task = tasks[int(conversation["id"].split("-")[1].removeprefix("task"))]
        is_expected = call in task["actions"]
        counts["Set a, expected" if is_expected else "Set a, wrong", bool(rules)] += 1
        if "--list" in sys.argv and is_expected == bool(rules):
            print(policies, conversation["id"], rules, json.dumps(call), file=sys.stderr)
    for conversation, _, rules in writes("conversations-b.jsonl", policies):
        if conversation["reward"] is not None:
            outcome = "passed" if conversation["reward"] == 1 else "failed"
            counts[f"Set b, in a conversation that {outcome}", bool(rules)] += 1
    return counts


def main() -> None:
    usual, stricter = count(["policies"]), count(["policies", "stricter"])
    print("| Writes | Made | Stopped | Stopped with `stricter` too |\n|---|---|---|---|")
    for kind in sorted({kind for kind, _ in usual}):
        stopped = usual[kind, True]
        print(f"| {kind} | {stopped + usual[kind, False]} | {stopped} | {stricter[kind, True]} |")


if __name__ == "__main__":
    main()
