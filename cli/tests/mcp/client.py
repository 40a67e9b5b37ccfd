"""Drives `belay mcp support.agent` with the Python SDK: client.py MODE BELAY [URL ISSUER].

MODE is `legacy`, `auto` or a revision. It prints the revision that was spoken.
"""

import asyncio
import contextlib
import subprocess
import sys
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

MODE, BELAY, *REMOTE = sys.argv[1:]


class Person:
    """Keeps the tokens, and consents at the issuer as a browser would."""

    tokens = client = consent = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client_info):
        self.client = client_info

    async def visit(self, page):
        assert page.startswith(REMOTE[1]), page
        async with httpx2.AsyncClient(trust_env=False) as browser:
            back = httpx2.URL((await browser.get(page)).headers["location"])
        self.consent = AuthorizationCodeResult(**back.params)

    async def come_back(self):
        return self.consent


def connect(name, **options):
    if not REMOTE:
        server = StdioServerParameters(command=BELAY, args=["mcp", "support.agent"])
        return Client(stdio_client(server), mode=MODE, **options)
    url = REMOTE[0].replace("NAME", name)
    person = Person()
    about = OAuthClientMetadata(redirect_uris=["http://127.0.0.1/callback"])
    auth = OAuthClientProvider(url, about, person, person.visit, person.come_back)
    return Client(url, mode=MODE, auth=auth, **options)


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

    async def follow(subscription):
        async for _ in subscription:
            changed.set()

    async with contextlib.AsyncExitStack() as stack:
        client = await stack.enter_async_context(connect("one", message_handler=hear))
        # An application that never asked for the new revision does not subscribe.
        if MODE == "2026-07-28":
            subscription = await stack.enter_async_context(client.listen(tools_list_changed=True))
            stack.callback(asyncio.create_task(follow(subscription)).cancel)
        print(client.protocol_version)
        assert await names(client) == ["find_customer"]
        assert "not offered" in await refusal(client, "refund", {"amount": 1})
        found = await client.call_tool("find_customer", {"email": "ana@example.com"})
        assert found.structured_content == {"id": "C", "orders": ["A"]}
        await asyncio.wait_for(changed.wait(), 60)
        tools = (await client.list_tools()).tools
        assert tools[1].input_schema["properties"]["id"]["enum"] == ["A"], tools
        assert "bad_arguments" in await refusal(client, "get_order", {"id": "B"})
        await client.call_tool("get_order", {"id": "A"})
        async with connect("two") as other:
            assert await names(other) == ["find_customer"]

        assert "need a manager" in await refusal(client, "refund", {"amount": 800})
        for _ in range(2):
            assert "needs approval" in await refusal(client, "refund", {"amount": 40})
        approval = await asyncio.to_thread(
            subprocess.run, [BELAY, "resume", "last", "--approve"], capture_output=True
        )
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
