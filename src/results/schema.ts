import { z } from "zod";
import type { Spending } from "../models/ledger.js";
import { EVIDENCE } from "../models/model.js";
import { spendSchema } from "../models/spend.js";
import type { Presented } from "../presentation/view.js";
import { rateSchema } from "../stats/rate.js";
import { judgementSchema } from "../verdict.js";

export const REPORT_VERSION = 1;

function bothSides<Schema extends z.ZodType>(side: Schema): z.ZodObject<{ candidate: Schema; baseline: Schema }> {
  return z.object({ candidate: side, baseline: side });
}

const factSchema = z.object({ trial: z.number(), probe: z.string(), class: z.string(), question: z.string() });
export type Fact = z.infer<typeof factSchema>;

const armComparisonSchema = judgementSchema.extend({
  arm: z.string(),
  /** Trials with at least one paired probe. */
  trials: z.number(),
  /** Over the paired probes that both sides answered, so it can differ from either result's own retention. */
  kept: bothSides(rateSchema),
  /** Candidate minus baseline. */
  difference: z.number().nullable(),
  /** One-sided: that the candidate keeps more, loses less than the margin, and truly loses where it is past one. */
  pBetter: z.number(),
  pNoWorse: z.number(),
  pWorse: z.number(),
  /** Paired probes that only this side left unanswered or undecided. */
  unanswered: bothSides(z.number()),
  /** Paired probes that only this side still held in its verbatim tail. */
  inTail: bothSides(z.number()),
  lost: z.array(factSchema),
  gained: z.array(factSchema),
  /** For an inconclusive: the trials a side that would probably settle it, and the cost of running both sides. */
  settle: z.object({ trials: z.number(), costUsd: z.number().nullable() }).nullable(),
});
export type ArmComparison = z.infer<typeof armComparisonSchema>;

const comparisonSchema = judgementSchema.extend({
  compactor: bothSides(z.string()),
  evidence: bothSides(z.enum(EVIDENCE)),
  margin: z.number(),
  classes: z.array(z.string()).optional(),
  critical: z.array(z.string()).optional(),
  /** Tasks were scored, and not facts. */
  tasks: z.boolean().optional(),
  /** All the arms as one, if there are several. It gives the verdict on facts. */
  together: armComparisonSchema.optional(),
  /** Empty when the two results cannot be paired. */
  arms: z.array(armComparisonSchema),
});

/** Whether a candidate keeps facts no worse than a baseline, within a margin. */
export type Comparison = z.infer<typeof comparisonSchema>;

export const testFieldsSchema = z.object({
  test: z.string(),
  file: z.string(),
  /** The eval declared this verdict. A known weak spot stays `fail`. */
  expected: z.boolean(),
  /** It only served as another result's baseline, so its own verdict does not bind the test. */
  baseline: z.boolean().optional(),
  /** The test's recording lacks a request. This is the command that records it again. */
  rerecord: z.string().optional(),
  /** `setup` is how the model was served, in the words of whoever recorded it. */
  recording: z.object({ server: z.string(), recordedAt: z.string(), setup: z.string().optional() }).optional(),
  /** Of the test's calls, those that `RESUME=1` answered from saved trials. */
  resumedCalls: z.number().optional(),
  /** Likewise, those that a new recording kept from the old one. */
  keptCalls: z.number().optional(),
  /** The test read a user's own logs, so the result may quote them. */
  fromLogs: z.boolean().optional(),
  comparisons: z.array(comparisonSchema).optional(),
});
type TestFields = z.infer<typeof testFieldsSchema> & {
  /** On a live run, the result stored in the fixture. */
  previous?: Presented;
};

export const bareResultSchema = judgementSchema.extend({
  scenario: z.string(),
  model: z.string(),
  evidence: z.enum(EVIDENCE),
  spend: spendSchema.optional(),
});

/** A test that broke before it had a result, or that only ran checks. */
export type BareEntry = z.infer<typeof bareResultSchema> & TestFields;
export type ScenarioEntry = Presented & TestFields;
/** One result of one test. `verdict` and `reason` are the test's final ones. */
export type Entry = ScenarioEntry | BareEntry;

/** What `report.json` holds. */
export interface Report {
  version: typeof REPORT_VERSION;
  results: Entry[];
  notes: string[];
  /** Of a live run. */
  spending?: Spending;
}

export function hasResult(entry: Entry): entry is ScenarioEntry {
  return "presentation" in entry;
}

export function isRed({ verdict, expected }: Entry): boolean {
  return verdict === "error" || (verdict === "fail" && !expected);
}
