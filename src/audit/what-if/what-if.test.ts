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
import { MOST_TURNS, whatIf } from "./what-if.js";

const { save } = scratch();

/** Dollars, from tokens at the test logs' prices per million. */
const usd = ({ read = 0, write = 0, longWrite = 0, uncached = 0, output = 0 }) =>
  expect.closeTo((read * 0.4 + write * 5 + longWrite * 8 + uncached * 4 + output * 20) / 1e6, 9);

async function costs(records: object[], policies?: Policy[]) {
  const result = await whatIf(save(records), { policies });
  return Object.fromEntries(result.policies.map((cost) => [cost.policy, cost]));
}

const beforeRereads = (cost) => ({ ...cost, costUsd: cost.costUsd - cost.rereadsUsd });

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

  test("compact at 50k pays for its summary, and the partial miss falls inside it", async () => {
    // Turn 4 summarises all 46,000 tokens into 4,000 and sends 9,000 cold. Turn 5 sends 24,000 and reads the head.
    const turns = { read: 6000 + 21_000 + 5000, write: 6000 + 30_000 + 9000 + 19_000 };
    // The reference's 2,875 tokens are written and carried by turn 5, and its 2.1 requests are like turn 4.
    const again = { write: 2875, read: 2875 + 2.1 * 9000, output: 2.1 * 100 };
    expect((await costs(session))["compact at 50k"]).toMatchObject({
      costUsd: usd({
        read: turns.read + again.read,
        write: turns.write + again.write,
        uncached: 46_000,
        output: output + 4000 + again.output,
      }),
      rereadsUsd: usd(again),
      summariesUsd: usd({ uncached: 46_000, output: 4000 }),
      folds: 1,
      peakTokens: 36_000,
    });
  });

  test("compact at 25k folds twice, and reads only the head after each", async () => {
    // Turn 3 summarises 31,000 and sends 9,000. Turn 4 sends 24,000 cold. Turn 5 summarises 34,000 and sends 9,000.
    const turns = { read: 6000 + 5000 + 5000, write: 6000 + 15_000 + 4000 + 24_000 + 4000 };
    const costUsd = usd({ ...turns, uncached: 65_000, output: output + 8000 });
    expect(beforeRereads((await costs(session))["compact at 25k"])).toMatchObject({ costUsd, folds: 2 });
  });

  test("prune when cold shrinks a write that was due anyway", async () => {
    // Turn 4 leaves 10 tokens of two results and sends 21,220. Turn 5 sends 36,220 and reads to the same place:
    // 6,000 + 100 + 10 + 100 + 5.
    const { "prune when cold": cost } = await costs(session);
    expect(beforeRereads(cost)).toMatchObject({
      costUsd: usd({ read: 27_000 + 6215, write: 36_000 + 21_220 + 30_005, output }),
      folds: 1,
    });
    // A re-read sends the mean prompt of 24,088, writes 14,900, outputs 100, and is carried on 1.5 requests:
    // $0.0951 against a saving of $0.1951 before the charge.
    // The prune drops 29,780 tokens where the reference's compactions fold 71,635, and is charged that share.
    const share = 29_780 / 71_635;
    const again = { write: share * 2875, read: share * (2875 + 2.1 * 21_220), output: share * 210 };
    expect(cost).toMatchObject({ rereadsUsd: usd(again), rereadsToCancel: 2, keepsLoggedFolds: false });
    expect(cost?.savedUsd).toBeCloseTo(0.195059 - (cost?.rereadsUsd ?? 0), 6);
  });

  test("a sliding prune rewrites the context from each edit", async () => {
    // From turn 3 on, each turn prunes the result before last and sends 21,110, 21,220 and 21,330. Turn 3 reads
    // turn 1's entry and turn 4 is cold. Turn 5's edit comes before turn 4's entry, so it reads turn 1's again.
    const costUsd = usd({ read: 3 * 6000, write: 21_000 + 15_110 + 21_220 + 15_330, output });
    expect(beforeRereads((await costs(session))["sliding prune"])).toMatchObject({
      costUsd,
      folds: 3,
      peakTokens: 21_330,
    });
  });
});

test("a recorded compaction is charged its summary call, and its miss goes with it", async () => {
  const all = await costs([
    ...session.slice(0, 6),
    { type: "compaction", summary: "s".repeat(4000), firstKeptEntryIndex: 4 },
    pi.turn({ seconds: 20, write: 6110, output: 100 }),
  ]);
  // The turn after it adds 101 tokens to 21,000, and the log shows 6,110.
  const summary = { uncached: 21_101 - 6110 + 1000, output: 1000 };
  expect(all["as recorded"]).toMatchObject({
    summariesUsd: usd(summary),
    rereadsUsd: 0,
    usage: { cacheRead: 6000, cacheWrite: 27_110 },
  });
  expect(all["no maintenance"]).toMatchObject({ costUsd: usd({ read: 27_000, write: 21_101, output: 300 }) });
});

test("a log that starts warm reads its history, but never a summary that is new", async () => {
  const all = await costs([pi.header, pi.user("u".repeat(240_000)), pi.user("last"), pi.turn({ read: 65_001 })]);
  expect(all["as recorded"]?.usage).toMatchObject({ cacheRead: 65_001, uncachedInput: 0 });
  expect(all["compact at 50k"]?.usage).toMatchObject({ cacheRead: 5000, uncachedInput: 4001 });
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
    [51_110, false],
  ]);
  const bad = { name: "bad", maintain: () => ({ type: "compact", keepTokens: -1, summaryTokens: 1 }) } as Policy;
  await expect(costs(session, [bad])).rejects.toThrow('Policy "bad" returned a bad action at turn 1: keepTokens');
});

test("says why a log has no what-if", async () => {
  await expect(costs([pi.header, pi.user("a")])).rejects.toThrow("the log has no usage");
  const long = Array.from({ length: MOST_TURNS + 1 }, () => pi.turn({ input: 1 }));
  await expect(costs([pi.header, ...long])).rejects.toThrow("over the limit of 5000 turns");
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
