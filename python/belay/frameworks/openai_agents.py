"""Gated tools for the OpenAI Agents SDK."""

import asyncio
import copy
import hashlib
import inspect
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import agents
from agents import FunctionTool, RunContextWrapper, ToolApprovalItem, ToolGuardrailFunctionOutput
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic import BaseModel

from belay._errors import Error
from belay._functions import Function
from belay._gate import Gate
from belay._values import loads
from belay.frameworks._gated import GatedCall, Recent, check_error, refusal

Context = RunContextWrapper[Any]


def gated(gate: Gate, tool: FunctionTool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise Error(f"a {type(tool).__name__} is not run by your process, so it cannot be gated")
    hooks, under_gate = _Hooks(gate, tool), copy.copy(tool)
    under_gate.needs_approval = hooks.needs_approval
    under_gate.tool_input_guardrails = [agents.tool_input_guardrail(hooks.guardrail, name="belay")]
    under_gate.on_invoke_tool = hooks.invoke
    return under_gate


class _Hooks:
    """The SDK has three for one call, and the gate is asked only once."""

    def __init__(self, gate: Gate, tool: FunctionTool) -> None:
        self.gate, self.tool, self.calls = gate, tool, Recent()
        # The SDK would turn an exception into a result, and a failure would pass for a success.
        self.bare = set_function_tool_failure_error_function(copy.copy(tool), None)
        self.function = None
        with suppress(AttributeError, Error):
            self.function = Function(tool.__wrapped__)

    async def ask(self, context: Context, args: Any, id: str) -> GatedCall:
        mark, key = (_note(context, "run"), id), _session_key(context)
        call: GatedCall | None = self.calls.get(mark)
        if call and call.key != key:
            await asyncio.to_thread(call.reject, "it is asked again in its conversation's session")
        elif call and call.decision.verdict != "ask":
            return call
        call = self.calls[mark] = GatedCall(self.gate, key, self.tool, self.tool.name, args)
        if self.function:
            call.validate = self.function.validate
        await asyncio.to_thread(call.ask, list(_said(context)))
        return call

    def forget(self, context: ToolContext[Any]) -> GatedCall | None:
        call: GatedCall | None = self.calls.pop((_note(context, "run"), context.tool_call_id), None)
        return call

    async def needs_approval(self, context: Context, args: dict[str, Any], id: str) -> bool:
        own: Any = self.tool.needs_approval
        own = own(context, args, id) if callable(own) else own
        if await own if inspect.isawaitable(own) else own:
            return True
        return (await self.ask(context, args, id)).decision.verdict == "ask"

    async def guardrail(self, data: agents.ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        for own in self.tool.tool_input_guardrails or []:
            output = await own.run(data)
            if output.behavior["type"] != "allow":
                if unmade := self.forget(context):
                    await asyncio.to_thread(unmade.reject, "another guardrail stopped it")
                return output
        try:
            args = loads(context.tool_arguments or "{}")
        except ValueError:
            return ToolGuardrailFunctionOutput.reject_content("Refused: the arguments are not JSON")
        call = await self.ask(context, args, context.tool_call_id)
        if call.decision.approval:
            # The SDK can be set to run guardrails before it pauses, and must still get to pause.
            if not _is_approved(context):
                return ToolGuardrailFunctionOutput.allow()
            await asyncio.to_thread(call.approve)
        if call.decision.allowed:
            return ToolGuardrailFunctionOutput.allow()
        self.forget(context)
        return ToolGuardrailFunctionOutput.reject_content(refusal(call.decision))

    async def invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        call = await self.ask(context, loads(arguments or "{}"), context.tool_call_id)
        self.forget(context)
        if not call.decision.allowed:
            return refusal(call.decision)
        try:
            try:
                with call.running():
                    result = await self.bare.on_invoke_tool(context, arguments)
            except Exception as error:
                check_error(error, (await asyncio.to_thread(call.raised, error)).text)
                raise
        except Exception as error:
            # Whether the model hears of a failure, and how much, stays the tool's own setting.
            words = await maybe_invoke_function_tool_failure_error_function(
                function_tool=self.tool, context=context, error=error
            )
            if words is None:
                raise
            return words
        result = list(result) if isinstance(result, Iterator) else result
        shown = await asyncio.to_thread(call.returned, _with_every_field(result))
        return shown.text if shown else result


def _with_every_field(result: object) -> object:
    """The model is sent `str(result)`, which also has the fields that a dump would leave out."""
    if isinstance(result, (BaseModel, dict)):
        return {name: _with_every_field(value) for name, value in dict(result).items()}
    return list(map(_with_every_field, result)) if isinstance(result, (list, tuple)) else result


def _is_approved(context: ToolContext[Any]) -> bool:
    agent: Any = context.agent
    name, space = context.tool_name, context.tool_namespace
    if context.tool_call is None:
        return False
    item = ToolApprovalItem(agent, context.tool_call, tool_name=name, tool_namespace=space)
    status = context.get_approval_status(
        name, context.tool_call_id, tool_namespace=space, current_invocation=item
    )
    return status is True


def _note(context: Context, name: str, value: str | None = None) -> str:
    """A value that all of a run's hooks share, and that is saved with its state.

    The SDK has no place for one but its approvals, so it is the reason for rejecting a call that
    was never made. Without `value`, it is what was noted before, or else a new random one.
    """
    tool = f"belay_{name}"
    known = context.get_rejection_message(tool, tool)
    value = value or known or os.urandom(12).hex()
    if value != known:
        # A ruling on a function would be saved only with the agent that owns it.
        call = {"type": "custom_tool_call", "name": tool, "call_id": tool, "input": ""}
        item = ToolApprovalItem(_NOBODY, call, tool_name=tool)
        context.reject_tool(item, always_reject=True, rejection_message=value)
    return value


_NOBODY = agents.Agent[Any]("belay")


def _session_key(context: Context) -> str:
    """With tracing off, `needs_approval` learns the `group_id` only from a hook that came before."""
    trace: Any = agents.get_current_trace()
    config = getattr(context, "run_config", None)
    group = getattr(config, "group_id", None) or getattr(trace, "group_id", None)
    is_traced = trace is not None and trace.trace_id != "no-op"
    return _note(context, "session", group or (trace.trace_id if is_traced else None))


def _said(context: Context) -> Iterator[tuple[str, str]]:
    items: list[Any] = context.turn_input
    contents = [item["content"] for item in items if item.get("role") == "user"]
    for position, content in enumerate(contents, 1):
        parts = [{"text": content}] if isinstance(content, str) else content
        text = "\n".join(part.get("text", "") for part in parts)
        # The last is new with this run, even if the user has said the same before.
        place = _note(context, "run") if position == len(contents) else position
        yield hashlib.sha256(f"{place} {text}".encode()).hexdigest()[:32], text
