import {
  AIMessage,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { modelMessageSchema } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { langChainFields } from "../conversation/langchain-format.js";
import { png } from "../conversation/png.js";
import { fromOpenAIResponses, toOpenAIResponses } from "../conversation/responses-items.js";
import { withoutOriginal } from "../conversation/round-trip.js";
import { readTranscripts } from "../transcripts/traced.js";
import { fromModelMessages, toModelMessages } from "./ai-sdk.js";
import { fromLangChain, toLangChain } from "./langchain.js";

const FORMATS = [
  { name: "the AI SDK", to: toModelMessages, from: fromModelMessages },
  { name: "LangChain", to: toLangChain, from: fromLangChain },
  { name: "Responses items", to: toOpenAIResponses, from: fromOpenAIResponses },
];
const SEEDED = { seed: 1, numRuns: 100 };
const IMAGE = png(40, 30);
const throughJson = (value) => JSON.parse(JSON.stringify(value));
const record = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const is = fc.constant;
const text = fc.oneof(fc.string({ unit: "grapheme", maxLength: 12 }), fc.constantFrom("", "\n", "a\n\nb", " "));
const word = fc.stringMatching(/^[a-z]{1,8}$/);
const json = fc.dictionary(word, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 }).map(throughJson);
const some = (item, minLength = 1) => fc.array(item, { minLength, maxLength: 3 });

const attachment = fc
  .tuple(
    fc.constantFrom({ data: IMAGE }, { url: "https://example.com/a" }, { fileId: "file-1" }),
    record(
      { mediaType: fc.constantFrom("image/png", "application/pdf", "text/plain", "audio/mpeg") },
      { name: word, detail: is("low") },
    ),
  )
  .map(([source, rest]) => ({ ...source, ...rest }));
const said = fc.oneof(
  record({ content: text }),
  record({ content: text, attachments: some(attachment) }),
  fc.tuple(text, attachment, text).map(([before, placed, after]) => ({
    content: `${before}\n[image]\n${after}`,
    attachments: [{ ...placed, placeholder: "[image]" }],
  })),
);
const provider = (api, block) => record({ api: is(api), block });
const itemFields = provider("responses", record({ id: word }, { phase: is("final_answer") }));
const reasoning = text.chain((thought) =>
  record(
    { type: is("reasoning"), text: is(thought) },
    {
      provider: fc.oneof(
        provider("messages", record({ type: is("thinking"), thinking: is(thought), signature: word })),
        provider("messages", record({ type: is("redacted_thinking"), data: word })),
        provider(
          "responses",
          record({ type: is("reasoning"), id: word, summary: is([]) }, { encrypted_content: word }),
        ),
        provider("chat", record({ reasoning_details: some(json) })),
      ),
    },
  ),
);
const callArguments = fc.oneof(
  json.map((value) => JSON.stringify(value)),
  json.map((value) => JSON.stringify(value, null, 1)),
  text,
);
const part = fc.oneof(
  record({ type: is("text"), text }, { provider: itemFields }),
  reasoning,
  record(
    { type: is("tool-call"), id: fc.uuid(), name: word, arguments: callArguments },
    { provider: fc.oneof(itemFields, provider("chat", record({ extra_content: json }))) },
  ),
  record(
    {
      type: is("opaque"),
      provider: fc
        .constantFrom("messages", "responses")
        .chain((api) => provider(api, record({ type: is("compaction"), id: word }))),
    },
    { text },
  ),
);
const usage = record({ uncachedInput: fc.nat(), cacheRead: fc.nat(), cacheWrite: fc.nat(), output: fc.nat() });
const turn = record({ role: is("assistant"), content: some(part, 0) }, { usage }).chain((reply) => {
  const results = reply.content
    .filter(({ type }) => type === "tool-call")
    .map(({ id }) =>
      fc
        .tuple(record({ role: is("tool"), toolCallId: is(id) }, { isError: is(true) }), said)
        .map(([a, b]) => ({ ...a, ...b })),
    );
  return fc.tuple(is(reply), ...results);
});
const conversation = fc
  .array(
    fc.oneof(
      turn,
      turn,
      said.map((content) => [{ role: "user", ...content }]),
      text.map((content) => [{ role: "system", content }]),
    ),
    { maxLength: 6 },
  )
  .map((groups) => groups.flat());

describe.each(FORMATS)("$name", ({ to, from }) => {
  test("any conversation comes back whole, also through JSON", () => {
    fc.assert(
      fc.property(conversation, (messages) => {
        expect(from(to(messages)).map(withoutOriginal)).toStrictEqual(messages);
        expect(from(throughJson(to(messages))).map(withoutOriginal)).toStrictEqual(messages);
      }),
      SEEDED,
    );
  });

  test.runIf(process.env.FIELD_DATA)("every real log comes back whole", { timeout: 300_000 }, async () => {
    let logs = 0;
    for await (const log of readTranscripts(
      ["transcripts", "sessions", "other-formats"].map((folder) => `${process.env.FIELD_DATA}/${folder}`),
    )) {
      const messages = log.messages.map(({ message }) => message);
      expect(from(to(messages)), log.path).toEqual(messages);
      logs++;
    }
    expect(logs).toBeGreaterThanOrEqual(34);
  });
});

test("the AI SDK's own schema takes what it is given", () => {
  // Version 6 has no form for a stored file in a user's message.
  const storesFile = (message) => message.role === "user" && message.attachments?.some(({ fileId }) => fileId);
  fc.assert(
    fc.property(conversation, (messages) => {
      for (const message of toModelMessages(messages.filter((each) => !storesFile(each))))
        modelMessageSchema.parse(message);
    }),
    SEEDED,
  );
});

