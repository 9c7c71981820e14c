import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInCompactor } from "../compaction/built-in.js";
import { costRise } from "../compare/cost.js";
import { fullTextOf, user } from "../conversation/message.js";
import { writeScript } from "../experiment/script.js";
import { v3 } from "../generators/v3/generator.js";
import { scriptedModel } from "../models/scripted.testkit.js";
import { presentationOf } from "../presentation/view.js";
import { commandCompactor } from "../subjects/command.js";
import { loadConversation } from "../transcripts/load.js";
import { hindsight } from "./hindsight/scenario.js";
import { probeSurvival } from "./probe-survival/scenario.js";
import { calling, pointerFollower } from "./recovery.testkit.js";
import { onGenerator, simulated } from "./simulated.testkit.js";
import { strategies } from "./strategies/scenario.js";

const classes = ["exact-identifier", "code-fact", "tool-outcome"];
const plan = { gens: 3, rounds: 2, resultBytes: 1500, probesPerClass: 2, classes };
const probes = [1, 2].flatMap((trial) => writeScript(plan, { generator: v3, seed: 1, trial }).probes);
const prices = { input: 2, output: 10 };

/** Its summaries for the context hold no value, so whatever it answers was fetched. */
function mind({ notes = false, ...options } = {}) {
  const follower = pointerFollower(probes, options);
  return (request) => (request.purpose === "summary" && !notes ? "Work was done." : follower(request));
}

function run(compactor, script = mind(), more = {}) {
  const sizes = {
    ...plan,
    trials: 2,
    arms: ["incremental"],
    reportAt: [3],
    window: 30_000,
    target: 4000,
    tailTokens: 0,
    recentKeep: 0,
    keepFailed: false,
    minBytes: 200,
  };
  return onGenerator(v3, probeSurvival)({ model: scriptedModel(script, { prices }), compactor, ...sizes, ...more });
}
const causesOf = ({ arms: [{ outcomes }] }) => [...new Set(outcomes.flatMap(({ death }) => death?.cause ?? []))];

/** A built-in design, with its store damaged after each fold. */
function damaged(name, damage) {
  const compactor = builtInCompactor(name, { tailTokens: 0, recentKeep: 0, keepFailed: false, minBytes: 200 });
  return async (input) => {
    const output = await compactor(input);
    return damage(input.workspace, output) ?? output;
  };
}
const emptied = (workspace) =>
  readdirSync(workspace).forEach((name) => void rmSync(join(workspace, name), { recursive: true }));
const DESIGNS = [
  ["results-to-files", {}, emptied],
  ["searchable-history", {}, (workspace) => writeFileSync(join(workspace, "history.txt"), "")],
  ["notes-file", { notes: true }, emptied],
];

test.each(DESIGNS)(
  "%s keeps its facts for a reader that follows pointers, and not once it is broken",
  async (name, options, damage) => {
    const sound = await run(name, mind(options));
    expect(sound.arms[0].retention).toMatchObject({ total: 12, rate: 1 });
    expect(sound.arms[0].outcomes.map(({ status }) => status)).toEqual(Array(12).fill("recovered"));
    const broken = await run(damaged(name, damage), mind(options));
    expect([broken.arms[0].retention.rate, causesOf(broken)]).toEqual([0, ["broken-pointer"]]);
    const idle = await run(name, mind({ ...options, follows: false }));
    expect([idle.arms[0].retention.rate, causesOf(idle)]).toEqual([0, ["not-fetched"]]);
    expect(presentationOf(probeSurvival.definition, idle).finding).toContain(
      "fetched 0 back, and 12 were stored but never fetched",
    );
  },
);

