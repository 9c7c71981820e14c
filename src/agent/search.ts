import { z } from "zod";
import { defineTool, type Tool } from "./tool.js";
import { filesIn } from "./workspace.js";

const MOST_HITS = 12;
const LINES_AROUND = 3;
/** A line, or up to a space some 300 characters into a long one, such as a history saved as JSON. */
const PASSAGE = /[^\n]{300}[^\s]{0,300}|[^\n]+/g;

/** The passages that hold all of `query`, or else those that hold its rarest words, each with the lines around it. */
export function searchTexts(texts: ReadonlyMap<string, string>, query: string): string {
  const passages = [...texts].flatMap(([name, text]) =>
    (text.match(PASSAGE) ?? []).map((line) => ({ name, line, lowered: line.toLowerCase() })),
  );
  const holding = (term: string): number[] => passages.flatMap(({ lowered }, at) => (lowered.includes(term) ? at : []));
  const phrase = query.trim().toLowerCase();
  const terms = phrase && holding(phrase).length > 0 ? [phrase] : new Set(phrase.match(/[\p{L}\p{N}_]+/gu));
  const scores = new Map<number, number>();
  for (const term of terms) {
    const found = holding(term);
    for (const at of found) scores.set(at, (scores.get(at) ?? 0) + 1 / found.length);
  }
  if (scores.size === 0) return "Nothing matches.";
  // Among equal hits the later is preferred, since it may correct an earlier one.
  const best = [...scores].sort(([a, aScore], [b, bScore]) => bScore - aScore || b - a).slice(0, MOST_HITS);
  const shown = passages.filter(({ name }, index) =>
    best.some(([at]) => Math.abs(at - index) <= LINES_AROUND && passages[at]?.name === name),
  );
  const more = scores.size > MOST_HITS ? [`These are the best ${MOST_HITS} of ${scores.size} matches.`] : [];
  return [...shown.map(({ name, line }) => `${name}: ${line}`), ...more].join("\n");
}

export const QUERY_SCHEMA = z.object({ query: z.string() });

/** A tool that searches the files under `workspace`, and nothing outside it. */
export function searchFilesTool(workspace: string): Tool {
  return defineTool({
    name: "search_files",
    description: "Search the files for some words.",
    schema: QUERY_SCHEMA,
    run: async ({ query }) => searchTexts(await filesIn(workspace), query),
  });
}
