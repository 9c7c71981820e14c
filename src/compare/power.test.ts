import { expect, test } from "vitest";
import { NEWEST_GENERATOR } from "../generators/generators.js";
import { outcome, survival } from "../report/results.testkit.js";
import { clusteredProbes, seeded } from "../stats/simulation.testkit.js";
import { compareSurvival } from "./compare.js";

// docs/statistics.md gives this model, and the figures that the annotations print with POWER_RUNS=2000.
const { trials: DEFAULT_TRIALS } = NEWEST_GENERATOR.sizes.medium.survival;
const CLASSES = 11;
const EXCLUDED = 0.1;
const INVENTED = 0.1;
const RUNS = Number(process.env.POWER_RUNS ?? 150);
/** Two standard errors of a simulated share. */
const slack = (share) => 2 * Math.sqrt((share * (1 - share)) / RUNS);

const TEMPLATE = survival([]);
const OUTCOMES = ["lost", "retained", "control-missed"].map((status) =>
  Array.from({ length: 20 * CLASSES }, (_, index) => {
    const name = `class-${index % CLASSES}`;
    return outcome(status, { trial: Math.floor(index / CLASSES) + 1, probe: name, class: name });
  }),
);

/** Each trial also asks about one thing that was never said. */
function neverSaid(trials, invents) {
  return Array.from({ length: trials }, (_, index) =>
    outcome(invents() ? "invented" : "not-invented", { trial: index + 1, class: "never-said", place: "nowhere" }),
  );
}

function resultOf(arms, excluded, invents) {
  const scored = arms.map((kept, arm) => ({
    arm: `arm-${arm}`,
    trials: [],
    outcomes: [
      ...kept.map((one, index) => OUTCOMES[excluded[index] ? 2 : Number(one)][index]),
      ...neverSaid(kept.length / CLASSES, invents),
    ],
  }));
  return { ...TEMPLATE, presentation: { ...TEMPLATE.presentation, survival: { arms: scored } } };
}

const dropClass = (kept) => kept.map((one, index) => one && index % CLASSES > 0);

function comparisons(candidateOf, { trials = DEFAULT_TRIALS, arms = 2, rate = 0.8, correlation = 0.1, options } = {}) {
  const random = seeded(trials);
  const draw = (loss = 0) =>
    Array.from({ length: trials }, () => clusteredProbes(random, CLASSES, rate - loss, correlation)).flat();
  return Array.from({ length: RUNS }, () => {
    const baseline = Array.from({ length: arms }, () => draw());
    const excluded = baseline[0].map(() => random() < EXCLUDED);
    const candidate = baseline.map((same, arm) => candidateOf({ draw, same, arm }));
    const inventing = (share) => () => random() < share;
    return compareSurvival(
      resultOf(candidate, excluded, inventing(candidateOf.invents ?? INVENTED)),
      resultOf(baseline, excluded, inventing(INVENTED)),
      options,
    );
  });
}

function verdictShares(candidateOf, settings) {
  const verdicts = comparisons(candidateOf, settings).map(({ verdict }) => verdict);
  const share = (wanted) => verdicts.filter((verdict) => verdict === wanted).length / RUNS;
  return { pass: share("pass"), fail: share("fail") };
}

const CHANGES = {
  "the same facts": ({ same }) => same,
  "as many facts": ({ draw }) => draw(),
  "one class lost, the rest the same": ({ same }) => dropClass(same),
  "one class lost, as many of the rest": ({ draw }) => dropClass(draw()),
  "5 points lost": ({ draw }) => draw(0.05),
  "10 points lost": ({ draw }) => draw(0.1),
  "30 points lost": ({ draw }) => draw(0.3),
  "every answer invented": Object.assign(({ draw }) => draw(), { invents: 1 }),
  "30 points lost on one arm": ({ draw, arm }) => draw(arm === 0 ? 0.3 : 0),
};

test.for([
  ["the same facts", {}, "pass", 0.95, 1],
  ["as many facts", {}, "fail", 0, 0.05],
  ["as many facts", { correlation: 0.5, options: { critical: ["class-0", "class-1"] } }, "fail", 0, 0.05],
  ["one class lost, the rest the same", {}, "fail", 0.95, 1],
  ["one class lost, as many of the rest", {}, "fail", 0.9, 1],
  ["every answer invented", {}, "fail", 0.95, 1],
  ["10 points lost", {}, "pass", 0, 0.05],
  ["30 points lost", {}, "fail", 0.9, 1],
])("%s, with %j", { timeout: 0 }, async ([change, settings, verdict, least, most], { annotate }) => {
  const shares = verdictShares(CHANGES[change], settings);
  await annotate(JSON.stringify(shares));
  expect(shares[verdict]).toBeGreaterThanOrEqual(least - slack(least));
  expect(shares[verdict]).toBeLessThanOrEqual(most + slack(most));
});

test("the trials that would settle a loss catch it about four times in five", { timeout: 0 }, async ({ annotate }) => {
  const change = CHANGES["30 points lost"];
  const estimates = comparisons(change, { trials: 4, arms: 1 }).map(({ arms }) => arms[0].settle?.trials ?? Infinity);
  const trials = estimates.sort((a, b) => a - b)[RUNS >> 1];
  const { fail } = verdictShares(change, { trials, arms: 1 });
  await annotate(JSON.stringify({ trials, fail }));
  expect(Math.abs(fail - 0.8)).toBeLessThan(0.1);
});

const OTHER_SETTINGS = [{}, { rate: 0.95 }, { correlation: 0.3 }, { trials: 6, arms: 1 }];

test.runIf(process.env.POWER_RUNS).for(OTHER_SETTINGS)(
  "the table, with %j",
  { timeout: 0 },
  async (settings, { annotate }) => {
    const shares = Object.entries(CHANGES).map(([name, change]) => [name, verdictShares(change, settings)]);
    await annotate(shares.map(([name, { pass, fail }]) => `${name}: pass ${pass}, fail ${fail}`).join("\n"));
    expect(Object.fromEntries(shares)["as many facts"].fail).toBeLessThanOrEqual(0.05);
  },
);
