"""LangChain's middleware. Its two hooks also fit a LangGraph `ToolNode`."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from belay._gate import Gate
from belay._records import Decision, Finding
from belay.frameworks._gated import GatedCall, Shown, check_error, refusal

Result = ToolMessage | Command[Any]


class GateMiddleware(AgentMiddleware):
    def __init__(self, gate: Gate) -> None:
        self.gate = gate

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        call = self._admit(request)
        if not call.decision.allowed:
            return _error(request, refusal(call.decision))
        try:
            with call.running():
                result = handler(_as_approved(request, call))
        except Exception as error:
            _note_failure(call, error)
            raise
        return _screen(request, call, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        call = await asyncio.to_thread(self._admit, request)
        if not call.decision.allowed:
            return _error(request, refusal(call.decision))
        try:
            with call.running():
                result = await handler(_as_approved(request, call))
        except Exception as error:
            await asyncio.to_thread(_note_failure, call, error)
            raise
        return await asyncio.to_thread(_screen, request, call, result)

    def _admit(self, request: ToolCallRequest) -> GatedCall:
        name, said = request.tool_call["name"], list(_said(request.state))
        # With no thread, a conversation is known by its first message.
        thread = request.runtime.config.get("configurable", {}).get("thread_id")
        key = next((id for id, _ in said), None) if thread is None else thread
        call = GatedCall(
            self.gate, key, request.tool or {"name": name}, name, request.tool_call["args"]
        )
        model = getattr(request.tool, "args_schema", None)
        if isinstance(model, type) and issubclass(model, BaseModel):
            call.validate = lambda args: dict(model.model_validate(args))
        decision = call.ask(said)
        if _shares_its_node(request):
            if decision.approval:
                alone = Finding("alone", "it needs approval, so make this call again by itself")
                call.decision = Decision("deny", [alone])
        # After a pause the node runs again, and a no must count even if the gate now says yes.
        elif decision.approval or (decision.allowed and decision.waited):
            try:
                answer = interrupt(_question(call))
            except BaseException:
                if decision.allowed:
                    call.release("it has paused for a person")
                raise
            _pass_on(call, answer)
        return call


def _messages(state: Any) -> list[Any]:
    is_mapping = isinstance(state, Mapping)
    messages = state.get("messages") if is_mapping else getattr(state, "messages", state)
    return messages if isinstance(messages, list) else []


def _shares_its_node(request: ToolCallRequest) -> bool:
    """A plain `ToolNode` makes all of a reply's calls in one step, where `create_agent` sends each.

    Such a step cannot pause. It would make the other calls again, and it hands answers out in the
    order in which threads happen to ask, so one call could get another's yes.
    """
    path = request.runtime.config.get("metadata", {}).get("langgraph_path", ())
    replies = (each for each in reversed(_messages(request.state)) if isinstance(each, AIMessage))
    return "__pregel_push" not in path and len(next(replies, AIMessage("")).tool_calls) != 1


def _said(state: Any) -> Iterator[tuple[str, str]]:
    for message in _messages(state):
        # A summary is a model's work, though it is filed as the user's.
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
            yield message.id or message.text, message.text


def _question(call: GatedCall) -> dict[str, Any]:
    """In the form of LangChain's own `HumanInTheLoopMiddleware`, which front ends know."""
    return {
        "action_requests": [
            {"name": call.name, "args": call.args, "description": call.decision.message}
        ],
        "review_configs": [
            {"action_name": call.name, "allowed_decisions": ["approve", "edit", "reject"]}
        ],
    }


def _pass_on(call: GatedCall, answer: Any) -> None:
    match answer:
        case True | {"decisions": [{"type": "approve"}]}:
            call.approve()
        case {
            "decisions": [
                {"type": "edit", "edited_action": {"name": call.name, "args": dict(args)}}
            ]
        }:
            if call.decision.allowed:
                call.release("it was approved elsewhere as it was, and changed here; ask again")
            call.approve(dict.fromkeys(call.args) | args)
        case {"decisions": [{"message": str(reason)}]}:
            call.reject(reason)
        case _:
            call.reject(None)


def _as_approved(request: ToolCallRequest, call: GatedCall) -> ToolCallRequest:
    if call.args is request.tool_call["args"]:
        return request
    given = request.tool_call["args"]
    args = {
        name: value
        for name, value in call.args.items()
        if value is not None or given.get(name, 0) is None
    }
    return request.override(tool_call={**request.tool_call, "args": args})


def _note_failure(call: GatedCall, error: Exception) -> None:
    if isinstance(error, GraphBubbleUp):
        # LangGraph will run the tool again from its start, so it must have done nothing yet.
        call.release("it has paused")
    else:
        check_error(error, call.raised(error).text)


def _screen(request: ToolCallRequest, call: GatedCall, result: Result) -> Result:
    update = result.update if isinstance(result, Command) else {"messages": [result]}
    messages = update.get("messages", []) if isinstance(update, Mapping) else []
    own = next(
        (
            each
            for each in messages
            if getattr(each, "tool_call_id", None) == request.tool_call["id"]
        ),
        None,
    )
    contents = [getattr(each, "content", each) for each in messages]
    shown: Shown | None
    if own and own.status == "error":
        shown = call.raised(own.text)
    elif not (shown := call.returned(contents[0] if len(contents) == 1 else contents or update)):
        return result
    if shown.is_withheld or own is None or len(contents) > 1:
        return _error(request, shown.text)
    changed = own.model_copy(update={"content": shown.text})
    if isinstance(result, Command) and isinstance(update, Mapping):
        messages = [changed if each is own else each for each in messages]
        return dataclasses.replace(result, update={**update, "messages": messages})
    return ToolMessage.model_validate(changed)


def _error(request: ToolCallRequest, words: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(words, tool_call_id=call["id"], name=call["name"], status="error")
