"""A run from its start to a correction by keyboard alone, and the pages that are saved as files."""

import json
import subprocess
from pathlib import Path

from playwright.sync_api import expect
from rig import BELAY, Server, button, chromium

MARKUP = "</script><img src=x onerror=alert(1)>\u202e退款"
AGENT = """belay 1
agent refund {
  policy "policies"
  input note: string
  fact rate: int { correctable }
  fact stock: int
  fact quote: int
  fact days: int
  fact ticket: string
  goal "Quote {note}" { quoted: known(quote) and known(stock); filed: known(ticket) }
  output { quote: quote }
  action read_rate() -> int { effect read; via eval 10; provides rate = result }
  action read_stock() -> int { effect read; via eval 5; provides stock = result }
  action ask_days() -> int { effect read; via user "几天？"; provides days = result }
  action price(n: int = rate * days) -> int { effect read; via eval args.n; provides quote = result }
  action file(text: string = note, days: int = days) -> string {
    effect irreversible
    via command ["sh", "-c", "cat >> filed; echo T"]
    provides ticket = result
  }
}
"""
RULES = 'package belay.call\nask contains "final" if input.action.effect == "irreversible"\n'
FILES = {"refund.agent": AGENT, "policies/rules.rego": RULES}


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("target => target === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def press(page, target, keys="\n"):
    tab_to(page, target)
    page.keyboard.type(keys)


def calls():
    shown = json.loads(subprocess.check_output([BELAY, "show", "last", "--format", "json"]))
    events = [record["event"] for record in shown["events"]]
    return [event["proposal"]["action"] for event in events if event["type"] == "proposed"]


with chromium() as opened:
    server = Server(".", FILES)
    ana, ops = (opened(server.url, name) for name in ("ana", "ops"))
    press(ana, ana.get_by_text("Start a run"))
    press(ana, ana.get_by_label("note"), MARKUP + "\n")
    press(ana, ana.get_by_label("Your answer"), "three\n")
    expect(ana.get_by_role("alert")).to_contain_text("does not answer")
    ana.get_by_label("Your answer").fill("")
    ana.keyboard.type("3\n")
    expect(ana.get_by_text("An approver must agree")).to_be_visible()
    expect(ana.get_by_role("button", name="Approve")).to_have_count(0)

    server.process.kill()
    expect(ana.get_by_text("The connection is lost")).to_be_visible()
    Server(".", FILES, address=server.address)
    press(ops, ops.get_by_role("link", name="Inbox"))
    expect(ops.locator(".call")).to_contain_text(MARKUP.replace("\u202e", "\\u202e"))
    assert not Path("filed").exists()
    press(ops, ops.get_by_role("button", name="Approve"))
    expect(ana.locator(".standing")).to_have_text("Resultquote30")
    expect(ana.locator(".request")).to_contain_text("Approved by ops")
    assert json.loads(Path("filed").read_text()) == {"text": MARKUP, "days": 3}

    before = calls()
    press(ana, ana.get_by_role("button", name="Evidence"))
    press(ana, ana.get_by_role("button", name="rate, available"))
    press(ana, ana.get_by_label("Right value"), "1,000\n")
    expect(ana.locator(".line", has_text="would redo")).to_have_text("would redoquote")
    assert calls() == before
    press(ana, button(ana, "Apply the change"))
    expect(ana.locator(".standing")).to_have_text("Resultquote3000")
    assert calls() == [*before, "price"]
    ana.get_by_role("button", name="Rounds").click()
    expect(ana.locator(".round .said").last).to_have_text("price")

    tab_to(ana, ana.get_by_role("slider"))
    ana.keyboard.press("Home")
    expect(ana.locator(".conditions .chip")).to_have_text(["not met"] * 2)
    ops.get_by_role("link", name="Policies").click()
    expect(ops.get_by_text("1 taken, 0 refused")).to_be_visible()
    ops.get_by_role("link", name="Overview").click()
    expect(ops.get_by_text("100% of 1 run").first).to_be_visible()
    ops.get_by_role("link", name="Runs").click()
    for words, rows in (("nothing like it", 0), ("退款", 1)):
        ops.get_by_label("Search").fill(words)
        expect(ops.locator("tbody tr")).to_have_count(rows)

    subprocess.check_call([BELAY, "show", "last", "--html", "run.html"])
    saved = opened(Path("run.html").resolve().as_uri())
    expect(saved.get_by_text("the user corrected rate to 1000")).to_be_visible()
    saved.locator(".round summary", has_text="file").click()
    expect(saved.get_by_text("policies/rules.rego:2").first).to_be_visible()
    call = {"id": "1", "function": {"name": MARKUP, "arguments": "{}"}}
    Path("log.jsonl").write_text(json.dumps([{"role": "assistant", "tool_calls": [call]}]))
    subprocess.run(
        [BELAY, "audit", "refund.agent", "log.jsonl", "--html", "audit.html"], check=False
    )
    expect(opened(Path("audit.html").resolve().as_uri()).locator(".audited")).to_contain_text(
        "<img"
    )
