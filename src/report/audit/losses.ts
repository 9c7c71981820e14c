import { type CompactionLoss, wasFetchedAgain } from "../../audit/losses/losses.js";
import type { PooledLosses } from "../../audit/losses/pool.js";
import type { LoggedReread } from "../../audit/losses/rereads.js";
import type { AuditedFile } from "../../audit/report.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd } from "../../text/format.js";
import { type Cell, note, type Section, table } from "../blocks.js";
import type { Placed } from "./compactions.js";
import { columns, costliest, placeIn, shortened } from "./parts.js";

/** Of one compaction, for each fate. */
export const MOST_VALUES = 10;
const SHARE_TITLES: Record<keyof PooledLosses["shares"], string> = {
  all: "All",
  said: "Said by the user or the agent",
  tool: "Seen only in tool calls and results",
  file: "File names",
  identifier: "Identifiers",
  command: "Commands",
  flag: "Flags",
  number: "Numbers and hashes",
};

function explain({ namedInSummary, askedAt }: LoggedReread): string {
  const summary = namedInSummary === null ? [] : [namedInSummary ? "name kept, content lost" : "not named"];
  return [...summary, ...(askedAt === null ? [] : [`the user pointed to it at line ${askedAt}`])].join("; ");
}

export const REREAD_TITLES = ["Read again", "In the summary", "Turn", "Reads", "Tokens", "Cost"];

export function rereadCells(reread: LoggedReread): Cell[] {
  const { target, turn, reads, tokens, usd } = reread;
  return [shortened(target), explain(reread), ...[turn, reads, tokens].map(formatTokens), formatUsd(usd)];
}

export const VALUE_TITLES = ["Value", "Summary", "From", "Came back", "Used"];

/** The values that the agent fetched again, and then those that the summary held, with at most `most` of each. */
export function valueRows({ values, inSummary }: CompactionLoss, most: number): Cell[][] {
  const fates = [
    [inSummary === null ? "unknown" : "lost", values.filter(wasFetchedAgain)],
    ["held", values.filter((value) => value.inSummary)],
  ] as const;
  return fates.flatMap(([fate, some]) =>
    some
      .slice(0, most)
      .map(({ value, origin, turn, line, givenAgain }) => [
        shortened(value),
        fate,
        origin === "said" ? "said" : "tools",
        givenAgain ? `turn ${givenAgain.turn}, line ${givenAgain.line}` : "",
        `turn ${turn}, line ${line}`,
      ]),
  );
}

export function rereadsSection(
  files: readonly AuditedFile[],
  all: readonly Placed[],
  most: number,
): Section | undefined {
  const rereads = all
    .flatMap(({ file, loss }) => loss.rereads.map((reread) => ({ file, ...reread })))
    .sort((a, b) => (b.usd ?? 0) - (a.usd ?? 0) || b.tokens - a.tokens);
  if (rereads.length === 0) return undefined;
  const { shown, notes } = costliest(rereads, most);
  const rows = shown.map((reread) => [placeIn(files, reread.file, reread.line), ...rereadCells(reread)]);
  return {
    title: "The costliest re-reads (logged)",
    blocks: [...table("", columns(3, "Where", ...REREAD_TITLES), rows), ...notes],
  };
}

export function sharesSection({ shares, logs }: PooledLosses): Section | undefined {
  const rows = (Object.keys(SHARE_TITLES) as (keyof typeof shares)[])
    .filter((name) => shares[name].total > 0)
    .map((name) => [SHARE_TITLES[name], formatRate(shares[name])]);
  if (rows.length === 0) return undefined;
  return {
    title: "Used values that the summary held (logged)",
    blocks: [
      ...table("", columns(1, "Values", "In the summary"), rows),
      note("A low share is no sign of harm: most missing values come back in reads that the agent makes anyway."),
      note(`The 95% intervals take the log as the unit${logs === 1 ? ", so one log leaves them wide" : ""}.`),
    ],
  };
}

export function valuesSection(
  files: readonly AuditedFile[],
  all: readonly Placed[],
  most: number,
): Section | undefined {
  const perKind = Math.min(MOST_VALUES, Math.ceil(most / 2));
  const rows = all
    .slice(0, Math.ceil(most / 3))
    .flatMap(({ file, loss }) => valueRows(loss, perKind).map((row) => [placeIn(files, file, loss.line), ...row]));
  if (rows.length === 0) return undefined;
  return {
    title: "Values used afterwards (logged)",
    blocks: [
      ...table("", columns(6, "Compaction", ...VALUE_TITLES), rows),
      note("These are the first values that were used after the costliest compactions. --json lists them all."),
    ],
  };
}
