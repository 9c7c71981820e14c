import { statSync } from "node:fs";
import { z } from "zod";
import { InputError, parseInput } from "../errors.js";
import { readJson } from "../files.js";
import { spendingSchema } from "../models/ledger.js";
import { presentationSchema } from "../presentation/presentation.js";
import { baseResultSchema } from "../presentation/result.js";
import { type Presented, presentationOf } from "../presentation/view.js";
import { BUILT_IN_SCENARIOS } from "../scenarios/built-in.js";
import { withoutReferences, withReferences } from "./references.js";
import { bareResultSchema, type Entry, hasResult, REPORT_VERSION, type Report, testFieldsSchema } from "./schema.js";

const MOST_MEGABYTES = 256;
const BARE_KEYS = new Set([...Object.keys(bareResultSchema.shape), ...Object.keys(testFieldsSchema.shape)]);

const fieldsSchema = z.looseObject({});
type StoredFields = z.infer<typeof fieldsSchema>;

const envelopeSchema = z.object({
  version: z.literal(REPORT_VERSION, `this foldcheck reads version ${REPORT_VERSION}`),
  results: z.array(fieldsSchema),
  notes: z.array(z.string()),
  spending: spendingSchema.optional(),
});
const presentedSchema = baseResultSchema.extend({ presentation: presentationSchema }).loose();

/** The first reports held no presentation, and only built-in scenarios. */
function parseResult(stored: StoredFields, subject: string): Presented {
  const builtIn = BUILT_IN_SCENARIOS.find(({ name }) => name === stored.scenario);
  if (stored.presentation !== undefined || !builtIn?.result) {
    const presentation = withoutReferences(stored.presentation, stored);
    return parseInput(presentedSchema, { ...stored, presentation }, subject);
  }
  const result = {
    ...(parseInput(builtIn.result, stored, subject) as object),
    ...parseInput(baseResultSchema, stored, subject),
  };
  return { ...result, presentation: { ...presentationOf(builtIn, result), migrated: true } };
}

/** Any field of a scenario's result commits the entry to all of them, so that a damaged one never passes as bare. */
function parseEntry({ previous, ...entry }: StoredFields, subject: string): Entry {
  const isBare = Object.keys(entry).every((key) => BARE_KEYS.has(key));
  const older = `${subject}: previous`;
  return {
    ...(isBare ? parseInput(bareResultSchema, entry, subject) : parseResult(entry, subject)),
    ...parseInput(testFieldsSchema, entry, subject),
    ...(previous !== undefined && { previous: parseResult(parseInput(fieldsSchema, previous, older), older) }),
  };
}

export function readReport(path: string): Report {
  const cure = "Give the report.json that a run wrote, in UTF-8.";
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MOST_MEGABYTES * 2 ** 20)
    throw new InputError(`${path} is over ${MOST_MEGABYTES} MB. ${cure}`);
  const { results, ...envelope } = parseInput(
    envelopeSchema,
    readJson(path, cure),
    `${path} is not a foldcheck report`,
  );
  return {
    ...envelope,
    results: results.map((entry, index) => parseEntry(entry, `${path}: results.${index} is damaged`)),
  };
}

function stored({ presentation, previous, ...result }: Presented & Pick<Entry, "previous">): object {
  return {
    ...result,
    presentation: withReferences(presentation, result),
    ...(previous && { previous: stored(previous) }),
  };
}

/** The text of `report.json`. */
export function reportJson(report: Report): string {
  const results = report.results.map((entry) => (hasResult(entry) ? stored(entry) : entry));
  return `${JSON.stringify({ ...report, results }, null, 2)}\n`;
}
