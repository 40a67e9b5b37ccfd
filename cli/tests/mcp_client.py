"""Drives `belay mcp support.agent` with the official SDK: mcp_client.py BELAY [URL]."""

import asyncio
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

BELAY, *URL = sys.argv[1:]


def connect(**options):
    server = StdioServerParameters(command=BELAY, args=["mcp", "support.agent"])
    return Client(URL[0] if URL else stdio_client(server), **options)


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def refusal(client, name, arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error, result
    return result.content[0].text


async def main():
    changed = asyncio.Event()

    async def hear(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            changed.set()

    async with connect(message_handler=hear) as client:
        assert await names(client) == ["find_customer"]
        assert "not offered" in await refusal(client, "refund", {"amount": 1})
        found = await client.call_tool("find_customer", {"email": "ana@example.com"})
        assert found.structured_content == {"id": "C", "orders": ["A"]}
        await asyncio.wait_for(changed.wait(), 60)
        tools = (await client.list_tools()).tools
        assert tools[1].input_schema["properties"]["id"]["enum"] == ["A"], tools
        assert "bad_arguments" in await refusal(client, "get_order", {"id": "B"})
        await client.call_tool("get_order", {"id": "A"})
        async with connect() as other:
            assert await names(other) == ["find_customer"]

        assert "need a manager" in await refusal(client, "refund", {"amount": 800})
        for _ in range(2):
            assert "needs approval" in await refusal(client, "refund", {"amount": 40})
        approval = await asyncio.to_thread(subprocess.run, [BELAY, "resume", "last", "--approve"])
        assert approval.returncode == 3
        await client.call_tool("get_order", {"id": "A"})
        assert (await client.call_tool("refund", {"amount": 40.0})).structured_content == {
            "id": "R"
        }
        assert "already done" in await refusal(client, "refund", {"amount": 40})

        changed.clear()
        rule = 'package belay.offer\ndeny contains "shut" if input.action.name == "get_order"\n'
        await asyncio.to_thread(Path("policies/shut.rego").write_text, rule)
        while "get_order" in await names(client):
            await asyncio.wait_for(changed.wait(), 60)
            changed.clear()


asyncio.run(main())
