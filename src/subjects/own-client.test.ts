import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { toOpenAIChat } from "../conversation/chat-format.js";
import { user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { ModelError } from "../models/model-error.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { simulatedModel } from "../simulator/model.js";
import { CONTEXT, foldOnce } from "./fold.testkit.js";
import { withOwnClient } from "./gateway.js";

const openai = ({ openaiBaseUrl, apiKey }) => new OpenAI({ baseURL: openaiBaseUrl, apiKey });
const claude = ({ anthropicBaseUrl, apiKey }) => new Anthropic({ baseURL: anthropicBaseUrl, apiKey, authToken: null });
const chat = (gateway, fields = {}) => ({
  model: gateway.model,
  messages: [{ role: "user", content: "Sum up." }],
  ...fields,
});
const responses = (gateway) => ({ model: gateway.model, input: "Sum up." });
const messages = (gateway) => chat(gateway, { max_tokens: 100 });

const CLIENTS = {
  chat: async (to) => (await openai(to).chat.completions.create(chat(to))).choices[0].message.content,
  "chat, streamed": (to) => openai(to).chat.completions.stream(chat(to)).finalContent(),
  responses: async (to) => (await openai(to).responses.create(responses(to))).output_text,
  "responses, streamed": async (to) =>
    (await openai(to).responses.stream(responses(to)).finalResponse()).output[0].content[0].text,
  messages: async (to) => (await claude(to).messages.create(messages(to))).content[0].text,
  "messages, streamed": (to) => claude(to).messages.stream(messages(to)).finalText(),
};
const summariseWith = (ask) => withOwnClient(async (_, gateway) => [user(await ask(gateway))]);
const sending = (fields) =>
  summariseWith((to) =>
    openai(to)
      .chat.completions.create(chat(to, fields(to)))
      .then(() => "Done."),
  );

test.for(Object.entries(CLIENTS))("a %s call is answered by the model and metered", async ([, ask]) => {
  const { messages, calls } = await foldOnce(summariseWith(ask));
  expect(messages).toEqual([user("The summary.")]);
  expect(calls.map(({ request }) => request.messages)).toEqual([[user("Sum up.")]]);
});

test.for(Object.entries(CLIENTS))("a %s client is told of an overflow", async ([, ask]) => {
  const model = scriptedModel(() => Promise.reject(new ModelError("overflow", "too much")));
  const { outcome, error } = await foldOnce(summariseWith(ask), { model });
  expect(outcome).toBe("overflow");
  expect(error).toMatch(/^400 .*(exceeds the context window|prompt is too long): too much/);
});

test("a fault is not retried, and breaks the run even if the client swallows it", async () => {
  let calls = 0;
  const model = scriptedModel(() => Promise.reject(new ModelError("fixture-miss", `miss ${++calls}`)));
  const swallowing = summariseWith((gateway) => CLIENTS.chat(gateway).catch(() => "Nothing."));
  await expect(foldOnce(swallowing, { model })).rejects.toThrow("miss 1");
  expect(calls).toBe(1);
});

test("a request that repeats the context keeps its signed blocks, its settings and the cache", async () => {
  const options = { reasoning: "low", cacheKey: "trial" };
  const repeating = sending(() => ({ messages: toOpenAIChat([...CONTEXT, user("Sum up.")]) }));
  const [{ request }] = (await foldOnce(repeating, { options })).calls;
  expect(request).toMatchObject({ ...options, messages: [...CONTEXT, user("Sum up.")], cacheAfter: [CONTEXT.length] });
  const [other] = (await foldOnce(summariseWith(CLIENTS.chat), { options })).calls;
  expect([other.request.cacheAfter, other.request.cacheKey]).toEqual([undefined, undefined]);
});

test("a missing output budget is what the window has left, at most", async () => {
  const long = [user("word ".repeat(7500))];
  const [{ request }] = (await foldOnce(sending(() => ({ messages: toOpenAIChat(long) })))).calls;
  expect(request.maxOutputTokens).toBe(8000 - countTokens(long));
});

test("neither the port nor the key reaches the model", async () => {
  const quoting = sending((to) => ({ messages: [{ role: "user", content: `${to.openaiBaseUrl} ${to.apiKey}` }] }));
  expect((await foldOnce(quoting)).calls[0].request.messages).toEqual([user("http://gateway/v1 KEY")]);
});

const schema = { type: "object", properties: { notes: { type: "string" } }, required: ["notes"] };
const FORMATTED = {
  chat: (to) =>
    openai(to)
      .chat.completions.create(
        chat(to, { response_format: { type: "json_schema", json_schema: { name: "notes", schema } } }),
      )
      .then(({ choices }) => choices[0].message.content),
  responses: (to) =>
    openai(to)
      .responses.create({ ...responses(to), text: { format: { type: "json_schema", name: "notes", schema } } })
      .then((reply) => reply.output_text),
  messages: (to) =>
    claude(to)
      .messages.create({ ...messages(to), output_config: { format: { type: "json_schema", schema } } })
      .then(({ content }) => content.at(-1).text),
};

test.for([
  ["chat", "sim/anthropic"],
  ["responses", "sim/deepseek"],
  ["messages", "sim/openai"],
])("the response format of a %s client reaches %s", async ([client, id]) => {
  const { messages, warnings } = await foldOnce(summariseWith(FORMATTED[client]), { model: simulatedModel(id).model });
  expect([JSON.parse(messages[0].content), warnings]).toEqual([{ notes: expect.stringContaining("digest") }, []]);
});

test.for(["sim/anthropic/claude-haiku-4-5", "sim/openai", "sim/deepseek"])("a forced tool reaches %s", async (id) => {
  const tools = ["other", "save"].map((name) => ({ type: "function", function: { name, parameters: schema } }));
  const forcing = sending(() => ({ tools, tool_choice: { type: "function", function: { name: "save" } } }));
  const { calls } = await foldOnce(forcing, { model: simulatedModel(id).model, options: { reasoning: "off" } });
  expect(calls[0].reply.message.content.at(-1)).toMatchObject({
    name: "save",
    arguments: expect.stringContaining("digest"),
  });
});

test("a fixture of the first generator is replayed without them, and told so", async () => {
  const { calls, warnings } = await foldOnce(summariseWith(FORMATTED.chat), { firstGateway: true });
  expect([calls[0].request.responseFormat, warnings]).toEqual([
    undefined,
    [expect.stringContaining("Record it again")],
  ]);
});

test("a provider's own compaction is passed on, and refused by a model that has another", async () => {
  const compact = summariseWith(async (to) => (await openai(to).responses.compact(responses(to))).output.at(-1).type);
  const summarize = summariseWith(async (to) => {
    const { content } = await claude(to).messages.create({ ...messages(to), compaction: { type: "summarize" } });
    return content[0].type;
  });
  const on = (id, compactor) => foldOnce(compactor, { model: simulatedModel(id).model });
  expect(await on("sim/openai", compact)).toMatchObject({ messages: [user("compaction")], calls: [{}] });
  expect(await on("sim/anthropic", summarize)).toMatchObject({ messages: [user("compaction")], calls: [{}] });
  expect((await on("sim/anthropic", compact)).error).toContain("does not offer");
});

test("a chunked request, which has no length, is answered", async () => {
  const chunked = summariseWith(async (to) => {
    const body = new Blob([JSON.stringify(chat(to))]).stream();
    const init = { method: "POST", headers: { "x-api-key": to.apiKey }, body, duplex: "half" };
    return (await (await fetch(`${to.openaiBaseUrl}/chat/completions`, init)).json()).choices[0].message.content;
  });
  expect((await foldOnce(chunked)).messages).toEqual([user("The summary.")]);
});

test.for([
  ["a request over the limit", (to) => openai(to).responses.create({ input: "x".repeat(2 ** 25) }), "32 MiB"],
  ["another key", (to) => CLIENTS.chat({ ...to, apiKey: "other" }), "401"],
  ["another route", (to) => openai(to).files.list(), "It serves POST"],
  [
    "a malformed body",
    (to) => openai(to).chat.completions.create({ model: to.model }),
    "400 Invalid request: messages",
  ],
])("%s is refused", async ([, ask, text]) => {
  expect(await foldOnce(summariseWith(ask))).toMatchObject({ calls: [], error: expect.stringContaining(text) });
});

test("the gateway is closed when the compactor returns, and the compactor keeps its name", async () => {
  let server = "";
  const compactor = withOwnClient(function ours(_, gateway) {
    server = gateway.openaiBaseUrl;
  });
  await foldOnce(compactor);
  expect(compactor.name).toBe("ours");
  await expect(fetch(server)).rejects.toThrow();
});
