"""A LangGraph agent whose tool calls Belay gates: python3 gated.py [URL of `belay serve`]."""

import json
import operator
import sys
import urllib.request
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

BELAY = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8700"
Json = dict[str, Any]

# These two stand in for your model and your tools.
PROPOSALS: list[Json] = [
    {"action": "refund", "args": {"amount": 40}},
    {"action": "find_customer", "args": {"email": "ana@example.com"}},
    {"action": "get_order", "args": {"id": "A-1"}},
    {"action": "refund", "args": {"amount": 90}},
    {"action": "refund", "args": {"amount": 40}},
]
RESULTS: Json = {
    "find_customer": {"id": "C-1", "orders": ["A-1"]},
    "get_order": {"id": "A-1", "status": "delivered", "paid": 80},
    "refund": {"id": "R-1"},
}


class State(TypedDict, total=False):
    turn: int
    call: Json
    verdict: str
    history: Annotated[list[Json], operator.add]


def model(state: State) -> State:
    return {"call": PROPOSALS[state["turn"]], "turn": state["turn"] + 1}


def gate(state: State) -> State:
    """Belay derives the facts from the earlier calls. If it cannot answer, this raises."""
    question = json.dumps({"agent": "support", **state["call"], "history": state["history"]})
    with urllib.request.urlopen(f"{BELAY}/v1/decide", question.encode(), timeout=10) as reply:
        decision = json.load(reply)
    reasons = [finding["message"] for finding in decision["findings"]]
    print(decision["verdict"], state["call"], *reasons)
    return {"verdict": decision["verdict"]}


def tool(state: State) -> State:
    call, verdict = state["call"], state["verdict"]
    if verdict == "allow" or (verdict == "ask" and interrupt(call) is True):
        return {"history": [{**call, "result": RESULTS[call["action"]]}]}
    return {}


graph = StateGraph(State).add_sequence([model, gate, tool]).add_edge(START, "model")
graph.add_conditional_edges("tool", lambda state: "model" if PROPOSALS[state["turn"] :] else END)
agent = graph.compile(InMemorySaver()).with_config(configurable={"thread_id": "1"})

agent.invoke(State(turn=0, history=[]))
approved = agent.invoke(Command(resume=True))
print("refunded", approved["history"][-1]["result"])
