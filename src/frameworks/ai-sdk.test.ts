import { generateText, jsonSchema, Output, pruneMessages, streamText, tool } from "ai";
import { expect, test } from "vitest";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { png } from "../conversation/png.js";
import { countTokens } from "../conversation/tokens.js";
import { ModelError } from "../models/model-error.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { CONTEXT, foldOnce } from "../subjects/fold.testkit.js";
import { aiSdkCompactor, prepareStepCompactor } from "./ai-sdk.js";

const [PROMPT] = CONTEXT;
const said = (content) => ({ role: "user", content });

test("a function summarises with the fold's model, and the system prompt is kept apart", async () => {
  const compactor = aiSdkCompactor(async function summarise(messages, { model, system, target }) {
    expect([messages[0].role, target]).toEqual(["user", 4000 - countTokens([PROMPT])]);
    const { text } = await generateText({ model, system, messages: [...messages, said("Summarise.")] });
    return [said(text), ...messages.slice(-2)];
  });
  const { messages, calls, error } = await foldOnce(compactor);
  expect(error).toBeUndefined();
  expect(compactor.name).toBe("summarise");
  expect(messages).toEqual([PROMPT, user("The summary."), ...CONTEXT.slice(-2)]);
  expect(calls.map(({ request }) => request)).toMatchObject([{ purpose: "summary", maxOutputTokens: 2000 }]);
  expect(calls[0].request.messages.slice(0, 4)).toEqual(CONTEXT.slice(0, 4));
});

test("a copy of the messages declines, and the function never sees the arguments twice", async () => {
  const call = { type: "tool-call", id: "c1", name: "run", arguments: '{ "path":  "a.ts" }' };
  const usage = { uncachedInput: 1, cacheRead: 0, cacheWrite: 0, output: 1 };
  const messages = [
    user("Go."),
    { role: "assistant", content: [call], usage },
    { role: "tool", toolCallId: "c1", content: "ok" },
  ];
  const compactor = aiSdkCompactor((given) =>
    JSON.stringify(given).includes("foldcheck") ? [] : structuredClone(given),
  );
  expect((await foldOnce(compactor, { messages })).outcome).toBe("declined");
});

test("a function can be given the system prompt, and then answers for it", async () => {
  const { messages } = await foldOnce(aiSdkCompactor((given) => given.slice(1, 2), { systemInMessages: true }));
  expect(messages).toEqual([CONTEXT[1]]);
});

test("a summary in a system message comes back as a message at the next fold", async () => {
  const seen = [];
  const compactor = aiSdkCompactor((messages) => {
    seen.push(messages[0].content);
    return [{ role: "system", content: `Summary ${seen.length}` }, said("Go on.")];
  });
  const { messages, state } = await foldOnce(compactor);
  expect((await foldOnce(compactor, { messages, state })).messages).toMatchObject([
    PROMPT,
    system("Summary 2"),
    user("Go on."),
  ]);
  expect(seen[1]).toBe("Summary 1");
});

test("the model streams, takes images, tools, cache markers and a response format, and reports its usage", async () => {
  const usage = { uncachedInput: 5, cacheRead: 20, cacheWrite: 10, output: 3 };
  const model = scriptedModel(() => ({ text: '{"notes":"All."}', usage }));
  const schema = jsonSchema({ type: "object", properties: { notes: { type: "string" } } });
  const data = png(8, 8);
  const compactor = aiSdkCompactor(async (_, { model }) => {
    const marked = {
      ...said([{ type: "image", image: Buffer.from(data, "base64") }]),
      providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } },
    };
    const tools = { read: tool({ inputSchema: schema }) };
    const stream = streamText({
      model,
      messages: [marked, said("Go.")],
      tools,
      output: Output.object({ schema }),
      maxOutputTokens: 99,
    });
    return [said(`${(await stream.output).notes} ${(await stream.usage).inputTokens}`)];
  });
  const { messages, calls } = await foldOnce(compactor, { model });
  expect(messages).toEqual([PROMPT, user("All. 35")]);
  expect(calls[0].request).toMatchObject({
    messages: [{ attachments: [{ mediaType: "image/png", data }] }, user("Go.")],
    tools: [{ name: "read" }],
    cacheAfter: [0],
    maxOutputTokens: 99,
    responseFormat: { schema: { type: "object" } },
  });
});

test("an overflow is the fold's outcome, and the SDK does not try again", async () => {
  const model = scriptedModel(() => Promise.reject(new ModelError("overflow", "Too long.")));
  const { outcome, calls } = await foldOnce(
    aiSdkCompactor(async (_, { model }) => void (await generateText({ model, prompt: "Go." }))),
    { model },
  );
  expect([outcome, calls.length]).toEqual(["overflow", 1]);
});

test("a prepareStep can trigger on its steps' usage, prune, and change the system prompt", async () => {
  const round = toolRound({ id: "c1", name: "read", input: {} }, { content: "long ".repeat(99) });
  const history = (uncachedInput) => [
    PROMPT,
    user("Go."),
    ...round,
    { ...assistant("Done."), usage: { uncachedInput, cacheRead: 100, cacheWrite: 0, output: 1 } },
  ];
  const compactor = prepareStepCompactor(({ steps, stepNumber, messages }) =>
    steps.at(-1).usage.inputTokens > 1000
      ? { messages: pruneMessages({ messages, toolCalls: "all" }), system: `Step ${stepNumber}.` }
      : {},
  );
  expect((await foldOnce(compactor, { messages: history(900) })).outcome).toBe("declined");
  expect((await foldOnce(compactor, { messages: history(901) })).messages).toEqual([
    system("Step 2."),
    user("Go."),
    assistant("Done."),
  ]);
});

test("a function of the other kind is told so", async () => {
  expect((await foldOnce(prepareStepCompactor(({ messages }) => messages))).error).toContain("use aiSdkCompactor");
  expect((await foldOnce(aiSdkCompactor((messages) => ({ messages })))).error).toContain("must return a list");
  expect(() => aiSdkCompactor({})).toThrow("aiSdkCompactor takes a function");
});
