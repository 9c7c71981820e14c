import { type ExpectStatic, expect as vitestExpect } from "vitest";
import { z } from "zod";
import { type CheckReport, judgeChecks } from "../checks/report.js";
import { type CompareOptions, compareWithCost } from "../compare/compare.js";
import { InputError, parseInput } from "../errors.js";
import type { BaseResult } from "../presentation/result.js";
import { armsOf, classesOf, type Presented } from "../presentation/view.js";
import { checkClasses } from "../probes/classes.js";
import { findingsOf, presentedIn, scopes } from "../run/scope.js";
import { judgeSurvival } from "../scenarios/probe-survival/judge.js";
import { describeExplanation, explainCacheBreaks, type SentRequest } from "../serve/explain.js";
import { safeText } from "../text/format.js";
import type { Judgement, Verdict } from "../verdict.js";

/** In an eval's test, an inconclusive verdict skips the test once it has run to its end. `.not` declares a known failure. */
export interface FoldcheckMatchers {
  /** The scenario's own verdict is `pass`. */
  toPass(): void;
  /** Declares a known verdict. The test turns red when it changes. */
  toHaveVerdict(verdict: "pass" | "fail" | "inconclusive"): void;
  /** Every arm of a result that scores probes kept this share of its scored probes at the last fold. */
  toRetain(threshold: number, options?: { classes?: readonly string[] }): void;
  /** A result that scores probes keeps facts no worse than `baseline` on the same seeds, and costs no more than a limit. */
  toBeNoWorseThan(baseline: BaseResult, options?: CompareOptions): void;
  /** Replayed summaries equal those under `__snapshots__/`. Live and simulated ones are not compared. */
  toMatchSummarySnapshot(): Promise<void>;
  /** No check of a `checkCompactor` report failed. */
  toPassChecks(): void;
  /** Request bodies, in the order in which an agent sent them, keep the prompt cache by `model`'s rules. */
  toKeepCache(options: { model: string }): void;
}

const retainOptionsSchema = z.strictObject({ classes: z.array(z.string()).min(1).optional() });

interface Outcome {
  pass: boolean;
  message(): string;
}
interface Negatable {
  /** Vitest leaves it undefined without `.not`. */
  isNot?: boolean;
}

function resultOf(value: unknown, matcher: string): BaseResult {
  if (typeof value === "object" && value !== null && "scenario" in value && "verdict" in value)
    return value as BaseResult;
  throw new InputError(
    `${matcher} takes the result of a scenario${value instanceof Promise ? ": await it first" : ""}.`,
  );
}

function survivalOf(value: unknown, matcher: string): Presented {
  const result = presentedIn(scopes.getStore(), resultOf(value, matcher));
  const { survival } = result.presentation;
  if (survival && !survival.sideBySide) return result;
  throw new InputError(
    `${matcher} takes a result that scores facts over several trials, as probeSurvival's does. A result of ${result.scenario} does not.`,
  );
}

function conclude(
  { isNot }: Negatable,
  subject: unknown,
  { verdict, reason }: Judgement,
  wanted: Verdict = isNot ? "fail" : "pass",
): Outcome {
  const findings = findingsOf(subject);
  findings?.judgements.push({ verdict, reason, declared: verdict === wanted });
  const skipsLater = verdict === "inconclusive" && wanted === "pass" && findings !== undefined;
  const holds = verdict === wanted || skipsLater || scopes.getStore()?.dryRun === true;
  const changed =
    wanted === "pass"
      ? `${verdict}: `
      : `The test expects the verdict "${wanted}", and the verdict is now "${verdict}". If the change is meant, update the test.\n`;
  return { pass: isNot ? !holds : holds, message: () => changed + safeText(reason) };
}

/** A run that broke has only part of its figures, and no matcher may judge by them. */
function firstBroken(...results: readonly BaseResult[]): Judgement | undefined {
  return results.find(({ verdict }) => verdict === "error");
}

vitestExpect.extend({
  toPass(received: unknown): Outcome {
    return conclude(this, received, resultOf(received, "toPass"));
  },
  toHaveVerdict(received: unknown, wanted: Verdict): Outcome {
    const result = resultOf(received, "toHaveVerdict");
    return this.isNot
      ? { pass: result.verdict === wanted, message: () => `${wanted}: ${safeText(result.reason)}` }
      : conclude(this, result, result, wanted);
  },
  toRetain(received: unknown, threshold: number, options?: { classes?: readonly string[] }): Outcome {
    const result = survivalOf(received, "toRetain");
    if (!(threshold >= 0 && threshold <= 1))
      throw new InputError(`toRetain takes a share from 0 to 1, such as 0.9, not ${threshold}.`);
    const { classes } = parseInput(retainOptionsSchema, options ?? {}, "Bad option for toRetain");
    checkClasses(classes, classesOf(result));
    const scored = { ...result, arms: armsOf(result), ceiling: result.presentation.survival?.ceiling };
    return conclude(this, received, firstBroken(result) ?? judgeSurvival(scored, threshold, classes));
  },
  toBeNoWorseThan(received: unknown, other: unknown, options?: CompareOptions): Outcome {
    const [candidate, baseline] = [survivalOf(received, "toBeNoWorseThan"), survivalOf(other, "toBeNoWorseThan")];
    const comparison = compareWithCost(candidate, baseline, options);
    findingsOf(received)?.comparisons.push(comparison);
    Object.assign(findingsOf(other) ?? {}, { baseline: true });
    return conclude(this, received, firstBroken(candidate, baseline) ?? comparison);
  },
  async toMatchSummarySnapshot(received: unknown): Promise<Outcome> {
    const result = resultOf(received, "toMatchSummarySnapshot");
    const scope = scopes.getStore();
    if (!scope?.results.has(result) || this.isNot) {
      throw new InputError(
        "toMatchSummarySnapshot takes a result made with the `model` of foldcheck's test(), and has no `.not`.",
      );
    }
    const difference = result.verdict === "error" ? result.reason : await scope.snapshot(result);
    return { pass: difference === undefined, message: () => difference ?? "" };
  },
  toPassChecks(received: CheckReport): Outcome {
    if (!Array.isArray(received?.checks))
      throw new InputError("toPassChecks takes the awaited result of checkCompactor.");
    return conclude(this, received, judgeChecks(received));
  },
  toKeepCache(received: readonly SentRequest[], options: { model: string }): Outcome {
    const explanation = explainCacheBreaks(received, { config: scopes.getStore()?.config, ...options });
    return conclude(this, received, {
      verdict: explanation.kept ? "pass" : "fail",
      reason: describeExplanation(explanation),
    });
  },
});

/** Vitest's `expect`, with foldcheck's matchers. Typed here, since Vitest 4 and 5 are augmented differently. */
export const expect = vitestExpect as unknown as (<T>(
  actual: T,
  message?: string,
) => ReturnType<typeof vitestExpect<T>> & FoldcheckMatchers & { not: FoldcheckMatchers }) &
  ExpectStatic;
