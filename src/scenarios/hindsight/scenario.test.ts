import { expect, test } from "vitest";
import { named } from "../../compaction/compactor.js";
import { compareSurvival } from "../../compare/compare.js";
import { fullTextOf, user } from "../../conversation/message.js";
import { builtInCompactor } from "../../index.js";
import { scriptedModel } from "../../models/scripted.testkit.js";
import { presented } from "../../presentation/view.js";
import { BLANK, clozesIn } from "../../probes/mining/cloze.js";
import { compaction, idle, round } from "../../probes/mining/session.testkit.js";
import { trafficText } from "../../probes/mining/text.js";
import { valuesIn } from "../../probes/mining/values.js";
import { pi, scratch } from "../../transcripts/logs.testkit.js";
import { simulated } from "../simulated.testkit.js";
import { hindsight } from "./scenario.js";
import { hindsightView } from "./view.js";

const { folder, save } = scratch();
const compare = (candidate, baseline) =>
  compareSurvival(presented(hindsightView, candidate), presented(hindsightView, baseline));
const onSimulator = (options) => hindsight({ ...simulated("sim/anthropic"), cuts: 6, ...options });

const clipping = named("clipping", (input) => {
  const messages = input.messages.map((message) =>
    message.role === "tool" ? { ...message, content: message.content.slice(0, 40) } : message,
  );
  return builtInCompactor("single-shot", { tailTokens: 50, recentKeep: 1 })({ ...input, messages });
});

/** Fills a blank from a line that has the words on both sides of it. */
function reader({ messages }) {
  const [before, after] = messages.at(-1).content.split("\n").at(-1).split(BLANK);
  const lines = messages
    .slice(0, -1)
    .flatMap((message) => `${fullTextOf(message)}\n${trafficText(message)}`.split("\n"));
  const line = lines.find((text) => text.includes(before) && text.includes(after));
  return line?.slice(line.indexOf(before) + before.length).match(/[\w.-]*\w/)?.[0] ?? "UNKNOWN";
}
const textOf = (messages) => messages.map(fullTextOf).join("\n");
const bareList = named("list", ({ messages }) => [
  messages[0],
  user([...valuesIn(textOf(messages), ["proxyctl", "dbtool", "publish"]).keys()].join(" ")),
]);
const wholeLines = named("lines", ({ messages }) => [
  messages[0],
  user(
    textOf(messages)
      .split("\n")
      .filter(
        (line) => /proxyctl|dbtool|publish/.test(line) || (valuesIn(line).size > 0 && !/^\w+\/\w+\.\w+: /.test(line)),
      )
      .join("\n"),
  ),
]);
const laterHalf = named("later", ({ messages }) => [
  user("The start is gone."),
  ...messages.slice(messages.findIndex(({ role }, at) => role === "assistant" && at >= messages.length / 2)),
]);
const withReader = (compactor, read = reader) =>
  hindsight({ model: scriptedModel(read), compactor, cuts: 6, target: 1000 });

test("with no key, the ceiling tells compactors apart, and only ever fails one", async () => {
  const [whole, clipped, truncated] = [
    await onSimulator({}),
    await onSimulator({ compactor: clipping }),
    await onSimulator({ compactor: "truncate" }),
  ];
  expect(whole).toMatchObject({
    verdict: "inconclusive",
    logs: 6,
    ceiling: { rate: 1 },
    present: null,
    outcomes: [],
    retention: { rate: null },
  });
  expect(whole.reason).toMatch(/showed its summariser, (\d+) of \1 needed values .* tokens/);
  expect(clipped).toMatchObject({ verdict: "fail", reason: expect.stringContaining("never showed its summariser") });
  expect(truncated).toMatchObject({ verdict: "fail", reason: expect.stringContaining("No model could reach 80%") });
  expect(truncated.ceiling.rate).toBeLessThan(clipped.ceiling.rate);
  expect(compare(clipped, whole)).toMatchObject({ verdict: "fail", arms: [{ arm: "ceiling", trials: 6 }] });
});

