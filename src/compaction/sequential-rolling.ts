import type { Compactor } from "./compactor.js";
import type { SummariserOptions } from "./sizes.js";
import { slice } from "./slices.js";
import { type SummaryJob, summarising } from "./summariser.js";

export async function rollingSummary({ previous, messages, sizes, wording, keep, ask }: SummaryJob): Promise<string> {
  const slices = slice(messages, sizes.sliceTokens);
  let summary = previous ?? "";
  for (const [index, text] of slices.entries()) {
    const budget = index === slices.length - 1 ? sizes.summaryTokens : sizes.sliceSummaryTokens;
    const task = { text, index, count: slices.length, budget };
    summary = await ask(summary ? wording.update(summary, task, keep) : wording.slice(task, keep), budget);
  }
  return summary;
}

/** Each slice updates one running summary. */
export function sequentialRolling(options: SummariserOptions = {}): Compactor {
  return summarising("sequential-rolling", options, rollingSummary);
}
