import { describe, expect, test } from "vitest";
import { z } from "zod";
import { assistant, system, toolCallsOf, toolRound, user } from "../conversation/message.js";
import { countText, countTokens } from "../conversation/tokens.js";
import { promptTokens } from "../models/usage.js";
import { simulatedModel } from "./model.js";
import { prose } from "./simulator.testkit.js";

const input = z.object({ path: z.string().min(12), line: z.int().min(5), mode: z.enum(["a", "b"]) });
const tools = [{ name: "read_file", description: "Reads a file.", parameters: z.toJSONSchema(input) }];
const round = (n, content = prose(`file ${n}`, 1500)) =>
  toolRound({ id: `call_${n}`, name: "read_file", input: { path: `${n}.ts` } }, { content });
const history = [system("You review code."), user("Review it."), ...round(1), ...round(2), ...round(3), user("Well?")];
const ask = (model, messages, more = {}) =>
  model.complete({ messages, tools, maxOutputTokens: 200, cacheAfter: [messages.length - 1], ...more });

const PROVIDERS = ["sim/anthropic", "sim/openai", "sim/deepseek"];
const OTHERS = [
  "sim/anthropic/claude-haiku-4-5",
  "sim/openai/gpt-5.4-mini",
  "sim/openai@chat",
  "sim/openai/gpt-6-luna@chat",
  "sim/deepseek@messages",
  "sim/deepseek@responses",
  "sim/openrouter/anthropic/claude-haiku-4.5",
];

