"""What Belay adds before a chat's first word, beside asking the same model directly."""

import http.client
import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

from rig import ROOT, profile, server

AGENT = """belay 1
agent desk {
  policy "std:secrets"
  /// Refunds.
  action refund(amount: number) { effect irreversible; via command ["true"] }
}
"""
THREADS, TURNS = 10, 20


class Model(BaseHTTPRequestHandler):
    """Writes its first word at once, and its last a little later."""

    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for word, reason in (("First", None), (" last.", "stop")):
            chunk = {"choices": [{"index": 0, "delta": {"content": word}, "finish_reason": reason}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
            time.sleep(0.03)
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: object) -> None:
        pass


def first_word(address: str, path: str, body: object) -> float:
    """In milliseconds."""
    connection, started = http.client.HTTPConnection(address), time.perf_counter()
    connection.request("POST", path, json.dumps(body).encode())
    reply = connection.getresponse()
    line = next(line for line in reply if b'"First' in line)
    waited = time.perf_counter() - started
    if b"last" in line:
        raise SystemExit("the reply was not streamed")
    reply.read()
    return waited * 1000


def main() -> None:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    direct = f"127.0.0.1:{model.server_port}"
    own, theirs = [], []
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        folder = Path(scratch)
        (folder / "a.agent").write_text(AGENT)
        (folder / "belay.toml").write_text(profile("default", f"http://{direct}"))
        with server(folder, "belay", "serve", ".", "--listen") as address:
            for thread, turn in ((a, b) for a in range(THREADS) for b in range(TURNS)):
                message = {"id": str(turn), "role": "user", "content": "Hello"}
                body = {"threadId": str(thread), "runId": "r", "messages": [message]}
                own.append(first_word(address, "/v1/agents/desk/ag-ui", body))
                theirs.append(first_word(direct, "/", body))
    print("| Until the first word | Median | 99th percentile |\n|---|---|---|")
    for title, times in (("Through Belay, on SQLite", own), ("From the model directly", theirs)):
        print(f"| {title} | {median(times):.1f} ms | {quantiles(times, n=100)[98]:.1f} ms |")


if __name__ == "__main__":
    main()
