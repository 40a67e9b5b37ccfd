"""What ten times the work costs: bench/run growth [WORD...].

A word picks the rows that have it in their name. Each time is the median of three, and is of the
whole process.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial

from limits import Files, Measured, agent, fan_out, measured, policy, result, source
from rig import ROOT, SHARED

CHECK = ["check", "a.agent"]
RUN = ["run", "a.agent", "-q"]
AUDIT = ["audit", "--now", "2024-05-15T15:00:00-05:00", "-q", "--format", "json"]
LIMITS = "limits { rounds 99_999 }"
STEP = "action a{0}(n: int = {1}) -> int {{ effect read; via {2}; provides f{0} = result }}"
IN_THE_ENGINE, FROM_A_FILE = "eval args.n", 'file "r.json"'
TICK = "action tick(n: int = called(tick)) -> int { effect write; via eval args.n }"
CAPS = {"calls": {"*": 10**6}, "spend": {"tick": {"argument": "n", "most": 10**12}}}


def declared(arguments: list[str], goal: range, via: str) -> Files:
    facts = "".join(f"fact f{n}: int\n" for n in range(len(arguments)))
    actions = "\n".join(STEP.format(n, argument, via) for n, argument in enumerate(arguments))
    criteria = "".join(f"c{n}: f{n} >= 0\n" for n in goal)
    members = f'{facts}goal "G" {{\n{criteria}}}\n{actions}\n{LIMITS}'
    return source(f"agent a {{\n{members}\n}}\n") | {"r.json": "1"}


def wide(count: int, via: str = IN_THE_ENGINE) -> Files:
    """Each action provides one fact, which one criterion reads."""
    return declared(["0"] * count, range(count), via)


def chain(count: int, via: str = IN_THE_ENGINE) -> Files:
    """Each action needs the fact that the one before it provides."""
    return declared(["0", *(f"f{n}" for n in range(count - 1))], range(count - 1, count), via)


def rounds(count: int) -> Files:
    return source(agent(f"{TICK}\n{LIMITS}", f"called(tick) >= {count}"))


def capped_rounds(count: int) -> Files:
    body = f'policy "p", "std:caps"\n{TICK}\n{LIMITS}'
    settings = {"p/data.json": json.dumps({"std": {"caps": CAPS}})}
    return source(agent(body, f"called(tick) >= {count}")) | settings


def rows(count: int) -> Files:
    return result(json.dumps([{"id": n, "name": "x" * 50} for n in range(count)]))


def log(action: str, arguments: list[dict[str, int]]) -> Files:
    messages: list[object] = []
    for each in arguments:
        call = {"id": "c", "function": {"name": action, "arguments": json.dumps(each)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "c", "content": "1"})
    return {"log": json.dumps({"messages": messages})}


def conversation(count: int) -> Files:
    return policy('deny contains "no" if input.facts.x == 2') | log("get", [{}] * count)


def capped_conversation(count: int) -> Files:
    return capped_rounds(count) | log("tick", [{"n": n} for n in range(count)])


WORK: list[tuple[int, str, Callable[[int], Files], list[str]]] = [
    (1000, "actions, facts and criteria, formatted", wide, ["fmt"]),
    (1000, "actions, facts and criteria, checked", wide, CHECK),
    (1000, "actions, facts and criteria, run", wide, RUN),
    (1000, "actions, facts and criteria, run on files", partial(wide, via=FROM_A_FILE), RUN),
    (100, "actions in a chain, checked", chain, CHECK),
    (100, "actions in a chain, run", chain, RUN),
    (100, "actions in a chain, run on files", partial(chain, via=FROM_A_FILE), RUN),
    (1000, "rounds", rounds, RUN),
    (1000, "rounds under `std:caps`", capped_rounds, RUN),
    (1000, "items of an `each`", fan_out, RUN),
    (10_000, "rows in a result", rows, RUN),
    (10_000, "calls in an audited conversation", conversation, [*AUDIT, "a.agent", "log"]),
    (1000, "audited calls under `std:caps`", capped_conversation, [*AUDIT, "a.agent", "log"]),
]


def cost(files: Files, args: list[str]) -> Measured:
    turns = [measured(files, *args) for _ in range(3)]
    assert all(each.status == 0 for each in turns), turns[0].said[-600:]
    return sorted(turns, key=lambda each: each.seconds)[1]


def tenfold(words: list[str]) -> None:
    print("| Work | Once | Ten times that | Time | Store |\n|---|---|---|---|---|")
    for size, name, files, args in WORK:
        if all(word in name for word in words):
            once, more = cost(files(size), args), cost(files(10 * size), args)
            cells = [f"{each.seconds:.2f} s, {each.peak_mb:.0f} MB" for each in (once, more)]
            cells.append(f"{more.seconds / once.seconds:.1f}×")
            cells.append(f"{more.stored_mb / once.stored_mb:.1f}×" if once.stored_mb else "")
            print(f"| {size:,} {name} | {' | '.join(cells)} |", flush=True)


def long_audits() -> None:
    recorded = (SHARED / "tau" / "airline" / "conversations-a.jsonl").read_bytes()
    print("\n| Audited log | Time and peak memory |\n|---|---|")
    for size in (10**7, 10**8, 10**9):
        with tempfile.NamedTemporaryFile(dir=ROOT / "target") as file:
            file.writelines([recorded] * (size // len(recorded) + 1))
            file.flush()
            airline = str(ROOT / "examples" / "airline" / "airline.agent")
            status, said, seconds, peak, _ = measured({}, *AUDIT, airline, file.name)
            assert status == 1 and '"deny"' in said, said[-600:]
            print(f"| {file.tell() / 1e6:,.0f} MB | {seconds:.1f} s, {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    tenfold(sys.argv[1:])
    if not sys.argv[1:]:
        long_audits()
