import { join } from "node:path";
import { type Entry, entriesOf } from "../results/schema.js";
import { verdictLabel } from "../results/totals.js";
import { type Block, heading, list, paragraph } from "../scenarios/blocks.js";
import { renderBlocks } from "./markdown.js";
import { lossTable } from "./sections/losses.js";
import { strategiesBlocks, strategiesLabel, strategyTable, summaryBlock } from "./sections/strategies.js";

/** Names come from users, so none may leave the folder, and two may not meet on a disk that ignores case. */
function slug(name: string): string {
  return (
    name
      .toLowerCase()
      .match(/[a-z\d]+(?:\.[a-z\d]+)*/g)
      ?.join("-") ?? "unnamed"
  ).slice(0, 80);
}

function claim(taken: Set<string>, wanted: string): string {
  let name = wanted;
  for (let copy = 2; taken.has(name); copy++) name = `${wanted}-${copy}`;
  taken.add(name);
  return name;
}

/** For each `strategies` result, one comparison and a file per strategy, by path within the report's folder. */
export function strategyFiles(entries: readonly Entry[]): Map<string, string> {
  const files = new Map<string, string>();
  const taken = new Set<string>();
  for (const entry of entriesOf(entries, "strategies")) {
    const folder = claim(taken, join("strategies", slug(entry.transcript.name), slug(entry.model)));
    const add = (name: string, blocks: Block[]): void => {
      files.set(`${claim(taken, join(folder, slug(name)))}.md`, renderBlocks(blocks));
    };
    add("comparison", [
      heading(1, `Strategies on ${entry.transcript.name}`),
      paragraph(`${verdictLabel(entry)}: ${entry.reason}`),
      ...strategiesBlocks([entry]),
      ...list(entry.notes),
    ]);
    for (const row of entry.strategies)
      add(row.strategy, [
        heading(1, row.strategy),
        ...strategyTable(entry, [row]),
        ...lossTable(strategiesLabel(entry), row.outcomes),
        ...list(entry.notes),
        heading(2, "Summary"),
        summaryBlock(row),
      ]);
  }
  return files;
}
