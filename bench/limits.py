"""Input beyond each limit: bench/run limits.

Every command runs with 1 GB of address space. It needs no release build. It fails if a limit is
not named, and never because of a time.
"""

import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rig import server

Files = dict[str, str]
CAP = ["prlimit", "--as=1000000000"]
CHECK, RUN = "check a.agent", "run a.agent"
READ = "action get() -> json { effect read; via %s; provides x = result }"


def agent(body: str = READ % "eval 1", done: str = "known(x)", name: str = "a") -> str:
    return f'agent {name} {{\nfact x: json\ngoal "G" {{ done: {done} }}\n{body}\n}}\n'


def source(*parts: str) -> Files:
    return {"a.agent": "belay 1\n" + "".join(parts)}


def policy(text: str) -> Files:
    rules = {"p/p.rego": f"package belay.call\n{text}"}
    return source(agent('policy "p"\n' + READ % "eval 1")) | rules


def result(text: str) -> Files:
    return source(agent(READ % 'file "r.json"')) | {"r.json": text}


def fan_out(count: int) -> Files:
    body = """fact got[key: int]: int
action list() -> [int] { effect read; via file "r.json"; provides ids = result }
action one(n: int = each ids) -> int { effect read; via eval args.n; provides got[args.n] = result }
fact ids: [int]
limits { rounds 20 }"""
    items = json.dumps(list(range(count)))
    return source(agent(body, "count(got) == count(ids)")) | {"r.json": items}


def excesses() -> Iterator[tuple[str, Files, str, str]]:
    """What is too much, the files, the command, and what its message must say."""
    deep, big = "[" * 100_000 + "]" * 100_000, 50 << 20
    yield "A source of 50 MiB", source("// x\n" * (big // 5)), CHECK, "4 MiB"
    yield "100,000 nested lists", source(agent(done=f"x == {deep}")), CHECK, "limit of 128"
    yield (
        "100,000 operators",
        source(agent(done="x == 1" + " + 1" * 100_000)),
        CHECK,
        "limit of 128",
    )
    chain = {f"{n}.agent": f'belay 1\nimport "{n + 1}.agent"\n' for n in range(1000)}
    yield "Imports 1,000 deep", source('import "0.agent"\n', agent()) | chain, CHECK, "limit of 32"
    yield "Rego of 50 MiB", policy("# x\n" * (big // 4)), CHECK, "4 MiB"
    yield "100,000 nested lists in Rego", policy(f"x := {deep}"), CHECK, "limit of 32"
    yield "100,000 operators in Rego", policy("x := 1" + " + 1" * 100_000), CHECK, "limit of 32"
    long = "".join(f"x{n} := 1\n" for n in range(20_000))
    yield "A rule of 20,000 statements", policy(f"x if {{ {long} }}"), CHECK, "limit of 1000"
    data = policy('deny contains "no" if data.x') | {"p/data.json": f'{{"x": {deep}}}'}
    yield "100,000 nested lists in data", data, CHECK, "limit of 128"
    slow = 'r := numbers.range(1, 9999)\ndeny contains "no" if { some a in r; some b in r; a + b == 0 }'
    yield "A rule of 100 million steps", policy(slow), RUN, "work limit"
    yield "A result of 50 MiB", result(json.dumps("x" * big)), RUN, "8 MiB"
    yield "A result that never ends", source(agent(READ % 'command ["yes"]')), RUN, "8 MiB"
    yield "A result 100,000 deep", result(deep), RUN, "recursion limit"
    yield "`each` over 100,000 items", fan_out(100_000), RUN, "fan-out limit"
    callers = (agent(READ % f"agent a{n + 1}", name=f"a{n}") for n in range(1000))
    yield "Sub-agents 1,000 deep", source(*callers, agent(name="a1000")), CHECK, "limit of 8"


class Measured(NamedTuple):
    status: int
    said: str
    seconds: float
    peak_mb: float
    stored_mb: float


def measured(files: Files, *args: str) -> Measured:
    with tempfile.TemporaryDirectory() as name:
        for path, text in files.items():
            (file := Path(name, path)).parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
        command = [*CAP, "time", "--quiet", "--format=%M", "--output=peak", "belay", *args]
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        done = subprocess.run(command, cwd=name, stdin=quiet, capture_output=True, check=False)
        seconds, peak = time.perf_counter() - started, int(Path(name, "peak").read_text())
        stored = sum(file.stat().st_size for file in Path(name).glob(".belay/*.db"))
    said = (done.stdout + done.stderr).decode()
    return Measured(done.returncode, said, seconds, peak * 1024 / 1e6, stored / 1e6)


def large_request() -> str:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "a.agent").write_text(source(agent())["a.agent"], encoding="utf-8")
        with server(Path(name), *CAP, "belay", "serve", "--listen") as address:
            connection, started = http.client.HTTPConnection(address), time.perf_counter()
            connection.request("POST", "/v1/runs", b" " * (1 << 20) + b"{}")
            reply = connection.getresponse()
            assert reply.status == 413 and b"max_body" in reply.read()
            return f"{time.perf_counter() - started:.2f} s"


def refusals() -> None:
    print("| Input | Refused in | Peak memory |\n|---|---|---|")
    wrong = []
    for name, files, command, named in excesses():
        status, said, seconds, peak, _ = measured(files, *command.split())
        print(f"| {name} | {seconds:.2f} s | {peak:.0f} MB |", flush=True)
        if status not in (1, 2) or named not in said or len(said) > 1 << 20:
            wrong.append(f"{name}: exit {status}, {len(said)} characters: {said[-600:]}")
    print(f"| A request over 1 MiB | {large_request()} | |")
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    refusals()
