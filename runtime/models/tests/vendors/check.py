"""Checks Belay, and the replies that its tests use, against the vendors' own libraries.

    check.py BELAY

Each library must read the replies in ../replies, whole and streamed. Then agents run against a
server that gives those replies, and every request that they cause must be valid.
"""

import json
import logging
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from definitions import AWS_KEYS, CHECKS, Invalid
from libraries import Json, Reader, Reply, Request, serve

REPLIES = Path(__file__).parent.parent / "replies"
ANSWER = ("它是", "一种饮料。")
ARGUMENTS = {"word": "茶", "id": 123456789012345678901}
PROFILES = [
    ("chat", 'provider = "openai"\nname = "m"'),
    ("chat", 'provider = "mistral"\nname = "m"'),
    ("responses", 'provider = "openai"\nprotocol = "responses"\nname = "gpt-6-astra"'),
    ("responses", 'provider = "azure"\nname = "deployment"'),
    ("anthropic", 'provider = "anthropic"\nname = "claude-haiku-4-5"'),
    ("anthropic", 'provider = "anthropic"\nname = "claude-sonnet-5-6"'),
    ("gemini", 'provider = "gemini"\nname = "gemini-3.6-flash"'),
    ("converse", 'provider = "bedrock"\nname = "us.anthropic.claude-haiku-4-5-20251001-v1:0"'),
]
TYPES = 'type Size = "small" | "large"\n'
ACTIONS = """
  action look_up(word: string, id: number) -> string {
    effect read; via eval args.word; provides meaning = result
  }
  action 记录(备注: string?, size: Size?, count: int(1..9), tags: [string]) {
    effect read; via model; provides meaning = "noted"
  }
"""
CONVERSATION = f"belay 1\n{TYPES}agent a {{\n  fact meaning: string\n{ACTIONS}}}\n"
TASK = f"""belay 1
{TYPES}agent a {{
  fact meaning: string
  goal "Explain tea" {{ clear: judge("Is it clear?", meaning) >= 0.5 }}
{ACTIONS}}}
"""
FILES = {"photo.png": b"\x89PNG\r\n\x1a\n", "发票 (1).pdf": b"%PDF-1.7\n"}


def frame(event: str) -> bytes:
    """An event as one of AWS's binary frames."""
    ((kind, payload),) = json.loads(event).items()
    fields = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b""
    for name, value in fields.items():
        headers += struct.pack("!B", len(name)) + name.encode()
        headers += struct.pack("!BH", 7, len(value)) + value.encode()
    body = json.dumps(payload).encode()
    prelude = struct.pack("!II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack("!I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack("!I", zlib.crc32(message))


def sample(protocol: str, kind: str, streamed: bool, words: str | None = None) -> Reply:
    text = (REPLIES / f"{protocol}-{kind}.jsonl").read_text("utf-8")
    if words is not None:
        text = text.replace(ANSWER[0], json.dumps(words)[1:-1]).replace(ANSWER[1], "")
    whole, *events = text.splitlines()
    if not streamed:
        return Reply(200, "application/json", whole.encode())
    if protocol == "converse":
        return Reply(200, "application/vnd.amazon.eventstream", b"".join(map(frame, events)))
    stream = ""
    for event in events:
        if protocol in ("anthropic", "responses"):
            stream += f"event: {json.loads(event)['type']}\n"
        stream += f"data: {event}\n\n"
    return Reply(200, "text/event-stream", stream.encode())


def check_replies() -> int:
    reader = Reader(strict=True)
    kinds = {"call": ("Looking.", [["look_up", ARGUMENTS]]), "answer": ("".join(ANSWER), [])}
    count = 0
    for protocol in CHECKS:
        for kind, (text, calls) in kinds.items():
            expected = {"whole": True, "text": text, "calls": calls, "input": 100, "output": 30}
            for streamed in (False, True):
                read = reader.read(protocol, sample(protocol, kind, streamed))
                assert read == expected, (protocol, kind, streamed, read)
                count += 1
    return count


class Model:
    """Keeps each request, and gives the replies of a script: `None` is a call, and text is said."""

    def __init__(self, protocol: str, streamed: bool) -> None:
        self.protocol = protocol
        self.streamed = streamed
        self.script: list[str | None] = []
        self.requests: list[Request] = []
        self.url = serve(self.answer)

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        if not self.script:
            return Reply(400, "text/plain", b"the script has ended")
        words = self.script.pop(0)
        return sample(self.protocol, "call" if words is None else "answer", self.streamed, words)


def run_agents(belay: str, model: Model, profile: str, folder: Path) -> None:
    environment = os.environ | {
        "AWS_ACCESS_KEY_ID": AWS_KEYS.access_key,
        "AWS_SECRET_ACCESS_KEY": AWS_KEYS.secret_key,
        "AWS_SESSION_TOKEN": AWS_KEYS.token,
        "AWS_REGION": "us-east-1",
    }

    def run(more: str, script: list[str | None], code: int, *arguments: str) -> None:
        streams = json.dumps(model.streamed)
        config = (
            f'[models.default]\n{profile}\nbase_url = "{model.url}"\nstream = {streams}\n{more}'
        )
        (folder / "belay.toml").write_text(config, "utf-8")
        model.script = script
        done = subprocess.run(
            [belay, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert (done.returncode, model.script) == (code, []), (config, done.stdout, done.stderr)

    choice = json.dumps({"choice": {"action": "look_up", "arguments": {"word": "茶", "id": 1}}})
    score = json.dumps({"reason": "Plain.", "score": 1})
    # Anthropic has taken it out of its definition. Older models and other servers still take it.
    temperature = "" if model.protocol == "anthropic" else "temperature = 0.5"
    attached = [part for name in FILES for part in ("--attach", name)]
    run(
        temperature,
        [None, "A drink."],
        3,
        "run",
        "talk.agent",
        "--message",
        "Tea?",
        *attached,
    )
    run("", ["You are welcome."], 3, "resume", "last", "--message", "Thanks")
    run('choice = "schema"', [choice, score], 0, "run", "task.agent")


def check_requests(belay: str, folder: Path) -> int:
    (folder / "talk.agent").write_text(CONVERSATION, "utf-8")
    (folder / "task.agent").write_text(TASK, "utf-8")
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    count = 0
    for protocol, profile in PROFILES:
        for streamed in (False, True):
            model = Model(protocol, streamed)
            run_agents(belay, model, profile, folder)
            for request in model.requests:
                CHECKS[protocol](json.loads(request.body), request)
            sent = b"".join(request.body for request in model.requests)
            for part in (b"c2lnbmVk", b"iVBORw0KGgo", b"JVBERi0xLjcK"):
                assert part in sent, f"{protocol} was never sent {part!r}"
            count += len(model.requests)
        check_that_the_check_can_fail(protocol, model.requests[1])
    return count


def check_that_the_check_can_fail(protocol: str, request: Request) -> None:
    body: Json = json.loads(request.body)
    turns = body.get("messages") or body.get("input") or body["contents"]
    turns[-1]["invented"] = True
    try:
        CHECKS[protocol](body, request)
    except (Invalid, ValueError):
        return
    raise AssertionError(f"the check of {protocol} passed a field that does not exist")


def main() -> None:
    logging.disable(logging.WARNING)
    print(f"{check_replies()} replies were read by their vendor's library")
    with tempfile.TemporaryDirectory() as folder:
        print(f"{check_requests(os.path.abspath(sys.argv[1]), Path(folder))} requests are valid")


if __name__ == "__main__":
    main()
