"""LangGraph's side of bench/scale.py, which runs it in a process of its own."""

import asyncio
import json
import operator
import sqlite3
import sys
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


def extend(messages: list[Json], writes: Sequence[list[Json]]) -> list[Json]:
    return messages + [message for write in writes for message in write]


class Whole(TypedDict):
    messages: Annotated[list[Json], operator.add]


class Delta(TypedDict):
    messages: Annotated[list[Json], DeltaChannel(extend)]


def post(url: str, body: Json) -> Any:  # noqa: ANN401
    with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
        return json.load(reply)


def rounds(schema: type[Whole] | type[Delta], count: int, url: str, store: Path) -> None:
    def model(_: object) -> Json:
        return {"messages": [post(f"{url}/chat/completions", {})["choices"][0]["message"]]}

    def tool(state: Any) -> Json:  # noqa: ANN401
        result = post(f"{url}/step", {"n": len(state["messages"]) // 2 + 1})
        return {"messages": [{"role": "tool", "tool_call_id": "c", "content": str(result)}]}

    graph: Any = StateGraph(schema)
    graph.add_sequence([model, tool]).add_edge(START, "model")
    graph.add_conditional_edges(
        "tool", lambda s: "model" if len(s["messages"]) < 2 * count else END
    )
    connection = sqlite3.connect(store, check_same_thread=False)
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 3 * count}
    ended = graph.compile(SqliteSaver(connection)).invoke(
        {"messages": []}, config, durability="sync"
    )
    assert len(ended["messages"]) == 2 * count
    connection.close()


async def many(waiting: int, active: int, port: int, store: Path) -> None:
    async def step(state: Any) -> Json:  # noqa: ANN401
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
        case [kind, count, url, store]:
            rounds(Delta if kind == "delta" else Whole, int(count), url, Path(store))
