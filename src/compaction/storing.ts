import { createHash } from "node:crypto";
import { appendFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { QUERY_SCHEMA, searchTexts } from "../agent/search.js";
import type { ToolResult } from "../conversation/message.js";
import { countText } from "../conversation/tokens.js";
import { type Compactor, type CompactorInput, named } from "./compactor.js";
import { type PruneOptions, prune } from "./prune.js";
import { rollingSummary } from "./sequential-rolling.js";
import type { SummariserOptions } from "./sizes.js";
import { render } from "./slices.js";
import { summarising } from "./summariser.js";

// Baselines for the three designs that keep facts outside the context.

const HISTORY_FILE = "history.txt";
const NOTES_FILE = "NOTES.md";
const HISTORY_POINTER =
  "\nThe summary leaves out details. search_history finds any of them in the whole earlier conversation.";
const NOTES_POINTER = `Your notes on all earlier work are saved in ${NOTES_FILE}. Read it with read_file when you need something from before this point.`;

function workspaceOf({ workspace }: CompactorInput): string {
  if (!workspace) throw new Error("This compactor stores files, so its input needs a `workspace`.");
  return workspace;
}

/** Named after its content, so that no later result can overwrite it, even under a call id that is used again. */
function pathOf({ content }: ToolResult): string {
  return `results/${createHash("sha256").update(content).digest("hex").slice(0, 10)}.txt`;
}

/** Moves old, large tool results to files, and leaves each one's path in its place. It calls no model. */
export function resultsToFiles(options: PruneOptions = {}): Compactor {
  return named("results-to-files", (input) => {
    async function archive(originals: readonly ToolResult[]): Promise<void> {
      await mkdir(join(workspaceOf(input), "results"), { recursive: true });
      for (const result of originals) await writeFile(join(workspaceOf(input), pathOf(result)), result.content);
      await options.archive?.(originals);
    }
    const placeholder = "[This {tool} result, {bytes} bytes, was saved to {path}. read_file gives it back.]";
    return prune({ placeholder, ...options, pathOf, archive })(input);
  });
}

/** A rolling summary, and a tool that searches every message that it has replaced. */
export function searchableHistory(options: SummariserOptions = {}): Compactor {
  const summarise = summarising("searchable-history", options, async (job) => {
    const summary = await rollingSummary({ ...job, previous: job.previous?.replace(HISTORY_POINTER, "") });
    await appendFile(join(workspaceOf(job.input), HISTORY_FILE), render(job.messages));
    return summary + HISTORY_POINTER;
  });
  return named(summarise.name, async (input) => {
    const messages = await summarise({ ...input, target: input.target - countText(HISTORY_POINTER) });
    if (!Array.isArray(messages)) return undefined;
    async function run({ query }: Record<string, unknown>): Promise<string> {
      const history = await readFile(join(workspaceOf(input), HISTORY_FILE), "utf8");
      return searchTexts(new Map([["history", history]]), String(query));
    }
    const description = "Search the earlier conversation for some words.";
    return { messages, tools: [{ name: "search_history", description, schema: QUERY_SCHEMA, run }] };
  });
}

/** Adds notes on the folded messages to a file, which is never summarised again. The context holds only its name. */
export function notesFile(options: SummariserOptions = {}): Compactor {
  return summarising("notes-file", options, async (job) => {
    const notes = await rollingSummary({ ...job, previous: undefined });
    await appendFile(join(workspaceOf(job.input), NOTES_FILE), `${notes}\n\n`);
    return NOTES_POINTER;
  });
}
