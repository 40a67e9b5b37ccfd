"""An agent, and the ways to run it. The library decides everything; this only waits for it."""

from __future__ import annotations

import contextvars
import os
import queue
import sys
from collections.abc import AsyncGenerator, Callable, Generator, Mapping, Sequence
from contextlib import aclosing, closing, suppress
from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar, overload

from belay import _native, _threads, _traces
from belay._errors import Error
from belay._records import Event, Output, Run, Waiting
from belay._values import dumps, loads, revive

if TYPE_CHECKING:
    import asyncio

    from _typeshed import StrPath
    from typing_extensions import Unpack

    from belay._functions import Function, Task

Inputs = TypeVar("Inputs")
Served = TypeVar("Served", bound=Callable[..., Any])

STORE = ".belay/runs.db"
_LAST_WORDS = ("report", "error", "stopped")


class Start(TypedDict, total=False):
    facts: Mapping[str, Any]
    message: str
    attach: Sequence[StrPath]
    principal: Mapping[str, Any]


class Reply(TypedDict, total=False):
    approve: bool
    reason: str
    args: Mapping[str, Any]
    by: str
    answer: Any
    happened: bool
    message: str
    attach: Sequence[StrPath]
    correct: Mapping[str, Any]
    dispute: Sequence[str]
    constrain: Sequence[str]


def store_address(store: StrPath | None) -> str:
    address = os.fspath(store or os.environ.get("BELAY_STORE") or STORE)
    return address if address == ":memory:" or "://" in address else os.path.abspath(address)


def load(
    path: StrPath,
    name: str | None = None,
    *,
    store: StrPath | None = None,
    config: StrPath | None = None,
    no_model: bool = False,
) -> Agent[Any, Any]:
    """Compiles an agent with its policies. `store` is a SQLite file, a `postgres://` URL or `:memory:`."""
    config = config and os.path.abspath(config)
    return Agent(
        _native.Agent(os.path.abspath(path), name, store_address(store), config, no_model, None)
    )


class Agent(Generic[Inputs, Output]):
    """What `load` gives. Any number of threads and tasks can run it at once."""

    def __init__(self, native: _native.Agent) -> None:
        self._native = native
        self._interface = loads(native.interface)
        self._functions: dict[str, Function] = {}
        self.name: str = self._interface["name"]

    @overload
    def action(self, function: Served, /) -> Served: ...
    @overload
    def action(self, name: str, /) -> Callable[[Served], Served]: ...
    def action(self, function: Any, /) -> Any:
        """Has a function serve the `via host` action of its own name, or of the name given."""
        scope = dict(sys._getframe(1).f_locals)
        if isinstance(function, str):
            return lambda served: self._register(function, served, scope)
        return self._register(None, function, scope)

    def _register(self, name: str | None, served: Served, scope: dict[str, Any]) -> Served:
        from belay._functions import Function

        function = Function(served, scope)
        name = name or function.name
        actions = [each for each in self._interface["actions"] if each["name"] == name]
        if not actions:
            known = ", ".join(each["name"] for each in self._interface["actions"]) or "none"
            raise Error(f"`{self.name}` has no action `{name}` that is `via host`; it has {known}")
        for action in actions:
            function.check(action)
        self._functions[name] = function
        return served

    def run(self, inputs: Inputs | None = None, **start: Unpack[Start]) -> Run[Output]:
        """Runs until the agent ends or waits for a person."""
        return self._finish(_starting(inputs, start))

    def resume(self, run: Run[Output] | str, **reply: Unpack[Reply]) -> Run[Output]:
        """Goes on with a run, or with the one that has this id, in this process or another."""
        return self._finish(_resuming(run, reply))

    def stream(
        self, inputs: Inputs | None = None, **start: Unpack[Start]
    ) -> Generator[Event[Output]]:
        """As `run`, and gives each event once it is stored. Closing the stream stops the run."""
        return self._events(_starting(inputs, start), streams=True)

    async def arun(self, inputs: Inputs | None = None, **start: Unpack[Start]) -> Run[Output]:
        return await self._afinish(_starting(inputs, start))

    async def aresume(self, run: Run[Output] | str, **reply: Unpack[Reply]) -> Run[Output]:
        return await self._afinish(_resuming(run, reply))

    def astream(
        self, inputs: Inputs | None = None, **start: Unpack[Start]
    ) -> AsyncGenerator[Event[Output]]:
        return self._aevents(_starting(inputs, start), streams=True)

    def _finish(self, order: dict[str, Any]) -> Run[Output]:
        with closing(self._events(order, streams=False)) as events:
            return next(event.run for event in events if event.run)

    async def _afinish(self, order: dict[str, Any]) -> Run[Output]:
        async with aclosing(self._aevents(order, streams=False)) as events:
            return await anext(event.run async for event in events if event.run)

    def _events(self, order: dict[str, Any], streams: bool) -> Generator[Event[Output]]:
        news: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        job = _Job(self, order, streams, lambda *each: news.put(each), None)
        try:
            while not job.is_over:
                # Windows hears Ctrl-C only between waits.
                with suppress(queue.Empty):
                    yield from job.hear(*news.get(timeout=0.2))
        except BaseException as error:
            job.stop()
            while not job.is_over:
                job.note(*news.get())
            job.label(error)
            raise

    async def _aevents(self, order: dict[str, Any], streams: bool) -> AsyncGenerator[Event[Output]]:
        import asyncio

        loop, news = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Any]]()

        def tell(kind: str, content: Any) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(news.put_nowait, (kind, content))

        job = _Job(self, order, streams, tell, loop)
        try:
            while not job.is_over:
                for event in job.hear(*await news.get()):
                    yield event
        except BaseException as error:
            job.stop()
            while not job.is_over:
                job.note(*await news.get())
            job.label(error)
            raise

    def _read(self, report: dict[str, Any]) -> Run[Output]:
        wait, types = report["waiting"], self._interface["facts"]
        return Run(
            id=report["run"],
            status=report["status"],
            output=revive(report["output"], self._interface["output"]),
            waiting=wait and Waiting(**{name: wait[name] for name in Waiting.__dataclass_fields__}),
            reply=report["reply"],
            reason=report["reason"],
            facts={
                name: revive(fact["value"], types.get(name, "json"))
                for name, fact in report["facts"].items()
            },
            report=report,
        )


