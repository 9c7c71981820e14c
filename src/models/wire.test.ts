import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toolCallsOf, user } from "../conversation/message.js";
import { createModel } from "./client.js";
import { resolveProfile } from "./resolve.js";

const folder = join(process.env.FIELD_DATA ?? "", "wire");
const MODELS = {
  anthropic: "anthropic/claude-sonnet-5-5",
  deepseek: "deepseek/deepseek-flash",
  "openai-chat": "openai/gpt-5.4-mini@chat",
  "openai-responses": "openai/gpt-5.4-mini",
  openrouter: "openrouter/anthropic/claude-haiku-4.5",
};

function replay(file, index) {
  const entry = JSON.parse(readFileSync(join(folder, file), "utf8"))[index];
  const id = MODELS[file.split("/")[0]];
  const profile = { ...resolveProfile(id), stream: entry.contentType.includes("event-stream") };
  const fetch = async () =>
    new Response(entry.body, { status: entry.status, headers: { "content-type": entry.contentType } });
  const model = createModel({
    id,
    profile,
    evidence: "recorded",
    connection: { baseUrl: "http://x.invalid", apiKey: "k", fetch, now: () => 0 },
  });
  const request = { messages: [user("hi")], maxOutputTokens: 10_000 };
  return entry.path.endsWith("/compact") ? model.compact(request) : model.complete(request);
}

/** The reply's text and calls, read from the raw body without the adapters. */
function said(body) {
  const events = body.startsWith("{")
    ? [JSON.parse(body)]
    : [...body.matchAll(/^data: (\{.*)$/gm)].map((line) => JSON.parse(line[1]));
  const blocks = events.flatMap((event) => [
    ...(event.content ?? []),
    ...(event.object === "response" ? event.output.flatMap((item) => [item, ...(item.content ?? [])]) : []),
    ...[event.content_block, event.delta, event.type === "response.output_item.added" && event.item].filter(Boolean),
  ]);
  const chat = events.map((event) => event.choices?.[0]?.message ?? event.choices?.[0]?.delta ?? {});
  const text = [
    ...blocks.map((block) => block.text),
    ...chat.map((message) => message.content),
    ...events.filter((event) => event.type === "response.output_text.delta").map((event) => event.delta),
  ];
  const calls = [...blocks, ...chat.flatMap((message) => message.tool_calls ?? []).map((call) => call.function)];
  return { text: text.map((piece) => piece ?? "").join(""), calls: calls.map((call) => call.name).filter(Boolean) };
}

describe.skipIf(!process.env.FIELD_DATA)("real replies of hosted providers", () => {
  const files = process.env.FIELD_DATA
    ? readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".json"))
    : [];

  test("the folder holds replies", () => expect(files.length).toBeGreaterThan(20));

  test.each(files)("%s", async (file) => {
    for (const [index, entry] of JSON.parse(readFileSync(join(folder, file), "utf8")).entries()) {
      if (!entry.expectedUsage) {
        const error = await replay(file, index).catch((thrown) => thrown);
        expect(error.kind).toBe(file.includes("overflow") ? "overflow" : "quota");
        expect(error.message).not.toMatch(/user_2/);
        continue;
      }
      const reply = await replay(file, index);
      const { text, calls } = said(entry.body);
      expect(reply.usage).toEqual(entry.expectedUsage);
      expect(reply.text).toBe(text);
      expect(toolCallsOf(reply.message).map((call) => call.name)).toEqual(calls);
      for (const call of toolCallsOf(reply.message)) expect(JSON.parse(call.arguments)).toBeTypeOf("object");
      const cut = /"(finish_reason|stop_reason)": ?"(length|max_tokens)"|"status": ?"incomplete"/.test(entry.body);
      expect(reply.stop).toBe(cut ? "length" : calls.length > 0 ? "tool-calls" : "end");
    }
  });

  test("a native summary comes back as an opaque block", async () => {
    const streamed = await replay("anthropic/compaction.json", 0);
    expect(streamed.message.content[0]).toMatchObject({ type: "opaque", text: expect.stringMatching(/\w{4}/) });
    const compacted = await replay("openai-responses/compact-endpoint.json", 2);
    expect(compacted.messages.map((message) => message.role)).toEqual(["user", "user", "assistant"]);
  });

  test("reasoning keeps its signature", async () => {
    const [thinking] = (await replay("anthropic/thinking.json", 0)).message.content;
    expect(thinking.provider.block.signature.length).toBeGreaterThan(20);
    const [encrypted] = (await replay("openai-responses/reasoning-tool-calls.json", 0)).message.content;
    expect(encrypted.provider.block.encrypted_content.length).toBeGreaterThan(20);
  });
});
