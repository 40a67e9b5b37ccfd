"""The `belay` command of the wheel, `via python`, and the tools for authors."""

import json
import re
import shutil
import sys
import urllib.request
from pathlib import Path

import pytest
from conftest import BELAY, ROOT, command, write

TOOLS = '''
import os
from dataclasses import dataclass
from decimal import Decimal
from os.path import join
from typing import Literal

import belay

print("imported")

@dataclass
class Receipt:
    id: str
    paid: Decimal

async def refund(order: str, amount: Decimal, speed: Literal["slow", "fast"] = "slow") -> Receipt:
    """Refunds an order.

    Args:
        order: 订单号
    """
    print('{"id": 0, "reply": null}', end="")
    os.system("echo noise; cat")
    if order == "declined":
        raise belay.NotDone("the card has expired")
    if order == "dies":
        os._exit(1)
    if order == "raises":
        raise ValueError("boom")
    return Receipt(f"{os.getpid()} {os.environ.get('SHOP_KEY')}", amount)

def _helper(): ...
'''
SHOP = """belay 1
agent shop {
  input order: string
  fact receipt: { id: string, paid: number }
  goal "Refund" { done: known(receipt) }
  output receipt
  action refund(order: string = order, amount: number = 0.1234567890123456789) -> { id: string, paid: number } {
    effect irreversible
    via python "tools:refund"
    provides receipt = result
  }
}"""


@pytest.fixture(autouse=True)
def shop(folder):
    write("shop/tools.py", TOOLS)
    write("shop/shop.agent", SHOP)


def run(order, status):
    return command(BELAY, "run", "shop", "--format=json", f"--input=order={order}", status=status)


def test_a_function_gets_every_digit_and_no_secret_and_may_print(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-a-long-and-secret-key")
    write("shop/belay.toml", '[servers.s]\nurl = "http://127.0.0.1:1"\ntoken_env = "SHOP_KEY"')
    write("shop/json.py", "raise SystemExit")
    output = json.loads(run("A", 0), parse_float=str)["output"]
    assert (output["id"].split()[1], output["paid"]) == ("None", "0.1234567890123456789")


def test_only_not_done_proves_that_a_write_did_not_happen():
    assert '"unknown"' not in run("declined", 1)
    assert "ValueError: boom" in run("raises", 3)
    assert "Python has exited" in run("dies", 3)


def test_a_server_keeps_its_worker_and_replaces_one_that_died(serve):
    url, _ = serve("shop")

    def worker(order):
        body = json.dumps({"inputs": {"order": order}}).encode()
        with urllib.request.urlopen(f"{url}/v1/runs?wait=60", body) as reply:
            return (json.load(reply)["output"] or {}).get("id")

    first, second, died, third = map(worker, ["A", "B", "dies", "C"])
    assert first == second and died is None and third not in (first, None)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("amount: Decimal,", "amount: int,", "`amount`: it is `number` in the agent"),
        ("def refund", "def refunds", "has no attribute 'refund'"),
        ('print("imported")', "1 / 0", "tools.py:10: ZeroDivisionError"),
        ("import os\n", "import os(\n", "SyntaxError"),
    ],
)
def test_a_function_that_cannot_serve_stops_the_run_before_it_starts(old, new, words):
    write("shop/tools.py", TOOLS.replace(old, new))
    assert words in run("A", 2)


def test_import_writes_actions_from_signatures_and_docstrings():
    command(BELAY, "import", "shop/tools.py", "-o", "tools.agent")
    command(BELAY, "check", "tools.agent")
    source = " ".join(Path("tools.agent").read_text(encoding="utf-8").split())
    assert source.count("action ") == 1
    for part in (
        "/// Refunds an order. action refund(",
        "/// 订单号 order: string,",
        "amount: number,",
        'speed: ("slow" | "fast")?,',
        "paid: number",
        'effect write via python "shop.tools:refund"',
    ):
        assert part in source


def test_generated_types_catch_a_wrong_input_and_a_wrong_field():
    write("shop/shop.agent", SHOP.replace('python "tools:refund"', "host"))
    write("shop_types.py", command(sys.executable, "-m", "belay.typegen", "shop"))
    program = """import belay
from shop_types import Inputs, Output, RefundResult
agent: belay.Agent[Inputs, Output] = belay.load("shop")
run = agent.run({"order": 1})
assert run.output
run.output["payd"]
run.output["paid"].quantize(1)
"""
    said = command(sys.executable, "-m", "mypy", "--strict", write("main.py", program), status=1)
    assert re.findall(r"^(\S+): error", said, re.MULTILINE) == ["main.py:4", "main.py:6"]
    command(sys.executable, "shop_types.py")


def test_pytest_collects_an_agents_tests(pytester):
    shutil.copytree(ROOT / "examples" / "support", pytester.path / "support")
    file = pytester.path / "support" / "support.agent"
    file.write_text(
        file.read_text()
        .replace("by refund_limit", "by refund_cap")
        .replace("any model", "any model for 20 runs")
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*expect denied refund by refund_cap*"])

    file.write_text("belay 1\nagent a { fact x: itn }")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*there is no type `itn`*"])
