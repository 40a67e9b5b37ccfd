"""What several benchmarks share: a JSON server on loopback, and the `belay` on the PATH."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
GITHUB_TOOLS = SHARED / "mcp-tools" / "github.json"


class Row(NamedTuple):
    """Belay's figure beside another for the same work."""

    work: str
    own: float
    other: float
    unit: str


def print_table(rows: Iterable[Row]) -> None:
    print("| Work | Belay | The other | Ratio |\n|---|---|---|---|")
    for work, own, other, unit in rows:
        gain = own / other if unit == "a second" else other / own
        ratio = f"{gain:.3g}× better" if gain >= 1 else f"{1 / gain:.3g}× worse"
        figures = (f"{each:,.{0 if each >= 100 else 1}f} {unit}" for each in (own, other))
        print("|", " | ".join([work, *figures, ratio]), "|", flush=True)


def in_turns(*sides: Callable[[], float]) -> list[float]:
    """The median of each side, over five turns in which every side runs once."""
    turns = [[each() for each in sides] for _ in range(5)]
    return [median(results) for results in zip(*turns, strict=True)]


def output(folder: Path, *command: str) -> Any:
    return json.loads(
        subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    )


def side(folder: Path, *args: str) -> dict[str, Any]:
    return dict(output(folder, "belay-bench", *args))


def serve(answer: Callable[[str, Any], Any]) -> str:
    """Serves `answer(path, body)` until the process ends. Text is sent as it is. Gives the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = answer(self.path, body)
            sent = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(sent)))
            self.end_headers()
            self.wfile.write(sent)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


@contextmanager
def server(folder: Path, *command: str) -> Iterator[str]:
    """The last word of the command is followed by a free address or, after `--port`, by its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    quiet, place = subprocess.DEVNULL, str(port) if command[-1] == "--port" else f"{host}:{port}"
    with subprocess.Popen([*command, place], cwd=folder, stdout=quiet, stderr=quiet) as process:
        try:
            while process.poll() is None and socket.socket().connect_ex((host, port)):
                time.sleep(0.05)
            if process.returncode is not None:
                sys.exit(f"{command} exited {process.returncode}")
            yield f"{host}:{port}"
        finally:
            process.kill()


def belay(folder: Path, *args: str) -> str:
    done = subprocess.run(
        ["belay", *args], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode not in ((0,) if args[0] == "build" else (0, 1, 3)):
        sys.exit(f"belay {args} exited {done.returncode}: {done.stderr.decode()}")
    return done.stdout.decode()


def profile(name: str, url: str) -> str:
    return f'[models.{name}]\nname = "{name}"\nbase_url = "{url}/v1"\n'


def github_agent(folder: Path, recall: int) -> None:
    """Writes a conversation over the 117 tools, each of which posts to the server `github`."""
    actions = belay(folder, "import", str(GITHUB_TOOLS))
    actions = re.sub(r'via mcp github "(.*)"', r'via http github POST "/\1"', actions)
    agent = f"agent github {{\n  use #github\n  filter {{ recall {recall} }}\n}}\n"
    (folder / "github.agent").write_text(f"{actions}\n{agent}", encoding="utf-8")