class _Job:
    """A run on one of the library's threads, until it has said its last word and let go of the run."""

    def __init__(
        self,
        agent: Agent[Any, Any],
        order: dict[str, Any],
        streams: bool,
        tell: Callable[[str, Any], object],
        loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        self.agent, self.loop, self.context = agent, loop, contextvars.copy_context()
        self.run_id, self.is_over = order.get("run"), False
        self.tasks: set[Task] = set()
        text = dumps(order | {"traceparent": _traces.traceparent()})
        self.native = agent._native.start(text, sorted(agent._functions), self.serve, tell, streams)

    def serve(self, request: str, reply: _native.Reply) -> None:
        _threads.start(lambda: self.call(request), reply.send)

    def call(self, request: str) -> str:
        call = loads(request)
        function = self.agent._functions[call["action"]]
        return dumps(self.context.copy().run(function.serve, call, self.loop, self.tasks))

    def stop(self) -> None:
        self.native.stop()

    def note(self, kind: str, content: Any) -> None:
        if kind == "started":
            self.run_id = content
        elif kind in _LAST_WORDS:
            self.is_over = True
            for task in self.tasks.copy():
                task.cancel()

    def hear(self, kind: str, content: Any) -> list[Event[Any]]:
        self.note(kind, content)
        if kind == "error":
            raise content
        if kind == "event":
            event = loads(content)
            return [Event(event["data"]["type"], event["text"], event["data"])]
        if kind == "report":
            run = self.agent._read(loads(content))
            return [Event("stopped", "", run.report, run)]
        return []

    def label(self, error: BaseException) -> None:
        """Tells whoever catches a Ctrl-C or a cancellation which run to resume."""
        error.__dict__["run_id"] = self.run_id


def _known(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    for name in options.keys() - kind.__annotations__.keys():
        raise TypeError(
            f"there is no argument `{name}`; there are {', '.join(kind.__annotations__)}"
        )
    return {name: value for name, value in options.items() if value is not None}


def _starting(inputs: object, start: Start) -> dict[str, Any]:
    return _known(start, Start) | {"inputs": {} if inputs is None else inputs}


def _resuming(run: Run[Any] | str, reply: Reply) -> dict[str, Any]:
    if isinstance(run, str):
        return _known(reply, Reply) | {"run": run}
    # The reply must not land on whatever the run waits for next.
    return _known(reply, Reply) | {"run": run.id, "wait": run.waiting and run.waiting.id}
