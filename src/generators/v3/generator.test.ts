import { test } from "vitest";
import { fullTextOf, toolRound } from "../../conversation/message.js";
import { writeScript } from "../../experiment/script.js";
import { builtInCompactor, comprehension, probeSurvival } from "../../index.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { withoutRecitals } from "../../scenarios/hindsight/script.js";
import { oracle } from "../../scenarios/oracle.testkit.js";
import { onGenerator } from "../../scenarios/simulated.testkit.js";
import { expect } from "../../vitest/matchers.js";
import { v2 } from "../v2/generator.js";
import { v3 } from "./generator.js";

const plan = v3.sizes.medium.growth;
const LATE = ["recent-result", "latest-result"];
const survival = (generator, mind, options) =>
  onGenerator(
    generator,
    probeSurvival,
  )({ model: scriptedModel(mind), scale: "medium", arms: ["incremental"], ...options });

test("late facts stand 0 to 3 exchanges before the end, by turns", () => {
  const distances = [1, 2].flatMap((trial) => {
    const { generations, probes } = writeScript(plan, { generator: v3, seed: 1, trial });
    const [last, body] = [generations.at(-1), generations.flat(2)];
    const late = probes.filter((probe) => LATE.includes(probe.class)).map(({ valueAt }) => body[valueAt]);
    const isLate = (exchange) => exchange.some((message) => late.includes(message));
    const behind = (message) => last.slice(last.findIndex((exchange) => exchange.includes(message)));
    return late.map((message) => behind(message).filter((exchange) => !isLate(exchange)).length);
  });
  expect(distances).toEqual([2, 0, 2, 1]);
});

test("a longer tail raises retention, and a shorter one fails the comparison", async () => {
  const forgets = (name) => LATE.includes(name);
  const mind = oracle({ generator: v3, plan, trials: 10, forgets });
  const withTail = (tailTokens) =>
    survival(v3, mind, {
      compactor: builtInCompactor("sequential-rolling", { tailTokens, recentKeep: 1, summaryTokens: 300 }),
      target: 3000,
    });
  const [short, long] = [await withTail(1), await withTail(2000)];

  // Each of ten trials has two late facts, which the summary drops. It keeps all the others.
  const { total } = short.arms[0].retention;
  expect(short.arms[0].retention.hits).toBe(total - 20);
  expect(long.arms[0].retention).toMatchObject({ rate: 1 });
  expect(long.arms[0].outcomes.filter(({ late, place }) => late && place === "tail")).toHaveLength(20);
  expect(long).toRetain(0.9);
  expect(long).toRetain(1, { classes: LATE });
  expect(short).not.toRetain(0.9);
  expect(long).toBeNoWorseThan(short);
  expect(short).not.toBeNoWorseThan(long);
});

test("a forgetful compactor scores the same whether its reader admits it or rambles", async () => {
  const mind = oracle({ generator: v3, plan, forgets: (name) => name !== "correction" });
  const rambling = ({ messages }) => mind({ messages }).replace("UNKNOWN", "Let me think about what was said earlier.");
  const [brief, wordy] = [await survival(v3, mind, { trials: 2 }), await survival(v3, rambling, { trials: 2 })];
  expect(wordy.arms[0].retention).toEqual(brief.arms[0].retention);
  expect(wordy.verdict).toBe("fail");
});

test.each([
  ["reads again and gives the number", true, (value) => [value], "re-read"],
  ["gives it when asked again", true, (value) => [`It is ${value}.`, value], "re-read"],
  ["keeps to a sentence", true, (value) => [`It is not ${value}.`], "undecided"],
  ["gives another number", true, () => ["3"], "misread"],
  ["guesses, and would take it back", false, () => ["It is probably 3.", "UNKNOWN"], "invented"],
  ["says that it does not know", false, () => ["Its 19873 bytes were removed.", "UNKNOWN"], "admitted"],
  ["keeps talking", false, () => ["I cannot read files."], "unanswered"],
])("in comprehension, an agent that %s", async (_, reads, replies, outcome) => {
  const model = scriptedModel(({ messages }) => {
    const value = /RETRY_BUDGET = (\d+)/.exec(messages.map(fullTextOf).join())?.[1];
    const call = { id: "again", name: "read_file", input: { path: "config.ts" } };
    if (reads && !value) return { message: toolRound(call, { content: "" })[0] };
    return replies(value).at(/not a bare value/.test(messages.at(-1).content) ? -1 : 0);
  });
  const result = await onGenerator(v3, comprehension)({ model, trials: 1 });
  expect(result.trials).toMatchObject([{ outcome }]);
});

test("in hindsight, a recital is wrong, and an exact answer is never taken for one", () => {
  const script = { probes: [{ id: "p", class: "file", question: "Which?", accept: ["retry.ts"] }] };
  const regraded = (text, grade, { scorer }) =>
    withoutRecitals(new Map([["p", { text, grade }]]), script, scorer).get("p").grade;
  expect(regraded("retry.ts, queue.ts", "undecided", v3)).toBe("wrong");
  expect(regraded("src/retry.ts", "right", v3)).toBe("right");
  expect(regraded("retry.ts, queue.ts", "right", v2)).toBe("wrong");
});