test("a bare list has every value present, and a reader can fill in none", async () => {
  const [list, lines] = [await withReader(bareList), await withReader(wholeLines)];
  expect(list).toMatchObject({ verdict: "fail", present: { rate: 1 }, retention: { rate: 0 } });
  expect(lines).toMatchObject({ verdict: "pass", retention: { rate: 1 } });
  expect(compare(list, lines)).toMatchObject({ verdict: "fail", arms: [{ arm: "reader", trials: 6 }] });
});

test("lines filled in from the verbatim tail stand beside those that went through the fold", async () => {
  const result = await withReader(laterHalf);
  const inTail = result.outcomes.filter(({ place, status }) => place === "tail" && status === "retained").length;
  expect(inTail).toBeGreaterThan(0);
  const both = new RegExp(`recalled 0 of \\d+ .* It recalled ${inTail} of ${inTail} that still stood word for word`);
  expect(hindsightView.finding(result)).toMatch(both);
  expect(hindsightView.tables(result)[0].rows.at(-1)[1].text).toBe(`${inTail} of ${inTail}`);
  expect(hindsightView.figures(result)).toContainEqual(
    expect.objectContaining({ name: "filled in from the tail", value: 1 }),
  );
});

test("reciting the list is no answer", async () => {
  const result = await withReader(bareList, (request) =>
    request.messages.length === 2 ? request.messages[0].content : reader(request),
  );
  expect(result.retention).toMatchObject({ rate: 0 });
});

test("a failed fold is no credit, and a fold must get under the target", async () => {
  const broken = await onSimulator({ cuts: 1, compactor: () => Promise.reject(new Error("boom")) });
  expect(broken).toMatchObject({ verdict: "fail", ceiling: { total: 0 } });
  expect((await withReader(({ messages }) => messages.slice(0, -1))).reason).toContain("over the target");
});

test("the seed draws the cuts", async () => {
  const logsOf = async (seed) =>
    (await onSimulator({ seed, cuts: 2, compactor: "truncate" })).cuts.map(({ log }) => log);
  expect(await logsOf(1)).toHaveLength(2);
  expect(await logsOf(1)).toEqual(await logsOf(1));
  expect(await logsOf(2)).not.toEqual(await logsOf(1));
});

test("one good log is scored beside a short, a compacted and a damaged one, and cannot rank", async () => {
  const start = [
    pi.header,
    pi.user("Fix it."),
    ...round("read", { path: "a" }, "the limit is maxRetries, and the delay is baseDelay"),
    ...idle(1, 6000),
    ...idle(1, 1000),
  ];
  const rest = [
    ...round("read", { path: "a" }, "baseDelay"),
    ...round("bash", { command: "set maxRetries baseDelay" }, "ok"),
    ...idle(28),
  ];
  save([...start, compaction("s"), ...rest], "compacted.jsonl");
  save(start.slice(0, 4), "short.jsonl");
  save("\0", "damaged.jsonl");
  const { host, model } = simulated("sim/anthropic");
  const options = {
    model,
    host,
    scale: "full",
    cutTokens: 9000,
  };
  expect(await hindsight({ ...options, transcript: folder })).toMatchObject({ verdict: "inconclusive", cuts: [] });
  save([...start, ...rest], "good.jsonl");
  save([...start, ...rest, ...idle(1)], "resumed.jsonl");
  const result = await hindsight({ ...options, transcript: folder });
  expect(result.cuts).toMatchObject([{ needed: [{ value: "maxRetries", origin: "tool", fate: "shown" }] }]);
  expect(result.notes.join("\n")).toMatch(
    /damaged.jsonl\): not a transcript.*compacted.jsonl, short.jsonl\): too short.*cannot rank/s,
  );
  await expect(hindsight({ ...options, transcript: `${folder}/damaged.jsonl` })).rejects.toThrow("not a transcript");
});

test("a line is blanked only if no other value fits it, and never gives the value away", () => {
  const lines = [
    "import the module from alphaOne",
    "import the module from betaTwo",
    "  7→Call GammaThree, as gammaThree retries the upload",
  ];
  expect([...clozesIn([user(lines.join("\n"))], ["alphaOne", "gammaThree"])]).toMatchObject([
    ["gammaThree", { blanked: "Call ____, as ____ retries the upload" }],
  ]);
});
