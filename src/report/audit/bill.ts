import { type ModelBill, mergeBills, totalUsage } from "../../audit/bill.js";
import { USAGE_PARTS } from "../../audit/pricing.js";
import type { AuditedFile } from "../../audit/report.js";
import { promptTokens } from "../../models/usage.js";
import { formatPercent, formatTokens, formatUsd, plural } from "../../text/format.js";
import { columns, costliest, type Section, sumOf } from "./section.js";

function billsOf(files: readonly AuditedFile[]): ModelBill[] {
  return mergeBills(files.flatMap((file) => file.models));
}

/** What is known of the bill: models without prices add nothing. */
function knownUsd(files: readonly AuditedFile[]): number | null {
  return sumOf(files, (file) => file.costUsd ?? (file.usage && sumOf(file.models, (bill) => bill.costUsd)));
}

export function headline(files: readonly AuditedFile[]): string[] {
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
  const bill = knownUsd(files);
  const atLeast = bill !== null && files.some((file) => file.costUsd === null) ? "at least " : "";
  const findings = [`Bill: ${atLeast}${formatUsd(bill)}.`];
  const cached = files.filter((file) => file.cacheHitRate !== null);
  if (cached.length === 0)
    findings.push(`No ${files.some((file) => file.usage) ? "cache figures are" : "usage is"} recorded.`);
  else {
    const usage = totalUsage(billsOf(cached));
    const misses = files.flatMap((file) => file.cacheMisses);
    const lost = sumOf(misses, (miss) => miss.lostUsd);
    const cost = lost && bill ? ` cost ${formatUsd(lost)}, ${formatPercent(lost / bill)} of the bill` : "";
    findings.push(`Cache hit rate: ${formatPercent(usage.cacheRead / Math.max(1, promptTokens(usage)))}.`);
    findings.push(`${plural(misses.length, "cache miss", "cache misses")}${cost}.`);
  }
  return [`${subject}: ${counts.join(", ")}`, findings.join(" ")];
}

export function billSection(files: readonly AuditedFile[]): Section | undefined {
  const bills = billsOf(files);
  if (bills.length === 0) return undefined;
  const rows = bills.flatMap(({ model, pricedBy, usage, costByPart, costUsd }) => [
    [model, "tokens", ...USAGE_PARTS.map((part) => formatTokens(usage[part])), ""],
    [
      "",
      costUsd === null ? "no prices" : pricedBy === "log" ? "logged cost" : "list price",
      ...USAGE_PARTS.map((part) => formatUsd(costByPart?.[part] ?? null)),
      formatUsd(costUsd),
    ],
  ]);
  const listed = bills.some((bill) => bill.pricedBy === "list" && bill.costUsd !== null);
  return {
    title: "Bill (recorded usage)",
    table: { columns: columns(2, "Model", "", "Uncached", "Cache read", "Cache write", "Output", "Total"), rows },
    notes: listed ? ["List prices are the API's. A subscription or a discount pays something else."] : [],
  };
}

export function filesSection(files: readonly AuditedFile[], most: number): Section | undefined {
  if (files.length < 2) return undefined;
  const { shown, notes } = costliest(
    files.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    most,
  );
  const rows = shown.map(({ path, format, assistantTurns, costUsd, cacheHitRate, cacheMisses }) => [
    path,
    format,
    formatTokens(assistantTurns),
    formatUsd(costUsd),
    formatPercent(cacheHitRate),
    formatUsd(cacheHitRate === null ? null : sumOf(cacheMisses, (miss) => miss.lostUsd)),
  ]);
  const titles = ["File", "Format", "Turns", "Bill", "Hit rate", "Lost to misses"];
  return { title: "Transcripts", table: { columns: columns(2, ...titles), rows }, notes };
}

export function unknownEntriesSection(files: readonly AuditedFile[]): Section | undefined {
  const counts = new Map<string, number>();
  for (const [type, count] of files.flatMap((file) => Object.entries(file.unknownEntries))) {
    counts.set(type, (counts.get(type) ?? 0) + count);
  }
  if (counts.size === 0) return undefined;
  return {
    title: "Unknown entry types, passed over",
    notes: [[...counts].map(([type, count]) => `${type}: ${count}`).join(", ")],
  };
}
