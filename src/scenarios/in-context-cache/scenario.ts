import { z } from "zod";
import { compactorName } from "../../compaction/compactor.js";
import { supportsShape } from "../../compaction/in-context.js";
import { counts, resolveCompactor, type ScenarioOptions, shareOption, withDefaults } from "../../experiment/options.js";
import type { ScenarioRun } from "../../experiment/run.js";
import { SHAPES, type Shape } from "../../models/profile.js";
import type { Measured } from "../../presentation/result.js";
import { inconclusive, type Judgement, worstOf } from "../../verdict.js";
import { defineScenario, type Scenario } from "../define.js";
import { measureShape, NOT_MEASURED } from "./measure.js";
import { type InContextCacheResult, inContextCacheResultSchema, type ShapeRow } from "./result.js";
import { inContextCacheView } from "./view.js";

export interface InContextCacheOptions extends ScenarioOptions {
  files?: number;
  /** Lines in each file. */
  lines?: number;
  answerTokens?: number;
  /** The least share of the first prompt that must be read from the cache. Default 0.9. */
  passRatio?: number;
  /** How often a miss is tried in all. Default 2. */
  attempts?: number;
  /** The shapes of the built-in `in-context` request to compare. Default the one that the profile recommends. */
  shapes?: readonly Shape[] | "all";
  /** With `native`, the model makes the last tool call itself. */
  history?: "written" | "native";
}

const NO_MID_SYSTEM = inconclusive("The model takes no system message in mid-conversation.");

function judge(rows: readonly ShapeRow[]): Judgement {
  const [first, ...others] = rows.filter((row) => !row.unsupported);
  if (!first) return inconclusive("The model takes none of the shapes that were asked for.");
  if (others.length === 0) return { verdict: first.verdict, reason: first.reason };
  const reasons = [first, ...others].map(({ shape, reason }) => `${shape}: ${reason}`);
  return { verdict: worstOf(first, ...others).verdict, reason: reasons.join("\n") };
}

async function runInContextCache(
  run: ScenarioRun,
  options: InContextCacheOptions,
): Promise<Measured<InContextCacheResult>> {
  const { profile } = options.model;
  const plan = withDefaults(options, {
    ...run.sizes.inContextCache,
    compactor: "in-context" as const,
    window: profile.window,
    answerTokens: run.sizes.answerTokens,
    passRatio: 0.9,
    attempts: 2,
    history: "written" as const,
    shapes: [options.shape ?? profile.shape],
  });
  const name = compactorName(plan.compactor);
  const listed = plan.shapes === "all" ? SHAPES : plan.shapes;
  const shapes = await run.each<ShapeRow["shape"], ShapeRow>(
    plan.compactor === "in-context" ? listed : ["own"],
    async (shape) => {
      if (shape !== "own" && !supportsShape(profile, shape))
        return { ...NOT_MEASURED, shape, unsupported: true, ...NO_MID_SYSTEM };
      const compactor = resolveCompactor(plan.compactor, { ...plan, shape: shape === "own" ? undefined : shape });
      return run.trial(`${name}/${shape}`, (trial) => measureShape({ run, trial, shape, compactor, plan }));
    },
  );
  return {
    compactor: name,
    passRatio: plan.passRatio,
    history: plan.history,
    reasoning: run.reasoning,
    shapes,
    ...judge(shapes),
  };
}

/** Does the compaction request read the cache that the conversation wrote? */
export const inContextCache: Scenario<InContextCacheOptions, InContextCacheResult> = defineScenario({
  name: "in-context-cache",
  options: z.object({
    ...counts("files", "lines", "attempts"),
    passRatio: shareOption,
    shapes: z.union([z.literal("all"), z.array(z.enum(SHAPES)).min(1)]).optional(),
  }),
  variables: ["passRatio", "attempts", "shapes", "history", "answerTokens"],
  result: inContextCacheResultSchema,
  run: runInContextCache,
  ...inContextCacheView,
});
