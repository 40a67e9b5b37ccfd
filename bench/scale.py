"""Storage by rounds and memory by runs, beside LangGraph: python3 bench/scale.py

It needs Linux, a release build of `belay` on the PATH, `langgraph` and
`langgraph-checkpoint-sqlite`.
"""

import http.client
import json
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PEER = [sys.executable, str(Path(__file__).with_name("langgraph_side.py"))]
WAITING, ACTIVE = 10_000, 1_000
COUNTER = """belay 1
agent counter {
  policy "p"
  input rounds: int
  fact count: int
  goal "Count to {rounds}" { done: count >= rounds }
  action step(n: int = called(step) + 1) -> int {
    effect write; via http t POST "/step"; provides count = result
  }
  limits { rounds 2000; tokens 100_000_000 }
}
"""
HANGER = """belay 1
agent hanger {
  policy "p"
  input n: int
  fact got: json
  goal "Wait" { done: known(got) }
  action hang(n: int = n) { effect read; via http t POST "/hang"; timeout 20m; provides got = result }
}
"""
RULE = 'package belay.call\n\ndeny contains "negative" if input.args.n < 0\n'
PICK = {"tool_calls": [{"id": "c", "function": {"name": "step", "arguments": "{}"}}]}
hanging: list[threading.Event] = []


class Tools(BaseHTTPRequestHandler):
    """The model and the tool of both sides."""

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path == "/hang":
            hanging.append(released := threading.Event())
            released.wait()
            return
        choice = {"choices": [{"message": PICK, "finish_reason": "tool_calls"}]}
        reply = json.dumps(body["n"] if self.path == "/step" else choice).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(reply), reply))


def project(folder: Path, agent: str, url: str) -> None:
    (folder / "p").mkdir()
    (folder / "p/p.rego").write_text(RULE)
    (folder / "a.agent").write_text(agent)
    config = f'[servers.t]\nurl = "{url}"\n[models.default]\nname = "m"\nbase_url = "{url}"\n'
    (folder / "belay.toml").write_text(config)


def storage(count: int, url: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project(folder, COUNTER, url)
        own = ["belay", "run", "a.agent", "-q", "--input", f"rounds={count}", "--store", "own"]
        peers = [[*PEER, kind, str(count), url, kind] for kind in ("whole", "delta")]
        for command in [own, *peers]:
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        return [f"{(folder / db).stat().st_size / 1e6:.2f} MB" for db in ("own", "whole", "delta")]


def peak_once_all_hang(process: subprocess.Popen[str]) -> str:
    while len(hanging) < ACTIVE:
        assert process.poll() is None
        time.sleep(0.1)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
    process.kill()
    process.wait()
    while hanging:
        hanging.pop().set()
    return f"{int(peak) * 1024 / 1e6:.0f} MB"


def memory(url: str, port: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        project(Path(scratch), HANGER, url)
        serve = ["belay", "serve", "--listen", "127.0.0.1:0"]
        own = subprocess.Popen(serve, cwd=scratch, stderr=subprocess.PIPE, text=True)
        address = next(line for line in own.stderr or [] if "listening" in line).split("//")[1]
        connection = http.client.HTTPConnection(address.strip())
        for inputs, status in [({}, "waiting")] * WAITING + [({"n": 1}, "running")] * ACTIVE:
            connection.request("POST", "/v1/runs", json.dumps({"inputs": inputs}).encode())
            assert json.load(connection.getresponse())["status"] == status
        ours = peak_once_all_hang(own)
        peer = [*PEER, "many", str(WAITING), str(ACTIVE), str(port), "peer"]
        return [ours, peak_once_all_hang(subprocess.Popen(peer, cwd=scratch, text=True))]


def main() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    ThreadingHTTPServer.request_queue_size = ACTIVE
    server = ThreadingHTTPServer(("127.0.0.1", 0), Tools)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    print("| | Belay | LangGraph | LangGraph with `DeltaChannel` |\n|---|---|---|---|")
    for count in (100, 300, 1000):
        print(f"| Store after {count:,} rounds | {' | '.join(storage(count, url))} |", flush=True)
    peaks = " | ".join(memory(url, server.server_port))
    print(f"| Peak memory, {WAITING:,} waiting and {ACTIVE:,} active runs | {peaks} | |")


if __name__ == "__main__":
    main()
