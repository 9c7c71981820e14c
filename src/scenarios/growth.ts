import { z } from "zod";
import { type Compactor, named } from "../compaction/compactor.js";
import type { Json } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { Transcript } from "../conversation/transcript.js";
import type { GrowthSizes } from "../generators/generator.js";
import { sumKnown } from "../models/prices.js";
import { addSpend, type Spend } from "../models/spend.js";
import type { FoldTrace } from "../probes/trace.js";
import type { Trial } from "../trials/trials.js";
import type { Judgement } from "../verdict.js";
import { measureFold } from "./measure-fold.js";
import { withNonce } from "./nonce.js";
import { counts, DEFAULT_COMPACTOR, resolveCompactor, type ScenarioOptions, withDefaults } from "./options.js";
import { ARMS, type Arm, type FoldRow } from "./result.js";
import type { ScenarioRun } from "./run.js";
import type { ConversationOptions, Script } from "./script.js";

/** The options of a conversation that grows a generation at a time and is folded after each. */
export interface GrowthOptions extends ScenarioOptions, ConversationOptions {
  gens?: number;
  /** `read_file` rounds in a generation. */
  rounds?: number;
  resultBytes?: number;
  arms?: readonly Arm[];
  /** With `self`, the compactor is called after every turn, and only the folds that it makes count. */
  trigger?: "schedule" | "self";
}

export const growthOptionsSchema = z.object({
  ...counts("gens", "rounds", "resultBytes", "probesPerClass"),
  arms: z.array(z.enum(ARMS)).min(1).optional(),
  trigger: z.enum(["schedule", "self"]).optional(),
});

/** The share of the window at which a built-in compactor folds when it is left to trigger itself. */
const SELF_TRIGGER_AT = 0.8;

export type GrowthPlan = GrowthOptions & GrowthSizes & Required<Pick<GrowthOptions, "arms" | "compactor">>;

export function planGrowth(run: ScenarioRun, options: GrowthOptions): GrowthPlan {
  const sizes = run.sizes.growth;
  const window = options.window ?? Math.min(sizes.window, options.model.profile.window);
  // Handed the whole transcript, a compactor that triggers itself would fold on every turn.
  const arms = options.trigger === "self" ? (["incremental"] as const) : ARMS;
  const target = Math.min(sizes.target, Math.floor(window / 2));
  const plan = withDefaults(options, { ...sizes, window, target, arms, compactor: DEFAULT_COMPACTOR }) as GrowthPlan;
  return { ...plan, rounds: options.rounds ?? run.generator.roundsFor(plan) };
}

function compactorFor(plan: GrowthPlan): Compactor {
  const compactor = resolveCompactor(
    plan.compactor,
    withDefaults(plan, { tailTokens: Math.floor(Math.min(4000, plan.target / 3)) }),
  );
  if (plan.trigger !== "self" || typeof plan.compactor !== "string") return compactor;
  return named(compactor.name, (input) =>
    countTokens(input.messages) > input.window * SELF_TRIGGER_AT ? compactor(input) : undefined,
  );
}

/** The state of an arm after one fold. */
export interface Checkpoint {
  row: FoldRow;
  trace: FoldTrace;
  /** How many messages the transcript had, the system prompt aside. */
  length: number;
}

export function isBroken({ outcome }: FoldRow): boolean {
  return outcome === "failed" || outcome === "overflow" || outcome === "invalid";
}

/** Yields a checkpoint for each fold. A failed fold leaves the context as it was, and the run goes on. */
export async function* grow(
  run: ScenarioRun,
  trial: Trial,
  { plan, script, arm }: { plan: GrowthPlan; script: Script; arm: Arm },
): AsyncGenerator<Checkpoint> {
  const nonce = await trial.nonce();
  const { tools, tokenScale } = script;
  const { window, target, compactorTimeoutMs: timeoutMs } = plan;
  const setup = { run, trial, nonce, compactor: compactorFor(plan), tools, window, target, tokenScale, timeoutMs };
  const transcript = new Transcript(withNonce(script.prompt, nonce));
  const self = plan.trigger === "self";
  let options = run.requestOptions(nonce);
  let state: Json | undefined;
  let folds = 0;
  let length = 0;
  let unbilled: Spend[] = [];
  for (const [index, turns] of script.generations.entries()) {
    let brokeAlready = false;
    run.host.progress(`${arm} arm, generation ${index + 1} of ${script.generations.length}`);
    for (const messages of self ? turns : [turns.flat()]) {
      transcript.append(messages);
      length += messages.length;
      const handed = arm === "full" ? transcript.messages : transcript.context;
      const measured = await measureFold(setup, {
        fold: folds + 1,
        generation: index + 1,
        transcript,
        handed,
        options,
        state,
      });
      const { row, trace } = measured;
      [state, options] = [measured.state, trace.options];
      // What a compactor spends between its folds belongs to the next one.
      unbilled.push(row.summariser);
      if (self && (row.outcome === "declined" || (isBroken(row) && brokeAlready))) continue;
      brokeAlready ||= isBroken(row);
      if (!self || !isBroken(row)) folds += 1;
      const summariser = addSpend(unbilled);
      unbilled = [];
      yield { row: { ...row, summariser, costUsd: sumKnown([summariser.costUsd, row.rewriteUsd]) }, trace, length };
    }
  }
}

export function describeFold({ outcome, error, tokensBefore, tokensAfter }: FoldRow): string {
  if (outcome === "declined") return "was declined";
  if (outcome === "not-smaller")
    return `did not shrink the context (${tokensBefore} tokens before, ${tokensAfter} after)`;
  return `${outcome === "overflow" ? "overflowed the window" : "failed"}: ${error}`;
}

/** The premise of a scenario that folds: every fold happened and shrank. `place` names the arm and trial. */
export function judgeFolds(folds: readonly FoldRow[], place: string): Judgement {
  if (folds.length === 0) return { verdict: "inconclusive", reason: `In ${place}, the compactor never folded.` };
  const bad = folds.filter(({ outcome }) => outcome !== "folded");
  const first = bad.find(({ outcome }) => outcome !== "declined") ?? bad[0];
  if (!first) return { verdict: "pass", reason: "Every fold shrank the context." };
  return {
    verdict: first.outcome === "declined" ? "inconclusive" : "fail",
    reason:
      `In ${place}, ${bad.length} of ${folds.length} folds did not succeed. The fold at generation ${first.generation} ${describeFold(first)}`.replace(
        /\.?$/,
        ".",
      ),
  };
}
