"""The main jobs in Firefox, through geckodriver."""

import json
import subprocess
import time
import urllib.error
import urllib.request

from rig import DIRECT, example, model_says, shop

ENTER = "\ue007"
server, advisor = shop(), example("cache-advisor")
driver = subprocess.Popen(
    ["geckodriver", "--port", "0", "--websocket-port", "0"], stdout=subprocess.PIPE, text=True
)
address = "http://" + driver.stdout.readline().split()[-1]


def send(path, body=None, method="POST"):
    """A page draws again as it hears more, so a command is tried until it works."""
    for _ in range(600):
        sent = urllib.request.Request(
            address + path,
            json.dumps(body or {}).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        try:
            return json.load(DIRECT.open(sent))["value"]
        except urllib.error.HTTPError as error:
            why = error.read().decode()
            if "no such element" not in why:
                break
            time.sleep(0.1)
    raise AssertionError(f"{path} {body}: {why[:400]}")


def find(xpath):
    return "/element/" + next(iter(send("/element", {"using": "xpath", "value": xpath}).values()))


def see(words):
    find(f"//main[contains(., '{words}')]")


def click(name):
    send(find(f"//*[self::button or self::summary or self::a][. = '{name}']") + "/click")


def write(label, text):
    send(find(f"//label[starts-with(., '{label}')]/*[2]") + "/value", {"text": text})


try:
    options = {
        "moz:firefoxOptions": {"args": ["-headless"], "prefs": {"intl.accept_languages": "en"}}
    }
    address += (
        "/session/" + send("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]
    )

    send("/url", {"url": advisor.url})
    write("Token", "ana" + ENTER)
    click("Start a run")
    write("service", "orders")
    write("budget", "900" + ENTER)
    write("Your answer", "15万" + ENTER)
    find("//*[contains(@class, 'standing')][contains(., 'redis_sentinel')]")
    click("Evidence")
    send(find("//*[@role = 'button'][starts-with(., 'budget,')]/*[@class = 'name']") + "/click")
    write("Right value", "300" + ENTER)
    see("The present result is discarded.")
    click("Apply the change")
    see("Handed over")

    refund = server.start("refund", order="A-1", amount=5)
    model_says("您好")
    server.start("chat", "发票")
    send("/url", {"url": server.url + "#/inbox"})
    write("Token", "ops" + ENTER)
    write("Reason", "Checked")
    click("Approve")
    see("Approved by ops")
    assert server.report(refund)["status"] == "finished"
    click("Runs")
    write("Search", "发票")
    send(find("//tbody[count(tr) = 1]//a") + "/click")
    model_says("已寄出")
    write("Message", "寄了吗" + ENTER)
    find("//*[@class = 'message agent'][contains(., '已寄出')]")
    click("Policies")
    see("Ledgers and caps")
    click("Overview")
    see("100% of 2 runs")
    click("中文")
    see("成功率")
finally:
    if "/session/" in address:
        send("", method="DELETE")
    driver.kill()
