"""The rows of the speed table that are held against LangGraph."""

import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from rig import Row, belay, in_turns, output, serve, side
from scale import COUNTER, PEER, project


def rounds(root: Path) -> Iterator[Row]:
    folder = root / "rounds"
    folder.mkdir()
    project(folder, COUNTER.replace('via http t POST "/step"', "via host"), "http://127.0.0.1")
    belay(folder, "build", ".", "-o", "built.json")

    def own(store: str) -> list[float]:
        return list(side(folder, "rounds", "built.json", store)["times"])

    def theirs(kind: str) -> float:
        return float(output(folder, *PEER, "timed", kind, "1010", fresh())["micros"])

    def late_and_early(store: str) -> tuple[float, float]:
        times = [own(store) for _ in range(15)]
        late, early = (
            median(t for all in times for t in all[at - 8 : at + 8]) for at in (1000, 10)
        )
        return late, early

    in_memory, unsaved, durable, bare, saved = in_turns(
        lambda: mean(own("-")),
        lambda: theirs("none"),
        lambda: mean(own(fresh())),
        lambda: mean(side(folder, "commits", fresh())["times"]),
        lambda: theirs("delta"),
    )
    yield Row("A round in memory, against LangGraph with no checkpointer", in_memory, unsaved, "µs")
    yield Row("A durable round, against LangGraph with `DeltaChannel`", durable, saved, "µs")
    yield Row("The same, against its two bare commits", durable, bare, "µs")
    yield Row("Round 1,000 in memory, against round 10", *late_and_early("-"), "µs")


def fresh() -> str:
    return f"{uuid.uuid4()}.db"


def starts(root: Path) -> Iterator[Row]:
    """A new process with a new store asks a model on loopback, and then calls the tool."""
    folder, marks = root / "starts", list[tuple[float, ...]]()
    running: list[subprocess.Popen[bytes]] = []

    def answer(path: str, body: dict[str, int]) -> object:
        if path != "/step":
            call = {"id": "c", "function": {"name": "step", "arguments": "{}"}}
            return {"choices": [{"message": {"tool_calls": [call]}}]}
        now, status = time.perf_counter(), Path(f"/proc/{running[-1].pid}/status").read_text()
        sizes = (
            int(status.split(name)[1].split()[0]) * 1024 / 1e6 for name in ("VmHWM:", "RssAnon:")
        )
        marks.append((now, *sizes))
        return body["n"]

    def first_call(is_own: bool) -> tuple[float, ...]:
        own = ["belay", "run", "a.agent", "-q", "--input", "rounds=1", "--store", fresh()]
        command, started = (
            own if is_own else [*PEER, "delta", "1", url, fresh()],
            time.perf_counter(),
        )
        running.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
        if running[-1].wait():
            sys.exit(f"{command} failed")
        return (marks[-1][0] - started) * 1000, *marks[-1][1:]

    folder.mkdir()
    project(folder, COUNTER, url := serve(answer))
    own, theirs = zip(*((first_call(True), first_call(False)) for _ in range(9)), strict=True)
    rows = [
        ("Cold start to the first action, against LangGraph", "ms"),
        ("Peak resident memory by then", "MB"),
        ("The same without the pages of program files", "MB"),
    ]
    for at, (work, unit) in enumerate(rows):
        figures = (median(each[at] for each in all) for all in (own, theirs))
        yield Row(work, next(figures), next(figures), unit)
