import type { Compactor } from "./compactor.js";
import type { SummariserOptions } from "./sizes.js";
import { render } from "./slices.js";
import { summarising } from "./summariser.js";

/** Summarises everything in one call. By design, it overflows once the history outgrows the window. */
export function singleShot(options: SummariserOptions = {}): Compactor {
  return summarising("single-shot", options, ({ previous, messages, sizes: { summaryTokens }, wording, keep, ask }) => {
    const earlier = previous === undefined ? "" : `[summary of what came before]\n${previous}\n`;
    return ask(wording.whole(earlier + render(messages), summaryTokens, keep), summaryTokens);
  });
}
