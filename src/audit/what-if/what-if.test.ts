import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Rates } from "../../models/prices.js";
import { costAt, totalOf } from "../../models/prices.js";
import type { Usage } from "../../models/usage.js";
import { FIELD, pi, scratch } from "../../transcripts/logs.testkit.js";
import { readLog } from "../../transcripts/read.js";
import { billedTurns } from "../billed-turns.js";
import { Pricing } from "../pricing.js";
import type { Policy } from "./policy.js";
import { whatIf } from "./what-if.js";

const { save } = scratch();

/** Dollars, from tokens at the test logs' prices per million. */
const usd = ({ read = 0, write = 0, longWrite = 0, uncached = 0, output = 0 }) =>
  expect.closeTo((read * 0.4 + write * 5 + longWrite * 8 + uncached * 4 + output * 20) / 1e6, 9);

async function costs(records: object[], policies?: Policy[]) {
  const result = await whatIf(save(records), { policies });
  return Object.fromEntries(result.policies.map((cost) => [cost.policy, cost]));
}

/** Keeps no tail, and writes a summary of the usual size. */
const compactAt = (trigger: number): Policy => ({
  name: "mine",
  maintain: ({ tokens }) => (tokens > trigger ? { type: "compact", keepTokens: 0, summaryTokens: 4000 } : undefined),
});

/*
 * The system prompt and tools hold 5,000 tokens, the user's message 1,000, each reply 100 and each result 14,900.
 *
 *   turn  prompt  pause    read
 *   1      6,000  -        0
 *   2     21,000  10 s     6,000
 *   3     36,000  10 s     21,000
 *   4     51,000  10 min   0       idle
 *   5     66,000  10 s     28,550  unexplained, half-way through the second result
 */
const READS = [0, 6000, 21_000, 0, 28_550];
const session = [
  pi.header,
  pi.user("u".repeat(4000)),
  ...READS.flatMap((read, index) => [
    pi.turn({
      seconds: [0, 10, 20, 620, 630][index],
      read,
      write: 6000 + 15_000 * index - read,
      output: 100,
      call: `c${index}`,
    }),
    pi.result(`c${index}`, "text"),
  ]),
];
const output = 500;

describe("a case worked out on paper", () => {
  test("as recorded, and with no maintenance, it costs what was billed", async () => {
    const all = await costs(session);
    const costUsd = usd({ read: 55_550, write: 124_450, output });
    for (const name of ["as recorded", "no maintenance", "compact at 100k", "compact at 150k"]) {
      expect(all[name]).toMatchObject({ costUsd, folds: 0, peakTokens: 66_000, savedUsd: 0, rereadsToCancel: null });
    }
    const ranked = Object.values(all).map((cost) => cost.costUsd);
    expect(ranked).toEqual(ranked.toSorted((a, b) => a - b));
  });

  test("the long lifetime removes the idle miss, keeps the other and pays more for writes", async () => {
    const costUsd = usd({ read: 6000 + 21_000 + 36_000 + 28_550, longWrite: 6000 + 3 * 15_000 + 37_450, output });
    expect((await costs(session))["long cache lifetime"]).toMatchObject({ costUsd });
  });

  test("a compaction pays for its summary as pi sends it, and its re-reads grow the context", async () => {
    // Turn 4 sends 2,800 tokens to be summarised, with each result clipped to 500, and then 9,000 cold.
    // Turn 5 sends 24,000 and the reference's 2,466 re-read tokens. Its partial miss falls inside the summary.
    const turns = { read: 6000 + 21_000 + 5000, write: 6000 + 30_000 + 9000 + 19_000 + 2466 };
    // The reference's 0.8 requests are like turn 4.
    const requests = { read: 0.8 * 9000, output: 0.8 * 100 };
    expect((await costs(session, [compactAt(50_000)])).mine).toMatchObject({
      costUsd: usd({
        ...turns,
        read: turns.read + requests.read,
        uncached: 2800,
        output: output + 4000 + requests.output,
      }),
      rereadsUsd: usd({ ...requests, write: 2466 }),
      summariesUsd: usd({ uncached: 2800, output: 4000 }),
      compactions: 1,
      peakTokens: 36_000,
    });
  });

  test("re-reads bring the next compaction forward", async () => {
    // Turn 3 compacts. Turn 4 would send 24,000 tokens, and sends 26,466 with the re-reads.
    const foldsAt = async (trigger: number) => (await costs(session, [compactAt(trigger)])).mine?.compactions;
    expect([await foldsAt(26_466), await foldsAt(26_465)]).toEqual([2, 3]);
  });

  test("prune when cold shrinks a write that was due anyway", async () => {
    // Turn 4 leaves 10 tokens of two results and sends 21,220. Turn 5 sends 36,220 and reads to the same place:
    // 6,000 + 100 + 10 + 100 + 5. The prune drops 29,780 tokens where the reference's compactions fold 71,635.
    const share = 29_780 / 71_635;
    const again = { write: Math.round(share * 2466), read: share * 0.8 * 21_220, output: share * 80 };
    const turns = { read: 27_000 + 6215, write: 36_000 + 21_220 + 30_005 };
    expect((await costs(session))["prune when cold"]).toMatchObject({
      costUsd: usd({ read: turns.read + again.read, write: turns.write + again.write, output: output + again.output }),
      rereadsUsd: usd(again),
      folds: 1,
      compactions: 0,
      rereadsToCancel: 2,
    });
  });

  test("a sliding prune rewrites the context from each edit", async () => {
    // From turn 3 on, each turn prunes the result before last. Turn 3 reads turn 1's entry and turn 4 is cold.
    // Turn 5's edit comes before turn 4's entry, so it reads turn 1's again.
    expect((await costs(session))["sliding prune"]).toMatchObject({ usage: { cacheRead: 3 * 6000 }, folds: 3 });
  });
});

