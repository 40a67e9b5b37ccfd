"""What Belay raises, and the one exception that it listens for."""

import json

from belay._records import Decision, Diagnostic


class Error(Exception):
    """Something could not be done at all. A run that falls short of its goal is no error."""


class CompileError(Error):
    """An agent or its policies have faults. The message shows each in its source."""

    def __str__(self) -> str:
        return "\n" + str(self.args[0])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        names = Diagnostic.__dataclass_fields__
        found = json.loads(self.args[1])
        return [Diagnostic(**{name: each[name] for name in names}) for each in found]


class GateError(Error):
    """The gate could not be reached or gave no verdict, so nothing is allowed."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Denied(Error):
    """The gate stopped a guarded function or withheld its result. The message is for the model."""

    def __init__(self, message: str, decision: Decision) -> None:
        super().__init__(message, decision)
        self.decision = decision

    def __str__(self) -> str:
        return str(self.args[0])


class ApprovalNeeded(Denied):
    """A guarded function waits for a person. Call it again once they have answered."""


class NotDone(Exception):
    """Raise this from a write that failed and has certainly changed nothing.

    After any other exception, the write counts as one that may have happened.
    """
