"""Writes conversation.json out with each vendor's or framework's own library, into the current
folder. Nothing is sent anywhere."""

import json
import os
from pathlib import Path

STEPS = json.loads(Path(__file__).with_name("conversation.json").read_text(encoding="utf-8"))
QUESTION = STEPS[0]["user"]
TURNS = [step["calls"] for step in STEPS[1:]]
ANSWER = "已退款 99.5 元。"


def save(name, *entries):
    lines = [json.dumps(entry, ensure_ascii=False) for entry in entries]
    Path(f"{name}.log").write_text("\n".join(lines), encoding="utf-8")


def text_of(call):
    return call.get("error") or json.dumps(call["result"])


def openai_chat():
    from openai.types import chat

    messages = [chat.ChatCompletionUserMessageParam(role="user", content=QUESTION)]
    for calls in TURNS:
        made = [
            chat.ChatCompletionMessageFunctionToolCall(
                id=call["id"],
                type="function",
                function={"name": call["name"], "arguments": json.dumps(call["args"])},
            )
            for call in calls
        ]
        messages.append(chat.ChatCompletionMessage(role="assistant", tool_calls=made).model_dump())
        for call in calls:
            messages.append(
                chat.ChatCompletionToolMessageParam(
                    role="tool", tool_call_id=call["id"], content=text_of(call)
                )
            )
    save("openai-chat", {"model": "m", "messages": messages})


def openai_responses():
    from openai.types import responses

    items = [responses.EasyInputMessage(role="user", content=QUESTION)]
    for calls in TURNS:
        items.append(responses.ResponseReasoningItem(id="rs", type="reasoning", summary=[]))
        for call in calls:
            items.append(
                responses.ResponseFunctionToolCall(
                    type="function_call",
                    call_id=call["id"],
                    name=call["name"],
                    arguments=json.dumps(call["args"]),
                )
            )
        for call in reversed(calls):
            items.append(
                responses.ResponseFunctionToolCallOutputItem(
                    id="out",
                    type="function_call_output",
                    call_id=call["id"],
                    output=text_of(call),
                    status="completed",
                )
            )
    said = responses.ResponseOutputText(type="output_text", text=ANSWER, annotations=[])
    items.append(
        responses.ResponseOutputMessage(
            id="msg", type="message", role="assistant", status="completed", content=[said]
        )
    )
    save("openai-responses", {"model": "m", "input": [item.model_dump() for item in items]})
    save("openai-responses-items", *[item.to_dict() for item in items])


def anthropic_messages():
    from anthropic import types

    messages = [{"role": "user", "content": QUESTION}]
    for calls in TURNS:
        blocks = [types.ThinkingBlock(type="thinking", thinking="Hm.", signature="s")]
        for call in calls:
            blocks.append(
                types.ToolUseBlock(
                    type="tool_use", id=call["id"], name=call["name"], input=call["args"]
                )
            )
        reply = types.Message(
            id="msg",
            type="message",
            role="assistant",
            model="m",
            content=blocks,
            stop_reason="tool_use",
            usage=types.Usage(input_tokens=1, output_tokens=1),
        )
        results = [
            types.ToolResultBlockParam(
                type="tool_result",
                tool_use_id=call["id"],
                content=[types.TextBlockParam(type="text", text=text_of(call))],
                is_error="error" in call,
            )
            for call in calls
        ]
        messages += [reply.model_dump(), {"role": "user", "content": results}]
    save("anthropic", {"messages": messages})


def gemini():
    from google.genai.types import ModelContent, Part, UserContent

    contents = [UserContent(QUESTION)]
    for calls in TURNS:
        made = [Part.from_function_call(name=call["name"], args=call["args"]) for call in calls]
        made[0].thought_signature = b"s"
        # This is how the library wraps what a function returns or raises.
        results = [
            Part.from_function_response(
                name=call["name"],
                response={key: call[key] for key in ("result", "error") if key in call},
            )
            for call in calls
        ]
        contents += [ModelContent([Part(text="Hm.", thought=True), *made]), UserContent(results)]
    save("gemini-python", [content.model_dump(mode="json") for content in contents])
    wire = [each.model_dump(mode="json", by_alias=True, exclude_none=True) for each in contents]
    save("gemini-wire", {"contents": wire})


