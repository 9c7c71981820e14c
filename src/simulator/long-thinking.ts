import { claudeName } from "../models/families.js";
import { effortOf } from "../wire/body.js";
import type { Arrival } from "./refusal.js";
import { defaultEffort } from "./render.js";
import { reasons } from "./rules.js";

/** Assumed, not measured. A question for one value takes less, and a summary more. */
const ASSUMED_TOKENS: Record<string, number> = { minimal: 200, low: 200, medium: 1000 };
const ASSUMED_AT_HIGH_LEVELS = 4000;

/** The ways in which summarisers write reasoning out: under a label, in a tag, or as JSON. */
const QUOTED_REASONING =
  /^\[(assistant('s)? )?(reasoning|think(ing)?)\]|<think(ing)?>\s*\w|\\?"(type\\?": ?\\?"(reasoning|thinking)|reasoning_content)\\?"/im;

/** How long the model thinks before it answers, where the simulator is set to think at length. */
export function longThinkingTokens(arrival: Arrival): number {
  const { thinking, body, profile } = arrival;
  if (!thinking || !reasons(arrival)) return 0;
  return thinking.tokens ?? ASSUMED_TOKENS[effortOf(body) ?? defaultEffort(profile)] ?? ASSUMED_AT_HIGH_LEVELS;
}

/** The real check is a classifier, which may refuse more or less than this pattern does. */
export function refusesAsExtraction({ thinking, profile, blocks }: Arrival): boolean {
  if (!thinking?.refusesQuotes || !claudeName(profile.serves ?? profile.name)) return false;
  return blocks.some(({ kind, text }) => kind === "user" && QUOTED_REASONING.test(text));
}
