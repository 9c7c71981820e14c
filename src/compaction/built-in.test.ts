import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assistant, fullTextOf, partsOf, system, toolRound, user } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { ModelError } from "../models/model-error.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { simulatedModel } from "../simulator/model.js";
import { builtInCompactor, DEFAULT_NAMES, worksOn } from "./built-in.js";
import { fold } from "./fold.js";
import { pruneToolResults } from "./prune.js";
import { render, slice } from "./slices.js";

const round = (index, extra = {}) =>
  toolRound(
    { id: `c${index}`, name: "read_file", input: { index } },
    { content: `line ${index}\n`.repeat(250), ...extra },
  );
const history = (rounds) => [
  system("rules"),
  user("task"),
  ...Array.from({ length: rounds }, (_, index) => round(index)).flat(),
  assistant("done"),
  user("next"),
];
const input = (messages, model = scriptedModel(() => "summary")) => ({
  messages,
  tools: [],
  options: {},
  model,
  window: 16_000,
  target: 4000,
  state: undefined,
});

describe("pruning", () => {
  const options = { window: 2000, recentKeep: 2 };
  const changed = (before, after) => after.filter((message, index) => message !== before[index]).length;

  test("replaces large old results, names the tool and size, removes no message and is idempotent", async () => {
    const messages = history(3);
    const pruned = await pruneToolResults(messages, { ...options, minBytes: 10 });
    expect([changed(messages, pruned), pruned.length]).toEqual([3, messages.length]);
    expect(pruned[3].content).toMatch(/read_file result, 1750 bytes.*again/);
    expect(changed(pruned, await pruneToolResults(pruned, { ...options, minBytes: 10 }))).toBe(0);
  });

  test("starts at 1,024 bytes, not characters, and can keep failures", async () => {
    const messages = [
      user("go"),
      ...round(0, { content: "é".repeat(512) }),
      ...round(1, { content: "a".repeat(1023) }),
      ...round(2, { isError: true }),
      assistant("a"),
      user("b"),
    ];
    const count = async (more) =>
      changed(messages, await pruneToolResults(messages, { ...options, tailTokens: 0, ...more }));
    expect([await count(), await count({ keepFailed: false })]).toEqual([1, 2]);
  });

  test("archives the originals first, and prunes nothing if that fails", async () => {
    const archived = [];
    await pruneToolResults(history(1), { ...options, archive: (results) => void archived.push(...results) });
    expect(archived).toEqual([round(0)[1]]);
    const done = await fold(
      builtInCompactor("prune", { archive: () => Promise.reject(new Error("disk full")) }),
      input(history(12)),
    );
    expect(done).toMatchObject({ outcome: "failed", error: "disk full", messages: history(12) });
  });
});

