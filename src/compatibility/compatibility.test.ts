import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { readFailure } from "../checks/saved-failure.js";
import { user } from "../conversation/message.js";
import { Transcript } from "../conversation/transcript.js";
import { quietHost } from "../experiment/host.js";
import { checkCompactor, foldCost } from "../index.js";
import { Ledger } from "../models/ledger.js";
import { readProbeFile } from "../probes/probe-file.js";
import { readReport } from "../results/read.js";
import { figureDrift } from "../run/drift.js";
import { presentedIn } from "../run/scope.js";
import { asOptions, experimentOf } from "../run/settings/experiment.js";
import { snapshotDifference } from "../run/snapshots.js";
import { loadSeed } from "../scenarios/cold-restart/state.js";
import { inContextCache } from "../scenarios/in-context-cache/scenario.js";
import { readFixture } from "../trials/fixture.js";
import { offline } from "../trials/offline.js";
import { replaySource } from "../trials/replay-source.js";
import { testModel } from "../trials/routing.js";

describe("what version 1 stored", () => {
  const path = (name) => fileURLToPath(new URL(`v1/${name}`, import.meta.url));
  const text = (name) => readFileSync(path(name), "utf8");

  test("a fixture replays every call, to the recorded figures and summary snapshot", async () => {
    const fixture = readFixture(path("fixture.json"));
    const source = replaySource(fixture, "fixture.json", "");
    const host = quietHost(fixture.model, source);
    const result = await offline(() => source.run("test", ({ model }) => inContextCache({ model, host })));

    expect(result).toMatchObject({ ...fixture.results[0], evidence: "recorded" });
    expect(source.unusedCalls()).toBe(0);
    expect(snapshotDifference(path(""), "snapshot.md", presentedIn(undefined, result))).toBeUndefined();
  });

  test("a report opens whole", () => {
    expect(readReport(path("report.json"))).toMatchObject({ results: JSON.parse(text("report.json")).results });
  });

  test("a transcript opens whole", async () => {
    const transcript = await Transcript.load(path("cold-restart/pruned.jsonl"));
    const lines = text("cold-restart/pruned.jsonl").trimEnd().split("\n").slice(1);
    expect(transcript.messages).toEqual(lines.map((line) => JSON.parse(line).message));
  });

  test("cold-restart state opens, and idle time counts from its resume", async () => {
    expect(await loadSeed(path("cold-restart"))).toMatchObject({
      pruned: { nonce: "764938845893", lastRequestAt: 1798221919363 },
      control: { nonce: "751597045870", lastRequestAt: 1798221955648 },
    });
  });

  test("a file of probes opens", () => {
    const messages = [user("The logic moved from backoff.ts to retry.ts.")];
    expect(readProbeFile(path("probes.json"), messages, new Set(messages))).toMatchObject([
      { accept: ["retry.ts"], stale: ["backoff.ts"], valueAt: 0 },
    ]);
  });

  test("a budget's ledger adds up", () => {
    const usd = expect.closeTo(0.25);
    expect(Ledger.read(path("ledger.jsonl"), "later")).toMatchObject({
      counted: { usd },
      spending: { calls: 1, costUsd: usd, earlierUsd: usd },
    });
  });
});

describe("what the second release stored", () => {
  const path = (name) => fileURLToPath(new URL(`v2/${name}`, import.meta.url));

  test("a fixture replays every call, to the recorded figures but for corrected ones", async () => {
    const fixture = readFixture(path("fixture.json"));
    const source = replaySource(fixture, "fixture.json", "");
    const host = { ...quietHost(fixture.model, source), settings: asOptions(experimentOf(fixture.settings), "") };
    const { compactor } = fixture;
    const result = await offline(() =>
      source.run("test", ({ model }) => foldCost({ model: testModel(model), host, compactor })),
    );

    expect(fixture).toMatchObject({ generator: { version: 2 }, measurement: 1, results: [{ spend: result.spend }] });
    expect(figureDrift(fixture, [result])).toBeUndefined();
    expect(source.unusedCalls()).toBe(0);
  });

  test("a budget's ledger adds up", () => {
    const usd = expect.closeTo(0.0000309 + 0.0001371, 10);
    expect(Ledger.read(path("ledger.jsonl"), "later")).toMatchObject({
      counted: { usd },
      spending: { calls: 2, costUsd: usd, earlierUsd: usd, lostReplies: 0 },
    });
  });

  test("a saved failure of a check opens whole, fails its compactor again, and passes a sound one", async () => {
    const rerun = path("check-failure.json");
    const { version, ...saved } = JSON.parse(readFileSync(rerun, "utf8"));
    const checksOf = async (compactor) => (await checkCompactor(compactor, { rerun })).checks;

    expect(readFailure(rerun)).toMatchObject(saved);
    expect(await checksOf(({ messages }) => messages.slice(-2))).toMatchObject([{ id: "keeps-task", verdict: "fail" }]);
    expect(await checksOf(({ messages }) => [...messages.slice(0, 2), ...messages.slice(-2)])).toMatchObject([
      { id: "keeps-task", verdict: "pass" },
    ]);
  });
});
