import { median } from "../../stats/median.js";
import type { Agent } from "../agents/agent.js";
import { ASSUMED_SUMMARY_TOKENS } from "../folds.js";

/** What one of an agent's compactions sends and leaves. */
export interface FoldShape {
  summaryTokens: number;
  /** The newest messages, which it keeps word for word. */
  tailTokens: number;
  /** All else that it leaves after the system prompt: the summary, and whatever the agent attaches again. */
  besideTailTokens: number;
  /** The summary request's size against that of the folded messages. Missing where no compaction shows it. */
  sentShare?: number;
  /** The share of the previous prompt that the summary request can read from the cache. */
  cachedShare: number;
  /** The share of the system prompt and tools that the next turn reads from the cache. */
  headReadShare: number;
}

/** The median of logged compactions, or what the agent does by default if there are none. */
export function typicalShape(shapes: readonly FoldShape[], agent: Agent): FoldShape {
  const typical = (figure: keyof FoldShape): number | undefined =>
    median(shapes.flatMap((shape) => shape[figure] ?? [])) ?? undefined;
  return {
    summaryTokens: Math.round(typical("summaryTokens") ?? ASSUMED_SUMMARY_TOKENS),
    tailTokens: Math.round(typical("tailTokens") ?? agent.tailTokens),
    besideTailTokens: Math.round(typical("besideTailTokens") ?? ASSUMED_SUMMARY_TOKENS),
    sentShare: typical("sentShare"),
    cachedShare: typical("cachedShare") ?? Number(agent.summaryRequest.cached === true),
    headReadShare: typical("headReadShare") ?? 1,
  };
}
