import { byLoss } from "../../audit/audit.js";
import type { CacheMiss } from "../../audit/misses.js";
import type { AuditedFile } from "../../audit/report.js";
import { distinct } from "../../group.js";
import { describePlace } from "../../serve/break-text.js";
import { formatPercent, formatSeconds, formatTokens, formatUsd } from "../../text/format.js";
import { columns, costliest, placeIn, type Section, sumOf } from "./section.js";

const UNCHANGED =
  "Unchanged: the request repeated the whole prompt before it. The provider rounded its cache down, or did not find it.";

function unexplainedNotes(misses: readonly CacheMiss[]): string[] {
  const unexplained = misses.filter((miss) => miss.cause === "unexplained");
  if (unexplained.length === 0) return [];
  const afterUser = unexplained.filter((miss) => miss.afterUserMessage).length;
  const full = unexplained.filter((miss) => miss.readTokens === 0).length;
  return [
    `Unexplained: ${unexplained.length} of ${misses.length} (${formatPercent(unexplained.length / misses.length)}). ` +
      `Of those, after a user message: ${afterUser}; reading nothing at all: ${full}.`,
    "A log does not hold the bytes sent. To see what changed, run the agent through `foldcheck serve --upstream URL --log FILE`.",
  ];
}

/** Costliest first. */
export function missesByCause(
  files: readonly AuditedFile[],
): (Pick<CacheMiss, "cause" | "lostTokens" | "lostUsd"> & { count: number })[] {
  const misses = files.flatMap((file) => file.cacheMisses);
  return distinct(misses.map((miss) => miss.cause))
    .map((cause) => {
      const group = misses.filter((miss) => miss.cause === cause);
      const lostTokens = sumOf(group, (miss) => miss.lostTokens) ?? 0;
      return { cause, count: group.length, lostTokens, lostUsd: sumOf(group, (miss) => miss.lostUsd) };
    })
    .sort(byLoss);
}

export function causesSection(files: readonly AuditedFile[]): Section | undefined {
  const rows = missesByCause(files).map(({ cause, count, lostTokens, lostUsd }) => [
    cause,
    formatTokens(count),
    formatTokens(lostTokens),
    formatUsd(lostUsd),
  ]);
  if (rows.length === 0) return undefined;
  return {
    title: "Cache misses by cause",
    table: { columns: columns(1, "Cause", "Misses", "Lost tokens", "Lost"), rows },
    notes: [
      ...unexplainedNotes(files.flatMap((file) => file.cacheMisses)),
      ...(rows.some(([cause]) => cause === "unchanged") ? [UNCHANGED] : []),
    ],
  };
}

export function missesSection(files: readonly AuditedFile[], most: number): Section | undefined {
  const misses = files.flatMap((file) => file.cacheMisses.map((miss) => ({ file, ...miss }))).sort(byLoss);
  if (misses.length === 0) return undefined;
  const { shown, notes } = costliest(misses, most);
  const rows = shown.map((miss) => [
    placeIn(files, miss.file, miss.line),
    miss.cause,
    miss.afterUserMessage ? "user" : "agent",
    formatTokens(miss.turn),
    formatSeconds(miss.pauseSeconds),
    formatTokens(miss.readTokens),
    formatTokens(miss.lostTokens),
    formatUsd(miss.lostUsd),
  ]);
  const titles = ["Where", "Cause", "After", "Turn", "Pause", "Read", "Lost tokens", "Lost"];
  const differences = shown.flatMap(({ file, line, difference }) => {
    if (!difference) return [];
    const [place, ...excerpts] = describePlace(difference);
    return [`${placeIn(files, file, line)}. ${place}`, ...excerpts];
  });
  return { title: "Cache misses", table: { columns: columns(3, ...titles), rows }, notes: [...notes, ...differences] };
}

export function foldsSection(files: readonly AuditedFile[], most: number): Section | undefined {
  const folds = files
    .flatMap((file) =>
      file.folds.map((fold) => ({ file, cost: (fold.lostUsd ?? 0) + (fold.summaryUsd ?? 0), ...fold })),
    )
    .sort((a, b) => b.cost - a.cost);
  if (folds.length === 0) return undefined;
  const { shown, notes } = costliest(folds, most);
  const estimated = (fold: (typeof folds)[number]): boolean => !fold.summaryLogged && Boolean(fold.summaryUsd);
  const rows = shown.map((fold) => [
    placeIn(files, fold.file, fold.line),
    fold.inferred ? `${fold.kind} (inferred)` : fold.kind,
    formatTokens(fold.savedTokens),
    formatUsd(fold.savedUsd),
    formatTokens(fold.nextUsage?.cacheWrite ?? null),
    formatUsd(fold.lostUsd),
    `${estimated(fold) ? "~" : ""}${formatUsd(fold.summaryUsd)}`,
  ]);
  const titles = ["Where", "Kind", "Saved tokens", "Saved reads", "Next write", "Miss", "Summary call"];
  return {
    title: "Compactions and prunes",
    table: { columns: columns(2, ...titles), rows },
    notes: [
      ...notes,
      "Saved reads: the saved tokens at the price of a cache read, on every turn up to the next compaction.",
      ...(shown.some(estimated) ? ["~ is an estimate. The log leaves that call out, so it is not in the bill."] : []),
    ],
  };
}
