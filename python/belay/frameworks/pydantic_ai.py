"""Pydantic AI's capability."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_ai import ApprovalRequired, CallDeferred, RunContext, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapToolExecuteHandler
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
from pydantic_ai.messages import ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.tools import ToolDefinition

from belay._gate import Gate
from belay._values import dumps, loads
from belay.frameworks._gated import GatedCall, as_json, check_error, refusal


@dataclass
class GateCapability(AbstractCapability[Any]):
    gate: Gate

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        tool = {"name": tool_def.name, "parameters": tool_def.parameters_json_schema}
        named = _named(
            args,
            self.gate._tools.get(tool_def.name, {}).get("inputSchema")
            or tool_def.parameters_json_schema,
        )
        gated = GatedCall(self.gate, ctx.conversation_id, tool, tool_def.name, named)
        decision = await asyncio.to_thread(gated.ask, list(_said(ctx)))
        if decision.approval and not ctx.tool_call_approved:
            raise ApprovalRequired({"message": decision.message, "rules": decision.rules})
        if decision.approval:
            decision = await asyncio.to_thread(gated.approve)
        if not decision.allowed:
            raise ToolFailed(refusal(decision))

        try:
            with gated.running():
                result = await handler(args)
        except ApprovalRequired:
            await asyncio.to_thread(gated.release, "it has paused for a person")
            raise
        except CallDeferred:
            # It is made elsewhere, and goes on counting as a call that may have happened.
            raise
        except (ToolRetryError, ToolFailedError) as error:
            raise ToolFailed((await asyncio.to_thread(gated.raised, error)).text) from error
        except Exception as error:
            check_error(error, (await asyncio.to_thread(gated.raised, error)).text)
            raise
        # The gate must not use it up.
        result = list(result) if isinstance(result, Iterator) else result
        shown = await asyncio.to_thread(gated.returned, _for_the_model(result))
        if shown and shown.is_withheld:
            raise ToolFailed(shown.text)
        return shown.text if shown else result


def _named(args: dict[str, Any], schema: dict[str, Any]) -> Any:
    """A function whose only parameter is a model is shown with that model's fields."""
    if len(args) != 1 or "properties" not in schema:
        return args
    ((name, value),) = args.items()
    shown, fields = schema["properties"].keys(), loads(dumps(as_json(value)))
    is_wrapped = name not in shown or (isinstance(fields, dict) and fields.keys() == shown)
    return value if is_wrapped else args


def _for_the_model(result: object) -> object:
    if not isinstance(result, ToolReturn):
        return result
    return [result.return_value, result.content] if result.content else result.return_value


def _said(ctx: RunContext[Any]) -> Iterator[tuple[str, str]]:
    for message in ctx.messages:
        # What a tool adds to its result is filed as the user's too.
        if any(isinstance(part, ToolReturnPart) for part in message.parts):
            continue
        for position, part in enumerate(message.parts):
            if isinstance(part, UserPromptPart):
                parts = [part.content] if isinstance(part.content, str) else part.content
                text = "\n".join(each for each in parts if isinstance(each, str))
                yield f"{part.timestamp.isoformat()} {position}", text
