import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { assistant, system, toolRound, user } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { costOf } from "../models/prices.js";
import { missTokens, promptTokens } from "../models/usage.js";
import { simulatedModel } from "../simulator/model.js";
import { markedMessages } from "./markers.js";
import { lines, onSimulator, PROVIDERS, TOOLS } from "./thread.testkit.js";

const PROMPT = system(`You are an agent.\n${lines("rule", 160)}`);

const clearsAllBut =
  (kept) =>
  ({ messages }) => {
    const old = new Set(messages.filter(({ role }) => role === "tool").slice(0, -kept));
    return messages.map((message) => (old.has(message) ? { ...message, content: "[cleared]" } : message));
  };

const lastUsers = (messages, count) => messages.flatMap(({ role }, index) => (role === "user" ? index : [])).at(-count);

/** Compactors that edit the start, the middle and the end of a context, or only its options. */
const edits = fc.oneof(
  fc.constant(() => undefined),
  fc.integer({ min: 1, max: 4 }).map(clearsAllBut),
  fc.integer({ min: 1, max: 3 }).map((count) => ({ messages }) => [
    messages[0],
    ...messages.slice(lastUsers(messages, count) ?? 1),
  ]),
  fc.constant(({ messages }) => [
    ...messages.slice(0, 2),
    assistant("Work was done."),
    ...messages.slice(lastUsers(messages, 1)),
  ]),
  fc.constant(({ messages }) => [system(`${messages[0].content}\nA note.`), ...messages.slice(1)]),
  fc.constant(({ messages }) =>
    messages.some(({ role }, index) => index > 0 && role === "system")
      ? undefined
      : messages.toSpliced(lastUsers(messages, 1) + 1, 0, system("Remember the rules.")),
  ),
  fc.constant(({ messages, options }) => ({ messages, options: { cacheKey: `${options.cacheKey}+` } })),
  fc.constant(({ messages }) => ({ messages, options: { reasoning: "high" } })),
  fc.constant(({ messages, model }) =>
    model.profile.dialect === "anthropic"
      ? { messages, options: { clearToolResults: { triggerTokens: 2000, keep: 2 } } }
      : undefined,
  ),
  fc.constant(() => {
    throw new Error("No.");
  }),
  fc.constant(builtInCompactor("single-shot", { tailTokens: 300 })),
);

const exchanges = fc.array(
  fc.record({ results: fc.array(fc.integer({ min: 1, max: 120 }), { maxLength: 12 }), edit: edits }),
  {
    minLength: 2,
    maxLength: 5,
  },
);
const markerChoices = fc.constantFrom("last", "system-and-last", "none", (messages) => [1, messages.length - 1]);

function exchange(number, results) {
  return [
    user(`Task ${number}.`),
    ...results.flatMap((size, at) =>
      toolRound(
        { id: `call_${number}_${at}`, name: "read_file", input: { path: `${at}.ts` } },
        { content: lines(`${number}.${at}`, size) },
      ),
    ),
    assistant(`Task ${number} is done.`),
  ];
}

/** Really sends turns and summary calls to a simulator of its own, and adds up what that bills. */
function sender(id, markers) {
  const { model } = simulatedModel(id);
  const sent = { usd: 0, tokens: 0, turns: 0, largestPrompt: 0 };
  const request = ({ messages, tools, options }) =>
    model.complete({ ...options, messages, tools, maxOutputTokens: 16, cacheAfter: markedMessages(markers, messages) });
  async function turn(prompt, reply) {
    const usage = { ...(await request(prompt)).usage, output: countTokens([reply]) };
    sent.usd += costOf(model.profile.prices, usage);
    sent.tokens += promptTokens(usage) + usage.output;
    sent.turns += 1;
    sent.largestPrompt = Math.max(sent.largestPrompt, promptTokens(usage));
  }
  async function append({ messages, ...rest }, added) {
    for (const [index, message] of added.entries())
      if (message.role === "assistant")
        await turn({ ...rest, messages: [...messages, ...added.slice(0, index)] }, message);
  }
  return { model, sent, request, append };
}

