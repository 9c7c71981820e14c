import { type ModelBill, mergeBills } from "../../audit/bill.js";
import type { AuditedFile } from "../../audit/report.js";
import { USAGE_PARTS } from "../../models/usage.js";
import { formatPercent, formatTokens, formatUsd, plural } from "../../text/format.js";
import { columns, costliest, type Section, sumOf } from "./section.js";

export function billsIn(files: readonly AuditedFile[]): ModelBill[] {
  return mergeBills(files.flatMap((file) => file.models));
}

export function billSection(files: readonly AuditedFile[]): Section | undefined {
  const bills = billsIn(files);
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
  const total = (key: "searches" | "searchesUsd" | "tiersUsd"): number => sumOf(bills, (bill) => bill[key]) ?? 0;
  const [searches, searchesUsd, tiersUsd] = [total("searches"), total("searchesUsd"), total("tiersUsd")];
  const listed = bills.some((bill) => bill.pricedBy === "list" && bill.costUsd !== null);
  return {
    title: "Bill (recorded usage)",
    table: { columns: columns(2, "Model", "", "Uncached", "Cache read", "Cache write", "Output", "Total"), rows },
    notes: [
      ...(listed ? ["List prices are the API's. A subscription or a discount pays something else."] : []),
      ...(searchesUsd
        ? [`The totals include ${formatUsd(searchesUsd)} for ${plural(searches, "search", "searches")}.`]
        : []),
      ...(tiersUsd
        ? [`Against standard prices, speed and service tiers make a difference of ${formatUsd(tiersUsd)}.`]
        : []),
    ],
  };
}

export function filesSection(files: readonly AuditedFile[], most: number): Section | undefined {
  if (files.length < 2) return undefined;
  const { shown, notes } = costliest(
    files.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    most,
  );
  const rows = shown.map(({ path, conversation, format, assistantTurns, costUsd, cacheHitRate, cacheMisses }) => [
    conversation ? `${path}#${conversation}` : path,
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
