"""One tool call under the gate, as every framework needs it. Whatever goes wrong, it says no."""

import json
import logging
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from belay import _tools
from belay._errors import Error, GateError, NotDone
from belay._gate import Gate
from belay._records import Decision, Finding
from belay._session import Session
from belay._values import dumps

# What a model gives to an agent that it calls as a tool arrives there as a user's message.
_IS_IN_A_TOOL: ContextVar[bool] = ContextVar("belay in a tool", default=False)
_MOST_REMEMBERED = 10_000


class Recent(OrderedDict[Any, Any]):
    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        if len(self) > _MOST_REMEMBERED:
            self.popitem(last=False)


# The messages that sessions have heard. It only saves requests, since a session skips them too.
_HEARD = Recent()


@dataclass(frozen=True)
class Shown:
    """What a model is to see in place of a tool's own result."""

    value: Any
    is_withheld: bool

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else dumps(self.value)


def withheld(why: str) -> Shown:
    return Shown(f"The call was made, but its result is withheld: {why}", True)


def refusal(decision: Decision) -> str:
    if decision.verdict == "ask":
        return f"Not run yet. It waits for approval, so ask again later: {decision.message}"
    return f"Refused: {decision.message}"


def is_changed(result: object, shown: object) -> bool:
    """The gate reads a text that holds JSON as that JSON, and gives it back so."""

    def exact(text: str) -> object:
        return json.loads(text, parse_float=Decimal)

    if isinstance(result, str) and result != shown:
        with suppress(ValueError):
            return exact(result.strip() or "null") != exact(dumps(shown))
    return exact(dumps(result)) != exact(dumps(shown))


def check_error(error: Exception, shown: str) -> None:
    """Code further out may show an exception to the model, so one with withheld words is replaced."""
    if " ".join(str(error).split())[:500] not in " ".join(shown.split()):
        raise Error(shown) from error


def as_json(result: object) -> object:
    """A framework shows its model the text of whatever else a tool returns."""
    try:
        dumps(result)
    except (ValueError, RecursionError):
        return str(result)
    return result


class GatedCall:
    def __init__(
        self, gate: Gate, key: object, tool: Any, name: str, args: Mapping[str, Any]
    ) -> None:
        """`key` is the framework's id for the conversation, and `tool` has the parameters' schema."""
        self.gate, self.name, self.args = gate, name, args
        self.key, self._tool = key, tool
        # Gives the arguments as the tool's own validators will leave them.
        self.validate: Callable[[Any], Mapping[str, Any]] | None = None
        self._session: Session | None = None
        self.decision = Decision("deny", [Finding("unasked", "the gate was not asked")])

    def ask(self, said: Iterable[tuple[str, str]] = ()) -> Decision:
        """`said` is the user's messages, each after an id."""
        try:
            self._session = session = self._session or self.gate._current(self.key)
            for id, text in () if _IS_IN_A_TOOL.get() else said:
                mark = (self.gate._own_key, session.key, dumps(session._caller), id)
                if text and mark not in _HEARD:
                    session.say(text, id)
                    _HEARD[mark] = True
            listed = self.gate._tools.get(self.name) or next(_tools.describe([self._tool]))
            schema = listed["inputSchema"]
            args = _tools.as_it_will_run(self.args, schema, schema)
            # If they are not valid, the framework will not run the tool.
            with suppress(ValueError, TypeError):
                args = {**args, **self.validate(self.args)} if self.validate else args
            self.decision = session.ask(self.name, args)
        except Exception as error:
            self._fail_closed(error)
        return self.decision

    def approve(self, changed: Mapping[str, Any] | None = None) -> Decision:
        """Passes on a yes that came through the framework, for the user and for an approver."""
        answered: set[str] = set()
        while (
            (approval := self.decision.approval) and approval not in answered and len(answered) < 2
        ):
            answered.add(approval)
            try:
                self.gate.approve(approval, args=changed)
                self.args, changed = {**self.args, **(changed or {})}, None
            except GateError as error:
                # It takes another person's word, or has been answered elsewhere meanwhile.
                if changed or error.status not in (403, 404, 409):
                    self._fail_closed(error)
                    break
            self.ask()
        return self.decision

    def reject(self, reason: str | None) -> None:
        if self.decision.approval:
            with suppress(GateError):
                self.gate.reject(self.decision, reason=reason)
        self.release("a person did not approve it")

    def release(self, why: str) -> None:
        """For a call that was allowed, and is not made after all."""
        if self.decision.allowed:
            self.raised(NotDone(why))
        self.decision = Decision("deny", [Finding("rejected", why)])

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _IS_IN_A_TOOL.set(True)
        try:
            yield
        finally:
            _IS_IN_A_TOOL.reset(token)

    def returned(self, result: object) -> Shown | None:
        """None if the model may see the result as it is."""
        try:
            assert self._session
            result = as_json(result)
            decision = self._session.returned(self.decision, result)
        except Exception as error:
            return self._cannot_screen(error)
        if not decision.allowed:
            return withheld(decision.message)
        return Shown(decision.result, False) if is_changed(result, decision.result) else None

    def raised(self, error: BaseException | str) -> Shown:
        """What the model may be told of a failure."""
        try:
            assert self._session
            decision = self._session.raised(self.decision, error)
        except Exception as trouble:
            return self._cannot_screen(trouble)
        return Shown(f"The tool failed: {decision.result or decision.message}", True)

    def _cannot_screen(self, error: Exception) -> Shown:
        logging.getLogger("belay").error("the result of `%s` is withheld: %s", self.name, error)
        return withheld("the gate could not be asked")

    def _fail_closed(self, error: Exception) -> None:
        logging.getLogger("belay").error("`%s` is not run: %s", self.name, error)
        self.decision = Decision("deny", [Finding("gate_error", "the gate could not be asked")])
