"""Belay from Python, beside an OPA sidecar and LangGraph: bench/run python_speed."""

import asyncio
import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import belay
import httpx
from belay import _native
from langgraph_side import rounds as langgraph_rounds
from rig import ROOT, Row, in_turns, print_table, server
from scale import COUNTER, project

RULES = """package belay.call

deny contains "Too much" if {
	input.action.name == "refund"
	input.args.amount > 300
	not "manager" in input.principal.roles
}
"""
WAITER = """belay 1
agent waiter {
  goal "Look five times" { done: called(look) == 5 }
  action look(n: int = called(look)) { effect write; via host }
}
"""
CALLS = 300


def refund(order: str, amount: int) -> None:
    pass


def micros(is_allowed: Callable[[int], bool]) -> Callable[[], float]:
    def timed() -> float:
        started = time.perf_counter()
        if not all(map(is_allowed, range(CALLS))):
            sys.exit("a call within the limit was refused")
        return (time.perf_counter() - started) / CALLS * 1e6

    if is_allowed(301):
        sys.exit("a call over the limit was allowed")
    return timed


def gated_calls(folder: Path) -> Iterator[Row]:
    (folder / "policies").mkdir()
    (folder / "policies" / "call.rego").write_text(RULES)
    serial = count()

    def in_a_session(store: str) -> Callable[[int], bool]:
        guarded = belay.Gate(folder / "policies", store=store).guard(refund)

        def is_made(amount: int) -> bool:
            try:
                guarded(str(next(serial)), amount)
            except belay.Denied:
                return False
            return True

        return is_made

    opa = ["opa", "run", "--server", "--skip-version-check", "--log-level", "error", "policies"]
    with server(folder, *opa, "--addr") as address, httpx.Client() as usual:
        bare, path = http.client.HTTPConnection(address), "/v1/data/belay/call/deny"

        def question(amount: int) -> dict[str, object]:
            call = {"action": {"name": "refund"}, "args": {"order": "A", "amount": amount}}
            return {"input": call | {"principal": {"roles": []}}}

        def by_httpx(amount: int) -> bool:
            return not usual.post(f"http://{address}{path}", json=question(amount)).json()["result"]

        def by_socket(amount: int) -> bool:
            bare.request("POST", path, json.dumps(question(amount)).encode())
            return not json.load(bare.getresponse())["result"]

        gate = belay.Gate(folder / "policies", [refund], store=":memory:")
        decided, in_memory, durable, sidecar, fastest = in_turns(
            micros(lambda amount: gate.decide("refund", {"order": "A", "amount": amount}).allowed),
            micros(in_a_session(":memory:")),
            micros(in_a_session(str(folder / "runs.db"))),
            micros(by_httpx),
            micros(by_socket),
        )
    yield Row("`gate.decide`, against OPA through `httpx`", decided, sidecar, "µs")
    yield Row("The same, against OPA through `http.client`", decided, fastest, "µs")
    yield Row("A guarded call and its result, in memory, against `httpx`", in_memory, sidecar, "µs")
    yield Row("The same on SQLite, against `httpx`", durable, sidecar, "µs")


def rounds(folder: Path) -> Iterator[Row]:
    project(folder, COUNTER.replace('via http t POST "/step"', "via host"), "http://127.0.0.1")
    native = _native.Agent(folder / "a.agent", None, ":memory:", None, False, "step")
    agent = belay.Agent[dict[str, int], object](native)
    agent.action("step")(lambda n: n)

    def own() -> float:
        started = time.perf_counter()
        if agent.run({"rounds": 1000}).report["usage"]["model_calls"] != 1000:
            sys.exit("the run did not take 1,000 rounds")
        return (time.perf_counter() - started) * 1000

    ours, theirs = in_turns(own, lambda: langgraph_rounds("none", 1000, None, folder / "unused.db"))
    yield Row("A round with a Python tool, in memory, against LangGraph", ours, theirs, "µs")


def imports() -> Iterator[Row]:
    def milliseconds(module: str) -> Callable[[], float]:
        timed = (
            f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
        )
        return lambda: float(subprocess.check_output([sys.executable, "-c", timed])) * 1000

    own, theirs = in_turns(milliseconds("belay"), milliseconds("langgraph.graph"))
    yield Row("`import belay`, against `import langgraph.graph`", own, theirs, "ms")


async def longest_stall(folder: Path) -> float:
    """How late a timer of 1 ms can be, in ms, while 200 runs make five calls each on SQLite."""
    (folder / "waiter.agent").write_text(WAITER)
    agent = belay.load(folder / "waiter.agent", store=folder / "many.db", no_model=True)

    @agent.action
    async def look(n: int) -> None:
        await asyncio.sleep(0.05)

    runs, longest = asyncio.gather(*(agent.arun() for _ in range(200))), 0.0
    while not runs.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before - 0.001)
    if any(run.status != "finished" for run in await runs):
        sys.exit("a run did not finish")
    return longest * 1000


def main() -> None:
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        folder = Path(scratch)
        print_table(
            row for part in (gated_calls(folder), rounds(folder), imports()) for row in part
        )
        stall = asyncio.run(longest_stall(folder))
    print(f"\nWith 200 runs at once, the event loop was at most {stall:.0f} ms late.")


if __name__ == "__main__":
    main()
