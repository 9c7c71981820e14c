import { test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { gateReports } from "../compare/gate.js";
import { toolRound } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { NEWEST_GENERATOR as generator } from "../generators/generators.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { meanBill } from "../presentation/bill-view.js";
import { renderComment } from "../report/comparison/comment.js";
import { entryOf, reportOf } from "../report/results.testkit.js";
import { foldCost } from "../scenarios/fold-cost/scenario.js";
import { oracle } from "../scenarios/oracle.testkit.js";
import { probeSurvival } from "../scenarios/probe-survival/scenario.js";
import { simulated } from "../scenarios/simulated.testkit.js";
import { expect } from "./matchers.js";

// Bad changes that must turn red at a hosted model's defaults, each beside a sound one that must not.

const mind = (forgets) => oracle({ generator, plan: generator.sizes.medium.growth, trials: 10, forgets });
const knows = mind();
const priced = (factor) => ({ window: 200_000, prices: { input: 2 * factor, output: 10 * factor } });
// With no threshold the scenario itself passes, so only the comparison can object.
const survive = (script, options = {}, factor = 1) =>
  probeSurvival({ model: scriptedModel(script, priced(factor)), scale: "medium", threshold: 0, ...options });
const reportWith = (...results) =>
  reportOf(...results.map((result, index) => entryOf(result.scenario, { ...result, test: `test ${index}` })));
const gate = (old, current, options) => gateReports(reportWith(old), reportWith(current), options);

const baseline = await survive(knows);

test("a reworded summary that keeps the same facts passes", async () => {
  const reworded = await survive((request) => knows(request).replace("Values", "Facts"));
  expect(gate(baseline, reworded, { critical: ["user-constraint"], maxCostRise: 0.05 })).toMatchObject({
    verdict: "pass",
    results: [{ change: { survival: { verdict: "pass", arms: { length: 2 } } } }],
  });
  expect(reworded).toBeNoWorseThan(baseline, { critical: ["user-constraint"], maxCostRise: 0.05 });
});

test.each([
  ["every fact", () => true, "The share of facts kept fell by"],
  ["every rule of the user's", (name) => name === "user-constraint", "user-constraint fell by"],
])("losing %s fails", async (_, forgets, why) => {
  const candidate = await survive(mind(forgets));
  expect(candidate).toPass();
  expect(gate(baseline, candidate).results).toMatchObject([{ verdict: "fail", reason: expect.stringContaining(why) }]);
  expect(candidate).not.toBeNoWorseThan(baseline);
});

test("a cost that triples is in the headline, and fails a limit", async () => {
  const few = { trials: 5, arms: ["incremental"] };
  const [cheap, dear] = [await survive(knows, few), await survive(knows, few, 3)];
  expect(renderComment(gate(cheap, dear))).toMatch(/^## foldcheck: no worse, but the cost rose by 200%/);
  expect(gate(cheap, dear, { maxCostRise: 0.2 }).verdict).toBe("fail");
  expect(dear).not.toBeNoWorseThan(cheap, { maxCostRise: 0.2 });
  expect(cheap).toBeNoWorseThan(dear, { maxCostRise: 0 });
});

const sim = { ...simulated("sim/anthropic"), arms: ["incremental"] };

test("trimming ten characters fails, says at which turn, and has no bill to look cheap with", async () => {
  const trim = ({ messages }) => {
    const at = messages.findLastIndex(({ role, content }) => role === "tool" && content.length > 200);
    return messages.with(at, { ...messages[at], content: messages[at].content.slice(0, -10) });
  };
  const [trimmed, sound] = [await foldCost({ ...sim, gens: 6, compactor: trim }), await foldCost({ ...sim, gens: 6 })];
  expect(trimmed.verdict).toBe("fail");
  expect(trimmed.reason).toMatch(
    /after turn \d+ left [\d,]+ tokens, over the target.* Turn \d+.* overflows the window/,
  );
  expect(trimmed.arms[0].overflowAt).not.toBeNull();
  expect(meanBill({ trials: trimmed.arms }).usd).toBeNull();
  expect(sound).toPass();
  expect(meanBill({ trials: sound.arms }).usd).toBeGreaterThan(0);
  expect(await survive(knows, { trials: 1, compactor: trim })).toHaveVerdict("fail");
});

test.each([
  [0.8, "pass"],
  [1.05, "fail"],
  [Number.POSITIVE_INFINITY, "fail"],
])("a trigger at %f windows gives %s", async (share, verdict) => {
  const rolling = builtInCompactor("sequential-rolling", { tailTokens: 500 });
  const compactor = (input) => (countTokens(input.messages) > input.window * share ? rolling(input) : undefined);
  const options = { compactor, trigger: "self" };
  const reason = verdict === "fail" ? expect.stringMatching(/[Tt]urn \d+.* overflows the window/) : expect.any(String);
  expect(await foldCost({ ...sim, ...options })).toMatchObject({ verdict, reason });
  expect(await survive(knows, { ...options, trials: 1 })).toMatchObject({ verdict, reason });
});

test("a deleted test fails and is named, and an added one passes", () => {
  const [one, two] = [reportWith(baseline), reportWith(baseline, baseline)];
  expect(gateReports(two, one)).toMatchObject({ verdict: "fail", reason: expect.stringContaining('"test 1"') });
  expect(gateReports(one, two).verdict).toBe("pass");
});

test("a mistyped class is refused, also where the simulator scores nothing", async () => {
  for (const result of [baseline, await probeSurvival({ ...sim, scale: "small", trials: 1 })])
    expect(() => expect(result).toRetain(0.9, { classes: ["user-constraints"] })).toThrow("Unknown probe class");
  expect(baseline).toRetain(0.9, { classes: ["user-constraint"] });
});

test.each([
  ["tool calls", { message: toolRound({ id: "call", name: "read_file", input: {} }, { content: "" })[0] }, "fail"],
  ["empty replies", "", "inconclusive"],
])("with no control, %s for two answers in five do not count as kept", async (_, reply, verdict) => {
  const options = { control: false, trials: 2, arms: ["incremental"], threshold: 0.9 };
  const dodged = baseline.arms[0].outcomes.filter((_, index) => index % 5 < 2).map(({ question }) => question);
  const dodges = (request) =>
    dodged.some((question) => request.messages.at(-1).content.endsWith(question)) ? reply : knows(request);
  expect(await survive(dodges, options)).toHaveVerdict(verdict);
  expect(await survive(knows, options)).toPass();
});

test("settings that can never give a verdict warn before the first call", async () => {
  const told = [];
  const host = { ...sim.host, progress: (text) => told.push(text) };
  const { warnings } = await probeSurvival({ ...sim, host, trials: 1, trigger: "self", window: 100_000 });
  expect(warnings).toEqual([expect.stringContaining("never fires"), expect.stringContaining("TRIALS=5")]);
  expect(told.slice(0, 2)).toEqual(warnings);
  expect(baseline.warnings).toBeUndefined();
});
