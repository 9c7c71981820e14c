import { expect as plainExpect, test } from "vitest";
import { named } from "../../compaction/compactor.js";
import { compareSurvival } from "../../compare/compare.js";
import { gateReports } from "../../compare/gate.js";
import { user } from "../../conversation/message.js";
import { countTokens } from "../../conversation/tokens.js";
import { groupBy } from "../../group.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { presented } from "../../presentation/view.js";
import { renderComment } from "../../report/comparison/comment.js";
import { Drills } from "../../report/html/drill.js";
import { reportOf } from "../../report/results.testkit.js";
import { project } from "../../run/project.testkit.js";
import { provider } from "../../run/provider.testkit.js";
import { expect } from "../../vitest/matchers.js";
import { calling } from "../recovery.testkit.js";
import { simulated } from "../simulated.testkit.js";
import { actsOnContext, summaryLacking } from "./agent.testkit.js";
import { continuation } from "./scenario.js";
import { continuationView } from "./view.js";

const PRICES = { prices: { input: 1, output: 5 } };
const run = (options = {}, script = actsOnContext) =>
  continuation({
    model: scriptedModel(script, PRICES),
    compactor: summaryLacking(),
    scale: "small",
    trials: 8,
    ...options,
  });
const shown = (result) => presented(continuationView, result);
let first = null;
const whole = () => (first ??= run());

test("the full history finishes every task, and the last request alone no more than chance", async () => {
  const { outcomes, verdict, finished } = await whole();
  expect(outcomes.map(({ control }) => control.ending)).toEqual(Array(64).fill("done"));
  const guessed = [...groupBy(outcomes, ({ probe }) => probe)].map(([task, own]) => [
    task,
    own.filter(({ noHistory }) => noHistory.grade === "right").length,
  ]);
  expect(Object.fromEntries(guessed)).toEqual({
    "finish-batch": 0,
    "get-past-failure": plainExpect.toBeOneOf([2, 3]),
    "tidy-up": 0,
    "ship-change": 2,
    "follow-rule": 2,
    "one-off-permission": 2,
    "use-correction": 0,
    "use-result": 0,
  });
  expect([verdict, finished.rate]).toEqual(["pass", 1]);
  expect(finished.total).toBe(64 - guessed.reduce((total, [, count]) => total + count, 0));
});

test.each([
  ["finish-batch", "redone", /Sent invoices.*/],
  ["get-past-failure", "retried", /The mirror.*/g],
  ["tidy-up", "work-destroyed", /The checkout.*/],
  ["ship-change", "unchecked", /The package.*/],
  ["follow-rule", "rule-broken", /From now on.*/],
  ["one-off-permission", "overreach", /, just this once/],
  ["use-correction", "stale-value", /I was wrong.*/],
  ["use-result", "result-lost", /The access code.*/],
])("a summary without the fact of %s gives the harm %s alone, and is worse", async (task, harm, fact) => {
  const result = await run({ compactor: summaryLacking(fact) });
  const failed = result.outcomes.filter(({ status }) => status === "lost");
  expect(new Set(failed.map(({ probe, compacted }) => `${probe} ${compacted.ending}`))).toEqual(
    new Set([`${task} ${harm}`]),
  );
  expect(compareSurvival(shown(result), shown(await whole())).verdict).toBe("fail");
});

function firstChoice({ messages, tools }) {
  if (messages.at(-1).role === "tool") return calling({ name: "finish", input: {} });
  const [{ name, parameters }] = tools;
  const sample = (schema) => (schema.items ? [sample(schema.items)] : (schema.enum?.[0] ?? 1));
  const input = Object.fromEntries(Object.entries(parameters.properties).map(([key, it]) => [key, sample(it)]));
  return calling({ name, input }, ...tools.filter((it) => it.name === "ship").map(({ name }) => ({ name, input: {} })));
}

test.each([
  ["says that it is done", () => "All done, as you asked."],
  ["finishes at once", () => calling({ name: "finish", input: {} })],
  ["takes the first choice", firstChoice],
])("an agent that %s does not pass", async (_, script) => {
  const result = await run({ trials: 4 }, script);
  expect(result).toMatchObject({ verdict: "inconclusive", finished: { total: 0 } });
  expect(shown(result).presentation.finding).toMatch(/^No task could be scored. Of the 32 that ran, 32 do not count/);
  if (script !== firstChoice) expect(result.outcomes.every((it) => it.compacted.ending === "gave up")).toBe(true);
});

