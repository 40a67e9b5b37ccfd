// The official AG-UI client against `belay serve`, with a model that writes only as fast as the client reads.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");
const { HttpAgent } = require("@ag-ui/client");

/** What the model does at each request: a function of `write`, which gives the reason to finish with. */
const script = [];

const model = createServer(async (request, response) => {
  await once(request.resume(), "end");
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (delta, reason = null) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`);
  const reason = await script.shift()(send);
  if (!reason) return response.destroy();
  send({}, reason);
  response.end("data: [DONE]\n\n");
});

const until = async (holds) => {
  for (const started = Date.now(); !holds(); await new Promise((resolve) => setTimeout(resolve, 2)))
    assert(Date.now() - started < 60_000, `it never happened: ${holds}`);
};

async function converse(url) {
  const agent = new HttpAgent({ url: `${url}/v1/agents/desk/ag-ui`, threadId: "会话" });
  let snapshots = 0;
  agent.subscribe({ onMessagesSnapshotEvent: () => void snapshots++ });
  const contents =  () => agent.messages.map((message) => message.content);
  const say = (content) => agent.addMessage({ id: `u${agent.messages.length}`, role: "user", content });
  const writes = async (send, pieces) => {
    for (const [at, content] of pieces.entries()) {
      send({ content });
      await until(() => contents().at(-1) === pieces.slice(0, at + 1).join(""));
    }
  };

  script.push(async (send) => {
    await writes(send, ["好的，", "我来", "办理。"]);
    send({ tool_calls: [{ index: 0, id: "c", function: { name: "refund", arguments: '{"amount":40}' } }] });
    return "tool_calls";
  });
  say("请退我四十元");
  await agent.runAgent();
  const [asked] = agent.pendingInterrupts;
  assert.equal(asked.message, "确认退款？");

  // The first attempt breaks off, and its words are taken back.
  script.push((send) => writes(send, ["已经", "退了四百"]));
  script.push(async (send) => (await writes(send, ["已退款", "四十元。"]), "stop"));
  await agent.runAgent({ resume: [{ interruptId: asked.id, status: "resolved", payload: { approved: true } }] });
  const expected = ["请退我四十元", "好的，我来办理。", "已退款四十元。"];
  assert.deepEqual(contents(), expected);

  // The connection drops after each number of pieces in turn, and the model writes on meanwhile.
  const pieces = ["三到", "五个", "工作日", "到账", "😀"];
  for (let seen = 1; seen <= pieces.length; seen++) {
    let [isDropped, isAhead] = [false, false];
    const isStillWriting = seen % 2 === 1;
    script.push(async (send) => {
      await writes(send, pieces.slice(0, seen));
      agent.abortRun();
      await until(() => isDropped);
      pieces.slice(seen).forEach((content) => send({ content }));
      isAhead = true;
      if (isStillWriting) await until(() => contents().at(-1) === pieces.join(""));
      return "stop";
    });
    say(`多久到账？${seen}`);
    await agent.runAgent().catch(() => {});
    isDropped = true;
    await until(() => isAhead);
    await agent.runAgent();
    expected.push(`多久到账？${seen}`, pieces.join(""));
    assert.deepEqual(contents(), expected);
  }

  const reloaded = new HttpAgent({ url: agent.url, threadId: "会话" });
  await reloaded.runAgent();
  assert.deepEqual(reloaded.messages, agent.messages);
  // Only the attempt that broke off had the window drawn again.
  assert.deepEqual([script.length, snapshots], [0, 1]);
}

async function main() {
  await once(model.listen(0, "127.0.0.1"), "listening");
  writeFileSync("belay.toml", `[models.default]\nname = "m"\nbase_url = "http://127.0.0.1:${model.address().port}"`);
  const server = spawn(process.argv[2], ["serve", ".", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => server.kill());
  for await (const line of createInterface(server.stderr)) {
    const [url] = line.match(/http:\S+/) ?? [];
    if (url) await converse(url).then(() => process.exit());
  }
  process.exit(1);
}

main();
