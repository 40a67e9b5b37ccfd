"""A decision under a cap across runs, with a thousand stored calls and with a million.

All the calls are one principal's and lie within the window, which is the worst case.
"""

import http.client
import json
import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from rig import in_turns, server

AGENT = """belay 1
agent a {
  policy "std:caps", "policies"
  action pay(amount: int) { effect write; via host }
}
"""
CALLS = 200
# Copies of the one real entry, spread over the last day, so that some lapse while it is measured.
COPIES = """
WITH RECURSIVE copy(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copy WHERE n < :count)
INSERT INTO belay_entries
SELECT book, n, at - 86400000 * n / :count, amounts, NULL, 0, expires
FROM copy, (SELECT * FROM belay_entries WHERE seq = 1)
"""


def post(connection: http.client.HTTPConnection, path: str, amount: int) -> str:
    connection.request("POST", path, json.dumps({"action": "pay", "args": {"amount": amount}}))
    return str(json.load(connection.getresponse())["verdict"])


def prepare(stack: ExitStack, count: int) -> http.client.HTTPConnection:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    cap = {"argument": "amount", "most": 2 * count, "per": "principal", "over": "24h"}
    (folder / "policies").mkdir()
    (folder / "policies" / "data.json").write_text(
        json.dumps({"std": {"caps": {"spend": {"pay": cap}}}})
    )
    (folder / "a.agent").write_text(AGENT)
    address = stack.enter_context(server(folder, "belay", "serve", ".", "--listen"))
    connection = http.client.HTTPConnection(address)
    post(connection, "/v1/sessions/s/calls", 1)
    with closing(sqlite3.connect(folder / ".belay" / "runs.db")) as store, store:
        store.execute(COPIES, {"count": count})
        store.execute("UPDATE belay_books SET entries = ?", [count])
    return connection


def decide(connection: http.client.HTTPConnection, count: int, times: int) -> float:
    """In milliseconds. Every other call is over the cap only because of the stored ones."""
    started = time.perf_counter()
    for turn in range(times):
        amount, verdict = (count, "allow") if turn % 2 else (count * 11 // 10, "deny")
        if post(connection, "/v1/decide", amount) != verdict:
            raise SystemExit(f"{amount} beside {count} stored calls did not get {verdict}")
    return (time.perf_counter() - started) * 1000 / times


def main() -> None:
    with ExitStack() as stack:
        stores = {count: prepare(stack, count) for count in (1_000, 1_000_000)}
        firsts = [decide(connection, count, 1) for count, connection in stores.items()]
        later = in_turns(*(partial(decide, each, count, CALLS) for count, each in stores.items()))
    print("| Stored calls | The first decision of a new cap | Each later one |\n|---|---|---|")
    for count, first, each in zip(stores, firsts, later, strict=True):
        print(f"| {count:,} | {first:,.0f} ms | {each:.2f} ms |")


if __name__ == "__main__":
    main()
