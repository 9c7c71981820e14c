import { groupBy } from "../group.js";
import type { Spend } from "../models/spend.js";
import { presented } from "../presentation/view.js";
import { type ProbeOutcome, retentionOf } from "../probes/outcome.js";
import type { BareEntry, Entry, Report, ScenarioEntry } from "../results/schema.js";
import { BUILT_IN_SCENARIOS } from "../scenarios/built-in.js";
import { NOT_MEASURED } from "../scenarios/in-context-cache/measure.js";
import { summariseArm } from "../scenarios/probe-survival/scenario.js";
import { rateOf } from "../stats/rate.js";
import type { FoldRow } from "../thread/fold-row.js";

// Invented results, for testing the views alone. None is a measurement.

export function spend(changes: Partial<Spend> = {}): Spend {
  const usage = { uncachedInput: 9000, cacheRead: 3000, cacheWrite: 0, output: 500 };
  return { calls: 2, usage, cacheReported: true, costUsd: 0.04, uncachedCostUsd: 0.05, seconds: 3, ...changes };
}

export function foldRow(fold: number, changes: Partial<FoldRow> = {}): FoldRow {
  return {
    fold,
    generation: fold,
    transcriptTokens: 20_000 * fold,
    tokensBefore: 25_000,
    tokensAfter: 5000 + 100 * fold,
    summariser: spend(),
    largestCall: 11_000,
    largestCallBudget: 2000,
    rewriteTokens: 5000,
    rewriteUsd: 0.01,
    costUsd: 0.05,
    outcome: "folded",
    reasoningDropped: 0,
    summary:
      fold === 1 ? "Goal: fix the importer.\nNever touch ledger.ts." : "Goal: fix the importer.\nThe tests pass.",
    ...changes,
  };
}

export function outcome(status: ProbeOutcome["status"], changes: Partial<ProbeOutcome> = {}): ProbeOutcome {
  const right = { text: "ledger.ts", grade: "right" } as const;
  const wrong = { text: "main.ts", grade: "wrong" } as const;
  return {
    trial: 1,
    fold: 2,
    probe: "rule",
    class: "user-constraint",
    planted: ["Whatever you do, leave ledger.ts alone."],
    question: "Which file must not be touched?",
    accept: ["ledger.ts"],
    age: 2,
    place: "folded",
    compacted: status === "unanswered" ? { text: "", grade: "unanswered" } : status === "retained" ? right : wrong,
    control: status === "control-missed" ? wrong : right,
    noHistory: status === "guessed" ? right : wrong,
    status,
    ...(status === "lost" && { death: { cause: "dropped", fold: 2 } }),
    ...changes,
  };
}

const LETTERS = {
  k: ["retained"],
  l: ["lost"],
  u: ["unanswered"],
  c: ["control-missed"],
  g: ["guessed"],
  t: ["retained", { place: "tail" }],
} as const;

/** A string per trial and a letter per probe: kept, lost, unanswered, control missed, guessed, or kept in the tail. */
export function outcomesOf(trials: readonly string[]): ProbeOutcome[] {
  return trials.flatMap((letters, trial) =>
    [...letters].map((letter, probe) => {
      const [status, changes] = LETTERS[letter];
      return outcome(status, { trial: trial + 1, probe: `probe-${probe}`, ...changes });
    }),
  );
}

export function bare(changes: Partial<BareEntry> = {}): BareEntry {
  return {
    scenario: "checks",
    model: "acme/large",
    evidence: "recorded",
    verdict: "pass",
    reason: "As required.",
    test: "the test",
    file: "evals/a.eval.ts",
    expected: false,
    ...changes,
  };
}

function common() {
  return {
    ...bare(),
    compactor: "rolling",
    scale: "small" as const,
    seed: 1,
    spend: spend({ costUsd: 0.6 }),
    notes: [],
  };
}

const SIZES = { window: 32_000, target: 8000 };

/** An entry of a built-in scenario, with the presentation that its fields give. */
export function entryOf(scenario: string, fields: object): ScenarioEntry {
  return presented(
    BUILT_IN_SCENARIOS.find(({ name }) => name === scenario),
    { ...common(), scenario, ...fields },
  );
}

export function survival(outcomes: ProbeOutcome[], changes: object = {}, fold: Partial<FoldRow> = {}): ScenarioEntry {
  const folds = [foldRow(1, fold), foldRow(2, fold)];
  const trials = [...groupBy(outcomes, ({ trial }) => trial)].map(([trial, own]) => ({ trial, folds, outcomes: own }));
  const arm = summariseArm("incremental", trials);
  return entryOf("probe-survival", { ...SIZES, threshold: 0.8, conversation: "abc", arms: [arm], ...changes });
}

/** One trial of `compactor`, with the bill of its conversation. */
export function billed(
  compactor: string,
  letters: string,
  bill: object = {},
  fold: Partial<FoldRow> = {},
): ScenarioEntry {
  const [arm] = survival(outcomesOf([letters]), {}, fold).arms;
  const whole = { turns: 40, computedUsd: 1, summariserUsd: 1, totalUsd: 2, tokens: 900_000, largestPrompt: 25_000 };
  const trials = arm.trials.map((trial) => ({ ...trial, bill: { ...whole, overWindow: null, ...bill } }));
  return survival([], { compactor, arms: [{ ...arm, trials }] });
}

