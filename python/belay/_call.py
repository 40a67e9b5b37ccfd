"""What a function can learn of the call that it serves."""

from contextvars import ContextVar
from dataclasses import dataclass

from belay._errors import Error


@dataclass(frozen=True)
class Call:
    action: str
    idempotency_key: str
    """The same for every attempt at one effect, across retries and crashes."""


CURRENT: ContextVar[Call] = ContextVar("belay call")


def current_call() -> Call:
    """The call that this function is serving."""
    try:
        return CURRENT.get()
    except LookupError:
        raise Error("`current_call` is for a function that a run is calling") from None
