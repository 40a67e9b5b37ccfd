"""Prompt tokens, against a plain loop that makes the same calls: python3 bench/tokens.py [--quick].

It needs `belay` on the PATH, bench/requirements.txt and the shared data. The plain loop sends every
tool with only its types, no system text and the whole history, and makes at once the calls that
Belay did. The bill counts a tenth for what a request shares from its start with the one before.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from rig import GITHUB_TOOLS, ROOT, SHARED, belay, github_agent, profile, serve
from tokenizers import Tokenizer

Json = dict[str, Any]
TOKENIZER = Tokenizer.from_file(
    hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
)
REPOSITORY = {"owner": "acme", "repo": "shop"}
# What the user asks, and the call that answers it.
GITHUB_TASK: list[tuple[str, str, Json]] = [
    ("Which issues are open in acme/shop?", "list_issues", {}),
    ("Read issue 42 for me.", "issue_read", {"method": "get", "issue_number": 42}),
    ("What is in the file src/cart.py?", "get_file_contents", {"path": "src/cart.py"}),
    ("Make a branch for the fix.", "create_branch", {"branch": "fix-42"}),
    ("Tell them on the issue.", "add_issue_comment", {"issue_number": 42, "body": "On it."}),
]


@cache
def encode(text: str) -> list[int]:
    return list(TOKENIZER.encode(text + "\n").ids)


def tokens_of(messages: list[Json], tools: list[Json]) -> list[int]:
    """In the order that providers cache them: the tools, then each message with four for its role."""
    tokens = [token for each in tools for token in encode(dumps(each["function"]))]
    for message in messages:
        calls = [call["function"] for call in message.get("tool_calls") or []]
        texts = [
            message.get("content") or "",
            *(each["name"] + each["arguments"] for each in calls),
        ]
        tokens += [-len(message["role"])] * 4 + encode("\n".join(texts))
    return tokens


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Bill:
    requests: int = 0
    tokens: int = 0
    cached: int = 0

    @property
    def billed(self) -> int:
        return self.tokens - self.cached + self.cached // 10

    def add(self, run: list[list[int]]) -> None:
        for earlier, request in pairwise([[], *run]):
            pairs = takewhile(lambda pair: pair[0] == pair[1], zip(earlier, request, strict=False))
            self.requests += 1
            self.tokens += len(request)
            self.cached += len(list(pairs))


def calling(calls: list[tuple[str, Json]]) -> Json:
    functions = ({"name": name, "arguments": json.dumps(args)} for name, args in calls)
    made = [{"id": "call", "type": "function", "function": each} for each in functions]
    return {"role": "assistant", "content": "", "tool_calls": made}


def plain(messages: list[Json], tools: list[Json]) -> list[list[int]]:
    """The requests that give this history."""
    turns = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    return [tokens_of(messages[:at], tools) for at in turns]


def tool(name: str, description: str, parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def schema(declared: object) -> Json:
    """Only the types and the choices, which is the least that a plain loop would send."""
    kind, inner = next(iter(declared.items())) if isinstance(declared, dict) else (declared, None)
    if kind == "optional":
        return schema(inner)
    names = {"int": "integer", "bool": "boolean", "json": "object"}
    if kind == "list":
        return {"type": "array", "items": schema(inner)}
    if kind == "record" and isinstance(inner, list):
        properties = {field["name"]: schema(field["type"]) for field in inner}
        return {"type": "object", "properties": properties}
    if kind == "enum":
        return {"type": "string", "enum": inner}
    return {"type": names.get(str(kind), kind)}


def tools_of(agent: Json) -> Iterator[Json]:
    for action in agent["actions"]:
        fields = (each["field"] for each in action.get("params", []))
        properties = {field["name"]: schema(field["type"]) for field in fields}
        parameters = {"type": "object", "properties": properties}
        yield tool(action["name"], action.get("description", ""), parameters)


class Script:
    """A model that gives these replies in turn, and tools that give what followed each."""

    def __init__(self) -> None:
        self.history: list[Json] = []
        self.result = ""
        self.requests: list[list[int]] = []
        self.url = serve(self.answer)

    def answer(self, path: str, body: Json) -> object:
        if not path.endswith("/chat/completions"):
            return self.result
        self.requests.append(tokens_of(body["messages"], body.get("tools", [])))
        shown = [each["function"]["name"] for each in body.get("tools", [])]
        wanted = [call["function"]["name"] for call in self.history[0].get("tool_calls") or []]
        if "_more_tools" in shown and not set(wanted) <= set(shown):
            reply = calling([("_more_tools", {"need": wanted[0].replace("_", " ")})])
        else:
            reply = self.history.pop(0)
        while self.history and self.history[0]["role"] == "tool":
            self.result = self.history.pop(0)["content"]
        return {"choices": [{"message": reply}]}

    def configure(self, folder: Path, server: str) -> None:
        config = f'[servers.{server}]\nurl = "{self.url}"\n' + profile("default", self.url)
        (folder / "belay.toml").write_text(config, encoding="utf-8")

    def talk(self, folder: Path, history: list[Json]) -> bool:
        """Plays a conversation. False if Belay did not follow it to its end."""
        self.history, command = list(history), ["run", "."]
        while self.history and self.history[0]["role"] == "user":
            belay(folder, *command, "--message", self.history.pop(0)["content"])
            command = ["resume", "last"]
        return not self.history


def row(name: str, runs: list[tuple[list[list[int]], list[list[int]]]]) -> None:
    """Each run is Belay's requests, and the plain loop's."""
    own, other = Bill(), Bill()
    for by_belay, by_loop in runs:
        own.add(by_belay)
        other.add(by_loop)
    sides = [f"{bill.requests:,} | {bill.tokens:,} | {bill.billed:,}" for bill in (own, other)]
    shares = f"{own.tokens / other.tokens:.0%} | {own.billed / other.billed:.0%}"
    print(f"| {name} | {' | '.join(sides)} | {shares} |", flush=True)


def example(root: Path, name: str, task: str, picks: list[str], commands: list[str]) -> None:
    folder, script = shutil.copytree(ROOT / "examples" / name, root / name), Script()
    script.configure(folder, "unused")
    script.history = [calling([("choose", {"cache": pick})]) for pick in picks]
    for command in commands:
        belay(folder, *command.split())
    shown = json.loads(belay(folder, "show", "last", "--format", "json"))
    assert shown["status"] == "finished" and not script.history, shown["reason"]
    agent = json.loads(belay(folder, "runs", "export"))["program"]["agents"][0]
    rounds: list[list[tuple[str, Json, Any]]] = []
    names, args = {}, {}
    for event in (record["event"] for record in shown["events"]):
        match event["type"]:
            case "round":
                rounds.append([])
            case "proposed":
                names[event["call"]] = event["proposal"]["action"]
            case "sent":
                args[event["call"]] = event["args"]
            case "succeeded":
                call = event["call"]
                rounds[-1].append((names[call], args[call], event["observed"].get("result")))
    messages: list[Json] = [{"role": "user", "content": task}]
    for calls in rounds:
        messages.append(calling([call[:2] for call in calls]))
        messages += [{"role": "tool", "content": json.dumps(call[2])} for call in calls]
    messages.append({"role": "assistant", "content": "It is done."})
    row(name, [(script.requests, plain(messages, list(tools_of(agent))))])


def github(folder: Path) -> None:
    script, history = Script(), list[Json]()
    github_agent(folder, 10)
    script.configure(folder, "github")
    for request, action, args in GITHUB_TASK:
        result = json.dumps({"action": action, "body": "Some text of a usual length. " * 40})
        history += [{"role": "user", "content": request}, calling([(action, REPOSITORY | args)])]
        history += [{"role": "tool", "content": result}, {"role": "assistant", "content": "Done."}]
    assert script.talk(folder, history)
    report = json.loads(belay(folder, "replay", "last", "--format", "json"))
    assert report["usage"]["action_calls"] == len(GITHUB_TASK), report
    listed = json.loads(GITHUB_TOOLS.read_text(encoding="utf-8"))["tools"]
    tools = [tool(each["name"], each["description"], each["inputSchema"]) for each in listed]
    row("117 tools", [(script.requests, plain(history, tools))])


def airline(root: Path) -> None:
    folder, script = shutil.copytree(ROOT / "examples" / "airline", root / "airline"), Script()
    script.configure(folder, "airline")
    # The recorded models broke its rules at times, and the same calls are to be made.
    source = (folder / "airline.agent").read_text(encoding="utf-8")
    source = source.replace('policy "policies"', "").partition("\ntest ")[0]
    (folder / "airline.agent").write_text(source, encoding="utf-8")
    belay(folder, "build", ".", "-o", "built.json")
    agent = json.loads((folder / "built.json").read_text(encoding="utf-8"))["agents"][0]
    log = (SHARED / "tau" / "airline" / "conversations-a.jsonl").read_text(encoding="utf-8")
    runs = []
    for line in log.splitlines():
        history, script.requests = json.loads(line)["messages"], []
        while history[-1]["role"] != "assistant" or history[-1].get("tool_calls"):
            history.pop()
        if script.talk(folder, history):
            runs.append((script.requests, plain(history, list(tools_of(agent)))))
    row(f"{len(runs)} airline conversations", runs)


def main() -> None:
    print("| Task | Belay's requests | Tokens | Billed | Plain loop's | Tokens | Billed | Shares |")
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        example(root, "heats", "2025-03-18 的计划炉次有多少", [], ["run . --input day=2025-03-18"])
        task = (
            "You advise a small team on caching. Ask rather than guess. Choose a cache for orders "
            "that has a p99 under 10ms, holds the peak and costs at most 900 a month. Recommend "
            "only what the team can operate, and three nodes or fewer if you can."
        )
        commands = [
            "run . --input service=orders --input budget=900",
            "resume last --answer 150000",
        ]
        example(root, "cache-advisor", task, ["redis_single", "redis_sentinel"], commands)
        (root / "github").mkdir()
        github(root / "github")
        if "--quick" not in sys.argv:
            airline(root)


if __name__ == "__main__":
    main()
