import { BILL_IS_HIGHER } from "../../audit/audit.js";
import { knownUsd, totalUsage } from "../../audit/bill.js";
import type { MissCause } from "../../audit/misses.js";
import type { AuditedFile, AuditReport } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatPercent, formatUsd, plural } from "../../text/format.js";
import { billsIn } from "./bill.js";
import { missesByCause } from "./findings.js";
import { sumOf } from "./section.js";

/** When each kind of miss came, and what might spare it. A fold's miss is the price of the fold, and is not here. */
const REMEDIES: Partial<Record<MissCause, [when: string, change: string]>> = {
  idle: ["after a pause that outlasted the cache", "keep the cache for longer"],
  "model-changed": ["after a change of model", "keep one model for a session"],
  "setting-changed": ["after a change of thinking, effort or speed", "keep those settings for a session"],
  "tools-changed": ["after a change of tools", "declare all tools at the start of a session"],
  "system-changed": ["after a change of the system prompt", "put what changes in a message at the end"],
  "history-edited": ["after an edit of the history", "only append to the history"],
  "reasoning-dropped": ["after reasoning was dropped", "send earlier reasoning back unchanged"],
  "no-marker": ["for want of a cache marker", "put a marker at the end of each request"],
  "beyond-look-back": ["too far from a cache marker", "keep a marker where the last request had one"],
  "version-changed": ["after an update of the agent", "update between sessions"],
  "mode-changed": ["after a change of mode", "keep the prompt and tools the same in every mode"],
  "skill-loaded": ["after a skill was loaded", "load skills early in a session"],
  retry: ["after a failed request", "send a failed request again soon, and unchanged"],
  "sub-agent": ["around a sub-agent", "let a sub-agent share its parent's prompt, tools and model"],
  unexplained: ["that the log does not explain", "find their cause with `foldcheck serve --upstream URL --log FILE`"],
};

function inferredShare(files: readonly AuditedFile[]): string {
  const folds = files.flatMap((file) => file.folds).filter(({ kind }) => kind === "compaction");
  const inferred = folds.filter((fold) => fold.inferred).length;
  if (inferred === 0) return "";
  return ` (${inferred < folds.length ? `${inferred} of them ` : ""}inferred from the requests)`;
}

function spending(files: readonly AuditedFile[], bill: number | null): string[] {
  const [only] = files;
  const subject = files.length === 1 && only ? `${only.path} (${only.format})` : plural(files.length, "session");
  const count = (key: "userMessages" | "assistantTurns" | "compactions", noun: string): string =>
    plural(sumOf(files, (file) => file[key]) ?? 0, noun);
  const counts = `${count("userMessages", "user message")}, ${count("assistantTurns", "turn")} and ${count("compactions", "compaction")}${inferredShare(files)}`;
  if (bill === null) {
    const lacking = files.some((file) => file.usage) ? "the models have no known prices" : "no usage is recorded";
    return [`${subject} had ${counts}. The cost is unknown, because ${lacking}.`];
  }
  const partial = files.some(
    ({ costUsd, warnings }) => costUsd === null || warnings.some((warning) => warning.includes(BILL_IS_HIGHER)),
  );
  const listed = billsIn(files).some(({ pricedBy, costUsd }) => pricedBy === "list" && costUsd !== null);
  const copies = sumOf(files, (file) => file.billedElsewhere);
  return [
    `${subject} cost ${partial ? "at least " : ""}${formatUsd(bill)}${listed ? " at list prices" : ""}, for ${counts}.`,
    ...(copies ? [`That leaves out ${plural(copies, "response")} that one file copied from another.`] : []),
  ];
}

function caching(files: readonly AuditedFile[], bill: number | null): string[] {
  const cached = files.filter((file) => file.cacheHitRate !== null);
  if (cached.length === 0) return files.some((file) => file.usage) ? ["No cache figures are recorded."] : [];
  const usage = totalUsage(billsIn(cached));
  const misses = files.flatMap((file) => file.cacheMisses);
  const lost = sumOf(misses, (miss) => miss.lostUsd);
  const counted = plural(misses.length, "cache miss", "cache misses");
  const cost =
    lost && bill
      ? `${counted} cost ${formatUsd(lost)}, or ${formatPercent(lost / bill)} of the bill.`
      : `The logs show ${counted}.`;
  return [
    `${formatPercent(usage.cacheRead / Math.max(1, promptTokens(usage)))} of the prompt tokens came from the cache. ${cost}`,
  ];
}

/** A remedy has a price of its own, so only the what-if can say how much of a miss's cost it would save. */
function costliestMisses(files: readonly AuditedFile[], hasWhatIf: boolean): string[] {
  const worst = missesByCause(files).find(({ cause, lostUsd }) => REMEDIES[cause] && lostUsd);
  const [when, change] = (worst && REMEDIES[worst.cause]) ?? [];
  if (!worst) return [];
  const finding = `${formatUsd(worst.lostUsd)} of that went on ${plural(worst.count, "miss", "misses")} ${when}.`;
  if (worst.cause !== "idle") return [`${finding} To have fewer, ${change}.`];
  return [hasWhatIf ? finding : `${finding} --what-if shows whether it would pay to ${change}.`];
}

/** What was spent, and on what. */
export function headline({ files, tradeOffs }: AuditReport): string[] {
  const bill = knownUsd(files);
  const tiersUsd = sumOf(billsIn(files), (model) => model.tiersUsd) ?? 0;
  return [
    ...spending(files, bill),
    ...caching(files, bill),
    ...costliestMisses(files, tradeOffs !== undefined),
    ...(tiersUsd > 0
      ? [`The standard tier, in place of fast mode and other dearer tiers, would save ${formatUsd(tiersUsd)}.`]
      : []),
  ];
}
