import { expect, test } from "vitest";
import { named } from "../../compaction/compactor.js";
import { v1 } from "../../generators/v1/generator.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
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

test("an unknown sample lists the samples", async () => {
  await expect(strategies({ ...simulated("sim/anthropic"), transcript: "nope" })).rejects.toThrow(
    /queue-migration, retry-bug/,
  );
});
