import { type CompactionLoss, type UsedValue, wasFetchedAgain } from "../../audit/losses/losses.js";
import { hasFullHorizon, medianCost, type PooledLosses } from "../../audit/losses/pool.js";
import type { LoggedReread } from "../../audit/losses/rereads.js";
import type { AuditedFile, AuditReport } from "../../audit/report.js";
import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import { formatRate } from "../../stats/rate.js";
import { formatTokens, formatUsd, plural } from "../../text/format.js";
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

interface Placed {
  file: AuditedFile;
  loss: CompactionLoss;
}

/** A path's end says the most. */
export function shortened(target: string): string {
  const characters = [...target];
  return characters.length > MOST_TARGET_CHARS ? `…${characters.slice(1 - MOST_TARGET_CHARS).join("")}` : target;
}

function explain({ namedInSummary, askedAt }: LoggedReread): string {
  const summary = namedInSummary === null ? [] : [namedInSummary ? "name kept, content lost" : "not named"];
  return [...summary, ...(askedAt === null ? [] : [`the user pointed to it at line ${askedAt}`])].join("; ");
}

function rereadFinding(pooled: PooledLosses): string {
  const figure = (tokens: number | null, interval: readonly number[] | null, usd: number | null): string =>
    `${formatTokens(tokens)} tokens (${interval ? `${interval.map(formatTokens).join("–")}, ` : ""}${usd === null ? "no prices" : formatUsd(usd)})`;
  const after = `Median re-read in the ${HORIZON_TURNS} turns after one: ${figure(pooled.rereadTokens, pooled.rereadInterval, pooled.rereadUsd)}`;
  if (pooled.controls === 0) return `${after}. There is no control: no stretch without a compaction is long enough.`;
  const control = figure(pooled.controlRereadTokens, pooled.controlRereadInterval, pooled.controlRereadUsd);
  const { hits, total } = pooled.logsRereadingMore;
  const logs = total > 1 ? ` It is higher after a compaction in ${hits} of ${total} logs.` : "";
  return `${after}, against ${control} at ${plural(pooled.controls, "control point")}.${logs}`;
}

function findings(pooled: PooledLosses, all: readonly Placed[]): string[] {
  const { compactions, shortHorizon, unreadable, shares } = pooled;
  if (compactions + shortHorizon === 0) {
    return [
      "No compaction is logged here, so there is no loss to show. The hindsight eval tries a compactor on such logs.",
    ];
  }
  const short = `Left out of the pooled figures, with under ${HORIZON_TURNS} turns to follow: ${plural(shortHorizon, "compaction")}.`;
  const hidden = all.filter(({ loss }) => loss.inSummary === null).length;
  const caveats = [
    ...(hidden > 0
      ? [`What the summary held is unknown for ${plural(hidden, "compaction")}: it is encrypted or not logged.`]
      : []),
    ...(shortHorizon > 0 ? [short] : []),
  ];
  if (compactions === 0) return caveats;
  const readable = plural(compactions - unreadable, "compaction");
  const kept =
    shares.all.total > 0
      ? `Of the folded values that the agent used after ${readable}, the summary held ${formatRate(shares.all)}.`
      : `After ${readable}, the agent used no value that stood only in the folded part.`;
  return [...(unreadable < compactions ? [kept] : []), rereadFinding(pooled), ...caveats];
}

function rereadsSection(files: readonly AuditedFile[], all: readonly Placed[], most: number): Section | undefined {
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
  return { title: "Costliest losses (logged)", table: { columns: columns(3, ...titles), rows }, notes };
}

function sharesSection({ shares, logs }: PooledLosses): Section | undefined {
  const rows = (Object.keys(SHARE_TITLES) as (keyof typeof shares)[])
    .filter((name) => shares[name].total > 0)
    .map((name) => [SHARE_TITLES[name], formatRate(shares[name])]);
  if (rows.length === 0) return undefined;
  return {
    title: "Used values that the summary held (logged)",
    table: { columns: columns(1, "Values", "In the summary"), rows },
    notes: [
      `Ask your summary prompt for the kinds with a low share. The 95% intervals take the log as the unit${logs === 1 ? ", so one log leaves them wide" : ""}.`,
    ],
  };
}

function compactionsSection(files: readonly AuditedFile[], all: readonly Placed[], most: number): Section {
  const { shown, notes } = costliest(all, most);
  const rows = shown.map(({ file, loss }) => {
    const controls = file.losses?.controls ?? [];
    const [tokens, usd] = [medianCost(controls, "rereadTokens"), medianCost(controls, "rereadUsd")];
    return [
      placeIn(files, file, loss.line) + (hasFullHorizon(loss) ? "" : ` (${plural(loss.horizonTurns, "turn")})`),
      ...[loss.turn, loss.foldedTokens, loss.summaryTokens, loss.used, loss.inSummary, loss.fetchedAgain].map(
        formatTokens,
      ),
      `${formatTokens(loss.rereadTokens)}, ${formatUsd(loss.rereadUsd)}`,
      tokens === null ? "none" : `${formatTokens(tokens)}, ${formatUsd(usd)}`,
    ];
  });
  const titles = ["Where", "Turn", "Folded", "Summary", "Used", "Held", "Fetched", "Re-read", "Control"];
  return {
    title: "Losses by compaction (logged)",
    table: { columns: columns(1, ...titles), rows },
    notes: [
      ...notes,
      "Folded, Summary and Re-read are estimated tokens. Of the Used values, the summary Held some, and others were Fetched again.",
      "Control: the same log's median re-read where no compaction happened.",
    ],
  };
}

function valuesSection(files: readonly AuditedFile[], all: readonly Placed[], most: number): Section | undefined {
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

/** A table has at most `most` rows, and that of values a few for each of the costliest compactions. */
export function lossSections({ files, losses: pooled }: AuditReport, most: number): (Section | undefined)[] {
  if (!pooled) return [];
  const all = files
    .flatMap((file) => (file.losses?.compactions ?? []).map((loss) => ({ file, loss })))
    .filter(({ loss }) => !loss.copied)
    .sort((a, b) => (b.loss.rereadUsd ?? 0) - (a.loss.rereadUsd ?? 0) || b.loss.rereadTokens - a.loss.rereadTokens);
  const lead = { title: "What the compactions lost (logged)", notes: findings(pooled, all) };
  if (all.length === 0) return [lead];
  return [
    lead,
    rereadsSection(files, all, most),
    sharesSection(pooled),
    compactionsSection(files, all, most),
    valuesSection(files, all, most),
  ];
}
