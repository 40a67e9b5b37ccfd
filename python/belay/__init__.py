"""Run LLM agents whose every call is gated by code, or put that gate on the agent you have."""

from belay._agent import Agent, load
from belay._call import Call, current_call
from belay._errors import ApprovalNeeded, CompileError, Denied, Error, GateError, NotDone
from belay._gate import Gate
from belay._native import __version__
from belay._records import Decision, Diagnostic, Event, Finding, Run, Waiting
from belay._session import Session

__all__ = [
    "Agent",
    "ApprovalNeeded",
    "Call",
    "CompileError",
    "Decision",
    "Denied",
    "Diagnostic",
    "Error",
    "Event",
    "Finding",
    "Gate",
    "GateError",
    "NotDone",
    "Run",
    "Session",
    "Waiting",
    "__version__",
    "current_call",
    "load",
]