test("a recorded compaction is charged its summary call, and its miss goes with it", async () => {
  const all = await costs([
    ...session.slice(0, 6),
    { type: "compaction", summary: "s".repeat(4000), firstKeptEntryIndex: 4 },
    pi.turn({ seconds: 20, write: 6110, output: 100 }),
  ]);
  // The prompt falls from 21,000 tokens to 6,110, of which 1,000 are the summary.
  const summary = { uncached: 21_000 - 6110 + 1000, output: 1000 };
  expect(all["as recorded"]).toMatchObject({
    summariesUsd: usd(summary),
    rereadsUsd: 0,
    usage: { cacheRead: 6000, cacheWrite: 27_110 },
  });
  expect(all["no maintenance"]).toMatchObject({ usage: { cacheRead: 27_000, cacheWrite: 21_101 } });
  expect(all["sliding prune"]).toMatchObject({ compactions: 1, keepsLoggedFolds: true });
});

test("a log that starts warm reads its history, but never a summary that is new", async () => {
  const all = await costs(
    [pi.header, pi.user("u".repeat(240_000)), pi.user("last"), pi.turn({ read: 65_001 })],
    [compactAt(50_000)],
  );
  expect(all["as recorded"]?.usage).toMatchObject({ cacheRead: 65_001, uncachedInput: 0 });
  expect(all.mine?.usage).toMatchObject({ cacheRead: 5000, uncachedInput: 4000 });
});

test("flags a policy that outgrows the window", async () => {
  const compaction = { type: "compaction", summary: "s", firstKeptEntryIndex: 9 };
  const [small, large] = [pi.turn({ write: 5000 }), pi.turn({ read: 5000, write: 150_000 })];
  const all = await costs([pi.header, small, pi.user("a"), large, compaction, small, pi.user("b"), large]);
  expect([all["as recorded"]?.fitsWindow, all["no maintenance"]?.fitsWindow]).toEqual([true, false]);
});

test("takes a user's own policy, and names it when its action is bad", async () => {
  const seen: unknown[] = [];
  const maintain: Policy["maintain"] = ({ tokens, cold, messages }) => {
    seen.push([tokens, cold]);
    return cold ? { type: "prune", messages: messages.slice(2, 3) } : undefined;
  };
  expect(Object.keys(await costs(session, [{ name: "mine", maintain }]))).toEqual(["mine", "as recorded"]);
  expect(seen.slice(3)).toEqual([
    [51_000, true],
    // The prune brings back 513 tokens of re-reads.
    [51_110 + 513, false],
  ]);
  const bad = { name: "bad", maintain: () => ({ type: "compact", keepTokens: -1, summaryTokens: 1 }) } as Policy;
  await expect(costs(session, [bad])).rejects.toThrow('Policy "bad" returned a bad action at turn 1: keepTokens');
});

test("says why a log has no what-if", async () => {
  await expect(costs([pi.header, pi.user("a")])).rejects.toThrow("the log has no usage");
});

describe.skipIf(!FIELD)("real transcripts", () => {
  test.each(["large-session", "before-compaction", "v3-compaction-empty-span"])("%s is reproduced", async (name) => {
    const { billedUsd, replayedUsd } = await whatIf(join(FIELD as string, `pi/${name}.jsonl`));
    expect(Math.abs(replayedUsd - billedUsd)).toBeLessThanOrEqual(0.005 * billedUsd);
  });

  test.each([
    ["large-session", 0.44],
    ["before-compaction", 0.14],
  ])("pauses alone put %s too low by %d", async (name, shortfall) => {
    const log = await readLog(join(FIELD as string, `pi/${name}.jsonl`));
    const turns = [...billedTurns(log.entries)];
    const pricing = new Pricing(log.requests);
    let [predicted, billed] = [0, 0];
    turns.forEach(({ request, prompt, pauseSeconds, folds }, index) => {
      const { usage } = request;
      const warm = (pauseSeconds ?? 0) <= 300 && folds.length === 0;
      const cacheRead = warm ? Math.min(turns[index - 1]?.prompt ?? 0, prompt - usage.uncachedInput) : 0;
      const cacheWrite = prompt - usage.uncachedInput - cacheRead;
      predicted += totalOf(costAt(pricing.rates(request) as Rates, { ...usage, cacheRead, cacheWrite }));
      billed += totalOf(pricing.parts(request) as Usage);
    });
    expect(1 - predicted / billed).toBeCloseTo(shortfall, 2);
  });
});
