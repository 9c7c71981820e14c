import { expect, test } from "vitest";
import { MEASUREMENT_VERSION } from "../trials/measurement.js";
import { figureDrift } from "./drift.js";

const result = () => ({
  verdict: "pass",
  target: 900,
  spend: { costUsd: 1 },
  arm: {
    folds: [{ tokensBefore: 2000, tokensAfter: 800, costUsd: 1, outcome: "folded", summariser: { costUsd: 1 } }],
    bill: { turns: 3 },
    overflowAt: null,
    outcomes: [{ probe: "p", status: "lost", compacted: { grade: "wrong" }, death: { cause: "dropped" } }],
    retention: { hits: 0 },
  },
});
function drift(changes, measurement = 1) {
  const replayed = [result(), result()];
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((part, key) => part[key], replayed)[keys.at(-1)] = value;
  }
  return figureDrift({ results: [result(), result()], measurement }, replayed);
}

test.each([
  "folds.0.tokensAfter",
  "folds.0.costUsd",
  "folds.0.outcome",
  "bill",
  "bill.turns",
  "overflowAt",
  "outcomes.0.death.cause",
])("%s is held only against a fixture that was measured after its correction", (path) => {
  expect(drift({ [`0.arm.${path}`]: 7 })).toBeUndefined();
  expect(drift({ [`0.arm.${path}`]: 7 }, MEASUREMENT_VERSION)).toContain(`results.0.arm.${path} was`);
});

test.each([
  "verdict",
  "target",
  "spend.costUsd",
  "arm.folds.0.tokensBefore",
  "arm.folds.0.summariser.costUsd",
  "arm.outcomes.0.status",
  "arm.outcomes.0.compacted.grade",
  "arm.retention.hits",
])("%s is held against a fixture of any age", (path) => {
  expect(drift({ [`0.${path}`]: 7 })).toContain(`results.0.${path} was`);
});

test("a verdict may change only in a result in which a corrected figure moved", () => {
  expect(drift({ "0.verdict": "fail", "0.arm.folds.0.target": 700 })).toBeUndefined();
  expect(drift({ "1.verdict": "fail", "0.arm.folds.0.target": 700 })).toContain("results.1.verdict");
});
