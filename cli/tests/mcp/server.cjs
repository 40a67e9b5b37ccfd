// A server of the TypeScript SDK: on stdio, or with an issuer's address on HTTP behind OAuth.

const http = require("node:http");
const sdk = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");
const { toNodeHandler } = require("@modelcontextprotocol/node");
const { z } = require("zod");

const issuer = process.argv[2];

function makeServer({ era }) {
  const server = new sdk.McpServer({ name: "shop", version: "1" });
  const revision = era === "modern" ? "2026-07-28" : "2025-11-25";
  const city = z.string().meta({ "x-mcp-header": "City" });
  server.registerTool("look_up", { inputSchema: z.object({ city }) }, ({ city }) => ({
    content: [],
    structuredContent: { city, revision },
  }));
  server.registerTool("decline", {}, () => ({
    content: [{ type: "text", text: "the card was declined" }],
    isError: true,
  }));
  server.registerTool("pay_and_crash", { outputSchema: z.object({ receipt: z.string() }) }, () => ({
    content: [],
    structuredContent: { receipt: 7 },
  }));
  return server;
}

async function makeHandler(url) {
  const metadata = {
    oauthMetadata: await (await fetch(`${issuer}/.well-known/oauth-authorization-server`)).json(),
    resourceServerUrl: new URL(url),
  };
  async function verifyAccessToken(token) {
    const resource = await (await fetch(`${issuer}/resource-of?token=${token}`)).json();
    if (resource !== url) {
      throw new sdk.OAuthError(sdk.OAuthErrorCode.InvalidToken, "it is not for this server");
    }
    return { token, clientId: "any", scopes: [], expiresAt: Date.now() / 1000 + 60 };
  }
  const signIn = sdk.requireBearerAuth({
    verifier: { verifyAccessToken },
    resourceMetadataUrl: sdk.getOAuthProtectedResourceMetadataUrl(new URL(url)),
  });
  const mcp = sdk.createMcpHandler(makeServer);
  return toNodeHandler({
    async fetch(request) {
      const authInfo = sdk.oauthMetadataResponse(request, metadata) ?? (await signIn(request));
      return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
    },
  });
}

if (issuer) {
  const listener = http.createServer().listen(0, "127.0.0.1", async () => {
    const url = `http://127.0.0.1:${listener.address().port}/mcp`;
    listener.on("request", await makeHandler(url));
    console.log(url);
  });
} else {
  serveStdio(makeServer);
}
