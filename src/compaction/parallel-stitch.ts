import pMap from "p-map";
import type { Compactor } from "./compactor.js";
import type { SummariserOptions } from "./sizes.js";
import { pack, slice } from "./slices.js";
import { type SummaryJob, summarising } from "./summariser.js";

const DEFAULT_CONCURRENCY = 4;

/** Runs every task even after one fails, so that which calls are made does not depend on their timing. */
async function mapAll<T>(
  items: readonly T[],
  task: (item: T, index: number) => Promise<string>,
  concurrency: number,
): Promise<string[]> {
  const settled = await pMap(items, async (item, index) => (await Promise.allSettled([task(item, index)]))[0], {
    concurrency,
  });
  return settled.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

/** One call, unless the summaries together would overflow it: then neighbours are merged first. */
async function merge(summaries: readonly string[], job: SummaryJob, concurrency: number): Promise<string> {
  const { summaryTokens } = job.sizes;
  const runs = pack(summaries, job.input.window / 2);
  const mergeRun = (run: readonly string[]): Promise<string> =>
    job.ask(job.wording.merge(run, summaryTokens, job.keep), summaryTokens);
  if (runs.length === 1 || runs.length === summaries.length) return mergeRun(summaries);
  return merge(await mapAll(runs, mergeRun, concurrency), job, concurrency);
}

/** Summarises the slices side by side, then merges the summaries in order. */
export function parallelStitch(options: SummariserOptions & { concurrency?: number } = {}): Compactor {
  const { concurrency = DEFAULT_CONCURRENCY } = options;
  return summarising("parallel-stitch", options, async (job) => {
    const { sliceTokens, sliceSummaryTokens: budget } = job.sizes;
    const slices = slice(job.messages, sliceTokens);
    const summaries = await mapAll(
      slices,
      (text, index) => job.ask(job.wording.slice({ text, index, count: slices.length, budget }, job.keep), budget),
      concurrency,
    );
    return merge(job.previous === undefined ? summaries : [job.previous, ...summaries], job, concurrency);
  });
}