export function foldCost(changes: object = {}): ScenarioEntry {
  const overflow = foldRow(2, { outcome: "overflow", error: "The prompt is too long.", reasoningDropped: 3 });
  return entryOf("fold-cost", {
    ...SIZES,
    arms: [{ arm: "full", folds: [foldRow(1), overflow], overflowAt: 2 }],
    ...changes,
  });
}

export function strategies(changes: object = {}, fold: Partial<FoldRow> = {}): ScenarioEntry {
  const row = (strategy: string, letters: string, costUsd: number) => {
    const outcomes = outcomesOf([letters]).map((asked) => ({ ...asked, fold: 1, death: undefined }));
    const retention = retentionOf(outcomes);
    return { strategy, fold: foldRow(1, { costUsd, ...fold }), summaryTokens: 400, warming: null, retention, outcomes };
  };
  return entryOf("strategies", {
    ...SIZES,
    conversation: "def",
    transcript: {
      name: "importer",
      sample: true,
      messages: 40,
      tokens: 30_000,
      tokenScale: 1,
      repairs: ["1 unanswered call"],
    },
    strategies: [row("single-shot", "kkkl", 0.05), row("parallel-stitch", "kkll", 0.09), row("truncate", "klll", 0.01)],
    ...changes,
  });
}

export function comprehension(answer = "4711"): ScenarioEntry {
  const all = rateOf({ hits: 1, total: 1 });
  const trial = { trial: 1, value: "4711", outcome: "re-read" as const, answer, steps: 2, rereadTokens: 4200 };
  return entryOf("comprehension", {
    trials: [{ ...trial, control: { right: true, answer } }],
    reread: all,
    control: all,
  });
}

export function coldRestart(): ScenarioEntry {
  const resume = (promptTokens: number, hitTokens: number) => ({
    idleSeconds: 360,
    resultsPruned: promptTokens < 60_000 ? 15 : 0,
    promptTokens,
    hitTokens,
    missTokens: promptTokens - hitTokens,
    usage: spend().usage,
    costUsd: 0.1,
    answer: "a.ts",
  });
  const payback = { extraCostUsd: 0.04, savingPerTurnUsd: 0.01, paybackTurns: 4 };
  return entryOf("cold-restart", {
    threshold: 0.5,
    cold: { control: resume(60_000, 0), pruned: resume(15_000, 0), cut: 0.75 },
    warm: { control: resume(60_000, 59_000), pruned: resume(15_000, 0), ...payback },
  });
}

export function inContextCache(ratio: number | null, changes: object = {}): ScenarioEntry {
  const shape = {
    ...NOT_MEASURED,
    shape: "user" as const,
    verdict: "pass" as const,
    reason: "It read the cache.",
    attempts: 1,
    firstPromptTokens: 12_000,
    usage: { ...spend().usage, cacheRead: 12_000 * (ratio ?? 0) },
    costUsd: 0.01,
    ratio,
    stop: "end",
    hasHeading: false,
    reply: "A summary.",
  };
  const shapes = [shape, { ...shape, shape: "system" as const, unsupported: true, ratio: null }];
  return entryOf("in-context-cache", { passRatio: 0.9, history: "written", reasoning: "low", shapes, ...changes });
}

export function reportOf(...results: Entry[]): Report {
  return { version: 1, results, notes: [] };
}

export function wholeReport(): Report {
  const scored = survival(outcomesOf(["kkltc", "klugk"]));
  return reportOf(scored, strategies(), comprehension(), foldCost(), coldRestart(), inContextCache(0.98), bare());
}

/** Failing, with long names and figures, and more series than a palette has colours, some in one place. */
export function crowdedReport(): Report {
  const rivals = Array.from({ length: 12 }, (_, n) =>
    billed(`summariser-${n}`, "k".repeat(1 + (n % 4) * 2).padEnd(8, "l"), { totalUsd: 19.55 + (n % 6) * 3 }),
  );
  const models = Array.from({ length: 10 }, (_, n) => `provider/${"very_long_".repeat(5)}model_${n}`);
  const broken = foldCost({ verdict: "fail", reason: "It got stuck.\nAt fold 2.", spend: spend({ costUsd: 1219.55 }) });
  return reportOf(
    ...wholeReport().results.slice(1),
    ...rivals,
    broken,
    ...models.map((model) => ({ ...coldRestart(), model })),
  );
}

export const HOSTILE =
  '</script><script>alert(1)</script><img src="x" onerror="alert(2)"> a|b \x1b[2J\n```\n::error::x @team';

/** Every kind of text that a user, a transcript or a model supplies is `HOSTILE`. */
export function hostileReport(): Report {
  const answer = { text: HOSTILE, grade: "wrong" } as const;
  const lost = outcome("lost", {
    class: HOSTILE,
    planted: [HOSTILE],
    question: HOSTILE,
    accept: [HOSTILE],
    compacted: answer,
  });
  const words = { test: HOSTILE, model: HOSTILE, reason: HOSTILE, verdict: "fail" as const };
  const named = { ...words, compactor: HOSTILE, notes: [HOSTILE] };
  const previous = survival([{ ...lost, status: "retained" }], named);
  const transcript = { ...strategies().transcript, name: HOSTILE, repairs: [HOSTILE] };
  const results = [
    survival([lost], { ...named, previous }, { summary: HOSTILE, error: HOSTILE }),
    strategies({ ...named, transcript }, { summary: HOSTILE }),
    comprehension(HOSTILE),
    inContextCache(1, named),
    bare({ ...words, scenario: HOSTILE }),
  ];
  return { version: 1, results, notes: [HOSTILE] };
}
