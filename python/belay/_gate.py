"""The gate, for an agent that runs in another framework."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload
from urllib.parse import quote

from belay import _native, _tools, _traces
from belay._agent import store_address
from belay._errors import Error, GateError
from belay._records import Decision
from belay._session import OPEN, Session
from belay._values import dumps, loads

if TYPE_CHECKING:
    from _typeshed import StrPath
    from agents import FunctionTool

    from belay.frameworks.langchain import GateMiddleware
    from belay.frameworks.pydantic_ai import GateCapability

Effect = Literal["read", "write", "irreversible"]
User = str | Mapping[str, Any]
Guarded = TypeVar("Guarded", bound=Callable[..., Any])

_EFFECTS = {
    "read": {"readOnlyHint": True, "destructiveHint": False},
    "write": {"readOnlyHint": False, "destructiveHint": False},
    "irreversible": {"readOnlyHint": False, "destructiveHint": True},
}


class Gate:
    """Decides which calls may be made.

    `source` is a folder of policies, an `.agent` file, or the URL of `belay serve`. A folder needs
    `tools`, unless they come through `guard` or `openai_agents`. Each tool is a write unless
    `effects` says otherwise, and `untrusted` names those whose results outsiders can write.
    """

    def __init__(
        self,
        source: StrPath,
        tools: Iterable[Any] | None = None,
        *,
        effects: Mapping[str, Effect] | None = None,
        untrusted: Iterable[str] = (),
        agent: str | None = None,
        token: str | None = None,
        store: StrPath | None = None,
        config: StrPath | None = None,
    ) -> None:
        place = os.fspath(source)
        self._agent, self._token, self._config = agent, token, config and os.path.abspath(config)
        self._is_remote = place.startswith(("http://", "https://"))
        self._source = place if self._is_remote else os.path.abspath(place)
        if not self._is_remote and not os.path.exists(place):
            raise Error(f"there is no {place}; name a folder of policies, an .agent file or a URL")
        is_folder = not self._is_remote and os.path.isdir(place)
        self._is_only_policies = is_folder and not any(Path(place).glob("*.agent"))
        self._store = store_address(store)
        self._effects, self._untrusted = dict(effects or {}), set(untrusted)
        self._tools: dict[str, _tools.Tool] = {}
        self._native: _native.Gate | None = None
        self._opening = threading.Lock()
        self._own_key = os.urandom(12).hex()
        self._add(_tools.describe(tools or ()))
        if tools is not None or not self._is_only_policies:
            self._open()

    def _add(self, tools: Iterable[_tools.Tool]) -> None:
        for tool in tools:
            if self._native and self._is_only_policies and tool["name"] not in self._tools:
                raise Error(f"the policies were typed without `{tool['name']}`; list it in `tools`")
            self._tools.setdefault(tool["name"], tool)

    def _open(self) -> _native.Gate:
        with self._opening:
            if self._native is None:
                self._native = self._connect()
                weakref.finalize(self, self._native.close)
            return self._native

    def _connect(self) -> _native.Gate:
        if not self._is_only_policies and (self._effects or self._untrusted):
            raise Error(
                "the agent states its actions' effects; leave out `effects` and `untrusted`"
            )
        if self._is_remote:
            return _native.Gate.server(self._source, self._token)
        tools = (self._agent or "tools", self._listed()) if self._is_only_policies else None
        return _native.Gate.here(self._source, tools, self._store, self._config)

    def _listed(self) -> str:
        if not self._tools:
            raise Error("a gate with only policies needs the tools; give them as `tools`")
        for name in {*self._effects, *self._untrusted} - self._tools.keys():
            raise Error(f"there is no tool `{name}`; there are {', '.join(self._tools)}")
        for name, effect in self._effects.items():
            if effect not in _EFFECTS:
                raise Error(f"the effect of `{name}` must be one of {', '.join(_EFFECTS)}")
            self._tools[name]["annotations"] |= _EFFECTS[effect]
        for name in self._untrusted:
            self._tools[name]["annotations"]["openWorldHint"] = True
        return dumps(list(self._tools.values()))

    def _post(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        native, body = self._native or self._open(), dumps(request)
        try:
            status, text = native.post(path, body, _traces.traceparent())
        except Error as error:
            raise GateError(str(error)) from None
        try:
            reply = dict(loads(text))
        except (ValueError, TypeError):
            raise GateError(
                f"the gate answered HTTP {status} with something else than JSON"
            ) from None
        if status != 200:
            raise GateError(str(reply.get("detail", f"HTTP {status}")), status)
        return reply

    def session(
        self, key: str, *, user: User | None = None, inputs: Mapping[str, Any] | None = None
    ) -> Session:
        """The session with your own id for a conversation. `user` is an id, or a whole principal."""
        caller = {} if user is None else {"on_behalf_of": user}
        return Session(self._post, key, caller, {"agent": self._agent, "inputs": inputs})

    def _current(self, key: object = None) -> Session:
        """The one that `with` has opened, or else that of the framework's own id."""
        for session in reversed(OPEN.get()):
            if session._post == self._post:
                return session
        return self.session(self._own_key if key is None else str(key))

    def decide(
        self,
        action: str,
        args: Mapping[str, Any],
        *,
        user: User | None = None,
        facts: Mapping[str, Any] | None = None,
    ) -> Decision:
        """The verdict on one call by itself. It stores nothing, and reserves nothing under a cap."""
        question = {"agent": self._agent, "action": action, "args": args, "facts": facts}
        return Decision.from_json(self._post("/v1/decide", question | {"on_behalf_of": user}))

    def approve(
        self,
        call: Decision | str,
        *,
        reason: str | None = None,
        args: Mapping[str, Any] | None = None,
    ) -> None:
        """Approves a call that waits, with any arguments changed. Then ask for it again."""
        self._rule(call, {"approve": True, "reason": reason, "args": args})

    def reject(self, call: Decision | str, *, reason: str | None = None) -> None:
        self._rule(call, {"approve": False, "reason": reason})

    def _rule(self, call: Decision | str, ruling: dict[str, Any]) -> None:
        approval = call if isinstance(call, str) else call.approval
        if not approval:
            raise Error("this call waits for no approval")
        self._post(f"/v1/approvals/{quote(approval, safe='')}", ruling)

    @overload
    def guard(self, function: Guarded, /) -> Guarded: ...
    @overload
    def guard(
        self, /, *, effect: Effect | None = None, untrusted: bool = False
    ) -> Callable[[Guarded], Guarded]: ...
    def guard(
        self, function: Any = None, /, *, effect: Effect | None = None, untrusted: bool = False
    ) -> Any:
        """A decorator. The function runs only if the gate allows it, and otherwise raises `Denied`."""
        from belay._functions import Function
        from belay.frameworks.functions import guarded

        scope = dict(sys._getframe(1).f_locals)

        def decorate(plain: Callable[..., Any]) -> Callable[..., Any]:
            tool = Function(plain, scope)
            if self._native and (effect or untrusted):
                raise Error(f"state the effect of `{tool.name}` where its tool or action is listed")
            self._add(_tools.describe([{"name": tool.name, "parameters": tool.schema}]))
            self._effects |= {tool.name: effect} if effect else {}
            self._untrusted |= {tool.name} if untrusted else set()
            return guarded(self, tool)

        return decorate(function) if function else decorate

    def langchain(self) -> GateMiddleware:
        """For `create_agent(middleware=[…])`. Put it last, so that it sees the call as it is made."""
        from belay.frameworks.langchain import GateMiddleware

        self._open()
        return GateMiddleware(self)

    def openai_agents(self, tools: Iterable[FunctionTool]) -> list[Any]:
        """Gated copies of the tools, for `Agent(tools=…)`."""
        from belay.frameworks.openai_agents import gated

        tools = list(tools)
        self._add(_tools.describe(tools))
        self._open()
        return [gated(self, tool) for tool in tools]

    def pydantic_ai(self) -> GateCapability:
        """For `Agent(capabilities=[…])`."""
        from belay.frameworks.pydantic_ai import GateCapability

        self._open()
        return GateCapability(self)
