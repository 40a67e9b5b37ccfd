"""A server, its agents and a scripted model, for the scripts beside this one.

Each runs in an empty folder, as `SCRIPT.py BELAY`. With CONSOLE_FROM_DISK=1 a page loads the
console's files as they are now, so that trying an edit needs no build.
"""

import atexit
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

BELAY = sys.argv[1]
REPOSITORY = Path(__file__).resolve().parents[3]
CONSOLE = REPOSITORY / "runtime/server/console"
PEOPLE = {"ana": [], "bo": [], "cy": ["approver"], "ops": ["admin", "approver"]}
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=15_000)

SHOP = """belay 1
agent refund {
  policy "policies"
  input order: string
  input amount: number(0..)
  fact receipt: string
  goal "Refund {order}" { paid: known(receipt) }
  output { receipt: receipt }
  action pay(order: string = order, amount: number = amount) -> string {
    effect irreversible
    via eval args.order
    provides receipt = result
  }
}

agent wire {
  fact transfer: string
  goal "Wire the money" { sent: known(transfer) }
  output { transfer: transfer }
  /// Wires money to the supplier.
  action send(amount: int = 900) -> { id: string, fee: int(0..) } {
    effect irreversible
    timeout 200ms
    via command ["sleep", "30"]
    provides transfer = result.id
  }
}

agent chat {
  policy "policies"
  fact paid: int
  ledger refunded: sum args.amount on pay per principal.id over 24h
  hard daily on pay: refunded + args.amount <= 200
  action look_up() -> int { effect read; via eval 80; provides paid = result }
  /// Refunds part of an order.
  action pay(amount: number(0..), note: string) {
    effect irreversible
    requires args.amount <= paid
    via eval args.amount
  }
}
"""
ASK = 'package belay.call\nask contains "A person checks each payment" if input.action.name == "pay"\n'


class Model(BaseHTTPRequestHandler):
    """With nothing in its script it picks a payment if one is offered, and is otherwise down."""

    script = queue.Queue()

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        offered = [tool["function"]["name"] for tool in asked.get("tools", [])]
        if self.script.empty() and (payments := {"pay", "send"} & set(offered)):
            model_picks(payments.pop())
        message = None if self.script.empty() else self.script.get()
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200 if message else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def model_says(text):
    Model.script.put({"content": text if isinstance(text, str) else json.dumps(text)})


def model_picks(action, **args):
    call = {"id": "1", "function": {"name": action, "arguments": json.dumps(args)}}
    Model.script.put({"tool_calls": [call]})


class Server:
    """Each person's token is their name."""

    def __init__(self, folder, files, has_model=False, address="127.0.0.1:0"):
        self.folder = Path(folder)
        settings = "".join(
            f'[[auth.tokens]]\nenv = "T_{name}"\nprincipal = {{ id = "{name}", roles = {roles} }}\n'
            for name, roles in PEOPLE.items()
        )
        if has_model:
            model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
            threading.Thread(target=model.serve_forever, daemon=True).start()
            settings += '[models.default]\nprovider = "openai"\nname = "m"\n'
            settings += f'base_url = "http://127.0.0.1:{model.server_port}/v1"\n'
        for name, text in (files | {"belay.toml": settings}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.process = subprocess.Popen(
            [BELAY, "serve", "--listen", address],
            cwd=folder,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {f"T_{name}": name for name in PEOPLE},
        )
        atexit.register(self.process.kill)
        for line in self.process.stderr:
            if line.startswith("listening"):
                break
            print(line, end="", file=sys.stderr)
        threading.Thread(target=self.process.stderr.read, daemon=True).start()
        self.address = line.split("//")[1].strip()
        self.url = f"http://{self.address}/"

    def api(self, who, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        sent = urllib.request.Request(
            f"{self.url}v1/{path}", data, {"Authorization": f"Bearer {who}"}
        )
        try:
            return json.load(DIRECT.open(sent))
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path}: {error.read()}") from None

    def start(self, agent, message=None, facts=None, **inputs):
        body = {"agent": agent, "inputs": inputs, "facts": facts, "message": message}
        return self.api("ana", "runs?wait=60", body)

    def approve(self, run, who="cy"):
        return self.api(who, f"approvals/{run['waiting']['id']}?wait=60", {"approve": True})

    def report(self, run):
        return self.api("ops", f"runs/{run['run']}?wait=60")


DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def shop(has_model=True):
    return Server("shop", {"shop.agent": SHOP, "policies/rules.rego": ASK}, has_model)


def example(name):
    shutil.copytree(REPOSITORY / "examples" / name, name, ignore=shutil.ignore_patterns(".belay"))
    return Server(name, {})


def advised(server):
    return server.start("cache_advisor", facts={"sale_qps": 150_000}, service="orders", budget=900)


def script_on_disk():
    listed = re.search(
        r"scripts!\(\s*(\".*?)\);", (CONSOLE / "../src/console.rs").read_text(), re.DOTALL
    )
    return "".join(
        (CONSOLE / f"{name}.js").read_text() for name in re.findall(r'"(\w+)"', listed[1])
    )


@contextmanager
def chromium():
    """Gives a function that opens a page. Any error in a page fails the script."""
    faults = []

    def opened(url, who=None, first=None, **options):
        page = browser.new_page(**{"locale": "en"} | options)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda it: it.accept() if it.type == "confirm" else faults.append(it))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on(
            "request",
            lambda sent: sent.url.startswith(url.split("#")[0]) or faults.append(sent.url),
        )
        if os.environ.get("CONSOLE_FROM_DISK"):
            page.route(
                "**/console.js",
                lambda route: route.fulfill(
                    body=script_on_disk(), content_type="text/javascript; charset=utf-8"
                ),
            )
            page.route("**/console.css", lambda route: route.fulfill(path=CONSOLE / "style.css"))
        if first:
            page.add_init_script(first)
        page.goto(url)
        if who:
            sign_in(page, who)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        try:
            yield opened
        finally:
            assert not faults, faults


def sign_in(page, who):
    expect(page.locator("[type=password]")).to_be_focused()
    page.keyboard.type(who + "\n")
    expect(page.locator("nav")).to_be_visible()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