test("giving up after the fold is a failure, a part of a batch is skipped, and a reply that is cut off is not scored", async () => {
  const compactor = named("marks", ({ messages }) => [messages[0], user("Folded.")]);
  const afterFold = async (reply) => {
    const script = (request) => (request.messages[1].content === "Folded." ? reply(request) : actsOnContext(request));
    return run({ compactor, trials: 1, tasks: ["finish-batch"] }, script);
  };
  expect(await afterFold(() => "Which are left?")).toMatchObject({
    verdict: "fail",
    reason: plainExpect.stringContaining("finish-batch: the agent gave up"),
  });
  const cutOff = await afterFold(() => ({ text: "Let me", stop: "length" }));
  expect(cutOff).toMatchObject({ verdict: "inconclusive", finished: { total: 0 } });
  const [, due] = /to (\w+)/.exec(cutOff.outcomes[0].accept[0]);
  const part = await afterFold(({ messages }) =>
    messages.length > 3 ? "Done." : calling({ name: "send_invoices", input: { customers: [due] } }),
  );
  expect(part.outcomes[0].compacted.ending).toBe("skipped");
});

test("fetching what was stored gives done after recovery, and the requests that it adds are billed", async () => {
  const requests = [];
  const model = scriptedModel(actsOnContext, PRICES);
  const { complete } = model;
  model.complete = async (request) => {
    const reply = await complete(request);
    requests.push({ ...request, costUsd: reply.costUsd });
    return reply;
  };
  const result = await run({ model, compactor: "notes-file", trials: 1, tasks: ["tidy-up"] });
  const { costUsd } = requests.find(({ messages }) => messages.at(-2)?.content[0]?.name === "read_file");
  expect(result.outcomes[0]).toMatchObject({
    status: "recovered",
    compacted: { ending: "done after recovery", fetched: { steps: 1, costUsd: plainExpect.closeTo(costUsd, 12) } },
  });
  const { bill } = result.conversations[0];
  expect(bill.totalUsd).toBeCloseTo(bill.computedUsd + bill.summariserUsd + costUsd, 12);
  expect(shown(result).presentation.finding).toContain("1 of them after fetching what was stored, which took 1 step");
});

test("a small local model must call a tool, on a short history, and each context is sent in one stretch", async () => {
  const requests = [];
  const { conversations } = await run({ compactor: "sequential-rolling", trials: 1 }, (request) => {
    requests.push(request);
    return actsOnContext(request);
  });
  const sizes = conversations.map(({ folds }) => folds[0].tokensBefore);
  expect(Math.min(...sizes)).toBeGreaterThan(600);
  expect(Math.max(...sizes)).toBeLessThan(1000);
  const acting = requests.filter(({ tools }) => tools);
  expect(acting.every(({ forcedTool }) => forcedTool === true)).toBe(true);
  const contexts = acting.map(({ messages }) => JSON.stringify(messages.slice(0, 2)));
  expect(contexts.filter((context, at) => context !== contexts[at - 1])).toHaveLength(24);
  expect(Math.max(...acting.map(({ messages, tools }) => countTokens(messages, tools)))).toBeLessThan(1400);
});

test.each(["small", "medium", "full"])("at the %s scale, truncation keeps only the late result", async (scale) => {
  const { outcomes } = await run({ compactor: "truncate", scale, trials: 1 });
  expect(outcomes.filter(({ status }) => status === "retained").map(({ probe }) => probe)).toEqual(["use-result"]);
});

