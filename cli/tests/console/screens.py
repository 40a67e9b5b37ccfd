"""Holds every screen to axe and to its width. SCREENSHOTS names a folder for their pictures."""

import json
import os
import subprocess
from pathlib import Path

from playwright.sync_api import expect
from rig import (
    ASK,
    BELAY,
    CONSOLE,
    Server,
    advised,
    chromium,
    example,
    model_picks,
    model_says,
    shop,
    sign_in,
)

RESEARCH = """belay 1
agent plant {
  input question: string
  research question
  action today() -> json { effect read; via eval { plans: ["P-1", "P-2"] } }
}"""
AXE = (CONSOLE / "node_modules/axe-core/axe.min.js").read_text()
FAULTS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const serious = violations.filter((each) => ["serious", "critical"].includes(each.impact));
  const faults = serious.map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 120)} ${each.nodes[0].failureSummary}`);
  return document.documentElement.scrollWidth > document.documentElement.clientWidth ? [...faults, "it is too wide"] : faults;
}"""

server, advisor = shop(), example("cache-advisor")
plant = Server("plant", {"plant.agent": RESEARCH}, has_model=True)
model_picks("look_up")
model_picks("pay", amount=25, note="late delivery")
talk = server.start("chat", "我的订单晚到了三天，请退 25 元。")
model_says("已为您退款 25 元。\nI have refunded 25. It takes three days to arrive.")
server.approve(talk)
model_picks("pay", amount=40, note="goodwill")
server.api("ana", f"runs/{talk['run']}/messages?wait=60", {"message": "Could I have 40 more?"})
taken = server.start("refund", order="A-1042", amount=199)
server.start("wire")
(server.folder / "policies/rules.rego").write_text(ASK + "# Again.\n")
advice = advised(advisor)

needs = [("今天有哪些计划？", "find"), ("谁负责 <1>？", "find")]
model_says({"needs": [{"question": question, "using": using} for question, using in needs]})
model_picks("today")
model_says({"evidence": [{"need": "1", "path": "r0.plans"}], "verdict": {"can_answer": False}})
question = plant.start("plant", question="今天的计划由谁负责？")

subprocess.check_call([BELAY, "show", "last", "--html", "../run.html"], cwd=advisor.folder)
call = {"id": "1", "function": {"name": "pay", "arguments": '{"amount": 500, "note": "all"}'}}
Path("shop/log.jsonl").write_text(json.dumps([{"role": "assistant", "tool_calls": [call]}]))
audit = ["audit", "shop.agent", "log.jsonl", "--agent", "chat", "--html", "../audit.html"]
subprocess.run([BELAY, *audit], cwd=server.folder, check=False)
faults = []


def check(page, name, ready):
    expect(page.locator(ready).first).to_be_visible()
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    language = page.get_attribute("html", "lang")
    assert language == locale
    # Each language is seen once in each scheme of colours.
    for width, is_dark in ((1180, language != "en"), (375, language == "en")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme="dark" if is_dark else "light")
        faults.extend(f"{name}, {language}, {width}: {fault}" for fault in page.evaluate(FAULTS))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{language}-{width}.png", full_page=True)


with chromium() as opened:
    for locale in ("en", "zh-CN"):
        page = opened(server.url, locale=locale)
        check(page, "sign-in", "[type=password]")
        sign_in(page, "ops")
        page.locator("summary").click()
        check(page, "runs", "tbody tr")
        page.goto(server.url + "#/inbox")
        expect(page.locator(".request")).to_have_count(3)
        server.approve(taken)
        page.locator(".request summary").click()
        check(page, "inbox", ".settled")
        taken = server.start("refund", order="A-1043", amount=5)
        page.goto(f"{server.url}#/runs/{talk['run']}")
        page.locator(".calls summary").first.click()
        check(page, "conversation", ".conversation ~ .requests .request")
        page.goto(server.url + "#/policies")
        expect(page.locator(".heading button")).to_be_visible()
        check(page, "policies", ".ledger progress")
        page.goto(server.url + "#/overview")
        check(page, "overview", ".chart")

        page = opened(f"{advisor.url}#/runs/{advice['run']}", "ana", locale=locale)
        check(page, "run", ".round[open] .line")
        page.locator(".tabs button").last.click()
        page.get_by_role("button", name="budget,").click()
        page.locator(".panel input").fill("300")
        page.keyboard.press("Enter")
        check(page, "correction", ".preview button")

        page = opened(f"{plant.url}#/runs/{question['run']}", "ana", locale=locale)
        expect(page.locator(".conditions li", has_text="今天有哪些计划？").first).to_contain_text(
            "P-2"
        )
        expect(
            page.locator(".conditions li", has_text="谁负责").locator(".chip.wary")
        ).to_be_visible()
        check(page, "question", ".request")
        for name, ready in (("run", ".standing"), ("audit", ".audited")):
            check(
                opened(Path(f"{name}.html").resolve().as_uri(), locale=locale),
                f"saved-{name}",
                ready,
            )

assert not faults, "\n".join(faults)