test("slices lose nothing, and keep to their size even inside one message", () => {
  const text = fc
    .array(fc.constantFrom("word ", "\n", "x".repeat(300), "😀"), { minLength: 1, maxLength: 150 })
    .map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(fc.array(text, { minLength: 1, maxLength: 4 }), (texts) => {
      const slices = slice(texts.map(user), 60);
      expect(slices.join("")).toBe(render(texts.map(user)));
      for (const piece of slices) expect(piece.isWellFormed() && countText(piece)).toBeLessThanOrEqual(66);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ["single-shot", 1],
  ["parallel-stitch", 5],
  ["sequential-accumulated", 4],
  ["sequential-rolling", 4],
  ["in-context", 1],
])("%s makes %i calls for four slices", async (name, calls) => {
  const done = await fold(
    builtInCompactor(name, { sliceTokens: 2100, tailTokens: 50, recentKeep: 2 }),
    input(history(8)),
  );
  expect(done).toMatchObject({ outcome: "folded", calls: { length: calls } });
  const marked = done.calls.filter(({ request }) =>
    request.messages.at(-1).content.includes("This part is the most recent"),
  );
  expect(marked).toHaveLength(calls > 1 ? 1 : 0);
});

test("a summariser carries a failed call and the request in hand past the summary", async () => {
  const failed = round(99, { content: "exit 1", isError: true });
  const messages = [system("rules"), user("task"), ...failed, ...history(6).slice(2, -2)];
  const done = await fold(builtInCompactor("sequential-rolling", { recentKeep: 2 }), input(messages));
  expect(done.messages.slice(2, 5)).toEqual([user("task"), ...failed]);
});

describe.each(["sim/anthropic", "sim/openai", "sim/deepseek"])("on %s", (id) => {
  const tools = [{ name: "read_file", description: "Read.", parameters: { type: "object", properties: {} } }];

  test.each(DEFAULT_NAMES.filter((name) => worksOn(name, simulatedModel(id).model.profile)))(
    "%s leaves a context with the model's own reasoning that it accepts",
    async (name) => {
      const { model } = simulatedModel(id);
      const ask = (messages, options) => model.complete({ ...options, messages, tools, maxOutputTokens: 500 });
      const asked = history(10);
      const messages = [...asked, (await ask(asked)).message, user("and then?")];
      const done = await fold(builtInCompactor(name), { ...input(messages, model), tools });
      expect(done.outcome).toBe("folded");
      expect((await ask(done.messages, done.options)).reasoningDropped).toBe(0);
      const leavesPrefix = name === "tool-clearing" || (name === "native" && id === "sim/anthropic");
      expect(done.reasoningDropped).toBe(id === "sim/deepseek" || leavesPrefix ? 0 : 1);
    },
  );
});

describe("a fold", () => {
  test.each([
    ["throws", () => Promise.reject(new Error("oops")), "failed", /oops/],
    ["returns no messages", () => ({ messages: "text" }), "failed", /not \{ messages \}/],
    [
      "edits its input",
      ({ messages }) => void Object.assign(messages[3], { content: "" }),
      "failed",
      /in place, at message 3/,
    ],
    ["hangs", () => new Promise(() => {}), "failed", /hung/],
    ["parts a pair", ({ messages }) => messages.slice(3), "invalid", /message 0 is a tool result/],
  ])("whose compactor %s says so and spares the transcript", async (_, compactor, outcome, error) => {
    const messages = history(2);
    expect(await fold(compactor, { ...input(messages), timeoutMs: 20 })).toMatchObject({
      outcome,
      error: expect.stringMatching(error),
    });
    expect(messages).toEqual(history(2));
  });

  test("is declined by equal messages, which keeps the new state", async () => {
    const done = await fold(({ messages }) => ({ messages: structuredClone(messages), state: 7 }), input(history(1)));
    expect(done).toMatchObject({ outcome: "declined", state: 7 });
  });

  test("throws a provider's fault even if the compactor swallows it", async () => {
    const model = scriptedModel(() => Promise.reject(new ModelError("unavailable", "503")));
    const swallow = async ({ model }) => [
      user(await model.complete({ messages: [user("x")], maxOutputTokens: 1 }).catch(() => "lost")),
    ];
    await expect(fold(swallow, input(history(1), model))).rejects.toThrow("503");
  });

  test("strips only the reasoning after the first edit, and only where the model binds it", async () => {
    const thought = (text) => ({
      role: "assistant",
      content: [
        { type: "reasoning", text },
        { type: "text", text: "ok" },
      ],
    });
    const messages = [user("a"), thought("early"), user("long ".repeat(50)), thought("late"), user("c")];
    const kept = async (reasoningAfterEdit) => {
      const done = await fold(
        (given) => given.messages.with(2, user("b")),
        input(
          messages,
          scriptedModel(() => "", { reasoningAfterEdit }),
        ),
      );
      return done.messages.filter((message) => partsOf(message).length === 2).map(fullTextOf);
    };
    expect([await kept("refused"), await kept("kept")]).toEqual([["early\nok"], ["early\nok", "late\nok"]]);
  });
});
