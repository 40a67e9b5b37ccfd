"""Gated tools for the OpenAI Agents SDK."""

import asyncio
import copy
import hashlib
import inspect
import os
from collections.abc import Iterator
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    get_current_trace,
    tool_input_guardrail,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from belay._errors import Error
from belay._gate import Gate
from belay._values import loads
from belay.frameworks._gated import GatedCall, Recent, refusal


def gated(gate: Gate, tool: FunctionTool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise Error(f"a {type(tool).__name__} is not run by your process, so it cannot be gated")
    # The SDK would turn an exception into a result, and a failure would pass for a success.
    bare = set_function_tool_failure_error_function(copy.copy(tool), None)
    # The SDK has three hooks for one call, and the gate is asked only once.
    calls = Recent()

    async def ask(context: RunContextWrapper[Any], args: Any, id: str) -> GatedCall:
        mark = (_run_key(context), id)
        if mark not in calls or calls[mark].decision.verdict == "ask":
            calls[mark] = GatedCall(gate, _session_key(context), tool, tool.name, args)
            await asyncio.to_thread(calls[mark].ask, list(_said(context)))
        call: GatedCall = calls[mark]
        return call

    async def needs_approval(
        context: RunContextWrapper[Any], args: dict[str, Any], id: str
    ) -> bool:
        own: Any = (
            tool.needs_approval(context, args, id)
            if callable(tool.needs_approval)
            else tool.needs_approval
        )
        if await own if inspect.isawaitable(own) else own:
            return True
        return (await ask(context, args, id)).decision.verdict == "ask"

    @tool_input_guardrail(name="belay")
    async def guardrail(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        try:
            args = loads(context.tool_arguments or "{}")
        except ValueError:
            return ToolGuardrailFunctionOutput.reject_content("Refused: the arguments are not JSON")
        call = await ask(context, args, context.tool_call_id)
        if call.decision.approval:
            # The SDK can be set to run guardrails before it pauses, and must still get to pause.
            if not _is_approved(context, tool):
                return ToolGuardrailFunctionOutput.allow()
            await asyncio.to_thread(call.approve)
        if call.decision.allowed:
            return ToolGuardrailFunctionOutput.allow()
        del calls[_run_key(context), context.tool_call_id]
        return ToolGuardrailFunctionOutput.reject_content(refusal(call.decision))

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        call = await ask(context, loads(arguments or "{}"), context.tool_call_id)
        del calls[_run_key(context), context.tool_call_id]
        if not call.decision.allowed:
            return refusal(call.decision)
        try:
            with call.running():
                result = await bare.on_invoke_tool(context, arguments)
        except Exception as error:
            shown = await asyncio.to_thread(call.raised, error)
            # Whether the model hears of a failure, and how much, stays the tool's own setting.
            words = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool,
                context=context,
                error=Error(shown.text).with_traceback(error.__traceback__),
            )
            if words is None:
                raise
            return words
        screened = await asyncio.to_thread(call.returned, result)
        return screened.text if screened else result

    under_gate = copy.copy(tool)
    under_gate.on_invoke_tool, under_gate.needs_approval = invoke, needs_approval
    under_gate.tool_input_guardrails = [*(tool.tool_input_guardrails or []), guardrail]
    return under_gate


def _is_approved(context: ToolContext[Any], tool: FunctionTool) -> bool:
    if context.agent is None or context.tool_call is None:
        return False
    agent: Any = context.agent
    item = ToolApprovalItem(
        agent, context.tool_call, tool_name=tool.name, tool_namespace=context.tool_namespace
    )
    status = context.get_approval_status(
        tool.name,
        context.tool_call_id,
        tool_namespace=context.tool_namespace,
        current_invocation=item,
    )
    return status is True


def _run_key(context: RunContextWrapper[Any]) -> str:
    """Each hook gets another context, and all those of a run share its usage."""
    return str(vars(context.usage).setdefault("_belay_run", os.urandom(12).hex()))


def _session_key(context: RunContextWrapper[Any]) -> str:
    """A run's trace is saved with its state, so it outlasts a restart."""
    trace = get_current_trace()
    if trace is None or trace.trace_id == "no-op":
        return _run_key(context)
    return getattr(trace, "group_id", None) or trace.trace_id


def _said(context: RunContextWrapper[Any]) -> Iterator[tuple[str, str]]:
    items: list[Any] = context.turn_input
    for position, item in enumerate(each for each in items if each.get("role") == "user"):
        content = item["content"]
        text = (
            content
            if isinstance(content, str)
            else "\n".join(part.get("text", "") for part in content)
        )
        yield hashlib.sha256(f"{position} {text}".encode()).hexdigest()[:32], text
