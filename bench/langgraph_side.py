"""LangGraph's side of the benchmarks, which run it in a process of its own."""

import asyncio
import json
import operator
import sqlite3
import sys
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

Json = dict[str, Any]
PICK = {"tool_calls": [{"id": "c", "function": {"name": "step", "arguments": "{}"}}]}


def extend(messages: list[Json], writes: Sequence[list[Json]]) -> list[Json]:
    return messages + [message for write in writes for message in write]


class Whole(TypedDict):
    messages: Annotated[list[Json], operator.add]


class Delta(TypedDict):
    messages: Annotated[list[Json], DeltaChannel(extend)]


def post(url: str, body: Json) -> Any:
    with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
        return json.load(reply)


def rounds(kind: str, count: int, url: str | None, store: Path) -> float:
    """With no URL, the model and the tool do nothing. Gives the µs of a round."""

    def model(_: object) -> Json:
        reply = post(f"{url}/chat/completions", {})["choices"][0]["message"] if url else PICK
        return {"messages": [reply]}

    def tool(state: Any) -> Json:
        n = len(state["messages"]) // 2 + 1
        result = post(f"{url}/step", {"n": n}) if url else n
        return {"messages": [{"role": "tool", "tool_call_id": "c", "content": str(result)}]}

    graph: Any = StateGraph(Delta if kind == "delta" else Whole)
    graph.add_sequence([model, tool]).add_edge(START, "model")
    graph.add_conditional_edges(
        "tool", lambda s: "model" if len(s["messages"]) < 2 * count else END
    )
    connection = sqlite3.connect(store, check_same_thread=False)
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 3 * count}
    saver = None if kind == "none" else SqliteSaver(connection)
    agent, started = graph.compile(saver), time.perf_counter()
    ended = agent.invoke({"messages": []}, config, durability="sync" if saver else None)
    micros = (time.perf_counter() - started) / count * 1e6
    assert len(ended["messages"]) == 2 * count
    connection.close()
    return micros


async def many(waiting: int, active: int, port: int, store: Path) -> None:
    async def step(state: Any) -> Json:
        if not state["messages"]:
            interrupt("What is n?")
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"POST /hang HTTP/1.0\r\ncontent-length: 2\r\n\r\n{}")
        return {"messages": [{"content": await reader.read()}]}

    graph: Any = StateGraph(Whole)
    async with AsyncSqliteSaver.from_conn_string(str(store)) as saver:
        agent = graph.add_node(step).add_edge(START, "step").compile(saver)

        async def start(thread: int, messages: list[Json]) -> None:
            await agent.ainvoke({"messages": messages}, {"configurable": {"thread_id": thread}})

        for thread in range(waiting):
            await start(thread, [])
        await asyncio.gather(*(start(waiting + each, [{"n": 1}]) for each in range(active)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["many", waiting, active, port, store]:
            asyncio.run(many(int(waiting), int(active), int(port), Path(store)))
        case ["timed", kind, count, store]:
            print(json.dumps({"micros": rounds(kind, int(count), None, Path(store))}))
        case [kind, count, url, store]:
            rounds(kind, int(count), url, Path(store))