test("recovery is in the bill, to the cent of the requests that followed a fetch, and the gate sees it", async () => {
  const sent = [];
  const follower = mind();
  const model = scriptedModel((request) => follower(request), { prices });
  const watched = {
    ...model,
    complete: (request) => model.complete(request).then((reply) => sent.push({ request, reply }) && reply),
  };
  const result = await run("searchable-history", undefined, { model: watched, trials: 1, reportAt: "all" });
  const [{ bill, folds }] = result.arms[0].trials;
  const afterFetch = sent.filter(({ request }) => request.messages.at(-1).role === "tool");
  const spent = afterFetch.reduce((usd, { reply }) => usd + reply.costUsd, 0);
  expect(folds.reduce((usd, { recovery }) => usd + recovery.costUsd, 0)).toBeCloseTo(spent, 8);
  expect(bill.recoveryUsd).toBe(folds[2].recovery.costUsd);
  expect(bill.totalUsd).toBeCloseTo(bill.computedUsd + bill.summariserUsd + bill.recoveryUsd, 8);
  const idle = await run("searchable-history", mind({ follows: false }), { trials: 1 });
  const [before, after] = [idle, result].map((one) => presentationOf(probeSurvival.definition, one).figures);
  expect(costRise(before, after)).toBeCloseTo(bill.recoveryUsd / idle.arms[0].trials[0].bill.totalUsd, 2);
  expect(
    sent
      .map(({ request }) => fullTextOf(request.messages.at(-1)))
      .filter((text) => text.includes("UNKNOWN"))
      .join(),
  ).not.toMatch(/search|fetch|read_file/);
});

test("notes that a later fold overwrites are asked about in time, and are a broken pointer afterwards", async () => {
  const notes = builtInCompactor("notes-file", { tailTokens: 0, recentKeep: 0, keepFailed: false });
  const overwriting = (input) => emptied(input.workspace) ?? notes(input);
  const {
    arms: [{ outcomes }],
  } = await run(overwriting, mind({ notes: true }), { reportAt: "all" });
  expect(new Set(outcomes.filter(({ age }) => age === 1).map(({ status }) => status))).toEqual(new Set(["recovered"]));
  expect(new Set(outcomes.filter(({ age }) => age > 1).map(({ death }) => death.cause))).toEqual(
    new Set(["broken-pointer"]),
  );
});

test("notes that leave a fact out are the prompt's fault, and a fetched fact that is misread the reader's", async () => {
  expect(causesOf(await run("notes-file"))).toEqual(["dropped"]);
  const follower = mind();
  const misreads = (request) => (request.messages.at(-1).role === "tool" ? "UNKNOWN" : follower(request));
  expect(causesOf(await run("searchable-history", misreads))).toEqual(["unused"]);
});

test("a reader has a stated number of steps, and each conversation a folder of its own that is removed", async () => {
  const workspaces = [];
  function compactor({ messages, workspace }) {
    workspaces.push([workspace, readdirSync(workspace).length]);
    writeFileSync(join(workspace, "a.txt"), "Nothing.");
    return [messages[0], user(`It is saved in ${join(workspace, "a.txt")}.`)];
  }
  const follower = mind();
  const restless = (request) =>
    request.tools?.some(({ name }) => name === "search_files")
      ? calling({ name: "search_files", input: { query: "x" } })
      : follower(request);
  const {
    arms: [{ outcomes, trials }],
  } = await run(compactor, restless, { recoverySteps: 2 });
  expect(outcomes[0]).toMatchObject({ status: "wants-reread", compacted: { fetched: { steps: 2 } } });
  expect(workspaces.map(([, files]) => files)).toEqual([0, 1, 1, 0, 1, 1]);
  expect(new Set(workspaces.map(([path]) => path)).size).toBe(2);
  expect(workspaces.filter(([path]) => existsSync(path))).toEqual([]);
  expect(trials[0].folds[0].summary).toBe("It is saved in [workspace]/a.txt.");
});

