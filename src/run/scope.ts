import { AsyncLocalStorage } from "node:async_hooks";
import type { ReportedScenario } from "../experiment/host.js";
import type { ModelConfig } from "../models/config.js";
import type { BaseResult } from "../presentation/result.js";
import { type Presented, presented } from "../presentation/view.js";
import type { Comparison, Entry } from "../results/schema.js";
import { BUILT_IN_SCENARIOS } from "../scenarios/built-in.js";
import { type Judgement, worstOf } from "../verdict.js";

/** What a test's matchers have said of one result, or of the test itself. */
export interface Findings {
  /** Each with whether the eval declared it. */
  judgements: (Judgement & { declared: boolean })[];
  comparisons: Comparison[];
  /** It served as the baseline of a comparison, so its own threshold does not bind the test. */
  baseline: boolean;
}

/** One running test, as its matchers see it. */
export interface Scope {
  config: ModelConfig;
  /** A dry run prices the calls and judges nothing. */
  dryRun: boolean;
  /** In the order in which they were made. */
  results: Map<BaseResult, Findings & { definition: ReportedScenario; presented?: Presented }>;
  /** From matchers on anything else, such as a report of checks. */
  own: Findings;
  /** Gives the difference from the stored snapshot, if there is one that matters. */
  snapshot(result: BaseResult): Promise<string | undefined>;
}

export const scopes = new AsyncLocalStorage<Scope>();

export function noFindings(): Findings {
  return { judgements: [], comparisons: [], baseline: false };
}

export function findingsOf(subject: unknown): Findings | undefined {
  const scope = scopes.getStore();
  return scope && (scope.results.get(subject as BaseResult) ?? scope.own);
}

/** Outside the test that made a result, only a built-in scenario's view is at hand. */
export function presentedIn(scope: Scope | undefined, result: BaseResult): Presented {
  const made = scope?.results.get(result);
  if (!made) return presented(BUILT_IN_SCENARIOS.find(({ name }) => name === result.scenario) ?? {}, result);
  made.presented ??= presented(made.definition, result);
  return made.presented;
}

/** The matchers have the last word. Where none spoke, the scenario's own verdict stands. */
export function finalVerdict(findings: Findings, own: Judgement): Judgement & Pick<Entry, "expected" | "baseline"> {
  const { verdict, reason } = own;
  const [first, ...others] = findings.judgements;
  if (verdict === "error") return { verdict, reason, expected: false };
  if (!first && findings.baseline) return { verdict, reason, expected: verdict !== "pass", baseline: true };
  if (!first) return { verdict, reason, expected: false };
  const surprises = findings.judgements.filter((judgement) => !judgement.declared && judgement.verdict !== "pass");
  const [surprise, ...more] = surprises;
  const worst = surprise ? worstOf(surprise, ...more) : worstOf(first, ...others);
  return { verdict: worst.verdict, reason: worst.reason, expected: !surprise && worst.verdict !== "pass" };
}
