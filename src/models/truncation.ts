import { fullTextOf, type Message, withoutReasoning } from "../conversation/message.js";
import { BYTES_PER_TOKEN_AT_LEAST, countTokens } from "../conversation/tokens.js";
import type { Profile } from "./profile.js";

/** Tokenisers differ, but none counts under 60% of what o200k does, and none much over 150%. */
const FEWEST = 0.6;
const MOST = 1.5;
/** Near the window, any count clearly below the estimate is taken as a cut. */
const FEWEST_NEAR_WINDOW = 0.9;
const SLACK_TOKENS = 256;

/** The lowest count that a server would give for a whole prompt of this estimated size. */
function fewestFor(estimate: number, { window }: Profile): number {
  return estimate * (estimate * MOST > window ? FEWEST_NEAR_WINDOW : FEWEST);
}

/**
 * Ollama answers 200 to a prompt that does not fit, having cut it. That shows only in its count of the prompt.
 * Reasoning and tools are left out of the estimate, since a chat template may skip them.
 */
export function describeTruncation(
  messages: readonly Message[],
  reported: number,
  profile: Profile,
): string | undefined {
  if (profile.dialect !== "local") return undefined;
  // A count that is high enough for the densest text spares tokenising.
  const bytes = messages.reduce((sum, message) => sum + Buffer.byteLength(fullTextOf(message)), 0);
  if (reported >= fewestFor(bytes / BYTES_PER_TOKEN_AT_LEAST, profile)) return undefined;
  const estimate = countTokens(messages.map(withoutReasoning));
  if (reported >= fewestFor(estimate, profile) || estimate - reported < SLACK_TOKENS) return undefined;
  return `the server cut the prompt without saying so: it counted ${reported} tokens of about ${estimate}. Raise its context length (OLLAMA_CONTEXT_LENGTH) and LOCAL_WINDOW.`;
}
