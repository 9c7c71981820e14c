import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { gateReports } from "../compare/gate.js";
import { fullTextOf, system, user } from "../conversation/message.js";
import { NEWEST_GENERATOR as generator } from "../generators/generators.js";
import { coldRestart, comprehension, foldCost, hindsight, named, probeSurvival, strategies } from "../index.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { renderComment } from "../report/comparison/comment.js";
import { layoutOf } from "../report/layout.js";
import { reportOf } from "../report/results.testkit.js";
import { renderTerminal } from "../report/terminal.js";
import { oracle } from "../scenarios/oracle.testkit.js";
import { leaksIn, logWithSecrets } from "../secrets/secrets.testkit.js";
import { expect } from "../vitest/matchers.js";
import { project } from "./project.testkit.js";
import { provider } from "./provider.testkit.js";

// Changes that a team might make, from the eval to the comment. Each bad one stands beside a harmless one.

const summariser = ({ prompt = "Summarise.", write = (text) => text, opening = (first, _text) => [first] } = {}) =>
  named("ours", async ({ messages, model }) => {
    const { text } = await model.complete({ messages: [...messages, user(prompt)], maxOutputTokens: 200 });
    return [...opening(messages[0], text), user(write(text))];
  });

const knows = oracle({ generator, plan: generator.sizes.small.growth, trials: 10 });
const scripted =
  (options, script = knows) =>
  () =>
    probeSurvival({
      model: scriptedModel(script),
      compactor: summariser(),
      scale: "small",
      trials: 6,
      arms: ["incremental"],
      ...options,
    });
const simulated =
  (scenario, compactor, options = {}) =>
  ({ model }) =>
    scenario({ model, compactor, scale: "small", ...options });

async function resultsOf(body, mine = project()) {
  return reportOf(...(await mine.run({}, body)).results);
}

async function commentOn(before, after, options = {}) {
  return renderComment(gateReports(await resultsOf(before), await resultsOf(after), options));
}

const sample = (compactor) => simulated(hindsight, compactor, { cuts: 6 });

test("a compactor that throws its summariser's reply away is worse, and one that reformats it is not", async () => {
  const comment = await commentOn(sample(summariser()), sample(summariser({ write: () => "Carry on." })));
  expect(comment).toMatch(/^## foldcheck: worse\n/);
  expect(comment).toMatch(/\| Needed values kept or shown to the summariser +\| (\d+) of \1 \| +0 of \1 \|/);
  const [reformatted] = (await resultsOf(sample(summariser({ write: (text) => JSON.stringify({ text }) })))).results;
  expect(reformatted).toMatchObject({ verdict: "inconclusive", ceiling: { rate: 1 } });
  expect(reformatted).not.toHaveProperty("fromLogs");
});

test("a ceiling never shows that a change is no worse", async () => {
  const comment = await commentOn(sample(summariser()), sample(summariser({ prompt: "Say OK." })));
  expect(comment).toMatch(/^## foldcheck: not yet known\n.*Facts were not measured/s);
  const { results } = await resultsOf(async (context) =>
    expect(await sample(summariser({ prompt: "Say OK." }))(context)).toBeNoWorseThan(
      await sample(summariser())(context),
    ),
  );
  expect(results[0]).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("No model answered") });
  expect(await commentOn(sample(summariser()), sample(summariser()))).toMatch(
    /^## foldcheck: no worse, but facts were not/,
  );
});

