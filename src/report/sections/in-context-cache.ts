import { groupBy } from "../../group.js";
import type { Entry, EntryOf } from "../../results/schema.js";
import { type Block, left, note, paragraph, right } from "../../scenarios/blocks.js";
import type { ShapeRow } from "../../scenarios/in-context-cache/result.js";
import { formatPercent, formatTokens, formatUsd, plural } from "../../text/format.js";
import { entryTable } from "./entry-table.js";

function flagsOf({ stop, toolCalls, hasHeading, reasoningDropped, controlRatio, attempts }: ShapeRow): string {
  return [
    stop !== null && stop !== "end" && `stop: ${stop}`,
    toolCalls > 0 && plural(toolCalls, "tool call"),
    hasHeading === false && "no heading",
    reasoningDropped > 0 && `${plural(reasoningDropped, "reasoning block")} dropped`,
    controlRatio !== null && `control read ${formatPercent(controlRatio)}`,
    attempts > 1 && plural(attempts, "attempt"),
  ]
    .filter(Boolean)
    .join(", ");
}

function shapeCells(row: ShapeRow): string[] {
  if (row.unsupported) return [row.shape, "unsupported", "–", "–", "–", "–", ""];
  const read = row.ratio === null ? null : (row.usage?.cacheRead ?? null);
  const figures = [formatTokens(row.firstPromptTokens), formatTokens(read), formatPercent(row.ratio)];
  return [row.shape, row.verdict, ...figures, formatUsd(row.costUsd), flagsOf(row)];
}

function passed(entries: readonly Entry[]): string {
  return `${entries.filter(({ verdict }) => verdict === "pass").length} of ${entries.length}`;
}

/** `all` also has the tests that broke before they had a result, which count among those that did not pass. */
export function inContextCacheBlocks(entries: readonly EntryOf<"in-context-cache">[], all: readonly Entry[]): Block[] {
  const columns = [...left("Shape", "Verdict"), ...right("Prompt", "Cached", "Ratio", "Cost"), ...left("Flags")];
  const bySettings = groupBy(
    entries,
    ({ passRatio, history, reasoning }) =>
      `${formatPercent(passRatio)} needed, ${history} history, reasoning ${reasoning}`,
  );
  const byEvidence = [...groupBy(all, ({ evidence }) => evidence)].map(([name, group]) => `${name}: ${passed(group)}`);
  return [
    ...[...bySettings].flatMap(([settings, group]) =>
      entryTable(`The compaction request, ${settings}`, group, columns, ({ shapes }) => shapes.map(shapeCells)),
    ),
    note("The ratio is the tokens read from the cache over the whole first prompt."),
    paragraph(`${passed(all)} passed (${byEvidence.join(", ")}).`),
  ];
}
