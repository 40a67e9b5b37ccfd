"""What a round costs a Temporal worker, late in a run and early: bench/run workers [ROUNDS]."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.request
from pathlib import Path

from rig import Row, print_table, serve, server
from scale import COUNTER, PICK, project

SPAN = 100


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def spent_by_round(folder: Path, rounds: int) -> list[float]:
    """The time that two workers have used when each round's tool is called."""
    workers: list[subprocess.Popen[bytes]] = []
    spent, is_over = list[float](), threading.Event()

    def answer(path: str, body: dict[str, int]) -> object:
        if path != "/step":
            return {"choices": [{"message": PICK, "finish_reason": "tool_calls"}]}
        spent.append(sum(cpu_seconds(worker.pid) for worker in workers))
        if body["n"] == rounds:
            is_over.set()
        return body["n"]

    project(folder, COUNTER.replace("limits {", "limits { time 2h;"), serve(answer))
    start_dev = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port"]
    with (
        server(folder, *start_dev) as temporal,
        server(folder, "belay", "serve", "--temporal", temporal, "--listen") as address,
    ):
        work = ["belay", "worker", "--quiet", "--temporal", temporal]
        workers += [subprocess.Popen(work, cwd=folder) for _ in range(2)]
        try:
            body = json.dumps({"inputs": {"rounds": rounds}}).encode()
            urllib.request.urlopen(f"http://{address}/v1/runs", body).close()
            while not is_over.wait(1):
                assert all(worker.poll() is None for worker in workers)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    return spent


def main(rounds: str = "1000") -> None:
    with tempfile.TemporaryDirectory() as folder:
        spent = spent_by_round(Path(folder), int(rounds))
    late, early = ((spent[at] - spent[at - SPAN]) / SPAN * 1000 for at in (-1, SPAN))
    print_table(
        [Row(f"A round on two workers: the last {SPAN}, against the first", late, early, "ms")]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
