import { z } from "zod";
import { type Compactor, named } from "../compaction/compactor.js";
import type { Message } from "../conversation/message.js";
import { countTokens } from "../conversation/tokens.js";
import { InputError } from "../errors.js";
import type { GrowthSizes } from "../generators/generator.js";
import { ARMS, type Arm } from "../presentation/result.js";
import { agentOf } from "../subjects/agent/subject.js";
import { formatTokens } from "../text/format.js";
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

export function compactorFor(plan: GrowthPlan): Compactor {
  const compactor = resolveCompactor(
    plan.compactor,
    withDefaults(plan, { tailTokens: Math.floor(Math.min(4000, plan.target / 3)) }),
  );
  if (plan.trigger !== "self" || typeof plan.compactor !== "string") return compactor;
  return named(compactor.name, (input) =>
    countTokens(input.messages) > input.window * SELF_TRIGGER_AT ? compactor(input) : undefined,
  );
}

/**
 * The window that each turn must fit. A log's parts can be of any size, so where it is folded on a schedule, they are
 * held to the model's window unless the user has set another.
 */
export function turnWindow({ options }: ScenarioRun, { transcript, trigger, window }: GrowthPlan): number {
  return transcript && trigger !== "self" && options.window === undefined ? options.model.profile.window : window;
}

/** Warns, before any call, if the conversation is so short or so long that no compactor could change the verdict. */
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
      `The conversation grows by ${tokens(largest)} between two compactions, which overflows the window of ${tokens(window)}. Raise WINDOW_TOKENS, or for a transcript, GENS.`,
    );
}
