"""How soon the console answers on a large store: python3 bench/console_speed.py.

It needs `belay` and `chromium` on the PATH, and Python's playwright.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright
from rig import belay

AGENT = """belay 1
agent counter {
  input target: int
  goal "Count to {target}" { counted: called(tick) >= target }
  action tick(n: int = called(tick)) -> int { effect write; via eval args.n }
  limits { rounds 2000 }
}
"""
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def timed(label: str, action: Callable[[], object], result: Locator) -> None:
    started = time.perf_counter()
    action()
    while not result.count():
        pass
    print(f"| {label} | {time.perf_counter() - started:.2f} s |", flush=True)


def tour(page: Page, url: str, run: str) -> None:
    rows, state = page.locator("tbody tr"), page.locator("output")
    timed("Open the list of 10,001 runs", lambda: page.goto(url), rows)
    search = page.get_by_label("Search")
    timed("Search for the oldest", lambda: search.fill(run), page.get_by_role("link", name=run))
    timed("Open the overview", lambda: page.goto(f"{url}#/overview"), page.locator(".chart"))
    done = page.get_by_role("heading", name="finished")
    timed("Open a run of 1,000 rounds", lambda: page.goto(f"{url}#/runs/{run}"), done)
    slider = page.get_by_role("slider")
    timed("Slide to round 900", lambda: slider.fill("900"), state.filter(has_text="900"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "a.agent").write_text(AGENT, encoding="utf-8")
        (folder / "one.jsonl").write_text('{"inputs": {"target": 1}}', encoding="utf-8")
        report = belay(folder, "run", ".", "--input", "target=1000", "--format", "json")
        belay(folder, "eval", ".", "one.jsonl", "-k", "10000", "--keep")
        command = ["belay", "ui", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(line.split()[-1] for line in server.stderr or [] if "listening" in line)
                chromium = shutil.which("chromium")
                page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
                tour(page, f"{url}/", json.loads(report)["run"])
            finally:
                server.kill()


if __name__ == "__main__":
    main()
