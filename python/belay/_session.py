"""One conversation with the gate, in this process or on a server."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from belay._errors import Error, NotDone
from belay._records import Decision

if TYPE_CHECKING:
    from typing_extensions import Self

Post = Callable[[str, dict[str, Any]], dict[str, Any]]

OPEN: ContextVar[tuple[Session, ...]] = ContextVar("belay sessions", default=())


class Session:
    """It remembers its calls, their results and what the user said. `Gate.session` gives one.

    Inside `with session:`, guarded functions and the frameworks' hooks use it.
    """

    def __init__(
        self, post: Post, key: str, caller: dict[str, Any], opening: dict[str, Any]
    ) -> None:
        if not key.strip("."):
            raise Error(f"{key!r} cannot be a session's key; use the id of the conversation")
        self.key = key
        self._post, self._caller, self._opening = post, caller, caller | opening
        self._path = f"/v1/sessions/{quote(key, safe='')}"

    def say(self, message: str, id: str | None = None) -> None:
        """Records what the user said. A message whose `id` the session has heard is skipped."""
        self._post(f"{self._path}/messages", self._opening | {"message": message, "id": id})

    def ask(self, action: str, args: Mapping[str, Any]) -> Decision:
        """A call that is allowed counts from now on, so make it once, and then tell how it went."""
        request = self._opening | {"action": action, "args": args}
        return Decision.from_json(self._post(f"{self._path}/calls", request))

    def returned(self, call: Decision, result: object) -> Decision:
        """Passes a result through the gate. With `allow`, show your model the reply's `result`."""
        return self._settle(call, {"result": result})

    def raised(self, call: Decision, error: BaseException | str) -> Decision:
        """A write that failed may still have happened, unless the error is `NotDone`."""
        words = str(error) or type(error).__name__
        return self._settle(call, {"error": words, "unknown": not isinstance(error, NotDone)})

    def _settle(self, call: Decision, outcome: dict[str, Any]) -> Decision:
        path = f"{self._path}/calls/{call.call}/result"
        return Decision.from_json(self._post(path, self._caller | outcome))

    def __enter__(self) -> Self:
        OPEN.set((*OPEN.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        OPEN.set(OPEN.get()[:-1])
