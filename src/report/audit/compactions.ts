import type { CompactionLoss } from "../../audit/losses/losses.js";
import { hasFullHorizon, medianCost, type PooledLosses } from "../../audit/losses/pool.js";
import type { AuditedFile, AuditReport } from "../../audit/report.js";
import { sumKnown } from "../../models/prices.js";
import { HORIZON_TURNS } from "../../probes/mining/cuts.js";
import { formatSeconds, formatTokens, formatUsd, plural, type Table } from "../../text/format.js";
import { columns, costliest, evidenceOf, placeIn, type Section } from "./section.js";

export interface Placed {
  file: AuditedFile;
  loss: CompactionLoss;
}

/** Its summary, its cache miss and all that was read again after it. */
export function costOf({ summaryUsd, cacheMissUsd, rereadUsd }: CompactionLoss): number | null {
  return sumKnown([summaryUsd, cacheMissUsd, rereadUsd]);
}

/** Each compaction once, the costliest first. */
export function compactionsIn(files: readonly AuditedFile[]): Placed[] {
  return files
    .flatMap((file) => (file.losses?.compactions ?? []).map((loss) => ({ file, loss })))
    .filter(({ loss }) => !loss.copied)
    .sort((a, b) => (costOf(b.loss) ?? 0) - (costOf(a.loss) ?? 0) || b.loss.rereadTokens - a.loss.rereadTokens);
}

function costSentences(
  { waitSeconds, costUsd, summaryUsd, cacheMissUsd, extraRereadUsd, controls }: PooledLosses,
  count: number,
): string[] {
  const subject = count === 1 ? "The compaction" : `The median of ${count} compactions`;
  const wait = waitSeconds === null ? undefined : `made you wait ${formatSeconds(waitSeconds)}`;
  const cost = costUsd === null ? undefined : `cost about ${formatUsd(costUsd)}`;
  if (!wait && !cost) return ["The logs do not show how long a compaction took, or what it cost."];
  const finding = `${subject} ${[wait, cost].filter(Boolean).join(" and ")}.${wait ? "" : " The logs do not show the wait."}`;
  if (!cost) return [`${finding} The logs do not show its cost.`];
  const [summary, cache] = [
    `${formatUsd(summaryUsd)} for the summary`,
    `${formatUsd(cacheMissUsd)} to fill the cache again`,
  ];
  const reading = `${formatUsd(extraRereadUsd)} for ${controls > 0 ? "extra reading" : "reading old text again"}`;
  return [finding, `That is ${extraRereadUsd ? `${summary}, ${cache} and ${reading}` : `${summary} and ${cache}`}.`];
}

function rereadTable(pooled: PooledLosses): Table {
  const { compactions, controls, rereadBeforeEditTokens: beforeEdit } = pooled;
  const rows: [string, number | null, number | null][] = [
    ["All of it", pooled.rereadTokens, pooled.controlRereadTokens],
  ];
  if (beforeEdit)
    rows.push(["Reads that the agent demands before an edit", beforeEdit, pooled.controlRereadBeforeEditTokens]);
  const titles = [
    `Old text read again in ${HORIZON_TURNS} turns, median tokens`,
    `After ${plural(compactions, "compaction")}`,
    `After ${plural(controls, "other point")}`,
  ];
  const width = controls > 0 ? 3 : 2;
  return {
    columns: columns(1, ...titles.slice(0, width)),
    rows: rows.map(([name, ...figures]) => [name, ...figures.map(formatTokens)].slice(0, width)),
  };
}

export function costSection({ files, losses: pooled }: AuditReport): Section | undefined {
  if (!pooled) return undefined;
  const title = `What a compaction costs (${evidenceOf(files)})`;
  const { compactions, shortHorizon, controls } = pooled;
  if (compactions + shortHorizon === 0) {
    const lead = files.some((file) => file.compactions > 0)
      ? "The compactions here could not be measured. The warnings say why."
      : "No compaction is logged here. The hindsight eval tries a compactor on such logs.";
    return { title, lead: [lead], notes: [] };
  }
  const lead = costSentences(pooled, compactions + shortHorizon);
  if (compactions === 0) {
    return {
      title,
      lead,
      notes: [`Extra reading is not counted, because no compaction is followed by ${HORIZON_TURNS} turns.`],
    };
  }
  const alone =
    "An agent also reads old text again without a compaction. No stretch here is long enough to show how much.";
  return { title, lead, table: rereadTable(pooled), notes: controls === 0 ? [alone] : [] };
}

export function compactionsSection({ files }: AuditReport, most: number): Section | undefined {
  const all = compactionsIn(files);
  if (all.length === 0) return undefined;
  const { shown, notes } = costliest(all, most);
  const withPlaces = shown.some(({ loss }) => loss.places.length > 0);
  const rows = shown.map(({ file, loss }) => [
    placeIn(files, file, loss.line) + (hasFullHorizon(loss) ? "" : ` (${plural(loss.horizonTurns, "turn")})`),
    formatSeconds(loss.waitSeconds),
    ...[loss.summaryUsd, loss.cacheMissUsd, loss.rereadUsd].map(formatUsd),
    ...[loss.rereadTokens, medianCost(file.losses?.controls ?? [], "rereadTokens")].map(formatTokens),
    ...(withPlaces ? [loss.places.map(({ line }) => line).join(", ")] : []),
  ]);
  const titles = ["Where", "Wait", "Summary", "Cache miss", "Re-reads", "Tokens re-read", "At other points"];
  const hidden = all.filter(({ loss }) => loss.inSummary === null).length;
  return {
    title: `Each compaction (${evidenceOf(files)})`,
    table: { columns: columns(1, ...titles, ...(withPlaces ? ["Lines to look at"] : [])), rows },
    notes: [
      ...notes,
      ...(hidden > 0
        ? [`What the summary held is unknown for ${plural(hidden, "compaction")}: it is encrypted or not logged.`]
        : []),
    ],
  };
}
