"""Has each vendor's own library read a reply from a server on loopback, and gives what it found."""

import json
import threading
from collections.abc import Callable
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import anthropic
import boto3
import botocore.config
import openai
from google import genai
from openai.lib.streaming.chat import ChatCompletionStreamState

Json = Any
QUESTION: Json = [{"role": "user", "content": "?"}]


class Reply(NamedTuple):
    status: int
    content_type: str
    body: bytes


class Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes


def serve(answer: Callable[[Request], Reply]) -> str:
    """Serves until the process ends, and gives the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = answer(Request(self.path, headers, body))
            self.send_response(reply.status)
            self.send_header("content-type", reply.content_type)
            self.send_header("content-length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Reader:
    """With `strict`, the libraries that can check a reply against its definition do so."""

    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self.reply = Reply(500, "", b"")
        self.url = serve(lambda _: self.reply)

    def read(self, protocol: str, reply: Reply) -> dict[str, Json]:
        self.reply = reply
        library = client(protocol, self.url, self.strict)
        return READERS[protocol](library, "event" in reply.content_type)


@cache
def client(protocol: str, url: str, strict: bool) -> Json:
    if protocol == "gemini":
        return genai.Client(api_key="k", http_options={"base_url": url})
    if protocol == "converse":
        session = boto3.Session("k", "k", region_name="us-east-1")
        once = botocore.config.Config(retries={"total_max_attempts": 1})
        return session.client("bedrock-runtime", endpoint_url=url, config=once)
    make: Json = anthropic.Anthropic if protocol == "anthropic" else openai.OpenAI
    return make(api_key="k", base_url=url, max_retries=0, _strict_response_validation=strict)


def summary(whole: bool, text: str, calls: list[Json], sent: int, written: int) -> dict[str, Json]:
    return {"whole": whole, "text": text, "calls": calls, "input": sent, "output": written}


def arguments(written: str | None) -> Json:
    try:
        return json.loads(written or "{}")
    except ValueError:
        return written


def read_chat(library: Json, streamed: bool) -> dict[str, Json]:
    reply = library.chat.completions.create(model="m", messages=QUESTION, stream=streamed)
    usage = None if streamed else reply.usage
    if streamed:
        state = ChatCompletionStreamState()
        for chunk in reply:
            usage = chunk.usage or usage
            state.handle_chunk(chunk)
        reply = state.current_completion_snapshot
    choice = reply.choices[0]
    text = choice.message.content or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    functions = [call.function for call in choice.message.tool_calls or []]
    calls = [[function.name, arguments(function.arguments)] for function in functions]
    whole = choice.finish_reason in ("stop", "tool_calls") and not choice.message.refusal
    if usage is None:
        return {"whole": whole, "text": text, "calls": calls}
    return summary(whole, text, calls, usage.prompt_tokens, usage.completion_tokens)


def read_responses(library: Json, streamed: bool) -> dict[str, Json]:
    if streamed:
        with library.responses.stream(model="m", input="?") as stream:
            reply = [event for event in stream if hasattr(event, "response")][-1].response
    else:
        reply = library.responses.create(model="m", input="?")
    functions = [item for item in reply.output if item.type == "function_call"]
    calls = [[function.name, arguments(function.arguments)] for function in functions]
    whole = reply.status == "completed"
    if reply.usage is None:
        return {"whole": whole, "text": reply.output_text, "calls": calls}
    return summary(
        whole, reply.output_text, calls, reply.usage.input_tokens, reply.usage.output_tokens
    )


def read_anthropic(library: Json, streamed: bool) -> dict[str, Json]:
    if streamed:
        with library.beta.messages.stream(model="m", max_tokens=1, messages=QUESTION) as stream:
            reply = stream.get_final_message()
    else:
        reply = library.beta.messages.create(model="m", max_tokens=1, messages=QUESTION)
    text = "".join(block.text for block in reply.content if block.type == "text")
    calls = [[block.name, block.input] for block in reply.content if block.type == "tool_use"]
    usage = reply.usage
    cache = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    whole = reply.stop_reason in ("end_turn", "tool_use", "stop_sequence")
    return summary(whole, text, calls, usage.input_tokens + cache, usage.output_tokens)


def read_gemini(library: Json, streamed: bool) -> dict[str, Json]:
    if streamed:
        chunks = list(library.models.generate_content_stream(model="m", contents="?"))
    else:
        chunks = [library.models.generate_content(model="m", contents="?")]
    text = "".join(chunk.text or "" for chunk in chunks)
    calls = [
        [call.name, call.args or {}] for chunk in chunks for call in chunk.function_calls or []
    ]
    whole = any(each.finish_reason == "STOP" for chunk in chunks for each in chunk.candidates or [])
    usage = chunks[-1].usage_metadata
    if usage is None or usage.prompt_token_count is None:
        return {"whole": whole, "text": text, "calls": calls}
    sent = usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0)
    return summary(whole, text, calls, sent, usage.total_token_count - sent)


def read_converse(library: Json, streamed: bool) -> dict[str, Json]:
    if streamed:
        reply = join_converse(library.converse_stream(modelId="m")["stream"])
    else:
        reply = library.converse(modelId="m")
    blocks = reply["output"]["message"]["content"]
    text = "".join(block.get("text", "") for block in blocks)
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    calls = [[use["name"], use["input"]] for use in uses if use.get("type") != "server_tool_use"]
    whole = reply["stopReason"] in ("end_turn", "tool_use", "stop_sequence")
    written = reply["usage"]["outputTokens"]
    return summary(whole, text, calls, reply["usage"]["totalTokens"] - written, written)


def join_converse(events: Json) -> Json:
    """botocore decodes and checks each event, but leaves joining them to its caller."""
    reply: Json = {}
    texts: list[Json] = []
    uses: dict[int, Json] = {}
    for event in events:
        ((kind, fields),) = event.items()
        if kind == "contentBlockStart" and "toolUse" in fields["start"]:
            uses[fields["contentBlockIndex"]] = {**fields["start"]["toolUse"], "input": ""}
        elif kind == "contentBlockDelta" and "toolUse" in fields["delta"]:
            uses[fields["contentBlockIndex"]]["input"] += fields["delta"]["toolUse"]["input"]
        elif kind == "contentBlockDelta" and "text" in fields["delta"]:
            texts.append(fields["delta"])
        elif kind in ("messageStop", "metadata"):
            reply |= fields
    calls = [{"toolUse": {**use, "input": arguments(use["input"])}} for use in uses.values()]
    return {**reply, "output": {"message": {"content": texts + calls}}}


READERS: dict[str, Callable[[Json, bool], dict[str, Json]]] = {
    "chat": read_chat,
    "responses": read_responses,
    "anthropic": read_anthropic,
    "gemini": read_gemini,
    "converse": read_converse,
}
