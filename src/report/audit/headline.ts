import { BILL_IS_HIGHER } from "../../audit/audit.js";
import { totalUsage } from "../../audit/bill.js";
import type { MissCause } from "../../audit/misses.js";
import type { AuditedFile } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatPercent, formatUsd, plural } from "../../text/format.js";
import { billsIn } from "./bill.js";
import { missesByCause } from "./findings.js";
import { sumOf } from "./section.js";
import { policyTotals } from "./what-if.js";

/** When each kind of miss came, and what would spare it. A fold's miss is the price of the fold, and is not here. */
const AVOIDABLE: Partial<Record<MissCause, [when: string, change: string]>> = {
  idle: ["after a pause that outlasted the cache", "keep the cache for longer, or shrink the context after a pause"],
  "model-changed": ["after a change of model", "keep one model for a session"],
  "setting-changed": ["after a change of thinking, effort or speed", "keep those settings for a session"],
  "tools-changed": ["after a change of tools", "declare all tools at the start of a session"],
  "system-changed": ["after a change of the system prompt", "put what changes in a message at the end"],
  "history-edited": ["after an edit of the history", "only append to the history"],
  "version-changed": ["after an update of the agent", "update between sessions"],
  "mode-changed": ["after a change of mode", "keep the prompt and tools the same in every mode"],
  "skill-loaded": ["after a skill was loaded", "load skills early in a session"],
  retry: ["after a failed request", "send a failed request again soon, and unchanged"],
  "sub-agent": ["around a sub-agent", "let a sub-agent share its parent's prompt, tools and model"],
  unexplained: ["that the log does not explain", "find their cause with `foldcheck serve --upstream URL`"],
};

interface Avoidable {
  usd: number;
  what: string;
  change: string;
}

/** What is known of the bill: models without prices add nothing. */
function knownUsd(files: readonly AuditedFile[]): number | null {
  return sumOf(files, (file) => file.costUsd ?? (file.usage && sumOf(file.models, (bill) => bill.costUsd)));
}

function subjectOf(files: readonly AuditedFile[]): string {
  const count = (key: "userMessages" | "assistantTurns" | "toolCalls" | "compactions", noun: string): string =>
    plural(sumOf(files, (file) => file[key]) ?? 0, noun);
  const [only] = files;
  const subject = files.length === 1 && only ? `${only.path} (${only.format})` : plural(files.length, "transcript");
  const counts = [
    count("userMessages", "user message"),
    count("assistantTurns", "turn"),
    count("toolCalls", "tool call"),
    count("compactions", "compaction"),
  ];
  return `${subject}: ${counts.join(", ")}`;
}

function billLine(files: readonly AuditedFile[], bill: number | null): string {
  const partial = files.some(
    ({ costUsd, warnings }) => costUsd === null || warnings.some((warning) => warning.includes(BILL_IS_HIGHER)),
  );
  const atLeast = bill !== null && partial ? "at least " : "";
  const listed = billsIn(files).some(({ pricedBy, costUsd }) => pricedBy === "list" && costUsd !== null);
  const findings = [`Bill: ${atLeast}${formatUsd(bill)}${listed ? " at list prices" : ""}.`];
  const cached = files.filter((file) => file.cacheHitRate !== null);
  if (cached.length === 0) {
    findings.push(`No ${files.some((file) => file.usage) ? "cache figures are" : "usage is"} recorded.`);
  } else {
    const usage = totalUsage(billsIn(cached));
    const misses = files.flatMap((file) => file.cacheMisses);
    const lost = sumOf(misses, (miss) => miss.lostUsd);
    const cost = lost && bill ? ` cost ${formatUsd(lost)}, ${formatPercent(lost / bill)} of the bill` : "";
    findings.push(`Cache hit rate: ${formatPercent(usage.cacheRead / Math.max(1, promptTokens(usage)))}.`);
    findings.push(`${plural(misses.length, "cache miss", "cache misses")}${cost}.`);
  }
  const copies = sumOf(files, (file) => file.billedElsewhere);
  if (copies) findings.push(`Not billed again: ${plural(copies, "copied response")}.`);
  return findings.join(" ");
}

function largestAvoidable(files: readonly AuditedFile[]): Avoidable | undefined {
  const misses = missesByCause(files).flatMap(({ cause, count, lostUsd }): Avoidable[] => {
    const [when, change] = AVOIDABLE[cause] ?? [];
    return change
      ? [{ usd: lostUsd ?? 0, what: `${plural(count, "cache miss", "cache misses")} ${when}`, change }]
      : [];
  });
  const tiers = {
    usd: sumOf(billsIn(files), (bill) => bill.tiersUsd) ?? 0,
    what: "fast mode and other tiers above the standard price",
    change: "use the standard tier",
  };
  return [...misses, tiers].filter(({ usd }) => usd > 0).sort((a, b) => b.usd - a.usd)[0];
}

function bestChange(files: readonly AuditedFile[], avoidable: Avoidable | undefined): string[] {
  const policy = policyTotals(files).find(({ fits }) => fits);
  if (policy && policy.savedUsd > (avoidable?.usd ?? 0)) {
    return [`Best change: "${policy.name}" saves ${formatUsd(policy.savedUsd)} (simulated, re-reads included).`];
  }
  const more = files.some((file) => "whatIf" in file) ? "" : " --what-if prices ways to compact and prune.";
  return avoidable ? [`Best change: ${avoidable.change}. That saves at most ${formatUsd(avoidable.usd)}.${more}`] : [];
}

/** What was audited, and then the answers: the total, the largest avoidable cost and the best change. */
export function headline(files: readonly AuditedFile[]): string[] {
  const bill = knownUsd(files);
  const avoidable = largestAvoidable(files);
  const share = avoidable && bill ? ` (${formatPercent(avoidable.usd / bill)})` : "";
  const largest = avoidable ? `${formatUsd(avoidable.usd)}${share} for ${avoidable.what}` : "none found";
  const measurable = avoidable || files.some((file) => file.cacheHitRate !== null && file.costUsd !== null);
  return [
    subjectOf(files),
    billLine(files, bill),
    ...(measurable ? [`Largest avoidable cost: ${largest}.`] : []),
    ...bestChange(files, avoidable),
  ];
}
