"""A small shop for the support agent: python3 shop.py [PORT]. Refunds last until it stops."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

SHOP = json.loads(Path(__file__).with_name("shop.json").read_text(encoding="utf-8"))
REFUNDS: dict[str, dict[str, object]] = {}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        match self.route():
            case ["customers"]:
                email = parse_qs(urlsplit(self.path).query).get("email", [""])[0]
                self.found(SHOP["customers"].get(email.strip().lower()), "customer")
            case ["orders", order]:
                self.found(SHOP["orders"].get(order), "order")
            case ["refunds"]:
                self.reply(200, list(REFUNDS.values()))
            case _:
                self.found(None, "route")

    def do_POST(self) -> None:
        match self.route():
            case ["orders", order, "refunds"] if order in SHOP["orders"]:
                self.refund(order)
            case _:
                self.found(None, "order")

    def refund(self, order: str) -> None:
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", "0")))
            amount = float(json.loads(body)["amount"])
        except (ValueError, KeyError, TypeError):
            self.reply(400, {"error": 'send JSON such as {"amount": 40}'})
            return
        refund = {"id": f"R-{len(REFUNDS) + 1}", "order": order, "amount": amount}
        key = self.headers.get("Idempotency-Key", str(refund["id"]))
        SHOP["orders"][order]["status"] = "refunded"
        self.reply(201, REFUNDS.setdefault(key, refund))

    def route(self) -> list[str]:
        return [unquote(part) for part in urlsplit(self.path).path.split("/")[1:]]

    def found(self, record: object, kind: str) -> None:
        if record is None:
            self.reply(404, {"error": f"no such {kind}"})
        else:
            self.reply(200, record)

    def reply(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 9000
    server = HTTPServer(("127.0.0.1", port), Shop)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
