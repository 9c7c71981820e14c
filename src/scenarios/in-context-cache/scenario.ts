import { supportsShape } from "../../compaction/in-context.js";
import type { Scale } from "../../models/lab.js";
import { SHAPES, type Shape } from "../../models/profile.js";
import { type Judgement, worstOf } from "../../verdict.js";
import { compactorName, resolveCompactor, type ScenarioOptions, SMALL_SUMMARIES, withDefaults } from "../options.js";
import { ANSWER_TOKENS } from "../questioning.js";
import { Run } from "../run.js";
import { measureShape, NOT_MEASURED } from "./measure.js";
import type { InContextCacheResult, ShapeRow } from "./result.js";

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

const SIZES = {
  full: { files: 8, lines: 90 },
  medium: { files: 8, lines: 90 },
  small: { files: 4, lines: 30, ...SMALL_SUMMARIES },
} satisfies Record<Scale, Partial<InContextCacheOptions>>;

function judge(rows: readonly ShapeRow[]): Judgement {
  const [first, ...others] = rows.filter((row) => !row.unsupported);
  if (!first) return { verdict: "inconclusive", reason: "The model takes none of the shapes that were asked for." };
  if (others.length === 0) return { verdict: first.verdict, reason: first.reason };
  const reasons = [first, ...others].map(({ shape, reason }) => `${shape}: ${reason}`);
  return { verdict: worstOf(first, ...others).verdict, reason: reasons.join("\n") };
}

/** Does the compaction request read the cache that the conversation wrote? */
export async function inContextCache(options: InContextCacheOptions): Promise<InContextCacheResult> {
  const run = new Run("in-context-cache", options);
  const { profile } = options.model;
  const plan = withDefaults(options, {
    ...SIZES[run.scale],
    compactor: "in-context" as const,
    window: profile.window,
    answerTokens: ANSWER_TOKENS[run.scale],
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
      if (shape !== "own" && !supportsShape(profile, shape)) {
        return {
          ...NOT_MEASURED,
          shape,
          unsupported: true,
          verdict: "inconclusive",
          reason: "The model takes no system message in mid-conversation.",
        };
      }
      const compactor = resolveCompactor(plan.compactor, { ...plan, shape: shape === "own" ? undefined : shape });
      return run.trial(`${name}/${shape}`, (trial) => measureShape({ run, trial, shape, compactor, plan }));
    },
  );
  return run.finish(
    { compactor: name, passRatio: plan.passRatio, history: plan.history, reasoning: run.reasoning, shapes },
    judge(shapes),
  );
}
