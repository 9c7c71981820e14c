import { type Entry, hasResult } from "./schema.js";

const WITHHELD = "The reason is left out, because it may quote your logs. The report has it.";

/** Whether a result may hold text from a user's logs. The reports of the first releases do not say, so their fields must. */
export function quotesLogs(entry: Entry): boolean {
  const { transcript } = entry as { transcript?: { sample?: boolean } };
  return entry.fromLogs === true || entry.scenario === "hindsight" || transcript?.sample === false;
}

/** The entry with a reason that is safe to post. */
export function withoutLogReason(entry: Entry): Entry {
  return quotesLogs(entry) ? { ...entry, reason: WITHHELD } : entry;
}

/** The entry with only what a view may post of it: its names, its verdict and its figures. */
export function withoutLogText(entry: Entry): Entry {
  if (!quotesLogs(entry)) return entry;
  const bare = { ...withoutLogReason(entry), previous: undefined, comparisons: undefined };
  if (!hasResult(bare)) return bare;
  const { question, caveats, figures } = bare.presentation;
  const presentation = { question, caveats, figures, tables: [], summaries: [], charts: [], documents: [] };
  return { ...bare, notes: [], presentation };
}
