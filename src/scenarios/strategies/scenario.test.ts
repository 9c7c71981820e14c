import { expect, test } from "vitest";
import { named } from "../../compaction/compactor.js";
import { v1 } from "../../generators/v1/generator.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { presentationOf } from "../../presentation/view.js";
import { tradeOffChartsOf } from "../../report/trade-offs.js";
import { loadConversation } from "../../transcripts/load.js";
import { oracle, SMALL_PLAN } from "../oracle.testkit.js";
import { onGenerator, simulated } from "../simulated.testkit.js";
import { strategies as onNewest } from "./scenario.js";

// The oracle knows the probes of this generator.
const strategies = onGenerator(v1, onNewest);

const byName = (result) => Object.fromEntries(result.strategies.map((row) => [row.strategy, row]));

test("survival is scored for each strategy, with truncate as the baseline", async () => {
  const model = scriptedModel(
    oracle({ plan: { ...SMALL_PLAN, gens: 3 }, trials: 1, log: await loadConversation("retry-bug") }),
  );
  const result = await strategies({ model });
  expect(result.verdict).toBe("pass");
  expect(byName(result)["parallel-stitch"].retention.rate).toBe(1);
  expect(byName(result).truncate.retention.rate).toBe(0);
});

test("one strategy's failure is a row, and fails the scenario", async () => {
  const result = await strategies({
    ...simulated("sim/openai"),
    compactor: named("mine", () => Promise.reject(new Error("oops"))),
  });
  expect(result).toMatchObject({ verdict: "fail", reason: expect.stringContaining("- mine failed: oops") });
  expect(byName(result).native).toMatchObject({ fold: { outcome: "folded" }, retention: null });
});

test("a strategy that does not fit the window is a row and no failure", async () => {
  const result = await strategies({ ...simulated("sim/anthropic"), scale: "full", window: 20_000 });
  expect(byName(result)["single-shot"].fold.outcome).toBe("overflow");
  expect(result.verdict).toBe("pass");
});

test("simulated input is scaled to the log's usage, and in-context's warming is billed apart", async () => {
  const result = await strategies({ ...simulated("sim/anthropic"), scale: "full", compactors: ["in-context"] });
  const [{ fold, warming }] = result.strategies;
  expect(fold.summariser.usage.cacheRead / result.transcript.tokens).toBeCloseTo(1, 1);
  expect(result.spend.costUsd).toBeCloseTo(fold.summariser.costUsd + warming.costUsd, 9);
});

test("cutting 12 characters from each long result makes a log under 1% smaller", async () => {
  const compactor = ({ messages }) =>
    messages.map((message) =>
      message.role === "tool" && message.content.length > 500
        ? { ...message, content: message.content.slice(0, -12) }
        : message,
    );
  const result = await onNewest({ ...simulated("sim/anthropic"), scale: "small", compactors: [compactor] });
  const [{ fold }] = result.strategies;
  expect(result.transcript.tokenScale).toBeGreaterThan(1.2);
  expect(1 - fold.tokensAfter / fold.tokensBefore).toBeCloseTo(0.007, 2);
});

test("a compactor that changes only the cache key has not folded", async () => {
  const rekeys = ({ messages }) => ({ messages, options: { cacheKey: "another" } });
  const result = await onNewest({ ...simulated("sim/openai"), compactors: [rekeys] });
  expect(result).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("rekeys was declined") });
});

test("a strategy that misses the target is told so, stands last and gets no star", async () => {
  const model = scriptedModel(
    oracle({ plan: { ...SMALL_PLAN, gens: 3 }, trials: 1, log: await loadConversation("retry-bug") }),
  );
  const options = { model, compactors: ["prune", "single-shot"] };
  const result = await strategies(options);
  expect(byName(result).prune.fold.tokensAfter).toBeGreaterThan(result.target);
  expect(result).toMatchObject({ verdict: "pass", reason: expect.stringContaining("prune missed its target") });
  const presentation = presentationOf(onNewest.definition, result);
  expect(presentation.tables[0].rows.map((row) => row.slice(0, 2))).toEqual([
    ["single-shot", "folded"],
    ["prune", "missed its target"],
  ]);
  const [{ points }] = tradeOffChartsOf([{ ...result, presentation }]);
  expect(points.filter(({ best }) => best).map(({ name }) => name)).toEqual(["single-shot"]);
  expect((await strategies({ ...options, target: result.target })).verdict).toBe("fail");
});

test("an unknown sample lists the samples", async () => {
  await expect(strategies({ ...simulated("sim/anthropic"), transcript: "nope" })).rejects.toThrow(
    /queue-migration, retry-bug/,
  );
});
