"""A Python function as a tool: its schema, its fit to an action, and one call to it."""

import asyncio
import concurrent.futures
import functools
import inspect
import logging
import re
import threading
import typing
from collections.abc import Awaitable, Callable
from inspect import Parameter
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from belay import _traces
from belay._call import CURRENT, Call
from belay._errors import Error, NotDone
from belay._schemas import Schema, misfit, misfit_fields, options
from belay._values import dumps

Ending = dict[str, str]
Task = concurrent.futures.Future[Ending]

# A parameter whose type is one of theirs is filled by the framework, and not by the model.
_FRAMEWORKS = {"agents", "langchain", "langchain_core", "langgraph", "pydantic_ai"}
_SECTION = re.compile(
    r"^(Args|Arguments|Parameters|Returns|Raises|参数|返回)[:：]\s*$", re.MULTILINE
)
_PARAMETER = re.compile(r"^\s+(\w+)(?: \(.*?\))?[:：]\s*(.+)$", re.MULTILINE)


class _Schemas(GenerateJsonSchema):
    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        forms = options(super().decimal_schema(schema), {})
        return next((form for form in forms if form["type"] == "number"), {"type": "number"})


class Function:
    def __init__(self, function: Callable[..., Any], scope: dict[str, Any] | None = None) -> None:
        """`scope` has the local names that its annotations may use."""
        self.function = function
        # A partial or an object is known by what it calls, and what a partial binds is not open.
        inner: Any = function.func if isinstance(function, functools.partial) else function
        self._bound = function.keywords if isinstance(function, functools.partial) else {}
        self.name: str = getattr(inner, "__name__", type(inner).__name__)
        self.signature = inspect.signature(function)
        try:
            is_plain = inspect.isroutine(inspect.unwrap(inner))
            annotated = inspect.unwrap(inner) if is_plain else inner.__call__
            self.hints = typing.get_type_hints(annotated, None, scope, True)
            self.parameters = [
                each for each in self.signature.parameters.values() if self._is_open(each)
            ]
            self._arguments: pydantic.TypeAdapter[dict[str, Any]] = pydantic.TypeAdapter(
                self._stand_in()
            )
            self.schema = self._arguments.json_schema(schema_generator=_Schemas)
        except (NameError, pydantic.PydanticUserError) as error:
            cause = str(error).split(". ")[0]
            raise Error(f"cannot use the annotations of `{self.name}`: {cause}") from error

    def _is_open(self, parameter: Parameter) -> bool:
        hint = self.hints.get(parameter.name)
        package = getattr(typing.get_origin(hint) or hint, "__module__", "").split(".")[0]
        is_rest = parameter.kind is Parameter.VAR_POSITIONAL
        is_filled = package in _FRAMEWORKS or parameter.name in ("self", "cls", *self._bound)
        return not (is_rest or is_filled)

    def _stand_in(self) -> Any:
        """Takes what the function takes, by name, and only hands it back."""

        def arguments(**named: Any) -> dict[str, Any]:
            return named

        def by_name(each: Parameter) -> Parameter:
            kind = max(each.kind, Parameter.KEYWORD_ONLY)
            return each.replace(kind=kind, annotation=self.hints.get(each.name, Any))

        parameters = [by_name(each) for each in self.parameters]
        arguments.__annotations__ = {each.name: each.annotation for each in parameters}
        arguments.__dict__["__signature__"] = inspect.Signature(parameters)
        return arguments

    def validate(self, args: dict[str, Any]) -> dict[str, Any]:
        return self._arguments.validate_python(args)

    def result_schema(self) -> Schema:
        try:
            adapter = pydantic.TypeAdapter(self.hints.get("return", Any))
            return adapter.json_schema(mode="serialization", schema_generator=_Schemas)
        except pydantic.PydanticUserError:
            return {}

    def describe(self) -> dict[str, Any]:
        """As MCP lists a tool."""
        summary, *sections = _SECTION.split(inspect.getdoc(self.function) or "", maxsplit=1)
        for name, words in _PARAMETER.findall(sections[-1] if sections else ""):
            self.schema.get("properties", {}).get(name, {}).setdefault("description", words)
        tool = {"name": self.name, "description": summary.strip(), "inputSchema": self.schema}
        result = self.result_schema()
        return tool | {"outputSchema": result} if result and result.get("type") != "null" else tool

    def check(self, action: dict[str, Any]) -> None:
        """Raises unless it can serve this action of the IR."""
        fields = [param["field"] for param in action["params"]]
        known, takes_any = (
            self.schema.get("properties", {}),
            self.schema.get("additionalProperties"),
        )
        extra = [field["name"] for field in fields if field["name"] not in known and not takes_any]
        problem = f"it has no parameter `{extra[0]}`" if extra else None
        problem = problem or misfit_fields(fields, self.schema, self.schema, is_given=True)
        if next(iter(self.signature.parameters), None) in ("self", "cls"):
            problem = "it is a method, so give it with its object, as `agent.action(shop.refund)`"
        result = self.result_schema()
        if not problem and (wrong := misfit(action["result"], result, result, is_given=False)):
            problem = f"its result: {wrong}"
        if problem:
            code = getattr(inspect.unwrap(self.function), "__code__", None)
            place = f"{code.co_filename}:{code.co_firstlineno}: " if code else ""
            raise Error(
                f"{place}`{self.name}` does not fit the action `{action['name']}`: {problem}"
            )

    def serve(
        self,
        call: dict[str, Any],
        loop: asyncio.AbstractEventLoop | None = None,
        tasks: set[Task] | None = None,
    ) -> Ending:
        """Makes the call on this thread. A coroutine runs on `loop`, and is among `tasks` meanwhile."""
        try:
            # An optional argument that was left out.
            absent = dict.fromkeys(self.schema.get("required", []))
            named = self.validate(absent | call["args"])
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            return {"unfit": f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"}
        is_positional = (each for each in self.parameters if each.kind is Parameter.POSITIONAL_ONLY)
        positional = [named.pop(each.name) for each in is_positional]

        CURRENT.set(Call(call["action"], call["idempotency_key"]))
        _traces.enter(call["traceparent"])
        try:
            result = self.function(*positional, **named)
            if inspect.isawaitable(result):
                return self._wait(result, loop or _own_loop(), call["timeout"], tasks)
            return {"returned": dumps(result)}
        except BaseException as error:
            return self._failure(error)

    def _wait(
        self,
        work: Awaitable[object],
        loop: asyncio.AbstractEventLoop,
        timeout: float,
        tasks: set[Task] | None,
    ) -> Ending:
        async def ending() -> Ending:
            try:
                return {"returned": dumps(await work)}
            except (Exception, SystemExit) as error:
                return self._failure(error)

        task = asyncio.run_coroutine_threadsafe(ending(), loop)
        if tasks is not None:
            tasks.add(task)
            task.add_done_callback(tasks.discard)
        try:
            # The run gives up first, and says that it timed out.
            return task.result(timeout + 0.1)
        except (concurrent.futures.TimeoutError, concurrent.futures.CancelledError):
            task.cancel()
            return {"raised": "it was cancelled"}

    def _failure(self, error: BaseException) -> Ending:
        if isinstance(error, NotDone):
            return {"not_done": str(error)}
        logging.getLogger("belay").warning("`%s` raised", self.name, exc_info=error)
        return {"raised": f"{type(error).__name__}: {error}"}


_ONE_LOOP = threading.Lock()


def _own_loop() -> asyncio.AbstractEventLoop:
    with _ONE_LOOP:
        return _start_loop()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    """It is kept, since a client that one coroutine opens is bound to its loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="belay", daemon=True).start()
    return loop
