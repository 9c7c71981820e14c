import { expect, test } from "vitest";
import { NO_SPENDING } from "../models/ledger.js";
import { spendingOf } from "../run/run-folder.js";
import { costLine, evidenceLabel } from "./totals.js";

const entry = (evidence, costUsd, more) => ({ evidence, spend: { calls: 10, costUsd }, ...more });

test("Spent is the ledger's figure, and each difference from the results and the budget is named", () => {
  const results = [entry("live", 1), entry("recorded", 2, { resumedCalls: 10 }), entry("simulated", 9)];
  const spending = { ...NO_SPENDING, calls: 25, costUsd: 4.5, earlierUsd: 3, lostReplies: 2, allowanceUsd: 1.25 };
  expect(costLine({ results, spending })).toBe(
    "Spent: $4.50 for 25 live calls. Of that, $3.00 was spent before this resume. " +
      "The results account for $3.00, and $1.50 went on checking that each model answers, and on trials that are in no result. " +
      "2 replies never came whole and may have been billed, so the budget counts up to $1.25 more. " +
      "Made live, the 10 simulated calls would cost $9.00.",
  );
  expect(results.map(evidenceLabel)).toEqual(["live", "recorded, resumed", "simulated"]);
});

test("where they agree, nothing more is said", () => {
  const spending = { ...NO_SPENDING, calls: 10, costUsd: 1 };
  expect(costLine({ results: [entry("live", 1)], spending })).toBe("Spent: $1.00 for 10 live calls.");
});

test("shards add up, each by its last state", () => {
  const state = (shard, entries, costUsd) => ({ shard, entries, spending: { ...NO_SPENDING, costUsd } });
  expect(spendingOf([state(1, 8, 3), state(1, 4, 1), state(2, 2, 0.5)]).costUsd).toBe(3.5);
});
