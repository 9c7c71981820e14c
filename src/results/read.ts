import { readFileSync, statSync } from "node:fs";
import { z } from "zod";
import { InputError, messageOf, parseInput } from "../errors.js";
import { scenarioResultSchema } from "../scenarios/results.js";
import { oneLine } from "../text/format.js";
import { bareResultSchema, type Entry, REPORT_VERSION, type Report, testFieldsSchema } from "./schema.js";

const MOST_MEGABYTES = 256;
const BARE_KEYS = new Set([...Object.keys(bareResultSchema.shape), ...Object.keys(testFieldsSchema.shape)]);

const envelopeSchema = z.object({
  version: z.literal(REPORT_VERSION, `this foldcheck reads version ${REPORT_VERSION}`),
  results: z.array(z.looseObject({})),
  notes: z.array(z.string()),
});

/** Any field of a scenario's result commits the entry to all of them, so that a damaged one never passes as bare. */
function parseEntry(entry: Record<string, unknown>, subject: string): Entry {
  const isBare = Object.keys(entry).every((key) => BARE_KEYS.has(key));
  const result = isBare
    ? parseInput(bareResultSchema, entry, subject)
    : parseInput(scenarioResultSchema, entry, subject);
  return { ...result, ...parseInput(testFieldsSchema, entry, subject) };
}

function readJson(path: string): unknown {
  try {
    if (statSync(path).size > MOST_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MOST_MEGABYTES} MB`);
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw new InputError(
      `Cannot read ${path}: ${oneLine(messageOf(error))}. Give the report.json that a run wrote, in UTF-8.`,
    );
  }
}

export function readReport(path: string): Report {
  const { version, results, notes } = parseInput(envelopeSchema, readJson(path), `${path} is not a foldcheck report`);
  return {
    version,
    results: results.map((entry, index) => parseEntry(entry, `${path}: results.${index} is damaged`)),
    notes,
  };
}
