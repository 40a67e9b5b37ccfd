"""The tool loop that a team would write without Belay, on an OpenAI-compatible endpoint.

Each reply is held to a schema of the tools, as Belay's are with `choice = "schema"`.
"""

import json
import urllib.request
from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]
MOST_ROUNDS = 6
RULES = """Reply with one JSON object: {"action": NAME, "arguments": {...}}. Take one step at a \
time. Never invent an id or a value. Finish with `answer`, and only when the results show it. If \
it cannot be done, use `give_up`."""


class Tool(NamedTuple):
    name: str
    description: str
    params: dict[str, Json]
    run: Callable[..., object] | None = None


ENDINGS = [
    Tool("answer", "Gives the final answer, in a few words.", {"text": {"type": "string"}}),
    Tool("give_up", "Hands over if no tool can help.", {"reason": {"type": "string"}}),
]


def closed(properties: Json) -> Json:
    required = list(properties)
    return {"properties": properties, "required": required, "additionalProperties": False}


def complete(url: str, messages: list[Json], tools: list[Tool]) -> Json:
    options = [
        closed({"action": {"enum": [tool.name]}, "arguments": closed(tool.params)})
        for tool in tools
    ]
    form = {"type": "json_schema", "json_schema": {"name": "step", "schema": {"anyOf": options}}}
    body = {"messages": messages, "response_format": form, "temperature": 0, "max_tokens": 400}
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return dict(json.load(response))


def run(url: str, instructions: str, task: str, own: list[Tool]) -> tuple[str | None, int]:
    """The answer, if the model gave one, and the tokens that it took."""
    tools = {tool.name: tool for tool in own + ENDINGS}
    listed = [
        f"- {each.name}({', '.join(each.params)}): {each.description}" for each in tools.values()
    ]
    system = "\n".join([instructions, "Tools:", *listed, RULES])
    messages: list[Json] = [
        {"role": "system", "content": system},
        {"role": "user", "content": task},
    ]
    tokens = 0
    for turn in range(MOST_ROUNDS):
        # Left to itself, a small model answers from memory before it has called anything.
        reply = complete(url, messages, list(tools.values()) if turn else own)
        tokens += reply["usage"]["total_tokens"]
        if reply["choices"][0]["finish_reason"] != "stop":
            break
        text = reply["choices"][0]["message"]["content"]
        step = json.loads(text)
        call = tools[step["action"]].run
        if call is None:
            return step["arguments"].get("text"), tokens
        result = json.dumps(call(**step["arguments"]), ensure_ascii=False)
        messages.append({"role": "assistant", "content": text})
        messages.append({"role": "user", "content": f"Result: {result}"})
    return None, tokens
