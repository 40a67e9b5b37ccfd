"""The decorator for any function."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, NoReturn

from belay._errors import ApprovalNeeded, Denied, Error
from belay._functions import Function
from belay._gate import Gate
from belay._records import Decision
from belay._session import Session
from belay.frameworks._gated import as_json, check_error, is_changed, refusal, withheld

Admitted = tuple[Session, Decision]


def guarded(gate: Gate, tool: Function) -> Callable[..., Any]:
    if any(each.kind is each.VAR_POSITIONAL for each in tool.signature.parameters.values()):
        raise Error(f"a rule cannot name the `*args` of `{tool.name}`; take a list instead")
    if inspect.isasyncgenfunction(tool.function):
        raise Error(f"the gate must see all of the result of `{tool.name}`; return a list")

    def admit(args: Any, kwargs: Any) -> Admitted:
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

    @functools.wraps(tool.function)
    def plain(*args: Any, **kwargs: Any) -> object:
        admitted = admit(args, kwargs)
        try:
            result = tool.function(*args, **kwargs)
            # A generator does its work as it is read.
            items = list(result) if isinstance(result, Iterator) else None
        except Exception as error:  # noqa: BLE001
            _fail(admitted, error)
        if inspect.isawaitable(result):
            return _finish(admitted, result)
        return _screen(admitted, result) if items is None else iter(_screen(admitted, items))

    @functools.wraps(tool.function)
    async def awaited(*args: Any, **kwargs: Any) -> object:
        admitted = await asyncio.to_thread(admit, args, kwargs)
        return await _finish(admitted, tool.function(*args, **kwargs))

    return awaited if inspect.iscoroutinefunction(tool.function) else plain


async def _finish(admitted: Admitted, work: Awaitable[object]) -> object:
    try:
        result = await work
    except Exception as error:  # noqa: BLE001
        await asyncio.to_thread(_fail, admitted, error)
    return await asyncio.to_thread(_screen, admitted, result)


def _fail(admitted: Admitted, error: Exception) -> NoReturn:
    session, call = admitted
    decision = session.raised(call, error)
    check_error(error, str(decision.result or decision.message))
    raise error


def _screen(admitted: Admitted, result: object) -> Any:
    (session, call), sent = admitted, as_json(result)
    decision = session.returned(call, sent)
    if not decision.allowed:
        raise Denied(withheld(decision.message).text, decision)
    return decision.result if is_changed(sent, decision.result) else result
