import { expect, test } from "vitest";
import { billed } from "../report/results.testkit.js";
import { compareWithCost } from "./compare.js";
import { costRise, judgeCost } from "./cost.js";

const usd = (name, value, bill?) => ({ name, unit: "usd", value, bill });
const tokens = (name, value, bill?) => ({ name, unit: "tokens", value, bill });

test.each([
  ["the largest of several", [usd("a", 1), usd("b", 2)], [usd("a", 1.25), usd("b", 4)], 1],
  ["the bill's, not its parts'", [usd("a", 1), usd("b", 2, true)], [usd("a", 9), usd("b", 3, true)], 0.5],
  ["every cost's, if one side has no bill", [usd("a", 1)], [usd("a", 9), usd("b", 3, true)], 8],
  ["in dollars", [usd("a", 2, true), tokens("b", 1, true)], [usd("a", 3, true), tokens("b", 9, true)], 0.5],
  [
    "in tokens without prices",
    [usd("a", null, true), tokens("b", 1, true)],
    [usd("a", 3, true), tokens("b", 9, true)],
    8,
  ],
  ["nothing between two free runs", [usd("a", 0)], [usd("a", 0)], 0],
  ["unknown without an old cost", [], [usd("a", 1)], null],
  ["absent without any cost", [tokens("a", 1)], [tokens("a", 2)], undefined],
])("the rise is %s", (_, before, after, rise) => {
  expect(costRise(before, after)).toBe(rise);
});

test.each([
  [0.25, undefined, "pass", "The cost rose by 25%, and no limit is set."],
  [0.2004, 0.2, "pass", "The cost rose by 20%, within the limit of 20%."],
  [0.201, 0.2, "fail", "The cost rose by 20.1%, past the limit of 20%."],
  [costRise([usd("a", 0)], [usd("a", 1)]), 5, "fail", "The cost rose from nothing, past the limit of 500%."],
  [null, 0.2, "inconclusive", "The cost is not known on both sides, so its limit cannot be checked."],
])("a rise of %s under a limit of %s is a %s", (rise, limit, verdict, reason) => {
  expect(judgeCost(rise, limit)).toEqual({ verdict, reason });
});

test("a saving, a nonce's worth of tokens and an unknown cost without a limit go unmentioned", () => {
  for (const rise of [-0.5, 0.0009, undefined]) expect(judgeCost(rise, 0)).toBeUndefined();
  expect(judgeCost(null, undefined)).toBeUndefined();
  expect(judgeCost(0.001, 0).verdict).toBe("fail");
});

test("the matcher's comparison holds the cost to its limit, if the runs can be paired", () => {
  const [cheap, dear] = [billed("old", "kk"), billed("new", "kk", { totalUsd: 3 })];
  const judged = (candidate, maxCostRise = 0.2) => compareWithCost(candidate, cheap, { maxCostRise });
  expect(judged(dear)).toMatchObject({ verdict: "fail", reason: expect.stringContaining("50%"), arms: { length: 1 } });
  expect(judged({ ...dear, seed: 2 }).verdict).toBe("inconclusive");
  expect(judged({ ...dear, verdict: "error" }).reason).toBe("The run of new broke: As required.");
  expect(() => judged(dear, 20)).toThrow(/Cannot compare.*such as 0\.2 for a rise of 20%/s);
});