def bedrock():
    import botocore.serialize
    import botocore.session

    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    for calls in TURNS:
        made = [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}]
        results = []
        for call in calls:
            made.append(
                {"toolUse": {"toolUseId": call["id"], "name": call["name"], "input": call["args"]}}
            )
            result = {"toolUseId": call["id"], "content": [{"json": call.get("result")}]}
            if "error" in call:
                result |= {"content": [{"text": call["error"]}], "status": "error"}
            results.append({"toolResult": result})
        messages += [{"role": "assistant", "content": made}, {"role": "user", "content": results}]
    service = botocore.session.Session().get_service_model("bedrock-runtime")
    request = botocore.serialize.create_serializer("rest-json").serialize_to_request(
        {"modelId": "m", "messages": messages}, service.operation_model("Converse")
    )
    save("bedrock", json.loads(request["body"]))


def langchain():
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

    messages = [HumanMessage(QUESTION)]
    for calls in TURNS:
        made = [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in calls]
        # Its standard content blocks hold each call a second time.
        blocks = AIMessage("", tool_calls=made).content_blocks
        messages.append(AIMessage(content_blocks=blocks))
        for call in calls:
            status = "error" if "error" in call else "success"
            messages.append(ToolMessage(text_of(call), tool_call_id=call["id"], status=status))
    messages.append(AIMessage(ANSWER))
    save("langchain-dumpd", dumpd({"messages": messages}))
    save("langchain-dict", messages_to_dict(messages))
    save("langchain-model-dump", {"messages": [message.model_dump() for message in messages]})


def traced(name, run):
    """Saves the spans of `run(provider)` as the console exporter and as OTLP write them."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with provider.get_tracer("shop").start_as_current_span("POST /chat"):
        run(provider)
    spans = exporter.get_finished_spans()
    console = "\n".join(span.to_json() for span in spans)
    Path(f"{name}-console.log").write_text(console, encoding="utf-8")
    # Batches reach a collector in any order.
    save(f"{name}-otlp", *[MessageToDict(encode_spans([span])) for span in reversed(spans)])


def opentelemetry_genai(provider):
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    from opentelemetry.util.genai import types
    from opentelemetry.util.genai.handler import TelemetryHandler

    handler = TelemetryHandler(tracer_provider=provider)
    history = [types.InputMessage("user", [types.TextPart(QUESTION)])]
    for calls in [*TURNS, []]:
        parts = [
            types.ToolCallRequestPart(arguments=call["args"], name=call["name"], id=call["id"])
            for call in calls
        ] or [types.TextPart(ANSWER)]
        with handler.inference("openai", request_model="m") as inference:
            inference.input_messages = list(history)
            reason = "tool_call" if calls else "stop"
            inference.output_messages = [types.OutputMessage("assistant", parts, reason)]
        history.append(types.InputMessage("assistant", parts))
        for call in calls:
            result = types.ToolCallResponsePart(response=text_of(call), id=call["id"])
            history.append(types.InputMessage("tool", [result]))


def pydantic_ai_agent(provider):
    from pydantic_ai import Agent, ModelRetry, Tool
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.models.instrumented import InstrumentationSettings

    turns = iter(TURNS)
    every_call = [call for calls in TURNS for call in calls]

    def model(_messages, _info):
        parts = [ToolCallPart(call["name"], call["args"], call["id"]) for call in next(turns, [])]
        return ModelResponse(parts=parts or [TextPart(ANSWER)])

    def function(**args):
        [call] = [call for call in every_call if call["args"] == args]
        if "error" in call:
            raise ModelRetry(call["error"])
        return call["result"]

    names = {call["name"] for call in every_call}
    tools = [Tool.from_schema(function, name, name, {"type": "object"}) for name in names]
    agent = Agent(FunctionModel(model), tools=tools, retries=3)
    agent.instrument = InstrumentationSettings(tracer_provider=provider)
    agent.run_sync(QUESTION)


if __name__ == "__main__":
    openai_chat()
    openai_responses()
    anthropic_messages()
    gemini()
    bedrock()
    langchain()
    traced("opentelemetry", opentelemetry_genai)
    traced("pydantic-ai", pydantic_ai_agent)