describe.each(PROVIDERS)("on %s", (id) => {
  test("the computed bill of any compactor's turns is that of sending every turn", async () => {
    const property = fc.asyncProperty(exchanges, markerChoices, async (steps, cacheMarkers) => {
      const witness = sender(id, cacheMarkers);
      const waiting = steps.map(({ edit }) => edit);
      const setup = { cacheMarkers, messages: [PROMPT], compactor: (input) => waiting.shift()(input) };
      await onSimulator(id, setup, async (thread) => {
        for (const [index, { results }] of steps.entries()) {
          const added = exchange(index, results);
          await witness.append(thread.next, added);
          thread.append(added);
          await thread.fold();
        }
        const { usd, turns, largestPrompt } = witness.sent;
        expect(thread.bill).toMatchObject({ turns, largestPrompt, computedUsd: expect.closeTo(usd, 7) });
      });
    });
    await fc.assert(property, { seed: 21, numRuns: 15 });
  });

  test("a fold's rewrite is what the next turn fails to read, and the bill adds the summariser to the turns", async () => {
    const witness = sender(id, "last");
    const compactor = builtInCompactor("single-shot", { tailTokens: 1500 });
    await onSimulator(id, { messages: [PROMPT], compactor }, async (thread) => {
      const added = [...exchange(1, [200, 200]), ...exchange(2, [100])];
      await witness.append(thread.next, added);
      thread.append(added);
      const { row, next } = await thread.fold();
      const question = user("Go on.");
      const { usage } = await witness.request({ ...next, messages: [...next.messages, question] });
      expect(row.rewriteTokens).toBe(missTokens(usage) - countTokens([question]));
      const { cacheWrite, input, cacheRead } = witness.model.profile.prices;
      expect(row.rewriteUsd).toBeCloseTo((row.rewriteTokens * ((cacheWrite ?? input) - cacheRead)) / 1e6, 9);
      expect(row.costUsd).toBeCloseTo(row.summariser.costUsd + row.rewriteUsd, 9);
      expect(thread.bill).toMatchObject({
        summariserUsd: row.summariser.costUsd,
        totalUsd: expect.closeTo(witness.sent.usd + row.summariser.costUsd, 8),
        tokens: witness.sent.tokens + promptTokens(row.summariser.usage) + row.summariser.usage.output,
      });
    });
  });
});

test.each([
  ["last", "a reply", 0],
  ["last", "a result that no turn has sent", 1],
  ["none", "a reply", 0],
])(
  "with the markers %s and %s at the end, a summariser reads only what a turn has cached",
  async (cacheMarkers, _, unsent) => {
    const witness = sender("sim/anthropic", cacheMarkers);
    async function compactor({ messages, tools, options, model }) {
      const cacheAfter = [messages.length - 1];
      await model.complete({
        ...options,
        tools,
        messages: [...messages, user("Summarise.")],
        maxOutputTokens: 200,
        cacheAfter,
      });
    }
    await onSimulator("sim/anthropic", { cacheMarkers, messages: [PROMPT], compactor }, async (thread) => {
      const later = [...exchange(1, [300, 300]), ...exchange(2, [])];
      const earlier = later.splice(0, 6 - unsent);
      await witness.append(thread.next, earlier);
      thread.append(earlier);
      const { calls, row, warming } = await thread.fold();
      expect(warming).toMatchObject({ calls: 1 });
      const { usage } = await witness.model.complete({ ...calls[0].request, signal: undefined });
      const summaryUsd = costOf(witness.model.profile.prices, { ...usage, output: row.summariser.usage.output });
      await witness.append(thread.next, later);
      thread.append(later);
      expect(thread.bill.totalUsd).toBeCloseTo(witness.sent.usd + summaryUsd, 8);
    });
  },
);

test("with no cache to break, a fold rewrites nothing", async () => {
  const setup = { cacheMarkers: "none", messages: [PROMPT, ...exchange(1, [300, 300])], compactor: clearsAllBut(1) };
  const { row } = await onSimulator("sim/anthropic", setup, (thread) => thread.fold());
  expect(row).toMatchObject({ outcome: "folded", rewriteTokens: 0, rewriteUsd: 0 });
});

test("the first turn over the window is named, and a log's scale applies to every figure", async () => {
  const messages = [PROMPT, ...exchange(1, [100, 100])];
  const billAt = (tokenScale, turnWindow) =>
    onSimulator("sim/anthropic", { messages, tokenScale, turnWindow }, (thread) => {
      thread.generation = 2;
      thread.append(exchange(2, []));
      return thread.bill;
    });
  const plain = await billAt(1, 1e6);
  expect(plain).toMatchObject({ turns: 4, overWindow: null, markers: "last" });
  expect((await billAt(1, plain.largestPrompt)).overWindow).toBeNull();
  const window = plain.largestPrompt - 1;
  expect((await billAt(1, window)).overWindow).toEqual({ turn: 4, generation: 2, tokens: plain.largestPrompt, window });
  expect((await billAt(1, countTokens([PROMPT], TOOLS))).overWindow).toMatchObject({ turn: 1, generation: 1 });
  expect(await billAt(2, 1e6)).toMatchObject({
    tokens: 2 * plain.tokens,
    totalUsd: expect.closeTo(2 * plain.totalUsd, 8),
  });
});
