import { expect, test } from "vitest";
import { user } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import { NEWEST_GENERATOR } from "../../generators/generators.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { presentationOf } from "../../presentation/view.js";
import { simulated } from "../simulated.testkit.js";
import { foldCost } from "./scenario.js";

const sim = simulated("sim/anthropic");
const folds = async (options) => (await foldCost({ ...sim, arms: ["incremental"], ...options })).arms[0].folds;

test("a fold costs its calls plus writing what it changed instead of reading it", async () => {
  const [row] = await folds();
  const { uncachedInput, output } = row.summariser.usage;
  expect(row.rewriteTokens).toBeGreaterThan(row.tokensAfter - 40);
  expect(row.costUsd).toBeCloseTo((uncachedInput * 2 + output * 10 + row.rewriteTokens * (2.5 - 0.1)) / 1e6, 9);
});

test("a prune calls no model and still costs its rewrite, but not that of the prefix it left alone", async () => {
  const row = (await folds({ compactor: "prune", ...simulated("sim/deepseek") })).at(-1);
  expect(row.summariser.calls).toBe(0);
  expect(row.costUsd).toBeGreaterThan(0);
  expect(row.rewriteTokens).toBeLessThan(row.tokensAfter * 0.75);
});

test("a prune beyond Anthropic's look-back rewrites the whole context", async () => {
  const row = (await folds({ compactor: "prune", rounds: 8 })).at(-1);
  expect(row.rewriteTokens).toBe(row.tokensAfter + countTokens([], Object.values(NEWEST_GENERATOR.tools)));
});

test("in-context reads the cache that the agent's own turn left, and that turn is not billed to the fold", async () => {
  const row = (await folds({ compactor: "in-context" })).at(-1);
  expect(row.summariser.calls).toBe(1);
  expect(row.summariser.usage.cacheRead).toBeGreaterThan(row.tokensBefore * 0.9);
});

test("single-shot overflows on the full arm, which leaves the context and goes on", async () => {
  const result = await foldCost({ ...sim, compactor: "single-shot", gens: 6 });
  const [full, incremental] = result.arms;
  expect(result).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining(`generation ${full.overflowAt} overflows`),
  });
  expect(full.folds.at(-1)).toMatchObject({
    generation: 6,
    outcome: "overflow",
    error: expect.stringContaining("prompt is too long"),
  });
  expect(full.folds[5].tokensAfter).toBeGreaterThan(full.folds[4].tokensAfter);
  expect(incremental.overflowAt).toBeNull();
});

test.each(["sim/anthropic", "sim/openai"])(
  "on %s, every table gives one answer to where single-shot overflows",
  async (id) => {
    // At this window, the fourth call's prompt fits and its output budget does not.
    const options = { ...simulated(id), compactor: "single-shot", arms: ["full"], gens: 6 };
    const { largestCall } = (await foldCost({ ...options, window: 100_000 })).arms[0].folds[3];
    const result = await foldCost({ ...options, window: largestCall + 100, summaryTokens: 600 });
    const [overall, , byFold] = presentationOf(foldCost.definition, result).tables;
    expect(overall.rows[0]).toMatchObject({ 1: "3 of 6", 5: "overflows in part 4" });
    expect(byFold.rows.map((row) => row.at(-1).includes("overflow"))).toEqual([false, false, false, true, true, true]);
  },
);

test("a call over the compactor's window fails even if the model takes it", async () => {
  const result = await foldCost({
    model: scriptedModel(() => "summary"),
    compactor: "single-shot",
    window: 2000,
    arms: ["full"],
  });
  expect(result).toMatchObject({ verdict: "fail", reason: expect.stringContaining("do not fit the window of 2,000") });
});

test("a fold that grows the context fails", async () => {
  expect(await foldCost({ ...sim, compactor: ({ messages }) => [...messages, user("more")] })).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("did not shrink"),
  });
});

test.each(["native", "tool-clearing"])(
  "the provider's own %s is measured by its count of the next prompt",
  async (compactor) => {
    const last = (await folds({ compactor })).at(-1);
    expect(last.outcome).toBe("folded");
    expect(last.tokensAfter).toBeLessThan(last.transcriptTokens * 0.7);
  },
);

test("clearing all but the last three results at every turn costs half as much again as never folding", async () => {
  function clears({ messages }) {
    const old = new Set(messages.filter(({ role }) => role === "tool").slice(0, -3));
    return messages.map((message) => (old.has(message) ? { ...message, content: "[cleared]" } : message));
  }
  const options = { trigger: "self", gens: 3, rounds: 40, resultBytes: 2000, window: 200_000 };
  const billOf = async (compactor) => (await foldCost({ ...sim, ...options, compactor })).arms[0].bill.totalUsd;
  const [clearing, never] = [await billOf(clears), await billOf(() => undefined)];
  // Both were also found by sending each of the 263 turns to the simulator.
  expect([clearing, never]).toEqual([expect.closeTo(1.753, 2), expect.closeTo(1.161, 2)]);
}, 60_000);

test("over a long conversation, never folding costs more than truncating, and more again without markers", async () => {
  const options = { ...sim, arms: ["incremental"], gens: 40, rounds: 2, resultBytes: 400 };
  const billOf = async (compactor, more) => (await foldCost({ ...options, compactor, ...more })).arms[0].bill.totalUsd;
  const never = await billOf(() => undefined);
  expect(never).toBeGreaterThan(await billOf("truncate"));
  expect(await billOf(() => undefined, { cacheMarkers: "none" })).toBeGreaterThan(4 * never);
  await expect(billOf("truncate", { cacheMarkers: "first" })).rejects.toThrow(
    "use last, system-and-last, none or a function",
  );
});
