import { type UsedValue, wasFetchedAgain } from "../../audit/losses/losses.js";
import type { PooledLosses } from "../../audit/losses/pool.js";
import type { LoggedReread } from "../../audit/losses/rereads.js";
import type { AuditedFile } from "../../audit/report.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd } from "../../text/format.js";
import type { Placed } from "./compactions.js";
import { columns, costliest, placeIn, type Section } from "./section.js";

const MOST_TARGET_CHARS = 48;
/** Of one compaction, for each fate. */
const MOST_VALUES = 10;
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

/** A path's end says the most. */
export function shortened(target: string): string {
  const characters = [...target];
  return characters.length > MOST_TARGET_CHARS ? `…${characters.slice(1 - MOST_TARGET_CHARS).join("")}` : target;
}

function explain({ namedInSummary, askedAt }: LoggedReread): string {
  const summary = namedInSummary === null ? [] : [namedInSummary ? "name kept, content lost" : "not named"];
  return [...summary, ...(askedAt === null ? [] : [`the user pointed to it at line ${askedAt}`])].join("; ");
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
  const rows = shown.map((reread) => [
    placeIn(files, reread.file, reread.line),
    shortened(reread.target) + (reread.reads > 1 ? ` ×${reread.reads}` : ""),
    explain(reread),
    formatTokens(reread.turn),
    formatTokens(reread.tokens),
    formatUsd(reread.usd),
  ]);
  const titles = ["Where", "Read again", "In the summary", "Turn", "Tokens", "Cost"];
  return { title: "The costliest re-reads (logged)", table: { columns: columns(3, ...titles), rows }, notes };
}

export function sharesSection({ shares, logs }: PooledLosses): Section | undefined {
  const rows = (Object.keys(SHARE_TITLES) as (keyof typeof shares)[])
    .filter((name) => shares[name].total > 0)
    .map((name) => [SHARE_TITLES[name], formatRate(shares[name])]);
  if (rows.length === 0) return undefined;
  return {
    title: "Used values that the summary held (logged)",
    table: { columns: columns(1, "Values", "In the summary"), rows },
    notes: [
      "A low share is no sign of harm: most missing values come back in reads that the agent makes anyway.",
      `The 95% intervals take the log as the unit${logs === 1 ? ", so one log leaves them wide" : ""}.`,
    ],
  };
}

export function valuesSection(
  files: readonly AuditedFile[],
  all: readonly Placed[],
  most: number,
): Section | undefined {
  const perKind = Math.min(MOST_VALUES, Math.ceil(most / 2));
  const rows = all.slice(0, Math.ceil(most / 3)).flatMap(({ file, loss }) => {
    const row = (fate: string, values: readonly UsedValue[]): string[][] =>
      values
        .slice(0, perKind)
        .map(({ value, origin, turn, line, givenAgain }) => [
          placeIn(files, file, loss.line),
          shortened(value),
          fate,
          origin === "said" ? "said" : "tools",
          givenAgain ? `turn ${givenAgain.turn}, line ${givenAgain.line}` : "",
          `turn ${turn}, line ${line}`,
        ]);
    const held = loss.values.filter((value) => value.inSummary);
    const fate = loss.inSummary === null ? "unknown" : "lost";
    return [...row(fate, loss.values.filter(wasFetchedAgain)), ...row("held", held)];
  });
  if (rows.length === 0) return undefined;
  const titles = ["Compaction", "Value", "Summary", "From", "Came back", "Used"];
  const notes = ["The first values after the costliest compactions. --json lists them all."];
  return {
    title: "Values used afterwards (logged)",
    table: { columns: columns(titles.length, ...titles), rows },
    notes,
  };
}