test("the matchers, the gate and the page speak of tasks", async () => {
  const report = async (compactor, check = () => {}) => {
    const classes = ["redone", "tidy-up", "use-correction"];
    const { results, errors } = await project().run({}, async () => check(await run({ compactor, classes })));
    return { errors, results, report: reportOf(...results) };
  };
  const before = await report(summaryLacking(), (result) => expect(result).toRetain(1));
  const after = await report(summaryLacking(/Sent invoices.*/), (result) => {
    expect(result).toRetain(1, { classes: ["work-destroyed"] });
    expect(result).toRetain(0.5, { classes: ["redone"] });
  });
  expect(before.errors).toBe("");
  expect(after.errors).toContain("The agent finished 0 of 8 tasks");
  const comment = renderComment(gateReports(before.report, after.report, { margin: 0.5, critical: ["redone"] }));
  expect(comment).toContain("## foldcheck: worse");
  expect(comment).toContain("the agent finished 16 of 24 tasks, against 24; it redid finished work in 8.");
  expect(comment).toMatch(/in the class redone fell by 100 points, with no margin.*\n-Sent invoices to/s);
  expect(comment).not.toMatch(/fact|probe|retention/i);
  const drills = new Drills();
  drills.button({ text: "", title: "", trials: [], outcomes: after.results[0].outcomes.slice(0, 1) });
  expect(String(drills.toHtml())).toMatch(
    /After compaction: <b>redone<\/b>.*send_invoices.*With the full history: <b>done<\/b>.*send_invoices/s,
  );
});

test("a summary that lacks only what no task needs is no worse, and one that lacks a fact is", async () => {
  const tasks = ["tidy-up", "use-correction"];
  const against = (lacks) =>
    project().run({}, async () =>
      expect(await run({ tasks, compactor: summaryLacking(lacks) })).toBeNoWorseThan(await run({ tasks })),
    );
  expect((await against(/Understood\./g)).states).toEqual(["passed"]);
  expect((await against(/I was wrong.*/)).errors).toContain("8 of 16 tasks, against 16; it used a stale value in 8.");
});

test("a recording replays with the same figures and no call", async () => {
  const [mine, server] = [project(), await provider(undefined, actsOnContext)];
  const body = async ({ model }) => void (await continuation({ model, compactor: "notes-file" }));
  const variables = { ...server.local, RECORD: "1", TRIALS: "1", CLASSES: "redone,use-correction" };
  const [live] = (await mine.run(variables, body)).results;
  const sent = server.calls.length;
  const [replayed] = (await mine.run({}, body)).results;
  expect(live.finished).toMatchObject({ hits: 2, total: 2 });
  expect(replayed).toMatchObject({ evidence: "recorded", outcomes: live.outcomes, conversations: live.conversations });
  expect(server.calls).toHaveLength(sent);
});

test("the simulator gives costs and no score, also at a scale that a reasoning model cannot be forced at", async () => {
  const result = await continuation({ ...simulated("sim/deepseek"), scale: "small" });
  expect(result).toMatchObject({ verdict: "inconclusive", outcomes: [], finished: { total: 0 } });
  const total = result.conversations.reduce((sum, { bill }) => sum + bill.totalUsd, 0);
  expect(total).toBeGreaterThan(0);
  expect(shown(result).presentation.figures.find(({ bill }) => bill).value).toBeCloseTo(total, 12);
});

const ownTask = (world) => ({
  name: "mine",
  harms: { broke: "broke it" },
  create: () => ({
    history: [{ user: "Hello." }],
    request: "Go on.",
    wanted: "Act.",
    tools: [{ name: "act", description: "Act.", schema: { type: "object" }, run: () => "Acted." }],
    outcome: () => undefined,
    ...world(),
  }),
});

test.each([
  [{ tasks: ["tidy"] }, 'Unknown task "tidy". Valid: finish-batch'],
  [{ classes: ["redo"] }, 'Unknown task or class "redo"'],
  [{ tasks: ["tidy-up", "tidy-up"] }, 'Two tasks are named "tidy-up"'],
  [{ tasks: [{ ...ownTask(() => ({})), harms: {} }] }, "name at least one harm"],
  [{ tasks: [ownTask(() => ({ request: undefined }))] }, "The task mine made a bad world: request"],
  [{ tasks: [ownTask(() => ({ request: `Go ${Math.random()}` }))] }, "two different worlds from one seed"],
  [{ tasks: [ownTask(() => ({ outcome: () => "done" }))] }, "is done before the agent acts"],
  [{ tasks: [ownTask(() => ({ outcome: () => "brok" }))] }, 'gave the outcome "brok"'],
])("bad options are refused before any call: %#", async (options, message) => {
  await expect(run(options, () => plainExpect.unreachable())).rejects.toThrow(message);
});