test("nothing outside the workspace is read, and a tool that misbehaves gives an error result", async () => {
  const results = [];
  const tool = (name, run) => ({ name, description: "", schema: { type: "object" }, run });
  function compactor({ messages, tools, workspace }) {
    mkdirSync(join(workspace, "in"), { recursive: true });
    writeFileSync(join(workspace, "in", "long.txt"), "x".repeat(200_000));
    if (!existsSync(join(workspace, "link"))) symlinkSync(import.meta.dirname, join(workspace, "link"));
    const own = [tool("throws", () => Promise.reject(new Error("No index."))), tool("counts", () => 7)];
    return { messages: [messages[0], user("Folded.")], tools: [...tools, ...own] };
  }
  const read = (path) => ({ name: "read_file", input: { path } });
  const calls = [
    ...[
      "../x",
      "link/recovery.test.ts",
      import.meta.filename,
      "/old/tmp/foldcheck-workspace-123456789012/in/long.txt",
    ].map(read),
    { name: "search_files", input: { query: "misbehaves" } },
    ...["throws", "counts", "run_command"].map((name) => ({ name, input: {} })),
  ];
  function script({ messages, tools }) {
    if (messages.at(-1).role === "tool") results.push(messages.slice(-calls.length));
    return tools.some(({ name }) => name === "throws") && messages.at(-1).role === "user"
      ? calling(...calls)
      : "UNKNOWN";
  }
  await run(compactor, script, { trials: 1 });
  expect(results[0].map(({ content, isError }) => [content.slice(-60), isError])).toEqual([
    ...Array(3).fill([expect.stringContaining("is outside the workspace."), true]),
    [expect.stringContaining("200000 characters"), undefined],
    ["Nothing matches.", undefined],
    ["No index.", true],
    ["counts returned something that is not text.", true],
    [expect.stringContaining("read_file"), true],
  ]);
});

test("tools of the wrong shape fail the fold, and say what is wanted", async () => {
  const compactor = ({ messages }) => ({
    messages: messages.slice(0, 2),
    tools: [{ name: "a b", description: "", schema: {}, run: 1 }],
  });
  const { reason } = await run(compactor, mind(), { trials: 1 });
  expect(reason).toContain("The compactor's tools are not a list of { name, description, schema, run }");
});

test("a command is told its workspace, and what it writes there is recovered", async () => {
  const program = `const { messages, workspace } = JSON.parse(fs.readFileSync(0, "utf8"));
    fs.appendFileSync(workspace + "/all.json", JSON.stringify(messages));
    console.log(JSON.stringify({ messages: [messages[0], { role: "user", content: "All is saved in " + workspace + "/all.json now." }] }))`;
  const { arms } = await run(commandCompactor(`node -e '${program}'`, { name: "saves" }), mind(), { trials: 1 });
  expect(arms[0].retention).toMatchObject({ hits: 6, total: 6 });
});

test("strategies runs the three only when they are named, and hindsight's ceiling counts what is stored", async () => {
  const sim = simulated("sim/deepseek");
  const named = await strategies({ ...sim, scale: "small", compactors: ["searchable-history", "notes-file"] });
  expect([named.verdict, named.notes.join()]).toEqual(["pass", expect.stringContaining("leave out recovery")]);
  const ceilingOf = async (compactor) => (await hindsight({ ...sim, scale: "small", cuts: 2, compactor })).ceiling.rate;
  const inMemory = ({ messages }) => ({
    messages: [messages[0], user("Use recall.")],
    tools: [
      {
        name: "recall",
        description: "",
        schema: { type: "object", properties: { text: { type: "string" } } },
        run: ({ text }) => `For ${text}: ${inMemory.works ? messages.map(fullTextOf).join("\n") : "nothing"}`,
      },
    ],
  });
  expect(await ceilingOf(inMemory)).toBe(0);
  inMemory.works = true;
  expect(await ceilingOf(inMemory)).toBe(1);

  const log = await loadConversation("retry-bug");
  const options = { classes, probesPerClass: 1, resultBytes: 1100 };
  const follower = pointerFollower(
    writeScript({ ...options, gens: 3, rounds: 0 }, { generator: v3, seed: 1, trial: 1, log }).probes,
  );
  const model = scriptedModel((request) => (request.purpose === "summary" ? "Work was done." : follower(request)));
  const result = await onGenerator(v3, strategies)({ model, ...options, compactor: "searchable-history" });
  expect(result.strategies.map(({ strategy }) => strategy).filter((name) => /file|history/.test(name))).toEqual([
    "searchable-history",
  ]);
  expect(result.strategies[0]).toMatchObject({
    retention: { rate: 1 },
    fold: { recovery: { tokens: expect.any(Number) } },
  });
});
