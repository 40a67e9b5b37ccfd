"""A stand-in for an alerting and deploy service: python3 ops.py [PORT]."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

PAGES, PAGE_SIZE, ROLLBACK_SECONDS = 60, 20, 5
SERVICES = ["checkout", "search", "checkout", "mail", "checkout"]
started: dict[str, float] = {}


def alerts(page: int) -> object:
    numbers = range(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
    found = [{"id": f"A-{n}", "service": SERVICES[n % len(SERVICES)]} for n in numbers]
    return {"alerts": found, "next": str(page + 1) if page + 1 < PAGES else None}


class Ops(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        rollback = url.path.removeprefix("/rollbacks/")
        if url.path == "/alerts":
            self.reply(alerts(int(parse_qs(url.query).get("cursor", ["0"])[0])))
        elif rollback in started:
            is_done = time.monotonic() - started[rollback] > ROLLBACK_SECONDS
            self.reply({"state": "done" if is_done else "running"})
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        service = json.loads(self.rfile.read(int(self.headers["content-length"])))["service"]
        rollback = f"{service}-{len(started) + 1}"
        started[rollback] = time.monotonic()
        self.reply({"id": rollback})

    def reply(self, body: object) -> None:
        sent = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(sent)))
        self.end_headers()
        self.wfile.write(sent)

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9100), Ops)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
