import { z } from "zod";
import { InputError } from "../../errors.js";
import { amount, count, duration, flag, listOf, parseVariables, type Variables } from "./variables.js";

export const runSchema = z.object({
  MODELS: listOf(z.string()).optional(),
  LIVE: flag.default(false),
  RECORD: flag.default(false),
  DRY_RUN: flag.default(false),
  RESUME: flag.default(false),
  FRESH: flag.default(false),
  QUOTE_LOGS: flag.default(false),
  STRICT: flag.default(false),
  TABLES: flag.optional(),
  BUDGET_USD: amount.default(5),
  BUDGET_TOKENS: count.optional(),
  CONCURRENCY: count.optional(),
  CALL_TIMEOUT: duration.refine((value) => value > 0, "use a duration above 0").optional(),
  LOCAL_WINDOW: count.optional(),
  SIM_THINKING: count.optional(),
});

/** What is run, and within which limits. None of it changes a request, so none of it is recorded. */
export type RunSettings = z.output<typeof runSchema>;

export function runSettingsOf(variables: Variables): RunSettings {
  const settings = parseVariables(runSchema, variables);
  if (settings.RECORD && !settings.LIVE && !settings.DRY_RUN)
    throw new InputError("RECORD=1 records from real APIs, so it needs LIVE=1 too.");
  return settings;
}
