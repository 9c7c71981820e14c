import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ModelError } from "../../models/model-error.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { scratchFolder } from "../../scratch.testkit.js";
import { simulated } from "../simulated.testkit.js";
import { coldRestart } from "./scenario.js";

const sim = simulated("sim/anthropic");

test("passes after the cache has expired, and prices the warm pair by the model's rates", async () => {
  const { verdict, cold, warm } = await coldRestart({ ...sim });
  expect(verdict).toBe("pass");
  expect(cold.control).toMatchObject({ hitTokens: 0, idleSeconds: 360, resultsPruned: 0 });
  expect(cold.cut).toBe(1 - cold.pruned.promptTokens / cold.control.promptTokens);
  const inputUsd = ({ usage }) => (usage.uncachedInput * 2 + usage.cacheRead * 0.1 + usage.cacheWrite * 2.5) / 1e6;
  const extra = inputUsd(warm.pruned) - inputUsd(warm.control);
  expect(warm.extraCostUsd).toBeCloseTo(extra, 9);
  expect(warm.paybackTurns).toBe(
    Math.ceil(extra / (((warm.control.promptTokens - warm.pruned.promptTokens) * 0.1) / 1e6)),
  );
});

test.each([
  ["fail", { tailTokens: 9000, target: 20_000 }, /a saving of [\d.]+%. The test needs 50%/],
  ["fail", { compactor: "single-shot" }, /a saving of -/],
  ["inconclusive", { idleMs: 60_000 }, /not cold. Wait longer/],
  ["inconclusive", { minBytes: 1e6 }, /nothing was pruned/],
])("is %s with %j", async (verdict, options, reason) => {
  expect(await coldRestart({ ...sim, ...options })).toMatchObject({ verdict, reason: expect.stringMatching(reason) });
});

test("a cache figure that is not reported is unknown, not zero", async () => {
  const result = await coldRestart({
    model: scriptedModel(() => ({ text: "Yes", cacheReported: false })),
    idleMs: 0,
    stateDir: scratchFolder(),
  });
  expect(result).toMatchObject({
    verdict: "inconclusive",
    cold: { cut: null, control: { hitTokens: null, costUsd: null } },
  });
});

test("a provider's fault is an error", async () => {
  const broken = scriptedModel(() => Promise.reject(new ModelError("quota", "no credit")));
  expect(await coldRestart({ model: broken, stateDir: scratchFolder() })).toMatchObject({
    verdict: "error",
    reason: expect.stringContaining("no credit"),
  });
});

test("a live run seeds, and each later resume counts its idle time from the last request", async () => {
  const stateDir = scratchFolder();
  const at = (startedAt, phase) =>
    coldRestart({ model: scriptedModel(() => ({ text: "Yes", startedAt })), stateDir, phase });
  await expect(at(0, "resume")).rejects.toThrow(/found no seed at .*PHASE=seed first/);
  expect(readdirSync(stateDir)).toEqual([]);
  expect(await at(1000)).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringMatching(/From 1970-01-01T00:00:01.000Z, resume with: LIVE=1 PHASE=resume/),
  });
  expect(await at(61_000, "resume")).toMatchObject({ verdict: "pass", cold: { control: { idleSeconds: 60 } } });
  expect((await at(91_000, "resume")).cold.control.idleSeconds).toBe(30);
  const folder = join(stateDir, "cold-restart/local-scripted/prune");
  expect(readdirSync(folder).filter((name) => name.startsWith("resume-"))).toHaveLength(2);
  writeFileSync(join(folder, "control.jsonl"), "{");
  await expect(at(0, "resume")).rejects.toThrow(/control\.jsonl, line 1 is not JSON.*PHASE=seed/);
});

test("untilCold waits for each model's own lifetime, and sends nothing where that is hours", async () => {
  expect(
    (await coldRestart({ ...simulated("sim/openai"), scale: "medium", untilCold: true })).cold.control.idleSeconds,
  ).toBe(1860);
  const model = scriptedModel(() => expect.fail("It was called."));
  const profile = { ...model.profile, dialect: "deepseek", cacheLifetimeSeconds: 86_400 };
  expect(await coldRestart({ model: { ...model, profile }, untilCold: true })).toMatchObject({
    verdict: "inconclusive",
    spend: { calls: 0 },
  });
});
