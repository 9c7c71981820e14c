/** Fields of a result, in every object that has the field `beside`. That finds a fold in a user's scenario too. */
interface Correction {
  version: number;
  beside: string;
  fields: readonly string[];
}

/** What each version of the measurement corrected. A figure that a replay now computes differently belongs here. */
const CORRECTIONS: readonly Correction[] = [
  {
    version: 2,
    beside: "tokensBefore",
    fields: ["tokensAfter", "rewriteTokens", "rewriteUsd", "costUsd", "outcome", "error", "target", "droppedPrompt"],
  },
  { version: 2, beside: "folds", fields: ["bill", "overflowAt"] },
  { version: 2, beside: "strategy", fields: ["summaryTokens"] },
  { version: 2, beside: "usage", fields: ["costUsd"] },
  { version: 2, beside: "needed", fields: ["needed", "summarised"] },
  { version: 2, beside: "cuts", fields: ["ceiling", "present"] },
  { version: 2, beside: "probe", fields: ["death"] },
];

export const MEASUREMENT_VERSION = Math.max(...CORRECTIONS.map(({ version }) => version));

/** The fields of `part`, an object in a stored result, that were corrected after it was measured. */
export function correctedFields(part: object, measurement: number): string[] {
  return CORRECTIONS.flatMap(({ version, beside, fields }) => (version > measurement && beside in part ? fields : []));
}
