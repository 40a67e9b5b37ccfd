"""The decorator for any function."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any

from belay._errors import ApprovalNeeded, Denied
from belay._functions import Function
from belay._gate import Gate
from belay._records import Decision
from belay._session import Session
from belay.frameworks._gated import as_json, is_changed, refusal, withheld


def guarded(gate: Gate, tool: Function) -> Callable[..., Any]:
    def admit(args: Any, kwargs: Any) -> tuple[Session, Decision]:
        bound = tool.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = {each.name: bound.arguments[each.name] for each in tool.parameters}
        for rest in (each for each in tool.parameters if each.kind is each.VAR_KEYWORD):
            named |= named.pop(rest.name)
        session = gate._current()
        call = session.ask(tool.name, named)
        if not call.allowed:
            raise (ApprovalNeeded if call.verdict == "ask" else Denied)(refusal(call), call)
        return session, call

    def screen(session: Session, call: Decision, result: object) -> object:
        sent = as_json(result)
        decision = session.returned(call, sent)
        if not decision.allowed:
            raise Denied(withheld(decision.message).text, decision)
        return decision.result if is_changed(sent, decision.result) else result

    @functools.wraps(tool.function)
    def plain(*args: Any, **kwargs: Any) -> object:
        session, call = admit(args, kwargs)
        try:
            result = tool.function(*args, **kwargs)
        except Exception as error:
            session.raised(call, error)
            raise
        return screen(session, call, result)

    @functools.wraps(tool.function)
    async def awaited(*args: Any, **kwargs: Any) -> object:
        session, call = await asyncio.to_thread(admit, args, kwargs)
        try:
            result = await tool.function(*args, **kwargs)
        except Exception as error:
            await asyncio.to_thread(session.raised, call, error)
            raise
        return await asyncio.to_thread(screen, session, call, result)

    return awaited if inspect.iscoroutinefunction(tool.function) else plain
