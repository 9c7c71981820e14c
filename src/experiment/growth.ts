import { z } from "zod";
import { type Compactor, named } from "../compaction/compactor.js";
import { tookEffect } from "../compaction/fold.js";
import type { Json, Message, ToolSpec } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { Transcript } from "../conversation/transcript.js";
import { InputError } from "../errors.js";
import type { GrowthSizes } from "../generators/generator.js";
import { sumKnown } from "../models/prices.js";
import { addSpend, type Spend } from "../models/spend.js";
import { ARMS, type Arm, type FoldRow } from "../presentation/result.js";
import type { FoldTrace } from "../probes/trace.js";
import { agentOf } from "../subjects/agent/subject.js";
import { formatTokens } from "../text/format.js";
import { type ConversationBill, TurnMeter } from "../thread/bill.js";
import { withNonce } from "../thread/nonce.js";
import type { Trial } from "../trials/trials.js";
import { growAgent } from "./grow-agent.js";
import { measureFold } from "./measure-fold.js";
import { counts, DEFAULT_COMPACTOR, resolveCompactor, type ScenarioOptions, withDefaults } from "./options.js";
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

/** An agent triggers itself, and is told no target: it is held to one only if that is asked for. */
export function planGrowth(run: ScenarioRun, options: GrowthOptions): GrowthPlan {
  if (!agentOf(options.compactor)) return planSizes(run, options);
  if (options.transcript)
    throw new InputError("A whole agent cannot be given a transcript: it holds its own conversation.");
  const plan = planSizes(run, { ...options, trigger: "self", arms: undefined });
  return { ...plan, target: options.target ?? plan.window };
}

function planSizes(run: ScenarioRun, options: GrowthOptions): GrowthPlan {
  const sizes = run.sizes.growth;
  const window = options.window ?? Math.min(sizes.window, options.model.profile.window);
  // Handed the whole transcript, a compactor that triggers itself would fold on every turn.
  const arms = options.trigger === "self" ? (["incremental"] as const) : ARMS;
  const target = Math.min(sizes.target, Math.floor(window / 2));
  const gens = (options.trigger === "self" && !options.transcript && sizes.selfTriggerGens) || sizes.gens;
  const plan = withDefaults(options, {
    ...sizes,
    gens,
    window,
    target,
    arms,
    compactor: DEFAULT_COMPACTOR,
  }) as GrowthPlan;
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
  /** A whole agent has tools of its own, and holds the conversation in words of its own. */
  agent?: { tools: readonly ToolSpec[]; tailAt: number };
}

function isBroken({ outcome }: FoldRow): boolean {
  return outcome === "failed" || outcome === "overflow" || outcome === "invalid";
}

/** A log's generations are as large as the log makes them, so on a schedule only a window that was asked for binds them. */
function turnWindow({ options }: ScenarioRun, { transcript, trigger, window }: GrowthPlan): number {
  return transcript && trigger !== "self" && options.window === undefined ? options.model.profile.window : window;
}

/** Says, before any call, that the conversation's size settles the verdict whatever the compactor does. */
export function warnOfSizes(
  run: ScenarioRun,
  plan: GrowthPlan,
  { prompt, generations, tools, tokenScale }: Script,
): void {
  const sizeOf = (turns: Message[][]): number =>
    Math.round(countTokens([...prompt, ...turns.flat()], tools) * tokenScale);
  const window = turnWindow(run, plan);
  const [whole, largest] = [sizeOf(generations.flat()), Math.max(...generations.map(sizeOf))];
  const tokens = (size: number): string => `${formatTokens(size)} tokens`;
  if (plan.trigger === "self" && whole <= window)
    run.warn(
      `The whole conversation, ${tokens(whole)}, fits the window of ${tokens(window)}, so a trigger that never fires cannot be caught. Raise GENS or lower WINDOW_TOKENS.`,
    );
  if (plan.trigger !== "self" && largest > window)
    run.warn(
      `One generation, ${tokens(largest)}, passes the window of ${tokens(window)} before any fold is due. Raise WINDOW_TOKENS, or for a transcript, GENS.`,
    );
}

/** Hands over a checkpoint for each fold. A failed fold leaves the context as it was, and the run goes on. */
export async function grow(
  run: ScenarioRun,
  trial: Trial,
  { plan, script, arm }: { plan: GrowthPlan; script: Script; arm: Arm },
  reached: (checkpoint: Checkpoint) => void,
): Promise<ConversationBill> {
  const subject = agentOf(plan.compactor);
  if (subject) return growAgent(run, trial, { plan, script, subject }, reached);
  const nonce = await trial.nonce();
  const { tools, tokenScale } = script;
  const { window, target, compactorTimeoutMs: timeoutMs } = plan;
  const setup = { run, trial, nonce, compactor: compactorFor(plan), tools, window, target, tokenScale, timeoutMs };
  const transcript = new Transcript(withNonce(script.prompt, nonce));
  const { profile } = trial.model;
  // Without the nonce, whose tokens vary, so that two runs of one conversation have the same turns.
  const meter = new TurnMeter({ profile, prompt: script.prompt, tools, tokenScale, window: turnWindow(run, plan) });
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
      meter.append(messages, index + 1);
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
      meter.addCalls(row.summariser);
      if (tookEffect(row)) meter.addFold(row);
      // What a compactor spends between its folds belongs to the next one.
      unbilled.push(row.summariser);
      if (self && (row.outcome === "declined" || (isBroken(row) && brokeAlready))) continue;
      brokeAlready ||= isBroken(row);
      if (!self || !isBroken(row)) folds += 1;
      const summariser = addSpend(unbilled);
      unbilled = [];
      const costUsd = sumKnown([summariser.costUsd, row.rewriteUsd]);
      reached({ row: { ...row, summariser, costUsd, turn: meter.bill.turns, target }, trace, length });
    }
  }
  return meter.bill;
}