test("on the simulator a change to the facts is not yet known, and a change to the cost can pass", async () => {
  const pair = (scenario) => [summariser(), "truncate"].map((one) => simulated(scenario, one, { trials: 1 }));
  expect(await commentOn(...pair(probeSurvival))).toMatch(/^## foldcheck: not yet known\n.*no fact was scored/s);
  const comment = await commentOn(...pair(foldCost));
  expect(comment).toMatch(/^## foldcheck: no worse, but facts were not measured\n/);
  expect(comment).not.toContain("Simulated digest");
});

test("a test's simulated runs need no score once a real model has scored the same test", async () => {
  const both = (prompt) => async (context) => {
    await scripted({ compactor: summariser({ prompt }) })();
    await simulated(probeSurvival, summariser({ prompt }), { trials: 1 })(context);
  };
  expect(await commentOn(both("Summarise."), both("Summarise it all."))).toMatch(/^## foldcheck: no worse/);
});

test("invented answers that rise from none to all are worse, and one more is not", async () => {
  const [{ arms }] = (await resultsOf(scripted({ trials: 10 }))).results;
  const neverSaid = arms[0].outcomes.filter(({ place }) => place === "nowhere").map(({ question }) => question);
  const inventing = (most) => {
    let left = most;
    return (request) => {
      const text = request.messages.map(fullTextOf).join("\n");
      const invents = text.includes("Values:") && neverSaid.some((question) => text.endsWith(question));
      return invents && left-- > 0 ? "4711" : knows(request);
    };
  };
  const commentWith = (most) => commentOn(scripted({ trials: 10 }), scripted({ trials: 10 }, inventing(most)));
  expect(await commentWith(Infinity)).toMatch(
    /^## foldcheck: worse\n.*Invented answers rose by 100 points.*invented 10 of 10 answers.*never said, and the model now answers "4711"/s,
  );
  expect(await commentWith(1)).toMatch(/^## foldcheck: no worse\n/);
});

const dropping = summariser({ opening: () => [] });

test("dropping the system prompt is worse, and adding to it is not", async () => {
  expect(await commentOn(scripted({}), scripted({ compactor: dropping }))).toMatch(
    /^## foldcheck: worse\n.*drops the system prompt/s,
  );
  const adding = summariser({ opening: ({ content }) => [system(`${content} A summary follows.`)] });
  expect(await commentOn(scripted({}), scripted({ compactor: adding }))).toMatch(/^## foldcheck: no worse/);
});

test.each(Object.entries({ probeSurvival, foldCost, hindsight, comprehension, coldRestart, strategies }))(
  "%s fails a compactor that drops the system prompt",
  async (_, scenario) => {
    const { states, errors } = await project().run(
      {},
      simulated(scenario, dropping, { trials: 1, cuts: 1, compactors: [dropping] }),
    );
    expect([states, errors]).toEqual([["failed"], expect.stringContaining("The system prompt was dropped.")]);
  },
);

test("runs whose readers reason at different levels are not comparable", async () => {
  const model = scriptedModel(knows, { reasoningLevels: ["low", "high"] });
  const [low, high] = ["low", "high"].map((reasoning) => scripted({ model, reasoning }));
  expect(await commentOn(low, high)).toMatch(
    /^## foldcheck: .*not comparable\n.*reasoning level \(low against high\)/s,
  );
  expect(await commentOn(high, high)).toMatch(/^## foldcheck: no worse\n/);
});

test("a recording that is out of date or gone needs recording, and fails the gate", async () => {
  const { local } = await provider();
  const mine = project();
  const twice = (prompt) => async (context) => {
    for (const gens of [1, 2]) expect(await simulated(foldCost, summariser({ prompt }), { gens })(context)).toPass();
  };
  await mine.run({ ...local, RECORD: "1" }, twice("Summarise."));
  const old = await resultsOf(twice("Summarise."), mine);
  const stale = gateReports(old, await resultsOf(twice("Sum up."), mine));
  expect(stale).toMatchObject({ verdict: "fail", removed: [] });
  expect(renderComment(stale)).toMatch(
    /^## foldcheck: needs recording\n.*\nLIVE=1 RECORD=1 MODELS=local\/oracle npx vitest/s,
  );
  expect(renderComment(stale)).not.toContain("figures that changed");
  rmSync(join(mine.root, "fixtures"), { recursive: true });
  const once = reportOf(old.results[0]);
  const gone = await resultsOf(simulated(foldCost, summariser(), { gens: 1 }), mine);
  expect(gateReports(once, gone)).toMatchObject({ verdict: "fail", outcome: "needs recording" });
});

test("a baseline is no declared failure, and a comparison that was won shows its gain", async () => {
  const report = await resultsOf(async () =>
    expect(await scripted({})()).toBeNoWorseThan(await scripted({ compactor: "truncate" })()),
  );
  const printed = renderTerminal(layoutOf(report), { tables: false }).replace(/\s+/g, " ");
  expect(printed).toMatch(
    /It beat its baseline, truncate, by \d+(\.\d)? points.*No test failed.* \d+ pass(es)?, 1 baseline\./,
  );
  expect(await commentOn(scripted({ compactor: "truncate" }), scripted({}))).toMatch(
    /^## foldcheck: no worse, and more facts are kept.*the share of facts kept rose by/s,
  );
});

test("the comment holds no secret, and no text from a log unless asked", async () => {
  const mine = project();
  mine.write("session.jsonl", logWithSecrets());
  const onLog = (compactor) => simulated(hindsight, compactor, { transcript: join(mine.root, "session.jsonl") });
  const clipping = named("ours", (input) => summariser()({ ...input, messages: input.messages.slice(0, 2) }));
  const [old, current] = [await resultsOf(onLog(summariser())), await resultsOf(onLog(clipping))];
  for (const quoteLogs of [false, true]) {
    const gate = gateReports(old, current, { quoteLogs });
    expect(renderComment(gate).includes("release_train_41")).toBe(quoteLogs);
    expect(renderComment(gate).includes("--quote-logs")).toBe(!quoteLogs);
    expect([gate.outcome, leaksIn(JSON.stringify(gate))]).toEqual(["worse", []]);
  }
});

test("a compactor with a fixed trigger is told why it never folded", async () => {
  for (const trigger of ["schedule", "self"]) {
    const { errors } = await project().run(
      {},
      simulated(foldCost, () => undefined, { trigger }),
    );
    expect(errors).toMatch(/declined every time\. If it has a fixed trigger.*Real sizes/);
  }
});
