"""Stands in for a warehouse and a carrier: python3 depot.py TOOL, with the arguments on stdin."""

import hashlib
import json
import os
import sys
from pathlib import Path

LEDGER = Path("out/ledger.json")
DAYS = {"north": {"Lisbon": 6, "Oslo": 4}, "south": {"Lisbon": 2, "Oslo": 7}}


def act(tool: str, args: dict[str, str], holds: dict[str, dict[str, str]]) -> object:
    if tool == "hold":
        # Every attempt has the same key, so a retry finds its own hold.
        key = os.environ["BELAY_IDEMPOTENCY_KEY"].encode()
        name = f"H-{hashlib.sha256(key).hexdigest()[:6]}"
        holds.setdefault(name, {**args, "state": "held"})
        return {"id": name}
    hold = holds.get(args["hold"]) or sys.exit(f"there is no hold {args['hold']}")
    if tool == "quote":
        return DAYS[hold["warehouse"]].get(args["city"]) or sys.exit("no carrier goes there")
    state = {"release": "released", "ship": "shipped"}[tool]
    if hold["state"] not in ("held", state):
        sys.exit(f"{args['hold']} is already {hold['state']}")
    hold["state"] = state
    return {"id": args["hold"].replace("H-", "S-")} if tool == "ship" else {"state": state}


if __name__ == "__main__":
    ledger = json.loads(LEDGER.read_text()) if LEDGER.exists() else {}
    result = act(sys.argv[1], json.load(sys.stdin), ledger)
    LEDGER.parent.mkdir(exist_ok=True)
    LEDGER.write_text(json.dumps(ledger, indent=2))
    print(json.dumps(result))
