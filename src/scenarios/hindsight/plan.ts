import { DEFAULT_COMPACTOR, type ScenarioOptions, withDefaults } from "../../experiment/options.js";
import type { QuestionOptions } from "../../experiment/questioning.js";
import type { ScenarioRun } from "../../experiment/run.js";
import type { HindsightDesign, HindsightSizes } from "../../generators/generator.js";
import { HINDSIGHT } from "../../generators/v2/hindsight.js";
import { isSimulated } from "../../models/resolve.js";
import { CONTROL_SIZES } from "../../probes/mining/cuts.js";
import type { CutPlan } from "./draw-cuts.js";

export interface HindsightOptions extends ScenarioOptions, QuestionOptions {
  /** An agent's log or a folder of them. The default is the synthetic sample `small-tasks`. */
  transcript?: string;
  /** The most cuts to draw, over all logs. */
  cuts?: number;
  /** Hands the compactor only about this many of the tokens before a cut, for a model with a small window. */
  cutTokens?: number;
  /** The most blanked lines to ask about at a cut. */
  questions?: number;
  /** The least retention that passes, and the least ceiling that does not fail. Default 0.8. */
  threshold?: number;
}

export type HindsightPlan = HindsightOptions &
  CutPlan &
  Required<Pick<HindsightOptions, "compactor" | "threshold" | "window" | "target" | "questions" | "cutTokens">> & {
    design: HindsightDesign;
  };

/** Cuts are sized by their characters, and code has more tokens than that estimate. */
const WINDOW_SHARE = 0.6;
/** Dollars for a million input tokens. The line is coarse, so that a new price list leaves a replay's cuts alone. */
const DEAR_INPUT_PRICE = 1.5;

function defaultCuts({ model }: HindsightOptions, { cuts }: HindsightSizes): number {
  if (isSimulated(model.id)) return cuts.simulated;
  return (model.profile.prices?.input ?? Number.POSITIVE_INFINITY) > DEAR_INPUT_PRICE ? cuts.dear : cuts.cheap;
}

export function planHindsight(run: ScenarioRun, options: HindsightOptions): HindsightPlan {
  const design = run.generator.hindsight ?? HINDSIGHT;
  const { transcript = design.sample, window = options.model.profile.window } = options;
  const scaled = design.sizes[run.scale];
  // The sample's logs are as short as a small model needs them.
  const sizes = transcript === design.sample ? design.sizes.small : scaled;
  const historyTokens = options.cutTokens ?? Math.min(sizes.cutTokens, options.model.profile.window * WINDOW_SHARE);
  return withDefaults(options, {
    ...sizes,
    ...sizes.summaries,
    answerTokens: scaled.answerTokens,
    transcript,
    window,
    target: Math.floor(Math.min(sizes.target, window / 2, historyTokens * 0.75)),
    cuts: defaultCuts(options, scaled),
    cutTokens: historyTokens,
    historyTokens,
    recentTokens: Math.min(CONTROL_SIZES.recentTokens, historyTokens / 6),
    foldedTokens: Math.min(CONTROL_SIZES.foldedTokens, historyTokens / 2),
    compactor: DEFAULT_COMPACTOR,
    threshold: 0.8,
    design,
  }) as HindsightPlan;
}
