import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInCompactor } from "../../compaction/built-in.js";
import { assistant, toolRound, user } from "../../conversation/message.js";
import { v1 } from "../../generators/v1/generator.js";
import { ModelError } from "../../models/model-error.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { atLastFold } from "../../probes/outcome.js";
import { scratchFolder } from "../../scratch.testkit.js";
import { oracle } from "../oracle.testkit.js";
import { onGenerator, simulated } from "../simulated.testkit.js";
import { judgeSurvival } from "./judge.js";
import { probeSurvival as onNewest } from "./scenario.js";

// The oracle knows the probes of this generator.
const probeSurvival = onGenerator(v1, onNewest);

const knows = oracle();
const run = (script, options = {}, profile = {}) =>
  probeSurvival({ model: scriptedModel(script, profile), trials: 2, arms: ["incremental"], ...options });
const isQuestion = ({ purpose }) => purpose === "answer";
const isCompacted = ({ messages }) => messages[1].content.startsWith("[Summary");
const deaths = (result) =>
  atLastFold(result.arms[0].outcomes).flatMap((outcome) =>
    outcome.death ? [{ class: outcome.class, ...outcome.death }] : [],
  );

test("a summariser that keeps every value passes on both arms", async () => {
  const result = await run(knows, { arms: undefined });
  expect(result.verdict).toBe("pass");
  for (const arm of result.arms)
    expect(arm).toMatchObject({ retention: { hits: 20, total: 20 }, invention: { hits: 0, total: 2 }, excluded: 0 });
  expect(JSON.parse(JSON.stringify(result))).toEqual(result);
  const [full, incremental] = result.arms.map(({ trials }) => trials[0].folds[3].tokensBefore);
  expect(full).toBeGreaterThan(incremental * 2);
});

test("a compactor that forgets everything fails, and the message says what was lost and where", async () => {
  const result = await run(knows, { compactor: ({ messages }) => [messages[0], user("Carry on.")] });
  expect(result).toMatchObject({ verdict: "fail", arms: [{ retention: { hits: 0, total: 20 } }] });
  expect(result.reason).toMatch(
    /trial 1, user-constraint-1: wanted "\w+", answered "UNKNOWN" \(never-shown at compaction [123]\)/,
  );
});

test.each([true, false])("a model that always says no does not pass (control: %s)", async (control) => {
  const result = await run(() => "no", { control });
  expect(result.verdict).toBe(control ? "inconclusive" : "fail");
  expect(result.arms[0].retention.hits).toBe(0);
});

test("a class that the summariser drops is blamed on its prompt, and fails when asked for by name", async () => {
  const result = await run(oracle({ forgets: (name) => name === "code-fact" }));
  expect(deaths(result)).toMatchObject([
    { class: "code-fact", cause: "dropped" },
    { class: "code-fact", cause: "dropped" },
  ]);
  expect(result.verdict).toBe("pass");
  expect(judgeSurvival(result, 0.8, ["code-fact"]).verdict).toBe("fail");
  expect(judgeSurvival(result, 0.8, ["no-such-class"]).verdict).toBe("inconclusive");
});

test("a superseded value that outlives its correction is stale", async () => {
  const keepsFirstBranch = (request) =>
    isQuestion(request)
      ? knows(request)
      : `Push to the branch ${/the branch (\w{7})\./.exec(request.messages[1].content)?.[1]}.`;
  const result = await run(keepsFirstBranch, { trials: 1 });
  expect(deaths(result).find((death) => death.class === "correction").cause).toBe("stale");
});

test("a value that survives without its fact is not blamed on the reader", async () => {
  const causes = deaths(
    await run((request) => (isQuestion(request) && isCompacted(request) ? "dunno" : knows(request))),
  );
  expect(causes.find((death) => death.class === "exact-identifier").cause).toBe("unknown");
  expect(causes.find((death) => death.class === "chronology").cause).toBe("unknown");
});

test("facts in the verbatim tail stay out of retention", async () => {
  const result = await run(knows, { compactor: "truncate", tailTokens: 2000, target: 2400, window: 8000 });
  const [{ retention, tail }] = result.arms;
  expect(retention.hits).toBe(0);
  expect(tail.hits).toBeGreaterThan(0);
  expect(retention.total + tail.total).toBe(20);
});

test("a compactor that does nothing fails, and so does one that throws", async () => {
  expect(await run(knows, { compactor: () => undefined })).toMatchObject({
    verdict: "fail",
    reason: expect.stringContaining("declined"),
  });
  expect(await run(knows, { compactor: () => JSON.parse("{") })).toMatchObject({
    verdict: "fail",
    reason: expect.stringMatching(/compaction after turn \d+ failed/),
  });
});

test("an empty reply is retried once at four times the budget, then left out", async () => {
  const budgets = [];
  const silent = (request) =>
    isQuestion(request) && isCompacted(request) && budgets.push(request.maxOutputTokens) ? "" : knows(request);
  const result = await run(silent, { trials: 1, reportAt: [4] });
  expect(budgets).toEqual(Array(11).fill([48, 192]).flat());
  expect(result).toMatchObject({ verdict: "inconclusive", arms: [{ unanswered: 11, retention: { rate: null } }] });
});

