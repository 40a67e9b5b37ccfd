"""What a run and the gate tell their caller."""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

Output = TypeVar("Output")


@dataclass(frozen=True)
class Diagnostic:
    code: str
    message: str
    file: str
    line: int
    column: int
    help: str


@dataclass(frozen=True)
class Waiting:
    """What a person is asked. An `outcome` is whether a write happened."""

    id: str
    kind: Literal["question", "message", "approval", "outcome"]
    prompt: str
    action: str | None
    args: dict[str, Any] | None
    rules: list[str]


@dataclass(frozen=True)
class Run(Generic[Output]):
    """How a run stands. `output` is None until it has finished."""

    id: str
    status: Literal["finished", "waiting", "interrupted", "failed"]
    output: Output | None
    waiting: Waiting | None
    reply: str | None
    reason: str | None
    facts: dict[str, Any] = field(repr=False)
    report: dict[str, Any] = field(repr=False)
    """All of it, as `belay run --format json` prints it."""


@dataclass(frozen=True)
class Event(Generic[Output]):
    """One entry of a run's log. The last of a stream has the type `stopped`, and the run."""

    type: str
    text: str
    """As `belay run` would tell it. Many events have none."""
    data: dict[str, Any] = field(repr=False)
    run: Run[Output] | None = None


@dataclass(frozen=True)
class Finding:
    rule: str
    message: str


@dataclass(frozen=True)
class Decision:
    """The gate's word on a call or on its result. Only `allow` is permission."""

    verdict: Literal["allow", "deny", "ask"]
    findings: list[Finding]
    warnings: list[Finding] = field(default_factory=list)
    run: str | None = None
    call: str | None = None
    approval: str | None = None
    """With `ask`, the id to approve or reject."""
    waited: bool = False
    """A person has been asked about this call."""
    result: Any = None
    """The result or the error, as a model may see it."""

    @classmethod
    def from_json(cls, reply: dict[str, Any]) -> "Decision":
        def findings(part: str) -> list[Finding]:
            return [Finding(each["rule"], each["message"]) for each in reply[part]]

        names = ("run", "call", "approval", "waited", "result")
        rest = {name: reply[name] for name in names if name in reply}
        return cls(reply["verdict"], findings("findings"), findings("warnings"), **rest)

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"

    @property
    def rules(self) -> list[str]:
        return [finding.rule for finding in self.findings]

    @property
    def message(self) -> str:
        return "; ".join(finding.message for finding in self.findings)

    def __bool__(self) -> bool:
        return self.allowed
