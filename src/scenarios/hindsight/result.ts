import { z } from "zod";
import { baseResultSchema } from "../../presentation/result.js";
import { ORIGINS } from "../../probes/mining/uses.js";
import { VALUE_KINDS } from "../../probes/mining/values.js";
import { probeOutcomeSchema } from "../../probes/outcome.js";
import { rateSchema } from "../../stats/rate.js";
import { foldRowSchema } from "../../thread/fold-row.js";

const neededSchema = z.object({
  value: z.string(),
  kind: z.enum(VALUE_KINDS),
  origin: z.enum(ORIGINS),
  /** Of the real agent's call that holds it. */
  turn: z.number(),
  line: z.number(),
  /**
   * `kept` stands in the fold's result, `stored` can be fetched, `shown` only reached the summariser, and `gone` did
   * none of these. It is `unknown` after a fold that did not succeed, or that the provider carries out unseen.
   */
  fate: z.enum(["kept", "stored", "shown", "gone", "unknown"]),
});
export type NeededValue = z.infer<typeof neededSchema>;

const cutSchema = z.object({
  /** The log's file name, and its number in this run. */
  log: z.string(),
  trial: z.number(),
  /** The first turn after the cut, and its line. */
  turn: z.number(),
  line: z.number(),
  fold: foldRowSchema,
  /** Whether the compactor called a model, and kept some of its reply. */
  summarised: z.boolean(),
  needed: z.array(neededSchema),
});
export type ScoredCut = z.infer<typeof cutSchema>;

/** Every interval takes the log as the unit. */
export const hindsightResultSchema = baseResultSchema.extend({
  scenario: z.literal("hindsight"),
  threshold: z.number(),
  window: z.number(),
  target: z.number(),
  /** A hash of the cuts. Two results can be paired only if it is the same. */
  conversation: z.string(),
  logs: z.number(),
  cuts: z.array(cutSchema),
  /** The share of needed values that were kept, stored or shown to the summariser. No reader could do better. */
  ceiling: rateSchema,
  /** The share that stands in the result. Null where a simulated summary or a provider's own hides that. */
  present: rateSchema.nullable(),
  /** The reader's answers to the blanked lines, with the log as `trial`. Empty on the simulator, which cannot score. */
  outcomes: z.array(probeOutcomeSchema),
  retention: rateSchema,
});
export type HindsightResult = z.infer<typeof hindsightResultSchema>;
