import { countText } from "../conversation/tokens.js";
import type { Compactor } from "./compactor.js";
import type { SummariserOptions } from "./sizes.js";
import { slice } from "./slices.js";
import { summarising } from "./summariser.js";

/**
 * Each slice sees the earlier summaries and adds what is new, and the result is their concatenation.
 * Left alone that grows without bound, so it is merged when it outgrows its room, and at every fold after the first.
 */
export function sequentialAccumulated(options: SummariserOptions = {}): Compactor {
  return summarising("sequential-accumulated", options, async (job) => {
    const { input, previous, messages, sizes, wording, keep, room, ask } = job;
    const { summaryTokens, sliceSummaryTokens: budget } = sizes;
    const condense = (notes: string): Promise<string> =>
      ask(wording.merge([notes], summaryTokens, keep), summaryTokens);
    const slices = slice(messages, sizes.sliceTokens);
    let notes = previous ?? "";
    for (const [index, text] of slices.entries()) {
      if (countText(notes) > input.window / 3) notes = await condense(notes);
      const task = { text, index, count: slices.length, budget };
      notes = notes
        ? `${notes}\n\n${await ask(wording.addition(notes, task, keep), budget)}`
        : await ask(wording.slice(task, keep), budget);
    }
    return previous !== undefined || countText(notes) > room ? condense(notes) : notes;
  });
}
