// Plays conversation.json through the Vercel AI SDK with its own mock model, and writes the messages that it keeps for
// a model and for a user interface into the current folder.

import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { jsonSchema, readUIMessageStream, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";

const [{ user }, ...steps] = JSON.parse(readFileSync(new URL("conversation.json", import.meta.url)));
const everyCall = steps.flatMap((step) => step.calls);

function nextReply() {
  const calls = steps.shift()?.calls ?? [];
  const chunks = [
    { type: "text-start", id: "t" },
    { type: "text-delta", id: "t", delta: "好的。" },
    { type: "text-end", id: "t" },
  ];
  for (const { id, name, args } of calls) {
    chunks.push({ type: "tool-call", toolCallId: id, toolName: name, input: JSON.stringify(args) });
  }
  const finishReason = { unified: calls.length ? "tool-calls" : "stop" };
  chunks.push({ type: "finish", finishReason, usage: { inputTokens: {}, outputTokens: {} } });
  return { stream: simulateReadableStream({ chunks }) };
}

function execute(args) {
  const call = everyCall.find((call) => isDeepStrictEqual(call.args, args));
  if (call.error) throw new Error(call.error);
  return call.result;
}

const inputSchema = jsonSchema({ type: "object" });
const result = streamText({
  model: new MockLanguageModelV3({ doStream: async () => nextReply() }),
  tools: Object.fromEntries(everyCall.map(({ name }) => [name, tool({ inputSchema, execute })])),
  stopWhen: stepCountIs(10),
  prompt: user,
});

let shown;
for await (shown of readUIMessageStream({ stream: result.toUIMessageStream() }));
const asked = { id: "1", role: "user", parts: [{ type: "text", text: user }] };
writeFileSync("vercel-ui.log", JSON.stringify({ messages: [asked, shown] }));

const { messages } = await result.response;
writeFileSync("vercel-model.log", JSON.stringify([{ role: "user", content: user }, ...messages], null, 2));
