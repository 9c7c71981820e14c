import { countText } from "../conversation/tokens.js";
import type { Compactor } from "./compactor.js";
import { additionPrompt, mergePrompt, slicePrompt } from "./prompts.js";
import type { SummariserOptions } from "./sizes.js";
import { slice } from "./slices.js";
import { summarising } from "./summariser.js";

/**
 * Each slice sees the earlier summaries and adds what is new, and the result is their concatenation.
 * Left alone that grows without bound, so it is merged when it outgrows its room, and at every fold after the first.
 */
export function sequentialAccumulated(options: SummariserOptions = {}): Compactor {
  return summarising("sequential-accumulated", options, async ({ input, previous, messages, sizes, room, ask }) => {
    const { summaryTokens, sliceSummaryTokens: budget } = sizes;
    const condense = (notes: string): Promise<string> => ask(mergePrompt([notes], summaryTokens), summaryTokens);
    const slices = slice(messages, sizes.sliceTokens);
    let notes = previous ?? "";
    for (const [index, text] of slices.entries()) {
      if (countText(notes) > input.window / 3) notes = await condense(notes);
      const task = { text, index, count: slices.length, budget };
      notes = notes
        ? `${notes}\n\n${await ask(additionPrompt(notes, task), budget)}`
        : await ask(slicePrompt(task), budget);
    }
    return previous !== undefined || countText(notes) > room ? condense(notes) : notes;
  });
}
