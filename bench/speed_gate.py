"""The rows of the speed table that are held against OPA. Run alone, it only compares verdicts."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from rig import ROOT, SHARED, Row, belay, in_turns, output, server, side

PACKAGES = ["amend", "booking", "compensation", "flights"]
ENTRY = "package bench\n\nrules := {each.rule | some each in (%s)}\n"
QUERY = "[rules | some case in data.inputs; rules := data.bench.rules with input as case]"
DATA = ("-d", "policies", "-d", "entry.rego", "-d", "inputs.json")
READ = ("action", "args", "facts", "now_ns")
ACTIONS = 1000


def recorded_calls() -> list[list[Any]]:
    log = (SHARED / "tau" / "airline" / "conversations-a.jsonl").read_text(encoding="utf-8")
    conversations = []
    for messages in (json.loads(line)["messages"] for line in log.splitlines()):
        calls = [call["function"] for each in messages for call in each.get("tool_calls") or []]
        results = [each["content"] or "" for each in messages if each["role"] == "tool"]
        pairs = zip(calls, results, strict=True)
        conversations.append([[c["name"], json.loads(c["arguments"]), r] for c, r in pairs])
    return conversations


def opa_bench(folder: Path, query: str, *flags: str) -> float:
    """The µs of one evaluation of a prepared query."""
    flags += ("--format", "json", "--metrics=false", "--benchmem=false")
    result = output(folder, "opa", "bench", *flags, query)
    return float(result["T"] / result["N"] / 1000)


def with_more_rules(folder: Path) -> None:
    more = shutil.copytree(folder, folder.with_name("more"))
    names = [f"other{n}" for n in range(ACTIONS)]
    actions = "".join(f"action {name}(n: int) {{ effect read; via host }}\n" for name in names)
    source = (more / "airline.agent").read_text(encoding="utf-8")
    source = source.replace("agent airline {", "agent airline {\n" + actions)
    (more / "airline.agent").write_text(source, encoding="utf-8")
    rule = 'deny contains "{0}" if {{ input.action.name == "{0}"; input.args.n > 5 }}\n'
    with (more / "policies" / "amend.rego").open("a", encoding="utf-8") as file:
        file.writelines(map(rule.format, names))
    belay(more, "build", ".", "-o", str(folder / "more.json"))


def agreed_inputs(folder: Path) -> list[Any]:
    """The inputs of the recorded calls, once Belay, with and without shortcuts, and OPA agree."""
    shutil.copytree(ROOT / "examples" / "airline", folder)
    (folder / "calls.json").write_text(json.dumps(recorded_calls()))
    belay(folder, "build", ".", "-o", "built.json")
    cases = side(folder, "cases", "built.json", "calls.json")["cases"]
    # OPA is given only the parts that the rules read.
    inputs = [{part: case["input"][part] for part in READ} for case in cases]
    said = [case["rules"] for case in cases]
    assert said == [case["plain"] for case in cases] and any(said)
    (folder / "inputs.json").write_text(json.dumps({"inputs": inputs}))
    (folder / "entry.rego").write_text(
        ENTRY % " | ".join(f"data.belay.call.{name}.deny" for name in PACKAGES)
    )
    assert output(folder, "opa", "eval", *DATA, "--format", "raw", QUERY) == said
    return inputs


def decisions(root: Path) -> Iterator[Row]:
    inputs = agreed_inputs(folder := root / "airline")
    with_more_rules(folder)
    cases = [side(folder, "cases", ir, "calls.json")["cases"] for ir in ("built.json", "more.json")]
    assert cases[0] == cases[1]
    own, more, theirs = in_turns(
        lambda: median(side(folder, "decide", "built.json", "calls.json")["times"]),
        lambda: median(side(folder, "decide", "more.json", "calls.json")["times"]),
        lambda: opa_bench(folder, QUERY, *DATA) / len(inputs),
    )
    yield Row("A `call` decision, against OPA in process", own, theirs, "µs")
    yield Row("With 1,000 rules for other actions, against without", more, own, "µs")
    yield from served(folder, inputs)


def served(folder: Path, inputs: list[Any]) -> Iterator[Row]:
    """A server reads the real clock, so OPA is given that time too."""
    theirs = ({"input": each | {"now_ns": time.time_ns()}} for each in inputs)
    own = ({"action": e["action"]["name"], "args": e["args"], "facts": e["facts"]} for e in inputs)
    for name, bodies in (("theirs", theirs), ("own", own)):
        lines = (json.dumps(body, separators=(",", ":")) + "\n" for body in bodies)
        (folder / name).write_text("".join(lines))
    opa = ["opa", "run", "--server", "--skip-version-check", "--log-level", "error"]
    with (
        server(folder, *opa, "policies", "entry.rego", "--addr") as opa_address,
        server(folder, "belay", "serve", "--listen") as own_address,
    ):

        def load(is_own: bool, connections: int) -> dict[str, Any]:
            target = [own_address, "/v1/decide", "own"]
            target = target if is_own else [opa_address, "/v1/data/bench/rules", "theirs"]
            return side(folder, "post", *target, str(connections))

        def p99(is_own: bool) -> float:
            times = sorted(load(is_own, 8)["times"])
            return float(times[len(times) * 99 // 100])

        answers = [json.loads(reply)["rules"] for reply in load(True, 1)["replies"]]
        assert answers == [json.loads(reply)["result"] for reply in load(False, 1)["replies"]]
        alone, theirs_alone, rate, their_rate, slowest, their_slowest = in_turns(
            lambda: mean(load(True, 1)["times"]),
            lambda: mean(load(False, 1)["times"]),
            lambda: load(True, 8)["rate"],
            lambda: load(False, 8)["rate"],
            lambda: p99(True),
            lambda: p99(False),
        )
    yield Row("`/v1/decide`, one connection, against OPA's server", alone, theirs_alone, "µs")
    yield Row("The same with 8 connections", rate, their_rate, "a second")
    yield Row("Its 99th percentile", slowest, their_slowest, "µs")


def narrowing(root: Path) -> Iterator[Row]:
    """Belay keeps a verdict until something that its rule read changes. OPA keeps none."""
    changing = '; object.get(input.facts, "last", 0) >= 0'
    yield narrowed(root / "changing", changing, "every rule reads the fact that changes")
    yield narrowed(root / "steady", "", "no rule does, so Belay keeps its verdicts")


def narrowed(folder: Path, condition: str, case: str) -> Row:
    """Each action has a rule on a role and an input. OPA is given three ways to say the same."""
    (folder / "p").mkdir(parents=True)
    actions = "".join(f"action a{n}(x: int) {{ effect read; via host }}\n" for n in range(ACTIONS))
    (folder / "a.agent").write_text(
        'belay 1\nagent wide {\npolicy "p"\ninput level: int = 80\nfact last: int\n'
        'goal "Tick" { done: called(tick) > 999 }\nlimits { rounds 1000 }\n'
        "action tick(n: int = called(tick)) -> int {\n"
        "effect write; via host; provides last = result }\n"
        f"{actions}}}"
    )
    test = 'not "team{}" in input.principal.roles; input.inputs.level < {}' + condition
    tests = {f"a{n}": test.format(n % 10, n % 97) for n in range(ACTIONS)}
    rules = (
        f'deny contains "no" if {{ input.action.name == "{a}"; {t} }}' for a, t in tests.items()
    )
    (folder / "p" / "offer.rego").write_text("package belay.offer\n" + "\n".join(rules))
    belay(folder, "build", ".", "-o", "built.json")
    ways = "\n".join(f'by_rules contains "{a}" if {{ {t} }}' for a, t in tests.items())
    (folder / "ways.rego").write_text(
        f"package ways\n{ways}\n"
        "by_action contains a if { some a, _ in data.needs\n"
        'data.belay.offer.deny["no"] with input.action.name as a }\n'
        "by_table contains a if { some a, need in data.needs\n"
        f"not need[0] in input.principal.roles; input.inputs.level < need[1]{condition} }}\n"
    )
    needs = {f"a{n}": [f"team{n % 10}", n % 97] for n in range(ACTIONS)}
    (folder / "needs.json").write_text(json.dumps({"needs": needs}))
    principal = {"roles": ["team0", "team1", "team2"]}
    given = {"principal": principal, "inputs": {"level": 80}, "facts": {"last": 1}}
    (folder / "input.json").write_text(json.dumps(given))
    data = ("-d", "p", "-d", "ways.rego", "-d", "needs.json", "-i", "input.json")
    withheld = sorted(side(folder, "narrow", "built.json")["withheld"])
    queries = [f"data.ways.{way}" for way in ("by_rules", "by_action", "by_table")]
    for query in queries:
        assert output(folder, "opa", "eval", *data, "--format", "raw", query) == withheld != []
    best = min(queries, key=lambda query: opa_bench(folder, query, *data))
    own, theirs = in_turns(
        lambda: median(side(folder, "narrow", "built.json")["times"]),
        lambda: opa_bench(folder, best, *data),
    )
    return Row(f"A round that narrows 1,000 actions, against OPA: {case}", own, theirs, "µs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"All three agree on {len(agreed_inputs(Path(scratch) / 'airline'))} recorded calls")
