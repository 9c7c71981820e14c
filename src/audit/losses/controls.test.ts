import { join } from "node:path";
import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";
import { describe, expect, test } from "vitest";
import { compaction, round } from "../../probes/mining/session.testkit.js";
import { median } from "../../stats/median.js";
import { findLogs, readLogs } from "../../transcripts/find.js";
import type { LogEntry } from "../../transcripts/log.js";
import { FIELD, pi, scratch } from "../../transcripts/logs.testkit.js";
import { auditPaths } from "../report.js";
import { type FileLosses, lossesOf } from "./losses.js";

const { save } = scratch();
const FILES = 40;
const fileText = (file: number) =>
  Array.from({ length: 10 }, (_, line) => `file ${file}, line ${line} `.padEnd(799, "x")).join("\n");

/** An agent that reads files of 2,000 tokens at random, whatever its context holds. */
function reads(seed: number, turns: number, files = FILES) {
  const random = xoroshiro128plus(seed);
  return Array.from({ length: turns }, () => unsafeUniformIntDistribution(1, files, random)).flatMap((file) =>
    round("read", { path: `${file}.ts` }, fileText(file)),
  );
}

async function measure(logs: object[][]) {
  return (
    await auditPaths(
      logs.map((log, at) => save([pi.header, ...log], `${at}.jsonl`)),
      { losses: true },
    )
  ).report;
}

test.each([0, 8])(
  "a made-up compaction that keeps %d turns measures the same as a control at that point",
  async (kept) => {
    const turns = reads(1, 120);
    const foldedAt = async (turn: number) => {
      const log = turns.toSpliced(
        2 * turn,
        0,
        compaction("Nothing happened.", kept ? 1 + 2 * (turn - kept) : undefined),
      );
      return (await measure([log])).files[0]?.losses as FileLosses;
    };
    const control = (await foldedAt(90)).controls[2];
    const { compactions } = await foldedAt((control?.turn ?? 0) - 1);
    expect(control?.rereadTokens).toBeGreaterThan(0);
    expect(compactions[0]).toMatchObject({ ...control, rereadTokensByTail: expect.anything() });
  },
);

test("made-up compactions show no effect, and real forgetting shows one", async () => {
  const seeds = [1, 2, 3, 4, 5, 6];
  const ratio = async (filesAfter: number) => {
    const logs = seeds.map((seed) => [...reads(seed, 110, 12), compaction(`${seed}`), ...reads(-seed, 30, filesAfter)]);
    const { losses } = await measure(logs);
    return (losses?.rereadTokens ?? 0) / (losses?.controlRereadTokens ?? 0);
  };
  expect(await ratio(12)).toBeCloseTo(1, 0.5);
  const sweep = Array.from({ length: 30 }, (_, file) => round("read", { path: "a" }, fileText(file + 1))).flat();
  const { losses } = await measure(
    seeds.map((seed) => [...sweep, ...reads(seed, 80, 5), compaction(`${seed}`), ...sweep]),
  );
  expect(losses?.rereadTokens).toBeGreaterThan(5 * (losses?.controlRereadTokens ?? Number.NaN));
});

describe.skipIf(!FIELD)("real transcripts", () => {
  test("compactions made up between the control points re-read no more than those points", async () => {
    const [madeUp, controls]: [number[], number[]] = [[], []];
    const listing = await findLogs([join(FIELD as string, "../sessions")]);
    for await (const { log } of readLogs(listing, { keepText: true, exactContext: true })) {
      const points = (lossesOf(log, []) as FileLosses).controls;
      const turns = log.entries.filter((entry) => entry.kind === "turn" && !entry.unfinished);
      for (const { turn, rereadTokens } of points) {
        controls.push(rereadTokens);
        const fake: LogEntry = { kind: "compaction", line: -1, summary: [], context: [] };
        const entries = log.entries.toSpliced(log.entries.indexOf(turns[turn + 4] as LogEntry), 0, fake);
        const loss = (lossesOf({ ...log, entries }, []) as FileLosses).compactions.find(({ line }) => line === -1);
        if (loss?.horizonTurns === 30) madeUp.push(loss.rereadTokens);
      }
    }
    expect([madeUp.length, median(madeUp), median(controls)]).toEqual([104, 1038.5, 1009]);
  }, 600_000);
});
