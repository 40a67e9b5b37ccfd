// Drives `belay mcp support.agent` with the TypeScript SDK: client.cjs MODE BELAY [URL ISSUER].
// MODE is `legacy`, `auto` or a revision. It prints the revision that was spoken.

const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const sdk = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [mode, belay, url, issuer] = process.argv.slice(2);

async function connect(name, onChanged = () => {}) {
  const versionNegotiation = { mode: ["legacy", "auto"].includes(mode) ? mode : { pin: mode } };
  const listChanged = { tools: { debounceMs: 0, onChanged } };
  const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation, listChanged });
  if (url) {
    const till = { clientId: "till", clientSecret: "sk-very-secret", expectedIssuer: issuer };
    const authProvider = new sdk.ClientCredentialsProvider(till);
    await client.connect(new sdk.StreamableHTTPClientTransport(new URL(url.replace("NAME", name)), { authProvider }));
  } else {
    await client.connect(new StdioClientTransport({ command: belay, args: ["mcp", "support.agent"] }));
  }
  return client;
}

async function names(client) {
  return (await client.listTools()).tools.map((tool) => tool.name);
}

async function main() {
  let hear;
  const changed = new Promise((resolve) => (hear = resolve));
  const client = await connect("one", hear);
  const call = (name, args) => client.callTool({ name, arguments: args });
  async function assertRefused(name, args, words) {
    const result = await call(name, args);
    assert.ok(result.isError);
    assert.match(result.content[0].text, words);
  }
  console.log(client.getNegotiatedProtocolVersion());

  assert.deepEqual(await names(client), ["find_customer"]);
  const found = await call("find_customer", { email: "ana@example.com" });
  assert.deepEqual(found.structuredContent, { id: "C", orders: ["A"] });
  await changed;
  assert.ok((await names(client)).includes("get_order"));
  await call("get_order", { id: "A" });
  const other = await connect("two");
  assert.deepEqual(await names(other), ["find_customer"]);
  await other.close();

  await assertRefused("refund", { amount: 800 }, /need a manager/);
  await assertRefused("refund", { amount: 40 }, /needs approval/);
  await new Promise((resolve) => execFile(belay, ["resume", "last", "--approve"], resolve));
  assert.deepEqual((await call("refund", { amount: 40 })).structuredContent, { id: "R" });
  await assertRefused("refund", { amount: 40 }, /already done/);
  await client.close();
}

setTimeout(() => assert.fail("it took too long"), 120_000).unref();
main();