describe.each([...PROVIDERS, ...OTHERS])("%s", (id) => {
  test("counts as countTokens does, reads its cache on the next turn, and loses it when idle", async () => {
    const { model, clock } = simulatedModel(id);
    const first = await ask(model, history);
    expect(first).toMatchObject({ stop: "end", usage: { cacheRead: 0 }, durationMs: 0 });
    expect(promptTokens(first.usage)).toBe(countTokens(history, tools));
    const next = [...history, first.message, user("And then?")];
    expect((await ask(model, next)).usage.cacheRead).toBeGreaterThan(promptTokens(first.usage) - 128);
    await clock.sleep(model.profile.cacheLifetimeSeconds * 1000 + 1);
    expect((await ask(model, next)).usage.cacheRead).toBe(0);
  });

  test("calls a tool with arguments that fit, and takes the result", async () => {
    const { model } = simulatedModel(id);
    const reply = await ask(model, history, { purpose: "tool-call" });
    const [call] = toolCallsOf(reply.message);
    expect(input.safeParse(JSON.parse(call.arguments)).success).toBe(true);
    const next = await ask(model, [...history, reply.message, { role: "tool", toolCallId: call.id, content: "ok" }]);
    expect(next).toMatchObject({ stop: "end", reasoningDropped: 0 });
  });

  test("fills half the budget with a summary", async () => {
    const reply = await ask(simulatedModel(id).model, history, { purpose: "summary", maxOutputTokens: 2000 });
    expect(reply).toMatchObject({ stop: "end", text: expect.stringMatching(/^## Summary\nSimulated/) });
    expect(countText(reply.text)).toBe(1000);
  });

  test("refuses a prompt over a lowered window, and a result without its call", async () => {
    await expect(ask(simulatedModel(id, { window: 3000 }).model, history)).rejects.toMatchObject({ kind: "overflow" });
    await expect(ask(simulatedModel(id).model, history.toSpliced(2, 1))).rejects.toMatchObject({ kind: "refused" });
  });
});

test.each(PROVIDERS)("%s gives the same replies in every run, streamed or not", async (id) => {
  const { model } = simulatedModel(id);
  const whole = simulatedModel(id, { profile: { ...model.profile, stream: false } }).model;
  expect(await ask(whole, history, { purpose: "tool-call" })).toEqual(
    await ask(model, history, { purpose: "tool-call" }),
  );
});

test("the output budget counts against DeepSeek's window alone", async () => {
  const window = countTokens(history, tools) + 100;
  await expect(ask(simulatedModel("sim/deepseek", { window }).model, history)).rejects.toThrow(/200 in the completion/);
  expect((await ask(simulatedModel("sim/anthropic", { window }).model, history)).stop).toBe("end");
  const full = simulatedModel("sim/anthropic", { window: window - 98 }).model;
  expect(await ask(full, history)).toMatchObject({ stop: "length", usage: { output: 2 } });
});

test("DeepSeek stores its own output, and not an output that was written for it", async () => {
  const read = async (own) => {
    const { model } = simulatedModel("sim/deepseek");
    const first = await ask(model, history, { purpose: "summary", maxOutputTokens: 1000 });
    const reply = own ? first.message : assistant(prose("other", 500));
    return (await ask(model, [...history, reply, user("Go on.")])).usage.cacheRead - promptTokens(first.usage);
  };
  expect(await read(true)).toBeGreaterThan(500 - 128);
  expect(await read(false)).toBeLessThanOrEqual(0);
});

test("tool choice none keeps OpenAI's cache and breaks the others'", async () => {
  const reads = [];
  for (const id of PROVIDERS) {
    const { model } = simulatedModel(id);
    await ask(model, history);
    reads.push((await ask(model, history, { toolChoice: "none" })).usage.cacheRead > 0);
  }
  expect(reads).toEqual([false, true, false]);
});

describe("reasoning after an edit", () => {
  async function threeTurns(id) {
    const { model } = simulatedModel(id);
    const messages = [...history];
    for (const turn of [1, 2, 3]) messages.push((await ask(model, messages)).message, user(`Turn ${turn}.`));
    return { model, messages, pruned: messages.with(3, { ...messages[3], content: "[pruned]" }) };
  }
  const without = (messages, ...turns) =>
    messages.map((message, index) =>
      turns.includes((index - history.length) / 2) ? { ...message, content: message.content.slice(1) } : message,
    );

  test("Anthropic refuses it, unless it is removed without a gap", async () => {
    const { model, messages, pruned } = await threeTurns("sim/anthropic");
    await expect(ask(model, pruned)).rejects.toThrow(/bound to a different conversation/);
    await expect(ask(model, without(messages, 1))).rejects.toThrow(/bound to a different conversation/);
    for (const allowed of [without(pruned, 0, 1, 2), without(messages, 0), without(messages, 2)])
      expect((await ask(model, allowed)).stop).toBe("end");
  });

  test("OpenAI drops it and says so, and DeepSeek keeps it", async () => {
    const openai = await threeTurns("sim/openai");
    expect((await ask(openai.model, openai.pruned)).reasoningDropped).toBe(3);
    expect((await ask(openai.model, openai.messages, { reasoning: "high" })).reasoningDropped).toBe(3);
    const deepseek = await threeTurns("sim/deepseek");
    expect((await ask(deepseek.model, deepseek.pruned)).reasoningDropped).toBe(0);
  });

  test("Anthropic's own summary keeps the thinking after it valid, and may not be edited", async () => {
    const { model, messages } = await threeTurns("sim/anthropic");
    const cut = history.length + 2;
    const folded = await model.compact({ messages: messages.slice(0, cut), tools, maxOutputTokens: 1000 });
    expect(folded.usage.output).toBe(500);
    expect(promptTokens(folded.usage)).toBeGreaterThan(4500);
    const context = [messages[0], ...folded.messages, ...messages.slice(cut)];
    expect(promptTokens((await ask(model, context)).usage)).toBeLessThan(800);
    const edited = JSON.parse(JSON.stringify(context).replaceAll("Simulated digest", "Digest"));
    await expect(ask(model, edited)).rejects.toThrow(/compaction_signature_invalid/);
    await expect(ask(model, context.toSpliced(1, 0, user("Hi.")))).rejects.toThrow(/compaction_block_misplaced/);
  });
});

test("OpenAI's own summary is the user's messages and an opaque item", async () => {
  const { model } = simulatedModel("sim/openai");
  const { messages } = await model.compact({ messages: history, tools, maxOutputTokens: 1000 });
  expect(messages.map((message) => message.role)).toEqual(["user", "user", "assistant"]);
  const next = await ask(model, [history[0], ...messages, user("Go on.")]);
  expect(promptTokens(next.usage)).toBeGreaterThan(2000);
  expect(promptTokens(next.usage)).toBeLessThan(2200);
});

test("tool clearing shortens the prompt once it is past the trigger", async () => {
  const { model } = simulatedModel("sim/anthropic");
  const size = async (triggerTokens) =>
    promptTokens((await ask(model, history, { clearToolResults: { triggerTokens, keep: 1 } })).usage);
  expect(await size(10_000)).toBe(countTokens(history, tools));
  expect(await size(1000)).toBeLessThan(1800);
});