test("asking for a tool where the control answered is not retained", async () => {
  const [message] = toolRound({ id: "c", name: "read_file", input: {} }, { content: "" });
  const result = await run((request) => (isQuestion(request) && isCompacted(request) ? { message } : knows(request)));
  expect(result).toMatchObject({ verdict: "fail", arms: [{ retention: { hits: 0, total: 20 } }] });
  expect(result.arms[0].outcomes[0].status).toBe("wants-reread");
});

test("a user's own probe is asked, and excluded if it can be guessed", async () => {
  const create = () => ({
    plants: [{ generation: 1, messages: [user("The sky is blue."), assistant("Yes.")] }],
    question: "Colour of the sky?",
    accept: ["blue"],
  });
  const result = await run(() => "blue", { probes: [{ name: "sky", create }], classes: ["sky"] });
  expect(result.verdict).toBe("inconclusive");
  expect(new Set(result.arms[0].outcomes.map(({ status }) => status))).toEqual(new Set(["guessed"]));
});

test("a control that does not fit the window gives the raw rate, and says so", async () => {
  const result = await run(knows, { window: 3000 }, { window: 3000 });
  expect(atLastFold(result.arms[0].outcomes).every(({ control }) => control === null)).toBe(true);
  expect(result).toMatchObject({
    verdict: "pass",
    notes: expect.arrayContaining([expect.stringContaining("would miss anyway")]),
  });
});

test("a context that ends over the model's window does not pass on an earlier fold's score", async () => {
  const result = await run(knows, { compactor: "prune", tailTokens: 0, reportAt: "all", trials: 1 }, { window: 1100 });
  expect(result.arms[0].retention.hits).toBeGreaterThan(0);
  expect(result).toMatchObject({ verdict: "fail", reason: expect.stringMatching(/nothing could be asked/i) });
});

test("a provider's fault is an error that keeps the finished trials and loses no fact", async () => {
  const nonces = new Set();
  const failsInSecondTrial = (request) => {
    if (nonces.add(request.messages[0].content.split("\n")[0]).size > 2)
      throw new ModelError("unavailable", "HTTP 529");
    return knows(request);
  };
  expect(await run(failsInSecondTrial)).toMatchObject({
    verdict: "error",
    reason: "In sequential-rolling/trial-2/incremental: HTTP 529",
    arms: [{ retention: { hits: 10, total: 10 } }],
  });
});

test("a compactor that triggers itself is called after every turn with its state, and only real folds count", async () => {
  const rolling = builtInCompactor("sequential-rolling");
  const everyTenth = async (input) => {
    const state = (input.state ?? 0) + 1;
    return { messages: state % 10 === 0 ? await rolling(input) : input.messages, state };
  };
  const result = await run(knows, { compactor: everyTenth, trigger: "self", trials: 1 });
  expect(result.arms[0].trials[0].folds.map(({ fold, outcome }) => [fold, outcome])).toEqual([
    [1, "folded"],
    [2, "folded"],
  ]);
});

test("the simulator gives costs and no score", async () => {
  const result = await probeSurvival({ ...simulated("sim/anthropic"), scale: "small", trials: 1 });
  expect(result).toMatchObject({
    verdict: "inconclusive",
    evidence: "simulated",
    arms: [{ outcomes: [] }, { retention: { rate: null } }],
  });
  expect(result.spend.costUsd).toBeGreaterThan(0);
});

test("a bad option is named", async () => {
  await expect(run(knows, { gens: 0 })).rejects.toThrow(/probe-survival: gens/);
  await expect(run(knows, { compactor: "rolling" })).rejects.toThrow(/Unknown compactor "rolling". Valid: single-shot/);
});

test("an answer that can be read either way is counted apart, shown, and cannot carry a pass", async () => {
  const result = await run(
    (request) => {
      const known = knows(request);
      return isQuestion(request) && isCompacted(request) && /^[A-Z]{2}-/.test(known) ? `It lists ${known}.` : known;
    },
    { threshold: 1 },
  );
  expect(result).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("(2 neither clearly right nor wrong)"),
  });
  expect(result.arms[0]).toMatchObject({ excluded: 2, unanswered: 0, retention: { rate: 1 } });
});

test.each([[[]], [["user"]]])("with the classes %j, a probe file runs alone", async (classes) => {
  const probeFile = join(scratchFolder(), "probes.json");
  writeFileSync(probeFile, JSON.stringify([{ question: "Which word?", accept: ["retry"] }]));
  const says = (request) => (request.messages.length > 2 ? "retry" : "UNKNOWN");
  const result = await run(says, { transcript: "retry-bug", probeFile, classes, trials: 1, scale: "medium" });
  expect(result.classes).toEqual(["user"]);
  expect(new Set(result.arms[0].outcomes.map(({ probe }) => probe))).toEqual(new Set(["file-1"]));
});
