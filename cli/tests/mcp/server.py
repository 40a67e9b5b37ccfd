"""A server of the Python SDK: on stdio, or with an issuer's address on HTTP behind OAuth."""

import sys
from typing import Annotated

import httpx2
from loopback import serve
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field


def make_server(**options):
    server = MCPServer("shop", log_level="CRITICAL", **options)

    @server.tool()
    def look_up(
        city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})], context: Context
    ) -> dict[str, str]:
        return {"city": city, "revision": context.protocol_version}

    @server.tool()
    def decline() -> str:
        raise ToolError("the card was declined")

    @server.tool()
    def pay_and_crash() -> str:
        raise OSError("cannot write the receipt")

    return server


class Verifier:
    async def verify_token(self, token):
        async with httpx2.AsyncClient(trust_env=False) as http:
            answer = await http.get(f"{sys.argv[1]}/resource-of", params={"token": token})
        if resource := answer.json():
            return AccessToken(token=token, client_id="any", scopes=[], resource=resource)


def make_app(url):
    auth = AuthSettings(
        issuer_url=sys.argv[1], resource_server_url=url, validate_token_resource=True
    )
    return make_server(auth=auth, token_verifier=Verifier()).streamable_http_app()


if len(sys.argv) > 1:
    serve(make_app, "/mcp")
else:
    make_server().run()
