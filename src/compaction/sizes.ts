import type { CompactorInput } from "./compactor.js";
import { DEFAULT_RECENT_KEEP, type TailOptions } from "./tail.js";

export interface SummariserOptions extends TailOptions {
  /** How much conversation one call reads. Default 10,000, or a quarter of the window if that is less. */
  sliceTokens?: number;
  /** The output budget of a final summary. Default 4,000, or a third of the target if that is less. */
  summaryTokens?: number;
  /** The output budget for one slice. Default half of `summaryTokens`. */
  sliceSummaryTokens?: number;
  /** Carry recent failed tool calls past the summary word for word. Default true. */
  keepFailed?: boolean;
  /** What the summary should keep, in place of the built-in sentences on that. A word limit still follows it. */
  instructions?: string;
}

export type Sizes = Required<Omit<SummariserOptions, "instructions">>;

/** The defaults shrink with the window and target, so that a call's slice, notes and output always fit together. */
export function sizesFor({ window, target }: CompactorInput, options: SummariserOptions): Sizes {
  const summaryTokens = options.summaryTokens ?? Math.floor(Math.min(4000, target / 3, window / 5));
  return {
    tailTokens: options.tailTokens ?? Math.floor(Math.min(4000, target / 3)),
    recentKeep: options.recentKeep ?? DEFAULT_RECENT_KEEP,
    sliceTokens: options.sliceTokens ?? Math.floor(Math.min(10_000, window / 4)),
    summaryTokens,
    sliceSummaryTokens: options.sliceSummaryTokens ?? Math.ceil(summaryTokens / 2),
    keepFailed: options.keepFailed ?? true,
  };
}