const options = {
  providerOptions: record({}, { anthropic: record({}, { cacheControl: json, signature: word }), other: json }),
};
const textPart = record({ type: is("text"), text }, options);
const bytes = fc.constantFrom(IMAGE, Buffer.from(IMAGE, "base64"), new URL("https://example.com/a.png"));
const output = fc.oneof(
  record({ type: fc.constantFrom("text", "error-text"), value: text }),
  record({ type: fc.constantFrom("json", "error-json"), value: json }),
  record({ type: is("execution-denied") }, { reason: text }),
  record({
    type: is("content"),
    value: some(fc.oneof(textPart, is({ type: "image-data", data: IMAGE, mediaType: "image/png" }))),
  }),
);
const call = { toolCallId: word, toolName: word };
const assistantPart = fc.oneof(
  textPart,
  record({ type: is("reasoning"), text }, options),
  record({ type: is("tool-call"), ...call, input: json }, { ...options, providerExecuted: is(true) }),
  record({ type: is("tool-approval-request"), approvalId: word, toolCallId: word }),
);
const toolPart = fc.oneof(
  record({ type: is("tool-result"), ...call, output }, options),
  record({ type: is("tool-approval-response"), approvalId: word, approved: fc.boolean() }),
);
const modelMessages = fc.array(
  fc.oneof(
    record({ role: fc.constantFrom("system", "user", "assistant"), content: text }, options),
    record(
      { role: is("user"), content: some(fc.oneof(textPart, record({ type: is("image"), image: bytes }, options))) },
      options,
    ),
    record({ role: is("assistant"), content: some(assistantPart) }, options),
    record({ role: is("tool"), content: some(toolPart) }, options),
  ),
  { maxLength: 6 },
);

test("the AI SDK's messages come back whole, with their provider options", () => {
  fc.assert(
    fc.property(modelMessages, (rest) => {
      const messages = [{ role: "user", content: "Go." }, ...rest];
      expect(toModelMessages(fromModelMessages(messages))).toStrictEqual(messages);
    }),
    SEEDED,
  );
});

const extras = { id: word, name: word, additional_kwargs: json, response_metadata: json };
const blocks = fc.oneof(
  text,
  some(
    fc.oneof(
      record({ type: is("text"), text }, { cache_control: json }),
      is({ type: "image", data: IMAGE, mimeType: "image/png" }),
    ),
  ),
);
const langChainMessages = some(
  fc.oneof(
    record({ content: text }, extras).map((fields) => new SystemMessage(fields)),
    record({ content: blocks }, extras).map((fields) => new HumanMessage(fields)),
    record({ content: blocks, tool_call_id: word }, { ...extras, artifact: json, status: is("error") }).map(
      (fields) => new ToolMessage(fields),
    ),
    record({ content: blocks }, { ...extras, tool_calls: some(record({ id: word, name: word, args: json })) }).map(
      (fields) => new AIMessage(fields),
    ),
  ),
);

test("LangChain's messages come back whole, and read the same in each serialised form", () => {
  fc.assert(
    fc.property(langChainMessages, (messages) => {
      const ours = fromLangChain(messages);
      expect(toLangChain(ours).map(langChainFields)).toEqual(messages.map(langChainFields));
      for (const serialised of [messages, mapChatMessagesToStoredMessages(messages)].map(throughJson))
        expect(fromLangChain(serialised).map(withoutOriginal)).toEqual(ours.map(withoutOriginal));
    }),
    SEEDED,
  );
});

test("Responses items come back whole", () => {
  const items = [
    { role: "developer", content: [{ type: "input_text", text: "Be brief." }] },
    { role: "user", content: [{ type: "input_image", image_url: `data:image/png;base64,${IMAGE}`, detail: "high" }] },
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "x" },
    { type: "web_search_call", id: "ws_1", status: "completed" },
    { type: "function_call", id: "fc_1", status: "completed", call_id: "c1", name: "run", arguments: "{ }" },
    { type: "function_call_output", call_id: "c1", output: "ok" },
    { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done.", annotations: [] }] },
  ];
  const messages = fromOpenAIResponses(items);
  expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "assistant"]);
  expect(toOpenAIResponses(messages)).toEqual(items);
});

test("an edit wins over what was kept for the way back", () => {
  const [ours] = fromModelMessages([{ role: "user", content: "old", providerOptions: { other: { a: 1 } } }]);
  expect(toModelMessages([{ ...ours, content: "new" }])).toEqual([{ role: "user", content: "new" }]);

  const [theirs] = toModelMessages([
    { role: "assistant", content: [{ type: "tool-call", id: "c", name: "run", arguments: '{ "a": 1 }' }] },
  ]);
  theirs.content[0].input = {};
  expect(fromModelMessages([theirs])[0].content[0].arguments).toBe("{}");
});

test("a signature stands where the framework's own provider keeps it", () => {
  const block = { type: "thinking", thinking: "hm", signature: "sig" };
  const reply = {
    role: "assistant",
    content: [{ type: "reasoning", text: "hm", provider: { api: "messages", block } }],
  };
  expect(toModelMessages([reply])[0].content).toEqual([
    { type: "reasoning", text: "hm", providerOptions: { anthropic: { signature: "sig" } } },
  ]);
  expect(toLangChain([reply])[0].content).toEqual([block]);
});

test.each(FORMATS)("a malformed message of $name is named by its place", ({ from }) => {
  expect(() =>
    from([
      { role: "user", content: "a" },
      { role: "user", content: 5 },
    ]),
  ).toThrow(/at position 1.*content/s);
});
